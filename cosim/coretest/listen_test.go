package coretest

import (
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/internal/rig"
	"github.com/sluice-rdma/sluice/internal/wire"
)

// share has the user's QPs listen on serverPort, and accept every request.
func (b *bench) share(qps ...int) {
	native := b.pins.Native
	for _, qp := range qps {
		b.setDepths(qp, serverPort, 7, 16, 16)
		native.Listen(qp, true)
	}
	native.OnEvent(func(e rig.Event) {
		if e.Kind == rig.Requested {
			native.Command(rig.Accept, e.QP, nil)
		}
	})
	b.run(roundTrip)
}

func (p *peer) requireRefusal(reason uint16) {
	p.b.t.Helper()
	p.sendCM(&p.req)
	rej := awaitCM[*roce.REJ](p)
	require.Equal(p.b.t, []any{reason, p.req.LocalID}, []any{rej.Reason, rej.RemoteID})
}

func TestRequestNamesThePeerAndAcceptAgreesOnReadDepths(t *testing.T) {
	each(t, []design{fullNarrow}, func(t *testing.T, b *bench) {
		native, p := b.pins.Native, b.newPeer(1)
		native.Listen(2, true)
		port := wire.BasePort + b.Board().Streams() + 2
		for _, c := range []struct {
			configured                 bool
			serves, asks               uint8 // the peer
			reads, offered, rnrRetries uint8
			wantReads, wantOffered     uint8
		}{
			{false, 255, 17, 0, 0, 7, 16, 16},
			{false, 3, 5, 0, 0, 7, 3, 5},
			{true, 16, 16, 4, 9, 2, 4, 9},
			{true, 0, 128, 31, 31, 0, 0, 16},
		} {
			question := b.bytes(56)
			p.aim(port, question)
			p.req.ResponderResources, p.req.InitiatorDepth = c.serves, c.asks
			p.sendCM(&p.req)
			asked := b.takeEvents(rig.Requested)[0]
			require.Equal(t, []any{2, uint32(1024), question, netip.AddrPortFrom(p.route.SrcIP, 40000)}, []any{asked.QP, asked.Word, asked.Private, asked.Peer})
			if c.configured {
				b.setDepths(2, uint16(port), c.rnrRetries, c.reads, c.offered)
			}
			native.Command(rig.Accept, 2, nil)
			rep := awaitCM[*roce.REP](p)
			require.Equal(t, []uint8{c.wantReads, c.wantOffered, c.rnrRetries}, []uint8{rep.InitiatorDepth, rep.ResponderResources, rep.RNRRetryCount})
			p.sendCM(p.rtu())
			require.EqualValues(t, c.wantReads, b.takeEvents(rig.Established)[0].Word)
			p.disconnect()
			b.requireClosing(byPeer)
		}

		p.aimAtStream(0, oneSlot)
		p.req.ResponderResources, p.req.InitiatorDepth = 8, 8
		rep := p.request()
		require.Equal(t, []uint8{0, 0, 7}, []uint8{rep.InitiatorDepth, rep.ResponderResources, rep.RNRRetryCount}, "a stream has no READs")
	})
}

func TestRequestTakesAnyAvailableQPOnItsPort(t *testing.T) {
	each(t, []design{fullNarrow}, func(t *testing.T, b *bench) {
		native := b.pins.Native
		b.share(0, 1, 2, 3)
		native.Create(0, rig.UC)
		native.Listen(2, false)
		b.takeEvents(rig.Created)
		first, second, third := b.newPeer(1), b.newPeer(2), b.newPeer(3)
		first.aim(serverPort, nil).connect()
		require.Equal(t, 1, b.takeEvents(rig.Requested, rig.Established)[0].QP)
		second.aim(serverPort, nil).connect()
		require.Equal(t, 3, b.takeEvents(rig.Requested, rig.Established)[0].QP)

		third.aim(serverPort, nil).requireRefusal(1)
		contested := b.takeEvents(rig.Contested, rig.Contested)
		require.Equal(t, []int{1, 3}, []int{contested[0].QP, contested[1].QP})
		third.aim(wire.BasePort+b.Board().Streams()+1, nil).requireRefusal(8)
		third.aim(serverPort, nil).req.MTU = 6
		third.requireRefusal(26)

		second.disconnect()
		third.aim(serverPort, nil).connect()
		require.Equal(t, 3, b.takeEvents(rig.Closed, rig.Requested, rig.Established)[1].QP)

		require.NoError(t, b.Board().Reset())
		b.run(roundTrip)
		third.aim(serverPort, nil).requireRefusal(8)
	})
}

func TestReusedQPNumberEndsTheOldConnection(t *testing.T) {
	each(t, []design{fullNarrow}, func(t *testing.T, b *bench) {
		b.share(0, 1, 2)
		p, other := b.newPeer(1).aim(serverPort, nil).connect(), b.newPeer(2).aim(serverPort, nil)
		old := p.req
		other.req.QPN = old.QPN // a QP number is its host's own
		other.connect()
		b.takeEvents(rig.Requested, rig.Established, rig.Requested, rig.Established)

		p.aim(serverPort, nil).req.QPN = old.QPN
		p.sendCM(&p.req)
		require.Equal(t, old.LocalID, awaitCM[*roce.DREQ](p).RemoteID)
		rej := awaitCM[*roce.REJ](p)
		require.Equal(t, []any{uint16(10), p.req.LocalID}, []any{rej.Reason, rej.RemoteID})
		require.Zero(t, b.requireClosing(byPeer).QP)
		p.aim(serverPort, nil).req.QPN = old.QPN
		p.connect()
		b.takeEvents(rig.Requested, rig.Established)
	})
}

func TestEveryQPOnOnePortIsTakenWithinMicroseconds(t *testing.T) {
	each(t, []design{full100}, func(t *testing.T, b *bench) {
		native := b.pins.Native
		var peers []*peer
		for qp := range native.QPs {
			b.setDepths(qp, serverPort, 7, 16, 16)
			native.Listen(qp, true)
			peers = append(peers, b.newPeer(byte(qp)).aim(serverPort, nil))
		}
		b.share()
		last := peers[len(peers)-1]
		for _, p := range peers[:len(peers)-1] {
			p.sendCM(&p.req)
		}
		numbers := map[uint32]bool{}
		for _, p := range peers[:len(peers)-1] {
			numbers[awaitCM[*roce.REP](p).QPN&0xff] = true
		}
		sent := b.Now()
		numbers[last.request().QPN&0xff] = true
		require.Len(t, numbers, native.QPs)
		t.Log("from REQ to REP:", last.seen[0].at-sent-roundTrip)
		require.Less(t, last.seen[0].at-sent-roundTrip, 4*time.Microsecond)
	})
}
