package nic

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/internal/sealed"
	"github.com/sluice-rdma/sluice/internal/verbsrules"
)

const closeTimeout = time.Second

// qp is a queue pair and its connection. It exists before its ID does, so librdmacm does not know of
// it, and it changes its own state.
type qp struct {
	sealed.Mark
	d                 *domain
	handle            *ibvQP // nil once closed
	number            uint32
	sendCQ, receiveCQ *cq
	sendDepth         int
	transport         verbs.Transport
	headers           *grhRing // nil but for UD

	err     error
	changed condition
	connection
}

func (d *domain) NewQP(config verbs.QPConfig) (verbs.QP, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	sendCQ, _ := config.SendCQ.(*cq)
	receiveCQ, _ := config.ReceiveCQ.(*cq)
	usable := func(c *cq) bool { return c != nil && c.d == d && c.err == nil }
	switch limit := int(d.limits.maxQPDepth); {
	case d.err != nil:
		return nil, d.err
	case !usable(sendCQ) || !usable(receiveCQ):
		return nil, invalid("a QP needs a SendCQ and a ReceiveCQ from its own domain")
	case min(config.SendDepth, config.ReceiveDepth) < 0 || max(config.SendDepth, config.ReceiveDepth) > limit:
		return nil, invalid("QP depths %d and %d are not from 0 to %d, the limit of %s",
			config.SendDepth, config.ReceiveDepth, limit, d.device.Name)
	}
	if err := verbsrules.CheckTransport(config); err != nil {
		return nil, err
	}
	attr := &ibvQPInitAttr{
		kind: qpTypes[config.Transport], sendCQ: sendCQ.handle, receiveCQ: receiveCQ.handle, signalAll: 1, sendSGEs: 1, receiveSGEs: 1,
		sendDepth: uint32(max(1, config.SendDepth)), receiveDepth: uint32(max(1, config.ReceiveDepth)),
	}
	if config.Transport == verbs.UD {
		attr.receiveSGEs++ // for the GRH
	}
	handle, err := create(d.library, "make a QP", func() *ibvQP { return d.createQP(d.pd, attr) })
	if err != nil {
		return nil, explainPinning(err, uint64(config.SendDepth+config.ReceiveDepth+2)*entrySize)
	}
	q := &qp{
		d: d, handle: handle, number: handle.number, transport: config.Transport, sendCQ: sendCQ, receiveCQ: receiveCQ,
		sendDepth: config.SendDepth, changed: newCondition(),
	}
	receiveCQ.forget(q.number)
	if err := q.initialise(config); err != nil {
		return nil, errors.Join(err, q.destroy())
	}
	d.qps = append(d.qps, q)
	return q, nil
}

var qpTypes = [...]int32{verbs.RC: qpTypeRC, verbs.UC: qpTypeUC, verbs.UD: qpTypeUD}

// initialise lets the QP take receives. It allows all that its transport has: the regions decide.
func (q *qp) initialise(config verbs.QPConfig) error {
	const always = attrState | attrPKeyIndex | attrPort
	attr := &ibvQPAttr{state: qpStateInit, port: uint8(q.d.device.Port), qkey: config.QKey, access: accessRemoteWrite}
	switch q.transport {
	case verbs.UD:
		if err := q.modify(attr, always|attrQKey); err != nil {
			return err
		}
		return q.startDatagrams(config.ReceiveDepth)
	case verbs.RC:
		attr.access |= accessRemoteRead
		if q.d.limits.atomics != atomicsNone {
			attr.access |= accessRemoteAtomic
		}
	}
	return q.modify(attr, always|attrAccess)
}

func (q *qp) modify(attr *ibvQPAttr, mask int32) error {
	return q.d.try(fmt.Sprintf("move the QP to state %d", attr.state), func() int32 { return q.d.modifyQP(q.handle, attr, mask) })
}

func (q *qp) Number() uint32 { return q.number }

func (q *qp) Err() error {
	q.d.mu.Lock()
	defer q.d.mu.Unlock()
	return q.err
}

func (q *qp) Disconnect() {
	q.d.mu.Lock()
	defer q.d.mu.Unlock()
	q.end(verbs.ErrClosed)
}

// end flushes both queues and tells the peer. The first cause is kept.
func (q *qp) end(cause error) {
	if q.err != nil {
		if status, ok := cause.(verbs.Status); ok && q.err == errStopped {
			q.err = status // it was behind the flushes, or in the other CQ
		}
		return
	}
	q.err = cause
	// These fail only if the device is gone, and then its CQs say so.
	_ = q.modify(&ibvQPAttr{state: qpStateError}, attrState)
	_ = q.postEarlySends()
	if q.lookup != nil {
		q.lookup.end(cause)
	}
	if q.id != nil && (q.state == accepted || q.state == established) && q.d.disconnect(q.id) == 0 {
		q.state = disconnecting
		q.changed.signal()
	} else {
		q.finish()
	}
}

func (q *qp) finish() {
	q.d.dropID(&q.id)
	q.state = finished
	q.changed.signal()
}

func (q *qp) Close() error {
	d := q.d
	d.mu.Lock()
	defer d.mu.Unlock()
	q.end(verbs.ErrClosed)
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	// A peer that does not answer has its own timeout.
	_ = d.await(ctx, verbs.RealClock{}, &q.changed, func() bool { return q.state == finished })
	q.finish()
	d.qps = without(d.qps, q)
	return q.destroy()
}

func (q *qp) destroy() error {
	handle := q.handle
	if q.handle = nil; handle == nil {
		return nil
	}
	err := q.d.try("destroy a QP", func() int32 { return q.d.destroyQP(handle) })
	if q.headers != nil {
		q.receiveCQ.retired = append(q.receiveCQ.retired, q.number)
		err = errors.Join(err, q.d.try("deregister memory", func() int32 { return q.d.deregister(q.headers.handle) }))
	}
	return err
}
