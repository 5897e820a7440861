package host

import (
	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/internal/wire"
)

// poll takes in all that the board has sent.
func (s *Stream) poll() {
	if s.err != nil {
		return
	}
	if err := s.listen(s.channel, s.handle); err != nil {
		s.fail(err)
	}
}

func (s *Stream) handle(b []byte, _ *verbs.Completion) error {
	kind, message, _, err := wire.Split(b)
	switch {
	case len(b) == 0:
		return nil
	case err != nil:
		return protocolError("a SEND of %d bytes holds a message with an %v", len(b), err)
	case kind != wire.TypeRecord:
		return nil
	}
	r, err := wire.ParseRecord(message)
	switch last := &s.last; {
	case err != nil:
		return protocolError("a frame record has only %d bytes", len(message))
	case s.lent.Len() == 0 || (*s.lent.At(0)).index != r.Slot:
		return protocolError("it returned slot %d, which is not its oldest loan", r.Slot)
	case int64(r.Size) > int64(s.pool.slotSize):
		return protocolError("it claims %d bytes in a slot of %d", r.Size, s.pool.slotSize)
	case !s.fresh && int64(r.Sequence-last.sequence) <= 0:
		return protocolError("frame %d came after frame %d", r.Sequence, last.sequence)
	}
	s.admit(&r)
	return nil
}

func (s *Stream) admit(r *wire.Record) {
	slot := s.lent.Pop()
	f := s.arrived.Add()
	*f = Frame{
		Sequence: r.Sequence, Offset: r.Offset, Epoch: s.info.Epoch, Flags: Flags(r.Flags),
		FirstTime: r.FirstTime, LastTime: r.LastTime, TimeSource: TimeSource(r.TimeSource),
		Width: int(r.Width), Height: int(r.Height), Stride: int(r.Stride), Format: r.Format, Metadata: r.Metadata,
		stream: s, slot: slot, hold: slot.hold.Load(), size: int(r.Size),
	}
	switch {
	case s.stats.Frames == 0:
	case s.fresh && !s.last.continuedBy(r, &s.info):
		f.GapUnknown = true
	default:
		f.Dropped = r.Sequence - s.last.sequence - 1
	}
	s.wakeWaiter() // its CQ may never tell it, if someone else took the completion
	s.last, s.fresh = lastFrame{r.Sequence, s.info.Serial, s.info.Boot}, false
	s.stats.Frames++
	s.stats.Bytes += uint64(r.Size)
	s.stats.Dropped += f.Dropped
	if r.Flags&wire.FaultMask != 0 {
		s.stats.Faulty++
	}
}
