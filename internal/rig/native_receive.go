package rig

import (
	"net"
	"net/netip"
	"time"

	"github.com/sluice-rdma/sluice/internal/bridge"
)

// Receive is a whole message of the receive stream. One that was cut short is discarded.
type Receive struct {
	QP           int
	Data         []byte
	Read         bool // the result of a READ or an atomic, and not a SEND
	HasImmediate bool
	Immediate    uint32
	Time         time.Duration
}

// Buffer is a receive to post.
type Buffer struct {
	QP      int
	Address uint64
	Length  uint32
	ID      uint16
}

// Arrival is the completion of a receive. After a failure, only QP, ID, Status and Time are set.
type Arrival struct {
	QP                               int
	ID                               uint16
	Status                           uint8
	Length                           uint32
	Written, Solicited, HasImmediate bool
	Immediate                        uint32
	SourceQP                         uint32 // these three mean something only for a datagram
	SourceIP                         netip.Addr
	SourceMAC                        net.HardwareAddr
	Time                             time.Duration
}

// Rights are region_access.
type Rights uint8

// What a region allows.
const (
	AllowWrite Rights = 1 << iota
	AllowRead
	AllowAtomic
	AllowAll = AllowWrite | AllowRead | AllowAtomic
)

// Region is an entry of the core's table. One with no Access removes the entry.
type Region struct {
	Key           uint32
	Domain        uint8
	Access        Rights
	Start, Length uint64 // as peers see it
	Address       uint64 // of Start, in memory
}

// A flow is one sequence of messages on the receive stream.
type flow struct {
	qp   int
	read bool
}

// progress has the numbers of a channel's last item, and of the last that the core took.
type progress struct{ posted, taken uint64 }

// SetRecvPosted drives recv_posted[qp].
func (n *Native) SetRecvPosted(qp int, on bool) { n.drive(setRecvPosted, &n.posted, qp, on) }

// PostReceive queues a buffer.
func (n *Native) PostReceive(b Buffer) {
	n.offer(chBuffer, &n.buffers, bridge.Args{0, b.Address, uint64(b.Length) | uint64(b.ID)<<32 | uint64(uint8(b.QP))<<48})
}

// SetRegion queues a change of the regions.
func (n *Native) SetRegion(r Region) {
	n.offer(chRegion, &n.regions, bridge.Args{0, uint64(r.Key) | uint64(r.Domain)<<32 | uint64(r.Access)<<40, r.Start, r.Length, r.Address})
}

func (n *Native) offer(channel bridge.Channel, p *progress, args bridge.Args) {
	n.mu.Lock()
	defer n.mu.Unlock()
	p.posted++
	args[0] = p.posted
	n.board.post(channel, args, nil)
}

// Settled reports whether the core has taken the last buffer and the last region that were queued.
func (n *Native) Settled() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.buffers.taken == n.buffers.posted && n.regions.taken == n.regions.posted
}

// Receives returns the messages of the receive stream so far.
func (n *Native) Receives() []Receive { return soFar(n, &n.receives) }

// OnArrival has f called in the loop for each completion of a receive.
func (n *Native) OnArrival(f func(Arrival)) { watch(n, &n.onArrival, f) }

// Arrivals returns the completions of receives so far.
func (n *Native) Arrivals() []Arrival { return soFar(n, &n.arrivals) }

func (n *Native) takeReceiveBeat(m bridge.Message) {
	flags := m.Args[1]
	read, first, last, hasImmediate := flags&1 != 0, flags&2 != 0, flags&4 != 0, flags&8 != 0
	f := flow{int(m.Args[0]), read}
	data, open := n.partial[f]
	if first {
		data = nil
	} else if !open {
		n.board.broke(m, "a message on recv_ began without recv_first")
	}
	data = append(data, m.Data...)
	if !last {
		n.partial[f] = data
		return
	}
	r := Receive{QP: f.qp, Data: data, Read: read, HasImmediate: hasImmediate, Time: m.Time}
	if hasImmediate {
		r.Immediate = uint32(m.Args[2])
	}
	n.receives = append(n.receives, r)
	delete(n.partial, f)
}

func arrivalOf(m bridge.Message) Arrival {
	head := m.Args[0]
	a := Arrival{ID: uint16(head), QP: int(uint8(head >> 16)), Status: uint8(head >> 24), Time: m.Time}
	if a.Status != 0 {
		return a
	}
	a.Written, a.Solicited, a.HasImmediate = head>>32&1 != 0, head>>33&1 != 0, head>>34&1 != 0
	a.Length = uint32(m.Args[1])
	if a.HasImmediate {
		a.Immediate = uint32(m.Args[1] >> 32)
	}
	a.SourceQP, a.SourceIP, a.SourceMAC = uint32(m.Args[2]>>32), ipOf(uint32(m.Args[2])), macOf(m.Args[3])
	return a
}
