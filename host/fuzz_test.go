package host_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/host"
	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/internal/wire"
)

// xor changes the start of a message that was right.
func xor(message, changes []byte) []byte {
	for i := range min(len(message), len(changes)) {
		message[i] ^= changes[i]
	}
	return message
}

// Whatever a record says, a frame lies in a slot that no other held frame has.
func FuzzFrameRecord(f *testing.F) {
	f.Add([]byte{}, uint8(wire.RecordSize))
	f.Add([]byte{4: 1}, uint8(wire.RecordSize))
	f.Add([]byte{8: 3, 42: 1}, uint8(200))
	f.Fuzz(func(t *testing.T, changes []byte, size uint8) {
		const slots, slotSize = 4, 100
		b := newBoard(t, 1)
		b.frames, b.frameSize = slots, slotSize
		b.editRecord = func(r wire.Record) []byte {
			if r.Sequence != 1 {
				return r.Append(nil)
			}
			return xor(append(r.Append(nil), make([]byte, 256)...), changes)[:size]
		}
		s, taken := b.dial(host.Config{Slots: slots}), map[int]bool{}
		b.runSlow(100 * time.Millisecond)
		b.qp.Disconnect()
		frame, err := s.Next(context.Background())
		for last := frame; err == nil; frame, err = s.Next(context.Background()) {
			defer frame.Release()
			require.LessOrEqual(t, len(frame.Bytes()), slotSize)
			require.False(t, taken[frame.MemoryOffset()])
			require.True(t, len(taken) == 0 || frame.Sequence == last.Sequence+1+frame.Dropped && int64(frame.Dropped) >= 0)
			taken[frame.MemoryOffset()], last = true, frame
		}
		if len(taken) < slots {
			require.ErrorIs(t, err, host.ErrProtocol)
		}
	})
}

// Dial either refuses a reply, or uses no more than the board and the protocol allow.
func FuzzReply(f *testing.F) {
	f.Add([]byte{})
	f.Add([]byte{17: 0x18})
	f.Add([]byte{21: 2})
	f.Fuzz(func(t *testing.T, changes []byte) {
		b := newBoard(t, 1)
		b.frames = 0
		b.editReply = func(r *wire.Reply) { *r, _ = wire.ParseReply(xor(r.Append(nil), changes)) }
		s, err := b.tryDial(host.Config{SlotSize: 100})
		if err != nil {
			require.ErrorIs(t, err, host.ErrProtocol)
			return
		}
		info := s.Info()
		require.NoError(t, s.Close())
		require.Equal(t, wire.MaxPayload, info.PayloadSize, "the size of the probe")
		require.LessOrEqual(t, info.Slots, info.MaxSlots)
	})
}

// Dial ends, however it is refused, and keeps the reason.
func FuzzRefusal(f *testing.F) {
	for cause := range wire.CauseBusy + 2 {
		f.Add(uint16(verbs.ReasonConsumer), wire.Refusal{Cause: cause, Limit: 3}.Append(nil))
	}
	f.Add(uint16(verbs.ReasonStale), []byte{})
	f.Fuzz(func(t *testing.T, reason uint16, private []byte) {
		b := newBoard(t, 1)
		b.refuseIf(func() bool { return true }, verbs.Reason(reason), private)
		_, err := b.tryDial(host.Config{BusyTimeout: 100 * time.Millisecond})
		require.ErrorIs(t, err, verbs.Reason(reason))
	})
}
