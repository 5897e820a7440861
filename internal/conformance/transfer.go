package conformance

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/host/verbs"
)

func fill(b []byte) { _, _ = rand.NewChaCha8([32]byte{1}).Read(b) } // it cannot fail

// assertOnly checks that memory holds data at offset and zeros elsewhere, and clears it.
func assertOnly(t *testing.T, memory []byte, offset int, data []byte) {
	t.Helper()
	want := make([]byte, len(memory))
	copy(want[offset:], data)
	assert.True(t, bytes.Equal(want, memory), "memory does not hold just the %d bytes at %d", len(data), offset)
	clear(memory)
}

var transferCases = []testCase{
	{"WRITEs complete in order, and a SEND makes them visible", func(t *testing.T, p *pair) {
		const size = 5000
		p.server.receive(1, verbs.Span{})
		p.connect()
		fill(p.client.memory)
		for i := range depth - 1 {
			p.client.send(verbs.SendRequest{
				ID: uint64(i), Op: verbs.OpWrite, Local: p.client.span(i*size, size), Remote: p.server.region.Remote(i * size),
			})
		}
		p.client.send(verbs.SendRequest{ID: depth, Op: verbs.OpSend})
		p.server.expect(verbs.Completion{ID: 1, Op: verbs.OpReceive})
		assertOnly(t, p.server.memory, 0, p.client.memory[:(depth-1)*size])
		for i := range uint64(depth - 1) {
			p.client.expect(verbs.Completion{ID: i, Op: verbs.OpWrite})
		}
		p.client.expect(verbs.Completion{ID: depth, Op: verbs.OpSend})
	}},
	{"a SEND waits for a receive", func(t *testing.T, p *pair) {
		p.connect()
		p.client.send(verbs.SendRequest{ID: 1, Op: verbs.OpSend})
		require.Error(t, p.client.cq.Wait(p.soon()))
		p.server.receive(2, verbs.Span{})
		p.server.expect(verbs.Completion{ID: 2, Op: verbs.OpReceive})
		p.client.expect(verbs.Completion{ID: 1, Op: verbs.OpSend})
	}},
	{"the receiver limits that wait", func(t *testing.T, p *pair) {
		p.connectWith(verbs.ConnConfig{}, verbs.ConnConfig{RNRRetries: 2, RNRDelay: 20 * time.Millisecond})
		clock := p.client.Provider.Clock()
		start := clock.Now()
		p.client.send(verbs.SendRequest{ID: 1, Op: verbs.OpSend})
		p.client.expect(verbs.Completion{ID: 1, Status: verbs.StatusRNRRetryExceeded})
		assert.ErrorIs(t, p.client.qp.Err(), verbs.StatusRNRRetryExceeded)
		assert.GreaterOrEqual(t, clock.Now()-start, clock.Slow(30*time.Millisecond))
	}},
	{"full queues say so", func(t *testing.T, p *pair) {
		p.connect()
		for name, post := range map[string]func() error{
			"send":    func() error { return p.client.qp.PostSend(verbs.SendRequest{Op: verbs.OpSend}) },
			"receive": func() error { return p.client.qp.PostReceive(verbs.ReceiveRequest{}) },
		} {
			posted := 0
			for posted < 16*depth && post() == nil {
				posted++
			}
			assert.GreaterOrEqual(t, posted, depth, name)
			assert.ErrorIs(t, post(), verbs.ErrQueueFull, name)
		}
	}},
	{"a bad request changes nothing", func(t *testing.T, p *pair) {
		p.connect()
		c := p.client
		closed := must(c.domain.Register(c.memory, verbs.LocalWrite))(t)
		require.NoError(t, closed.Close())
		for _, span := range []verbs.Span{
			{Length: 1}, c.span(-1, 1), c.span(0, -1), c.span(memorySize, 1), p.server.span(0, 1), {Region: closed, Length: 1},
		} {
			assert.ErrorIs(t, c.qp.PostSend(verbs.SendRequest{Op: verbs.OpSend, Local: span}), verbs.ErrInvalid)
			assert.ErrorIs(t, c.qp.PostReceive(verbs.ReceiveRequest{Local: span}), verbs.ErrInvalid)
		}
		readOnly := verbs.Span{Region: must(c.domain.Register(c.memory, verbs.RemoteRead))(t), Length: 1}
		assert.ErrorIs(t, c.qp.PostReceive(verbs.ReceiveRequest{Local: readOnly}), verbs.ErrInvalid)
		for i, r := range []verbs.SendRequest{
			{}, {Op: verbs.OpReceive}, {Op: verbs.OpFetchAdd + 1}, {Op: verbs.OpRead, Local: readOnly}, {Op: verbs.OpRead, HasImmediate: true},
			{Op: verbs.OpFetchAdd}, {Op: verbs.OpCompareSwap, Local: c.span(0, 9)},
		} {
			assert.ErrorIs(t, c.qp.PostSend(r), verbs.ErrInvalid, i)
		}
		c.send(verbs.SendRequest{ID: 1, Op: verbs.OpWrite, Local: readOnly, Remote: p.server.region.Remote(0)})
		c.expect(verbs.Completion{ID: 1, Op: verbs.OpWrite})
	}},
	{"a refused WRITE ends both QPs, and says why", refusedWrite},
}

var allocationCases = []testCase{
	{"the data path allocates nothing", func(t *testing.T, p *pair) {
		p.connect()
		var failure error
		batch, wake := make([]verbs.Completion, 4), make(chan struct{}, 1)
		clock := p.server.Provider.Clock()
		note := func(err error) { failure = errors.Join(failure, err) }
		assert.Zero(t, testing.AllocsPerRun(100, func() {
			p.server.cq.Notify(wake)
			for _, err := range [...]error{
				p.server.qp.PostReceive(verbs.ReceiveRequest{Local: p.server.span(0, 64)}),
				p.client.qp.PostSend(verbs.SendRequest{Op: verbs.OpSend, Local: p.client.span(0, 64)}),
				clock.Wait(p.ctx, wake), errOf(p.server.cq.Poll(batch)),
				p.client.cq.Wait(p.ctx), errOf(p.client.cq.Poll(batch)),
			} {
				if err != nil {
					note(err)
				}
			}
		}))
		assert.NoError(t, failure)
	}},
}

func refusedWrite(t *testing.T, p *pair) {
	p.client.receive(3, verbs.Span{})
	p.server.receive(1, verbs.Span{})
	p.connect()
	fill(p.client.memory)
	p.client.send(verbs.SendRequest{ID: 2, Op: verbs.OpWrite, Local: p.client.span(0, 8), Remote: p.server.region.Remote(memorySize - 7)})
	statuses := map[uint64]verbs.Status{}
	for range 2 {
		done := p.client.next()
		statuses[done.ID] = done.Status
	}
	assert.Equal(t, map[uint64]verbs.Status{2: verbs.StatusRemoteAccess, 3: verbs.StatusFlushed}, statuses)
	assert.ErrorIs(t, p.client.qp.Err(), verbs.StatusRemoteAccess)
	assert.NotEqual(t, verbs.StatusSuccess, p.server.next().Status)
	assert.Error(t, p.server.qp.Err())
	assertOnly(t, p.server.memory, 0, nil)
}
