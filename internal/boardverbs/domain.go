package boardverbs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/internal/regs"
	"github.com/sluice-rdma/sluice/internal/sealed"
	"github.com/sluice-rdma/sluice/internal/verbsrules"
)

const maxDepth = 1 << 20

var invalid = verbsrules.Invalid

type domain struct {
	sealed.Mark
	s       *session
	number  uint8
	closed  bool
	blocks  []block
	regions []*region
}

// lock takes the session's mutex, and returns the function that wakes those who wait and lets go of it.
func (s *session) lock() (unlock func()) {
	s.mu.Lock()
	return func() {
		s.announce()
		s.mu.Unlock()
	}
}

func (d *domain) usable() error {
	if d.closed {
		return verbs.ErrClosed
	}
	return d.s.err
}

func (d *domain) Device() verbs.Device {
	return verbs.Device{Name: name, NUMANode: -1, PathMTU: d.s.config.PathMTU}
}

func (d *domain) Close() (err error) {
	s := d.s
	defer s.lock()()
	if d.closed {
		return nil
	}
	d.closed = true
	for _, q := range s.qps {
		if q.domain == d {
			q.end(verbs.ErrClosed) // all at once, so that their waits overlap
		}
	}
	closeOwn(d, s.listeners)
	closeOwn(d, s.qps)
	closeOwn(d, s.cqs)
	for _, r := range slices.Clone(d.regions) {
		err = cmp.Or(err, r.close())
	}
	for _, b := range d.blocks {
		s.heap.release(b)
	}
	if s.domains = without(s.domains, d); len(s.domains) == 0 {
		err = errors.Join(err, s.end())
	}
	return err
}

// owned is embedded in what a domain makes.
type owned struct {
	sealed.Mark
	s      *session
	domain *domain
}

func (d *domain) own() owned   { return owned{s: d.s, domain: d} }
func (o owned) owner() *domain { return o.domain }

func closeOwn[T interface {
	owner() *domain
	close()
}](d *domain, list []T) {
	for _, item := range slices.Clone(list) {
		if item.owner() == d {
			item.close()
		}
	}
}

type destination struct {
	owned
	mac          uint64
	ip, qp, qkey uint32
	closed       bool
}

func (d *domain) NewDestination(ctx context.Context, addr netip.Addr, qp, qkey uint32) (verbs.Destination, error) {
	s := d.s
	defer s.lock()()
	if err := cmp.Or(d.usable(), verbsrules.CheckDestination(addr, qp, qkey), s.checkPeer(addr)); err != nil {
		return nil, err
	}
	l, err := s.create(verbs.UD) // only a UD QP can ask
	if err != nil {
		return nil, err
	}
	defer l.abandon()
	to := &destination{owned: d.own(), ip: regs.Word(addr.Unmap()), qp: qp, qkey: qkey}
	l.command(commandResolve, to.ip)
	late := s.after(s.slow(verbsrules.ARPTimeout))
	if err := cmp.Or(s.await(ctx, func() bool { return l.resolved != nil || late() || d.closed }), d.usable()); err != nil {
		return nil, err
	}
	if l.resolved != nil {
		to.mac = uint64(l.resolved[1])<<32 | uint64(l.resolved[0])
	}
	if to.mac == 0 {
		return nil, fmt.Errorf("%w to ARP for %v: check the address, the cable and the VLAN", verbs.ErrUnreachable, addr)
	}
	return to, nil
}

func (t *destination) Close() error {
	defer t.s.lock()()
	t.closed = true
	return nil
}

func (s *session) checkPeer(addr netip.Addr) error {
	if addr = addr.Unmap(); !addr.Is4() || addr.IsUnspecified() || addr.IsMulticast() || addr == s.ip {
		return invalid("the board reaches only a unicast IPv4 address other than its own, not %v", addr)
	}
	return nil
}
