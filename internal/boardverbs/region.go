package boardverbs

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"unsafe"

	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/internal/verbsrules"
)

const (
	maxMessage  = 1 << 31
	useAllocate = "the board reaches only its own memory: take that from this domain's Allocate, and copy the data in"
)

type region struct {
	owned
	address uint64 // on m_axi, and for peers too
	length  int
	access  verbs.Access
	key     uint32
	closed  bool
}

func (d *domain) Allocate(size int) ([]byte, error) {
	s := d.s
	defer s.lock()()
	if err := d.usable(); err != nil {
		return nil, err
	}
	if size <= 0 {
		return nil, invalid("cannot allocate %d bytes", size)
	}
	b, ok := s.heap.allocate(size)
	if !ok {
		return nil, fmt.Errorf("the board's %d bytes of memory have no room for %d more: close a domain, or map more in VerbsConfig.Memory",
			len(s.config.Memory), size)
	}
	d.blocks = append(d.blocks, b)
	memory := s.config.Memory[b.offset:b.end():b.end()]
	clear(memory)
	return memory, nil
}

func (d *domain) Register(memory []byte, access verbs.Access) (verbs.Region, error) {
	s := d.s
	defer s.lock()()
	if err := cmp.Or(d.usable(), verbsrules.CheckRegion(len(memory), access)); err != nil {
		return nil, err
	}
	offset := int(uintptr(unsafe.Pointer(&memory[0])) - uintptr(unsafe.Pointer(&s.config.Memory[0])))
	if !slices.ContainsFunc(d.blocks, func(b block) bool { return offset >= b.offset && offset <= b.end()-len(memory) }) {
		return nil, invalid(useAllocate)
	}
	r := &region{owned: d.own(), address: s.config.Address + uint64(offset), length: len(memory), access: access}
	if r.rights() == 0 { // the core checks only its peers
		d.regions = append(d.regions, r)
		return r, nil
	}
	entry := slices.Index(s.entries[s.config.FirstRegion:], nil)
	if entry < 0 {
		return nil, fmt.Errorf("software's %d regions on the board are in use: close one, or build the core with more REGIONS",
			s.config.Regions-s.config.FirstRegion)
	}
	entry += s.config.FirstRegion
	// Key 0 is left to the regions that have no entry.
	r.key = (1+rand.Uint32N(uint32(1<<32/uint64(s.config.Regions)-1)))*uint32(s.config.Regions) + uint32(entry)
	s.entries[entry], d.regions = r, append(d.regions, r)
	s.post(newPost(toRegions, 0, r.rights(), uint32(d.number), r.key, low(r.address), high(r.address),
		low(r.address), high(r.address), low(uint64(r.length)), high(uint64(r.length))))
	if err := s.sync(); err != nil {
		return nil, err
	}
	return r, nil
}

func (d *domain) RegisterDMABuf(int, uint64, int, verbs.Access) (verbs.Region, error) {
	return nil, fmt.Errorf("%w: %s", verbs.ErrNoDMABuf, useAllocate)
}

func (d *domain) RegisterPeerMemory(uintptr, int, verbs.Access) (verbs.Region, error) {
	return nil, fmt.Errorf("%w: %s", verbs.ErrNoPeerMem, useAllocate)
}

// rights are in the order of the core's region_access.
func (r *region) rights() uint32 { return uint32(r.access / verbs.RemoteWrite) }

func (r *region) Remote(offset int) verbs.Remote {
	return verbs.Remote{Address: r.address + uint64(offset), RKey: r.key}
}

func (r *region) Len() int { return r.length }

func (r *region) Close() error {
	defer r.s.lock()()
	return r.close()
}

func (r *region) close() error {
	s := r.s
	if r.closed {
		return nil
	}
	r.closed, r.domain.regions = true, without(r.domain.regions, r)
	if errors.Is(s.err, verbs.ErrDeviceRemoved) {
		return fmt.Errorf("the core may still use the region's memory until it is reset or opened again: %w", s.err)
	} else if s.err != nil {
		return nil
	}
	if r.rights() != 0 {
		s.entries[r.key%uint32(s.config.Regions)] = nil
		s.post(newPost(toRegions, 0, 0, 0, r.key))
	}
	// The core has a request's plain address, so only the QP's end can take that back.
	inUse := func(q *qp) bool { return q.sends.uses(r) || q.receives.uses(r) }
	for _, q := range s.qps {
		if inUse(q) {
			q.end(verbs.StatusLocalProtection)
		}
	}
	return cmp.Or(s.sync(), s.expect(func() bool { return !slices.ContainsFunc(s.qps, inUse) }))
}

// locate checks a request's span, and returns its region, if it needs one, and its address on m_axi.
func (d *domain) locate(span verbs.Span, writable bool) (*region, uint64, error) {
	if span.Length == 0 {
		return nil, d.s.config.Address, nil
	}
	r, _ := span.Region.(*region)
	switch {
	case r == nil || r.domain != d || r.closed:
		return nil, 0, invalid("the request's region is not registered in the QP's domain")
	case span.Offset < 0 || span.Length < 0 || span.Length > r.length-span.Offset:
		return nil, 0, invalid("%d bytes at offset %d do not fit a region of %d", span.Length, span.Offset, r.length)
	case int64(span.Length) > maxMessage:
		return nil, 0, invalid("%d bytes are over a message's limit of 2 GiB", span.Length)
	case writable && !verbsrules.Writable(r.access):
		return nil, 0, invalid("a receive, a READ or an atomic needs a region with LocalWrite")
	}
	return r, r.address + uint64(span.Offset), nil
}
