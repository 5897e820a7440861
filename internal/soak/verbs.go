package soak

import (
	"bytes"

	"github.com/sluice-rdma/sluice/host/verbs"
)

// A message is a work request of either end, with what must come of it.
type message struct {
	verbs.SendRequest        // less what says where its bytes are
	data              []byte // its payload or its result
	local, remote     span

	signaled, solicited bool
	succeeded, received bool
	cell                string // its name in the Tally, unless it is the first of a pair
}

func (m *message) fetches() bool { return m.Op != verbs.OpSend && m.Op != verbs.OpWrite }

func (m *message) needsReceive() bool { return m.Op == verbs.OpSend || m.HasImmediate }

// landed reports whether the peer has what the message takes there.
func (m *message) landed() bool {
	return (m.received || !m.needsReceive()) && (m.Op != verbs.OpWrite || bytes.Equal(m.remote.bytes(), m.data))
}

// A verb is a kind of message, or a pair whose order matters. A new one needs a line in the table.
type verb struct {
	name   string
	weight int
	least  verbs.Transport // the least reliable that has it
	basic  bool            // a core without VERBS can request it
	plan   func(from *end, payload []byte)
}

var verbTable = []verb{
	{"WRITE", 5, verbs.UC, true, func(e *end, p []byte) { e.write(p) }},
	{"WRITE with immediate", 3, verbs.UC, true, func(e *end, p []byte) { e.addImmediate(e.write(p)) }},
	{"SEND", 3, verbs.UD, true, func(e *end, p []byte) { e.add(verbs.OpSend, p) }},
	{"SEND with immediate", 3, verbs.UD, true, func(e *end, p []byte) { e.addImmediate(e.add(verbs.OpSend, p)) }},
	{"READ", 5, verbs.RC, false, func(e *end, p []byte) { e.read(p) }},
	{"compare-and-swap", 3, verbs.RC, false, func(e *end, _ []byte) { e.atomic(verbs.OpCompareSwap) }},
	{"fetch-and-add", 3, verbs.RC, false, func(e *end, _ []byte) { e.atomic(verbs.OpFetchAdd) }},
	{"WRITE, read back", 1, verbs.RC, false, (*end).writeAndReadBack},
	{"READ, with a fenced WRITE over its source", 1, verbs.RC, false, (*end).readAndOverwrite},
}

var transportNames = [...]string{verbs.RC: "RC", verbs.UC: "UC", verbs.UD: "UD"}

// cell is the name in a Tally of a verb's requests that succeeded.
func (v *verb) cell(transport verbs.Transport, from string) string {
	return "from " + from + ": " + transportNames[transport] + " " + v.name
}

func (e *end) pickVerb() *verb {
	for {
		v := &verbTable[e.IntN(len(verbTable))]
		possible := e.world.verbs || v.basic && (e.onBoard || v.least == verbs.UD)
		if possible && e.transport <= v.least && e.IntN(5) < v.weight {
			return v
		}
	}
}

// add appends a request. The board takes a third of its payload and results as streams.
func (e *end) add(op verbs.Op, data []byte) *message {
	m := &message{data: data, signaled: !e.onBoard || oneIn(e.Rand, 2), solicited: oneIn(e.Rand, 2)}
	m.ID, m.Op, m.Fence = uint64(len(e.requests)), op, e.world.verbs && e.transport == verbs.RC && oneIn(e.Rand, 12)
	if !e.onBoard || e.world.verbs && !oneIn(e.Rand, 3) {
		if m.local = e.arena.place(e.Rand, len(data)); !m.fetches() {
			m.local.fill(data)
		}
	}
	e.requests = append(e.requests, m)
	return m
}

func (e *end) addImmediate(m *message) { m.HasImmediate, m.Immediate = true, e.Uint32() }

func (e *end) write(payload []byte) *message {
	m := e.add(verbs.OpWrite, payload)
	m.remote = e.peer.arena.place(e.Rand, len(payload)).allow(payload)
	return m
}

func (e *end) read(data []byte) *message {
	m := e.add(verbs.OpRead, data)
	m.remote = e.peer.arena.place(e.Rand, len(data)).fill(data)
	return m
}

func (e *end) writeAndReadBack(payload []byte) {
	target := e.write(payload).remote
	e.add(verbs.OpRead, payload).remote = target
}

func (e *end) readAndOverwrite(data []byte) {
	source, payload := e.read(data).remote, e.noise(len(data))
	m := e.add(verbs.OpWrite, payload)
	m.remote, m.Fence = source.allow(payload), true
}

// atomic works on the one word that all of an end's atomics in a round share, so each result depends
// on every earlier one having run exactly once.
func (e *end) atomic(op verbs.Op) {
	if e.values == nil {
		e.word = e.peer.arena.place(e.Rand, 16)
		e.word.offset, e.word.length = e.word.offset+int(-e.word.remote().Address%8), 8
		e.values = []uint64{le.Uint64(e.word.fill(e.noise(8)).bytes())}
	}
	value := e.values[len(e.values)-1]
	m := e.add(op, le.AppendUint64(nil, value))
	switch m.remote, m.Operand = e.word, e.Uint64(); {
	case op == verbs.OpFetchAdd:
		value += m.Operand
	case oneIn(e.Rand, 3):
		m.Compare = value ^ 1<<e.IntN(64)
	default:
		m.Compare, value = value, m.Operand
	}
	e.values = append(e.values, value)
}
