package nic

import (
	"cmp"
	"context"

	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/internal/verbsrules"
)

func (q *qp) Pair(ctx context.Context, path verbs.Path, config verbs.ConnConfig) error {
	d := q.d
	d.mu.Lock()
	defer d.mu.Unlock()
	config.PrivateData = nil
	if err := cmp.Or(verbsrules.CheckPath(path, q.transport, d.device.PathMTU), d.checkPeer(path.Peer)); err != nil {
		return err
	}
	if err := q.configure(config, 0); err != nil {
		return err
	}
	q.state, q.lookup = resolvingAddress, d.newLookup(path.Peer)
	way, err := q.lookup.run(ctx, q.config.Timeout)
	if err == nil && q.err == nil {
		err = q.startByHand(path, way)
	}
	if err != nil {
		q.end(err)
	}
	return q.err
}

func (q *qp) startByHand(path verbs.Path, way ibvAHAttr) error {
	way.trafficClass = q.config.TrafficClass
	attr := ibvQPAttr{
		way: way, pathMTU: int32(roce.MTUFor(cmp.Or(path.PathMTU, q.d.device.PathMTU))),
		peerQP: path.PeerQP, sendPSN: path.SendPSN, receivePSN: path.ReceivePSN,
		reads: q.reads, peerReads: q.peerReads, minRNRTimer: rnrCode(q.config), ackTimeout: ackTimeoutCode(q.config),
		retries: verbsrules.RetryCount(q.config.Retries), rnrRetries: verbsrules.RetryCount(q.config.RNRRetries),
	}
	var toReceive, toSend int32 = attrWay | attrPathMTU | attrPeerQP | attrReceivePSN, attrSendPSN
	if q.transport == verbs.RC {
		toReceive |= attrPeerReads | attrMinRNRTimer
		toSend |= attrReads | attrACKTimeout | attrRetries | attrRNRRetries
	}
	return q.makeReady(attr, toReceive, toSend)
}

// makeReady starts a QP that has no ID, with the attributes that each of the two steps takes.
func (q *qp) makeReady(attr ibvQPAttr, toReceive, toSend int32) error {
	attr.state = qpStateRTR
	if err := q.modify(&attr, attrState|toReceive); err != nil {
		return err
	}
	attr.state, q.state = qpStateRTS, established
	return q.modify(&attr, attrState|toSend)
}
