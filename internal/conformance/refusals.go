package conformance

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/host/verbs"
)

// target is a request that would succeed, and what it needs.
type target struct {
	name string
	step
	right  verbs.Access
	keyBit uint32
}

func badInput(t *testing.T, b *bench) {
	b.to.addDomain(t, 16<<10)
	bystander := b.pair(t, verbs.RC, verbs.ConnConfig{})
	for _, v := range []target{
		{"WRITE", step{op: verbs.OpWrite, here: guard, there: 128, size: b.mtu + 8}, verbs.RemoteWrite, 1},
		{"READ", step{op: verbs.OpRead, here: guard, there: 128, size: b.mtu + 8}, verbs.RemoteRead, 1 << 31},
		{"atomic", step{op: verbs.OpFetchAdd, here: guard, there: 128, size: 8, operand: 1}, verbs.RemoteAtomic, 1 << 8},
	} {
		b.accessFaults(t, v)
	}
	b.cell(t, "WRITE with immediate, wrong rkey", func(t *testing.T) {
		at := b.to.region.at(128)
		at.RKey ^= 1
		b.refusal(t, step{op: verbs.OpWrite, immediate: true, here: guard, size: 8}, at, outcome{verbs.StatusRemoteAccess, verbs.StatusRemoteAccess})
	})
	b.cell(t, "atomic, misaligned", func(t *testing.T) {
		swap := step{op: verbs.OpCompareSwap, here: guard, size: 8, compare: le.Uint64(b.to.bytes(132, 8))}
		b.refusal(t, swap, b.to.region.at(132), outcome{verbs.StatusRemoteInvalidRequest, verbs.StatusFlushed})
	})
	b.cell(t, "SEND, too long", func(t *testing.T) {
		b.refusal(t, step{op: verbs.OpSend, here: guard, size: 8}, verbs.Remote{}, b.to.tooLong()...)
	})
	b.cell(t, "other QPs carry on", func(t *testing.T) { b.mixed(t, bystander, 1) })
}

func (b *bench) accessFaults(t *testing.T, v target) {
	temporary := func(t *testing.T, w window) window {
		w = register(t, b.to, w)
		t.Cleanup(func() { revoke(t, b.to, w) })
		return w
	}
	overhang := 1
	if v.op == verbs.OpFetchAdd {
		overhang = 8
	}
	for _, fault := range []struct {
		name string
		at   func(*testing.T) verbs.Remote
	}{
		{"wrong rkey", func(*testing.T) verbs.Remote {
			at := b.to.region.at(v.there)
			at.RKey ^= v.keyBit
			return at
		}},
		{"another domain's rkey", func(t *testing.T) verbs.Remote {
			return temporary(t, window{Domain: 1, Access: everyRight}).at(v.there)
		}},
		{"forbidden", func(t *testing.T) verbs.Remote {
			return temporary(t, window{Access: everyRight &^ v.right}).at(v.there)
		}},
		{"region closed", func(t *testing.T) verbs.Remote {
			w := temporary(t, window{Access: everyRight})
			revoke(t, b.to, w)
			return w.at(v.there)
		}},
		{"before the start", func(*testing.T) verbs.Remote { return b.to.region.at(guard - overhang) }},
		{"past the end", func(*testing.T) verbs.Remote { return b.to.region.at(memorySize - guard - v.size + overhang) }},
		{"wraps past 2^64", func(*testing.T) verbs.Remote { return verbs.Remote{Address: 1<<64 - 8, RKey: b.to.region.Base.RKey} }},
	} {
		b.cell(t, v.name+", "+fault.name, func(t *testing.T) {
			b.refusal(t, v.step, fault.at(t), outcome{verbs.StatusRemoteAccess, verbs.StatusFlushed})
		})
	}
}

// outcome is the status of a refused request, and of the receive that was waiting at the responder.
type outcome struct{ request, receive verbs.Status }

// tooLong returns the outcomes that a responder may give a SEND that does not fit its buffer.
func (s *side) tooLong() []outcome {
	allowed := []outcome{{verbs.StatusRemoteInvalidRequest, verbs.StatusLocalLength}}
	if s.Name == "nic" {
		allowed = append(allowed, outcome{verbs.StatusRemoteOperation, verbs.StatusLocalOperation}) // Soft-RoCE's
	}
	return allowed
}

// refusal sends a bad request between good ones. Those before it take effect, and nothing else does.
func (b *bench) refusal(t *testing.T, bad step, at verbs.Remote, allowed ...outcome) {
	c := b.pair(t, verbs.RC, verbs.ConnConfig{})
	s := c.script(step{op: verbs.OpWrite, here: 20_000, there: 20_001, size: 10}, step{op: verbs.OpRead, here: 30_000, there: 30_001, size: b.mtu + 1})
	refused, behind := s.send(bad), s.send(step{op: verbs.OpWrite, here: 40_000, there: 40_001, size: 10})
	refused.Remote, refused.ID, behind.ID = at, 1, 2
	buffer := work{Offset: 50_000, Length: 7}
	c.to.post(t, receiveQueue, buffer)
	posted := postWork(t, b.from, posting{c.from.name, sendQueue, append(s.sends, refused, behind)})
	require.GreaterOrEqual(t, posted.Count, len(s.sends))
	c.from.expect(t, sendQueue, s.sent...)
	if posted.Invalid && b.from.Name == "nic" && bad.op == verbs.OpCompareSwap && at.Address%8 != 0 {
		b.verify(t) // Soft-RoCE's library does not send it, so RunForged does
		return
	}
	require.False(t, posted.Invalid)
	require.Greater(t, posted.Count, len(s.sends))

	failed := c.from.collect(t, sendQueue, 1)[0]
	require.Equal(t, refused.ID, failed.ID)
	require.NotEqual(t, verbs.StatusSuccess, failed.Status, "the responder carried it out")
	require.Contains(t, allowed, outcome{failed.Status, c.to.collect(t, receiveQueue, 1)[0].Status})
	if posted.Count > len(s.sends)+1 { // or else the QP had ended already
		c.from.expect(t, sendQueue, verbs.Completion{ID: behind.ID, Status: verbs.StatusFlushed})
	}
	require.True(t, hasEnded(t, b.from, c.from.name), "the requester's QP carries on")
	require.True(t, hasEnded(t, b.to, c.to.name), "the responder's QP carries on")
	if bad.op == verbs.OpSend { // what fits of it may be in the buffer
		copy(b.to.bytes(buffer.Offset, buffer.Length), readMemory(t, b.to, none{})[buffer.Offset:])
	}
	b.verify(t)
}
