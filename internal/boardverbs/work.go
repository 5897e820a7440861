package boardverbs

import (
	"cmp"

	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/internal/regs"
	"github.com/sluice-rdma/sluice/internal/ring"
	"github.com/sluice-rdma/sluice/internal/verbsrules"
)

// queueDepth is that of each of a slot's queues.
const queueDepth = 16

// The core's opcodes. The one after a WRITE's or a SEND's has an immediate.
var opcodes = [...]uint32{verbs.OpWrite: 0, verbs.OpSend: 2, verbs.OpRead: 4, verbs.OpCompareSwap: 5, verbs.OpFetchAdd: 6}

// work is a send or a receive. Its post lacks the slot, which may change.
type work struct {
	id     uint64
	op     verbs.Op
	region *region
	post   post
}

// queue is a QP's sends or its receives, of which the core has only the oldest.
type queue struct {
	cq       *cq
	requests ring.Queue[work]
	lent     int    // how many the core has
	flushed  bool   // the core has flushed one, and the QP's closed event will say why
	posts    uint16 // so far, which numbers them for the core
	returns  uint16
}

func (q *qp) PostSend(r verbs.SendRequest) error {
	defer q.s.lock()()
	if q.err != nil {
		return q.err
	}
	if q.state != connected {
		return invalid("the QP is not connected")
	}
	region, local, err := q.domain.locate(r.Local, verbsrules.Fetches(r.Op))
	if err = cmp.Or(verbsrules.CheckSend(&r, q.transport, q.s.config.PathMTU, q.reads), err); err != nil {
		return err
	}
	if r.To != nil {
		to, _ := r.To.(*destination)
		if to == nil || to.domain != q.domain || to.closed {
			return invalid("the request's destination is not open in the QP's domain")
		}
		r.Remote, r.Compare = verbs.Remote{Address: uint64(to.ip)<<32 | uint64(to.qp), RKey: to.qkey}, to.mac
	}
	opcode := opcodes[r.Op]
	if r.HasImmediate {
		opcode++
	}
	p := newPost(toWork, 0, opcode, q.sends.nextID(), uint32(r.Local.Length), low(local), high(local),
		low(r.Remote.Address), high(r.Remote.Address), r.Remote.RKey, r.Immediate,
		low(r.Compare), high(r.Compare), low(r.Operand), high(r.Operand))
	if p[0] |= flagSignaled; r.Fence {
		p[0] |= flagFence
	}
	return q.sends.add(q, work{r.ID, r.Op, region, p})
}

func (q *qp) PostReceive(r verbs.ReceiveRequest) error {
	defer q.s.lock()()
	region, local, err := q.domain.locate(r.Local, true)
	if err = cmp.Or(q.err, err); err != nil {
		return err
	}
	p := newPost(toReceives, 0, 0, q.receives.nextID(), uint32(r.Local.Length), low(local), high(local))
	if err := q.receives.add(q, work{r.ID, verbs.OpReceive, region, p}); err != nil {
		return err
	}
	if q.impatient {
		_ = q.s.sync() // a failure flushes the receive
	}
	return nil
}

func (w *queue) nextID() uint32 { return uint32(w.posts) }

func (w *queue) add(q *qp, request work) error {
	if w.requests.Full() {
		return verbs.ErrQueueFull
	}
	w.requests.Push(request)
	w.posts++
	w.lend(q)
	return nil
}

// lend gives the core as many requests as it has room for.
func (w *queue) lend(q *qp) {
	for q.state != unused && q.err == nil && !w.flushed && w.lent < min(queueDepth, w.requests.Len()) {
		p := w.requests.At(w.lent).post
		p[0] |= uint32(q.slot.index)
		w.lent++
		q.s.post(p)
	}
}

func (q *qp) complete(r report) {
	w := &q.sends
	if r.source() == fromReceives {
		w = &q.receives
	}
	if w.lent == 0 || r.id() != w.returns {
		q.s.fail(errGarbled)
		return
	}
	w.lent--
	w.returns++
	status := verbs.Status(r.code())
	if w.flushed = w.flushed || status == verbs.StatusFlushed; !w.flushed {
		w.cq.push(q.completionOf(w.requests.Pop(), r))
		if status != verbs.StatusSuccess {
			q.err = cmp.Or(q.err, error(status))
		}
	}
	if w.lend(q); q.err != nil {
		q.end(q.err)
	}
}

func (q *qp) completionOf(request work, r report) verbs.Completion {
	c := verbs.Completion{ID: request.id, QP: q.number, Status: verbs.Status(r.code()), Op: request.op}
	if r.source() != fromReceives || c.Status != verbs.StatusSuccess {
		return c
	}
	if c.Length = int(r[1]); r.written() {
		c.Op = verbs.OpReceiveWrite
	}
	if r.hasImmediate() {
		c.HasImmediate, c.Immediate = true, r[2]
	}
	if q.transport == verbs.UD {
		c.Source, c.SourceQP = regs.Addr(uint64(r[3])), r[4]&(1<<24-1)
	}
	return c
}

// flush completes what is left, unless the core may yet use some of it.
func (w *queue) flush(q *qp) {
	for w.lent == 0 && w.requests.Len() > 0 {
		request, status := w.requests.Pop(), verbs.StatusFlushed
		if request.region != nil && request.region.closed {
			status = verbs.StatusLocalProtection
		}
		w.cq.push(verbs.Completion{ID: request.id, QP: q.number, Status: status, Op: request.op})
	}
}

func (w *queue) uses(r *region) bool {
	for i := range w.requests.Len() {
		if w.requests.At(i).region == r {
			return true
		}
	}
	return false
}
