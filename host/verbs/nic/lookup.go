package nic

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"syscall"
	"time"

	"github.com/sluice-rdma/sluice/host/verbs"
)

const hopLimit = 64

// lookup has the kernel learn a peer's MAC address. A QP or an address handle would do that by
// itself, but in a call that blocks for a second and cannot be cancelled.
type lookup struct {
	d       *domain
	peer    netip.Addr
	id      *cmID // nil once it is over
	err     error
	changed condition
}

func (d *domain) checkPeer(peer netip.Addr) error {
	if peer.Unmap().Is4() != d.source.Is4() {
		return invalid("cannot reach %v from %v", peer, d.source)
	}
	return nil
}

func (d *domain) newLookup(peer netip.Addr) *lookup {
	return &lookup{d: d, peer: peer.Unmap(), changed: newCondition()}
}

// run returns the way to the peer. It lets go of the mutex while it blocks.
func (l *lookup) run(ctx context.Context, timeout time.Duration) (way ibvAHAttr, err error) {
	d := l.d
	if l.id, err = d.newID(l.handleCM); err != nil {
		return way, err
	}
	d.lookups = append(d.lookups, l)
	l.ask()
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if d.await(limited, verbs.RealClock{}, &l.changed, func() bool { return l.id == nil }) != nil {
		l.end(cmp.Or(ctx.Err(), noARP(l.peer)))
	}
	if err := cmp.Or(l.err, d.err); err != nil {
		return way, err
	}
	index, err := findGID(d.device, d.gids, d.source)
	return ibvAHAttr{gid: l.peer.As16(), gidIndex: uint8(index), hopLimit: hopLimit, isGlobal: 1, port: uint8(d.device.Port)}, err
}

func (l *lookup) ask() {
	if err := l.d.resolve(l.id, netip.AddrPortFrom(l.peer, 0)); err != nil {
		l.end(err)
	}
}

func (l *lookup) handleCM(notice *cmNotice) {
	switch errno := errnoOf(notice.status); {
	case notice.kind == cmAddressResolved:
		l.end(nil)
	case notice.kind == cmAddressError && (errno == 0 || errno == syscall.ETIMEDOUT):
		l.ask()
	case notice.kind == cmAddressError:
		l.end(fmt.Errorf("%w (%w)", noARP(l.peer), errno))
	}
}

func (l *lookup) end(err error) {
	if l.id != nil {
		l.d.dropID(&l.id)
		l.err, l.d.lookups = err, without(l.d.lookups, l)
		l.changed.signal()
	}
}

func (d *domain) endLookups() {
	for len(d.lookups) > 0 {
		d.lookups[0].end(d.err)
	}
}

func (d *domain) resolve(id *cmID, peer netip.AddrPort) error {
	from, to := toSockaddr(netip.AddrPortFrom(d.source, 0)), toSockaddr(peer)
	return d.try("resolve "+peer.Addr().String(), func() int32 { return d.resolveAddress(id, from, to, resolveMilliseconds) })
}

func noARP(peer netip.Addr) error {
	return fmt.Errorf("%w to ARP from %v: check its address, power, cable and VLAN", verbs.ErrUnreachable, peer)
}
