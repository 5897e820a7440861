package rig

import (
	"encoding/binary"
	"slices"
	"sync"

	"github.com/sluice-rdma/sluice/internal/bridge"
)

// Native is user logic on the native API, for up to 64 QPs. It keeps all that the core has told it,
// oldest first. Its channels are independent, so what goes to different ones may be taken in any order.
type Native struct {
	QPs int

	board *Board

	mu               sync.Mutex
	listen, posted   uint64
	onEvent          func(Event)
	onCompletion     func(Completion)
	onArrival        func(Arrival)
	events           []Event
	receives         []Receive
	arrivals         []Arrival
	completions      []Completion
	timings          []Timing
	partial          map[flow][]byte
	buffers, regions progress
	heard, space     [64]int
}

func newNative(b *Board, qps int) *Native {
	return &Native{QPs: qps, board: b, partial: map[flow][]byte{}}
}

// Forget empties the logs, so that a long run's memory stays flat, and numbers requests from 0 again.
// Every request posted must have completed, or have been lost in a reset.
func (n *Native) Forget() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.events, n.receives, n.arrivals, n.completions, n.timings = nil, nil, nil, nil, n.timings[:0]
}

func (n *Native) drive(s setting, mask *uint64, qp int, on bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	*mask = *mask&^(1<<qp) | bit(on)<<qp
	n.board.set(s, *mask)
}

func soFar[T any](n *Native, log *[]T) []T {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clip(*log)
}

func watch[T any](n *Native, callback *func(T), f func(T)) {
	n.mu.Lock()
	defer n.mu.Unlock()
	*callback = f
}

// record logs what the core said, and calls back without the lock, so that the callback can post.
func record[T any](n *Native, log *[]T, callback *func(T), item T) {
	n.mu.Lock()
	*log = append(*log, item)
	f := *callback
	n.mu.Unlock()
	if f != nil {
		f(item)
	}
}

func (n *Native) handle(m bridge.Message) {
	switch m.Channel {
	case chConn:
		record(n, &n.events, &n.onEvent, eventOf(m))
	case chCompletion:
		record(n, &n.completions, &n.onCompletion, completionOf(m))
	case chArrival:
		record(n, &n.arrivals, &n.onArrival, arrivalOf(m))
	default:
		n.update(m)
	}
}

func (n *Native) update(m bridge.Message) {
	n.mu.Lock()
	defer n.mu.Unlock()
	switch m.Channel {
	case chHeard:
		for qp := range n.heard {
			n.heard[qp] += int(m.Args[0] >> qp & 1)
		}
	case chSpace:
		for qp := range min(len(m.Data)/4, len(n.space)) {
			n.space[qp] = int(binary.LittleEndian.Uint32(m.Data[4*qp:]))
		}
	case chRequest:
		t := &n.timings[m.Args[0]]
		t.Presented, t.Accepted = m.Args[1], m.Cycle
	case chPayload:
		t := &n.timings[m.Args[0]]
		t.PayloadPresented, t.PayloadAccepted = m.Args[1], m.Cycle
	case chBuffer:
		n.buffers.taken = m.Args[0]
	case chRegion:
		n.regions.taken = m.Args[0]
	case chReceive:
		n.takeReceiveBeat(m)
	}
}
