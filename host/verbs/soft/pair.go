package soft

import (
	"cmp"
	"context"

	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/internal/verbsrules"
)

func (q *qp) Pair(ctx context.Context, path verbs.Path, config verbs.ConnConfig) error {
	p := q.p
	p.mu.Lock()
	defer p.mu.Unlock()
	peer := path.Peer.Unmap()
	config.PrivateData = nil
	if err := cmp.Or(verbsrules.CheckPath(path, q.transport, q.domain.pathMTU), q.domain.checkPeer(peer)); err != nil {
		return err
	}
	if err := q.configure(config, 0); err != nil {
		return err
	}
	q.byHand, q.route = true, q.routeTo(peer, config.TrafficClass)
	q.peerQP, q.firstPSN, q.pathMTU = path.PeerQP, path.SendPSN, cmp.Or(path.PathMTU, q.domain.pathMTU)
	q.expect(path.ReceivePSN)
	q.ackTimeout = ackTimeoutFor(config).Duration()
	q.retries, q.rnrRetries = int(verbsrules.RetryCount(config.Retries)), int(verbsrules.RetryCount(config.RNRRetries))
	q.reads = int(verbsrules.ReadDepth(config.Reads, verbsrules.MaxReads))
	q.allowReads(verbsrules.ReadDepth(config.PeerReads, verbsrules.MaxReads))
	if p.link == nil { // the kernel finds the MAC address
		q.establish()
	} else {
		q.insist(resolving, nil, q.cmTimeout)
	}
	if err := p.await(ctx, &q.changed, func() bool { return q.state >= established }); err != nil {
		q.abandon(err)
	}
	return q.err
}
