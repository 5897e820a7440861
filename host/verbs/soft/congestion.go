package soft

import (
	"time"

	"github.com/sluice-rdma/sluice/host/roce"
)

const (
	ecnMask = 3 // of the TOS byte. Both bits set say that a switch was congested

	cnpInterval     = 4 * time.Microsecond // the data path's, so not passed through Slow
	cnpTrafficClass = 48 << 2
	cnpPriority     = 6
)

var cnpPayload [16]byte

// noteCongestion asks the peer to slow down, unless it has just done so.
func (q *qp) noteCongestion() {
	p := q.p
	p.counters.Marked++
	now := p.clock.Now()
	if now < q.nextCNP {
		return
	}
	q.nextCNP = now + cnpInterval
	cnp := q.route.Packet(roce.CNP, q.peerQP, 0)
	cnp.BECN, cnp.TrafficClass, cnp.SrcPort, cnp.Payload = true, cnpTrafficClass, 0, cnpPayload[:]
	if cnp.VLAN != 0 {
		cnp.Priority = cnpPriority
	}
	p.counters.CNPsSent++
	p.sendPacket(&cnp)
}
