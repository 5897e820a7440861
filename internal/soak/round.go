package soak

import (
	"slices"

	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/internal/rig"
)

const (
	roundMessages = 64
	roundBytes    = 64 << 10
	queueDepth    = 16 // of a core with VERBS
)

// A round is messages that both ends post together, and that are judged together.
type round struct {
	*user
	board, host *end
}

// An end is the board's or the host's part in a round.
type end struct {
	*user
	name    string
	onBoard bool
	arena   *arena // nil on a core without VERBS
	peer    *end

	requests []*message
	word     span     // that its atomics work on
	values   []uint64 // which that holds in turn
	expected []*message
	buffers  []span // for the first of those. The rest go to the stream

	completed, filled          int // of requests and buffers
	received                   int // messages
	failed, receivesHaveFailed bool
}

func (u *user) plan() *round {
	r := &round{u, &end{user: u, name: "the board", onBoard: true, arena: u.boardArena}, &end{user: u, name: "the host", arena: u.hostArena}}
	r.board.peer, r.host.peer = r.host, r.board
	longest := 1024 << u.IntN(5)
	if !u.world.verbs {
		// Keep to the QP's space, as docs/native-api.md asks. The board takes SENDs at 4 bytes a cycle.
		r.board.plan(roundMessages, longest, min(u.logic.Space(u.index), roundBytes))
		r.host.plan(u.IntN(4), longest/8, roundBytes)
	} else {
		longest = [...]int{verbs.RC: longest >> (4 * u.IntN(2)), verbs.UC: min(longest, 4096), verbs.UD: u.mtu}[u.transport]
		r.board.plan(queueDepth-1, longest, roundBytes/3)
		r.host.plan(queueDepth-1, longest, roundBytes/3)
	}
	r.board.planReceives(longest)
	r.host.planReceives(longest)
	return r
}

func (e *end) plan(messages, longest, space int) {
	for len(e.requests) < messages {
		size := length(e.Rand, longest)
		if space -= max(256, (size+255)&^255); space < 256 {
			break
		}
		v := e.pickVerb()
		v.plan(e, e.noise(size))
		e.requests[len(e.requests)-1].cell = v.cell(e.transport, e.name)
	}
	if n := len(e.requests); n > 0 {
		e.requests[n-1].signaled = true
	}
}

// planReceives gives each of the peer's messages that needs one a buffer. After a loss, any may get any.
func (e *end) planReceives(longest int) {
	e.expected = slices.DeleteFunc(slices.Clone(e.peer.requests), func(m *message) bool { return !m.needsReceive() })
	buffered := len(e.expected)
	if e.arena == nil {
		buffered = 0
	} else if e.onBoard {
		buffered = min(buffered, e.IntN(2*buffered+1))
	}
	for _, m := range e.expected[:buffered] {
		size := e.IntN(2) * e.IntN(100)
		if e.transport != verbs.RC {
			size = longest
		} else if m.Op == verbs.OpSend {
			size += len(m.data)
		}
		e.buffers = append(e.buffers, e.arena.place(e.Rand, size))
	}
}

// post starts the round. Now and then an end of an RC connection is late with its receives, which draws RNR NAKs.
func (r *round) post() {
	r.logic.SetRecvPosted(r.index, false)
	var late []func()
	for _, post := range []func(){r.postHostReceives, r.postBoardReceives} {
		if r.transport == verbs.RC && oneIn(r.Rand, 20) {
			late = append(late, post)
		} else {
			post()
		}
	}
	r.postRequests()
	for _, post := range late {
		r.sleep(between(r.Rand, 0, slowSecond/10))
		post()
	}
}

var opcodes = map[verbs.Op]rig.Opcode{
	verbs.OpWrite: rig.Write, verbs.OpSend: rig.Send, verbs.OpRead: rig.Read, verbs.OpCompareSwap: rig.CompareSwap, verbs.OpFetchAdd: rig.FetchAdd,
}

func (r *round) postRequests() {
	if r.wasReset() {
		return
	}
	for i, m := range r.board.requests {
		at := m.remote.remote()
		request := rig.Request{
			QP: r.index, Opcode: opcodes[m.Op], Length: uint32(len(m.data)), Address: at.Address, RKey: at.RKey, Immediate: m.Immediate,
			ID: uint16(i), Signaled: m.signaled, Solicited: m.solicited, More: i+1 < len(r.board.requests) && oneIn(r.Rand, 2),
			Fence: m.Fence, Memory: m.local.arena != nil, LocalAddress: r.address + uint64(m.local.offset), Compare: m.Compare, Swap: m.Operand,
		}
		if m.HasImmediate {
			request.Opcode++
		}
		if !request.Memory && !m.fetches() {
			request.Payload = m.data
		}
		if r.transport == verbs.UD {
			request = request.To(r.ip, r.mac[:], r.qp.Number(), r.qkey)
		}
		r.logic.post(request)
	}
	for _, m := range r.host.requests {
		request := m.SendRequest
		request.Local, request.Remote, request.To = r.hostSpan(m.local), m.remote.remote(), r.destination
		r.posted(r.qp.PostSend(request))
	}
}

func (r *round) postHostReceives() {
	for i, s := range r.host.buffers {
		r.posted(r.qp.PostReceive(verbs.ReceiveRequest{ID: uint64(i + 1), Local: r.hostSpan(s)}))
	}
}

func (r *round) postBoardReceives() {
	if len(r.board.buffers) > 0 && !r.wasReset() {
		for i, s := range r.board.buffers {
			r.logic.PostReceive(rig.Buffer{QP: r.index, ID: uint16(i + 1), Address: r.address + uint64(s.offset), Length: uint32(s.length)})
		}
		r.settle()
	}
	r.logic.SetRecvPosted(r.index, true)
}

func (r *round) hostSpan(s span) verbs.Span {
	return verbs.Span{Region: r.region, Offset: s.offset, Length: s.length}
}

// posted lets a QP that has ended refuse work.
func (r *round) posted(err error) { r.check(err == nil || r.qp.Err() != nil, "%v", err) }

// whole reports whether all that was planned has happened.
func (r *round) whole() bool {
	r.poll()
	return r.sent() && r.board.landed() && r.host.landed()
}

func (r *round) sent() bool {
	return r.board.completed == len(r.board.requests) && r.host.completed == len(r.host.requests) && !r.board.failed && !r.host.failed
}

// landed reports whether the peer has all of the end's messages.
func (e *end) landed() bool {
	return !slices.ContainsFunc(e.requests, func(m *message) bool { return !m.landed() })
}
