// Package conformance tests providers against what package verbs promises. [Run] covers connections
// and objects, in one process. [RunVerbs] covers what crosses the wire, between any two processes.
// [RunForged] covers the packets that no provider sends. All suit a simulation's clock.
package conformance

import (
	"context"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/host/verbs"
)

// Host is a provider and its address.
type Host struct {
	Provider verbs.Provider
	Addr     netip.Addr
	// ACKTimeout is for the QPs that RunVerbs pairs by hand. Soft-RoCE waits it out after many a loss.
	ACKTimeout time.Duration
	// Allocates excuses the provider from the case that its data path allocates nothing.
	Allocates bool
}

const (
	port       = 7471
	depth      = 16
	memorySize = 256 << 10
	timeLimit  = 2 * time.Minute // of real time, for each case of Run and each wait of RunVerbs
)

// Run tests connections from client to server, which may be the same.
func Run(t *testing.T, client, server Host) {
	all := [][]testCase{connectionCases, transferCases, objectCases, manualCases}
	if !client.Allocates && !server.Allocates {
		all = append(all, allocationCases)
	}
	for _, cases := range all {
		for _, c := range cases {
			t.Run(c.name, func(t *testing.T) {
				ctx, cancel := context.WithTimeout(t.Context(), timeLimit)
				defer cancel()
				p := &pair{ctx: ctx, t: t, client: newEnd(ctx, t, client), server: newEnd(ctx, t, server)}
				p.listener, p.addr = must(p.server.domain.Listen(port))(t), netip.AddrPortFrom(server.Addr, port)
				c.run(t, p)
			})
		}
	}
}

type testCase struct {
	name string
	run  func(*testing.T, *pair)
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		require.NoError(t, err)
		return value
	}
}

func errOf[T any](_ T, err error) error { return err }

// end is one side of a connection.
type end struct {
	Host
	ctx    context.Context
	t      *testing.T
	domain verbs.Domain
	cq     verbs.CQ
	qp     verbs.QP
	memory []byte
	region verbs.Region
}

func newEnd(ctx context.Context, t *testing.T, h Host) *end {
	e := &end{Host: h, ctx: ctx, t: t}
	e.domain = must(h.Provider.Open(ctx, h.Addr))(t)
	t.Cleanup(func() { require.NoError(t, e.domain.Close()) })
	e.memory = must(e.domain.Allocate(memorySize))(t)
	e.region = must(e.domain.Register(e.memory, verbs.RemoteWrite))(t)
	e.cq = must(e.domain.NewCQ(64 * depth))(t)
	e.qp = e.newQP(e.cq)
	return e
}

func (e *end) newQP(cq verbs.CQ) verbs.QP {
	return must(e.domain.NewQP(verbs.QPConfig{SendCQ: cq, ReceiveCQ: cq, SendDepth: depth, ReceiveDepth: depth}))(e.t)
}

func (e *end) span(offset, length int) verbs.Span {
	return verbs.Span{Region: e.region, Offset: offset, Length: length}
}

func (e *end) send(r verbs.SendRequest) {
	e.t.Helper()
	require.NoError(e.t, e.qp.PostSend(r))
}

func (e *end) receive(id uint64, span verbs.Span) {
	e.t.Helper()
	require.NoError(e.t, e.qp.PostReceive(verbs.ReceiveRequest{ID: id, Local: span}))
}

func (e *end) next() verbs.Completion {
	e.t.Helper()
	var batch [1]verbs.Completion
	require.NoError(e.t, e.cq.Wait(e.ctx))
	require.Equal(e.t, 1, must(e.cq.Poll(batch[:]))(e.t))
	return batch[0]
}

// expect checks the next completion, as far as it is valid.
func (e *end) expect(want verbs.Completion) {
	e.t.Helper()
	want.QP = e.qp.Number()
	require.Equal(e.t, want, valid(e.next()))
}

// valid clears the fields of a completion that mean nothing.
func valid(c verbs.Completion) verbs.Completion {
	if c.Status != verbs.StatusSuccess {
		return verbs.Completion{ID: c.ID, QP: c.QP, Status: c.Status}
	}
	if c.Op != verbs.OpReceive && c.Op != verbs.OpReceiveWrite {
		c.Length = 0
	}
	return c
}

type pair struct {
	ctx            context.Context
	t              *testing.T
	client, server *end
	listener       verbs.Listener
	addr           netip.AddrPort
}

// dial connects the client, and has answer deal with its request meanwhile.
func (p *pair) dial(ctx context.Context, config verbs.ConnConfig, answer func(verbs.Request)) (reply []byte, err error) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		reply, err = p.client.qp.Connect(ctx, p.addr, config)
	}()
	answer(must(p.listener.Next(p.ctx))(p.t))
	<-done
	return reply, err
}

func (p *pair) connectWith(client, server verbs.ConnConfig) {
	must(p.dial(p.ctx, client, func(r verbs.Request) { require.NoError(p.t, r.Accept(p.server.qp, server)) }))(p.t)
}

func (p *pair) connect() { p.connectWith(verbs.ConnConfig{}, verbs.ConnConfig{}) }

// soon returns a context for a wait that is expected to time out.
func (p *pair) soon() context.Context {
	ctx, cancel := context.WithCancel(p.ctx)
	clock := p.client.Provider.Clock()
	timer := clock.NewTimer(cancel)
	timer.Reset(clock.Slow(30 * time.Millisecond))
	p.t.Cleanup(func() { timer.Stop() })
	return ctx
}

// rest lets a little time pass.
func (p *pair) rest() {
	require.Error(p.t, p.client.Provider.Clock().Wait(p.soon(), nil))
	require.NoError(p.t, p.ctx.Err())
}
