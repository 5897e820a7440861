package host

import (
	"errors"
	"fmt"
	"time"

	"github.com/sluice-rdma/sluice/host/verbs"
)

const firstNudge = 10 * time.Millisecond

// ackTimeout is the shortest with which the transport's eight tries outlast the timeout.
func ackTimeout(timeout time.Duration) time.Duration { return timeout / 8 }

// watch is the one timer of a stream or a sender. While no SEND is in flight it probes a board that
// has been quiet for a quarter of the timeout. While one is, it follows that with more, and gives the
// board the other three quarters to answer. So a process that was suspended asks before it judges.
// Between connections it times the pause before the next attempt.
type watch struct {
	clock   verbs.Clock
	timer   verbs.Timer
	timeout time.Duration // nominal
	backoff time.Duration // nominal

	// On the clock.
	due        time.Duration // of the timer
	quietSince time.Duration // the last sign of life, or the start of the wait for one
	nudgeAt    time.Duration
}

func newWatch(clock verbs.Clock, timeout time.Duration, tick func()) watch {
	return watch{clock: clock, timer: clock.NewTimer(tick), timeout: timeout}
}

func silence(timeout time.Duration) error {
	return fmt.Errorf("%w for %v: check its power and the link", ErrTimeout, timeout)
}

// start begins to watch a new connection.
func (w *watch) start() {
	w.heard(true)
	w.schedule(w.nudgeAt)
}

// heard notes a sign of life, which may have acknowledged a SEND.
func (w *watch) heard(progress bool) {
	w.quietSince = w.clock.Now()
	if progress {
		w.backoff = firstNudge
		w.nudgeAt = w.quietSince + w.clock.Slow(w.backoff)
	}
}

// listen polls a channel, and notes what it hears.
func (w *watch) listen(c *channel, handle handler) error {
	acked := c.acked
	heard, err := c.poll(handle)
	if heard {
		w.heard(c.acked != acked)
	}
	if err != nil && errors.Is(err, verbs.StatusRetryExceeded) {
		return fmt.Errorf("%w: %w", ErrTimeout, err)
	}
	return err
}

// ask sends a channel's draft, and starts the wait for an ACK unless one is under way. The timer is
// only ever moved earlier here, so a busy connection seldom touches it.
func (w *watch) ask(c *channel, size int) error {
	if c.inFlight() == 0 {
		if w.heard(true); w.nudgeAt < w.due {
			w.schedule(w.nudgeAt)
		}
	}
	return c.send(size)
}

func (w *watch) schedule(due time.Duration) {
	w.due = due
	w.timer.Reset(max(0, due-w.clock.Now()))
}

func (w *watch) idleUntil() time.Duration   { return w.quietSince + w.clock.Slow(w.timeout/4) }
func (w *watch) answerUntil() time.Duration { return w.quietSince + w.clock.Slow(w.timeout/4*3) }

// judge is for when the timer fires. It reports whether to send something, which makes the board
// answer: with an ACK, or with a NAK for what it missed, which a NIC then resends at once.
func (w *watch) judge(c *channel) (nudge bool, err error) {
	switch now := w.clock.Now(); {
	case c.inFlight() == 0:
		return now >= w.idleUntil(), nil
	case now >= w.answerUntil():
		return false, silence(w.timeout)
	case now >= w.nudgeAt:
		// Nudges end where the transport's timer is as quick, since Soft-RoCE restarts that at each NAK.
		if nudge = w.backoff < ackTimeout(w.timeout); nudge {
			w.backoff *= 2
		}
		w.nudgeAt = now + w.clock.Slow(w.backoff)
	}
	return nudge && c.inFlight() < sendDepth, nil
}

// rearm sets the timer for the next judgement.
func (w *watch) rearm(c *channel) {
	if c.inFlight() > 0 {
		w.schedule(min(w.nudgeAt, w.answerUntil()))
	} else {
		w.schedule(w.idleUntil())
	}
}
