package host

import (
	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/internal/wire"
)

// poll takes in all that the board has sent, and offers the frames that there is room to.
func (s *Sender) poll() {
	if s.err != nil {
		return
	}
	c := s.channel
	err := s.listen(c, s.takeBack)
	for ; err == nil && s.offered < s.outgoing.Len() && c.inFlight() < sendDepth; s.offered++ {
		f := s.outgoing.At(s.offered)
		at := s.region.Remote(f.slot.offset)
		err = s.ask(c, len(wire.Offer{
			Size: uint32(f.size), Address: at.Address, RKey: at.RKey,
			Width: uint16(f.Width), Height: uint16(f.Height), Stride: uint32(f.Stride), Format: f.Format, Metadata: f.Metadata,
		}.Append(c.draft())))
	}
	if err != nil {
		s.fail(err)
	}
}

// takeBack frees the slots that a SEND returns. Its immediate counts all those of the connection.
func (s *Sender) takeBack(_ []byte, done *verbs.Completion) error {
	if !done.HasImmediate {
		return nil
	}
	returned := done.Immediate - uint32(s.stats.Frames)
	if returned > uint32(s.offered) {
		return protocolError("it returned %d slots, and had %d", int32(returned), s.offered)
	}
	for range returned {
		f := s.outgoing.Pop()
		s.idle.Push(f.slot)
		s.offered--
		s.stats.Frames++
		s.stats.Bytes += uint64(f.size)
	}
	s.wakeAll()
	return nil
}

func (s *Sender) tick() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.poll(); s.err != nil {
		return
	}
	nudge, err := s.judge(s.channel)
	if nudge {
		err = s.ask(s.channel, 0)
	}
	if err != nil {
		s.fail(err)
		return
	}
	s.rearm(s.channel)
}
