package conformance

import (
	"bytes"
	"context"
	"errors"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/host/verbs"
)

func padded(text string, size int) []byte {
	return append([]byte(text), make([]byte, size-len(text))...)
}

var connectionCases = []testCase{
	{"private data goes both ways", func(t *testing.T, p *pair) {
		full := bytes.Repeat([]byte{0xa5}, verbs.MaxAcceptData)
		reply := must(p.dial(p.ctx, verbs.ConnConfig{PrivateData: []byte("hello")}, func(r verbs.Request) {
			assert.Equal(t, padded("hello", verbs.MaxConnectData), r.PrivateData())
			assert.Equal(t, p.client.Addr, r.Peer().Addr())
			assert.Contains(t, []int{256, 512, 1024, 2048, 4096}, r.PathMTU())
			assert.ErrorIs(t, r.Accept(p.server.qp, verbs.ConnConfig{PrivateData: append(full, 0)}), verbs.ErrInvalid)
			require.NoError(t, r.Accept(p.server.qp, verbs.ConnConfig{PrivateData: full}))
			assert.ErrorIs(t, r.Reject(nil), verbs.ErrInvalid, "a second answer")
		}))(t)
		assert.Equal(t, full, reply)
		assert.NoError(t, p.client.qp.Err())
		assert.ErrorIs(t, errOf(p.client.qp.Connect(p.ctx, p.addr, verbs.ConnConfig{})), verbs.ErrInvalid, "a second connection")
	}},
	{"a bad argument leaves the QP usable", func(t *testing.T, p *pair) {
		for _, config := range []verbs.ConnConfig{{PrivateData: make([]byte, verbs.MaxConnectData+1)}, {Timeout: -1}, {Retries: 8}, {Reads: 256}} {
			assert.ErrorIs(t, errOf(p.client.qp.Connect(p.ctx, p.addr, config)), verbs.ErrInvalid)
		}
		assert.ErrorIs(t, errOf(p.client.qp.Connect(p.ctx, netip.AddrPort{}, verbs.ConnConfig{})), verbs.ErrInvalid)
		assert.ErrorIs(t, p.client.qp.PostSend(verbs.SendRequest{Op: verbs.OpSend}), verbs.ErrInvalid, "not connected")
		p.connect()
	}},
	{"a refusal carries its data and ends the QP", func(t *testing.T, p *pair) {
		p.client.receive(1, verbs.Span{})
		_, err := p.dial(p.ctx, verbs.ConnConfig{}, func(r verbs.Request) { require.NoError(t, r.Reject([]byte("no"))) })
		reject, ok := errors.AsType[*verbs.RejectError](err)
		require.True(t, ok, err)
		assert.Equal(t, &verbs.RejectError{Reason: verbs.ReasonConsumer, PrivateData: padded("no", verbs.MaxRejectData)}, reject)
		assert.ErrorIs(t, p.client.qp.Err(), verbs.ReasonConsumer)
		p.client.expect(verbs.Completion{ID: 1, Status: verbs.StatusFlushed})
	}},
	{"a port without a listener refuses", func(t *testing.T, p *pair) {
		_, err := p.client.qp.Connect(p.ctx, netip.AddrPortFrom(p.addr.Addr(), port+1), verbs.ConnConfig{})
		assert.ErrorIs(t, err, verbs.ReasonInvalidService)
	}},
	{"closing a listener refuses its requests and frees its port", func(t *testing.T, p *pair) {
		assert.ErrorIs(t, errOf(p.server.domain.Listen(port)), verbs.ErrInvalid)
		assert.ErrorIs(t, errOf(p.server.domain.Listen(0)), verbs.ErrInvalid)
		_, err := p.dial(p.ctx, verbs.ConnConfig{}, func(r verbs.Request) {
			require.NoError(t, p.listener.Close())
			assert.ErrorIs(t, r.Accept(p.server.qp, verbs.ConnConfig{}), verbs.ErrClosed)
		})
		assert.ErrorIs(t, err, verbs.ReasonConsumer)
		assert.ErrorIs(t, errOf(p.listener.Next(p.ctx)), verbs.ErrClosed)
		assert.NoError(t, errOf(p.server.domain.Listen(port)))
	}},
	{"Connect ends with its context", func(t *testing.T, p *pair) {
		ctx, cancel := context.WithCancel(p.ctx)
		defer cancel()
		assert.ErrorIs(t, errOf(p.dial(ctx, verbs.ConnConfig{}, func(verbs.Request) { cancel() })), context.Canceled)
		assert.Error(t, p.client.qp.Err())
	}},
	{"Connect ends when its QP is closed", func(t *testing.T, p *pair) {
		_, err := p.dial(p.ctx, verbs.ConnConfig{}, func(verbs.Request) { assert.NoError(t, p.client.qp.Close()) })
		assert.ErrorIs(t, err, verbs.ErrClosed)
	}},
	{"Connect gives up without an answer", func(t *testing.T, p *pair) {
		// That is over before a repeated request could draw a plea for more time.
		_, err := p.client.qp.Connect(p.ctx, p.addr, verbs.ConnConfig{Timeout: 20 * time.Millisecond})
		assert.ErrorIs(t, err, verbs.ErrUnreachable)
	}},
	{"the passive side may send at once", func(t *testing.T, p *pair) {
		p.client.receive(1, p.client.span(0, 8))
		copy(p.server.memory, "early")
		must(p.dial(p.ctx, verbs.ConnConfig{}, func(r verbs.Request) {
			require.NoError(t, r.Accept(p.server.qp, verbs.ConnConfig{}))
			p.server.send(verbs.SendRequest{ID: 2, Op: verbs.OpSend, Local: p.server.span(0, 5)})
		}))(t)
		p.client.expect(verbs.Completion{ID: 1, Op: verbs.OpReceive, Length: 5})
		p.server.expect(verbs.Completion{ID: 2, Op: verbs.OpSend})
		assert.Equal(t, "early", string(p.client.memory[:5]))
	}},
	{"the client disconnects", func(t *testing.T, p *pair) { disconnect(t, p, p.client, p.server) }},
	{"the server disconnects", func(t *testing.T, p *pair) { disconnect(t, p, p.server, p.client) }},
	{"the passive side may disconnect at once", func(t *testing.T, p *pair) {
		p.client.receive(1, verbs.Span{})
		// Connect may succeed or fail, depending on how soon the client hears.
		_, _ = p.dial(p.ctx, verbs.ConnConfig{}, func(r verbs.Request) {
			require.NoError(t, r.Accept(p.server.qp, verbs.ConnConfig{}))
			p.server.qp.Disconnect()
		})
		p.client.expect(verbs.Completion{ID: 1, Status: verbs.StatusFlushed})
		assert.Error(t, p.client.qp.Err())
	}},
	{"closing a domain tells the peer", func(t *testing.T, p *pair) {
		p.server.receive(1, verbs.Span{})
		p.connect()
		require.NoError(t, p.client.domain.Close())
		p.server.expect(verbs.Completion{ID: 1, Status: verbs.StatusFlushed})
		assert.ErrorIs(t, p.server.qp.Err(), verbs.ErrDisconnected)
	}},
}

func disconnect(t *testing.T, p *pair, leaves, stays *end) {
	for id := range uint64(3) {
		leaves.receive(id, verbs.Span{})
		stays.receive(id, verbs.Span{})
	}
	p.connect()
	leaves.qp.Disconnect()
	for id := range uint64(3) {
		leaves.expect(verbs.Completion{ID: id, Status: verbs.StatusFlushed})
		stays.expect(verbs.Completion{ID: id, Status: verbs.StatusFlushed})
	}
	assert.ErrorIs(t, leaves.qp.Err(), verbs.ErrClosed)
	assert.ErrorIs(t, stays.qp.Err(), verbs.ErrDisconnected)
	assert.ErrorIs(t, stays.qp.PostSend(verbs.SendRequest{Op: verbs.OpSend}), verbs.ErrDisconnected)
	assert.ErrorIs(t, leaves.qp.PostReceive(verbs.ReceiveRequest{}), verbs.ErrClosed)
}
