package soak

import (
	"context"
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/internal/lockstep"
)

const (
	// patience is how long an actor may go without progress after the last outage. It covers the
	// host's timeout, the board's, and a dial.
	patience = 10 * slowSecond
	glance   = time.Microsecond
	forever  = time.Duration(math.MaxInt64 / 2)
)

// stage runs the actors, one at a time, between the events of the simulation.
type stage struct {
	loop   *lockstep.Loop
	actors []*actor // that have yet to end
}

func (s *stage) play() {
	_ = s.loop.RunUntil(s.turn, forever) // the simulation keeps the error
	for _, a := range s.actors {
		a.stop()
	}
}

// turn resumes each actor whose wait is over, and reports whether all have ended.
func (s *stage) turn() (done bool) {
	for i := 0; i < len(s.actors); i++ {
		if a := s.actors[i]; a.wake == nil || len(a.wake) > 0 {
			if _, alive := a.resume(); !alive {
				s.actors = slices.Delete(s.actors, i, i+1)
			}
			i = -1 // it may have woken another
		}
	}
	return len(s.actors) == 0
}

// An actor is a coroutine, and the clock of whatever it uses. So it can call code that blocks.
type actor struct {
	*rand.Rand
	world *world
	name  string

	resume func() (struct{}, bool)
	stop   func()
	yield  func(struct{}) bool
	wake   <-chan struct{}
	alarm  *lockstep.Timer
	rung   chan struct{}

	watchdog   *lockstep.Timer // nil unless progress is required of it
	progressed time.Duration
}

// abort unwinds an actor once the run has failed.
type abort struct{}

func (w *world) newActor(name string) *actor {
	a := &actor{Rand: w.newRand(), world: w, name: name, rung: make(chan struct{}, 1)}
	a.alarm = w.loop.NewTimer(func() { a.rung <- struct{}{} })
	return a
}

func (w *world) newRand() *rand.Rand { return rand.New(rand.NewPCG(w.seeds.Uint64(), 0)) }

func (a *actor) start(script func()) {
	a.world.actors = append(a.world.actors, a)
	a.resume, a.stop = iter.Pull(func(yield func(struct{}) bool) {
		defer func() {
			if r := recover(); r != nil && r != (abort{}) {
				panic(r)
			}
			if a.watchdog != nil {
				a.watchdog.Stop()
			}
		}()
		a.yield = yield
		script()
	})
}

// Now implements verbs.Clock.
func (a *actor) Now() time.Duration { return a.world.loop.Now() }

// Slow implements verbs.Clock.
func (a *actor) Slow(d time.Duration) time.Duration { return d / speedUp }

// NewTimer implements verbs.Clock.
func (a *actor) NewTimer(f func()) verbs.Timer { return a.world.loop.NewTimer(f) }

// Wait implements verbs.Clock. It lets the other actors run. No context here is cancelled meanwhile.
func (a *actor) Wait(ctx context.Context, wake <-chan struct{}) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if a.wake = wake; len(wake) == 0 && !a.yield(struct{}{}) {
		return a.world.loop.Err()
	}
	<-wake
	return nil
}

func (a *actor) sleep(d time.Duration) {
	a.alarm.Reset(d)
	a.must(a.Wait(context.Background(), a.rung))
}

func (a *actor) until(done func() bool) {
	for !done() {
		a.sleep(glance)
	}
}

// progress notes that the actor has got something done. From the first call on, it has to keep doing so.
func (a *actor) progress() {
	if a.progressed = a.Now(); a.watchdog != nil {
		return
	}
	a.watchdog = a.world.loop.NewTimer(func() {
		due := max(a.progressed, min(a.world.outageEnd, a.Now())) + patience
		if a.Now() >= due {
			a.fail("it hangs, with no progress since %v", a.progressed)
		}
		a.watchdog.ResetAt(due)
	})
	a.watchdog.Reset(patience)
}

// fail ends the run. Unlike check, it may be called from a timer.
func (a *actor) fail(format string, args ...any) {
	a.world.loop.Fail(fmt.Errorf("at %v, %s: %s", a.Now(), a.name, fmt.Sprintf(format, args...)))
}

func (a *actor) check(ok bool, format string, args ...any) {
	if !ok {
		a.fail(format, args...)
		panic(abort{})
	}
}

func (a *actor) must(err error) { a.check(err == nil, "%v", err) }

// excuse requires an outage since a time, which alone may cost a connection.
func (a *actor) excuse(since time.Duration, cause any) {
	a.check(a.world.outageEnd >= since, "the connection failed with no outage: %v", cause)
	a.log("failed in an outage: %v", cause)
}

func (a *actor) count(what string) { a.world.Tally[what]++ }

func (a *actor) log(format string, args ...any) {
	if log := a.world.config.Log; log != nil {
		_, _ = fmt.Fprintf(log, "%12v  %s: %s\n", a.Now(), a.name, fmt.Sprintf(format, args...))
	}
}
