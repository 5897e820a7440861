package coretest

import (
	"bytes"
	"encoding/binary"
	"net/netip"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/cosim"
	"github.com/sluice-rdma/sluice/host"
	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/host/verbs/soft"
	"github.com/sluice-rdma/sluice/internal/rig"
	"github.com/sluice-rdma/sluice/internal/wire"
)

const privateOffset = 36 // in a REQ's private data, after the IP header

func TestEachRefusalHasItsReasonAndDisturbsNothing(t *testing.T) {
	each(t, designs, func(t *testing.T, b *bench) {
		owner, p := b.newPeer(1).aimAtQP(0).connect(), b.newPeer(2)
		b.Board().Sensor(0).SetStallable(true)
		b.Board().Sensor(0).Queue(cosim.Frame{Data: b.bytes(100)})
		loans, streams, rejects := uint32(b.register("loans")), uint64(b.Board().Streams()), b.watch("cm_rejects")
		word := func(at int, value uint32) func(*roce.REQ) {
			return func(r *roce.REQ) { binary.LittleEndian.PutUint32(r.PrivateData[privateOffset+at:], value) }
		}
		cases := []struct {
			name    string
			change  func(*roce.REQ)
			reason  uint16
			refusal wire.Refusal
		}{
			{"all zeros", func(r *roce.REQ) { clear(r.PrivateData[privateOffset:]) }, 28, wire.Refusal{Cause: wire.CauseMagic}},
			{"a newer version", word(4, 24<<16|2), 28, wire.Refusal{Cause: wire.CauseVersion, Limit: 1}},
			{"too short", word(4, 20<<16|1), 28, wire.Refusal{Cause: wire.CauseShort, Limit: 24}},
			{"a small cap", word(16, 255), 28, wire.Refusal{Cause: wire.CausePayloadCap, Limit: 256}},
			{"no slots", word(20, 0), 28, wire.Refusal{Cause: wire.CauseSlots, Limit: loans}},
			{"a slot too many", word(20, loans+1), 28, wire.Refusal{Cause: wire.CauseSlots, Limit: loans}},
			{"slots that overflow", word(20, 1<<31|1), 28, wire.Refusal{Cause: wire.CauseSlots, Limit: loans}},
			{"IPv6", func(r *roce.REQ) {
				r.SetIPHeader(roce.IPHeader{Src: netip.MustParseAddrPort("[2001:db8::1]:1"), Dst: netip.MustParseAddr("2001:db8::2")}, oneSlot.Append(nil))
			}, 28, wire.Refusal{}},
			{"the port below", func(r *roce.REQ) { r.ServiceID-- }, 8, wire.Refusal{}},
			{"the port above", func(r *roce.REQ) { r.ServiceID += streams + uint64(b.pins.Native.QPs) }, 8, wire.Refusal{}},
			{"a port 256 above", func(r *roce.REQ) { r.ServiceID += 256 }, 8, wire.Refusal{}},
			{"another port space", func(r *roce.REQ) { r.ServiceID ^= 1 << 16 }, 8, wire.Refusal{}},
			{"UC", func(r *roce.REQ) { r.TransportType = 1 }, 9, wire.Refusal{}},
			{"MTU code 0", func(r *roce.REQ) { r.MTU = 0 }, 26, wire.Refusal{}},
			{"MTU code 6", func(r *roce.REQ) { r.MTU = 6 }, 26, wire.Refusal{}},
			{"a second host", func(r *roce.REQ) { r.ServiceID += streams }, 1, wire.Refusal{}},
			{"no listener", func(r *roce.REQ) { r.ServiceID += streams; b.pins.Native.Listen(0, false) }, 8, wire.Refusal{}},
		}
		var requests []rig.Request
		for _, c := range cases {
			requests = append(requests, b.post(b.work(rig.Write, 6000))...)
			c.change(&p.aimAtStream(0, oneSlot).req)
			p.sendCM(&p.req)
			rej := awaitCM[*roce.REJ](p)
			var want [148]byte
			if c.refusal.Cause != 0 {
				copy(want[:], c.refusal.Append(nil))
			}
			require.Equal(t, []any{c.reason, p.req.LocalID, want}, []any{rej.Reason, rej.RemoteID, rej.PrivateData}, c.name)
		}
		b.requireSuccess(requests)
		owner.requireCarried(requests)
		require.Len(t, owner.seen, 1+len(owner.taken), "no replay and no DREQ")
		b.requireEvents(rig.Requested, rig.Established, rig.Contested)
		require.Len(t, p.seen, len(cases), "nothing but the REJs")
		require.Equal(t, len(cases), rejects())
		p.aimAtStream(0, wire.Request{Slots: loans}).connect().awaitTaken(1)
	})
}

func TestDialNamesEachRefusal(t *testing.T) {
	each(t, presets, func(t *testing.T, b *bench) {
		provider, _ := b.newHost(2, soft.Config{})
		refused := func(config host.Config, want error, reason verbs.Reason) {
			t.Helper()
			config.Provider, config.SlotSize, config.BusyTimeout = provider, 4096, -1
			_, err := host.Dial(t.Context(), boardIP, config)
			require.ErrorIs(t, err, want)
			require.ErrorIs(t, err, reason)
		}
		// spoil changes a byte of the request in each REQ, as a host of another kind would.
		spoil := func(at int) {
			b.Link().SetFilter(func(on *cosim.Packet) {
				if i := bytes.Index(on.Data, []byte(wire.Magic)); on.Direction == cosim.ToBoard && i >= 0 {
					on.Data[i+at] ^= 3
					require.NoError(t, roce.SetICRC(on.Data))
				}
			})
		}
		refused(host.Config{Stream: 7}, host.ErrNoStream, 8)
		refused(host.Config{Slots: 513}, host.ErrSlots, 28)
		spoil(4)
		refused(host.Config{}, host.ErrVersion, 28)
		spoil(0)
		refused(host.Config{}, host.ErrRefused, 28)
		b.Link().SetFilter(nil)

		x := b.newTransfer(1024, 65536)
		x.carry(5000)
		frame := cosim.Frame{Data: b.bytes(65536)}
		b.Board().Sensor(0).Queue(frame)
		refused(host.Config{}, host.ErrBusy, verbs.ReasonNoQP)
		got, err := x.stream.Next(t.Context())
		require.NoError(t, err)
		require.True(t, got.Good() && slices.Equal(frame.Data, got.Bytes()))
		got.Release()
		require.Empty(t, x.replays())
		require.Zero(t, provider.Counters().Dropped, "the refused host got no WRITE")
	})
}

func TestDialSurvivesEachLostOrRepeatedCMMessage(t *testing.T) {
	each(t, []design{stream10}, func(t *testing.T, b *bench) {
		provider, _ := b.newHost(1, soft.Config{})
		b.Board().Sensor(0).SetStallable(true)
		connects, disconnects := b.watch("cm_connects"), b.watch("cm_disconnects")
		const messages = 5 // REQ, REP, RTU, DREQ and DREP
		for round := range 2 * messages {
			seen := 0
			b.Link().SetFilter(func(on *cosim.Packet) {
				if p := (roce.Packet{}); p.Parse(on.Data) == nil && p.DestQP == roce.CMQP {
					if seen == round/2 {
						on.Drop, on.Duplicates = round%2 == 0, 1
					}
					seen++
				}
			})
			stream := b.dial(host.Config{Provider: provider, SlotSize: 4096})
			data := b.bytes(3000)
			b.Board().Sensor(0).Queue(cosim.Frame{Data: data})
			got, err := stream.Next(t.Context())
			require.NoError(t, err)
			require.Equal(t, data, got.Bytes())
			got.Release()
			require.NoError(t, stream.Close())
			require.GreaterOrEqual(t, seen, messages)
			require.Equal(t, []int{round + 1, round + 1}, []int{connects(), disconnects()})
		}
	})
}
