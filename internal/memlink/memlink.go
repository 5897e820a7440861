// Package memlink is an Ethernet hub in memory and in virtual time, for tests of the host stack.
// Time passes only inside Wait and Run, so a seed reproduces a run.
package memlink

import (
	"container/heap"
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/sluice-rdma/sluice/host/verbs"
)

// Delay is the time that a frame takes from one port to the others.
const Delay = 2500 * time.Nanosecond

// ErrStuck ends a Wait that nothing can wake, or that has taken far too long.
var ErrStuck = errors.New("memlink: nothing woke the waiter")

// Hub joins ports and is their clock. Set its fields only while no one waits on it.
type Hub struct {
	// Loss, Duplicate and Reorder are the chances of each for a frame.
	Loss, Duplicate, Reorder float64
	// Filter sees each frame that a port sends, and drops it by returning false. It may Inject.
	Filter func(frame []byte) (keep bool)
	// AfterEvent is called after each delivery and timer, so that a peer needs no goroutine.
	AfterEvent func()

	stepping sync.Mutex // held while an event runs
	mu       sync.Mutex
	now      time.Duration
	random   *rand.Rand
	ports    []*Port
	events   events
	count    uint64
	spare    []*event
	added    chan struct{}
}

// New returns a hub with no ports.
func New(seed uint64) *Hub {
	return &Hub{random: rand.New(rand.NewPCG(seed, 0)), added: make(chan struct{}, 1)}
}

// Port is a soft.Link.
type Port struct {
	*Hub
	receive func([]byte)
}

// NewPort returns a port that is ready to attach.
func (h *Hub) NewPort() *Port { return &Port{Hub: h} }

// Attach starts delivery. A hub never fails.
func (p *Port) Attach(receive func([]byte), _ func(error)) {
	p.receive, p.ports = receive, append(p.ports, p)
}

// Send queues frame for every other port.
func (p *Port) Send(frame []byte) error {
	if p.Filter != nil && !p.Filter(frame) {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.random.Float64() >= p.Loss {
		delay := Delay
		if p.random.Float64() < p.Reorder {
			delay += time.Duration(p.random.Int64N(int64(2 * Delay)))
		}
		p.queue(p, frame, delay)
	}
	if p.random.Float64() < p.Duplicate {
		p.queue(p, frame, 2*Delay)
	}
	return nil
}

// Inject queues frame for every port, past the filter and the faults.
func (h *Hub) Inject(frame []byte) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.queue(nil, frame, Delay)
}

func (h *Hub) queue(from *Port, frame []byte, delay time.Duration) {
	var e *event
	if n := len(h.spare); n > 0 {
		e, h.spare = h.spare[n-1], h.spare[:n-1]
	} else {
		e = &event{frame: make([]byte, 0, 4200)}
	}
	e.from, e.frame = from, append(e.frame[:0], frame...)
	h.add(e, delay)
}

func (h *Hub) add(e *event, delay time.Duration) {
	h.count++
	e.at, e.order = h.now+max(0, delay), h.count
	heap.Push(&h.events, e)
	select {
	case h.added <- struct{}{}:
	default:
	}
}

// Now returns the virtual time.
func (h *Hub) Now() time.Duration {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.now
}

// Slow returns a thousandth of d, as the co-simulation does.
func (h *Hub) Slow(d time.Duration) time.Duration { return d / 1000 }

// NewTimer returns a stopped timer.
func (h *Hub) NewTimer(f func()) verbs.Timer { return &event{hub: h, call: f, index: -1} }

// Wait runs events until wake is ready or ctx is done.
func (h *Hub) Wait(ctx context.Context, wake <-chan struct{}) error {
	for limit := h.Now() + time.Hour; h.Now() < limit; {
		select {
		case <-wake:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		default:
		}
		if h.step() {
			continue
		}
		select { // only another goroutine can help
		case <-wake:
			return nil
		case <-ctx.Done():
		case <-h.added:
		case <-time.After(5 * time.Second):
			return ErrStuck
		}
	}
	return ErrStuck
}

// Run lets d of virtual time pass.
func (h *Hub) Run(d time.Duration) {
	done := make(chan struct{})
	h.NewTimer(func() { close(done) }).Reset(d)
	_ = h.Wait(context.Background(), done) // the timer is sure to wake it
}

func (h *Hub) step() bool {
	h.stepping.Lock()
	defer h.stepping.Unlock()
	h.mu.Lock()
	if len(h.events) == 0 {
		h.mu.Unlock()
		return false
	}
	e := heap.Pop(&h.events).(*event)
	h.now = e.at
	h.mu.Unlock()

	if e.call != nil {
		e.call()
	} else {
		h.deliver(e)
	}
	if h.AfterEvent != nil {
		h.AfterEvent()
	}
	return true
}

func (h *Hub) deliver(e *event) {
	for _, p := range h.ports {
		if p != e.from {
			p.receive(e.frame)
		}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.spare = append(h.spare, e)
}
