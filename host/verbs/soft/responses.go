package soft

import (
	"fmt"

	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/internal/ring"
)

// outbox is what an RC responder has yet to send: responses in the order of their PSNs, and then a
// verdict, which must not overtake them.
type outbox struct {
	responses ring.Queue[response]
	owed      verdict
}

// response is what remains of the answer to a READ or an atomic.
type response struct {
	next, end uint64 // packets
	msn       uint32
	repeated  bool // it answers a duplicate

	source buffer // of a READ
	begun  bool

	atomic   bool
	original uint64
}

// verdict is an ACK or a NAK. The zero verdict is none.
type verdict struct {
	syndrome roce.Syndrome
	packet   uint64
	cause    error // if the QP ends with it
}

// pushOver adds r, in place of the oldest if there is no room. A requester that keeps to its read
// depth is done with that one.
func pushOver(queue *ring.Queue[response], r response) {
	if queue.Full() {
		queue.Pop()
	}
	queue.Push(r)
}

func (q *qp) readResponse(packet uint64, source buffer) response {
	return response{next: packet, end: packet + q.packetsFor(len(source.bytes)), source: source}
}

// respondAgain puts r in place of all that is queued from its PSN on. The requester has gone back,
// and will ask for that again.
func (q *qp) respondAgain(r response) {
	for range q.responses.Len() {
		if queued := q.responses.Pop(); queued.end <= r.next {
			q.responses.Push(queued)
		}
	}
	if q.owed.syndrome != 0 {
		q.owed, q.gapReported = verdict{}, false
	}
	r.repeated, r.msn = true, q.msn
	pushOver(&q.responses, r)
}

func (q *qp) canRespond() bool { return q.err == nil && q.responses.Len() > 0 }

// respond sends a packet of the oldest response.
func (q *qp) respond() {
	r := q.responses.At(0)
	if r.source.revoked() {
		q.abortRead(r)
		return
	}
	last := r.next+1 == r.end
	packet := q.route.Packet(r.opcode(last), q.peerQP, uint32(r.next))
	packet.AETH, packet.AtomicAck = roce.AETH{Syndrome: roce.ACK, MSN: r.msn}, r.original
	packet.Payload = r.source.bytes[:min(len(r.source.bytes), q.pathMTU)]
	if !q.p.sendPacket(&packet) {
		return
	}
	r.next, r.begun, r.source.bytes = r.next+1, true, r.source.bytes[len(packet.Payload):]
	if last {
		q.responses.Pop()
		q.sendVerdict()
	}
}

func (r *response) opcode(last bool) roce.Opcode {
	switch {
	case r.atomic:
		return roce.AtomicAcknowledge
	case r.begun && last:
		return roce.ReadResponseLast
	case r.begun:
		return roce.ReadResponseMiddle
	case last:
		return roce.ReadResponseOnly
	}
	return roce.ReadResponseFirst
}

var errReadRevoked = fmt.Errorf("a region was closed while the peer read it: %w", verbs.StatusRemoteAccess)

func (q *qp) abortRead(r *response) {
	refusal := verdict{roce.NAKAccess, r.next, q.owed.cause}
	if !r.repeated {
		refusal.cause = errReadRevoked
	}
	for q.responses.Len() > 0 {
		q.responses.Pop()
	}
	q.owe(refusal)
}

// owe sends v as soon as it may. A batch of datagrams gets one ACK, at its end.
func (q *qp) owe(v verdict) {
	if q.owed = v; v.syndrome != roce.ACK || !q.p.inBatch {
		q.sendVerdict()
	}
}

func (q *qp) sendVerdict() {
	v := q.owed
	if v.syndrome == 0 || q.responses.Len() > 0 {
		return
	}
	q.owed = verdict{}
	if v.syndrome.IsRNR() {
		q.p.counters.RNRNAKsSent++
	} else if !v.syndrome.IsACK() {
		q.p.counters.NAKsSent++
	}
	packet := q.route.Packet(roce.Acknowledge, q.peerQP, uint32(v.packet))
	packet.AETH = roce.AETH{Syndrome: v.syndrome, MSN: q.msn}
	q.p.sendPacket(&packet)
	if v.cause != nil {
		q.halt(v.cause)
	}
}
