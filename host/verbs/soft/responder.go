package soft

import (
	"fmt"

	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/internal/ring"
)

// responder carries out the peer's requests, in order and once each.
type responder struct {
	receiveCQ   *cq
	receives    ring.Queue[receive]
	expectedPSN uint32
	msn         uint32
	gapReported bool
	owesACK     bool
	rnrNAK      roce.Syndrome

	inbound verbs.Op // the message that has begun and not ended, or 0
	target  buffer
	filled  int
}

type receive struct {
	id uint64
	buffer
}

func (q *qp) PostReceive(request verbs.ReceiveRequest) error {
	q.p.mu.Lock()
	defer q.p.mu.Unlock()
	switch {
	case q.err != nil:
		return q.err
	case q.receives.Full():
		return verbs.ErrQueueFull
	}
	b, err := q.domain.localBuffer(request.Local, true)
	if err == nil {
		q.receives.Push(receive{request.ID, b})
	}
	return err
}

func (q *qp) receiveRequest(in *roce.Packet) {
	counters := &q.p.counters
	switch ahead := (in.PSN - q.expectedPSN) & roce.PSNMask; {
	case ahead > roce.PSNMask/2:
		counters.Dropped.Duplicate++
		q.answer(roce.ACK)
	case ahead > 0:
		counters.Dropped.OutOfSequence++
		if !q.gapReported {
			q.answer(roce.NAKSequence)
		}
	default:
		syndrome := q.execute(in)
		if syndrome == roce.ACK {
			q.expectedPSN, q.gapReported = (q.expectedPSN+1)&roce.PSNMask, false
		}
		if syndrome != roce.ACK || in.AckReq {
			q.answer(syndrome)
		}
		if status, fatal := fatalNAKs[syndrome]; fatal {
			q.halt(fmt.Errorf("refused the peer's %v: %w", in.Opcode, status))
		} else if q.state == replied {
			q.establish() // the RTU was lost or is late
		}
	}
}

// execute carries out the expected packet. Unless it returns ACK, it has written nothing.
func (q *qp) execute(in *roce.Packet) roce.Syndrome {
	op, first, last, size := verbs.OpSend, in.Opcode.IsFirst(), in.Opcode.IsLast(), len(in.Payload)
	if in.Opcode >= roce.WriteFirst {
		op = verbs.OpWrite
	}
	takesReceive := op == verbs.OpSend || in.Opcode.HasImmediate()
	switch {
	case in.Opcode > roce.WriteOnlyImm,
		first && q.inbound != 0, !first && q.inbound != op,
		size > q.pathMTU, !last && size != q.pathMTU, !first && size == 0:
		return roce.NAKInvalidRequest
	case takesReceive && q.receives.Len() == 0:
		return q.rnrNAK
	case first && op == verbs.OpSend:
		q.target, q.filled = q.receives.At(0).buffer, 0
	case first:
		target, ok := q.domain.remoteBuffer(verbs.Remote{Address: in.RETH.Address, RKey: in.RETH.RKey}, in.RETH.Length)
		if !ok {
			return roce.NAKAccess
		}
		q.target, q.filled = target, 0
	}
	if syndrome := q.checkTarget(op, size, last); syndrome != roce.ACK {
		return syndrome
	}
	q.filled += copy(q.target.bytes[q.filled:], in.Payload)
	q.inbound = op
	if !last {
		return roce.ACK
	}
	q.inbound = 0
	q.msn++
	if takesReceive {
		c := verbs.Completion{Op: verbs.OpReceive, Length: q.filled, HasImmediate: in.Opcode.HasImmediate(), Immediate: in.Immediate}
		if op == verbs.OpWrite {
			c.Op = verbs.OpReceiveWrite
		}
		q.completeReceive(c)
	}
	return roce.ACK
}

// checkTarget decides whether the message's buffer can take size more bytes.
func (q *qp) checkTarget(op verbs.Op, size int, last bool) roce.Syndrome {
	switch room := len(q.target.bytes) - q.filled; {
	case op == verbs.OpWrite && q.target.revoked():
		return roce.NAKAccess
	case op == verbs.OpWrite && (size > room || last != (size == room)):
		return roce.NAKInvalidRequest
	case q.target.revoked():
		q.failReceive(verbs.StatusLocalProtection)
		return roce.NAKOperation
	case size > room:
		q.failReceive(verbs.StatusLocalLength)
		return roce.NAKInvalidRequest
	}
	return roce.ACK
}

// answer acknowledges all before the expected packet, or refuses that one. A batch of datagrams
// gets one ACK, at its end.
func (q *qp) answer(syndrome roce.Syndrome) {
	if q.owesACK = q.p.inBatch && syndrome.IsACK(); q.owesACK {
		return
	}
	psn := q.expectedPSN
	switch {
	case syndrome.IsACK():
		psn--
	case syndrome.IsRNR():
		q.p.counters.RNRNAKsSent++
		q.gapReported = true
	default:
		q.p.counters.NAKsSent++
		q.gapReported = true
	}
	packet := q.route.Packet(roce.Acknowledge, q.peerQP, psn)
	packet.AETH = roce.AETH{Syndrome: syndrome, MSN: q.msn}
	q.p.sendPacket(&packet)
}

func (q *qp) completeReceive(c verbs.Completion) {
	c.ID, c.QP = q.receives.Pop().id, q.number
	q.receiveCQ.push(c)
}

func (q *qp) failReceive(status verbs.Status) {
	q.completeReceive(verbs.Completion{Status: status})
	q.halt(status)
}
