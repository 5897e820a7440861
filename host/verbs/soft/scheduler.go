package soft

import (
	"time"

	"github.com/sluice-rdma/sluice/host/verbs"
)

const (
	defaultLineRate = 100e9
	// A lead is how far the scheduler may run ahead of the line, and so the most that an ACK waits.
	// A socket's is longer, so that its batches fill.
	linkLead   = time.Microsecond
	socketLead = 100 * time.Microsecond
	// After a burst it lets go of the mutex, so that what has arrived meanwhile is heard.
	burst = 128
	// refusalPause is how long it rests when the link has no room.
	refusalPause = time.Millisecond

	lineOverhead = 24 // bytes of preamble, FCS and gap
)

// scheduler gives the QPs a packet each in turn, no faster than the line. So packets wait here and
// not in the link: an ACK can pass them, and a request to go back can cancel them.
type scheduler struct {
	first, last *qp // those that may have a packet
	timer       verbs.Timer
	resting     bool
	lineFree    time.Duration // on the clock
	owedTime    float64       // the fraction of a nanosecond that lineFree lacks
}

// turn is a QP's place in the scheduler.
type turn struct {
	queued       bool
	behind       *qp
	respondsNext bool // its two halves take turns too
}

// transmit sends what the QP has, now or in its turn.
func (q *qp) transmit() {
	q.p.enqueue(q)
	if !q.p.resting {
		q.p.sendBurst()
	}
}

func (s *scheduler) enqueue(q *qp) {
	switch {
	case q.queued:
		return
	case s.first == nil:
		s.first = q
	default:
		s.last.behind = q
	}
	s.last, q.queued = q, true
}

func (s *scheduler) dequeue() *qp {
	q := s.first
	s.first, q.behind, q.queued = q.behind, nil, false
	return q
}

func (p *Provider) resume() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.resting = false
	p.sendBurst()
}

func (p *Provider) sendBurst() {
	p.cork()
	defer p.uncork()
	lead := linkLead
	if p.link == nil {
		lead = socketLead
	}
	for sent := 0; p.first != nil; {
		if !p.first.canRespond() && !p.first.canRequest() {
			p.dequeue()
			continue
		}
		if wait := p.lineFree - lead - p.clock.Now(); wait > 0 || sent == burst {
			p.resting = true
			p.timer.Reset(max(0, wait))
			return
		}
		q := p.dequeue()
		q.takeTurn()
		p.enqueue(q)
		sent++
	}
}

func (q *qp) takeTurn() {
	if q.canRespond() && (q.respondsNext || !q.canRequest()) {
		q.respond()
	} else {
		q.request()
	}
	q.respondsNext = !q.respondsNext
}

// occupyLine accounts for a frame, whether it had to wait for a turn or not.
func (p *Provider) occupyLine(frameSize int) {
	exact := p.owedTime + 8e9*float64(frameSize+lineOverhead)/p.config.LineRate
	whole := time.Duration(exact)
	p.lineFree, p.owedTime = max(p.lineFree, p.clock.Now())+whole, exact-float64(whole)
}
