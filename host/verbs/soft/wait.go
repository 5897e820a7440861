package soft

import (
	"cmp"
	"context"
	"time"

	"github.com/sluice-rdma/sluice/host/verbs"
)

// condition is a sync.Cond that waits on the provider's clock. The provider's mutex guards it.
type condition struct {
	wake    chan struct{}
	waiters int
}

func newCondition() condition { return condition{wake: make(chan struct{}, 1)} }

func (c *condition) signal() {
	if c.waiters > 0 {
		poke(c.wake)
	}
}

func poke(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}

// await returns nil once ready does. It lets go of the mutex while it blocks.
func (p *Provider) await(ctx context.Context, c *condition, ready func() bool) error {
	for !ready() {
		c.waiters++
		p.mu.Unlock()
		err := p.clock.Wait(ctx, c.wake)
		p.mu.Lock()
		c.waiters--
		if err != nil && !ready() {
			return err
		}
	}
	c.signal() // the next waiter may be ready too
	return nil
}

const (
	firstResend   = 50 * time.Millisecond
	slowestResend = 200 * time.Millisecond
)

// resender repeats something, ever more slowly, until it is stopped or its patience runs out.
// The provider's mutex guards it, and is held when it calls back.
type resender struct {
	clock          verbs.Clock
	timer          verbs.Timer
	resend, giveUp func()

	running bool
	due     time.Duration // on the clock
	// These are nominal. Patience is spent by intervals, not by the clock, so that a process that
	// was suspended still gets its retries.
	interval, floor, slowest, patience time.Duration
}

func (p *Provider) newResender(resend, giveUp func()) *resender {
	r := &resender{clock: p.clock, resend: resend, giveUp: giveUp}
	r.timer = p.clock.NewTimer(func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		r.expire()
	})
	return r
}

// start resends at least once in each period, if the floor allows, and gives up after patience.
func (r *resender) start(period, patience time.Duration) {
	r.slowest, r.patience = max(r.floor, min(period, slowestResend)), patience
	r.schedule(cmp.Or(r.floor, min(firstResend, r.slowest)))
}

// hold gives up after patience, and does not resend.
func (r *resender) hold(patience time.Duration) {
	r.patience = patience
	r.schedule(patience)
}

func (r *resender) stop() {
	if r.running {
		r.running = false
		r.timer.Stop()
	}
}

func (r *resender) schedule(interval time.Duration) {
	r.interval = min(interval, r.patience)
	wait := r.clock.Slow(r.interval)
	r.running, r.due = true, r.clock.Now()+wait
	r.timer.Reset(wait)
}

func (r *resender) expire() {
	if !r.running {
		return
	}
	// The timer may have fired while it was being reset.
	if early := r.due - r.clock.Now(); early > 0 {
		r.timer.Reset(early)
		return
	}
	if r.patience -= r.interval; r.patience <= 0 {
		r.running = false
		r.giveUp()
		return
	}
	r.schedule(min(2*r.interval, r.slowest))
	r.resend()
}
