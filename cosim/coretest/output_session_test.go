package coretest

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/host"
	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/host/verbs/soft"
	"github.com/sluice-rdma/sluice/internal/wire"
)

const outputPort = wire.BasePort + wire.OutputPorts

// openOutput connects a scripted host that answers none of the board's requests.
func (p *peer) openOutput() {
	p.b.t.Helper()
	p.autoACK = false
	p.aim(outputPort, wire.Output.AppendRequest(nil, wire.Request{Slots: 1, Epoch: 7, Features: ^uint32(0)}))
	p.req.ResponderResources = 16
	p.connect()
}

func TestAKilledHostsFrameEndsInAnErrorAndTheNextHostFollows(t *testing.T) {
	each(t, full, func(t *testing.T, b *bench) {
		b.SetSpeedUp(10_000)
		p := b.player()
		size := 3 * p.fifoBytes()
		first, port := b.newHost(1, soft.Config{})
		p.SetStalls(1)
		p.dial(host.OutputConfig{Provider: first, SlotSize: size}).put(100, size, 200)
		b.run(soon / 2)
		port.Unplug()

		// The output is still stalled, with a full FIFO.
		second, _ := b.newHost(2, soft.Config{})
		p.sent = p.sent[:2]
		p.dial(host.OutputConfig{Provider: second, SlotSize: size}).put(size, 1)
		p.SetStalls(0)
		require.True(t, p.next())
		require.False(t, p.next())
		p.finish()
		assert.Equal(t, []int{3, 1, 1}, []int{p.count("frames_out"), p.count("frames_cut"), p.count("liveness_timeouts")})
	})
}

func TestACloseAtAnyMomentTearsNoFrameSilently(t *testing.T) {
	each(t, narrowOnly, func(t *testing.T, b *bench) {
		provider, _ := b.newHost(1, soft.Config{PathMTU: 1024})
		p := b.player()
		for range 20 {
			p.dial(host.OutputConfig{Provider: provider, SlotSize: 9000}).put(9000, 8, 4096, 5000)
			b.run(time.Duration(b.rand.Int64N(int64(25 * time.Microsecond))))
			require.NoError(t, p.sender.Close())
			b.run(20 * time.Microsecond)
			whole := 0
			for p.judged < len(p.played()) && p.next() {
				whole++
			}
			require.Len(t, p.played(), p.judged, "a frame followed one that was cut short")
			require.GreaterOrEqual(t, whole, int(p.sender.Stats().Frames))
			p.sent = nil
		}
		assert.NotZero(t, p.count("frames_cut"))
		assert.Equal(t, p.judged, p.count("frames_cut")+p.count("frames_out"))
	})
}

func TestAnOutputRefusesWhatItCannotServe(t *testing.T) {
	each(t, narrowOnly, func(t *testing.T, b *bench) {
		b.SetSpeedUp(10_000)
		other, _ := b.newHost(2, soft.Config{})
		try := func(config host.OutputConfig) error {
			config.Provider, config.SlotSize = other, 100
			_, err := host.DialOutput(t.Context(), boardIP, config)
			return err
		}
		require.ErrorIs(t, try(host.OutputConfig{Output: 1}), host.ErrNoStream)
		require.ErrorIs(t, try(host.OutputConfig{Slots: 65}), host.ErrSlots)
		require.ErrorIs(t, try(host.OutputConfig{BasePort: wire.BasePort - wire.OutputPorts}), host.ErrRefused, "a sensor's port")
		_, err := host.Dial(t.Context(), boardIP, host.Config{Provider: other, BasePort: outputPort})
		require.ErrorIs(t, err, host.ErrRefused)

		p := b.player().dial(host.OutputConfig{SlotSize: 100})
		require.ErrorIs(t, try(host.OutputConfig{BusyTimeout: 2 * time.Second}), host.ErrBusy)
		p.put(100)
		p.finish()
	})
}

func TestAnOutputDropsAHostThatBreaksTheProtocol(t *testing.T) {
	each(t, full, func(t *testing.T, b *bench) {
		p, rogue := b.player(), b.newPeer(1)
		offer := wire.Offer{Size: 1 << 30}.Append(nil)
		for n, sends := range [][][]byte{
			{wire.Offer{Size: 0}.Append(nil)},
			{offer[:1]},
			{offer[:44]},
			{message(4, 44, offer[4:44]...)},
			{slices.Concat(offer, offer)},
			{message(9, 0)},
			{message(9, 6, 0, 0)},
			{message(9, 8, make([]byte, 1<<16+4)...)},
			slices.Repeat([][]byte{offer}, 66), // one has left the queue
		} {
			rogue.openOutput()
			for _, send := range sends {
				rogue.send(send)
			}
			awaitCM[*roce.DREQ](rogue)
			rogue.sendCM(rogue.drep())
			b.run(roundTrip)
			require.Equal(t, n+1, p.count("protocol_errors"), "case %d", n)
		}
		p.dial(host.OutputConfig{SlotSize: 100}).put(100)
		p.finish()
	})
}

func TestAnOutputSpeaksVersion1ToAnyHost(t *testing.T) {
	each(t, full, func(t *testing.T, b *bench) {
		p, h := b.player(), b.newPeer(1)
		h.openOutput()
		reply, err := wire.Output.ParseReply(h.rep.PrivateData[:])
		require.NoError(t, err)
		assert.Equal(t, wire.Reply{Epoch: 7, PayloadSize: 1024, MaxLoans: 64, Serial: b.Board().Identity().Serial, Streams: 1}, reply)

		// Empty SENDs, unknown messages and unknown tails are ignored.
		offer := wire.Offer{Size: 5, Address: 0xfedcba9876543211, RKey: 0x89abcdef}
		h.send(nil)
		h.send(message(77, 2000, b.bytes(1996)...))
		h.send(message(4, 1500, append(offer.Append(nil)[4:], b.bytes(1500-wire.OfferSize)...)...))
		h.awaitTaken(1)
		read := h.taken[0]
		require.Equal(t, roce.ReadRequest, read.Opcode)
		require.Equal(t, roce.RETH{Address: offer.Address, RKey: offer.RKey, Length: 5}, read.RETH)

		response := h.route.Packet(roce.ReadResponseOnly, h.rep.QPN, read.PSN)
		response.AETH.Syndrome, response.Payload = roce.ACK, []byte("hello")
		h.transmit(response)
		h.awaitTaken(2)
		back := h.taken[1]
		assert.Equal(t, []any{roce.SendOnlyImm, uint32(1), 0}, []any{back.Opcode, back.Immediate, len(back.Payload)})
		require.Len(t, p.played(), 1)
		assert.Equal(t, "hello", string(p.played()[0].Data))
	})
}

func TestAnOfferThatCannotBeReadEndsOnlyItsConnection(t *testing.T) {
	each(t, narrowOnly, func(t *testing.T, b *bench) {
		const size = 10_000
		p := b.player()
		for n, spoil := range []func(*wire.Offer){
			func(o *wire.Offer) { o.RKey++ },
			func(o *wire.Offer) { o.Size++ }, // the last READ passes the region's end
		} {
			r := b.rawHost(byte(2+n), size+wire.OfferSize, verbs.RemoteRead)
			_, err := r.connect(outputPort, verbs.ConnConfig{PrivateData: wire.Output.AppendRequest(nil, wire.Request{Slots: 1})})
			require.NoError(t, err)
			at := r.region.Remote(wire.OfferSize)
			offer := wire.Offer{Size: size, Address: at.Address, RKey: at.RKey}
			spoil(&offer)
			r.send(len(offer.Append(r.memory[:0])))
			b.until("the board hangs up", soon, func() bool { return r.qp.Err() != nil })
			b.run(4 * roundTrip)
			assert.EqualValues(t, verbs.StatusRemoteAccess, b.register("error_status"))
			require.Len(t, p.played(), n, "a frame shows only if some of it came")
		}
		assert.True(t, p.played()[0].Error)
		p.judged = 1
		p.dial(host.OutputConfig{SlotSize: size}).put(size)
		p.finish()
	})
}

func TestAHostThatAllowsNoREADsDoesNotKeepAnOutput(t *testing.T) {
	each(t, narrowOnly, func(t *testing.T, b *bench) {
		p, r := b.player(), b.rawHost(2, wire.OfferSize, verbs.RemoteRead)
		_, err := r.connect(outputPort, verbs.ConnConfig{PeerReads: -1, PrivateData: wire.Output.AppendRequest(nil, wire.Request{Slots: 1})})
		require.NoError(t, err)
		at := r.region.Remote(0)
		r.send(len(wire.Offer{Size: 1, Address: at.Address, RKey: at.RKey}.Append(r.memory[:0])))
		b.until("the board hangs up", soon, func() bool { return r.qp.Err() != nil })
		p.dial(host.OutputConfig{SlotSize: 100}).put(100)
		p.finish()
	})
}
