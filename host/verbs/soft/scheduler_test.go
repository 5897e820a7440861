package soft_test

import (
	"errors"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/host/verbs/soft"
	"github.com/sluice-rdma/sluice/internal/memlink"
)

// pairByHand returns a new QP on each end.
func pairByHand(from, to *end, transport verbs.Transport) (asks, answers verbs.QP) {
	asks, answers = from.newQPOf(transport), to.newQPOf(transport)
	ctx := from.t.Context()
	require.NoError(from.t, asks.Pair(ctx, verbs.Path{Peer: to.ip, PeerQP: answers.Number()}, verbs.ConnConfig{}))
	require.NoError(from.t, answers.Pair(ctx, verbs.Path{Peer: from.ip, PeerQP: asks.Number()}, verbs.ConnConfig{}))
	return asks, answers
}

// These run in the hub's virtual time, so they do not depend on the machine.
func TestTheLineIsKeptFullAndNoMore(t *testing.T) {
	for _, rate := range []float64{100e9, 10e9} {
		for _, op := range []verbs.Op{verbs.OpWrite, verbs.OpRead} {
			const count = 8
			p := connected(t, soft.Config{LineRate: rate}, verbs.ConnConfig{})
			p.Filter = nil
			start := p.Now()
			for range count {
				p.client.send(verbs.SendRequest{Op: op, Local: p.client.span(0, 1<<20), Remote: p.server.region.Remote(0)})
				p.server.send(verbs.SendRequest{Op: op, Local: p.server.span(0, 1<<20), Remote: p.client.region.Remote(0)})
			}
			for range count {
				require.Equal(t, verbs.StatusSuccess, p.client.next().Status)
				require.Equal(t, verbs.StatusSuccess, p.server.next().Status)
			}
			require.InDelta(t, 0.975, count<<20*8/(p.Now()-start).Seconds()/rate, 0.007, "%v bits a second, Op %d", rate, op)
			require.Zero(t, p.client.Counters().Resent)
		}
	}
}

func TestQPsShareTheLineEvenly(t *testing.T) {
	const qps = 64
	p := newPair(t, soft.Config{})
	var all []verbs.QP
	for range qps {
		q, _ := pairByHand(p.client, p.server, verbs.RC)
		all = append(all, q)
	}
	for _, q := range all {
		require.NoError(t, q.PostSend(verbs.SendRequest{Op: verbs.OpWrite, Local: p.client.span(0, 1<<20), Remote: p.server.region.Remote(0)}))
	}
	p.wire = nil
	p.Run(time.Millisecond)
	shares := map[uint32]int{}
	for _, packet := range p.wire {
		if packet.SrcIP == clientIP {
			shares[packet.DestQP]++
		}
	}
	require.Len(t, shares, qps)
	for _, packets := range shares {
		require.InDelta(t, 47, packets, 1)
	}
	require.Zero(t, p.client.Counters().Resent, "a QP that waits for its turn has not timed out")
}

// narrowLink has room for a frame only now and then.
type narrowLink struct {
	*memlink.Port
	tries int
}

func (l *narrowLink) Send(frame []byte) error {
	if l.tries++; l.tries%10 == 0 {
		return errors.New("full")
	}
	return l.Port.Send(frame)
}

func TestAFullLinkLosesNoUCPacket(t *testing.T) {
	hub := memlink.New(1)
	from := newEnd(t, &narrowLink{Port: hub.NewPort()}, soft.Config{IP: clientIP})
	to := newEnd(t, hub.NewPort(), soft.Config{IP: serverIP})
	from.qp, to.qp = pairByHand(from, to, verbs.UC)
	to.receive(0, 1<<20)
	from.send(verbs.SendRequest{Op: verbs.OpSend, Local: from.span(0, 1<<20)})
	require.Equal(t, 1<<20, to.next().Length)
	require.NotZero(t, from.Counters().Dropped.Unsent)
}

func TestBadLineRates(t *testing.T) {
	for _, rate := range []float64{-1, 100, math.NaN()} {
		_, err := soft.NewUDP(soft.Config{LineRate: rate})
		require.ErrorIs(t, err, verbs.ErrInvalid)
	}
}

func TestAQPPairedByHandIgnoresTheConnectionManager(t *testing.T) {
	p := newPair(t, soft.Config{})
	p.client.qp, p.server.qp = pairByHand(p.client, p.server, verbs.RC)
	for _, message := range []roce.Message{&roce.DREQ{RemoteQPN: p.server.qp.Number()}, new(roce.REJ), &roce.REQ{QPN: p.client.qp.Number()}} {
		p.inject(p.forged(0, 0).CMPacket(1, message))
		require.NoError(t, p.server.qp.Err())
	}
}

func TestADestinationThatDoesNotAnswer(t *testing.T) {
	p := newPair(t, soft.Config{})
	_, err := p.client.domain.NewDestination(t.Context(), serverIP.Next(), 2, 0)
	require.ErrorIs(t, err, verbs.ErrUnreachable)
	require.Equal(t, p.Slow(4*time.Second), p.Now())
}
