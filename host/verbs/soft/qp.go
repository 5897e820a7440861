package soft

import (
	"context"
	"net/netip"
	"time"

	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/internal/ring"
	"github.com/sluice-rdma/sluice/internal/sealed"
	"github.com/sluice-rdma/sluice/internal/verbsrules"
)

// qp is a queue pair and its connection. Each embedded part has a file.
type qp struct {
	sealed.Mark
	p         *Provider
	domain    *domain
	number    uint32
	transport verbs.Transport
	qkey      uint32
	err       error // why the transport stopped, which it may before the CM is done
	changed   condition

	route   roce.Route
	peerQP  uint32
	pathMTU int
	zeroIDs int           // datagrams in a row whose IP ID was 0
	nextCNP time.Duration // on the clock

	connection
	requester
	responder
	outbox
	turn
}

func (d *domain) NewQP(config verbs.QPConfig) (verbs.QP, error) {
	return adopt(d, func() (verbs.QP, error) {
		sendCQ, _ := config.SendCQ.(*cq)
		receiveCQ, _ := config.ReceiveCQ.(*cq)
		switch {
		case sendCQ == nil || receiveCQ == nil || sendCQ.domain != d || receiveCQ.domain != d:
			return nil, invalid("a QP needs a SendCQ and a ReceiveCQ from its own domain")
		case min(config.SendDepth, config.ReceiveDepth) < 0 || max(config.SendDepth, config.ReceiveDepth) > maxDepth:
			return nil, invalid("QP depths %d and %d are not from 0 to %d", config.SendDepth, config.ReceiveDepth, maxDepth)
		}
		if err := verbsrules.CheckTransport(config); err != nil {
			return nil, err
		}
		p := d.p
		q := &qp{p: p, domain: d, number: unusedKey(p, p.qpByNum, roce.PSNMask), changed: newCondition()}
		q.transport, q.qkey = config.Transport, config.QKey
		q.localID = 1 + p.random.Uint32N(1<<32-1)
		q.cmTimer = p.newResender(q.repeatCM, q.giveUpCM)
		q.sendCQ, q.sends = sendCQ, ring.New[send](config.SendDepth)
		q.ackTimer = p.newResender(q.timedOut, q.waitedOut)
		q.ackTimer.floor = p.config.MinResend
		q.receiveCQ, q.receives = receiveCQ, ring.New[receive](config.ReceiveDepth)
		q.expect(p.random.Uint32())
		if psn := p.config.StartingPSN; psn != nil {
			q.expect(*psn)
		}
		if q.transport == verbs.UD {
			q.byHand, q.state, q.route, q.pathMTU = true, established, q.routeTo(netip.Addr{}, 0), d.pathMTU
		}
		p.qps, p.qpByNum[q.number] = append(p.qps, q), q
		return q, nil
	})
}

func (q *qp) Number() uint32 { return q.number }

func (q *qp) Err() error {
	q.p.mu.Lock()
	defer q.p.mu.Unlock()
	return q.err
}

func (q *qp) Disconnect() {
	q.p.mu.Lock()
	defer q.p.mu.Unlock()
	q.disconnect()
}

func (q *qp) Close() error {
	p := q.p
	p.mu.Lock()
	defer p.mu.Unlock()
	q.disconnect()
	// The CM's timer bounds this wait. If the link breaks instead, there is no one left to tell.
	_ = p.await(context.Background(), &q.changed, func() bool { return q.state == finished })
	q.finish(verbs.ErrClosed)
	if p.qpByNum[q.number] == q {
		delete(p.qpByNum, q.number)
	}
	p.qps = without(p.qps, q)
	q.domain.disown(q)
	return nil
}

// halt stops the transport for good, and flushes both queues. The first cause is kept.
func (q *qp) halt(cause error) {
	if q.err != nil {
		return
	}
	q.err, q.owed = cause, verdict{}
	q.ackTimer.stop()
	for q.sends.Len() > 0 {
		q.completeSend(verbs.StatusFlushed)
	}
	for q.receives.Len() > 0 {
		q.completeReceive(verbs.Completion{Status: verbs.StatusFlushed})
	}
}
