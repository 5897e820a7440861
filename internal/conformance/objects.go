package conformance

import (
	"context"
	"os"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/host/verbs"
)

var objectCases = []testCase{
	{"a domain describes itself and checks its arguments", func(t *testing.T, p *pair) {
		c, d := p.client, p.client.domain
		assert.NotEmpty(t, d.Device().Name)
		assert.GreaterOrEqual(t, d.Device().NUMANode, -1)
		assert.Contains(t, []int{256, 512, 1024, 2048, 4096}, d.Device().PathMTU)
		assertOnly(t, c.memory, 0, nil)
		assert.Equal(t, memorySize, c.region.Len())
		assert.Equal(t, c.region.Remote(0).Address+9, c.region.Remote(9).Address)
		for i, err := range []error{
			errOf(d.Register(nil, 0)), errOf(d.Register(c.memory, 1<<9)), errOf(d.NewCQ(0)), errOf(d.NewCQ(1 << 30)),
			errOf(d.Allocate(0)), errOf(d.Allocate(-1)), errOf(d.NewQP(verbs.QPConfig{SendCQ: c.cq})),
			errOf(d.NewQP(verbs.QPConfig{SendCQ: c.cq, ReceiveCQ: c.cq, Transport: verbs.UD + 1})),
			errOf(d.NewQP(verbs.QPConfig{SendCQ: c.cq, ReceiveCQ: c.cq, Transport: verbs.UD, QKey: 1 << 31})),
			errOf(d.NewQP(verbs.QPConfig{SendCQ: c.cq, ReceiveCQ: p.server.cq})),
			errOf(d.NewQP(verbs.QPConfig{SendCQ: c.cq, ReceiveCQ: c.cq, SendDepth: -1})),
			errOf(d.NewQP(verbs.QPConfig{SendCQ: c.cq, ReceiveCQ: c.cq, ReceiveDepth: 1 << 30})),
		} {
			assert.ErrorIs(t, err, verbs.ErrInvalid, i)
		}
	}},
	{"all may be closed twice, and is then of no use", func(t *testing.T, p *pair) {
		p.connect()
		s := p.server
		require.NoError(t, s.domain.Close())
		for _, closer := range []interface{ Close() error }{s.qp, s.cq, s.region, p.listener, s.domain} {
			assert.NoError(t, closer.Close())
		}
		for i, err := range []error{
			errOf(s.domain.Register(s.memory, 0)), errOf(s.domain.NewCQ(1)), errOf(s.domain.Listen(port)),
			errOf(s.domain.NewQP(verbs.QPConfig{SendCQ: s.cq, ReceiveCQ: s.cq})), errOf(s.cq.Poll(make([]verbs.Completion, 1))),
			errOf(s.domain.Allocate(1)), errOf(s.domain.NewDestination(p.ctx, p.client.Addr, 2, 0)),
			s.cq.Wait(p.ctx), s.qp.Err(), s.qp.PostReceive(verbs.ReceiveRequest{}), errOf(p.listener.Next(p.ctx)),
		} {
			assert.ErrorIs(t, err, os.ErrClosed, i)
		}
	}},
	{"waits end with their context", func(t *testing.T, p *pair) {
		assert.Zero(t, must(p.client.cq.Poll(make([]verbs.Completion, 1)))(t))
		assert.ErrorIs(t, p.client.cq.Wait(p.soon()), context.Canceled)
		assert.ErrorIs(t, errOf(p.listener.Next(p.soon())), context.Canceled)
	}},
	{"waits end with Close", func(t *testing.T, p *pair) {
		var wg sync.WaitGroup
		for range 2 {
			wg.Go(func() { assert.ErrorIs(t, p.server.cq.Wait(p.ctx), verbs.ErrClosed) })
			wg.Go(func() { assert.ErrorIs(t, errOf(p.listener.Next(p.ctx)), verbs.ErrClosed) })
		}
		p.rest() // it must hold whether they wait by now or not
		assert.NoError(t, p.server.domain.Close())
		wg.Wait()
	}},
	{"Notify sends once, and only to the latest channel", func(t *testing.T, p *pair) {
		p.connect()
		s, clock := p.server, p.server.Provider.Clock()
		deliver := func(id uint64) {
			s.receive(id, verbs.Span{})
			p.client.send(verbs.SendRequest{Op: verbs.OpSend})
			p.client.expect(verbs.Completion{Op: verbs.OpSend})
		}
		replaced, wake := make(chan struct{}, 1), make(chan struct{}, 1)
		s.cq.Notify(replaced)
		s.cq.Notify(wake)
		require.Error(t, clock.Wait(p.soon(), wake), "there is nothing to report")
		deliver(1)
		require.NoError(t, clock.Wait(p.ctx, wake))
		deliver(2)
		require.Error(t, clock.Wait(p.soon(), wake), "the notice is spent")
		s.cq.Notify(wake)
		require.NoError(t, clock.Wait(p.ctx, wake), "there is something to report already")
		assert.Empty(t, replaced)
		s.expect(verbs.Completion{ID: 1, Op: verbs.OpReceive})
		s.expect(verbs.Completion{ID: 2, Op: verbs.OpReceive})
	}},
	{"a CQ that overflows says so", func(t *testing.T, p *pair) {
		s := p.server
		s.cq = must(s.domain.NewCQ(1))(t)
		s.qp = s.newQP(s.cq)
		for range depth {
			s.receive(0, verbs.Span{})
		}
		s.qp.Disconnect()
		var err error
		for err == nil {
			p.rest()
			err = errOf(s.cq.Poll(make([]verbs.Completion, 1)))
		}
		assert.ErrorIs(t, err, verbs.ErrOverrun)
	}},
	{"goroutines may share a QP", func(t *testing.T, p *pair) {
		p.connect()
		c := p.client
		var wg sync.WaitGroup
		for id := range uint64(depth) {
			wg.Go(func() {
				assert.NoError(t, c.qp.PostSend(verbs.SendRequest{ID: id, Op: verbs.OpWrite, Local: c.span(0, 8), Remote: p.server.region.Remote(0)}))
			})
		}
		seen := map[uint64]bool{}
		for range depth {
			done := c.next()
			require.Equal(t, verbs.StatusSuccess, done.Status)
			seen[done.ID] = true
		}
		wg.Wait()
		assert.Len(t, seen, depth)
	}},
}
