package cosim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"sync"
	"time"

	"github.com/sluice-rdma/sluice/internal/rig"
)

// SwitchConfig describes a switch. The zero SwitchConfig neither marks nor pauses.
type SwitchConfig struct {
	// Seed decides all that happens at random, in the switch, its links and its boards.
	Seed uint64

	// QueueBytes is the room for each priority at each port. The default is 256 KiB.
	QueueBytes int
	Marking    Marking
	// PauseBytes, unless 0, turns on PFC. A port pauses a priority of its sender when the switch
	// holds more than that from it, and resumes it at half.
	PauseBytes int

	// SpeedUp and TimeLimit are as in [Config], for all hosts and boards.
	SpeedUp   int
	TimeLimit time.Duration
}

// Marking says which ECN-capable packets are marked, by the bytes ahead of them in their queue. The
// chance rises from 0 at MinBytes to Chance at MaxBytes, and is 1 beyond. The zero Marking marks none.
type Marking struct {
	MinBytes, MaxBytes int
	Chance             float64
}

func (m Marking) chance(queued int) float64 {
	switch {
	case m == Marking{} || queued <= m.MinBytes:
		return 0
	case queued > m.MaxBytes:
		return 1
	}
	return m.Chance * float64(queued-m.MinBytes) / float64(m.MaxBytes-m.MinBytes)
}

// SwitchCounters describe one port of a switch.
type SwitchCounters struct {
	// Frames that were to leave by the port. Those Dropped found their queue full.
	Forwarded, Dropped, Marked uint64
	// Queued is the bytes that wait to leave now, and QueuePeak the most that one priority has had.
	Queued, QueuePeak int

	Corrupt uint64 // frames that came in with a bad FCS or no Ethernet header
	Pauses  uint64 // times that the port paused its sender
}

// Switch is a store-and-forward Ethernet switch. All its boards and hosts share one simulated time,
// which passes in the Run of any of them.
type Switch struct {
	config SwitchConfig
	group  *rig.Group

	mu      sync.Mutex // of its links too
	dice    dice
	ports   []*switchPort
	learned map[[macBytes]byte]*switchPort
	sims    []*Sim
	nextIP  netip.Addr
}

// NewSwitch returns a switch with nothing plugged in.
func NewSwitch(c SwitchConfig) (*Switch, error) {
	if c.QueueBytes < 0 || c.PauseBytes < 0 || c.SpeedUp < 0 || c.TimeLimit < 0 {
		return nil, errors.New("the queue size, pause threshold, speed-up and time limit cannot be negative")
	}
	if m := c.Marking; m.MinBytes < 0 || m.MaxBytes < m.MinBytes || !(m.Chance >= 0 && m.Chance <= 1) {
		return nil, fmt.Errorf("marking needs 0 <= MinBytes <= MaxBytes and a chance from 0 to 1, not %+v", m)
	}
	c.QueueBytes, c.SpeedUp = cmp.Or(c.QueueBytes, 256<<10), cmp.Or(c.SpeedUp, defaultSpeedUp)
	return &Switch{
		config: c, group: rig.NewGroup(c.TimeLimit), dice: dice{random: rand.New(rand.NewPCG(c.Seed, 0))},
		learned: map[[macBytes]byte]*switchPort{}, nextIP: defaultAddress.Addr(),
	}, nil
}

// Start is like the function [Start], for a board whose link leads to a new port of the switch. The
// port has the board's line rate, and the link a round trip of at least 200 ns. Boards without an
// address get 198.18.0.2, 198.18.0.3 and so on. Closing the Sim removes only that board.
func (s *Switch) Start(ctx context.Context, c Config) (*Sim, error) {
	if c.SpeedUp != 0 || c.TimeLimit != 0 {
		return nil, errors.New("a board on a switch has the switch's speed-up and time limit: set them in SwitchConfig")
	}
	s.mu.Lock()
	c.Seed, c.SpeedUp = c.Seed+s.dice.random.Uint64(), s.config.SpeedUp
	if c.Identity.Address == (netip.Prefix{}) {
		c.Identity.Address, s.nextIP = netip.PrefixFrom(s.nextIP, defaultAddress.Bits()), s.nextIP.Next()
	}
	s.mu.Unlock()

	sim, err := start(ctx, c, s)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sims = append(s.sims, sim)
	return sim, nil
}

// NewLink adds a port for hosts, at lineRate bits a second, or 100G if that is not positive. On this
// link the switch takes the board's place, so [ToBoard] leads to the switch. What the hosts send waits
// for the line, and for the end of a pause, in queues without limit.
func (s *Switch) NewLink(lineRate float64, roundTrip time.Duration) *Link {
	if !(lineRate > 0) {
		lineRate = 100e9
	}
	s.mu.Lock()
	seed := s.dice.random.Uint64()
	s.mu.Unlock()

	l := newLink(s.group.Loop, seed, func() int { return s.config.SpeedUp })
	l.hostOut = newTransmitter(l, ToBoard, lineRate)
	s.plug(l, FromBoard, lineRate)
	l.SetRoundTrip(roundTrip)
	return l
}

// plug ends a new link at a new port, which sends in direction out.
func (s *Switch) plug(l *Link, out Direction, lineRate float64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	l.mu, l.switchPort = &s.mu, &switchPort{sw: s, out: newTransmitter(l, out, lineRate)}
	s.ports = append(s.ports, l.switchPort)
}

// Counters returns those of the port that a link leads to. It panics if that is not on this switch.
func (s *Switch) Counters(l *Link) SwitchCounters {
	p := l.switchPort
	if p == nil || p.sw != s {
		panic("cosim: the link does not lead to this switch")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	counters := p.counters
	for _, q := range p.out.queues {
		counters.Queued += q.bytes
	}
	return counters
}

// Now returns the simulated time.
func (s *Switch) Now() time.Duration { return s.group.Loop.Now() }

// Run lets d pass.
func (s *Switch) Run(d time.Duration) error { return s.group.Loop.Run(d) }

// RunUntil is like [Sim.RunUntil].
func (s *Switch) RunUntil(done func() bool, limit time.Duration) error {
	return s.group.Loop.RunUntil(done, limit)
}

// Close ends the run and closes every board. It returns what made the run fail, if anything did.
func (s *Switch) Close() error {
	s.group.Loop.Fail(ErrClosed)
	s.mu.Lock()
	sims := s.sims
	s.mu.Unlock()
	var first error
	for _, sim := range sims {
		first = cmp.Or(first, sim.Close())
	}
	s.group.Loop.Stop(ErrClosed)
	return cmp.Or(failure(s.group.Loop), first)
}
