package nic

import (
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"

	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/internal/sealed"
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
	handle, err := create(d.library, "make a QP", func() *ibvQP {
		return d.createQP(d.pd, &ibvQPInitAttr{
			kind: qpTypeRC, sendCQ: sendCQ.handle, receiveCQ: receiveCQ.handle, signalAll: 1, sendSGEs: 1, receiveSGEs: 1,
			sendDepth: uint32(max(1, config.SendDepth)), receiveDepth: uint32(max(1, config.ReceiveDepth)),
		})
	})
	if err != nil {
		return nil, explainPinning(err, uint64(config.SendDepth+config.ReceiveDepth+2)*entrySize)
	}
	q := &qp{
		d: d, handle: handle, number: handle.number, sendCQ: sendCQ, receiveCQ: receiveCQ,
		sendDepth: config.SendDepth, changed: newCondition(),
	}
	attr := &ibvQPAttr{state: qpStateInit, port: uint8(d.device.Port), access: accessRemoteWrite}
	if err := q.modify(attr, attrState|attrPKeyIndex|attrPort|attrAccess); err != nil {
		return nil, errors.Join(err, q.destroy())
	}
	d.qps = append(d.qps, q)
	return q, nil
}

func (q *qp) modify(attr *ibvQPAttr, mask int32) error {
	return q.d.try(fmt.Sprintf("move the QP to state %d", attr.state), func() int32 { return q.d.modifyQP(q.handle, attr, mask) })
}

func (q *qp) Number() uint32 { return q.number }

func (q *qp) PostSend(request verbs.SendRequest) error {
	q.d.mu.Lock()
	defer q.d.mu.Unlock()
	switch {
	case q.err != nil:
		return q.err
	case q.state != accepted && q.state != established:
		return invalid("connect the QP before posting a send")
	case request.Op != verbs.OpSend && request.Op != verbs.OpWrite:
		return invalid("a send's Op must be OpSend or OpWrite")
	}
	count, err := q.d.describe(request.Local, false)
	if err != nil {
		return err
	}
	s := q.d.scratch
	s.send = ibvSendWR{
		id: request.ID, sges: addressOf(&s.sge), sgeCount: count, opcode: opcodeOf(&request),
		remoteAddress: request.Remote.Address, rkey: request.Remote.RKey,
	}
	be.PutUint32(s.send.immediate[:], request.Immediate)
	switch {
	case q.state == established:
		return q.post(q.d.context.postSend, addressOf(&s.send))
	case len(q.early) >= q.sendDepth:
		return verbs.ErrQueueFull
	}
	q.early = append(q.early, earlySend{s.send, s.sge})
	return nil
}

func opcodeOf(request *verbs.SendRequest) int32 {
	switch write := request.Op == verbs.OpWrite; {
	case write && request.HasImmediate:
		return wrWriteImmediate
	case write:
		return wrWrite
	case request.HasImmediate:
		return wrSendImmediate
	}
	return wrSend
}

// earlySend waits for the peer's RTU. Before that the peer would drop it, which costs an ACK timeout.
type earlySend struct {
	request ibvSendWR
	sge     ibvSGE
}

func (q *qp) postEarlySends() (err error) {
	s := q.d.scratch
	for _, early := range q.early {
		s.send, s.sge = early.request, early.sge
		err = errors.Join(err, q.post(q.d.context.postSend, addressOf(&s.send)))
	}
	q.early = nil
	return err
}

func (q *qp) PostReceive(request verbs.ReceiveRequest) error {
	q.d.mu.Lock()
	defer q.d.mu.Unlock()
	if q.err != nil {
		return q.err
	}
	count, err := q.d.describe(request.Local, true)
	if err != nil {
		return err
	}
	s := q.d.scratch
	s.receive = ibvReceiveWR{id: request.ID, sges: addressOf(&s.sge), sgeCount: count}
	return q.post(q.d.context.postReceive, addressOf(&s.receive))
}

func (q *qp) post(function, request uintptr) error {
	switch errno := errnoOf(q.d.call(function, addressOf(q.handle), request, addressOf(&q.d.scratch.results))); errno {
	case 0:
		return nil
	case syscall.ENOMEM, syscall.ENOSPC:
		return verbs.ErrQueueFull
	default:
		return fmt.Errorf("post to a QP of %s: %w", q.d.device.Name, errno)
	}
}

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
	if (q.state == accepted || q.state == established) && q.d.disconnect(q.id) == 0 {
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
	return q.d.try("destroy a QP", func() int32 { return q.d.destroyQP(handle) })
}
