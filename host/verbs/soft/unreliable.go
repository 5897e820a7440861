package soft

import (
	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/host/verbs"
)

// receiveUC takes a UC packet. Any fault drops the rest of its message, whose receive then serves
// the next. The start of a message is welcome at any PSN.
func (q *qp) receiveUC(in *roce.Packet) {
	dropped := &q.p.counters.Dropped
	switch {
	case in.Opcode.IsFirst():
		q.inbound = 0
		q.expect(in.PSN)
	case q.inbound == 0 || in.PSN != q.expectedPSN():
		q.inbound = 0
		dropped.OutOfSequence++
		return
	}
	if q.executeTransfer(in) != roce.ACK {
		q.inbound = 0
		dropped.Refused++
	}
	if q.receiveFault != verbs.StatusSuccess {
		q.halt(q.receiveFault)
	}
}

// receiveUD takes a datagram. Anyone may send one, so none can end the QP.
func (q *qp) receiveUD(in *roce.Packet) {
	if in.DETH.QKey != q.qkey || q.receives.Len() == 0 || len(in.Payload) > len(q.receives.At(0).bytes) {
		q.p.counters.Dropped.Refused++
		return
	}
	target := q.receives.At(0)
	if target.revoked() {
		q.failReceive(verbs.StatusLocalProtection)
		q.halt(q.receiveFault)
		return
	}
	q.completeReceive(verbs.Completion{
		Op: verbs.OpReceive, Length: copy(target.bytes, in.Payload), HasImmediate: in.Opcode.HasImmediate(), Immediate: in.Immediate,
		Source: in.SrcIP, SourceQP: in.DETH.SrcQP,
	})
}
