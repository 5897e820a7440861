package cosim

import (
	"math/rand/v2"
	"sync"
	"time"

	"github.com/sluice-rdma/sluice/internal/lockstep"
	"github.com/sluice-rdma/sluice/internal/rig"
)

// Direction is the way that a frame travels. On the link of a switch's hosts, the switch stands for the board.
type Direction int

// The two directions.
const (
	ToBoard Direction = iota
	FromBoard
)

// Packet is an Ethernet frame, without its FCS, as it enters the link.
type Packet struct {
	Direction Direction
	// Time is when a host or a switch sent the frame, or when its last beat left the board.
	Time time.Duration
	// The cycles of the core's clock in which the first and the last beat left the board.
	FirstCycle, LastCycle uint64

	// A filter may change the rest.
	Data       []byte // valid during the call
	Drop       bool
	Delay      time.Duration // on top of the link's; later frames overtake
	Duplicates int
}

// Link joins a board to any number of host ports, or either of those to a [Switch]. All that a host
// sends goes to the far end.
type Link struct {
	loop    *lockstep.Loop
	speedUp func() int
	flapEnd *lockstep.Timer
	// A link that is plugged into a switch has a switchPort, and either a board or a hostOut.
	board      *rig.Board
	switchPort *switchPort
	hostOut    *transmitter

	mu               *sync.Mutex
	delay            time.Duration // one way
	pulled, flapping bool
	filter           func(*Packet)
	ways             [2]way
	ports            []*Port
	idle             []*transit
}

// way is the state of one direction.
type way struct {
	dice
	arrival time.Duration // the latest so far, so that a shorter delay reorders nothing
	pause   uint16        // the last to arrive
}

// message is a frame, or a change of pause. That takes the link's delay, and is never lost.
type message struct {
	Packet
	entered bool
	bad     bool // its FCS
	isPause bool
	pause   uint16
}

// transit is a message that waits to enter the link, or to reach its end.
type transit struct {
	message
	buffer []byte
	timer  *lockstep.Timer
}

func newLink(loop *lockstep.Loop, seed uint64, speedUp func() int) *Link {
	l := &Link{loop: loop, speedUp: speedUp, mu: new(sync.Mutex)}
	l.flapEnd = loop.NewTimer(func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.flapping = false
		l.showState()
	})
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
	if l.board != nil {
		l.delay = l.board.SetDelay(l.delay)
	}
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
func (l *Link) SetUp(up bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.pulled = !up
	l.showState()
}

func (l *Link) up() bool { return !l.pulled && !l.flapping }

// showState tells both ends whether the link is up, and what they are to pause.
func (l *Link) showState() {
	if l.board != nil {
		l.board.SetLinkUp(l.up())
	}
	if l.switchPort != nil {
		l.showPause(ToBoard)
		l.showPause(FromBoard)
	}
}

func (l *Link) showPause(d Direction) {
	var bits uint16
	if l.up() {
		bits = l.ways[d].pause
	}
	switch {
	case l.reachesSwitch(d):
		l.switchPort.out.setPause(bits)
	case l.board != nil:
		l.board.SetPause(bits)
	default:
		l.hostOut.setPause(bits)
	}
}

func (l *Link) reachesSwitch(d Direction) bool {
	return l.switchPort != nil && l.switchPort.out.direction != d
}

// carry takes a copy of p. It enters the link from the loop, so that no sender is called back.
func (l *Link) carry(p Packet) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.hostOut != nil {
		l.hostOut.add(p.Data, priorityOf(p.Data), nil)
	} else {
		l.schedule(message{Packet: p}, p.Time)
	}
}

func (l *Link) carryPauseRequest(at time.Duration, bits uint16) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.sendPause(FromBoard, at, bits)
}

func (l *Link) sendPause(d Direction, at time.Duration, bits uint16) {
	l.schedule(message{Packet: Packet{Direction: d, Time: at}, isPause: true, pause: bits}, at)
}

func (l *Link) schedule(m message, at time.Duration) {
	t := reuse(&l.idle, l.newTransit)
	t.message = m
	t.own()
	t.timer.ResetAt(at)
}

// own copies the frame into the transit's buffer.
func (t *transit) own() {
	t.buffer = append(t.buffer[:0], t.Data...)
	t.Data = t.buffer
}

func (l *Link) newTransit() *transit {
	t := new(transit)
	t.timer = l.loop.NewTimer(func() {
		switch {
		case t.isPause:
			l.passPause(t.message)
		case t.entered:
			l.deliver(&t.message)
		default:
			l.enter(t)
		}
		l.mu.Lock()
		defer l.mu.Unlock()
		l.idle = append(l.idle, t)
	})
	return t
}

func (l *Link) passPause(m message) {
	l.mu.Lock()
	defer l.mu.Unlock()
	w := &l.ways[m.Direction]
	if m.entered {
		w.pause = m.pause
		l.showPause(m.Direction)
		return
	}
	m.entered, w.arrival = true, max(w.arrival, m.Time+l.delay)
	l.schedule(m, w.arrival)
}

func (l *Link) enter(t *transit) {
	direction, sent := t.Direction, t.Time
	l.mu.Lock()
	filter := l.filter
	l.mu.Unlock()
	if filter != nil {
		filter(&t.Packet)
		t.own() // the filter's own bytes must not be corrupted
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	w := &l.ways[direction]
	if t.Drop || !l.up() || w.lose() {
		return
	}
	if outage := w.maybe(w.Flap, w.FlapTime); outage > 0 {
		l.flapping = true
		l.showState()
		l.flapEnd.Reset(outage)
		return
	}
	t.Direction, t.entered, t.bad = direction, true, w.corrupt(t.Data)
	copies := 1 + t.Duplicates
	if w.chance(w.Duplicate) {
		copies++
	}
	w.arrival = max(w.arrival, sent+l.delay)
	for range copies {
		at := w.arrival + max(t.Delay, 0) + w.maybe(w.Reorder, w.ReorderDelay)
		if direction == ToBoard && l.board != nil {
			l.board.InjectAt(at, t.Data, t.bad)
		} else {
			l.schedule(t.message, at)
		}
	}
}

func (l *Link) deliver(m *message) {
	l.mu.Lock()
	if l.reachesSwitch(m.Direction) {
		l.switchPort.receive(m.Data, m.bad)
	}
	ports := l.ports
	l.mu.Unlock()
	if m.Direction == FromBoard && !m.bad {
		for _, p := range ports {
			p.offer(m.Data)
		}
	}
}
