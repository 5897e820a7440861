package rig

import (
	"net"
	"net/netip"
	"time"

	"github.com/sluice-rdma/sluice/internal/bridge"
)

// Opcode is wr_opcode.
type Opcode uint8

// The opcodes.
const (
	Write Opcode = iota
	WriteWithImmediate
	Send
	SendWithImmediate
	Read
	CompareSwap
	FetchAdd
)

// Request is a work request with its payload.
type Request struct {
	QP                        int
	Opcode                    Opcode
	Payload                   []byte // for payload_, whatever the rest says
	Length                    uint32 // wr_length, if it is not to be the payload's
	Address                   uint64
	RKey, Immediate           uint32
	ID                        uint16
	Signaled, Solicited, More bool

	// These need VERBS.
	Fence, Memory               bool
	LocalAddress, Compare, Swap uint64
}

// To returns the request, addressed as a datagram.
func (r Request) To(ip netip.Addr, mac net.HardwareAddr, qp, qkey uint32) Request {
	r.Address, r.RKey, r.Compare = bigEndian(ip.AsSlice())<<32|uint64(qp), qkey, bigEndian(mac)
	return r
}

// Timing has the cycles in which a request and its first payload beat were first valid at the
// core's ports, and in which the core took them. Each is 0 until it has been taken.
type Timing struct {
	Presented, Accepted               uint64
	PayloadPresented, PayloadAccepted uint64
}

// Completion ends a request.
type Completion struct {
	QP     int
	ID     uint16
	Status uint8
	Time   time.Duration
	Cycle  uint64
}

// Post queues a copy of a request, whatever wr_space says, and returns its number for Timing.
func (n *Native) Post(r Request) int {
	if r.Length == 0 {
		r.Length = uint32(len(r.Payload))
	}
	flags := bit(r.Signaled) | bit(r.Solicited)<<1 | bit(r.More)<<2 | bit(r.Fence)<<3 | bit(r.Memory)<<4
	n.mu.Lock()
	defer n.mu.Unlock()
	number, now := len(n.timings), n.board.Loop.Now()
	n.timings = append(n.timings, Timing{})
	n.board.postAt(now, chRequest, bridge.Args{
		uint64(number),
		uint64(r.ID) | uint64(uint8(r.QP))<<16 | uint64(r.Opcode&15)<<24 | flags<<28,
		uint64(r.Length) | uint64(r.RKey)<<32,
		r.Address,
		uint64(r.Immediate),
		r.LocalAddress,
		r.Compare,
		r.Swap,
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

// OnCompletion has f called in the loop for each completion, so that it can keep a queue full.
// What it posts reaches the core within the link's delay, or 4 µs.
func (n *Native) OnCompletion(f func(Completion)) { watch(n, &n.onCompletion, f) }

// Completions returns the completions so far.
func (n *Native) Completions() []Completion { return soFar(n, &n.completions) }

func completionOf(m bridge.Message) Completion {
	return Completion{QP: int(m.Args[0]), ID: uint16(m.Args[1]), Status: uint8(m.Args[2]), Time: m.Time, Cycle: m.Cycle}
}
