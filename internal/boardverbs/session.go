package boardverbs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"sync"

	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/internal/regs"
)

// The logic keeps the protection domains before the first, and the outputs have the last.
const firstDomain, outputsDomain = 128, 255

var errSessionOver = fmt.Errorf("the board has been given back: %w", verbs.ErrClosed)

// session is one spell for which the provider holds the port.
type session struct {
	*provider
	clock verbs.Clock
	token uint32

	mu      sync.Mutex
	begun   bool
	ready   bool  // for domains: it has begun, and is not ending
	err     error // why it is over
	waiters []*waiter
	poller

	ip        netip.Addr
	slots     map[int]*slot
	free      []*slot // the longest unused first, so that a DREQ has time to be repeated
	entries   []*region
	domains   []*domain
	listeners []*listener
	qps       []*qp
	cqs       []*cq
	spares    uint32 // QPs made without a slot
}

func newSession(p *provider) *session {
	s := &session{provider: p, clock: p.bus.Clock, token: 1 + rand.Uint32N(1<<32-2), slots: map[int]*slot{}}
	s.entries, s.interval, s.timer = make([]*region, p.config.Regions), quickestPoll, s.clock.NewTimer(s.pollWhenDue)
	return s
}

func (s *session) isOver() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.err != nil
}

func (s *session) open(ctx context.Context) (verbs.Domain, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.begun {
		s.begun = true
		if err := s.begin(ctx); err != nil {
			s.stop(errSessionOver)
			return nil, err
		}
	}
	if err := cmp.Or(s.await(ctx, func() bool { return s.ready }), s.err); err != nil {
		return nil, err
	}
	for number := firstDomain; number < outputsDomain; number++ {
		if !slices.ContainsFunc(s.domains, func(d *domain) bool { return int(d.number) == number }) {
			d := &domain{s: s, number: uint8(number)}
			s.domains = append(s.domains, d)
			return d, nil
		}
	}
	return nil, fmt.Errorf("the board has only %d protection domains for software: close one", outputsDomain-firstDomain)
}

// begin claims the QPs, and ends whatever the logic or a program that died has left on them.
func (s *session) begin(ctx context.Context) error {
	var state []uint32
	s.exchange([]uint16{
		regs.VerbsClaimed, regs.VerbsClaimed + 4, regs.VerbsPostsQueued, regs.VerbsPostsDone, regs.VerbsReportsWritten,
		regs.IPAddress, regs.LinkUp,
	}, func(words []uint32) { state = words })
	if err := s.await(ctx, func() bool { return state != nil }); err != nil {
		return err
	}
	if state[6] == 0 {
		return fmt.Errorf("%w: check the board's cable", verbs.ErrPortDown)
	}
	abandoned := uint64(state[1])<<32 | uint64(state[0])
	s.done = uint64(state[3])
	s.sent = s.done + (uint64(state[2])-s.done)&postCountMask
	s.posted, s.written, s.read, s.freed = s.sent, uint8(state[4]), uint8(state[4]), uint8(state[4])
	s.ip, s.polling, s.lastPoll = regs.Addr(uint64(state[5])), true, s.clock.Now()
	s.set(regs.VerbsSession, s.token)
	s.set(regs.VerbsReportsRead, uint32(s.read))
	s.claim(s.config.QPs | abandoned)

	for _, index := range s.indexes(s.config.QPs | abandoned) {
		s.post(newPost(toListen, index, 0))
		s.post(newPost(toCommands, index, commandDisconnect, 0))
	}
	if abandoned != 0 {
		for entry := s.config.FirstRegion; entry < s.config.Regions; entry++ {
			s.post(newPost(toRegions, 0, 0, 0, uint32(entry)))
		}
		if err := s.drain(); err != nil {
			return err
		}
		s.restore(abandoned)
		s.claim(s.config.QPs)
		s.set(regs.VerbsSession, s.token) // the old program may have let a queue overflow
	}
	if err := s.settle(); err != nil {
		return err
	}
	for _, index := range s.indexes(s.config.QPs) {
		s.slots[index] = &slot{s: s, index: index}
		s.free = append(s.free, s.slots[index])
	}
	s.ready = true
	s.announce()
	return nil
}

// drain discards reports until they stop.
func (s *session) drain() error {
	for late := s.after(s.slow(patience)); !late(); {
		before := s.reports
		if err := s.settle(); err != nil || s.reports == before {
			return err
		}
	}
	s.fail(errors.New("its reports do not stop: let nothing else post to software's QPs"))
	return s.err
}

// end gives the QPs back to the logic.
func (s *session) end() error {
	s.ready = false
	defer s.stop(errSessionOver)
	if s.err != nil {
		return nil
	}
	if err := s.expect(func() bool { return len(s.free) == len(s.slots) }); err != nil {
		return err
	}
	s.restore(s.config.QPs)
	if err := s.sync(); err != nil {
		return err
	}
	s.claim(0)
	polls := s.polls + 2 // one may be under way
	return s.expect(func() bool { return s.polls >= polls })
}

func (s *session) indexes(mask uint64) (list []int) {
	for index := range s.config.UserQPs {
		if mask>>index&1 != 0 {
			list = append(list, index)
		}
	}
	return list
}

func (s *session) claim(mask uint64) {
	s.set(regs.VerbsClaimed, low(mask))
	s.set(regs.VerbsClaimed+4, high(mask))
}

// restore gives QPs the settings that they have after reset.
func (s *session) restore(mask uint64) {
	for _, index := range s.indexes(mask) {
		s.post(newPost(toCommands, index, commandConfigure, s.defaults(index).words()...))
	}
}

func (s *session) defaults(index int) settings {
	return settings{port: uint16(s.config.FirstPort + index), rnrCode: 12, rnrRetries: 7, reads: queueDepth, peerReads: queueDepth}
}

func (s *session) fail(cause error) {
	s.stop(fmt.Errorf("%w: the board failed: %w", verbs.ErrDeviceRemoved, cause))
}

// stop ends the polling, and all that needs the board.
func (s *session) stop(err error) {
	if s.err != nil {
		return
	}
	s.err = err
	s.timer.Stop()
	for _, q := range s.qps {
		q.sends.lent, q.receives.lent = 0, 0
		q.end(err)
	}
	for _, c := range s.cqs {
		c.notice()
	}
	s.announce()
}
