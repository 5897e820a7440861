package conformance

import (
	"testing"

	"github.com/sluice-rdma/sluice/host/verbs"
)

// step is a request that should succeed. Its offsets are in the two sides' blocks.
type step struct {
	op               verbs.Op
	here, there      int
	size             int
	immediate, fence bool
	slack            int // what a SEND's receive has to spare
	compare, operand uint64
}

// script is the work for some steps on a channel, and the completions that it should give.
type script struct {
	channel
	sends, receives []work
	sent, received  []verbs.Completion
}

// add appends a step, and applies it to the models of both memories.
func (s *script) add(steps ...step) *script {
	for _, step := range steps {
		w := s.send(step)
		s.sends, s.sent = append(s.sends, w), append(s.sent, verbs.Completion{ID: w.ID, Op: w.Op})
		if step.op == verbs.OpSend || step.immediate {
			s.addReceive(step, w)
		}
		step.apply(s.from.bytes(step.here, step.size), s.to.bytes(step.there, step.size))
	}
	return s
}

// send returns the work for a step, and leaves the script alone.
func (s *script) send(step step) work {
	number := uint64(len(s.sends))
	w := work{Offset: step.here, Length: step.size, SendRequest: verbs.SendRequest{
		ID: 0xfeed<<48 | number, Op: step.op, Fence: step.fence, Compare: step.compare, Operand: step.operand,
	}}
	if step.immediate {
		w.HasImmediate, w.Immediate = true, 0xf1e2d300|uint32(number)
	}
	if step.op != verbs.OpSend {
		w.Remote = s.to.region.at(step.there)
	}
	if s.transport == verbs.UD {
		w.Address = address{s.to.Addr, s.to.name.Number, qkey}
	}
	return w
}

func (s *script) addReceive(step step, w work) {
	buffer := work{SendRequest: verbs.SendRequest{ID: ^w.ID}, Offset: step.there, Length: step.size + step.slack}
	done := verbs.Completion{ID: buffer.ID, Op: verbs.OpReceive, Length: step.size, HasImmediate: w.HasImmediate, Immediate: w.Immediate}
	if step.op == verbs.OpWrite {
		buffer.Offset, buffer.Length, done.Op = guard, step.slack, verbs.OpReceiveWrite
	}
	if s.transport == verbs.UD {
		done.Source, done.SourceQP = s.from.Addr, s.from.name.Number
	}
	s.receives, s.received = append(s.receives, buffer), append(s.received, done)
}

func (s step) apply(here, there []byte) {
	switch s.op {
	case verbs.OpSend, verbs.OpWrite:
		copy(there, here)
		return
	default:
		copy(here, there)
	}
	if s.op == verbs.OpFetchAdd {
		le.PutUint64(there, le.Uint64(there)+s.operand)
	} else if s.op == verbs.OpCompareSwap && le.Uint64(there) == s.compare {
		le.PutUint64(there, s.operand)
	}
}

// barrier is an empty SEND. Once it has been received, all before it is in the responder's memory.
var barrier = step{op: verbs.OpSend, here: guard, there: guard}

func (c channel) script(steps ...step) *script { return (&script{channel: c}).add(steps...) }

// play runs scripts at the same time.
func play(t *testing.T, scripts ...*script) {
	t.Helper()
	for _, s := range scripts {
		s.to.post(t, receiveQueue, s.receives...)
	}
	for _, s := range scripts {
		s.from.post(t, sendQueue, s.sends...)
	}
	for _, s := range scripts {
		s.from.expect(t, sendQueue, s.sent...)
		s.to.expect(t, receiveQueue, s.received...)
	}
	scripts[0].from.verify(t)
	scripts[0].to.verify(t)
}

// layout deals out memory so that no two steps share a byte, and each has another alignment.
type layout struct{ here, there, count int }

// place gives a step its offsets. An atomic's remote word is aligned.
func (l *layout) place(s step) step {
	s.here, s.there = guard+l.here, guard+l.there
	if s.op == verbs.OpCompareSwap || s.op == verbs.OpFetchAdd {
		s.size, s.there = 8, (s.there+7)&^7
	}
	l.count++
	l.here, l.there = s.here-guard+s.size+l.count%61, s.there-guard+s.size+s.slack+l.count*7%64
	return s
}
