package boardverbs

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sluice-rdma/sluice/host/verbs"
)

var errNoSlot = errors.New("all of software's QPs on the board are in use: close one, or give software more in VerbsConfig.QPs")

// slot is one of the core's QPs. It is free, or serves one of listener, request, qp and a caller of create.
type slot struct {
	s     *session
	index int
	beats []uint32 // of an event that has not ended

	listener *listener
	request  *request
	qp       *qp

	creating bool
	number   uint32 // what create gave
	inUse    bool   // a closed event is to come
	leaving  bool   // it has been told to disconnect
	resolved []uint32
}

var transportCodes = [...]uint32{verbs.RC: 0, verbs.UC: 1, verbs.UD: 3}

func (l *slot) command(kind uint32, words ...uint32) {
	if len(words) == 0 {
		words = []uint32{0}
	}
	l.s.post(newPost(toCommands, l.index, kind, words...))
}

// create takes a slot from the core's CM. Its caller must see to its disconnect.
func (s *session) create(transport verbs.Transport) (*slot, error) {
	for late := s.after(s.slow(patience)); !late(); {
		if err := s.expect(func() bool { return len(s.free) > 0 || !s.anyLeaving() }); err != nil {
			return nil, err
		}
		l := s.spareSlot()
		if l == nil {
			break
		}
		l.creating = true
		l.command(commandCreate, transportCodes[transport])
		if err := s.expect(func() bool { return !l.creating }); err != nil {
			return nil, err
		}
		if l.number != 0 {
			return l, nil
		}
		l.release() // a request came first, or the last connection is not quite gone
	}
	return nil, errNoSlot
}

func (s *session) anyLeaving() bool {
	for _, l := range s.slots {
		if l.leaving {
			return true
		}
	}
	return false
}

// spareSlot takes a free slot, or else one of several that wait for requests.
func (s *session) spareSlot() *slot {
	if len(s.free) > 0 {
		l := s.free[0]
		s.free = slices.Delete(s.free, 0, 1)
		return l
	}
	for _, listener := range s.listeners {
		if len(listener.slots) > 1 {
			l := listener.slots[0]
			l.stopListening()
			return l
		}
	}
	return nil
}

func (l *slot) disconnect() {
	if l.inUse && !l.leaving {
		l.leaving = true
		l.command(commandDisconnect)
	}
}

func (l *slot) release() {
	*l = slot{s: l.s, index: l.index, beats: l.beats}
	l.s.free = append(l.s.free, l)
	l.s.shareSlots()
}

// take acts on a report. One that fits no state is left over from before the session.
func (s *session) take(r report) {
	switch l := s.slots[r.qp()]; {
	case l == nil:
	case r.source() == fromEvents:
		if l.beats = append(l.beats, r[1]); r.lastBeat() {
			beats := l.beats
			l.beats = nil
			l.takeEvent(r.code(), beats)
		}
	case l.qp != nil:
		l.qp.complete(r)
	}
}

func (l *slot) takeEvent(kind uint32, beats []uint32) {
	switch {
	case kind == eventRequest && l.listener != nil && len(beats) == requestBeats:
		l.listener.ask(l, beats)
	case kind == eventRequest:
		l.command(commandReject)
	case kind == eventCreated && l.creating:
		l.creating, l.number, l.inUse = false, beats[0], beats[0] != 0
	case kind == eventEstablished && l.qp != nil:
		l.qp.establish(beats)
	case kind == eventResolved && len(beats) == 2:
		l.resolved = beats
	case kind == eventClosed && l.inUse:
		l.closed(causeOf(beats))
	}
}

func (l *slot) closed(cause error) {
	l.inUse = false
	switch {
	case l.qp != nil:
		l.leaving = true // until its requests are flushed
		l.qp.end(cause)
	case l.request != nil:
		l.request.settle(fmt.Errorf("the request has lapsed: %w", cause))
		l.release()
	case l.leaving:
		l.release()
	}
}

// abandon is for a slot that has no QP.
func (l *slot) abandon() {
	if l.inUse {
		l.disconnect()
	} else {
		l.release()
	}
}

func causeOf(closed []uint32) error {
	switch closed[0] & 0xff {
	case closedByPeer:
		return verbs.ErrDisconnected
	case closedByReject:
		if len(closed) == 1 {
			return verbs.ErrDisconnected
		}
		return &verbs.RejectError{Reason: verbs.Reason(closed[0] >> 16), PrivateData: bytesOf(closed[1:])}
	case closedByTimeout:
		return fmt.Errorf("%w from the peer: check its address, the cable and the VLAN", verbs.ErrUnreachable)
	case closedByError:
		return verbs.Status(closed[0] >> 8)
	}
	return verbs.ErrClosed
}
