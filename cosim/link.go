package cosim

import (
	"math/rand/v2"
	"sync"
	"time"

	"github.com/sluice-rdma/sluice/internal/lockstep"
	"github.com/sluice-rdma/sluice/internal/rig"
)

// Direction is the way that a frame travels.
type Direction int

// The two directions.
const (
	ToBoard Direction = iota
	FromBoard
)

// Packet is an Ethernet frame, without its FCS, as it enters the link.
type Packet struct {
	Direction Direction
	// Time is when a host sent the frame, or when its last beat left the board.
	Time time.Duration
	// The cycles of the core's clock in which the first and the last beat left the board.
	FirstCycle, LastCycle uint64

	// A filter may change the rest.
	Data       []byte // valid during the call
	Drop       bool
	Delay      time.Duration // on top of the link's; later frames overtake
	Duplicates int
}

// Link joins the board to any number of host ports. All that a host sends goes to the board.
type Link struct {
	board *rig.Board

	mu               sync.Mutex
	delay            time.Duration // one way
	pulled, flapping bool
	flapEnd          *lockstep.Timer
	filter           func(*Packet)
	ways             [2]way
	ports            []*Port
	idle             []*transit
}

// way is the state of one direction.
type way struct {
	dice
	arrival time.Duration // the latest so far, so that a shorter delay reorders nothing
}

// transit is a frame that waits to enter the link, or to reach the hosts.
type transit struct {
	packet  Packet
	buffer  []byte
	entered bool
	bad     bool // its FCS
	timer   *lockstep.Timer
}

func newLink(board *rig.Board, seed uint64) *Link {
	l := &Link{board: board}
	l.flapEnd = board.Loop.NewTimer(func() { l.setDown(&l.flapping, false) })
	for i := range l.ways {
		l.ways[i].random = rand.New(rand.NewPCG(seed, uint64(i+1)))
	}
	return l
}

// SetRoundTrip changes the delay, half of which lies in each direction.
func (l *Link) SetRoundTrip(d time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.delay = max(d, 0) / 2
	l.board.Loop.SetDelay(l.delay)
}

// SetFaults changes one direction's faults. They strike after the filter.
func (l *Link) SetFaults(d Direction, f Faults) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.ways[d].set(f)
}

// SetFilter has filter called for each frame that enters the link. nil removes it.
func (l *Link) SetFilter(filter func(*Packet)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.filter = filter
}

// SetUp plugs or pulls the cable. While it is out the MAC reports no link, and frames are lost.
func (l *Link) SetUp(up bool) { l.setDown(&l.pulled, !up) }

func (l *Link) setDown(cause *bool, down bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	*cause = down
	l.board.SetLinkUp(!l.pulled && !l.flapping)
}

// carry takes a copy of p. It enters the link from the loop, so that no sender is called back.
func (l *Link) carry(p Packet) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.schedule(p, false, false, p.Time)
}

func (l *Link) schedule(p Packet, entered, bad bool, at time.Duration) {
	var t *transit
	if last := len(l.idle) - 1; last >= 0 {
		t, l.idle = l.idle[last], l.idle[:last]
	} else {
		t = l.newTransit()
	}
	t.buffer = append(t.buffer[:0], p.Data...)
	t.packet, t.entered, t.bad = p, entered, bad
	t.packet.Data = t.buffer
	t.timer.ResetAt(at)
}

func (l *Link) newTransit() *transit {
	t := new(transit)
	t.timer = l.board.Loop.NewTimer(func() {
		if !t.entered {
			l.enter(t)
		} else if !t.bad {
			l.deliver(t.packet.Data)
		}
		l.mu.Lock()
		defer l.mu.Unlock()
		l.idle = append(l.idle, t)
	})
	return t
}

func (l *Link) enter(t *transit) {
	p := &t.packet
	direction, sent := p.Direction, p.Time
	l.mu.Lock()
	filter := l.filter
	l.mu.Unlock()
	if filter != nil {
		filter(p)
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	w := &l.ways[direction]
	if p.Drop || l.pulled || l.flapping || w.lose() {
		return
	}
	if outage := w.maybe(w.Flap, w.FlapTime); outage > 0 {
		l.flapping = true
		l.board.SetLinkUp(false)
		l.flapEnd.Reset(outage)
		return
	}
	t.buffer = append(t.buffer[:0], p.Data...) // the filter's own bytes must not be corrupted
	p.Data = t.buffer
	bad := w.corrupt(p.Data)
	copies := 1 + p.Duplicates
	if w.chance(w.Duplicate) {
		copies++
	}
	w.arrival = max(w.arrival, sent+l.delay)
	for range copies {
		at := w.arrival + max(p.Delay, 0) + w.maybe(w.Reorder, w.ReorderDelay)
		if direction == ToBoard {
			l.board.InjectAt(at, p.Data, bad)
		} else {
			l.schedule(*p, true, bad, at)
		}
	}
}

func (l *Link) deliver(frame []byte) {
	l.mu.Lock()
	ports := l.ports
	l.mu.Unlock()
	for _, p := range ports {
		p.offer(frame)
	}
}
