package boardverbs

import (
	"context"
	"errors"
	"slices"
	"time"
)

const (
	// patience is for what the board does by itself, and shortPatience for a QP's end.
	patience, shortPatience = 4 * time.Second, time.Second
	// The logic keeps true time in a simulation that speeds the timeouts up.
	leastPatience = time.Millisecond
)

var errStuck = errors.New("it has stopped taking software's posts: check that neither its memory nor the logic on the native API is stuck")

type waiter struct {
	ready func() bool
	wake  chan struct{}
}

func poke(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}

// announce wakes those whose wait is over.
func (s *session) announce() {
	for _, w := range s.waiters {
		if s.err != nil || w.ready() {
			poke(w.wake)
		}
	}
}

// await returns nil once ready does, and an error if ctx or the session ends first. It lets go of the
// mutex while it blocks.
func (s *session) await(ctx context.Context, ready func() bool) error {
	if ready() {
		return nil
	}
	w := &waiter{ready, make(chan struct{}, 1)}
	s.waiters = append(s.waiters, w)
	defer func() { s.waiters = without(s.waiters, w) }()
	for !ready() {
		if s.err != nil {
			return s.err
		}
		s.mu.Unlock()
		err := s.clock.Wait(ctx, w.wake)
		s.mu.Lock()
		if err != nil && ctx.Err() == nil {
			s.fail(err) // the clock has failed, so nothing will poll again
		} else if err != nil && !ready() {
			return err
		}
	}
	return nil
}

func (s *session) slow(d time.Duration) time.Duration { return max(s.clock.Slow(d), leastPatience) }

// after returns a function that reports whether the board has been watched for d from now.
func (s *session) after(d time.Duration) func() bool {
	end := s.watched + d
	return func() bool { return s.watched >= end }
}

// expect waits for something that a working board soon does, and otherwise fails the session.
func (s *session) expect(ready func() bool) error {
	late := s.after(s.slow(patience))
	if err := s.await(context.Background(), func() bool { return ready() || late() }); err != nil {
		return err
	}
	if !ready() {
		s.fail(errStuck)
		return s.err
	}
	return nil
}

// sync waits until the core has taken every post so far.
func (s *session) sync() error {
	posted := s.posted
	return s.expect(func() bool { return s.done >= posted })
}

// settle also waits for the events that those posts cause, if they cause any. The CM visits each QP in turn.
func (s *session) settle() error {
	if err := s.sync(); err != nil {
		return err
	}
	const cyclesForEachQP, otherQPs = 32, 12
	lap := time.Duration(cyclesForEachQP*(s.config.UserQPs+otherQPs)) * time.Second / time.Duration(max(s.config.ClockHz, 1))
	if err := s.expect(s.after(lap)); err != nil {
		return err
	}
	polls := s.polls + 2 // one may have begun too early, and the next only learns that there are reports
	return s.expect(func() bool { return s.polls > polls || s.polls == polls && s.read == s.written })
}

func without[T comparable](list []T, item T) []T {
	return slices.DeleteFunc(list, func(other T) bool { return other == item })
}
