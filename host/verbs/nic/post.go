package nic

import (
	"errors"
	"fmt"
	"syscall"
	"unsafe"

	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/internal/verbsrules"
)

func (q *qp) PostSend(request verbs.SendRequest) error {
	d := q.d
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := q.checkSend(&request); err != nil {
		return err
	}
	s, use := d.scratch, asSource
	if verbsrules.Fetches(request.Op) {
		use = asResult
	}
	count, err := d.describe(&s.sges[0], request.Local, use)
	if err != nil {
		return err
	}
	s.send = ibvSendWR{id: request.ID, sges: addressOf(&s.sges), sgeCount: count}
	s.send.fill(&request)
	switch {
	case q.state == established:
		return q.post(d.context.postSend, addressOf(&s.send))
	case len(q.early) >= q.sendDepth:
		return verbs.ErrQueueFull
	}
	q.early = append(q.early, earlySend{s.send, s.sges[0]})
	return nil
}

func (q *qp) checkSend(request *verbs.SendRequest) error {
	switch to, _ := request.To.(*destination); {
	case q.err != nil:
		return q.err
	case q.state != accepted && q.state != established:
		return invalid("connect the QP before posting a send")
	case request.To != nil && (to == nil || to.d != q.d || to.handle == 0):
		return invalid("the request's destination is closed, or is not of the QP's domain")
	case verbsrules.IsAtomic(request.Op) && q.d.limits.atomics == atomicsNone:
		return fmt.Errorf("%w: %s has no atomics", errors.ErrUnsupported, q.d.device.Name)
	}
	return verbsrules.CheckSend(request, q.transport, q.d.device.PathMTU, int(q.reads))
}

var opcodes = [...]int32{
	verbs.OpSend: wrSend, verbs.OpWrite: wrWrite, verbs.OpRead: wrRead, verbs.OpCompareSwap: wrCompareSwap, verbs.OpFetchAdd: wrFetchAdd,
}

// fill sets all but the ID and the local memory.
func (w *ibvSendWR) fill(request *verbs.SendRequest) {
	w.opcode = opcodes[request.Op]
	if request.HasImmediate {
		if w.opcode = wrSendImmediate; request.Op == verbs.OpWrite {
			w.opcode = wrWriteImmediate
		}
		be.PutUint32(w.immediate[:], request.Immediate)
	}
	if request.Fence {
		w.flags = sendFence
	}
	switch to, _ := request.To.(*destination); {
	case to != nil:
		view := (*ibvDatagramWR)(unsafe.Pointer(w))
		view.handle, view.qp, view.qkey = to.handle, to.qp, to.qkey
	case verbsrules.IsAtomic(request.Op):
		view := (*ibvAtomicWR)(unsafe.Pointer(w))
		view.address, view.rkey, view.compareOrAdd = request.Remote.Address, request.Remote.RKey, request.Operand
		if request.Op == verbs.OpCompareSwap {
			view.compareOrAdd, view.swap = request.Compare, request.Operand
		}
	default:
		view := (*ibvRDMAWR)(unsafe.Pointer(w))
		view.address, view.rkey = request.Remote.Address, request.Remote.RKey
	}
}

// earlySend waits for the peer's RTU. Before that the peer would drop it, which costs an ACK timeout.
type earlySend struct {
	request ibvSendWR
	sge     ibvSGE
}

func (q *qp) postEarlySends() (err error) {
	s := q.d.scratch
	for _, early := range q.early {
		s.send, s.sges[0] = early.request, early.sge
		err = errors.Join(err, q.post(q.d.context.postSend, addressOf(&s.send)))
	}
	q.early = nil
	return err
}

func (q *qp) PostReceive(request verbs.ReceiveRequest) error {
	d := q.d
	d.mu.Lock()
	defer d.mu.Unlock()
	s, h, ahead := d.scratch, q.headers, int32(0)
	switch {
	case q.err != nil:
		return q.err
	case h != nil && h.full():
		return verbs.ErrQueueFull
	case h != nil:
		s.sges[0], ahead = h.next(), 1
	}
	count, err := d.describe(&s.sges[ahead], request.Local, asBuffer)
	if err != nil {
		return err
	}
	s.receive = ibvReceiveWR{id: request.ID, sges: addressOf(&s.sges), sgeCount: ahead + count}
	if err = q.post(d.context.postReceive, addressOf(&s.receive)); err == nil && h != nil {
		h.posted++
	}
	return err
}

func (q *qp) post(function, request uintptr) error {
	switch errno := errnoOf(q.d.call(function, addressOf(q.handle), request, addressOf(&q.d.scratch.results))); errno {
	case 0:
		return nil
	case syscall.ENOMEM, syscall.ENOSPC:
		return verbs.ErrQueueFull
	case syscall.EINVAL: // such as a misaligned atomic
		return invalid("the driver of %s refused the request: check its alignment and size", q.d.device.Name)
	default:
		return fmt.Errorf("post to a QP of %s: %w", q.d.device.Name, errno)
	}
}
