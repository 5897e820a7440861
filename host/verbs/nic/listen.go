package nic

import (
	"context"
	"errors"
	"net/netip"
	"slices"
	"syscall"
	"unsafe"

	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/internal/sealed"
	"github.com/sluice-rdma/sluice/internal/verbsrules"
)

const backlog = 128

type listener struct {
	sealed.Mark
	d        *domain
	id       *cmID      // nil once closed
	requests []*request // those without an answer
	changed  condition
}

func (d *domain) Listen(port uint16) (verbs.Listener, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.err != nil {
		return nil, d.err
	} else if port == 0 {
		return nil, invalid("cannot listen on port 0")
	}
	l := &listener{d: d, changed: newCondition()}
	var err error
	if l.id, err = d.newID(l.handleCM); err != nil {
		return nil, err
	}
	address := netip.AddrPortFrom(d.source, port)
	if err = d.try("bind "+address.String(), func() int32 { return d.bind(l.id, toSockaddr(address)) }); err == nil {
		err = d.try("listen", func() int32 { return d.listen(l.id, backlog) })
	}
	if errors.Is(err, syscall.EADDRINUSE) || errors.Is(err, syscall.EADDRNOTAVAIL) {
		err = invalid("%v is in use, or no longer this host's", address)
	}
	if err != nil {
		d.dropID(&l.id)
		return nil, err
	}
	d.listeners = append(d.listeners, l)
	return l, nil
}

func (l *listener) handleCM(notice *cmNotice) {
	if notice.kind != cmRequest {
		return
	}
	r := &request{l: l, id: notice.id, peer: notice.id.peer.addrPort(), data: padded(notice.data, verbs.MaxConnectData)}
	attr, _, err := l.d.negotiated(r.id, qpStateRTR)
	if err != nil || len(l.requests) == backlog {
		l.d.dropID(&r.id)
		return
	}
	r.pathMTU = roce.MTU(attr.pathMTU).Bytes()
	l.d.ids[r.id] = r.handleCM
	l.requests = append(l.requests, r)
	l.changed.signal()
}

func (l *listener) Next(ctx context.Context) (verbs.Request, error) {
	d := l.d
	d.mu.Lock()
	defer d.mu.Unlock()
	var i int
	err := d.await(ctx, verbs.RealClock{}, &l.changed, func() bool {
		i = slices.IndexFunc(l.requests, func(r *request) bool { return !r.taken })
		return i >= 0 || l.id == nil || d.err != nil
	})
	switch {
	case err != nil:
		return nil, err
	case l.id == nil:
		return nil, verbs.ErrClosed
	case d.err != nil:
		return nil, d.err
	}
	l.requests[i].taken = true
	return l.requests[i], nil
}

func (l *listener) Close() error {
	d := l.d
	d.mu.Lock()
	defer d.mu.Unlock()
	for len(l.requests) > 0 {
		l.requests[0].drop(verbs.ErrClosed)
	}
	d.dropID(&l.id)
	d.listeners = without(d.listeners, l)
	l.changed.signal()
	return nil
}

type request struct {
	sealed.Mark
	l       *listener
	id      *cmID
	peer    netip.AddrPort
	data    []byte
	pathMTU int
	taken   bool  // by Next
	err     error // why it can no longer be answered
}

var errAnswered = invalid("the request has had its answer")

func (r *request) Peer() netip.AddrPort { return r.peer }
func (r *request) PrivateData() []byte  { return r.data }
func (r *request) PathMTU() int         { return r.pathMTU }

func (r *request) handleCM(notice *cmNotice) {
	if notice.kind == cmRejected {
		r.drop(verbs.ErrDisconnected)
	}
}

// drop settles the request. The kernel refuses one that has had no answer.
func (r *request) drop(err error) {
	r.l.d.dropID(&r.id)
	r.err, r.l.requests = err, without(r.l.requests, r)
}

func (r *request) Accept(on verbs.QP, config verbs.ConnConfig) error {
	d := r.l.d
	q, _ := on.(*qp)
	d.mu.Lock()
	defer d.mu.Unlock()
	switch {
	case r.err != nil:
		return r.err
	case q == nil || q.d != d:
		return invalid("Accept needs a QP from the listener's domain")
	}
	if err := verbsrules.CheckManaged(q.transport); err != nil {
		return err
	}
	if err := q.configure(config, verbs.MaxAcceptData); err != nil {
		return err
	}
	q.id, q.peer, r.id = r.id, r.peer, nil
	d.ids[q.id] = q.handleCM
	r.drop(errAnswered)
	err := q.start()
	if err == nil {
		err = d.try("accept", func() int32 { return d.accept(q.id, q.param()) })
	}
	if err != nil {
		q.end(err)
		return err
	}
	q.state = accepted
	// The kernel would wait for as long as the peer's request says.
	verbs.RealClock{}.NewTimer(q.giveUpOnRTU).Reset(q.config.Timeout)
	return nil
}

func (q *qp) giveUpOnRTU() {
	q.d.mu.Lock()
	defer q.d.mu.Unlock()
	if q.state == accepted {
		q.end(q.unreachable())
	}
}

func (r *request) Reject(privateData []byte) error {
	d := r.l.d
	d.mu.Lock()
	defer d.mu.Unlock()
	switch {
	case r.err != nil:
		return r.err
	case len(privateData) > verbs.MaxRejectData:
		return invalid("%d bytes of private data are over the limit of %d", len(privateData), verbs.MaxRejectData)
	}
	defer r.drop(errAnswered)
	return d.try("reject", func() int32 { return d.reject(r.id, unsafe.SliceData(privateData), uint8(len(privateData))) })
}
