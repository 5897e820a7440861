package soak

import (
	"bytes"
	"slices"

	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/internal/rig"
)

// poll judges each completion that has come. It then blanks the buffer, so that a later write shows.
func (r *round) poll() {
	r.logic.deal()
	for _, c := range r.completions {
		r.board.complete(int(c.ID), verbs.Status(c.Status))
	}
	for _, a := range r.arrivals {
		r.board.receive(r.asCompletion(a))
	}
	r.completions, r.arrivals = r.completions[:0], r.arrivals[:0]
	for {
		var batch [16]verbs.Completion
		n, err := r.receiveCQ.Poll(batch[:])
		r.must(err)
		for _, c := range batch[:n] {
			r.check(c.Status != 0 || r.transport != verbs.UD || c.Source == boardAddr && c.SourceQP == r.number, "the host's %+v has a wrong source", c)
			r.host.receive(c)
		}
		sends, err := r.sendCQ.Poll(batch[:])
		r.must(err)
		for _, c := range batch[:sends] {
			r.host.complete(int(c.ID), c.Status)
		}
		if n+sends == 0 {
			return
		}
	}
}

func (r *round) asCompletion(a rig.Arrival) verbs.Completion {
	r.check(a.Status != 0 || r.transport != verbs.UD || a.SourceIP == r.ip && a.SourceQP == r.qp.Number(), "the board's %+v has a wrong source", a)
	c := verbs.Completion{
		ID: uint64(a.ID), Status: verbs.Status(a.Status), Op: verbs.OpReceive, Length: int(a.Length), HasImmediate: a.HasImmediate, Immediate: a.Immediate,
	}
	if a.Written {
		c.Op = verbs.OpReceiveWrite
	}
	return c
}

// judgeStatus allows a queue one failure that has a cause, and then only flushes. But soft flushes
// a READ whose response was lost before it reports a later request's NAK.
func (e *end) judgeStatus(what string, id int, status verbs.Status, failed *bool) {
	caused := slices.Contains(e.causes, status) && (!*failed || !e.onBoard)
	ok := status == verbs.StatusFlushed || status == verbs.StatusSuccess && !*failed || caused
	e.check(ok, "%s's %s %d has status %d, and one before it failed: %t", e.name, what, id, status, *failed)
	*failed = status != verbs.StatusSuccess
}

func (e *end) complete(id int, status verbs.Status) {
	e.check(id >= e.completed && id < len(e.requests), "%s's request %d completed out of order", e.name, id)
	skipped := slices.ContainsFunc(e.requests[e.completed:id], func(m *message) bool { return m.signaled || e.failed })
	e.check(!skipped, "one of %s's requests from %d to %d never completed", e.name, e.completed, id-1)
	e.judgeStatus("request", id, status, &e.failed)
	e.check(e.failed || e.requests[id].signaled, "%s's request %d completed, though it is not signaled", e.name, id)
	for ; e.completed <= id; e.completed++ {
		m := e.requests[e.completed]
		if m.succeeded = e.completed < id || !e.failed; m.succeeded && e.transport == verbs.RC {
			e.judgeSuccess(m)
		}
		if m.fetches() {
			m.local.fill(blanks)
		}
	}
}

func (e *end) judgeSuccess(m *message) {
	got, where := m.data, e.name+"'s memory"
	switch {
	case m.Op == verbs.OpWrite:
		got, where = m.remote.bytes(), e.peer.name+"'s memory"
	case m.fetches() && m.local.arena == nil:
		got, where = e.take(&e.results).Data, "the stream"
	case m.fetches():
		got = m.local.bytes()
	}
	if !bytes.Equal(got, m.data) {
		e.check(false, "%s's request %d, of %d bytes, succeeded with byte %d of %s wrong", e.name, m.ID, len(m.data), difference(got, m.data), where)
	}
}

func difference(a, b []byte) (i int) {
	for i < min(len(a), len(b)) && a[i] == b[i] {
		i++
	}
	return i
}

func (e *end) take(stream *[]rig.Receive) (first rig.Receive) {
	e.check(len(*stream) > 0, "a completion came before its bytes were on the stream")
	first, *stream = (*stream)[0], (*stream)[1:]
	return first
}

// receive takes a completion whose ID is its buffer's from 1, or 0 for the stream.
func (e *end) receive(c verbs.Completion) {
	e.judgeStatus("receive", int(c.ID), c.Status, &e.receivesHaveFailed)
	var data []byte
	if c.ID != 0 {
		e.check(int(c.ID) == e.filled+1 && e.filled < len(e.buffers), "%s's receive %d completed out of order", e.name, c.ID)
		buffer := e.buffers[e.filled]
		defer buffer.fill(blanks)
		e.filled, data = e.filled+1, buffer.bytes()
	}
	if c.Status != verbs.StatusSuccess {
		return
	}
	length := c.Length
	if c.Op == verbs.OpReceiveWrite {
		length = 0
	} else if c.ID == 0 {
		got := e.take(&e.sends)
		e.check(len(got.Data) == length && got.HasImmediate == c.HasImmediate && got.Immediate == c.Immediate, "the stream disagrees with %+v", c)
		data = got.Data
	}
	e.check(length <= len(data) && (e.transport != verbs.RC || bytes.HasPrefix(blanks, data[length:])), "%s's %+v has the wrong length", e.name, c)

	is := func(m *message) bool {
		got := data[:length]
		if m.Op == verbs.OpWrite {
			got = m.remote.bytes()
		}
		return (m.Op == verbs.OpWrite) == (c.Op == verbs.OpReceiveWrite) && len(m.data) == c.Length && bytes.Equal(got, m.data) &&
			m.HasImmediate == c.HasImmediate && m.Immediate == c.Immediate
	}
	// UC and UD pass on the link's losses, duplicates and changes of order.
	i := slices.IndexFunc(e.expected, func(m *message) bool { return !m.received && is(m) })
	if e.transport == verbs.RC {
		e.check(i == e.received, "%s's %+v is not message %d, or has a wrong byte of %s's memory", e.name, c, e.received, e.name)
	} else if i < 0 {
		e.check(slices.ContainsFunc(e.expected, is) && e.linkWasBad(), "%s's %+v is no whole message, or is a duplicate", e.name, c)
		return
	}
	e.expected[i].received = true
	e.received++
}

// judge checks what is left once nothing more may happen, and clears the memory.
func (r *round) judge() {
	r.poll()
	ends := []*end{r.board, r.host}
	for _, e := range ends {
		e.judgeRequests()
	}
	for _, e := range ends {
		if a := e.arena; a != nil {
			if i := a.flaw(); i >= 0 {
				r.check(false, "byte %d of %s's memory is %#02x, not %#02x or %#02x", i, e.name, a.memory[i], a.was[i], a.want[i])
			}
			a.clear()
		}
	}
}

func (e *end) judgeRequests() {
	atomics := 0
	for i, m := range e.requests {
		if m.succeeded && !m.landed() {
			e.check(e.transport != verbs.RC, "%s's request %d succeeded, and was not received", e.name, i)
		} else if m.succeeded {
			e.world.Packets += 1 + max(0, len(m.data)-1)/e.mtu
			e.world.Payload += len(m.data)
			if m.cell != "" {
				e.count(m.cell)
			}
		}
		if m.succeeded && (m.Op == verbs.OpCompareSwap || m.Op == verbs.OpFetchAdd) {
			atomics++
		}
		if i >= e.completed && m.fetches() { // a reset took it
			m.local.fill(blanks)
		}
	}
	for _, buffer := range e.buffers[e.filled:] {
		buffer.fill(blanks)
	}
	if e.values != nil {
		got := le.Uint64(e.word.bytes())
		e.check(slices.Contains(e.values[atomics:], got), "after %d of %s's atomics the word is %#x, and not one of %#x", atomics, e.name, got, e.values[atomics:])
		e.word.fill(blanks)
	}
}
