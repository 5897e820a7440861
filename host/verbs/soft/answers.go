package soft

import (
	"encoding/binary"
	"time"

	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/internal/verbsrules"
)

// This file is what an RC requester does about answers, and about the lack of them.

const unlimitedRNR = 7

var fatalNAKs = map[roce.Syndrome]verbs.Status{
	roce.NAKInvalidRequest: verbs.StatusRemoteInvalidRequest,
	roce.NAKAccess:         verbs.StatusRemoteAccess,
	roce.NAKOperation:      verbs.StatusRemoteOperation,
}

func (q *qp) receiveAnswer(in *roce.Packet) {
	counters, syndrome := &q.p.counters, in.AETH.Syndrome
	packet := q.acked + uint64((in.PSN-q.firstPSN-uint32(q.acked))&roce.PSNMask)
	switch {
	case packet >= q.sent, q.rnrWait && packet == q.acked && !syndrome.IsACK():
		counters.Dropped.StaleACK++
	case in.Opcode != roce.Acknowledge:
		q.receiveResponse(in, packet)
	case syndrome.IsACK():
		if !q.acknowledge(packet + 1) {
			q.noteGap(packet, false)
		}
	case syndrome.IsRNR():
		counters.RNRNAKsReceived++
		if q.acknowledge(packet) {
			q.backOff(syndrome.RNRDelay())
		} else {
			q.noteGap(packet, false)
		}
	case syndrome == roce.NAKSequence:
		counters.NAKsReceived++
		if q.acknowledge(packet) {
			q.rewind()
		} else {
			q.noteGap(packet, false)
		}
	case fatalNAKs[syndrome] != verbs.StatusSuccess:
		counters.NAKsReceived++
		q.acknowledge(packet)
		for q.sends.At(0).end <= packet { // the responder has stopped, so a lost response stays lost
			q.completeSend(verbs.StatusFlushed)
		}
		q.failSend(fatalNAKs[syndrome])
	default:
		counters.Dropped.Unsupported++
	}
	q.awaitAnswer()
	q.transmit()
}

// acknowledge retires the packets before end, and reports whether it got there. It stops at a READ
// or an atomic, which only its own response retires.
func (q *qp) acknowledge(end uint64) bool {
	for q.acked < end && !q.sends.At(0).fetches() {
		q.advance(min(end, q.sends.At(0).end))
	}
	return q.acked == end
}

// receiveResponse takes a packet of a READ's data, or an atomic's.
func (q *qp) receiveResponse(in *roce.Packet, packet uint64) {
	if !q.acknowledge(packet) {
		q.p.counters.Dropped.OutOfSequence++
		q.noteGap(packet, true)
		return
	}
	s := q.sends.At(0)
	_, bytes := s.part(packet, packet+1, q.pathMTU)
	last := s.partEnd(packet) == packet+1
	// Whether it is a First says nothing: Linux resumes a READ with a Middle.
	fits := s.Op == verbs.OpRead && len(in.Payload) == len(bytes) && in.Opcode.IsLast() == last
	if in.Opcode == roce.AtomicAcknowledge {
		fits = verbsrules.IsAtomic(s.Op)
	}
	switch {
	case !fits || !in.AETH.Syndrome.IsACK():
		q.failSend(verbs.StatusBadResponse)
		return
	case s.revoked():
		q.failSend(verbs.StatusLocalProtection)
		return
	case s.Op == verbs.OpRead:
		copy(bytes, in.Payload)
	default:
		binary.LittleEndian.PutUint64(bytes, in.AtomicAck)
	}
	if last && packet < q.next {
		q.fetching--
	}
	q.advance(packet + 1)
}

// noteGap takes an answer that shows a response to be lost. All that follows it shows the same, so
// only the first counts, until the responses start over and have lost it again.
func (q *qp) noteGap(packet uint64, isResponse bool) {
	if q.pastGap == 0 || isResponse && packet+1 < q.pastGap {
		q.rewind()
	}
	if q.pastGap == 0 || isResponse {
		q.pastGap = packet + 1
	}
}

func (q *qp) rewind() { q.next, q.asked, q.cursor, q.fetching = q.acked, q.acked, 0, 0 }

// awaitAnswer has the timer run while a packet that has left calls for an answer.
func (q *qp) awaitAnswer() {
	if q.err == nil && q.acked < q.asked && !q.ackTimer.running {
		q.ackTimer.start(q.ackTimeout, max(q.ackTimeout, q.ackTimer.floor)*time.Duration(q.retries+1))
	}
}

func (q *qp) backOff(delay time.Duration) {
	if q.rnrCount++; q.rnrRetries != unlimitedRNR && q.rnrCount > q.rnrRetries {
		q.failSend(verbs.StatusRNRRetryExceeded)
		return
	}
	q.rnrWait = true
	q.rewind()
	q.ackTimer.hold(delay)
}

func (q *qp) timedOut() {
	q.p.counters.Timeouts++
	q.rewind()
	q.transmit()
}

// waitedOut ends an RNR delay, or else the last retry.
func (q *qp) waitedOut() {
	if !q.rnrWait {
		q.failSend(verbs.StatusRetryExceeded)
		return
	}
	q.rnrWait = false
	q.transmit()
}
