package boardverbs

import (
	"errors"
	"fmt"
	"time"

	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/internal/regbus"
	"github.com/sluice-rdma/sluice/internal/regs"
)

const (
	postRoom      = 512 // words in the core's queue
	postCountMask = 1<<10 - 1
	batchWrites   = 128 // one UDP request
	// The poller slows from one to the other while nothing happens.
	quickestPoll, slowestPoll = 16 * time.Microsecond, time.Millisecond
)

var statusRegisters = []uint16{regs.VerbsSession, regs.VerbsOverflow, regs.VerbsPostsDone, regs.VerbsReportsWritten}

var errGarbled = errors.New("its reports make no sense: check that this program and the bitstream are of one version")

// poller has one exchange under way at a time, or else its timer running.
type poller struct {
	polling  bool // false until the session has claimed the port
	busy     bool
	timer    verbs.Timer
	interval time.Duration // nominal
	polls    uint64

	// watched is the time for which the board has been polled. A process that is suspended adds little.
	watched, lastPoll time.Duration

	writes []regbus.Write // to settings, which go ahead of any post
	outbox []post
	// These count words of posts, from the core's own count.
	posted, sent, done uint64
	// These count words of reports.
	written, read, freed uint8
	reports              uint64
}

// post queues p, and sends it as soon as the bus is free.
func (s *session) post(p post) {
	s.outbox, s.posted = append(s.outbox, p), s.posted+uint64(len(p))
	s.poll()
}

func (s *session) set(address uint16, value uint32) {
	s.writes = append(s.writes, regbus.Write{Address: address, Value: value})
}

func (s *session) pollWhenDue() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.poll()
}

// poll starts an exchange, unless one is under way.
func (s *session) poll() {
	if !s.polling || s.busy || s.err != nil {
		return
	}
	s.timer.Stop()
	if s.freed != s.read {
		s.freed = s.read
		s.set(regs.VerbsReportsRead, uint32(s.read))
	}
	for s.canSend() && len(s.writes)+len(s.outbox[0]) <= batchWrites {
		p := s.outbox[0]
		s.set(regs.VerbsPostHeader, p[0])
		for _, word := range p[1:] {
			s.set(regs.VerbsPostWord, word)
		}
		s.outbox, s.sent = s.outbox[1:], s.sent+uint64(len(p))
	}
	var reads []uint16
	for n := s.read; n != s.written; n++ {
		reads = append(reads, regs.Reports+4*uint16(n%regs.ReportsWords))
	}
	active := len(s.writes)+len(reads) > 0
	s.exchange(append(reads, statusRegisters...), func(words []uint32) { s.polled(words[:len(reads)], words[len(reads):], active) })
}

func (s *session) canSend() bool {
	return len(s.outbox) > 0 && s.sent-s.done+uint64(len(s.outbox[0])) <= postRoom
}

// exchange sends the writes that wait. It calls then under the mutex, and the bus counts as busy until
// that returns, so that the posts which it makes go together.
func (s *session) exchange(reads []uint16, then func(words []uint32)) {
	writes := s.writes
	s.writes, s.busy = nil, true
	s.bus.Exchange(writes, reads, func(words []uint32, err error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if err != nil {
			s.fail(err)
		} else if s.err == nil {
			then(words)
		}
		s.busy = false
		s.announce()
		if len(s.writes) > 0 || s.canSend() || s.read != s.written {
			s.poll()
		} else if s.err == nil {
			s.timer.Reset(s.clock.Slow(s.interval))
		}
	})
}

func (s *session) polled(reports, status []uint32, active bool) {
	owner, overflow, done, written := status[0], status[1], status[2], uint8(status[3])
	s.read += uint8(len(reports))
	taken := (uint64(done) - s.done) & postCountMask
	switch {
	case owner != s.token:
		s.fail(errors.New("it was reset, or another program has opened its verbs"))
	case overflow != 0 && s.ready:
		s.fail(fmt.Errorf("its queues overflowed (%#x): let nothing else post to software's QPs", overflow))
	case taken > s.sent-s.done || written-s.read > regs.ReportsWords:
		s.fail(errGarbled)
	}
	s.done, s.written = s.done+taken, written
	for len(reports) > 0 && s.err == nil {
		n := reportWords[report(reports).source()]
		if n == 0 || n > len(reports) {
			s.fail(errGarbled)
			return
		}
		s.take(reports[:n])
		reports, s.reports = reports[n:], s.reports+1
	}

	now := s.clock.Now()
	s.watched, s.lastPoll = s.watched+min(now-s.lastPoll, s.slow(shortPatience)/10), now
	s.polls++
	if s.interval = min(2*s.interval, slowestPoll); active {
		s.interval = quickestPoll
	}
}
