package conformance

import (
	"context"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/host/verbs"
)

// switchTo replaces the end's QP.
func (e *end) switchTo(transport verbs.Transport) {
	require.NoError(e.t, e.qp.Close())
	e.qp = must(e.domain.NewQP(verbs.QPConfig{
		Transport: transport, QKey: qkey, SendCQ: e.cq, ReceiveCQ: e.cq, SendDepth: depth, ReceiveDepth: depth,
	}))(e.t)
}

func (e *end) path() verbs.Path { return verbs.Path{Peer: e.Addr, PeerQP: e.qp.Number(), PathMTU: 256} }

// nobody is an address on the hosts' subnet that neither has.
func (p *pair) nobody() netip.Addr {
	ip := p.server.Addr.As4()
	ip[3] ^= 0x40
	return netip.AddrFrom4(ip)
}

// manualCases are about the QPs that the connection manager has no part in.
var manualCases = []testCase{
	{"a bad argument leaves a QP fit to pair", func(t *testing.T, p *pair) {
		c := p.client
		for i, spoil := range []func(*verbs.Path){
			func(p *verbs.Path) { p.Peer = netip.Addr{} }, func(p *verbs.Path) { p.Peer = netip.IPv6Loopback() },
			func(p *verbs.Path) { p.PeerQP = 1 }, func(p *verbs.Path) { p.PeerQP = 1 << 24 },
			func(p *verbs.Path) { p.SendPSN = 1 << 24 }, func(p *verbs.Path) { p.ReceivePSN = 1 << 24 },
			func(p *verbs.Path) { p.PathMTU = 1000 }, func(p *verbs.Path) { p.PathMTU = 2 * c.domain.Device().PathMTU },
		} {
			path := p.server.path()
			spoil(&path)
			assert.ErrorIs(t, c.qp.Pair(p.ctx, path, verbs.ConnConfig{}), verbs.ErrInvalid, i)
		}
		require.NoError(t, c.qp.Pair(p.ctx, p.server.path(), verbs.ConnConfig{Reads: -1}))
		assert.ErrorIs(t, c.qp.Pair(p.ctx, p.server.path(), verbs.ConnConfig{}), verbs.ErrInvalid, "a second connection")
		assert.ErrorIs(t, c.qp.PostSend(verbs.SendRequest{Op: verbs.OpRead}), verbs.ErrInvalid, "no read depth")
	}},
	{"a paired QP ends without a word to its peer", func(t *testing.T, p *pair) {
		c, s := p.client, p.server
		require.NoError(t, c.qp.Pair(p.ctx, s.path(), verbs.ConnConfig{}))
		require.NoError(t, s.qp.Pair(p.ctx, c.path(), verbs.ConnConfig{ACKTimeout: 20 * time.Millisecond, Retries: 1}))
		c.receive(1, verbs.Span{})
		c.qp.Disconnect()
		c.expect(verbs.Completion{ID: 1, Status: verbs.StatusFlushed})
		p.rest()
		s.send(verbs.SendRequest{ID: 2, Op: verbs.OpRead})
		s.expect(verbs.Completion{ID: 2, Status: verbs.StatusRetryExceeded})
	}},
	{"a wait for ARP ends with its context", func(t *testing.T, p *pair) {
		c := p.client
		assert.ErrorIs(t, errOf(c.domain.NewDestination(p.soon(), p.nobody(), 2, qkey)), context.Canceled)
		assert.ErrorIs(t, c.qp.Pair(p.soon(), verbs.Path{Peer: p.nobody(), PeerQP: 2}, verbs.ConnConfig{}), context.Canceled)
		assert.Error(t, c.qp.Err())
	}},
	{"Pair gives up without an answer to ARP", func(t *testing.T, p *pair) {
		err := p.client.qp.Pair(p.ctx, verbs.Path{Peer: p.nobody(), PeerQP: 2}, verbs.ConnConfig{Timeout: 20 * time.Millisecond})
		assert.ErrorIs(t, err, verbs.ErrUnreachable)
	}},
	{"the connection manager takes only RC", func(t *testing.T, p *pair) {
		for _, transport := range []verbs.Transport{verbs.UC, verbs.UD} {
			p.client.switchTo(transport)
			assert.ErrorIs(t, errOf(p.client.qp.Connect(p.ctx, p.addr, verbs.ConnConfig{})), verbs.ErrInvalid)
		}
		assert.ErrorIs(t, p.client.qp.Pair(p.ctx, p.server.path(), verbs.ConnConfig{}), verbs.ErrInvalid)
	}},
	{"a datagram needs an open destination of its own domain", func(t *testing.T, p *pair) {
		c, s := p.client, p.server
		require.NoError(t, p.listener.Close())
		c.switchTo(verbs.UD)
		s.switchTo(verbs.UD)
		assert.ErrorIs(t, errOf(c.domain.NewDestination(p.ctx, netip.Addr{}, 2, qkey)), verbs.ErrInvalid)
		assert.ErrorIs(t, errOf(c.domain.NewDestination(p.ctx, s.Addr, 1, qkey)), verbs.ErrInvalid)
		to := must(c.domain.NewDestination(p.ctx, s.Addr, s.qp.Number(), qkey))(t)
		assert.ErrorIs(t, c.qp.PostSend(verbs.SendRequest{Op: verbs.OpSend}), verbs.ErrInvalid)
		assert.ErrorIs(t, s.qp.PostSend(verbs.SendRequest{Op: verbs.OpSend, To: to}), verbs.ErrInvalid)
		for id := range uint64(2*depth + 1) { // each queue goes round
			s.receive(id, verbs.Span{})
			c.send(verbs.SendRequest{ID: id, Op: verbs.OpSend, To: to})
			c.expect(verbs.Completion{ID: id, Op: verbs.OpSend})
			s.expect(verbs.Completion{ID: id, Op: verbs.OpReceive, Source: c.Addr, SourceQP: c.qp.Number()})
		}
		require.NoError(t, to.Close())
		assert.NoError(t, to.Close())
		assert.ErrorIs(t, c.qp.PostSend(verbs.SendRequest{Op: verbs.OpSend, To: to}), verbs.ErrInvalid)
	}},
}
