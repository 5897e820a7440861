package boardverbs

import (
	"cmp"
	"context"
	"errors"

	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/internal/ring"
	"github.com/sluice-rdma/sluice/internal/verbsrules"
)

// Numbers from here on cannot be those of the core, which have 24 bits.
const firstSpareNumber = 1 << 24

type qpState int

const (
	unused     qpState = iota
	connecting         // takes receives
	connected          // and sends
)

// qp is a queue pair. It has a slot from the start, which gives it its number, but Accept moves it to
// the slot that has the request. So its receives wait in software until it connects.
type qp struct {
	owned
	slot      *slot // nil once it has ended and the core has flushed it, or if there was none to spare
	number    uint32
	transport verbs.Transport
	state     qpState
	err       error

	sends, receives queue
	reads           int    // the most READs and atomics outstanding
	impatient       bool   // its peer gives up on a message that finds no receive
	reply           []byte // the REP's private data
}

func (d *domain) NewQP(config verbs.QPConfig) (verbs.QP, error) {
	s := d.s
	defer s.lock()()
	if err := cmp.Or(d.usable(), d.checkQP(config)); err != nil {
		return nil, err
	}
	q := &qp{owned: d.own(), transport: config.Transport}
	q.sends = queue{cq: config.SendCQ.(*cq), requests: ring.New[work](config.SendDepth)}
	q.receives = queue{cq: config.ReceiveCQ.(*cq), requests: ring.New[work](config.ReceiveDepth)}
	switch l, err := s.create(config.Transport); {
	case err == nil:
		q.number, q.slot, l.qp = l.number, l, q
	case errors.Is(err, errNoSlot) && config.Transport == verbs.RC && len(s.listeners) > 0:
		q.number, s.spares = firstSpareNumber+s.spares, s.spares+1 // it can still accept
	default:
		return nil, err
	}
	s.qps = append(s.qps, q)
	err := d.usable() // it may have been closed meanwhile
	if err == nil && q.transport == verbs.UD {
		q.configure(verbs.ConnConfig{})
		err = q.join(context.Background(), commandPair, append(q.path(verbs.ConnConfig{}, 0, 0, 0), 0, 0, 0, config.QKey))
	}
	if err != nil {
		q.close()
		return nil, err
	}
	return q, nil
}

func (d *domain) checkQP(config verbs.QPConfig) error {
	sendCQ, _ := config.SendCQ.(*cq)
	receiveCQ, _ := config.ReceiveCQ.(*cq)
	switch {
	case sendCQ == nil || receiveCQ == nil || sendCQ.domain != d || receiveCQ.domain != d:
		return invalid("a QP needs a SendCQ and a ReceiveCQ from its own domain")
	case min(config.SendDepth, config.ReceiveDepth) < 0 || max(config.SendDepth, config.ReceiveDepth) > maxDepth:
		return invalid("QP depths %d and %d are not from 0 to %d", config.SendDepth, config.ReceiveDepth, maxDepth)
	}
	return verbsrules.CheckTransport(config)
}

func (q *qp) Number() uint32 { return q.number }

func (q *qp) Err() error {
	defer q.s.lock()()
	return q.err
}

func (q *qp) Disconnect() {
	defer q.s.lock()()
	q.end(verbs.ErrClosed)
}

func (q *qp) Close() error {
	defer q.s.lock()()
	q.close()
	return nil
}

// close waits only for the core's flush. The core tells the peer by itself.
func (q *qp) close() {
	q.end(verbs.ErrClosed)
	late := q.s.after(q.s.slow(shortPatience))
	_ = q.s.await(context.Background(), func() bool { return q.slot == nil || late() }) // a failed board has nothing to flush
	if q.slot == nil {
		q.s.qps = without(q.s.qps, q)
	}
}

// end stops the QP for good. The first cause is kept. It completes requests only when the core has let
// go of them all, and is called again each time that may have happened.
func (q *qp) end(cause error) {
	q.err = cmp.Or(q.err, cause)
	if q.slot != nil {
		q.slot.disconnect()
	}
	q.sends.flush(q)
	q.receives.flush(q)
	if l := q.slot; l != nil && !l.inUse && q.sends.lent+q.receives.lent == 0 {
		q.slot = nil
		l.release()
	}
}
