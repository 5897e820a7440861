package nic

import (
	"cmp"
	"context"
	"net/netip"
	"syscall"
	"unsafe"

	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/internal/sealed"
	"github.com/sluice-rdma/sluice/internal/verbsrules"
)

type destination struct {
	sealed.Mark
	d        *domain
	handle   uintptr // 0 once closed
	qp, qkey uint32
}

func (d *domain) NewDestination(ctx context.Context, addr netip.Addr, qp, qkey uint32) (verbs.Destination, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := cmp.Or(d.err, verbsrules.CheckDestination(addr, qp, qkey), d.checkPeer(addr)); err != nil {
		return nil, err
	}
	way, err := d.newLookup(addr).run(ctx, verbsrules.ARPTimeout)
	if err != nil {
		return nil, err
	}
	to := &destination{d: d, qp: qp, qkey: qkey}
	if to.handle, err = create(d.library, "make an address handle", func() uintptr { return d.createAH(d.pd, &way) }); err != nil {
		return nil, err
	}
	d.destinations = append(d.destinations, to)
	return to, nil
}

func (to *destination) Close() error {
	d := to.d
	d.mu.Lock()
	defer d.mu.Unlock()
	handle := to.handle
	if handle == 0 {
		return nil
	}
	to.handle, d.destinations = 0, without(d.destinations, to)
	return d.try("destroy an address handle", func() int32 { return d.destroyAH(handle) })
}

const grhSize = 40

// grhRing takes the GRH that a device puts ahead of each datagram, so that the caller's buffer gets
// only the payload. Receives complete in order, so it is a ring.
type grhRing struct {
	slots          [][grhSize]byte
	handle         *ibvMR
	posted, polled int
}

// startDatagrams makes a UD QP ready.
func (q *qp) startDatagrams(receiveDepth int) (err error) {
	h := &grhRing{slots: make([][grhSize]byte, max(1, receiveDepth))}
	size := grhSize * len(h.slots)
	if h.handle, err = q.d.registerAddress(h.address(0), size, accessLocalWrite); err != nil {
		return explainPinning(err, uint64(size))
	}
	q.headers, q.receiveCQ.headers[q.number] = h, h
	return q.makeReady(ibvQPAttr{}, 0, attrSendPSN)
}

// address may be given to the device, since Go's heap does not move.
func (h *grhRing) address(slot int) uintptr { return uintptr(unsafe.Pointer(&h.slots[slot])) }

func (h *grhRing) full() bool { return h.posted-h.polled == len(h.slots) }

// next describes the slot of the next receive.
func (h *grhRing) next() ibvSGE {
	return ibvSGE{address: uint64(h.address(h.posted % len(h.slots))), length: grhSize, lkey: h.handle.lkey}
}

// take corrects a datagram's completion. An IPv6 header fills the GRH, and an IPv4 header its end.
func (h *grhRing) take(done *verbs.Completion, wc *ibvWC) {
	grh := &h.slots[h.polled%len(h.slots)]
	done.Length, done.SourceQP, done.Source = done.Length-grhSize, wc.sourceQP, netip.AddrFrom4([4]byte(grh[32:]))
	if grh[0]>>4 == 6 && grh[6] == syscall.IPPROTO_UDP {
		done.Source = netip.AddrFrom16([16]byte(grh[8:]))
	}
	*grh = [grhSize]byte{}
	h.polled++
}
