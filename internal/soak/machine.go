package soak

import (
	"encoding/binary"
	"errors"
	"net/netip"
	"slices"

	"github.com/sluice-rdma/sluice/cosim"
	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/host/verbs/soft"
)

var errKilled = errors.New("the host was killed")

// A machine is a soft.Link on which one host process after another runs. It follows their connections
// on the wire, apart from soft, and keeps old packets to deliver late.
type machine struct {
	*actor
	ip      netip.Addr
	mac     [6]byte
	port    *cosim.Port
	receive func([]byte) // nil while no process runs
	broken  func(error)

	// These see each request packet of a connection once and in order. They may be nil.
	onConnect         func(*roce.REP)
	onSend, onRequest func(*roce.Packet)

	req      roce.REQ
	replied  bool
	expected uint32 // from the board
	next     uint32 // to it
	in, out  roce.Packet

	recent, ghosts []cosim.Packet
}

func (w *world) newMachine(a *actor) *machine {
	n := byte(1 + len(w.actors))
	m := &machine{actor: a, ip: netip.AddrFrom4([4]byte{198, 18, 1, n}), mac: [6]byte{2, 0, 198, 18, 1, n}}
	m.port = w.sim.Link().NewPort(m.mac[:])
	m.port.Attach(m.arrive, nil)
	return m
}

// boot starts a process.
func (m *machine) boot() *soft.Provider {
	config := soft.Config{IP: m.ip, Seed: m.Uint64() | 1, PathMTU: m.pathMTU()}
	if m.world.verbs {
		// Nothing else keeps the hosts' sum within the link.
		config.LineRate = m.world.pins.LineRate / 5
	}
	if oneIn(m.Rand, 8) {
		config.RegionAddress = 1<<32 - m.Uint64N(1<<15)
	}
	provider, err := soft.New(m, config)
	m.must(err)
	m.log("a new host, with a path MTU of %d", config.PathMTU)
	return provider
}

// kill ends the process without a word to the board.
func (m *machine) kill() {
	m.receive = nil
	m.broken(errKilled)
}

// Attach implements soft.Link.
func (m *machine) Attach(receive func([]byte), fail func(error)) { m.receive, m.broken = receive, fail }

// Send implements soft.Link.
func (m *machine) Send(frame []byte) error {
	if m.receive == nil {
		return errKilled
	}
	switch p := &m.out; {
	case p.Parse(frame) != nil:
	case p.DestQP == roce.CMQP:
		_, message, _ := p.CMMessage()
		if req, ok := message.(*roce.REQ); ok && req.LocalID != m.req.LocalID {
			m.req, m.replied, m.expected = *req, false, req.StartingPSN
			m.bury()
		}
	default:
		m.remember(cosim.ToBoard, frame)
		if p.Opcode < roce.Acknowledge && p.PSN == m.next {
			if m.next = (m.next + 1) & roce.PSNMask; m.onSend != nil {
				m.onSend(p)
			}
		}
	}
	return m.port.Send(frame)
}

func (m *machine) arrive(frame []byte) {
	if m.receive == nil {
		return
	}
	if p := &m.in; p.Parse(frame) == nil && p.DstMAC == m.mac && p.VLAN == 0 {
		m.follow(p, frame)
	}
	m.receive(frame)
}

func (m *machine) follow(p *roce.Packet, frame []byte) {
	w := m.world
	icrc := binary.LittleEndian.Uint32(frame[len(frame)-4:])
	w.Digest = (w.Digest ^ uint64(m.Now())<<32 ^ uint64(icrc)) * 0x100000001b3
	switch {
	case p.DestQP == roce.CMQP:
		_, message, _ := p.CMMessage()
		if rep, ok := message.(*roce.REP); ok && rep.RemoteID == m.req.LocalID && !m.replied {
			if m.replied, m.next = true, rep.StartingPSN; m.onConnect != nil {
				m.onConnect(rep)
			}
		}
	case m.onRequest == nil:
		m.remember(cosim.FromBoard, frame)
	case p.DestQP == m.req.QPN && m.replied && p.Opcode < roce.Acknowledge && p.PSN == m.expected:
		m.expected = (m.expected + 1) & roce.PSNMask
		w.Packets++
		w.Payload += len(p.Payload)
		m.remember(cosim.FromBoard, frame)
		m.onRequest(p)
	}
}

func (m *machine) remember(direction cosim.Direction, frame []byte) {
	if len(m.recent) < 2 || oneIn(m.Rand, 256) {
		m.recent = append(m.recent[max(0, len(m.recent)-7):], cosim.Packet{Direction: direction, Data: slices.Clone(frame)})
	}
}

// bury makes ghosts of the packets so far, since a new connection begins.
func (m *machine) bury() { m.ghosts, m.recent = append(m.ghosts[len(m.ghosts)/2:], m.recent...), nil }

// haunt delivers packets of earlier connections, in both directions.
func (m *machine) haunt() {
	for _, ghost := range m.ghosts {
		if m.count("packets of old connections"); ghost.Direction == cosim.ToBoard {
			m.must(m.port.Send(ghost.Data))
		} else {
			m.receive(ghost.Data)
		}
	}
}
