package soft

import (
	"cmp"
	"fmt"
	"net/netip"
	"time"

	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/internal/verbsrules"
)

type state uint8

const (
	unused    state = iota
	resolving       // active: ARP sent
	requested       // active: REQ sent
	replied         // passive: REP sent
	established
	leaving // DREQ sent
	finished
)

const (
	defaultCMTimeout  = 4 * time.Second
	defaultACKTimeout = time.Second
	defaultRNRDelay   = 640 * time.Microsecond
	// Linux confirms a DREQ only when its application gets round to it.
	disconnectTimeout = 500 * time.Millisecond
	// An MRA can ask for hours. This is what Linux asks for, about 69 s.
	longestMRA roce.Timeout = 24
)

// connection is a QP's part in the connection manager.
type connection struct {
	state             state
	byHand            bool // it takes no part after all
	localID, remoteID uint32
	transaction       uint64
	pending           roce.Message // what cmTimer repeats
	cmTimer           *resender
	cmTimeout         time.Duration
	extended          bool   // by an MRA
	reply             []byte // the REP's private data, once Connect has succeeded
}

// configure checks and applies what both sides choose for themselves.
func (q *qp) configure(config verbs.ConnConfig, maxData int) error {
	switch {
	case q.err != nil:
		return q.err
	case q.state != unused:
		return invalid("a QP connects only once: make a new one")
	}
	if err := verbsrules.CheckConn(config, maxData); err != nil {
		return err
	}
	q.cmTimeout = cmp.Or(config.Timeout, defaultCMTimeout)
	q.rnrNAK = roce.RNRNAK // code 0 is the longest, and the others rise
	for s := roce.RNRNAK + 31; s > roce.RNRNAK && s.RNRDelay() >= cmp.Or(config.RNRDelay, defaultRNRDelay); s-- {
		q.rnrNAK = s
	}
	return nil
}

func ackTimeoutFor(config verbs.ConnConfig) roce.Timeout {
	return max(1, roce.TimeoutFor(cmp.Or(config.ACKTimeout, defaultACKTimeout)))
}

func (d *domain) checkPeer(addr netip.Addr) error {
	if !addr.Is4() || addr == d.ip {
		return invalid("soft reaches only an IPv4 address other than its own, not %v", addr)
	}
	return nil
}

func (q *qp) routeTo(peer netip.Addr, trafficClass uint8) roce.Route {
	return roce.Route{
		SrcMAC: q.p.mac, VLAN: q.p.config.VLAN, SrcIP: q.domain.ip, DstIP: peer,
		TrafficClass: trafficClass, SrcPort: 0xc000 | uint16(q.number),
	}
}

// adoptPath applies what the REQ decides for both sides.
func (q *qp) adoptPath(req *roce.REQ, peer netip.Addr) {
	q.route = q.routeTo(peer, req.TrafficClass)
	q.pathMTU, q.retries = req.MTU.Bytes(), int(req.RetryCount)
	q.ackTimeout = cmp.Or(req.ACKTimeout, 31).Duration() // 0 stands for infinity
}

// guid is the EUI-64 form of the MAC address.
func (d *domain) guid() uint64 {
	m := d.p.mac
	if d.port != nil {
		m = macFor(d.ip)
	}
	return be.Uint64([]byte{m[0] ^ 2, m[1], m[2], 0xff, 0xfe, m[3], m[4], m[5]})
}

func (p *Provider) sendCM(route roce.Route, transaction uint64, message roce.Message) {
	packet := route.CMPacket(transaction, message)
	p.sendPacket(&packet)
}

// insist enters a state, and repeats its message until that is answered or patience runs out.
func (q *qp) insist(s state, message roce.Message, patience time.Duration) {
	q.state, q.pending = s, message
	q.repeatCM()
	q.cmTimer.start(patience, patience)
}

func (q *qp) repeatCM() {
	if q.state == resolving {
		q.p.sendARP(arpRequest, broadcastMAC, q.route.DstIP)
		return
	}
	q.p.sendCM(q.route, q.transaction, q.pending)
}

func (q *qp) giveUpCM() {
	switch peer := q.route.DstIP; {
	case q.state == requested && q.domain.port != nil:
		q.abandon(q.domain.port.silence(peer))
	case q.state == resolving:
		q.abandon(noARP(peer))
	case q.state == requested:
		q.abandon(fmt.Errorf("%w to a connection request, though %v answers ARP: check that it speaks RoCEv2",
			verbs.ErrUnreachable, peer))
	case q.state == replied:
		q.abandon(fmt.Errorf("%w from %v after its request was accepted", verbs.ErrUnreachable, peer))
	default:
		q.finish(verbs.ErrClosed)
	}
}

// abandon ends an attempt to connect, and tells the peer if it may know of it.
func (q *qp) abandon(cause error) {
	if q.state == requested || q.state == replied {
		rej := &roce.REJ{
			LocalID: q.localID, RemoteID: q.remoteID,
			Subject: roce.SubjectOther, Reason: uint16(verbs.ReasonTimeout), InfoLength: 8,
		}
		be.PutUint64(rej.Info[:], q.domain.guid()) // Linux finds the request by this
		q.p.sendCM(q.route, q.transaction, rej)
	}
	q.finish(cause)
}

func (q *qp) establish() {
	q.state = established
	q.cmTimer.stop()
	q.changed.signal()
	q.transmit()
}

func (q *qp) disconnect() {
	switch {
	case q.byHand:
		q.finish(verbs.ErrClosed)
	case q.state == replied, q.state == established:
		q.halt(verbs.ErrClosed)
		q.transaction = q.p.random.Uint64()
		q.insist(leaving, &roce.DREQ{LocalID: q.localID, RemoteID: q.remoteID, RemoteQPN: q.peerQP}, disconnectTimeout)
	case q.state < replied:
		q.abandon(verbs.ErrClosed)
	}
}

func (q *qp) finish(cause error) {
	q.halt(cause)
	q.state = finished
	q.cmTimer.stop()
	q.changed.signal()
}

// findConnection returns the QP that a message from peer with these IDs is for, or nil. The ID that
// a QP has not learnt yet matches any, as does the one that the peer has not.
func (p *Provider) findConnection(peer netip.Addr, senderID, receiverID uint32) *qp {
	for _, q := range p.qps {
		switch {
		case q.route.DstIP != peer, q.state == resolving, q.byHand:
		case q.state == requested && q.localID == receiverID,
			q.state != requested && q.remoteID == senderID && (q.localID == receiverID || receiverID == 0):
			return q
		}
	}
	return nil
}

func (p *Provider) receiveCM(in *roce.Packet) {
	transaction, message, err := in.CMMessage()
	if err != nil {
		p.counters.Dropped.Unsupported++
		return
	}
	from := origin{in.Reverse(), transaction}
	var expected bool
	switch m := message.(type) {
	case *roce.REQ:
		expected = p.receiveREQ(from, m)
	case *roce.REP:
		expected = p.receiveREP(from, m)
	case *roce.REJ:
		expected = p.receiveREJ(in.SrcIP, m)
	case *roce.DREQ:
		expected = p.receiveDREQ(from, m)
	case *roce.MRA:
		q := p.findConnection(in.SrcIP, m.LocalID, m.RemoteID)
		if expected = q != nil && (q.state == requested || q.state == replied) && !q.extended; expected {
			q.extended = true
			q.cmTimer.hold(min(m.ServiceTimeout, longestMRA).Duration() + q.cmTimeout)
		}
	case *roce.RTU:
		q := p.findConnection(in.SrcIP, m.LocalID, m.RemoteID)
		if expected = q != nil && q.state == replied; expected {
			q.establish()
		}
	case *roce.DREP:
		q := p.findConnection(in.SrcIP, m.LocalID, m.RemoteID)
		if expected = q != nil && q.state == leaving; expected {
			q.finish(verbs.ErrClosed)
		}
	}
	if !expected {
		p.counters.Dropped.UnexpectedCM++
	}
}

// origin is how to answer a CM message.
type origin struct {
	route       roce.Route
	transaction uint64
}

func (p *Provider) answerCM(to origin, message roce.Message) {
	p.sendCM(to.route, to.transaction, message)
}

func (p *Provider) receiveREJ(peer netip.Addr, rej *roce.REJ) (expected bool) {
	if r := p.findRequest(peer, rej.LocalID); r != nil {
		r.settle(verbs.ErrDisconnected)
		return true
	}
	q := p.findConnection(peer, rej.LocalID, rej.RemoteID)
	switch {
	case q == nil || q.state == finished:
		return false
	case q.state == established && rej.Subject == roce.SubjectREQ:
		return false // a late answer to an earlier copy of the REQ
	}
	q.finish(&verbs.RejectError{Reason: verbs.Reason(rej.Reason), PrivateData: rej.PrivateData[:]})
	return true
}

func (p *Provider) receiveDREQ(from origin, dreq *roce.DREQ) (expected bool) {
	if q := p.findConnection(from.route.DstIP, dreq.LocalID, dreq.RemoteID); q != nil {
		if dreq.RemoteQPN != q.number {
			return false
		}
		q.finish(verbs.ErrDisconnected)
	}
	// With unknown IDs, our first DREP was lost.
	p.answerCM(from, &roce.DREP{LocalID: dreq.RemoteID, RemoteID: dreq.LocalID})
	return true
}
