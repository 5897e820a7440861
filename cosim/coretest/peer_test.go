package coretest

import (
	"net"
	"net/netip"
	"slices"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/cosim"
	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/internal/rig"
	"github.com/sluice-rdma/sluice/internal/wire"
)

// soon is ample for the board to answer over an idle link.
const soon = 100 * time.Microsecond

// A packet is a RoCE packet from the board, as a peer received it.
type packet struct {
	roce.Packet
	at          time.Duration
	frame       []byte
	transaction uint64
	message     roce.Message // nil unless it is for the CM
}

func (p packet) isRequest() bool {
	return p.message == nil && p.Opcode != roce.Acknowledge && p.Opcode != roce.CNP
}

// A peer is a scripted host. It sends only what a test tells it to, ACKs and sequence NAKs apart,
// and it has no timers.
type peer struct {
	b     *bench
	port  *cosim.Port
	route roce.Route

	req roce.REQ  // change it before request or connect
	rep *roce.REP // once the board has accepted req
	psn uint32    // of the next SEND

	autoACK bool              // answer as Soft-RoCE does: each AckReq and duplicate, and one NAK for each gap
	lose    func(packet) bool // a packet that it picks is in seen, and has no other effect

	seen     []packet // all that the board sent, less what forget discarded
	taken    []packet // this connection's requests, each once and in order
	expected uint32   // the PSN that follows those
	nakSent  bool
	cmRead   int // how far awaitCM has read in seen
}

// newPeer plugs in a peer at 198.18.2.n that acknowledges by itself.
func (b *bench) newPeer(n byte) *peer {
	board, mac := b.Board().Identity(), [6]byte{2, 0, 198, 18, 2, n}
	p := &peer{b: b, port: b.Link().NewPort(net.HardwareAddr(mac[:])), autoACK: true, route: roce.Route{
		SrcMAC: mac, DstMAC: [6]byte(board.MAC), VLAN: board.VLAN,
		SrcIP: netip.AddrFrom4([4]byte{198, 18, 2, n}), DstIP: board.Address.Addr(), SrcPort: 0xc000 + uint16(n),
	}}
	p.port.Attach(p.receive, nil)
	return p
}

// aim makes req a new request, as Linux would send it, for a CM port.
func (p *peer) aim(port int, private []byte) *peer {
	random := p.b.rand
	p.req = roce.REQ{
		LocalID: random.Uint32() | 1, ServiceID: roce.TCPServiceID + uint64(port), GUID: random.Uint64(),
		QPN: 2 + random.Uint32N(roce.PSNMask-1), StartingPSN: random.Uint32() & roce.PSNMask,
		RemoteCMTimeout: 20, LocalCMTimeout: 20, MaxCMRetries: 15, ACKTimeout: 18, RetryCount: 7, RNRRetryCount: 7,
		PKey: roce.DefaultPKey, MTU: roce.MTU1024, LocalLID: 0xffff, RemoteLID: 0xffff, HopLimit: 64,
		LocalGID: netip.AddrFrom16(p.route.SrcIP.As16()), RemoteGID: netip.AddrFrom16(p.route.DstIP.As16()),
	}
	p.req.SetIPHeader(roce.IPHeader{Src: netip.AddrPortFrom(p.route.SrcIP, 40000), Dst: p.route.DstIP}, private)
	p.rep, p.taken, p.nakSent = nil, nil, false
	return p
}

func (p *peer) aimAtStream(stream int, request wire.Request) *peer {
	return p.aim(wire.BasePort+stream, request.Append(nil))
}

// aimAtQP also has the user's logic listen on qp, take its SENDs and accept every request.
func (p *peer) aimAtQP(qp int) *peer {
	native := p.b.pins.Native
	native.Listen(qp, true)
	native.SetRecvPosted(qp, true)
	native.OnEvent(func(e rig.Event) {
		if e.Kind == rig.Requested {
			native.Command(rig.Accept, e.QP, nil)
		}
	})
	return p.aim(wire.BasePort+p.b.Board().Streams()+qp, nil)
}

// request sends req, and waits for the REP.
func (p *peer) request() *roce.REP {
	p.b.t.Helper()
	p.sendCM(&p.req)
	return awaitCM[*roce.REP](p)
}

// connect returns once the RTU has had time to reach the board.
func (p *peer) connect() *peer {
	p.b.t.Helper()
	p.request()
	p.sendCM(p.rtu())
	p.b.run(roundTrip)
	return p
}

func (p *peer) disconnect() {
	p.b.t.Helper()
	p.sendCM(p.dreq())
	awaitCM[*roce.DREP](p)
}

func (p *peer) rtu() *roce.RTU { return &roce.RTU{LocalID: p.req.LocalID, RemoteID: p.rep.LocalID} }

func (p *peer) drep() *roce.DREP { return &roce.DREP{LocalID: p.req.LocalID, RemoteID: p.rep.LocalID} }

func (p *peer) dreq() *roce.DREQ {
	return &roce.DREQ{LocalID: p.req.LocalID, RemoteID: p.rep.LocalID, RemoteQPN: p.rep.QPN}
}

func (p *peer) transmit(packet roce.Packet) { require.NoError(p.b.t, p.port.Send(packet.Append(nil))) }

func (p *peer) sendCM(message roce.Message) {
	p.transmit(p.route.CMPacket(uint64(p.req.LocalID)<<16, message))
}

// next returns a request with the next PSN, which asks for an ACK if it ends its message.
func (p *peer) next(opcode roce.Opcode, payload []byte) roce.Packet {
	packet := p.route.Packet(opcode, p.rep.QPN, p.psn)
	packet.Payload, packet.AckReq = payload, opcode.IsLast()
	p.psn = psnAfter(p.psn, 1)
	return packet
}

// send sends one message, cut at the path MTU.
func (p *peer) send(data []byte) {
	opcode, ending := roce.SendFirst, roce.SendOnly
	for mtu := p.req.MTU.Bytes(); len(data) > mtu; data = data[mtu:] {
		p.transmit(p.next(opcode, data[:mtu]))
		opcode, ending = roce.SendMiddle, roce.SendLast
	}
	p.transmit(p.next(ending, data))
}

func (p *peer) lend(loans ...wire.Loan) {
	var data []byte
	for _, loan := range loans {
		data = loan.Append(data)
	}
	p.send(data)
}

func (p *peer) response(syndrome roce.Syndrome, psn uint32) roce.Packet {
	packet := p.route.Packet(roce.Acknowledge, p.rep.QPN, psn)
	packet.AETH.Syndrome = syndrome
	return packet
}

// respond sends an ACK or a NAK.
func (p *peer) respond(syndrome roce.Syndrome, psn uint32) { p.transmit(p.response(syndrome, psn)) }

func (p *peer) receive(frame []byte) {
	got := packet{at: p.port.Now(), frame: slices.Clone(frame)}
	if got.Parse(got.frame) != nil {
		return // ARP or ICMP: the bench fails on a RoCE packet that is wrong
	}
	got.transaction, got.message, _ = got.CMMessage()
	p.seen = append(p.seen, got)
	if p.lose != nil && p.lose(got) {
		return
	}
	if rep, ok := got.message.(*roce.REP); ok && p.rep == nil && rep.RemoteID == p.req.LocalID {
		p.rep, p.psn, p.expected = rep, rep.StartingPSN, p.req.StartingPSN
	}
	if got.isRequest() && p.rep != nil && got.DestQP == p.req.QPN {
		p.take(got)
	}
}

func (p *peer) take(got packet) {
	ahead := (got.PSN - p.expected) & roce.PSNMask
	early := ahead > 0 && ahead <= roce.PSNMask/2
	if ahead == 0 {
		p.taken, p.expected, p.nakSent = append(p.taken, got), psnAfter(p.expected, 1), false
	}
	switch {
	case !p.autoACK:
	case early && !p.nakSent:
		p.nakSent = true
		p.respond(roce.NAKSequence, p.expected)
	case !early && (got.AckReq || ahead > 0):
		p.respond(roce.ACK, psnAfter(p.expected, -1))
	}
}

func (p *peer) forget() { p.seen, p.cmRead = nil, 0 }

// requests returns the WRITE and SEND packets seen, replays too.
func (p *peer) requests() []packet { return p.those(packet.isRequest) }

// responses returns the ACKs and NAKs seen.
func (p *peer) responses() []packet {
	return p.those(func(got packet) bool { return got.Opcode == roce.Acknowledge })
}

func (p *peer) those(wanted func(packet) bool) []packet {
	return slices.DeleteFunc(slices.Clone(p.seen), func(got packet) bool { return !wanted(got) })
}

// awaitTaken waits until n requests have been taken in all.
func (p *peer) awaitTaken(n int) {
	p.b.t.Helper()
	p.b.until("the peer has the packets", 10*soon, func() bool { return len(p.taken) >= n })
}

// seenCM returns the packets seen that carry an M.
func seenCM[M roce.Message](p *peer) []packet {
	return p.those(func(got packet) bool { _, ok := got.message.(M); return ok })
}

// awaitCM returns the next CM message that it has not returned before, which must be an M.
func awaitCM[M roce.Message](p *peer) M {
	p.b.t.Helper()
	var message roce.Message
	p.b.until("a CM message comes", 10*soon, func() bool {
		for ; message == nil && p.cmRead < len(p.seen); p.cmRead++ {
			message = p.seen[p.cmRead].message
		}
		return message != nil
	})
	require.IsType(p.b.t, *new(M), message)
	return message.(M)
}

func psnAfter(psn uint32, n int) uint32 { return (psn + uint32(n)) & roce.PSNMask }
