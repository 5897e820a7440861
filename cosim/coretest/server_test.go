package coretest

import (
	"encoding/binary"
	"net"
	"net/netip"
	"slices"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/internal/rig"
)

const serverPort = 7471

// A server is a scripted peer that the board connects or pairs with. It answers ARP by itself.
type server struct {
	*peer
	path rig.Path // change it before dial

	arpIP     netip.Addr    // what it answers for
	arpDeaf   int           // questions to ignore first
	questions []arpQuestion // of ARP, whomever they are for

	heard    *roce.REQ // the board's last
	accepted roce.REP  // change it before accept
}

type arpQuestion struct {
	ip netip.Addr
	at time.Duration
}

func (b *bench) newServer(n byte) *server {
	s := &server{peer: b.newPeer(n)}
	s.arpIP = s.route.SrcIP
	s.path = rig.Path{
		Peer: s.arpIP, Port: serverPort, MTU: 1024, AckTimeout: 18, Retries: 7, CMTimeout: 20, CMRetries: 15,
		PeerQP: 0x1200 + uint32(n), SendPSN: roce.PSNMask, ReceivePSN: 0x345678,
	}
	s.port.Attach(s.receive, nil)
	return s
}

func (s *server) receive(frame []byte) {
	const sender, target, end = 22, 32, 42
	if binary.BigEndian.Uint16(frame[12:]) != 0x0806 || frame[21] != 1 {
		s.peer.receive(frame)
		return
	}
	board := s.b.Board().Identity()
	require.Equal(s.b.t, slices.Concat(slices.Repeat([]byte{0xff}, 6), []byte(board.MAC), board.Address.Addr().AsSlice(), make([]byte, 6)),
		slices.Concat(frame[:6], frame[sender:target+6]))
	ip := netip.AddrFrom4([4]byte(frame[target+6 : end]))
	s.questions = append(s.questions, arpQuestion{ip, s.port.Now()})
	if ip == s.arpIP {
		if s.arpDeaf--; s.arpDeaf < 0 {
			s.answerARP(s.mac())
		}
	}
}

func (s *server) mac() net.HardwareAddr { return s.route.SrcMAC[:] }

func (s *server) answerARP(mac net.HardwareAddr) {
	require.NoError(s.b.t, s.port.Send(slices.Concat(s.route.DstMAC[:], s.mac(), []byte{8, 6, 0, 1, 8, 0, 6, 4, 0, 2},
		mac, s.arpIP.AsSlice(), s.route.DstMAC[:], s.route.DstIP.AsSlice())))
}

// dial has the user's logic create qp and connect it, and waits for the REQ.
func (s *server) dial(qp int, private []byte) *server {
	s.b.t.Helper()
	s.b.pins.Native.Create(qp, rig.RC)
	s.b.pins.Native.Connect(qp, s.path, private)
	s.expectREQ()
	return s
}

// expectREQ waits for a new request. It casts the embedded peer as if that had connected, so that
// its methods work for this connection too.
func (s *server) expectREQ() {
	s.b.t.Helper()
	s.heard = awaitCM[*roce.REQ](s.peer)
	s.aim(0, nil).req.MTU = s.heard.MTU
	s.rep = &roce.REP{LocalID: s.heard.LocalID, QPN: s.heard.QPN}
	s.psn, s.expected = s.heard.StartingPSN, s.req.StartingPSN
	s.accepted = roce.REP{
		LocalID: s.req.LocalID, RemoteID: s.heard.LocalID, QPN: s.req.QPN, StartingPSN: s.req.StartingPSN,
		ResponderResources: 16, InitiatorDepth: 16, RNRRetryCount: 7,
	}
}

// accept sends the REP, and waits for the RTU.
func (s *server) accept() *server {
	s.b.t.Helper()
	s.sendCM(&s.accepted)
	rtu := awaitCM[*roce.RTU](s.peer)
	require.Equal(s.b.t, []uint32{s.heard.LocalID, s.req.LocalID}, []uint32{rtu.LocalID, rtu.RemoteID})
	return s
}

// pairedWith is expectREQ for a QP with that number that is paired along path.
func (s *server) pairedWith(number uint32) {
	s.aim(0, nil)
	s.req.QPN, s.req.MTU, s.rep = s.path.PeerQP, roce.MTUFor(s.path.MTU), &roce.REP{QPN: number}
	s.psn, s.expected = s.path.ReceivePSN, s.path.SendPSN
}

// takeEvents waits for the events so far to be of exactly these kinds, and then forgets the logs.
func (b *bench) takeEvents(kinds ...rig.EventKind) []rig.Event {
	b.t.Helper()
	b.requireEvents(kinds...)
	events := slices.Clone(b.pins.Native.Events())
	b.pins.Native.Forget()
	return events
}

// requireClosing is takeEvents for events that lead up to a closed event with this word.
func (b *bench) requireClosing(word uint32, before ...rig.EventKind) rig.Event {
	b.t.Helper()
	closed := b.takeEvents(append(before, rig.Closed)...)[len(before)]
	require.Equal(b.t, word, closed.Word)
	return closed
}

// commandBeats is the data of a command, as docs/connections.md lays it out.
func commandBeats(words ...uint32) (data []byte) {
	for _, w := range words {
		data = binary.LittleEndian.AppendUint32(data, w)
	}
	return data
}

// setDepths configures qp with the READs that it may have outstanding, and those that it offers.
func (b *bench) setDepths(qp int, port uint16, rnrRetries, reads, offered uint8) {
	b.pins.Native.Configure(qp, rig.Settings{Port: port, RNRDelay: 12, RNRRetries: rnrRetries, Reads: reads, PeerReads: offered})
}

func zeroPadded(data []byte, size int) []byte { return slices.Concat(data, make([]byte, size))[:size] }
