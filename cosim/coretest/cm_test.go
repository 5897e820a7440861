package coretest

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/internal/rig"
	"github.com/sluice-rdma/sluice/internal/wire"
)

// shortCMTimeout is 17 ms, or 17 µs at a speed-up of 1000.
const shortCMTimeout roce.Timeout = 12

// The passive side is the same with VERBS as without.
var (
	listeners    = slices.Concat(presets, []design{fullNarrow})
	allListeners = slices.Concat(designs, []design{fullNarrow})
)

// byHand leaves the test to answer requests for the user's QP 0.
func (p *peer) byHand() *peer {
	p.aimAtQP(0).b.pins.Native.OnEvent(nil)
	return p
}

// requireSpacing checks that the packets came a CM timeout apart.
func (p *peer) requireSpacing(packets []packet, timeout roce.Timeout) {
	p.b.t.Helper()
	for i := 1; i < len(packets); i++ {
		require.InEpsilon(p.b.t, p.port.Slow(timeout.Duration()), packets[i].at-packets[i-1].at, 0.1)
		require.Equal(p.b.t, packets[0].frame, packets[i].frame)
	}
}

func TestPrivateDataTravelsBothWaysAtFullLength(t *testing.T) {
	each(t, allListeners, func(t *testing.T, b *bench) {
		native, p := b.pins.Native, b.newPeer(1)
		qp := native.QPs - 1
		native.Listen(qp, true)
		for round, size := range []int{196, 4, 200} {
			question, reply := b.bytes(56), b.bytes(size)
			p.aim(wire.BasePort+b.Board().Streams()+qp, question).req.MTU = roce.MTU256 + roce.MTU(2*round)
			p.sendCM(&p.req)
			asked := awaitLog(b, "the request comes", 3*round+1, native.Events)[3*round]
			require.Equal(t, rig.Event{QP: qp, Word: uint32(p.req.MTU.Bytes()), Private: question, Peer: asked.Peer, Time: asked.Time}, asked)

			native.Command(rig.Accept, qp, reply)
			rep := awaitCM[*roce.REP](p)
			require.Equal(t, slices.Concat(reply, make([]byte, 196))[:196], rep.PrivateData[:])
			require.Equal(t, uint64(p.req.LocalID)<<16, p.seen[len(p.seen)-1].transaction)
			require.Equal(t, []any{uint64(0x0000c6fffe120002), false, uint8(7)}, []any{rep.GUID, rep.FlowControl, rep.RNRRetryCount})
			p.sendCM(p.rtu())
			p.disconnect()
			require.Equal(t, []any{rig.Closed, uint32(byPeer)}, []any{native.Events()[3*round+2].Kind, native.Events()[3*round+2].Word})
		}
	})
}

func TestUserRejectsOrDeclinesARequest(t *testing.T) {
	each(t, listeners, func(t *testing.T, b *bench) {
		native, p := b.pins.Native, b.newPeer(1)
		var events []rig.EventKind
		for _, c := range []struct {
			kind rig.CommandKind
			data []byte
		}{{rig.Reject, b.bytes(148)}, {rig.Reject, b.bytes(4)}, {rig.Disconnect, nil}} {
			native.Command(rig.Accept, 0, b.bytes(196)) // fits no state, so it is ignored
			native.Command(rig.Disconnect, 0, nil)
			p.byHand().sendCM(&p.req)
			events = append(events, rig.Requested)
			b.requireEvents(events...)
			native.Command(c.kind, 0, c.data)
			rej := awaitCM[*roce.REJ](p)
			require.Equal(t, []any{uint16(28), p.req.LocalID, roce.SubjectREQ}, []any{rej.Reason, rej.RemoteID, rej.Subject})
			require.Equal(t, slices.Concat(c.data, make([]byte, 148))[:148], rej.PrivateData[:])
			events = append(events, rig.Closed)
			require.EqualValues(t, byUser, b.requireEvents(events...).Word)
		}
	})
}

func TestRepeatedREQAndRTUMakeOneConnection(t *testing.T) {
	each(t, allListeners, func(t *testing.T, b *bench) {
		p := b.newPeer(1).aimAtQP(0)
		first := p.request()
		require.Equal(t, first, p.request(), "the REP was lost")
		p.sendCM(p.rtu())
		requests := b.postWrites(2)
		p.send([]byte("one"))
		b.requireSuccess(requests)

		p.sendCM(&p.req)
		p.sendCM(p.rtu())
		p.send([]byte("two"))
		b.run(2 * roundTrip)
		requests = append(requests, b.postWrites(2)...)
		b.requireSuccess(requests)
		p.requireCarried(requests)
		require.Len(t, p.requests(), len(requests))
		b.requireReceived("one", "two")
		b.requireEvents(rig.Requested, rig.Established)
	})
}

func TestNothingIsSentUntilAnRTUOrASEND(t *testing.T) {
	t.Parallel()
	for name, confirm := range map[string]func(*peer){
		"RTU":  func(p *peer) { p.sendCM(p.rtu()) },
		"SEND": func(p *peer) { p.send(nil) },
	} {
		t.Run(name, func(t *testing.T) {
			each(t, listeners, func(t *testing.T, b *bench) {
				peers := []*peer{b.newPeer(1).aimAtQP(0), b.newPeer(2).aimAtStream(0, oneSlot)}
				for _, p := range peers {
					p.req.LocalCMTimeout = shortCMTimeout
					p.request()
					wrong := p.rtu()
					wrong.RemoteID ^= 1 << 31
					p.sendCM(wrong)
				}
				requests := b.postWrites(1)
				b.run(40 * time.Microsecond)
				for _, p := range peers {
					require.Empty(t, p.requests())
					require.GreaterOrEqual(t, len(seenCM[*roce.REP](p)), 3, "the RTU was lost")
					p.requireSpacing(seenCM[*roce.REP](p), shortCMTimeout)
					confirm(p)
					p.awaitTaken(1)
					p.forget()
				}
				b.requireSuccess(requests)
				b.requireEvents(rig.Requested, rig.Established)
				b.run(40 * time.Microsecond)
				require.Empty(t, slices.Concat(seenCM[*roce.REP](peers[0]), seenCM[*roce.REP](peers[1])))
			})
		})
	}
}

func TestUnansweredREPAndDREQAreRepeatedThenGivenUp(t *testing.T) {
	each(t, listeners, func(t *testing.T, b *bench) {
		p, retries := b.newPeer(1).aimAtQP(0), b.watch("cm_retries")
		p.req.LocalCMTimeout, p.req.MaxCMRetries = shortCMTimeout, 2
		p.request()
		requests := b.postWrites(1)
		require.EqualValues(t, byTimeout, b.requireEvents(rig.Requested, rig.Closed).Word)
		b.requireStatuses(requests, statusFlushed)
		require.Len(t, p.seen, 3)
		p.requireSpacing(p.seen, shortCMTimeout)

		p.forget()
		p.aimAtQP(0).req.LocalCMTimeout, p.req.MaxCMRetries = shortCMTimeout, 2
		p.connect().forget()
		b.pins.Native.Command(rig.Disconnect, 0, nil)
		b.run(soon)
		require.EqualValues(t, byUser, b.requireEvents(rig.Requested, rig.Closed, rig.Requested, rig.Established, rig.Closed).Word)
		require.Len(t, seenCM[*roce.DREQ](p), 3)
		p.requireSpacing(p.seen, shortCMTimeout)
		require.Equal(t, 4, retries())
	})
}

func TestDisconnectSurvivesRepeatsAndCrossing(t *testing.T) {
	each(t, listeners, func(t *testing.T, b *bench) {
		native, p, ended := b.pins.Native, b.newPeer(1), b.watch("cm_disconnects")
		var events []rig.EventKind
		for _, c := range []struct {
			name         string
			end          func()
			reason       uint32
			dreqs, dreps int
		}{
			{"a repeated DREQ", func() { p.disconnect(); p.disconnect() }, byPeer, 0, 2},
			{"a repeated DREP", func() {
				native.Command(rig.Disconnect, 0, nil)
				dreq := awaitCM[*roce.DREQ](p)
				require.Equal(t, []uint32{p.rep.LocalID, p.req.LocalID, p.req.QPN}, []uint32{dreq.LocalID, dreq.RemoteID, dreq.RemoteQPN})
				p.sendCM(p.drep())
				p.sendCM(p.drep())
			}, byUser, 1, 0},
			{"both ends at once", func() { native.Command(rig.Disconnect, 0, nil); p.sendCM(p.dreq()) }, byUser, 1, 1},
			{"a REJ", func() { p.sendCM(&roce.REJ{LocalID: p.req.LocalID, RemoteID: p.rep.LocalID}) }, byRejection, 0, 0},
		} {
			p.aimAtQP(0).req.LocalCMTimeout = shortCMTimeout
			p.connect().forget()
			c.end()
			b.run(40 * time.Microsecond)
			events = append(events, rig.Requested, rig.Established, rig.Closed)
			require.Equal(t, c.reason, b.requireEvents(events...).Word, c.name)
			require.Equal(t, []int{c.dreqs, c.dreps}, []int{len(seenCM[*roce.DREQ](p)), len(seenCM[*roce.DREP](p))}, c.name)
			p.forget()
		}
		require.Equal(t, 4, ended())
	})
}

func TestSlowUserDrawsAnMRAAndSilentUserAREJ(t *testing.T) {
	each(t, []design{stream10}, func(t *testing.T, b *bench) {
		p := b.newPeer(1).byHand()
		p.sendCM(&p.req)
		p.sendCM(&p.req)
		mra := awaitCM[*roce.MRA](p)
		require.Equal(t, []any{p.req.LocalID, roce.SubjectREQ}, []any{mra.RemoteID, mra.Subject})
		b.pins.Native.Command(rig.Accept, 0, nil)
		require.Equal(t, mra.LocalID, awaitCM[*roce.REP](p).LocalID)
		p.sendCM(&roce.REJ{LocalID: p.req.LocalID, RemoteID: p.rep.LocalID, Subject: roce.SubjectREP})
		require.EqualValues(t, byRejection, b.requireEvents(rig.Requested, rig.Closed).Word)

		b.SetSpeedUp(10_000)
		patience := p.port.Slow(mra.ServiceTimeout.Duration())
		p.byHand().sendCM(&p.req)
		asked := b.requireEvents(rig.Requested, rig.Closed, rig.Requested)
		b.run(patience * 9 / 10)
		closed := b.requireEvents(rig.Requested, rig.Closed, rig.Requested, rig.Closed)
		require.EqualValues(t, byTimeout, closed.Word)
		require.InEpsilon(t, patience, closed.Time-asked.Time, 0.01)
		require.EqualValues(t, 3, awaitCM[*roce.REJ](p).Reason)
	})
}

func TestMRAFromThePeerPutsOffTheNextREP(t *testing.T) {
	each(t, listeners, func(t *testing.T, b *bench) {
		const longer = shortCMTimeout + 2
		p := b.newPeer(1).aimAtQP(0)
		p.req.LocalCMTimeout = shortCMTimeout
		p.request()
		p.sendCM(&roce.MRA{LocalID: p.req.LocalID, RemoteID: p.rep.LocalID, Subject: roce.SubjectREP, ServiceTimeout: longer})
		sent := b.Now()
		awaitCM[*roce.REP](p)
		require.InEpsilon(t, p.port.Slow(longer.Duration())+roundTrip, p.seen[1].at-sent, 0.1)
		p.sendCM(p.rtu())
		b.requireEvents(rig.Requested, rig.Established)
	})
}

func TestHalfOpenConnectionYieldsToARival(t *testing.T) {
	each(t, []design{stream10}, func(t *testing.T, b *bench) {
		dead, rival := b.newPeer(1).aimAtQP(0), b.newPeer(2).aimAtQP(0)
		dead.req.MaxCMRetries = 2
		dead.request()
		rival.sendCM(&rival.req)
		require.EqualValues(t, 1, awaitCM[*roce.REJ](rival).Reason)
		closed := b.requireEvents(rig.Requested, rig.Closed)
		require.Less(t, closed.Time, dead.port.Slow(250*time.Millisecond), "and not three times 4.3 s")
		rival.connect()
	})
}

func TestEachStrayCMMessageRaisesOneCounter(t *testing.T) {
	each(t, listeners, func(t *testing.T, b *bench) {
		p := b.newPeer(1).aimAtQP(0).connect()
		ours, theirs := p.req.LocalID, p.rep.LocalID
		stray := func(what string, message roce.Message, changes ...func(*roce.Packet)) drop {
			packet := p.route.CMPacket(1, message)
			for _, change := range changes {
				change(&packet)
			}
			return drop{what: what, counter: "rx_drop_mad", frame: packet.Append(nil)}
		}
		b.requireDrops([]drop{
			stray("a wrong QP number", &roce.DREQ{LocalID: ours, RemoteID: theirs, RemoteQPN: p.rep.QPN ^ 0x100}),
			stray("a wrong ID", &roce.DREQ{LocalID: ours, RemoteID: theirs ^ 1<<31, RemoteQPN: p.rep.QPN}),
			stray("a REJ with a wrong ID", &roce.REJ{LocalID: ours, RemoteID: theirs + 1}),
			stray("another host's REJ", &roce.REJ{LocalID: ours, RemoteID: theirs}, func(m *roce.Packet) { m.SrcIP = m.SrcIP.Next() }),
			stray("an unasked DREP", p.drep()),
			stray("a REP", &roce.REP{LocalID: ours, RemoteID: theirs}),
			stray("a wrong Q_Key", p.dreq(), func(m *roce.Packet) { m.DETH.QKey++ }),
			stray("another class", p.dreq(), func(m *roce.Packet) { m.Payload[1] = 4 }),
			stray("SIDR", p.dreq(), func(m *roce.Packet) { m.Payload[17] = 0x17 }),
			stray("a short MAD", p.dreq(), func(m *roce.Packet) { m.Payload = m.Payload[:252] }),
			stray("a long MAD", p.dreq(), func(m *roce.Packet) { m.Payload = slices.Concat(m.Payload, make([]byte, 1024)) }),
		})
		b.requireSuccess(b.postWrites(1))
		b.requireEvents(rig.Requested, rig.Established)
	})
}

func TestEveryQPConnectsAtOnce(t *testing.T) {
	each(t, allListeners, func(t *testing.T, b *bench) {
		var peers []*peer
		for stream := range b.Board().Streams() {
			peers = append(peers, b.newPeer(byte(len(peers))).aimAtStream(stream, wire.Request{Slots: 1, Epoch: uint32(stream)}))
		}
		for qp := range b.pins.Native.QPs {
			peers = append(peers, b.newPeer(byte(len(peers))).aimAtQP(qp))
		}
		for _, p := range peers {
			p.req.LocalID = 7 // an ID is its host's own
			p.sendCM(&p.req)
		}
		for i, p := range peers {
			rep := awaitCM[*roce.REP](p)
			if reply, err := wire.ParseReply(rep.PrivateData[:]); i < b.Board().Streams() {
				require.NoError(t, err)
				require.Equal(t, []int{i, i}, []int{int(reply.Stream), int(reply.Epoch)})
			}
			p.send(nil)
		}
		for _, p := range peers {
			p.requireAnswers(answer{roce.ACK, 0, 1})
			p.disconnect()
		}
	})
}
