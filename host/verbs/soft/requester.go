package soft

import (
	"time"

	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/internal/ring"
)

const (
	window       = 128 // most packets without an ACK
	ackEvery     = 16  // packets, within a long message
	unlimitedRNR = 7
)

// requester sends, and recovers by go-back-N. It numbers its packets from 0 without wrapping, and
// acked <= next <= sent <= posted.
type requester struct {
	sendCQ   *cq
	sends    ring.Queue[send]
	firstPSN uint32

	acked, next, sent, posted uint64
	cursor                    int // no send before this one has packet next

	ackTimer            *resender
	ackTimeout          time.Duration
	retries, rnrRetries int
	rnrCount            int  // RNR NAKs since the last progress
	rnrWait             bool // ackTimer is timing an RNR delay
}

type send struct {
	verbs.SendRequest
	buffer
	begin, end uint64 // packets
}

func (q *qp) PostSend(request verbs.SendRequest) error {
	q.p.mu.Lock()
	defer q.p.mu.Unlock()
	switch {
	case q.err != nil:
		return q.err
	case q.state != replied && q.state != established:
		return invalid("connect the QP before posting a send")
	case request.Op != verbs.OpSend && request.Op != verbs.OpWrite:
		return invalid("a send's Op must be OpSend or OpWrite")
	case q.sends.Full():
		return verbs.ErrQueueFull
	}
	b, err := q.domain.localBuffer(request.Local, false)
	if err != nil {
		return err
	}
	end := q.posted + uint64(max(1, (len(b.bytes)+q.pathMTU-1)/q.pathMTU))
	q.sends.Push(send{request, b, q.posted, end})
	q.posted = end
	q.transmit()
	return nil
}

// transmit sends all that the window allows.
func (q *qp) transmit() {
	if q.err != nil || q.state != established || q.rnrWait {
		return
	}
	q.p.cork()
	defer q.p.uncork()
	for ; q.next < min(q.posted, q.acked+window); q.next++ {
		for q.sends.At(q.cursor).end <= q.next {
			q.cursor++
		}
		s := q.sends.At(q.cursor)
		if s.revoked() {
			if q.cursor == 0 { // otherwise the sends before it complete first
				q.failSend(verbs.StatusLocalProtection)
			}
			break
		}
		q.sendRequest(s)
	}
	if q.err == nil && q.acked < q.sent && !q.ackTimer.running {
		q.ackTimer.start(q.ackTimeout, max(q.ackTimeout, q.ackTimer.floor)*time.Duration(q.retries+1))
	}
}

func (q *qp) sendRequest(s *send) {
	first, last := q.next == s.begin, q.next == s.end-1
	packet := q.route.Packet(s.opcode(first, last), q.peerQP, q.firstPSN+uint32(q.next))
	packet.AckReq = last || q.next%ackEvery == ackEvery-1
	packet.RETH = roce.RETH{Address: s.Remote.Address, RKey: s.Remote.RKey, Length: uint32(len(s.bytes))}
	packet.Immediate = s.Immediate
	rest := s.bytes[int(q.next-s.begin)*q.pathMTU:]
	packet.Payload = rest[:min(len(rest), q.pathMTU)]
	q.p.sendPacket(&packet)
	if q.next < q.sent {
		q.p.counters.Resent++
	}
	q.sent = max(q.sent, q.next+1)
}

func (s *send) opcode(first, last bool) roce.Opcode {
	opcode := roce.SendMiddle
	switch {
	case first && last:
		opcode = roce.SendOnly
	case first:
		opcode = roce.SendFirst
	case last:
		opcode = roce.SendLast
	}
	if last && s.HasImmediate {
		opcode++
	}
	if s.Op == verbs.OpWrite {
		opcode += roce.WriteFirst
	}
	return opcode
}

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
	case syndrome.IsACK():
		q.acknowledge(packet + 1)
	case syndrome.IsRNR():
		counters.RNRNAKsReceived++
		q.acknowledge(packet)
		q.backOff(syndrome.RNRDelay())
	case syndrome == roce.NAKSequence:
		counters.NAKsReceived++
		q.acknowledge(packet)
		q.rewind()
	case fatalNAKs[syndrome] != verbs.StatusSuccess:
		counters.NAKsReceived++
		q.acknowledge(packet)
		q.failSend(fatalNAKs[syndrome])
	default:
		counters.Dropped.Unsupported++
	}
	q.transmit()
}

// acknowledge retires every packet before end.
func (q *qp) acknowledge(end uint64) {
	if end == q.acked {
		return
	}
	q.acked, q.next = end, max(q.next, end)
	q.rnrCount, q.rnrWait = 0, false
	q.ackTimer.stop()
	for q.sends.Len() > 0 && q.sends.At(0).end <= end {
		q.completeSend(verbs.StatusSuccess)
	}
}

func (q *qp) rewind() { q.next, q.cursor = q.acked, 0 }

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

func (q *qp) completeSend(status verbs.Status) {
	s := q.sends.Pop()
	q.cursor = max(0, q.cursor-1)
	q.sendCQ.push(verbs.Completion{ID: s.ID, QP: q.number, Status: status, Op: s.Op})
}

func (q *qp) failSend(status verbs.Status) {
	q.completeSend(status)
	q.halt(status)
}
