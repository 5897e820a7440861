package nic

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"syscall"
	"time"
	"unsafe"

	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/internal/verbsrules"
)

const (
	defaultCMTimeout  = 4 * time.Second
	defaultRNRDelay   = 640 * time.Microsecond
	defaultACKTimeout = time.Second

	// Linux misses an ARP reply that comes as fast as a board's, and looks again only at its timeout.
	// So that is short, and is followed by another try.
	resolveMilliseconds = 50
)

type state uint8

const (
	unused state = iota
	resolvingAddress
	resolvingRoute
	requested
	accepted
	established
	disconnecting
	finished
)

// connection is a QP's side of the connection manager.
type connection struct {
	id     *cmID
	state  state
	config verbs.ConnConfig
	peer   netip.AddrPort
	reply  []byte
	early  []earlySend
	lookup *lookup // if it is paired by hand

	reads, peerReads uint8
}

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
	config.Timeout = cmp.Or(config.Timeout, defaultCMTimeout)
	q.config = config
	q.reads = verbsrules.ReadDepth(config.Reads, int(q.d.limits.reads))
	q.peerReads = verbsrules.ReadDepth(config.PeerReads, int(q.d.limits.peerReads))
	return nil
}

func (q *qp) param() *cmParam {
	return &cmParam{
		qp: q.number, data: unsafe.SliceData(q.config.PrivateData), dataLength: uint8(len(q.config.PrivateData)),
		retries: verbsrules.RetryCount(q.config.Retries), rnrRetries: verbsrules.RetryCount(q.config.RNRRetries),
		reads: q.reads, peerReads: q.peerReads,
	}
}

func (q *qp) Connect(ctx context.Context, peer netip.AddrPort, config verbs.ConnConfig) ([]byte, error) {
	d := q.d
	d.mu.Lock()
	defer d.mu.Unlock()
	if !peer.IsValid() || peer.Addr().Unmap().Is4() != d.source.Is4() {
		return nil, invalid("cannot connect from %v to %v", d.source, peer)
	}
	if err := verbsrules.CheckManaged(q.transport); err != nil {
		return nil, err
	}
	if err := q.configure(config, verbs.MaxConnectData); err != nil {
		return nil, err
	}
	q.peer, q.state = peer, resolvingAddress
	if err := q.resolve(); err != nil {
		q.end(err)
	}
	for q.state < established {
		step := q.state
		limited, cancel := context.WithTimeout(ctx, q.patience())
		if d.await(limited, verbs.RealClock{}, &q.changed, func() bool { return q.state != step }) != nil {
			q.end(cmp.Or(ctx.Err(), q.unreachable()))
		}
		cancel()
	}
	if q.reply == nil {
		return nil, q.err
	}
	return q.reply, nil
}

// patience is how long the present step may take. Linux repeats a lost REQ only after about 5 s, so
// any but a short timeout is stretched to let it do so twice.
func (q *qp) patience() time.Duration {
	if q.state == requested && q.config.Timeout >= defaultCMTimeout {
		return max(q.config.Timeout, 11*time.Second)
	}
	return q.config.Timeout
}

func (q *qp) unreachable() error {
	if q.state < requested {
		return noARP(q.peer.Addr())
	}
	return fmt.Errorf("%w from %v, through %s: check that it is running, and that UDP port 4791 gets through",
		verbs.ErrUnreachable, q.peer, q.d.device.Name)
}

func (q *qp) resolve() (err error) {
	d := q.d
	if q.id, err = d.newID(q.handleCM); err != nil {
		return err
	}
	for option, value := range map[int32]uint8{
		optionTOS:        q.config.TrafficClass,
		optionACKTimeout: ackTimeoutCode(q.config),
	} {
		if err := d.try("set the TOS and the ACK timeout", func() int32 { return d.setOption(q.id, optionLevelID, option, &value, 1) }); err != nil {
			return err
		}
	}
	return d.resolve(q.id, q.peer)
}

func (q *qp) handleCM(notice *cmNotice) {
	if err := q.advance(notice); err != nil {
		q.end(err)
		q.finish()
	}
	q.changed.signal()
}

// advance takes the connection one step on, or returns why it is over.
func (q *qp) advance(notice *cmNotice) error {
	d := q.d
	switch notice.kind {
	case cmAddressResolved:
		q.state = resolvingRoute
		return d.try("find a route", func() int32 { return d.resolveRoute(q.id, resolveMilliseconds) })
	case cmRouteResolved:
		q.state = requested
		return d.try("connect", func() int32 { return d.connect(q.id, q.param()) })
	case cmResponse:
		if err := q.start(); err != nil {
			return err
		}
		if err := d.try("confirm the connection", func() int32 { return d.establish(q.id) }); err != nil {
			return err
		}
		q.state, q.reply = established, padded(notice.data, verbs.MaxAcceptData)
	case cmEstablished:
		switch q.state {
		case accepted:
			q.state = established
			return q.postEarlySends()
		case disconnecting: // before the RTU, Linux takes a disconnect and sends nothing
			return d.try("disconnect", func() int32 { return d.disconnect(q.id) })
		}
	case cmRejected:
		return &verbs.RejectError{Reason: verbs.Reason(notice.status), PrivateData: padded(notice.data, verbs.MaxRejectData)}
	case cmAddressError, cmRouteError, cmUnreachable, cmConnectError:
		if errno := errnoOf(notice.status); errno != 0 && errno != syscall.ETIMEDOUT {
			return fmt.Errorf("%w (%w)", q.unreachable(), errno)
		} else if notice.kind == cmAddressError {
			return d.resolve(q.id, q.peer)
		}
		return q.unreachable()
	case cmDisconnected:
		return verbs.ErrDisconnected
	case cmAddressChange:
		return fmt.Errorf("%w: a bond has moved %v to another port", verbs.ErrPortDown, d.source)
	}
	return nil
}

func padded(data []byte, size int) []byte {
	whole := make([]byte, size)
	copy(whole, data)
	return whole
}

// negotiated returns what the connection manager has agreed for a QP that enters state.
func (d *domain) negotiated(id *cmID, state int32) (attr *ibvQPAttr, mask int32, err error) {
	attr = &ibvQPAttr{state: state}
	err = d.try("read the connection's attributes", func() int32 { return d.initQPAttr(id, attr, &mask) })
	return attr, mask, err
}

// start makes the QP ready to receive and to send.
func (q *qp) start() error {
	attr, mask, err := q.d.negotiated(q.id, qpStateRTR)
	if err != nil {
		return err
	}
	if version := readGID(q.d.device, "gid_attrs/types", int(attr.way.gidIndex)); version != roceV2 {
		return fmt.Errorf("%w: the connection with %v would use %q: set both ends to %s", verbs.ErrRoCEVersion, q.peer.Addr(), version, roceV2)
	}
	attr.minRNRTimer = rnrCode(q.config) // Linux would choose 655 ms
	q.peerReads = min(q.peerReads, attr.peerReads)
	attr.peerReads = q.peerReads
	if err := q.modify(attr, mask|attrMinRNRTimer); err != nil {
		return err
	}
	attr, mask, err = q.d.negotiated(q.id, qpStateRTS)
	if err != nil {
		return err
	}
	q.reads = min(q.reads, attr.reads)
	attr.reads = q.reads
	return q.modify(attr, mask)
}

func ackTimeoutCode(config verbs.ConnConfig) uint8 {
	return uint8(max(1, roce.TimeoutFor(cmp.Or(config.ACKTimeout, defaultACKTimeout))))
}

// rnrCode returns the code of the shortest delay that is long enough. Code 0 is the longest.
func rnrCode(config verbs.ConnConfig) uint8 {
	for code := uint8(1); code < 32; code++ {
		if (roce.RNRNAK + roce.Syndrome(code)).RNRDelay() >= cmp.Or(config.RNRDelay, defaultRNRDelay) {
			return code
		}
	}
	return 0
}
