package coretest

import (
	"slices"

	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/internal/rig"
	"github.com/sluice-rdma/sluice/internal/wire"
)

// The statuses of completions, and the reasons in closed events: see docs/native-api.md.
const (
	statusSuccess, statusLocalError, statusFlushed      = 0, 2, 5
	statusInvalidRequest, statusAccess, statusOperation = 9, 10, 11
	statusRetryExceeded, statusRNRRetryExceeded         = 12, 13
	byPeer, byUser, byRejection, byTimeout, byTransport = 1, 2, 3, 4, 5
)

var (
	oneSlot = wire.Request{Slots: 1}
	opcodes = []rig.Opcode{rig.Write, rig.WriteWithImmediate, rig.Send, rig.SendWithImmediate}
)

// work returns a signaled request for QP 0, with all else at random.
func (b *bench) work(opcode rig.Opcode, size int) rig.Request {
	return rig.Request{
		Opcode: opcode, Payload: b.bytes(size), Address: b.rand.Uint64(), RKey: b.rand.Uint32(), Immediate: b.rand.Uint32(),
		ID: uint16(b.rand.Uint32()), Signaled: true, Solicited: b.rand.IntN(2) == 0,
	}
}

func (b *bench) post(requests ...rig.Request) []rig.Request {
	for _, r := range requests {
		b.pins.Native.Post(r)
	}
	return requests
}

// postWrites posts n WRITEs of one packet each.
func (b *bench) postWrites(n int) (requests []rig.Request) {
	for range n {
		requests = append(requests, b.post(b.work(rig.Write, 1+b.rand.IntN(256)))...)
	}
	return requests
}

func awaitLog[T any](b *bench, what string, n int, log func() []T) []T {
	b.t.Helper()
	b.until(what, 50*soon, func() bool { return len(log()) >= n })
	return log()
}

func (b *bench) awaitReceives(n int) []rig.Receive {
	b.t.Helper()
	return awaitLog(b, "the SENDs are received", n, b.pins.Native.Receives)
}

func (b *bench) awaitCompletions(n int) []rig.Completion {
	b.t.Helper()
	return awaitLog(b, "the requests complete", n, b.pins.Native.Completions)
}

// requireEvents waits for the events so far to be of exactly these kinds, and returns the last.
func (b *bench) requireEvents(kinds ...rig.EventKind) rig.Event {
	b.t.Helper()
	events := awaitLog(b, "the events come", len(kinds), b.pins.Native.Events)
	var got []rig.EventKind
	for _, e := range events {
		got = append(got, e.Kind)
	}
	require.Equal(b.t, kinds, got)
	return events[len(events)-1]
}

// requireFailure waits for the only connection to end in a transport error, and returns that event.
func (b *bench) requireFailure(status uint32) rig.Event {
	b.t.Helper()
	closed := b.requireEvents(rig.Requested, rig.Established, rig.Closed)
	require.Equal(b.t, status<<8|byTransport, closed.Word)
	return closed
}

// requireStatuses waits for the completions so far to be exactly one for each request, in order.
func (b *bench) requireStatuses(requests []rig.Request, statuses ...uint8) {
	b.t.Helper()
	completions := b.awaitCompletions(len(requests))
	require.Len(b.t, completions, len(requests))
	for i, c := range completions {
		require.Equal(b.t, []any{requests[i].QP, requests[i].ID, statuses[i]}, []any{c.QP, c.ID, c.Status}, "completion %d", i)
	}
}

func (b *bench) requireSuccess(requests []rig.Request) {
	b.t.Helper()
	signaled := slices.DeleteFunc(slices.Clone(requests), func(r rig.Request) bool { return !r.Signaled })
	b.requireStatuses(signaled, make([]uint8, len(signaled))...)
}

// cut returns the packets that must carry a request, less the fields that depend on the connection.
func cut(r rig.Request, mtu int) (packets []roce.Transport) {
	isWrite := r.Opcode == rig.Write || r.Opcode == rig.WriteWithImmediate
	for at := 0; at == 0 || at < len(r.Payload); at += mtu {
		p := roce.Transport{Payload: r.Payload[at:min(at+mtu, len(r.Payload))]}
		first, last := at == 0, at+mtu >= len(r.Payload)
		switch {
		case first && last:
			p.Opcode = roce.SendOnly
		case last:
			p.Opcode = roce.SendLast
		case !first:
			p.Opcode = roce.SendMiddle
		}
		if last && (r.Opcode == rig.WriteWithImmediate || r.Opcode == rig.SendWithImmediate) {
			p.Opcode, p.Immediate = p.Opcode+1, r.Immediate
		}
		if isWrite {
			p.Opcode += roce.WriteFirst
		}
		if isWrite && first {
			p.RETH = roce.RETH{Address: r.Address, RKey: r.RKey, Length: uint32(len(r.Payload))}
		}
		p.Solicited, p.AckReq = last && r.Solicited && r.Opcode != rig.Write, last && !r.More
		packets = append(packets, p)
	}
	return packets
}

func (p *peer) packetsFor(requests []rig.Request) (packets []roce.Transport) {
	for _, r := range requests {
		packets = append(packets, cut(r, p.req.MTU.Bytes())...)
	}
	return packets
}

// requireCarried checks that the peer has taken exactly these requests.
func (p *peer) requireCarried(requests []rig.Request) {
	p.b.t.Helper()
	want := p.packetsFor(requests)
	require.Equal(p.b.t, len(want), len(p.taken), "packets")
	p.requireStartOf(want)
}

func (p *peer) requireStartOf(want []roce.Transport) {
	p.b.t.Helper()
	require.LessOrEqual(p.b.t, len(p.taken), len(want), "packets")
	for i, got := range p.taken {
		w := want[i]
		require.Equal(p.b.t, []any{w.Opcode, w.Solicited, w.RETH, w.Immediate, string(w.Payload)},
			[]any{got.Opcode, got.Solicited, got.RETH, got.Immediate, string(got.Payload)}, "packet %d", i)
		require.True(p.b.t, got.AckReq || !w.AckReq, "packet %d asks for no ACK", i)
	}
}

// sentPSN returns the PSN of the board's nth packet on this connection, from 0.
func (p *peer) sentPSN(n int) uint32 { return psnAfter(p.req.StartingPSN, n) }
