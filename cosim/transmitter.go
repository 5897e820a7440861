package cosim

import (
	"time"

	"github.com/sluice-rdma/sluice/internal/lockstep"
)

const (
	priorities    = 8
	pauseAll      = 1 << priorities // the bit after those of the priorities, as in mac_pause
	minFrameBytes = 60
	lineOverhead  = 24 // preamble, FCS and gap
	picoseconds   = 1000
)

// lineBits is what a frame of that length takes on the line.
func lineBits(length int) float64 { return 8 * float64(max(length, minFrameBytes)+lineOverhead) }

// transmitter puts frames on a link at its line rate, from the highest priority that is not paused.
// The link's mutex guards it.
type transmitter struct {
	link      *Link
	direction Direction
	rate      float64
	timer     *lockstep.Timer

	queues [priorities]queue
	idle   []*waiting
	paused uint16
	busy   bool
	free   int64 // when the line is, in picoseconds, so that rounding costs no rate
}

type queue struct {
	first, last *waiting
	bytes       int
}

type waiting struct {
	data []byte
	from *switchPort // which is charged for it, or nil in a host
	next *waiting
}

func newTransmitter(l *Link, d Direction, rate float64) *transmitter {
	t := &transmitter{link: l, direction: d, rate: rate}
	t.timer = l.loop.NewTimer(func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		t.sendNext()
	})
	return t
}

// add queues a copy of frame, and returns that. It may be changed until the mutex is released.
func (t *transmitter) add(frame []byte, priority int, from *switchPort) []byte {
	w := reuse(&t.idle, func() *waiting { return new(waiting) })
	w.data, w.from, w.next = append(w.data[:0], frame...), from, nil
	q := &t.queues[priority]
	if q.first == nil {
		q.first = w
	} else {
		q.last.next = w
	}
	q.last = w
	q.bytes += len(frame)
	t.wake()
	return w.data
}

func (t *transmitter) setPause(bits uint16) {
	t.paused = bits
	t.wake()
}

func (t *transmitter) wake() {
	if !t.busy {
		now := t.link.loop.Now()
		t.busy, t.free = true, picoseconds*int64(now)
		t.timer.ResetAt(now)
	}
}

func (t *transmitter) sendNext() {
	for priority := priorities - 1; priority >= 0; priority-- {
		q := &t.queues[priority]
		w := q.first
		if w == nil || t.paused&(1<<priority|pauseAll) != 0 {
			continue
		}
		q.first, q.bytes = w.next, q.bytes-len(w.data)
		if w.from != nil {
			w.from.charge(priority, -len(w.data))
		}
		t.send(w.data)
		t.idle = append(t.idle, w)
		return
	}
	t.busy = false
}

func (t *transmitter) send(frame []byte) {
	freeAt := func() time.Duration { return time.Duration((t.free + picoseconds - 1) / picoseconds) }
	enters := freeAt() // a board's MAC takes the frame's time on the line itself
	t.free += int64(lineBits(len(frame)) * 1e12 / t.rate)
	if t.link.board == nil {
		enters = freeAt()
	}
	t.link.schedule(message{Packet: Packet{Direction: t.direction, Time: enters, Data: frame}}, enters)
	t.timer.ResetAt(freeAt())
}

// reuse takes an item from idle, or else makes one.
func reuse[T any](idle *[]*T, fresh func() *T) *T {
	last := len(*idle) - 1
	if last < 0 {
		return fresh()
	}
	item := (*idle)[last]
	*idle = (*idle)[:last]
	return item
}
