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

// Faults are the chances, from 0 to 1, of what happens to each frame in one direction.
type Faults struct {
	Loss, Duplicate, Reorder float64
	// ReorderDelay is the longest that a reordered frame is held back. The default is 2 µs.
	ReorderDelay time.Duration
}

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

	mu     sync.Mutex
	delay  time.Duration // one way
	down   bool
	filter func(*Packet)
	ways   [2]way
	ports  []*Port
	idle   []*transit
}

// way is the state of one direction.
type way struct {
	faults  Faults
	random  *rand.Rand
	arrival time.Duration // the latest so far, so that a shorter delay reorders nothing
}

// transit is a frame that waits to enter the link, or to reach the hosts.
type transit struct {
	packet  Packet
	buffer  []byte
	entered bool
	timer   *lockstep.Timer
}

func newLink(board *rig.Board, seed uint64) *Link {
	l := &Link{board: board}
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
	if f.ReorderDelay <= 0 {
		f.ReorderDelay = 2 * time.Microsecond
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.ways[d].faults = f
}

// SetFilter has filter called for each frame that enters the link. nil removes it.
func (l *Link) SetFilter(filter func(*Packet)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.filter = filter
}

// SetUp plugs or pulls the cable. While it is out the MAC reports no link, and frames are lost.
func (l *Link) SetUp(up bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.down = !up
	l.board.SetLinkUp(up)
}

// carry takes a copy of p. It enters the link from the loop, so that no sender is called back.
func (l *Link) carry(p Packet) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.schedule(p, false, p.Time)
}

func (l *Link) schedule(p Packet, entered bool, at time.Duration) {
	var t *transit
	if last := len(l.idle) - 1; last >= 0 {
		t, l.idle = l.idle[last], l.idle[:last]
	} else {
		t = l.newTransit()
	}
	t.buffer = append(t.buffer[:0], p.Data...)
	t.packet, t.entered = p, entered
	t.packet.Data = t.buffer
	t.timer.ResetAt(at)
}

func (l *Link) newTransit() *transit {
	t := new(transit)
	t.timer = l.board.Loop.NewTimer(func() {
		if t.entered {
			l.deliver(t.packet.Data)
		} else {
			l.enter(&t.packet)
		}
		l.mu.Lock()
		defer l.mu.Unlock()
		l.idle = append(l.idle, t)
	})
	return t
}

func (l *Link) enter(p *Packet) {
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
	if p.Drop || l.down || w.chance(w.faults.Loss) {
		return
	}
	copies := 1 + p.Duplicates
	if w.chance(w.faults.Duplicate) {
		copies++
	}
	w.arrival = max(w.arrival, sent+l.delay)
	for range copies {
		at := w.arrival + max(p.Delay, 0)
		if w.chance(w.faults.Reorder) {
			at += 1 + time.Duration(w.random.Int64N(int64(w.faults.ReorderDelay)))
		}
		if direction == ToBoard {
			l.board.InjectAt(at, p.Data, false)
		} else {
			l.schedule(*p, true, at)
		}
	}
}

func (w *way) chance(p float64) bool { return p > 0 && w.random.Float64() < p }

func (l *Link) deliver(frame []byte) {
	l.mu.Lock()
	ports := l.ports
	l.mu.Unlock()
	for _, p := range ports {
		p.offer(frame)
	}
}
