package coretest

import (
	"encoding/binary"
	"net"
	"slices"
	"testing"
	"time"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/layers"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/host"
	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/host/verbs/soft"
	"github.com/sluice-rdma/sluice/internal/control"
	"github.com/sluice-rdma/sluice/internal/regs"
	"github.com/sluice-rdma/sluice/internal/wire"
)

// A mutator makes frames that are nearly right for the connections that it holds.
type mutator struct {
	*bench
	neighbour *neighbour
	peers     [2]*peer // on stream 0 and on the user's QP
}

// reconnect gives each peer a new connection, whatever the mutants did to the last.
func (m *mutator) reconnect() {
	for i, p := range m.peers {
		if p.rep != nil {
			p.sendCM(p.dreq())
		}
		for p.rep = nil; p.rep == nil; m.run(2 * roundTrip) {
			if i == 0 {
				p.aimAtStream(0, wire.Request{Slots: 8})
			} else {
				p.aimAtQP(0)
			}
			p.req.LocalCMTimeout, p.req.MaxCMRetries = shortCMTimeout, 1
			p.sendCM(&p.req)
		}
		p.sendCM(p.rtu())
		p.forget()
	}
}

// original returns a valid frame of any kind that the board takes.
func (m *mutator) original() []byte {
	r, p := m.rand, m.peers[m.rand.IntN(2)]
	if answers := p.responses(); len(answers) > 0 {
		last := answers[len(answers)-1]
		if p.psn = last.PSN; last.AETH.Syndrome.IsACK() {
			p.psn = psnAfter(last.PSN, 1)
		}
		p.forget()
	}
	var packet roce.Packet
	switch r.IntN(12) {
	case 0:
		return m.neighbour.arp()
	case 1:
		return m.neighbour.ping(1, m.bytes(r.IntN(200)))
	case 2:
		return m.controlRequest()
	case 3, 4:
		packet = p.next(roce.SendOnly, wire.Loan{Slot: r.Uint32(), Address: r.Uint64(), Size: 1 + r.Uint32N(3000)}.Append(nil))
	case 5:
		packet = p.next(roce.Opcode(r.IntN(int(roce.SendOnlyImm)+1)), m.bytes([]int{0, 3, 100, 1024}[r.IntN(4)]))
	case 6, 7:
		packet = p.response([]roce.Syndrome{roce.ACK, roce.NAKSequence, roce.RNRNAK + 1}[r.IntN(3)], psnAfter(p.expected, r.IntN(4)-2))
	case 8:
		packet = forgedCNP(p.route, p.rep.QPN)
	case 9, 10:
		packet = p.route.CMPacket(1, &p.req)
	default:
		mra := &roce.MRA{LocalID: p.req.LocalID, RemoteID: p.rep.LocalID, Subject: roce.SubjectREP}
		rej := &roce.REJ{LocalID: p.req.LocalID, RemoteID: p.rep.LocalID}
		packet = p.route.CMPacket(1, []roce.Message{p.rtu(), p.rtu(), p.drep(), p.rep, mra, mra, rej, p.dreq()}[r.IntN(8)])
	}
	return packet.Append(nil)
}

func (m *mutator) controlRequest() []byte {
	request := control.Message{Version: control.Version, Operation: control.Read + uint8(m.rand.IntN(2)), ID: m.rand.Uint32()}
	for range m.rand.IntN(5) {
		request.Words = append(request.Words, regs.Scratch, regs.RxFrames)
	}
	n := m.neighbour
	ip := &layers.IPv4{Version: 4, TTL: 9, Protocol: layers.IPProtocolUDP, SrcIP: n.ip, DstIP: net.ParseIP(boardIP)}
	udp := &layers.UDP{SrcPort: 50000, DstPort: control.Port}
	require.NoError(m.t, udp.SetNetworkLayerForChecksum(ip))
	return n.frame(m.Board().Identity().MAC, layers.EthernetTypeIPv4, ip, udp, gopacket.Payload(request.Append(nil)))
}

// mutate changes a frame in up to three places, and mostly repairs it so that it gets deep.
func (m *mutator) mutate(frame []byte) []byte {
	r, size := m.rand, len(frame)
	for range 1 + r.IntN(3) {
		// Mostly past the UDP header, and near it.
		at := (42 + r.IntN(16<<r.IntN(5))) % len(frame)
		if r.IntN(5) == 0 {
			at = r.IntN(len(frame))
		}
		switch r.IntN(8) {
		case 0:
			frame = frame[:1+r.IntN(len(frame))]
		case 1:
			frame = append(frame, m.bytes(4*r.IntN(2<<r.IntN(11)))...)
		case 2:
			copy(frame[at:], slices.Repeat([]byte{[]byte{0, 0xff}[r.IntN(2)]}, 1+r.IntN(4)))
		case 3:
			frame[at] = byte(r.Uint32())
		default:
			frame[at] ^= 1 << r.IntN(8)
		}
	}
	if r.IntN(10) > 0 {
		repair(frame, len(frame) != size)
	}
	return frame
}

// repair puts right the checksums and the ICRC of an untagged IPv4 frame, and its lengths if asked.
func repair(frame []byte, lengths bool) {
	const ip, body = 14, 34
	be := binary.BigEndian
	if len(frame) < body+8 || layers.EthernetType(be.Uint16(frame[12:])) != layers.EthernetTypeIPv4 {
		return
	}
	if lengths {
		be.PutUint16(frame[ip+2:], uint16(len(frame)-ip))
		be.PutUint16(frame[body+4:], uint16(len(frame)-body))
	}
	withIPChecksum(frame, ip)
	if layers.IPProtocol(frame[ip+9]) == layers.IPProtocolICMPv4 {
		clear(frame[body+2 : body+4])
		message := frame[body:max(body, min(len(frame), ip+int(be.Uint16(frame[ip+2:]))))]
		be.PutUint16(frame[body+2:], gopacket.FoldChecksum(gopacket.ComputeChecksum(message, 0)))
		return
	}
	clear(frame[body+6 : body+8])
	_ = roce.SetICRC(frame) // not every frame has one
}

// changesASetting reports whether a mutant has become a valid order to move or reconfigure the board.
func changesASetting(frame []byte) bool {
	request, _ := controlMessage(frame)
	return request.Operation == control.Write && slices.ContainsFunc(regs.All(8), func(r regs.Register) bool {
		return r.Kind == regs.Setting && r.Address != regs.Scratch && slices.Contains(request.Words, uint32(r.Address))
	})
}

// The bench also holds each answer to the rules of the MAC and the wire. SLUICE_SEED picks other mutants.
func TestTheCoreStillStreamsAfterMutatedPackets(t *testing.T) {
	each(t, append(slices.Clip(designs), fullNarrow), func(t *testing.T, b *bench) {
		const rounds, mutants = 30, 120
		b.SetSpeedUp(5000)
		m := &mutator{bench: b, neighbour: b.newNeighbour(), peers: [2]*peer{b.newPeer(1), b.newPeer(2)}}
		c := b.camera(0, true)

		// Where there is a second stream, it runs all along and must lose nothing.
		bystand := func() {}
		if b.Board().Streams() > 1 {
			other, stream := b.camera(1, true), b.dial(host.Config{Stream: 1, SlotSize: 2000})
			bystand = func() {
				other.shoot(1 + b.rand.IntN(2000))
				frame := b.next(stream)
				other.whole(len(other.sent)-1, delivered(frame))
				frame.Release()
			}
		}

		risen := b.counted(func() {
			for range rounds {
				m.reconnect()
				c.shoot(1+b.rand.IntN(3000), 1+b.rand.IntN(3000))
				b.postWrites(4)
				for range mutants {
					if frame := m.mutate(m.original()); !changesASetting(frame) {
						b.pins.InjectRunt(frame)
						b.run(b.pins.Duration(b.rand.Uint64N(uint64(len(frame)))))
					}
				}
				bystand()
			}
		})
		for _, counter := range []string{
			"rx_drop_truncated", "rx_drop_address", "rx_drop_protocol", "rx_drop_checksum", "rx_drop_icrc", "rx_drop_header",
			"rx_drop_opcode", "rx_drop_arp", "rx_drop_qp", "rx_drop_mad", "rx_drop_ack_qp", "rx_drop_ack_psn", "rx_drop_control",
			"rx_sends", "rx_out_of_order", "rx_cnps", "arp_replies", "ping_replies", "control_refusals", "cm_rejects", "qp_errors",
		} {
			assert.NotZero(t, risen[counter], "no mutant got as far as %s", counter)
		}

		for _, p := range m.peers {
			p.sendCM(p.dreq())
			p.port.Unplug()
		}
		b.run(20 * time.Microsecond)
		provider, _ := b.newHost(2, soft.Config{})
		stream, first := b.dial(host.Config{Provider: provider, SlotSize: 9000}), len(c.sent)
		c.shoot(1, 9000, 4096, 777)
		for n, whole := -1, 0; n < len(c.sent)-1; {
			frame := b.next(stream)
			require.True(t, frame.Good())
			if n = c.check(delivered(frame)); n >= first {
				require.Equal(t, first+whole, n)
				whole++
			}
			frame.Release()
		}
		c.account()
	})
}
