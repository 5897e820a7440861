package soft

import (
	"cmp"
	"context"
	"net/netip"

	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/internal/verbsrules"
)

const (
	// The peer repeats its REP this often (0.54 s), this many times.
	announcedCMTimeout = 17
	announcedCMRetries = 15

	permissiveLID = 0xffff
	hopLimit      = 64
)

func (q *qp) Connect(ctx context.Context, peer netip.AddrPort, config verbs.ConnConfig) ([]byte, error) {
	p := q.p
	p.mu.Lock()
	defer p.mu.Unlock()
	addr := peer.Addr().Unmap()
	if err := cmp.Or(verbsrules.CheckManaged(q.transport), q.domain.checkPeer(addr)); err != nil {
		return nil, err
	}
	if err := q.configure(config, verbs.MaxConnectData); err != nil {
		return nil, err
	}
	req := &roce.REQ{
		LocalID: q.localID, ServiceID: roce.TCPServiceID + uint64(peer.Port()), GUID: q.domain.guid(),
		QPN: q.number, StartingPSN: q.expectedPSN(), PKey: roce.DefaultPKey, MTU: roce.MTUFor(q.domain.pathMTU),
		RemoteCMTimeout: announcedCMTimeout, LocalCMTimeout: announcedCMTimeout, MaxCMRetries: announcedCMRetries,
		RetryCount: verbsrules.RetryCount(config.Retries), RNRRetryCount: verbsrules.RetryCount(config.RNRRetries),
		InitiatorDepth:     verbsrules.ReadDepth(config.Reads, verbsrules.MaxReads),
		ResponderResources: verbsrules.ReadDepth(config.PeerReads, verbsrules.MaxReads),
		LocalLID:           permissiveLID, RemoteLID: permissiveLID, LocalGID: q.domain.ip, RemoteGID: addr,
		TrafficClass: config.TrafficClass, HopLimit: hopLimit, ACKTimeout: ackTimeoutFor(config),
	}
	q.reads = int(req.InitiatorDepth)
	q.allowReads(req.ResponderResources)
	q.adoptPath(req, addr)
	req.SetIPHeader(roce.IPHeader{Src: netip.AddrPortFrom(q.domain.ip, q.route.SrcPort), Dst: addr}, config.PrivateData)
	q.transaction = p.random.Uint64()
	if p.link == nil { // the kernel finds the MAC address
		q.insist(requested, req, q.cmTimeout)
	} else {
		q.insist(resolving, req, q.cmTimeout)
	}

	if err := p.await(ctx, &q.changed, func() bool { return q.state >= established }); err != nil {
		q.abandon(err)
	}
	if q.reply == nil {
		return nil, q.err
	}
	return q.reply, nil
}

func (q *qp) resolved(mac [6]byte) {
	q.route.DstMAC = mac
	if q.byHand {
		q.establish()
	} else {
		q.insist(requested, q.pending, q.cmTimeout)
	}
}

func (p *Provider) receiveREP(from origin, rep *roce.REP) (expected bool) {
	q := p.findConnection(from.route.DstIP, rep.LocalID, rep.RemoteID)
	switch {
	case q == nil || q.state == finished:
		// Free the peer, which would otherwise keep a QP for us until it timed out.
		p.answerCM(from, &roce.REJ{
			LocalID: rep.RemoteID, RemoteID: rep.LocalID, Subject: roce.SubjectREP, Reason: uint16(verbs.ReasonInvalidID),
		})
		return false
	case q.state == requested:
		q.remoteID, q.peerQP, q.firstPSN = rep.LocalID, rep.QPN, rep.StartingPSN
		q.rnrRetries, q.reply = int(rep.RNRRetryCount), rep.PrivateData[:]
		q.reads = min(q.reads, int(rep.ResponderResources))
		q.establish()
	case q.state != established:
		return false
	}
	p.sendCM(q.route, q.transaction, &roce.RTU{LocalID: q.localID, RemoteID: q.remoteID})
	return true
}
