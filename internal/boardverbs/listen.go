package boardverbs

import (
	"cmp"
	"context"
	"net/netip"
	"slices"

	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/internal/regs"
	"github.com/sluice-rdma/sluice/internal/sealed"
	"github.com/sluice-rdma/sluice/internal/verbsrules"
)

const (
	backlog      = 8 // slots that wait for a listener's requests
	requestBeats = 17
)

var errAnswered = invalid("the request has had its answer")

type listener struct {
	owned
	port     uint16
	slots    []*slot
	requests []*request // those without an answer
	closed   bool
}

func (d *domain) Listen(port uint16) (verbs.Listener, error) {
	s := d.s
	defer s.lock()()
	if err := s.expect(func() bool { return len(s.free) > 0 || !s.anyLeaving() }); cmp.Or(d.usable(), err) != nil {
		return nil, cmp.Or(d.usable(), err)
	}
	if port == 0 || slices.ContainsFunc(s.listeners, func(l *listener) bool { return l.port == port }) {
		return nil, invalid("port %d is 0 or has a listener already", port)
	}
	first := s.spareSlot()
	if first == nil {
		return nil, errNoSlot
	}
	l := &listener{owned: d.own(), port: port}
	s.listeners = append(s.listeners, l)
	l.listenOn(first)
	s.shareSlots()
	if err := s.sync(); err != nil {
		return nil, err
	}
	return l, nil
}

// shareSlots gives free slots to the listeners that have the fewest. It leaves one for the next QP,
// unless a listener would have none.
func (s *session) shareSlots() {
	for len(s.free) > 0 && len(s.listeners) > 0 {
		l := slices.MinFunc(s.listeners, func(a, b *listener) int { return len(a.slots) - len(b.slots) })
		if len(l.slots) == backlog || len(l.slots) > 0 && len(s.free) == 1 {
			return
		}
		l.listenOn(s.spareSlot())
	}
}

func (l *listener) listenOn(slot *slot) {
	own := l.s.defaults(slot.index)
	own.port = l.port
	slot.command(commandConfigure, own.words()...)
	l.s.post(newPost(toListen, slot.index, 1))
	slot.listener, l.slots = l, append(l.slots, slot)
}

func (l *slot) stopListening() {
	l.s.post(newPost(toListen, l.index, 0))
	l.listener.slots, l.listener = without(l.listener.slots, l), nil
}

// ask takes a request, for which the slot has stopped listening by itself.
func (l *listener) ask(slot *slot, beats []uint32) {
	r := &request{
		listener: l, slot: slot, pathMTU: int(beats[0]), data: bytesOf(beats[1:15]),
		peer: netip.AddrPortFrom(regs.Addr(uint64(beats[15])), uint16(beats[16])),
	}
	slot.listener, slot.request, slot.inUse = nil, r, true
	l.slots, l.requests = without(l.slots, slot), append(l.requests, r)
	l.s.shareSlots()
}

func (l *listener) Next(ctx context.Context) (verbs.Request, error) {
	defer l.s.lock()()
	untaken := func(r *request) bool { return !r.taken }
	err := l.s.await(ctx, func() bool { return l.closed || slices.ContainsFunc(l.requests, untaken) })
	if l.closed {
		return nil, verbs.ErrClosed
	} else if err != nil {
		return nil, err
	}
	r := l.requests[slices.IndexFunc(l.requests, untaken)]
	r.taken = true
	return r, nil
}

func (l *listener) Close() error {
	defer l.s.lock()()
	l.close()
	return nil
}

func (l *listener) close() {
	s, slots := l.s, slices.Clone(l.slots)
	if l.closed {
		return
	}
	l.closed, s.listeners = true, without(s.listeners, l)
	for len(l.requests) > 0 {
		l.requests[0].reject(nil, verbs.ErrClosed)
	}
	for _, slot := range slots {
		slot.stopListening()
	}
	s.announce()
	// A request that came just before must not be taken for another listener's.
	_ = s.settle() // a failed board has no listeners
	for _, slot := range slots {
		slot.release()
	}
}

type request struct {
	sealed.Mark
	listener *listener
	slot     *slot
	peer     netip.AddrPort
	data     []byte
	pathMTU  int
	taken    bool  // by Next
	err      error // why it can no longer be answered
}

func (r *request) Peer() netip.AddrPort { return r.peer }
func (r *request) PrivateData() []byte  { return r.data }
func (r *request) PathMTU() int         { return r.pathMTU }

func (r *request) Accept(on verbs.QP, config verbs.ConnConfig) error {
	defer r.listener.s.lock()()
	q, _ := on.(*qp)
	if r.err == nil && (q == nil || q.s != r.listener.s) {
		return invalid("Accept needs a QP from the listener's provider")
	} else if r.err != nil {
		return r.err
	}
	if err := cmp.Or(q.checkUnused(), verbsrules.CheckManaged(q.transport), verbsrules.CheckConn(config, verbs.MaxAcceptData)); err != nil {
		return err
	}
	r.settle(errAnswered)
	own := q.slot
	q.slot, r.slot.qp = r.slot, q
	q.configure(config)
	q.slot.command(commandAccept, wordsOf(config.PrivateData)...)
	q.state = connected
	if own != nil {
		own.qp = nil
		own.abandon()
	}
	return nil
}

func (r *request) Reject(privateData []byte) error {
	defer r.listener.s.lock()()
	if err := cmp.Or(r.err, r.listener.s.err); err != nil {
		return err
	}
	if len(privateData) > verbs.MaxRejectData {
		return invalid("%d bytes of private data are over the limit of %d", len(privateData), verbs.MaxRejectData)
	}
	r.reject(privateData, errAnswered)
	return nil
}

func (r *request) reject(privateData []byte, outcome error) {
	r.settle(outcome)
	r.slot.leaving = true
	r.slot.command(commandReject, wordsOf(privateData)...)
}

func (r *request) settle(err error) {
	r.err, r.slot.request = err, nil
	r.listener.requests = without(r.listener.requests, r)
}
