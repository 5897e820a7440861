package conformance

import (
	"encoding/binary"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/host/verbs"
)

// Cases is a set of the groups of [RunVerbs].
type Cases uint

const (
	// RC is every verb over RC. It alone allows for a link that loses packets.
	RC Cases = 1 << iota
	// Unreliable is every verb over UC and UD, and the messages that those must drop.
	Unreliable
	// BadInput is the RC requests that a responder must refuse.
	BadInput
	// LargeWrite, LargeRead and LargeSend each move 16 MiB, and allocate that at each end.
	LargeWrite
	LargeRead
	LargeSend

	// Table is all but the large messages.
	Table = RC | Unreliable | BadInput
	// Large is those.
	Large = LargeWrite | LargeRead | LargeSend
)

const (
	guard      = 64 // bytes before and after each region
	batch      = 32 // the depth of each queue
	qkey       = 0x1badcafe
	largeSize  = 16 << 20
	everyRight = verbs.RemoteWrite | verbs.RemoteRead | verbs.RemoteAtomic
)

var le = binary.LittleEndian

// RunVerbs tests every verb between two ends, with each as the requester in turn. It checks every
// completion, and after each step every byte of both memories.
func RunVerbs(t *testing.T, a, b End, cases Cases) {
	RunOneWay(t, a, b, cases)
	RunOneWay(t, b, a, cases)
}

// RunOneWay is half of RunVerbs, which is enough for two ends that are alike.
func RunOneWay(t *testing.T, requester, responder End, cases Cases) {
	from, to := &side{end: requester}, &side{end: responder}
	from.identity, to.identity = identify(t, from, none{}), identify(t, to, none{})
	t.Run(from.Name+" to "+to.Name, func(t *testing.T) {
		for _, g := range []struct {
			in   Cases
			name string
			size int
			run  func(*testing.T, *bench)
		}{
			{RC, "RC", memorySize, reliableCells},
			{RC, "RC by the CM", memorySize, managedCells},
			{Unreliable, "UC", memorySize, ucCells},
			{Unreliable, "UD", memorySize, udCells},
			{BadInput, "bad input", memorySize, badInput},
			{LargeWrite, "16 MiB WRITE", largeSize + 4096, large(verbs.OpWrite)},
			{LargeRead, "16 MiB READ", largeSize + 4096, large(verbs.OpRead)},
			{LargeSend, "16 MiB SEND", largeSize + 4096, large(verbs.OpSend)},
		} {
			if cases&g.in != 0 {
				t.Run(g.name, func(t *testing.T) {
					g.run(t, &bench{from: from.open(t, g.size), to: to.open(t, g.size), mtu: min(from.PathMTU, to.PathMTU)})
				})
			}
		}
	})
}

// side is an end, and what its memory should hold.
type side struct {
	identity
	end    End
	model  [][]byte
	region window
}

func (s side) open(t *testing.T, size int) *side {
	t.Cleanup(func() { closeAll(t, &s, none{}) })
	s.addDomain(t, size)
	s.region = register(t, &s, window{Access: everyRight})
	return &s
}

func (s *side) addDomain(t *testing.T, size int) {
	openDomain(t, s, size)
	s.model = append(s.model, make([]byte, size))
}

func (s *side) bytes(offset, length int) []byte { return s.model[0][offset:][:length] }

func (s *side) verify(t *testing.T) {
	t.Helper()
	if sumMemory(t, s, none{}) == checksum(s.model) {
		return
	}
	got, want := readMemory(t, s, none{}), slices.Concat(s.model...)
	for i := range want {
		if end := min(i+16, len(want)); got[i] != want[i] {
			require.Failf(t, "wrong memory", "at offset %d, %v has % x and should have % x", i, s.identity, got[i:end], want[i:end])
		}
	}
	require.Fail(t, "wrong memory", "that of %v came right only after its completions", s.identity)
}

// bench is a requester and a responder.
type bench struct {
	from, to *side
	mtu      int
	fills    uint64
	pairs    uint32
}

// refill gives both memories new contents, so that nothing is right by being left over.
func (b *bench) refill(t *testing.T) {
	for _, s := range []*side{b.from, b.to} {
		b.fills++
		fillMemory(t, s, b.fills)
		scramble(s.model, b.fills)
	}
}

func (b *bench) verify(t *testing.T) {
	t.Helper()
	b.from.verify(t)
	b.to.verify(t)
}

// qp is a side's queue pair.
type qp struct {
	*side
	name qpName
}

func (q qp) post(t *testing.T, to queue, list ...work) {
	t.Helper()
	require.Equal(t, posted{Count: len(list)}, postWork(t, q.side, posting{q.name, to, list}))
}

func (q qp) collect(t *testing.T, from queue, count int) []verbs.Completion {
	t.Helper()
	return collect(t, q.side, collecting{q.name, from, count})
}

func (q qp) expect(t *testing.T, from queue, want ...verbs.Completion) {
	t.Helper()
	for i := range want {
		want[i].QP = q.name.Number
	}
	if len(want) > 0 {
		require.Equal(t, want, q.collect(t, from, len(want)), "the completions of %v", q.identity)
	}
}

// channel is a QP on each side.
type channel struct {
	transport verbs.Transport
	from, to  qp
}

func (c channel) reversed() channel { return channel{c.transport, c.to, c.from} }

func (b *bench) newChannel(t *testing.T, transport verbs.Transport) channel {
	open := func(s *side) qp {
		q := qp{s, makeQP(t, s, transport)}
		t.Cleanup(func() { closeQP(t, s, q.name) })
		return q
	}
	return channel{transport, open(b.from), open(b.to)}
}

// pair makes a channel by hand, whose PSNs soon wrap. config is for both ends.
func (b *bench) pair(t *testing.T, transport verbs.Transport, config verbs.ConnConfig) channel {
	c := b.newChannel(t, transport)
	if transport != verbs.UD {
		b.pairs++
		there, back := 1<<24-b.pairs, 1<<24-40-b.pairs
		pairQP(t, b.from, joining{c.from.name, verbs.Path{
			Peer: b.to.Addr, PeerQP: c.to.name.Number, SendPSN: there, ReceivePSN: back, PathMTU: b.mtu,
		}, config})
		pairQP(t, b.to, joining{c.to.name, verbs.Path{
			Peer: b.from.Addr, PeerQP: c.from.name.Number, SendPSN: back, ReceivePSN: there, PathMTU: b.mtu,
		}, config})
	}
	return c
}

// connect makes a channel through the connection manager. The requester is the active side.
func (b *bench) connect(t *testing.T, active, passive verbs.ConnConfig) channel {
	c := b.newChannel(t, verbs.RC)
	active.Timeout, passive.Timeout = timeLimit, timeLimit
	beginAccept(t, b.to, joining{QP: c.to.name, Config: passive})
	connectQP(t, b.from, joining{c.from.name, verbs.Path{Peer: b.to.Addr}, active})
	endAccept(t, b.to, none{})
	return c
}
