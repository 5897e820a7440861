// Package lockstep is the event loop that keeps Go's timers in step with a simulator.
//
// What the simulator sends takes the link's delay to arrive. So Go may run that far, the lookahead,
// ahead of it, and the simulator catches up in batches. It is never ahead of Go, so whatever Go
// asks of it happens at the time of asking.
package lockstep

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"time"
)

const (
	// MaxBatch is the most that the simulator runs without a word from Go.
	MaxBatch     = 8 * time.Microsecond
	maxLookahead = MaxBatch / 2
	never        = time.Duration(math.MaxInt64)
)

// ErrTimeout reports that simulated time ran out.
var ErrTimeout = errors.New("timed out")

// Advance simulates up to until, or to lookahead after the first thing that Go must hear of if that
// is sooner. It returns the time reached.
type Advance func(until, lookahead time.Duration) (time.Duration, error)

// Loop is simulated time. Its methods are safe for concurrent use. Timers and Advance run one at a
// time, inside Wait, Run or RunUntil, and must not call those, Between or Stop.
type Loop struct {
	advance Advance
	limit   time.Duration
	turn    chan struct{} // holds a token while a goroutine steps the loop

	mu        sync.Mutex
	now       time.Duration
	simulated time.Duration
	lookahead time.Duration
	timers    timerHeap
	resets    uint64
	err       error
	onFail    []func(error)
}

// New returns a loop that fails once it reaches limit, unless that is 0.
func New(advance Advance, limit time.Duration) *Loop {
	if limit == 0 {
		limit = never
	}
	return &Loop{advance: advance, limit: limit, turn: make(chan struct{}, 1)}
}

// Now returns the simulated time.
func (l *Loop) Now() time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.now
}

// Err returns why the loop has failed or stopped, or nil.
func (l *Loop) Err() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.err
}

// SetDelay gives the least time that the simulator's messages take to affect Go.
func (l *Loop) SetDelay(d time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.lookahead = min(d, maxLookahead)
}

// OnFail has f called once, when the loop fails or stops.
func (l *Loop) OnFail(f func(error)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.onFail = append(l.onFail, f)
}

// Fail ends the run with err, unless it has ended already.
func (l *Loop) Fail(err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.err == nil {
		l.err = err
	}
}

// Stop fails the loop, and returns once nothing runs in it any more.
func (l *Loop) Stop(err error) {
	l.Fail(err)
	l.turn <- struct{}{}
	_, _ = l.step(0) // only tells those who listen
}

// Between calls f while no timer and no batch runs.
func (l *Loop) Between(f func()) {
	l.turn <- struct{}{}
	defer func() { <-l.turn }()
	f()
}

// Wait lets time pass until it has received from wake, ctx is done or the loop has failed.
func (l *Loop) Wait(ctx context.Context, wake <-chan struct{}) error {
	for {
		// In this order, so that a run never depends on what select picks.
		select {
		case <-wake:
			return nil
		default:
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		select {
		case <-wake:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		case l.turn <- struct{}{}:
		}
		if _, err := l.step(never); err != nil {
			return err
		}
	}
}

// Run lets d pass.
func (l *Loop) Run(d time.Duration) error {
	_, err := l.runTo(later(l.Now(), d), nil)
	return err
}

// RunUntil lets time pass until done, which it calls after each timer and each batch, returns true.
// After limit it returns ErrTimeout. done may use the loop.
func (l *Loop) RunUntil(done func() bool, limit time.Duration) error {
	met, err := l.runTo(later(l.Now(), limit), done)
	switch {
	case err != nil:
		return err
	case !met:
		return fmt.Errorf("%w after %v of simulated time", ErrTimeout, limit)
	}
	return l.Run(0) // the simulator catches up, so that all of it can be inspected
}

func (l *Loop) runTo(end time.Duration, done func() bool) (met bool, err error) {
	for done == nil || !done() {
		l.turn <- struct{}{}
		if arrived, err := l.step(end); arrived || err != nil {
			return false, err
		}
	}
	return true, nil
}

// step runs one timer or one batch, unless all is done up to end. Then it gives up the turn.
func (l *Loop) step(end time.Duration) (arrived bool, err error) {
	defer func() { <-l.turn }() // deferred, because a test's callback may end its goroutine

	l.mu.Lock()
	if l.err == nil && l.now >= l.limit {
		l.err = fmt.Errorf("%w: the simulation reached its time limit of %v", ErrTimeout, l.limit)
	}
	next := never
	if len(l.timers) > 0 {
		next = l.timers[0].at
	}
	switch {
	case l.err != nil:
		l.mu.Unlock()
	case next <= min(end, max(l.now, l.simulated+l.lookahead)):
		f := l.timers.pop().f
		l.now = max(l.now, next)
		l.mu.Unlock()
		f()
	case l.simulated >= end:
		l.mu.Unlock()
		return true, nil
	default:
		until, lookahead := min(end, next, l.limit, l.simulated+MaxBatch), l.lookahead
		l.mu.Unlock()
		l.catchUp(until, lookahead)
	}
	return false, l.report()
}

func (l *Loop) catchUp(until, lookahead time.Duration) {
	reached, err := l.advance(until, lookahead)
	if err != nil {
		l.Fail(err)
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.simulated, l.now = reached, max(l.now, reached)
}

// report returns the loop's error, after telling those who have yet to hear of it.
func (l *Loop) report() error {
	l.mu.Lock()
	err, listeners := l.err, l.onFail
	if err == nil {
		l.mu.Unlock()
		return nil
	}
	l.onFail = nil
	l.mu.Unlock()
	for _, f := range listeners {
		f(err)
	}
	return err
}

// later adds d to t without going back or overflowing.
func later(t, d time.Duration) time.Duration { return t + min(max(d, 0), never-t) }
