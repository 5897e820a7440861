package conformance

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/host/verbs"
)

type kind struct {
	name      string
	op        verbs.Op
	immediate bool
}

// kinds is the verbs that move a message. UD has the first two, and UC the first four.
var kinds = []kind{
	{"SEND", verbs.OpSend, false}, {"SEND with immediate", verbs.OpSend, true},
	{"WRITE", verbs.OpWrite, false}, {"WRITE with immediate", verbs.OpWrite, true},
	{"READ", verbs.OpRead, false},
}

// cell is a case on new contents of memory.
func (b *bench) cell(t *testing.T, name string, run func(*testing.T)) {
	// A failure leaves work on the QPs, so nothing after it would mean much.
	if !t.Run(name, func(t *testing.T) {
		b.refill(t)
		run(t)
	}) {
		t.FailNow()
	}
}

func (b *bench) messageCells(t *testing.T, c channel, kinds []kind) {
	sizes := []int{0, 1, 3, 63, 64, 257, b.mtu - 1, b.mtu, b.mtu + 1, 2 * b.mtu, 3*b.mtu + 5, 33*b.mtu + 2}
	if c.transport == verbs.UD {
		sizes = slices.DeleteFunc(sizes, func(size int) bool { return size > b.mtu })
	}
	for _, k := range kinds {
		b.cell(t, k.name, func(t *testing.T) {
			s, l := c.script(), new(layout)
			for i, size := range sizes {
				s.add(l.place(step{op: k.op, immediate: k.immediate, size: size, slack: i % 3 * 5}))
			}
			// The very ends of both regions. The first step has their starts.
			end := memorySize - guard - 9
			play(t, s.add(step{op: k.op, immediate: k.immediate, here: end, there: end, size: 9}, barrier))
		})
	}
}

func reliableCells(t *testing.T, b *bench) {
	c := b.pair(t, verbs.RC, verbs.ConnConfig{})
	b.messageCells(t, c, kinds)
	b.cell(t, "compare-and-swap", func(t *testing.T) {
		s, l := c.script(), new(layout)
		for _, difference := range []uint64{0, 1, 1 << 31, 1 << 32, 1 << 63, 0} {
			swap := l.place(step{op: verbs.OpCompareSwap, operand: 0x0102030405060708 + difference})
			swap.compare = le.Uint64(b.to.bytes(swap.there, 8)) ^ difference
			s.add(swap)
		}
		play(t, s.add(barrier))
	})
	b.cell(t, "fetch-and-add", func(t *testing.T) {
		s, l := c.script(), new(layout)
		for _, operand := range []uint64{0, 1, 1<<32 - 1, 1 << 63, 1<<64 - 1, 0x0102030405060708} {
			s.add(l.place(step{op: verbs.OpFetchAdd, operand: operand}))
		}
		const lastWord = memorySize - guard - 8
		play(t, s.add(step{op: verbs.OpFetchAdd, here: lastWord, there: lastWord, size: 8, operand: 5}, barrier))
	})
	b.cell(t, "each atomic runs once", func(t *testing.T) {
		for round := range 5 {
			s := c.script()
			for i := range batch - 1 {
				add := step{op: verbs.OpFetchAdd, here: guard + 9*(round*batch+i), there: 4096, size: 8, operand: 1}
				if i%4 == 3 {
					add.op, add.compare, add.operand = verbs.OpCompareSwap, le.Uint64(b.to.bytes(4096, 8)), uint64(i)<<40
				}
				s.add(add)
			}
			play(t, s.add(barrier))
		}
	})
	b.cell(t, "many READs are outstanding", func(t *testing.T) {
		s, l := c.script(), new(layout)
		for i := range batch {
			s.add(l.place(step{op: verbs.OpRead, size: 1 + i*b.mtu/11}))
		}
		play(t, s)
	})
	b.cell(t, "a READ sees the WRITE before it, and not the fenced one after", func(t *testing.T) {
		size, l := 17*b.mtu+1, new(layout)
		before, read, after := l.place(step{op: verbs.OpWrite, size: size}), l.place(step{op: verbs.OpRead, size: size}),
			l.place(step{op: verbs.OpWrite, size: size, fence: true})
		read.there, after.there = before.there, before.there
		play(t, c.script(before, read, after, barrier))
	})
	b.cell(t, "an empty READ or WRITE needs no key", func(t *testing.T) {
		s := c.script(step{op: verbs.OpRead, here: guard}, step{op: verbs.OpWrite, here: guard}, barrier)
		s.sends[0].Remote, s.sends[1].Remote = verbs.Remote{}, verbs.Remote{}
		play(t, s)
	})
	b.cell(t, "all verbs in both directions at once", func(t *testing.T) { b.mixed(t, c, 4) })
}

// mixed plays rounds of every RC verb, both ways.
func (b *bench) mixed(t *testing.T, c channel, rounds int) {
	t.Helper()
	scripts, l := []*script{c.script(), c.reversed().script()}, new(layout)
	for _, s := range scripts {
		for round := range rounds {
			for i, k := range kinds {
				s.add(l.place(step{op: k.op, immediate: k.immediate, size: 1 + (round+i)%4*b.mtu*3/4}))
			}
			swap := l.place(step{op: verbs.OpCompareSwap, operand: 7})
			swap.compare = le.Uint64(s.to.bytes(swap.there, 8))
			s.add(swap, l.place(step{op: verbs.OpFetchAdd, operand: 9}))
		}
		s.add(barrier)
		l.here = max(l.here, l.there)
		l.there = l.here
	}
	play(t, scripts...)
}

func managedCells(t *testing.T, b *bench) {
	b.cell(t, "all verbs in both directions at once", func(t *testing.T) {
		b.mixed(t, b.connect(t, verbs.ConnConfig{}, verbs.ConnConfig{}), 1)
	})
	b.cell(t, "each end reads no deeper than the other offers", func(t *testing.T) {
		c := b.connect(t, verbs.ConnConfig{PeerReads: -1}, verbs.ConnConfig{PeerReads: 1})
		s, l := c.script(), new(layout)
		for range 3 {
			s.add(l.place(step{op: verbs.OpRead, size: b.mtu + 1}), l.place(step{op: verbs.OpFetchAdd, operand: 1}))
		}
		play(t, s.add(barrier))
		c.reversed().refuses(t, step{op: verbs.OpRead, here: guard, there: guard, size: 8})
	})
}

// refuses checks that the requester's PostSend finds a step invalid.
func (c channel) refuses(t *testing.T, s step) {
	t.Helper()
	require.Equal(t, posted{Invalid: true}, postWork(t, c.from.side, posting{c.from.name, sendQueue, []work{c.script().send(s)}}))
}

func ucCells(t *testing.T, b *bench) {
	c := b.pair(t, verbs.UC, verbs.ConnConfig{})
	b.messageCells(t, c, kinds[:4])
	b.cell(t, "a refused WRITE is dropped, and the QP carries on", func(t *testing.T) {
		s := c.script()
		for _, there := range []int{guard - 1, memorySize - guard - 2*b.mtu} {
			s.addDropped(s.send(step{op: verbs.OpWrite, here: guard, there: there, size: 2*b.mtu + 1}))
		}
		wrongKey := s.send(step{op: verbs.OpWrite, immediate: true, here: guard, there: guard, size: 8})
		wrongKey.Remote.RKey ^= 1
		s.addDropped(wrongKey)
		play(t, s.add(step{op: verbs.OpSend, here: 5000, there: 6001, size: b.mtu + 7}))
	})
	b.cell(t, "READ and atomics are invalid", func(t *testing.T) {
		c.refuses(t, step{op: verbs.OpRead, here: guard, there: guard, size: 8})
		c.refuses(t, step{op: verbs.OpFetchAdd, here: guard, there: guard, size: 8})
	})
	b.cell(t, "a SEND that is too long ends the responder's QP", func(t *testing.T) {
		c, buffer := b.pair(t, verbs.UC, verbs.ConnConfig{}), work{Offset: 50_000, Length: 7}
		send := c.script().send(step{op: verbs.OpSend, here: guard, size: 8})
		c.to.post(t, receiveQueue, buffer)
		c.from.post(t, sendQueue, send)
		c.from.expect(t, sendQueue, verbs.Completion{ID: send.ID, Op: send.Op})
		status := c.to.collect(t, receiveQueue, 1)[0].Status
		require.True(t, slices.ContainsFunc(b.to.tooLong(), func(o outcome) bool { return o.receive == status }), status)
		require.True(t, hasEnded(t, b.to, c.to.name), "the responder's QP carries on")
		copy(b.to.bytes(buffer.Offset, buffer.Length), readMemory(t, b.to, none{})[buffer.Offset:]) // what fits may be there
		b.verify(t)
	})
}

// addDropped appends work that completes at the requester and has no effect.
func (s *script) addDropped(w work) {
	s.sends, s.sent = append(s.sends, w), append(s.sent, verbs.Completion{ID: w.ID, Op: w.Op})
}

func udCells(t *testing.T, b *bench) {
	c := b.pair(t, verbs.UD, verbs.ConnConfig{})
	b.messageCells(t, c, kinds[:2])
	b.cell(t, "one QP serves several", func(t *testing.T) {
		other, l := b.pair(t, verbs.UD, verbs.ConnConfig{}), new(layout)
		for _, c := range []channel{{verbs.UD, c.from, other.to}, {verbs.UD, other.from, c.to}, c} {
			play(t, c.script(l.place(step{op: verbs.OpSend, size: 100})))
		}
	})
	b.cell(t, "the wrong Q_Key or too many bytes are dropped, and the QP carries on", func(t *testing.T) {
		s := c.script()
		wrongKey := s.send(step{op: verbs.OpSend, here: guard, size: 30})
		wrongKey.Address.QKey++
		s.addDropped(wrongKey)
		s.addDropped(s.send(step{op: verbs.OpSend, here: guard, size: 31}))
		play(t, s.add(step{op: verbs.OpSend, here: 500, there: 601, size: 20, slack: 10}))
	})
	b.cell(t, "a WRITE or a datagram over the MTU is invalid", func(t *testing.T) {
		c.refuses(t, step{op: verbs.OpWrite, here: guard, there: guard, size: 8})
		c.refuses(t, step{op: verbs.OpSend, here: guard, size: b.from.PathMTU + 1})
	})
}

func large(op verbs.Op) func(*testing.T, *bench) {
	return func(t *testing.T, b *bench) {
		c := b.pair(t, verbs.RC, verbs.ConnConfig{})
		b.refill(t)
		play(t, c.script(step{op: op, here: guard + 3, there: guard + 61, size: largeSize}, barrier))
	}
}
