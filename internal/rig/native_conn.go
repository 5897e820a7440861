package rig

import (
	"encoding/binary"
	"math/bits"
	"net"
	"net/netip"
	"slices"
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
	Created
	Resolved
)

// CommandKind is conn_cmd_kind.
type CommandKind uint8

// The kinds of command.
const (
	Accept CommandKind = iota
	Reject
	Disconnect
	Create
	Connect
	Pair
	Configure
	Resolve
)

// Transport is what a QP is created for.
type Transport uint32

// The transports.
const (
	RC Transport = 0
	UC Transport = 1
	UD Transport = 3
)

const requestPrivateBytes = 56

// Event is a connection event.
type Event struct {
	Kind    EventKind
	QP      int
	Word    uint32           // the first beat: a request's path MTU, why the connection closed, or a created QP's number
	Private []byte           // the other beats, less Peer
	Peer    netip.AddrPort   // of a request, with VERBS
	MAC     net.HardwareAddr // what was resolved
	Time    time.Duration
}

// Path is where Connect or Pair leads. Its numbers go to the core as they are.
type Path struct {
	Peer                  netip.Addr
	Port                  uint16
	TrafficClass          uint8
	MTU                   int   // in bytes
	AckTimeout, CMTimeout uint8 // codes: 4.096 µs << code
	Retries, CMRetries    uint8

	// These are for Pair.
	PeerQP, SendPSN, ReceivePSN, QKey uint32
}

// Settings are what Configure sets. After a reset RNRDelay is 12, RNRRetries 7, and both depths 16.
type Settings struct {
	Port                 uint16
	Domain               uint8
	RNRDelay, RNRRetries uint8
	Reads, PeerReads     uint8 // the most that the QP has outstanding, and that it offers the peer
}

// Listen drives conn_listen[qp].
func (n *Native) Listen(qp int, on bool) { n.drive(setListen, &n.listen, qp, on) }

// OnEvent has f called in the loop for each event, so that it can answer with a Command.
func (n *Native) OnEvent(f func(Event)) { watch(n, &n.onEvent, f) }

// Events returns the events so far.
func (n *Native) Events() []Event { return soFar(n, &n.events) }

// Heard counts the pulses of conn_heard[qp].
func (n *Native) Heard(qp int) int {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.heard[qp]
}

// Command queues a connection command. Its data is padded to whole beats, and at least one.
func (n *Native) Command(kind CommandKind, qp int, data []byte) {
	padded := make([]byte, max(4, (len(data)+3)&^3))
	copy(padded, data)
	n.board.post(chConn, bridge.Args{uint64(kind), uint64(qp)}, padded)
}

// Create takes a free QP. A Created event follows.
func (n *Native) Create(qp int, t Transport) { n.Command(Create, qp, beats(uint32(t))) }

// Connect connects a created RC QP through the CM.
func (n *Native) Connect(qp int, p Path, private []byte) {
	n.Command(Connect, qp, append(beats(p.words()[:3]...), private...))
}

// Pair sets a created QP up by hand.
func (n *Native) Pair(qp int, p Path) { n.Command(Pair, qp, beats(p.words()...)) }

// Configure changes a QP's settings.
func (n *Native) Configure(qp int, s Settings) {
	n.Command(Configure, qp, beats(
		uint32(s.Port)|uint32(s.Domain)<<16,
		uint32(s.RNRDelay)|uint32(s.RNRRetries)<<8|uint32(s.Reads)<<16|uint32(s.PeerReads)<<24,
	))
}

// Resolve asks for a MAC address. A Resolved event follows.
func (n *Native) Resolve(qp int, ip netip.Addr) {
	n.Command(Resolve, qp, beats(uint32(bigEndian(ip.AsSlice()))))
}

func (p Path) words() []uint32 {
	mtu := uint32(bits.Len(uint(p.MTU >> 8)))
	return []uint32{
		uint32(bigEndian(p.Peer.AsSlice())),
		uint32(p.Port) | uint32(p.TrafficClass)<<16 | mtu<<24,
		uint32(p.AckTimeout) | uint32(p.Retries)<<8 | uint32(p.CMTimeout)<<16 | uint32(p.CMRetries)<<24,
		p.PeerQP, p.SendPSN, p.ReceivePSN, p.QKey,
	}
}

func beats(words ...uint32) (data []byte) {
	for _, w := range words {
		data = binary.LittleEndian.AppendUint32(data, w)
	}
	return data
}

func eventOf(m bridge.Message) Event {
	le := binary.LittleEndian
	e := Event{
		Kind: EventKind(m.Args[0]), QP: int(m.Args[1]), Time: m.Time,
		Word: le.Uint32(m.Data), Private: append([]byte(nil), m.Data[4:]...),
	}
	switch {
	case e.Kind == Requested && len(e.Private) == requestPrivateBytes+8:
		peer := e.Private[requestPrivateBytes:]
		e.Peer = netip.AddrPortFrom(ipOf(le.Uint32(peer)), le.Uint16(peer[4:]))
		e.Private = slices.Clip(e.Private[:requestPrivateBytes])
	case e.Kind == Resolved && len(m.Data) == 8:
		e.MAC = macOf(le.Uint64(m.Data))
	}
	return e
}

func ipOf(n uint32) netip.Addr {
	return netip.AddrFrom4([4]byte(binary.BigEndian.AppendUint32(nil, n)))
}

func macOf(n uint64) net.HardwareAddr { return binary.BigEndian.AppendUint64(nil, n)[2:] }
