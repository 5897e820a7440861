package soft

import (
	"cmp"
	"encoding/binary"
	"fmt"

	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/internal/ring"
	"github.com/sluice-rdma/sluice/internal/verbsrules"
)

// responder carries out the peer's requests, in order and once each. It checks them in the order
// that Linux does, so that a request with two faults gets the same NAK.
type responder struct {
	receiveCQ *cq
	receives  ring.Queue[receive]
	rnrNAK    roce.Syndrome
	peerReads int

	// A packet's number is its PSN without the wrapping. It starts from a whole turn, so that
	// there is room for duplicates below.
	expected    uint64
	fetchedTo   uint64 // the end of the last READ or atomic
	msn         uint32
	gapReported bool
	atomics     ring.Queue[response] // the latest, for their duplicates

	inbound      verbs.Op // the message that has begun and not ended, or 0
	target       buffer
	filled       int
	receiveFault verbs.Status // of a receive that has failed
}

type receive struct {
	id uint64
	buffer
}

func (q *qp) expect(psn uint32)   { q.expected = 1<<24 | uint64(psn&roce.PSNMask) }
func (q *qp) expectedPSN() uint32 { return uint32(q.expected) & roce.PSNMask }

// allowReads sets the peer's read depth. Linux rounds its own up to a power of two, hence the slack.
func (q *qp) allowReads(depth uint8) {
	q.peerReads = int(depth)
	q.responses, q.atomics = ring.New[response](2*q.peerReads), ring.New[response](2*q.peerReads)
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

// receiveRequest takes an RC request.
func (q *qp) receiveRequest(in *roce.Packet) {
	dropped := &q.p.counters.Dropped
	switch ahead := (in.PSN - q.expectedPSN()) & roce.PSNMask; {
	case q.owed.cause != nil:
		dropped.UnknownQP++ // it ends as soon as its NAK has left
	case ahead > roce.PSNMask/2:
		dropped.Duplicate++
		q.repeat(in, q.expected+uint64(ahead)-1<<24)
	case ahead > 0:
		dropped.OutOfSequence++
		if !q.gapReported {
			q.refuse(roce.NAKSequence, nil)
		}
	default:
		q.receiveExpected(in)
	}
	if q.canRespond() {
		q.transmit()
	}
}

func (q *qp) receiveExpected(in *roce.Packet) {
	syndrome := q.execute(in)
	if status, fatal := fatalNAKs[syndrome]; fatal {
		if q.inbound == verbs.OpSend {
			q.failReceive(status)
		}
		q.refuse(syndrome, fmt.Errorf("refused the peer's %v: %w", in.Opcode, cmp.Or(q.receiveFault, status)))
		return
	}
	if syndrome != roce.ACK {
		q.refuse(syndrome, nil)
	} else {
		if q.gapReported {
			q.gapReported, q.owed = false, verdict{}
		}
		if in.AckReq && q.fetchedTo != q.expected {
			q.owe(verdict{syndrome: roce.ACK, packet: q.expected - 1})
		}
	}
	if q.state == replied {
		q.establish() // the RTU was lost or is late
	}
}

// refuse answers the expected packet with a NAK. A cause ends the QP.
func (q *qp) refuse(syndrome roce.Syndrome, cause error) {
	q.gapReported = true
	q.owe(verdict{syndrome, q.expected, cause})
}

// execute carries out the expected packet. Unless it returns ACK, it has written nothing.
func (q *qp) execute(in *roce.Packet) roce.Syndrome {
	switch operation := in.Opcode.Operation(); {
	case operation <= roce.WriteOnlyImm:
		return q.executeTransfer(in)
	case q.inbound != 0, q.peerReads == 0:
		return roce.NAKInvalidRequest
	case operation == roce.ReadRequest:
		return q.executeRead(in)
	default:
		return q.executeAtomic(in)
	}
}

// executeTransfer carries out a packet of a SEND or a WRITE.
func (q *qp) executeTransfer(in *roce.Packet) roce.Syndrome {
	op, first := verbs.OpSend, in.Opcode.IsFirst()
	if in.Opcode.Operation() >= roce.WriteFirst {
		op = verbs.OpWrite
	}
	takesReceive := op == verbs.OpSend || in.Opcode.HasImmediate()
	switch {
	case first && q.inbound != 0, !first && q.inbound != op:
		return roce.NAKInvalidRequest
	case takesReceive && q.receives.Len() == 0:
		return q.rnrNAK
	}
	if syndrome, status := q.admit(in, op); syndrome != roce.ACK {
		// Only a fault of the receive itself ends a UC QP.
		if takesReceive && (q.transport == verbs.RC || status != fatalNAKs[syndrome]) {
			q.failReceive(status)
		}
		return syndrome
	}
	q.filled += copy(q.target.bytes[q.filled:], in.Payload)
	q.inbound = op
	q.expected++
	if !in.Opcode.IsLast() {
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

// admit finds the message's buffer, and decides whether it can take the packet. The status is for
// the receive that the packet has taken, if any.
func (q *qp) admit(in *roce.Packet, op verbs.Op) (roce.Syndrome, verbs.Status) {
	first, last, size := in.Opcode.IsFirst(), in.Opcode.IsLast(), len(in.Payload)
	switch {
	case size > q.pathMTU, !last && size != q.pathMTU, !first && size == 0, in.RETH.Length > maxMessage:
		return roce.NAKInvalidRequest, verbs.StatusRemoteInvalidRequest
	case first && op == verbs.OpSend:
		q.target, q.filled = q.receives.At(0).buffer, 0
	case first:
		target, ok := q.domain.remoteBuffer(in.RETH, verbs.RemoteWrite)
		if !ok {
			return roce.NAKAccess, verbs.StatusRemoteAccess
		}
		q.target, q.filled = target, 0
	}
	switch room := len(q.target.bytes) - q.filled; {
	case op == verbs.OpWrite && q.target.revoked():
		return roce.NAKAccess, verbs.StatusRemoteAccess
	case op == verbs.OpWrite && (size > room || last != (size == room)):
		return roce.NAKInvalidRequest, verbs.StatusRemoteInvalidRequest
	case q.target.revoked():
		return roce.NAKOperation, verbs.StatusLocalProtection
	case size > room:
		return roce.NAKInvalidRequest, verbs.StatusLocalLength
	}
	return roce.ACK, verbs.StatusSuccess
}

func (q *qp) executeRead(in *roce.Packet) roce.Syndrome {
	if in.RETH.Length > maxMessage {
		return roce.NAKInvalidRequest
	}
	source, ok := q.domain.remoteBuffer(in.RETH, verbs.RemoteRead)
	if !ok {
		return roce.NAKAccess
	}
	q.finishFetch(q.readResponse(q.expected, source))
	return roce.ACK
}

func (q *qp) executeAtomic(in *roce.Packet) roce.Syndrome {
	at := &in.AtomicETH
	word, ok := q.domain.remoteBuffer(roce.RETH{Address: at.Address, RKey: at.RKey, Length: verbsrules.AtomicSize}, verbs.RemoteAtomic)
	switch {
	case !ok:
		return roce.NAKAccess
	case at.Address%verbsrules.AtomicSize != 0:
		return roce.NAKInvalidRequest
	}
	original := binary.LittleEndian.Uint64(word.bytes)
	if in.Opcode == roce.FetchAdd {
		binary.LittleEndian.PutUint64(word.bytes, original+at.SwapOrAdd)
	} else if original == at.Compare {
		binary.LittleEndian.PutUint64(word.bytes, at.SwapOrAdd)
	}
	r := response{next: q.expected, end: q.expected + 1, atomic: true, original: original}
	pushOver(&q.atomics, r)
	q.finishFetch(r)
	return roce.ACK
}

// finishFetch queues a new response, which acknowledges all before it.
func (q *qp) finishFetch(r response) {
	q.msn++
	q.expected, q.fetchedTo, q.owed = r.end, r.end, verdict{}
	r.msn = q.msn
	pushOver(&q.responses, r)
}

// repeat answers a duplicate. It changes no memory.
func (q *qp) repeat(in *roce.Packet, packet uint64) {
	switch in.Opcode {
	case roce.ReadRequest:
		source, ok := q.domain.remoteBuffer(in.RETH, verbs.RemoteRead)
		if r := q.readResponse(packet, source); q.peerReads == 0 || r.end > q.fetchedTo {
			return // no such READ was carried out
		} else if ok {
			q.respondAgain(r)
		} else {
			// The QP carries on, since this may be a late copy of a READ that has completed.
			q.owe(verdict{syndrome: roce.NAKAccess, packet: packet})
		}
	case roce.CompareSwap, roce.FetchAdd:
		for i := range q.atomics.Len() {
			if r := q.atomics.At(i); r.next == packet {
				q.respondAgain(*r)
			}
		}
	default:
		// An ACK must not cover a READ or an atomic that is about to be asked for again. Linux would
		// even take it for the response.
		if packet >= q.fetchedTo {
			packet = q.expected - 1
		}
		if q.owed.syndrome == 0 || q.owed.syndrome == roce.ACK && q.owed.packet < packet {
			q.owe(verdict{syndrome: roce.ACK, packet: packet})
		}
	}
}

func (q *qp) completeReceive(c verbs.Completion) {
	c.ID, c.QP = q.receives.Pop().id, q.number
	q.receiveCQ.push(c)
}

// failReceive ends the oldest receive. Its status becomes the QP's error, once any NAK has left.
func (q *qp) failReceive(status verbs.Status) {
	q.completeReceive(verbs.Completion{Status: status})
	q.inbound, q.receiveFault = 0, status
}
