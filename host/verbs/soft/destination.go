package soft

import (
	"cmp"
	"context"
	"net/netip"

	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/internal/sealed"
	"github.com/sluice-rdma/sluice/internal/verbsrules"
)

type destination struct {
	sealed.Mark
	domain   *domain
	ip       netip.Addr
	mac      [6]byte
	qp, qkey uint32
	found    bool
	closed   bool
	changed  condition
}

func (d *domain) NewDestination(ctx context.Context, addr netip.Addr, qp, qkey uint32) (verbs.Destination, error) {
	to := &destination{domain: d, ip: addr.Unmap(), qp: qp, qkey: qkey, changed: newCondition()}
	_, err := adopt(d, func() (*destination, error) {
		return to, cmp.Or(verbsrules.CheckDestination(addr, qp, qkey), d.checkPeer(to.ip))
	})
	if err == nil && d.p.link != nil { // over UDP the kernel finds the MAC address
		err = to.resolve(ctx)
	}
	if err != nil {
		return nil, cmp.Or(err, to.Close())
	}
	return to, nil
}

func (to *destination) resolve(ctx context.Context) (err error) {
	p := to.domain.p
	p.mu.Lock()
	defer p.mu.Unlock()
	ask := func() { p.sendARP(arpRequest, broadcastMAC, to.ip) }
	timer := p.newResender(ask, to.changed.signal)
	p.unresolved = append(p.unresolved, to)
	ask()
	timer.start(verbsrules.ARPTimeout, verbsrules.ARPTimeout)
	err = p.await(ctx, &to.changed, func() bool { return to.found || to.closed || !timer.running })
	timer.stop()
	p.unresolved = without(p.unresolved, to)
	switch {
	case to.closed:
		return verbs.ErrClosed
	case err == nil && !to.found:
		return noARP(to.ip)
	}
	return err
}

func (to *destination) resolved(mac [6]byte) {
	to.mac, to.found = mac, true
	to.changed.signal()
}

func (to *destination) Close() error {
	to.domain.p.mu.Lock()
	defer to.domain.p.mu.Unlock()
	to.closed = true
	to.changed.signal()
	to.domain.disown(to)
	return nil
}
