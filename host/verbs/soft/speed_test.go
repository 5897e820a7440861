package soft_test

import (
	"bytes"
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/host/verbs/soft"
)

// mover returns a function that carries out one request, and allocates nothing itself.
func mover(t testing.TB, p *pair, transport verbs.Transport, r verbs.SendRequest) func() {
	c, s, done := p.client, p.server, make([]verbs.Completion, 1)
	p.Filter, p.AfterEvent = nil, nil
	if transport == verbs.UD {
		c.qp, s.qp = c.newQPOf(transport), s.newQPOf(transport)
		r.To = must(c.domain.NewDestination(t.Context(), serverIP, s.qp.Number(), 0))
	} else {
		c.qp, s.qp = pairByHand(c, s, transport)
	}
	succeeds := func(e *end) bool {
		return e.cq.Wait(context.Background()) == nil && must(e.cq.Poll(done)) == 1 && done[0].Status == verbs.StatusSuccess
	}
	return func() {
		isSend := r.Op == verbs.OpSend
		if isSend && s.qp.PostReceive(verbs.ReceiveRequest{Local: s.span(0, r.Local.Length)}) != nil ||
			c.qp.PostSend(r) != nil || !succeeds(c) || isSend && !succeeds(s) {
			t.Fatal("the request failed")
		}
	}
}

func TestPacketsAllocateNothing(t *testing.T) {
	for _, c := range []struct {
		transport verbs.Transport
		op        verbs.Op
		size      int
	}{
		{verbs.RC, verbs.OpSend, 1 << 20}, {verbs.RC, verbs.OpWrite, 1 << 20}, {verbs.RC, verbs.OpRead, 1 << 20},
		{verbs.RC, verbs.OpFetchAdd, 8}, {verbs.RC, verbs.OpCompareSwap, 8}, {verbs.UC, verbs.OpSend, 1 << 20}, {verbs.UD, verbs.OpSend, 4096},
	} {
		p := newPair(t, soft.Config{})
		r := verbs.SendRequest{Op: c.op, Local: p.client.span(0, c.size), Remote: p.server.region.Remote(0)}
		require.Zero(t, testing.AllocsPerRun(5, mover(t, p, c.transport, r)), "%+v", c)
	}
}

var bulkOps = map[string]verbs.Op{"WRITE": verbs.OpWrite, "READ": verbs.OpRead}

// BenchmarkRC counts the work of both ends and of the hub, on one core.
func BenchmarkRC(b *testing.B) {
	for name, op := range bulkOps {
		b.Run(name, func(b *testing.B) {
			p := newPair(b, soft.Config{})
			move := mover(b, p, verbs.RC, verbs.SendRequest{Op: op, Local: p.client.span(0, 1<<20), Remote: p.server.region.Remote(0)})
			b.SetBytes(1 << 20)
			b.ReportAllocs()
			for b.Loop() {
				move()
			}
		})
	}
}

// BenchmarkLargestMessage takes 2 GiB of memory, and half the PSNs that there are. Its source is
// untouched pages, but for a mark in each MiB.
func BenchmarkLargestMessage(b *testing.B) {
	const size = 1 << 31
	for name, op := range bulkOps {
		b.Run(name, func(b *testing.B) {
			p := newPair(b, soft.Config{PathMTU: 256})
			for _, e := range []*end{p.client, p.server} {
				e.memory = must(e.domain.Allocate(size))
				e.region = must(e.domain.Register(e.memory, verbs.RemoteWrite|verbs.RemoteRead))
			}
			source, target := p.client.memory, p.server.memory
			if op == verbs.OpRead {
				source, target = target, source
			}
			for at := size - 1; at > 0; at -= 1 << 20 {
				source[at] = byte(1 + at>>20%255)
			}
			move := mover(b, p, verbs.RC, verbs.SendRequest{Op: op, Local: p.client.span(0, size), Remote: p.server.region.Remote(0)})
			b.SetBytes(size)
			for b.Loop() {
				move()
			}
			require.True(b, bytes.Equal(source, target))
		})
	}
}
