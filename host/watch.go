package host

import (
	"fmt"
	"time"

	"github.com/sluice-rdma/sluice/host/verbs"
)

const firstNudge = 10 * time.Millisecond

// ackTimeout is the shortest with which the transport's eight tries outlast the timeout.
func ackTimeout(timeout time.Duration) time.Duration { return timeout / 8 }

// watch is a stream's one timer. While no SEND is in flight it probes a board that has been quiet
// for a quarter of the timeout. While one is, it follows that with more, and gives the board the
// other three quarters to answer. So a process that was suspended asks before it judges.
// Between connections it times the pause before the next attempt.
type watch struct {
	timer   verbs.Timer
	timeout time.Duration // nominal
	backoff time.Duration // nominal

	// On the clock.
	due        time.Duration // of the timer
	quietSince time.Duration // the last sign of life, or the start of the wait for one
	nudgeAt    time.Duration
}

func silence(timeout time.Duration) error {
	return fmt.Errorf("%w for %v: check its power and the link", ErrTimeout, timeout)
}

// heard notes a sign of life, which may have acknowledged a SEND.
func (s *Stream) heard(progress bool) {
	s.quietSince = s.clock.Now()
	if progress {
		s.backoff = firstNudge
		s.nudgeAt = s.quietSince + s.clock.Slow(s.backoff)
	}
}

// expectAnswer starts the wait for an ACK. The timer is only ever moved earlier here, so a busy
// stream seldom touches it.
func (s *Stream) expectAnswer() {
	if s.heard(true); s.nudgeAt < s.due {
		s.schedule(s.nudgeAt)
	}
}

func (s *Stream) schedule(due time.Duration) {
	s.due = due
	s.timer.Reset(max(0, due-s.clock.Now()))
}

func (s *Stream) tick() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.poll()
	if s.err != nil {
		s.wakeWaiter()
		return
	}
	now, waiting := s.clock.Now(), s.channel.inFlight() > 0
	idleLimit, answerLimit := s.clock.Slow(s.timeout/4), s.clock.Slow(s.timeout/4*3)
	switch {
	case waiting && now >= s.quietSince+answerLimit:
		s.fail(silence(s.timeout))
	case waiting && now >= s.nudgeAt:
		// Nudges end where the transport's timer is as quick, since Soft-RoCE restarts that at each NAK.
		if s.backoff < ackTimeout(s.timeout) {
			s.nudge()
			s.backoff *= 2
		}
		s.nudgeAt = now + s.clock.Slow(s.backoff)
	case !waiting && now >= s.quietSince+idleLimit:
		s.nudge()
	}
	s.lend(true)
	switch {
	case s.err != nil:
	case s.channel.inFlight() > 0:
		s.schedule(min(s.nudgeAt, s.quietSince+answerLimit))
	default:
		s.schedule(s.quietSince + idleLimit)
	}
}

// nudge makes the board answer: with an ACK, or with a NAK for what it missed, which a NIC then
// resends at once. Loans that are waiting to go do that as well as an empty SEND.
func (s *Stream) nudge() {
	if s.idle.Len() == 0 && s.channel.inFlight() < sendDepth {
		s.stats.EmptySends++
		s.send(0)
	}
}
