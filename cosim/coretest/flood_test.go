package coretest

import (
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/host"
	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/host/verbs/soft"
	"github.com/sluice-rdma/sluice/internal/rig"
)

// A floodTarget is a running stream, with all that it takes to forge its host's packets.
type floodTarget struct {
	*bench
	camera *camera
	stream *host.Stream
	route  roce.Route // from the host
	req    *roce.REQ
	rep    *roce.REP
	psn    uint32 // of the board's latest packet
}

func (b *bench) newFloodTarget() *floodTarget {
	b.pins.SetStalls(rig.Stalls{})
	x := &floodTarget{bench: b, camera: b.camera(0, true)}
	tap := b.tapLink()
	tap.lose = func(p passage) bool {
		switch m := p.message.(type) {
		case *roce.REQ:
			x.route, x.req = p.Route, m
		case *roce.REP:
			x.rep = m
		}
		return false
	}
	provider, _ := b.newHost(1, soft.Config{PathMTU: 1024})
	x.stream = b.dial(host.Config{Provider: provider, SlotSize: 4096})
	b.run(2 * roundTrip)
	tap.lose = func(p passage) bool {
		if tap.passages = nil; p.isData() {
			x.psn = p.PSN
		}
		return false
	}
	return x
}

// flood sends frames back to back for 40 µs, while the stream runs. Then the stream must carry on,
// and the board answer. It returns how many frames it sent, and the counters that rose.
func (x *floodTarget) flood(next func() []byte) (sent uint64, risen map[string]uint64) {
	const overhead = 24 // preamble, FCS and gap
	var end time.Duration
	var pump verbs.Timer
	pump = x.pins.Loop.NewTimer(func() {
		for bits := x.pins.LineRate * 1e-6; bits > 0; sent++ {
			frame := next()
			x.pins.Inject(frame, false)
			bits -= float64(8 * (max(len(frame), 60) + overhead))
		}
		if x.Now() < end {
			pump.Reset(time.Microsecond)
		}
	})
	risen = x.counted(func() {
		end = x.Now() + 40*time.Microsecond
		pump.Reset(0)
		const ahead = 8
		for range ahead {
			x.camera.shoot(1 + x.rand.IntN(4096))
		}
		for n := 0; n < len(x.camera.sent); n++ {
			if x.Now() < end+roundTrip {
				x.camera.shoot(1 + x.rand.IntN(4096))
			}
			frame := x.next(x.stream)
			x.camera.whole(n, delivered(frame))
			frame.Release()
		}
		x.run(soon / 4)
	})
	require.Equal(x.t, map[string]int{"frames_delivered": len(x.camera.sent)}, x.camera.account())
	require.GreaterOrEqual(x.t, risen["rx_frames"], sent)

	n := x.newNeighbour()
	n.requireEcho([]byte("alive"), n.ask(n.ping(1, []byte("alive"))))
	_, err := x.openBoard(x.controlHost(2)).Counters(x.t.Context())
	require.NoError(x.t, err)
	require.NoError(x.t, x.stream.Close())
	provider, _ := x.newHost(3, soft.Config{})
	x.camera.shoot(3000)
	x.camera.whole(len(x.camera.sent)-1, delivered(x.next(x.dial(host.Config{Provider: provider, SlotSize: 4096}))))
	return sent, risen
}

func forgedCNP(route roce.Route, qpn uint32) roce.Packet {
	cnp := route.Packet(roce.CNP, qpn, 0)
	cnp.BECN, cnp.Payload = true, make([]byte, 16)
	return cnp
}

func TestAFloodOfCNPsOnlySlowsAStream(t *testing.T) {
	each(t, presets, func(t *testing.T, b *bench) {
		x := b.newFloodTarget()
		cnp := forgedCNP(x.route, x.rep.QPN)
		sent, risen := x.flood(func() []byte { return cnp.Append(nil) })
		require.GreaterOrEqual(t, risen["rx_cnps"]+risen["rx_drop_ack_overflow"], sent)
		require.NotZero(t, risen["rate_cuts"])
	})
}

// The MAC acts on pause frames, and some MACs pass them on as well.
func TestAFloodOfPausesOnlySlowsAStream(t *testing.T) {
	each(t, presets, func(t *testing.T, b *bench) {
		x := b.newFloodTarget()
		pfc := slices.Concat([]byte{1, 0x80, 0xc2, 0, 0, 1}, x.route.SrcMAC[:], []byte{0x88, 8, 1, 1, 0, 0xff}, slices.Repeat([]byte{0xff}, 16))
		quiet := b.pins.Loop.NewTimer(func() { b.pins.SetPause(0) })
		sent, risen := x.flood(func() []byte {
			bits := uint16(b.rand.Uint32() & 0x1ff)
			b.pins.Loop.NewTimer(func() { b.pins.SetPause(bits) }).Reset(time.Duration(b.rand.IntN(1000)))
			quiet.Reset(2 * time.Microsecond)
			return pfc
		})
		require.Equal(t, sent, risen["rx_drop_address"]+risen["rx_drop_protocol"])
		require.NotZero(t, risen["paused_cycles"])
	})
}

func TestAFloodOfREQsLeavesTheOwnerItsStream(t *testing.T) {
	each(t, presets, func(t *testing.T, b *bench) {
		x, rival := b.newFloodTarget(), b.newPeer(1)
		rival.port.Unplug()
		_, risen := x.flood(func() []byte {
			req := rival.route.CMPacket(b.rand.Uint64(), &rival.aimAtStream(b.rand.IntN(6), oneSlot).req)
			return req.Append(nil)
		})
		require.NotZero(t, risen["cm_rejects"])
		require.Zero(t, risen["cm_connects"]+risen["stream0.liveness_timeouts"])
	})
}

func TestAFloodOfPingsOnlySlowsAStream(t *testing.T) {
	each(t, presets, func(t *testing.T, b *bench) {
		x, n := b.newFloodTarget(), b.newNeighbour()
		data := b.bytes(1472)
		var sizes []int
		_, risen := x.flood(func() []byte {
			sizes = append(sizes, b.rand.IntN(1+len(data)>>b.rand.IntN(8)))
			return n.ping(len(sizes)-1, data[:sizes[len(sizes)-1]])
		})
		require.NotZero(t, risen["ping_replies"])
		require.NotZero(t, risen["rx_drop_overflow"])
		for _, reply := range n.replies[:risen["ping_replies"]] {
			sequence, got := n.echoed(reply)
			require.Equal(t, string(data[:sizes[sequence]]), string(got))
		}
	})
}

func TestAFloodOfACKsForUnsentPSNsIsCountedAndIgnored(t *testing.T) {
	each(t, presets, func(t *testing.T, b *bench) {
		x := b.newFloodTarget()
		syndromes := []roce.Syndrome{roce.ACK, roce.NAKSequence, roce.NAKAccess, roce.RNRNAK}
		sent, risen := x.flood(func() []byte {
			// Far enough ahead that the board has not sent it by the time that it arrives.
			ack := x.route.Packet(roce.Acknowledge, x.rep.QPN, x.psn+1024<<b.rand.IntN(13))
			ack.AETH.Syndrome = syndromes[b.rand.IntN(len(syndromes))]
			return ack.Append(nil)
		})
		require.NotZero(t, risen["rx_drop_ack_psn"])
		require.GreaterOrEqual(t, risen["rx_drop_ack_psn"]+risen["rx_drop_ack_overflow"], sent)
		require.Zero(t, risen["rx_rnr_naks"]+risen["qp_errors"])
	})
}

// Each packet is right in all but its source address, and would slow or end the stream.
func TestAFloodFromAnotherAddressIsCountedAndIgnored(t *testing.T) {
	each(t, presets, func(t *testing.T, b *bench) {
		x := b.newFloodTarget()
		sent, risen := x.flood(func() []byte {
			route, ip := x.route, x.route.SrcIP.As4()
			ip[1+b.rand.IntN(3)] ^= 2 << b.rand.IntN(7)
			route.SrcIP = netip.AddrFrom4(ip)
			packet := forgedCNP(route, x.rep.QPN)
			switch b.rand.IntN(4) {
			case 0:
				packet = route.Packet(roce.Acknowledge, x.rep.QPN, x.psn)
				packet.AETH.Syndrome = roce.NAKAccess
			case 1:
				packet = route.Packet(roce.WriteOnly, x.rep.QPN, x.rep.StartingPSN+b.rand.Uint32N(32))
			case 2:
				packet = route.CMPacket(1, &roce.DREQ{LocalID: x.req.LocalID, RemoteID: x.rep.LocalID, RemoteQPN: x.rep.QPN})
			}
			return packet.Append(nil)
		})
		for _, counter := range []string{"rx_drop_ack_qp", "rx_drop_qp"} {
			require.NotZero(t, risen[counter], counter)
		}
		require.Greater(t, risen["rx_drop_ack_qp"]+risen["rx_drop_ack_overflow"], sent*4/10)
		require.Zero(t, risen["rx_cnps"]+risen["rate_cuts"]+risen["qp_errors"]+risen["cm_disconnects"])
	})
}
