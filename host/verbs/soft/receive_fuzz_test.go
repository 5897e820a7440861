package soft_test

import (
	"bytes"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/host/verbs/soft"
)

const fuzzGuard, fuzzRegion = 1024, 1024

// fuzzed is a pair with a QP of each transport, whose regions have guards on both sides.
type fuzzed struct {
	*pair
	clients, servers [3]verbs.QP
}

func newFuzzed(t testing.TB) *fuzzed {
	p := &fuzzed{pair: newPair(t, soft.Config{PathMTU: 256})}
	c, s := p.client, p.server
	for _, e := range []*end{c, s} {
		require.NoError(t, e.region.Close())
		e.memory = make([]byte, 2*fuzzGuard+fuzzRegion)
		e.region = must(e.domain.Register(e.memory[fuzzGuard:][:fuzzRegion], verbs.RemoteWrite|verbs.RemoteRead|verbs.RemoteAtomic))
		copy(e.memory[fuzzGuard:], bytes.Repeat([]byte{0xa5}, fuzzRegion))
	}
	must(p.dial(verbs.ConnConfig{}))
	p.answer = func(verbs.Request) {}
	p.clients[verbs.RC], p.servers[verbs.RC] = c.qp, s.qp
	p.clients[verbs.UC], p.servers[verbs.UC] = pairByHand(c, s, verbs.UC)
	p.clients[verbs.UD], p.servers[verbs.UD] = c.newQPOf(verbs.UD), s.newQPOf(verbs.UD)
	for _, q := range p.servers {
		require.NoError(t, q.PostReceive(verbs.ReceiveRequest{Local: s.span(0, 300)}))
	}
	return p
}

// post has from ask for op, at the end of the region of to.
func (p *fuzzed) post(from, to *end, q verbs.QP, op verbs.Op) {
	r := verbs.SendRequest{ID: 1, Op: op, Local: from.span(0, 300), Remote: to.region.Remote(fuzzRegion - 304), Operand: 1}
	if op == verbs.OpFetchAdd || op == verbs.OpCompareSwap {
		r.Local.Length = 8
	}
	require.NoError(from.t, q.PostSend(r))
}

var fuzzOps = []verbs.Op{verbs.OpSend, verbs.OpWrite, verbs.OpRead, verbs.OpFetchAdd, verbs.OpCompareSwap}

// FuzzReceive delivers two frames while a request of the server's waits for its answer.
func FuzzReceive(f *testing.F) {
	seed := func(first int, act func(*fuzzed)) {
		p := newFuzzed(f)
		p.wire = nil
		act(p)
		p.Run(2 * rtt)
		frames := [][]byte{nil, nil, nil}
		for i, packet := range p.wire[:min(len(p.wire), 3)] {
			frames[i] = packet.Append(nil)
		}
		f.Add(frames[0], frames[1], uint8(first))
		f.Add(frames[1], frames[2], uint8(first))
	}
	for i, op := range fuzzOps {
		seed(i, func(p *fuzzed) { p.post(p.client, p.server, p.clients[verbs.RC], op) })
		seed(i, func(p *fuzzed) { p.post(p.server, p.client, p.servers[verbs.RC], op) })
		if op == verbs.OpSend || op == verbs.OpWrite {
			seed(i, func(p *fuzzed) { p.post(p.client, p.server, p.clients[verbs.UC], op) })
		}
	}
	seed(0, func(p *fuzzed) {
		to := must(p.client.domain.NewDestination(f.Context(), serverIP, p.servers[verbs.UD].Number(), 0))
		require.NoError(f, p.clients[verbs.UD].PostSend(verbs.SendRequest{Op: verbs.OpSend, Local: p.client.span(0, 9), To: to}))
	})
	seed(0, func(p *fuzzed) { p.client.qp.Disconnect() })
	connecting := newFuzzed(f).wire
	f.Add(connecting[0].Append(nil), connecting[1].Append(nil), uint8(0))

	f.Fuzz(func(t *testing.T, first, second []byte, op uint8) {
		p := newFuzzed(t)
		p.client.receive(0, 300)
		p.post(p.server, p.client, p.server.qp, fuzzOps[int(op)%len(fuzzOps)])
		for _, frame := range [][]byte{bytes.Clone(first), bytes.Clone(second)} {
			_ = roce.SetICRC(frame) // or nearly every mutation would stop at the ICRC
			p.Inject(frame)
		}
		p.runSlow(10 * time.Second)
		for p.server.next().ID != 1 { // the request must end one way or another
		}
		for _, e := range []*end{p.client, p.server} {
			require.Equal(t, make([]byte, fuzzGuard), e.memory[:fuzzGuard])
			require.Equal(t, make([]byte, fuzzGuard), e.memory[fuzzGuard+fuzzRegion:])
		}
	})
}
