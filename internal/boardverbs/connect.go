package boardverbs

import (
	"cmp"
	"context"
	"net/netip"
	"time"

	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/internal/regs"
	"github.com/sluice-rdma/sluice/internal/verbsrules"
)

const (
	defaultCMTimeout  = 4 * time.Second
	defaultACKTimeout = time.Second
	defaultRNRDelay   = 640 * time.Microsecond
	cmResend          = 250 * time.Millisecond
	maxCMTries        = 16
	endlessRNRRetries = 7
)

func (q *qp) Connect(ctx context.Context, peer netip.AddrPort, config verbs.ConnConfig) ([]byte, error) {
	defer q.s.lock()()
	err := cmp.Or(q.checkUnused(), q.s.checkPeer(peer.Addr()), verbsrules.CheckManaged(q.transport),
		verbsrules.CheckConn(config, verbs.MaxConnectData))
	if err != nil {
		return nil, err
	}
	if q.slot == nil {
		q.end(errNoSlot)
		return nil, q.err
	}
	q.configure(config)
	path := q.path(config, regs.Word(peer.Addr().Unmap()), peer.Port(), 0)
	if err := q.join(ctx, commandConnect, append(path, wordsOf(config.PrivateData)...)); err != nil {
		return nil, err
	}
	return q.reply, nil
}

func (q *qp) Pair(ctx context.Context, path verbs.Path, config verbs.ConnConfig) error {
	defer q.s.lock()()
	config.PrivateData = nil
	err := cmp.Or(verbsrules.CheckPath(path, q.transport, q.s.config.PathMTU), q.checkUnused(), q.s.checkPeer(path.Peer),
		verbsrules.CheckConn(config, 0))
	if err != nil {
		return err
	}
	if q.slot == nil {
		q.end(errNoSlot)
		return q.err
	}
	q.configure(config)
	words := q.path(config, regs.Word(path.Peer.Unmap()), 0, path.PathMTU)
	return q.join(ctx, commandPair, append(words, path.PeerQP, path.SendPSN, path.ReceivePSN, 0))
}

func (q *qp) checkUnused() error {
	if q.err == nil && q.state != unused {
		return invalid("a QP connects only once: make a new one")
	}
	return q.err
}

// configure gives the slot what each end chooses for itself, and then the receives that have waited.
func (q *qp) configure(config verbs.ConnConfig) {
	own := q.s.defaults(q.slot.index)
	own.domain, own.rnrRetries, own.rnrCode = q.domain.number, verbsrules.RetryCount(config.RNRRetries), 0
	own.reads, own.peerReads = verbsrules.ReadDepth(config.Reads, queueDepth), verbsrules.ReadDepth(config.PeerReads, queueDepth)
	// Code 0 is the longest, and the others rise.
	for code := uint8(31); code > 0 && (roce.RNRNAK+roce.Syndrome(code)).RNRDelay() >= cmp.Or(config.RNRDelay, defaultRNRDelay); code-- {
		own.rnrCode = code
	}
	q.slot.command(commandConfigure, own.words()...)
	q.state, q.reads, q.impatient = connecting, int(own.reads), q.transport != verbs.RC || own.rnrRetries != endlessRNRRetries
	q.receives.lend(q)
}

// path returns the three words that connect and pair begin with.
func (q *qp) path(config verbs.ConnConfig, ip uint32, port uint16, mtu int) []uint32 {
	timeout := cmp.Or(config.Timeout, defaultCMTimeout)
	resend := roce.TimeoutFor(max(min(timeout, cmResend), timeout/maxCMTries))
	resends := min((timeout-1)/resend.Duration(), maxCMTries-1)
	ackTimeout := max(1, roce.TimeoutFor(cmp.Or(config.ACKTimeout, defaultACKTimeout)))
	return []uint32{
		ip,
		uint32(roce.MTUFor(cmp.Or(mtu, q.s.config.PathMTU)))<<24 | uint32(config.TrafficClass)<<16 | uint32(port),
		uint32(resends)<<24 | uint32(resend)<<16 | uint32(verbsrules.RetryCount(config.Retries))<<8 | uint32(ackTimeout),
	}
}

// join gives a command that ends in an established or a closed event. The core's timers bound the wait.
func (q *qp) join(ctx context.Context, command uint32, words []uint32) error {
	q.slot.command(command, words...)
	_ = q.s.sync() // a failure ends the QP
	if err := q.s.await(ctx, func() bool { return q.state == connected || q.err != nil }); err != nil {
		q.end(err)
	}
	if q.state != connected {
		return q.err
	}
	return nil
}

func (q *qp) establish(beats []uint32) {
	if q.err == nil {
		q.state, q.reads, q.reply = connected, int(beats[0]&0x1f), bytesOf(beats[1:])
	}
}
