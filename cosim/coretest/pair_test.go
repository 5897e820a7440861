package coretest

import (
	"encoding/binary"
	"net"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/internal/rig"
)

func TestPairUsesARPAndNeverTheCM(t *testing.T) {
	each(t, []design{fullNarrow}, func(t *testing.T, b *bench) {
		native, s := b.pins.Native, b.newServer(1)
		b.setDepths(3, 1, 7, 5, 16)
		for _, transport := range []rig.Transport{rig.RC, rig.UC, rig.UD} {
			s.questions = nil
			native.Create(3, transport)
			native.Pair(3, s.path)
			events := b.takeEvents(rig.Created, rig.Established)
			require.Equal(t, []any{uint32(b.Board().Streams() + 3), uint32(5), 0}, []any{events[0].Word & 0xff, events[1].Word, len(events[1].Private)})
			s.sendCM(&roce.REJ{})
			b.run(roundTrip)
			native.Command(rig.Disconnect, 3, nil)
			b.requireClosing(byUser)
			b.run(roundTrip)
			require.Equal(t, transport == rig.UD, len(s.questions) == 0)
		}
		require.Empty(t, s.seen)
	})
}

func TestPairedQPUsesItsPathAndClosesOnAnError(t *testing.T) {
	each(t, []design{fullNarrow}, func(t *testing.T, b *bench) {
		native, s := b.pins.Native, b.newServer(1)
		s.path.MTU, s.path.AckTimeout, s.path.Retries = 256, 12, 1
		native.SetRecvPosted(0, true)
		native.Create(0, rig.RC)
		s.pairedWith(b.takeEvents(rig.Created)[0].Word)
		requests := b.post(b.work(rig.Write, 1000))
		native.Pair(0, s.path)
		b.requireSuccess(requests)
		s.requireCarried(requests)
		s.send([]byte("hello"))
		require.Equal(t, "hello", string(b.awaitReceives(1)[0].Data))

		s.autoACK = false
		b.postWrites(1)
		b.requireClosing(statusRetryExceeded<<8|byTransport, rig.Established)
		b.run(roundTrip)
		require.Empty(t, seenCM[*roce.DREQ](s.peer))
	})
}

func TestResolveAndPairTryARPEightTimes(t *testing.T) {
	each(t, []design{fullNarrow}, func(t *testing.T, b *bench) {
		native, s, absent := b.pins.Native, b.newServer(1), b.newServer(2)
		b.SetSpeedUp(10_000)
		s.arpDeaf, absent.arpDeaf = 1, 16
		native.Create(0, rig.UD)
		native.Resolve(0, s.path.Peer)
		native.Resolve(0, absent.path.Peer) // one at a time
		native.Pair(0, absent.path)
		require.Equal(t, s.mac(), b.takeEvents(rig.Created, rig.Established, rig.Resolved)[2].MAC)

		s.questions = nil
		native.Resolve(0, absent.path.Peer)
		native.Create(1, rig.UC)
		native.Resolve(1, s.path.Peer) // only for UD
		b.run(roundTrip)
		native.Pair(1, absent.path)
		events := b.takeEvents(rig.Created, rig.Resolved, rig.Closed)
		require.Equal(t, []any{make(net.HardwareAddr, 6), uint32(byTimeout)}, []any{events[1].MAC, events[2].Word})
		require.Len(t, s.questions, 16)

		native.Resolve(0, absent.path.Peer)
		require.Equal(t, absent.mac(), b.takeEvents(rig.Resolved)[0].MAC)
		native.Resolve(0, s.path.Peer)
		native.Command(rig.Disconnect, 0, nil)
		b.run(pastARepeat)
		b.requireClosing(byUser)
	})
}

func TestCreateWaitsForTheFlushButNotForEver(t *testing.T) {
	each(t, []design{fullNarrow}, func(t *testing.T, b *bench) {
		native, s := b.pins.Native, b.newServer(1)
		s.autoACK = false
		s.dial(0, nil).accept()
		b.takeEvents(rig.Created, rig.Established)
		recreate := func(latency int) uint32 {
			b.pins.Memory.SetLatency(latency, latency)
			b.post(rig.Request{Opcode: rig.Write, Memory: true, LocalAddress: rig.MemoryBase, Length: 100, Signaled: true})
			b.run(roundTrip)
			native.Command(rig.Disconnect, 0, nil)
			native.Create(0, rig.RC)
			created := b.requireEvents(rig.Closed, rig.Created)
			flushed := b.awaitCompletions(1)[0]
			require.Equal(t, []any{uint8(statusFlushed), created.Word != 0}, []any{flushed.Status, flushed.Time < created.Time})
			native.Forget()
			return created.Word
		}
		require.NotZero(t, recreate(5000))
		native.Pair(0, s.path)
		b.takeEvents(rig.Established)
		require.Zero(t, recreate(20_000))
		native.Create(0, rig.RC)
		require.NotZero(t, b.takeEvents(rig.Created)[0].Word)
	})
}

func TestBadCommandsWedgeNothing(t *testing.T) {
	each(t, []design{fullNarrow}, func(t *testing.T, b *bench) {
		native, s := b.pins.Native, b.newServer(1)
		path := func(mtu uint32, beats int) []byte {
			return zeroPadded(commandBeats(binary.BigEndian.Uint32(s.path.Peer.AsSlice()), mtu<<24|serverPort, 20<<16), 4*beats)
		}
		for _, transport := range []rig.Transport{2, 4, 1 << 31} {
			native.Create(0, transport)
			require.Zero(t, b.takeEvents(rig.Created)[0].Word)
		}
		for _, c := range []struct {
			transport rig.Transport
			kind      rig.CommandKind
			data      []byte
		}{
			{rig.RC, rig.Connect, path(3, 1)}, {rig.RC, rig.Connect, path(3, 2)}, {rig.RC, rig.Connect, path(0, 3)},
			{rig.RC, rig.Connect, path(6, 17)}, {rig.UC, rig.Connect, path(3, 3)}, {rig.UD, rig.Connect, path(3, 3)},
			{rig.RC, rig.Pair, path(3, 6)}, {rig.UC, rig.Pair, path(7, 7)}, {rig.UD, rig.Pair, path(0, 7)},
		} {
			native.Create(0, c.transport)
			native.Command(c.kind, 0, c.data)
			b.requireClosing(statusLocalError<<8|byTransport, rig.Created)
		}

		// None of these fits a QP that is free, connecting or connected.
		misfits := func() {
			for kind := range rig.CommandKind(16) {
				if kind != rig.Disconnect && kind != rig.Create && kind != rig.Configure {
					native.Command(kind, 0, append(path(3, 3), b.bytes(4*b.rand.IntN(80))...))
				}
			}
			native.Command(rig.Configure, 0, b.bytes(4))
		}
		misfits()
		s.dial(0, b.bytes(56))
		require.EqualValues(t, 16, s.heard.InitiatorDepth)
		misfits()
		native.Create(0, rig.UC)
		require.Zero(t, b.takeEvents(rig.Created, rig.Created)[1].Word)
		s.sendCM(&roce.MRA{RemoteID: s.heard.LocalID, ServiceTimeout: shortCMTimeout})
		awaitCM[*roce.REQ](s.peer)
		require.Equal(t, s.seen[0].frame, s.seen[1].frame)
		s.accept()
		misfits()
		native.Command(rig.Create, 1, zeroPadded(nil, 400))
		native.Command(rig.Pair, 1, append(path(3, 7), b.bytes(400)...))
		b.takeEvents(rig.Established, rig.Created, rig.Established)
		s.disconnect()
		b.requireClosing(byPeer)
		require.Len(t, s.questions, 2)
	})
}
