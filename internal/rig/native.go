package rig

import (
	"encoding/binary"
	"slices"
	"sync"
	"time"

	"github.com/sluice-rdma/sluice/internal/bridge"
)

// EventKind is conn_event_kind.
type EventKind uint8

// The kinds of event.
const (
	Requested EventKind = iota
	Established
	Closed
	Contested
)

// CommandKind is conn_cmd_kind.
type CommandKind uint8

// The kinds of command.
const (
	Accept CommandKind = iota
	Reject
	Disconnect
)

// Opcode is wr_opcode.
type Opcode uint8

// The opcodes.
const (
	Write Opcode = iota
	WriteWithImmediate
	Send
	SendWithImmediate
)

// Event is a connection event.
type Event struct {
	Kind    EventKind
	QP      int
	Word    uint32 // the first beat: a request's path MTU, or why the connection closed
	Private []byte // the other beats
	Time    time.Duration
}

// Request is a work request with its payload.
type Request struct {
	QP                        int
	Opcode                    Opcode
	Payload                   []byte
	Length                    uint32 // wr_length, if it is not to be the payload's
	Address                   uint64
	RKey, Immediate           uint32
	ID                        uint16
	Signaled, Solicited, More bool
}

// Timing has the cycles in which a request and its first payload beat were first valid at the
// core's ports, and in which the core took them. Each is 0 until it has been taken.
type Timing struct {
	Presented, Accepted               uint64
	PayloadPresented, PayloadAccepted uint64
}

// Receive is a whole SEND.
type Receive struct {
	QP           int
	Data         []byte
	HasImmediate bool
	Immediate    uint32
	Time         time.Duration
}

// Completion ends a request.
type Completion struct {
	QP     int
	ID     uint16
	Status uint8
	Time   time.Duration
	Cycle  uint64
}

// Native is user logic on the native API. It keeps all that the core has told it, oldest first.
type Native struct {
	QPs int

	board *Board

	mu             sync.Mutex
	listen, posted uint64
	onEvent        func(Event)
	events         []Event
	receives       []Receive
	completions    []Completion
	timings        []Timing
	partial        map[int][]byte
	heard, space   [32]int
}

func newNative(b *Board, qps int) *Native {
	return &Native{QPs: qps, board: b, partial: map[int][]byte{}}
}

// Listen drives conn_listen[qp].
func (n *Native) Listen(qp int, on bool) { n.drive(setListen, &n.listen, qp, on) }

// SetRecvPosted drives recv_posted[qp].
func (n *Native) SetRecvPosted(qp int, on bool) { n.drive(setRecvPosted, &n.posted, qp, on) }

func (n *Native) drive(s setting, mask *uint64, qp int, on bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	*mask = *mask&^(1<<qp) | bit(on)<<qp
	n.board.set(s, *mask)
}

// OnEvent has f called in the loop for each event, so that it can answer with a Command.
func (n *Native) OnEvent(f func(Event)) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.onEvent = f
}

// Command queues a connection command. Its data is padded to whole beats, and at least one.
func (n *Native) Command(kind CommandKind, qp int, data []byte) {
	beats := make([]byte, max(4, (len(data)+3)&^3))
	copy(beats, data)
	n.board.post(chConn, bridge.Args{uint64(kind), uint64(qp)}, beats)
}

// Post queues a copy of a request, whatever wr_space says, and returns its number for Timing.
func (n *Native) Post(r Request) int {
	if r.Length == 0 {
		r.Length = uint32(len(r.Payload))
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	number, now := len(n.timings), n.board.Loop.Now()
	n.timings = append(n.timings, Timing{})
	n.board.postAt(now, chRequest, bridge.Args{
		uint64(number),
		uint64(uint8(r.QP)) | uint64(r.Opcode)<<8,
		uint64(r.Length),
		r.Address,
		uint64(r.RKey),
		uint64(r.Immediate),
		uint64(r.ID),
		bit(r.Signaled) | bit(r.Solicited)<<1 | bit(r.More)<<2,
	}, nil)
	if len(r.Payload) > 0 {
		n.board.postAt(now, chPayload, bridge.Args{uint64(number)}, r.Payload)
	}
	return number
}

// Timing returns the cycles of the request that Post gave that number.
func (n *Native) Timing(number int) Timing {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.timings[number]
}

// Space returns the QP's wr_space.
func (n *Native) Space(qp int) int {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.space[qp]
}

// Heard counts the pulses of conn_heard[qp].
func (n *Native) Heard(qp int) int {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.heard[qp]
}

// Events returns the events so far.
func (n *Native) Events() []Event { return soFar(n, &n.events) }

// Receives returns the SENDs received so far.
func (n *Native) Receives() []Receive { return soFar(n, &n.receives) }

// Completions returns the completions so far.
func (n *Native) Completions() []Completion { return soFar(n, &n.completions) }

func soFar[T any](n *Native, log *[]T) []T {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clip(*log)
}

func (n *Native) handle(m bridge.Message) {
	if m.Channel == chConn {
		n.takeEvent(m)
		return
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	switch m.Channel {
	case chHeard:
		for qp := range n.heard {
			n.heard[qp] += int(m.Args[0] >> qp & 1)
		}
	case chSpace:
		for qp := range n.space {
			n.space[qp] = int(binary.LittleEndian.Uint32(m.Data[4*qp:]))
		}
	case chRequest:
		t := &n.timings[m.Args[0]]
		t.Presented, t.Accepted = m.Args[1], m.Cycle
	case chPayload:
		t := &n.timings[m.Args[0]]
		t.PayloadPresented, t.PayloadAccepted = m.Args[1], m.Cycle
	case chReceive:
		n.takeReceiveBeat(m)
	case chCompletion:
		n.completions = append(n.completions,
			Completion{QP: int(m.Args[0]), ID: uint16(m.Args[1]), Status: uint8(m.Args[2]), Time: m.Time, Cycle: m.Cycle})
	}
}

func (n *Native) takeEvent(m bridge.Message) {
	e := Event{
		Kind: EventKind(m.Args[0]), QP: int(m.Args[1]), Time: m.Time,
		Word: binary.LittleEndian.Uint32(m.Data), Private: append([]byte(nil), m.Data[4:]...),
	}
	n.mu.Lock()
	n.events = append(n.events, e)
	if e.Kind == Requested {
		delete(n.partial, e.QP) // the last connection may have ended inside a SEND
	}
	f := n.onEvent
	n.mu.Unlock()
	if f != nil {
		f(e)
	}
}

func (n *Native) takeReceiveBeat(m bridge.Message) {
	qp, last := int(m.Args[0]), m.Args[1] != 0
	n.partial[qp] = append(n.partial[qp], m.Data...)
	if !last {
		return
	}
	r := Receive{QP: qp, Data: n.partial[qp], HasImmediate: m.Args[2] != 0, Time: m.Time}
	if r.HasImmediate {
		r.Immediate = uint32(m.Args[3])
	}
	n.receives = append(n.receives, r)
	delete(n.partial, qp)
}
