package nic

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/internal/sealed"
	"github.com/sluice-rdma/sluice/internal/verbsrules"
)

type region struct {
	sealed.Mark
	d        *domain
	handle   *ibvMR // nil once closed
	memory   []byte // keeps any of Go's heap alive
	base     verbs.Remote
	length   int
	lkey     uint32
	writable bool
}

func (d *domain) Register(memory []byte, access verbs.Access) (verbs.Region, error) {
	address := uintptr(unsafe.Pointer(unsafe.SliceData(memory)))
	r := &region{memory: memory, base: verbs.Remote{Address: uint64(address)}, length: len(memory)}
	return d.addRegion(r, access, func(flags uint32) (*ibvMR, error) {
		mr, err := d.registerAddress(address, len(memory), flags)
		return mr, explainPinning(err, uint64(address)%uint64(os.Getpagesize())+uint64(len(memory)))
	})
}

func (d *domain) registerAddress(address uintptr, length int, flags uint32) (*ibvMR, error) {
	return create(d.library, fmt.Sprintf("register %d bytes with %s", length, d.device.Name), func() *ibvMR {
		return d.register(d.pd, address, length, uint64(address), flags)
	})
}

func (d *domain) RegisterDMABuf(fd int, offset uint64, length int, access verbs.Access) (verbs.Region, error) {
	// The remote address must share the offset's place in its page, so it is the offset.
	return d.addRegion(&region{base: verbs.Remote{Address: offset}, length: length}, access, func(flags uint32) (*ibvMR, error) {
		if d.registerDMABuf == nil {
			return nil, fmt.Errorf("%w by this libibverbs: install rdma-core 34 or later", verbs.ErrNoDMABuf)
		}
		mr, err := create(d.library, fmt.Sprintf("register %d bytes of a dma-buf with %s", length, d.device.Name), func() *ibvMR {
			return d.registerDMABuf(d.pd, offset, length, offset, int32(fd), flags)
		})
		if errors.Is(err, syscall.EOPNOTSUPP) || errors.Is(err, syscall.EPROTONOSUPPORT) {
			err = fmt.Errorf("%w by %s: it takes Linux 5.12 or later and a NIC whose driver has it, such as mlx5 or irdma",
				verbs.ErrNoDMABuf, d.device.Name)
		}
		return mr, err
	})
}

func (d *domain) RegisterPeerMemory(address uintptr, length int, access verbs.Access) (verbs.Region, error) {
	return d.addRegion(&region{base: verbs.Remote{Address: uint64(address)}, length: length}, access, func(flags uint32) (*ibvMR, error) {
		if !hasPeerMemory() {
			return nil, fmt.Errorf("%w: no module for it is loaded: run modprobe nvidia-peermem, or use a dma-buf", verbs.ErrNoPeerMem)
		}
		mr, err := d.registerAddress(address, length, flags)
		if errors.Is(err, syscall.EFAULT) {
			err = fmt.Errorf("%w for address %#x (%w): check that it is device memory, and that nvidia-peermem "+
				"was built for this NIC's driver", verbs.ErrNoPeerMem, address, err)
		}
		return mr, explainPinning(err, uint64(length))
	})
}

func hasPeerMemory() bool {
	for _, path := range []string{"/sys/module/nvidia_peermem", "/sys/module/nv_peer_mem"} {
		if _, err := os.Stat(path); err == nil {
			return true
		}
	}
	clients, _ := os.ReadDir("/sys/kernel/mm/memory_peers")
	return len(clients) > 0
}

func (d *domain) addRegion(r *region, access verbs.Access, register func(flags uint32) (*ibvMR, error)) (verbs.Region, error) {
	d.closing.RLock()
	defer d.closing.RUnlock()
	d.mu.Lock()
	err := d.err
	d.mu.Unlock()
	switch err = cmp.Or(err, verbsrules.CheckRegion(r.length, access)); {
	case err != nil:
		return nil, err
	case uint64(r.length) > d.limits.maxRegion:
		return nil, invalid("%d bytes are over the limit of %s for a region, %d", r.length, d.device.Name, d.limits.maxRegion)
	}
	r.writable = verbsrules.Writable(access)
	mr, err := register(accessFlags(access))
	if err != nil {
		return nil, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	r.d, r.handle, r.lkey, r.base.RKey = d, mr, mr.lkey, mr.rkey
	d.regions = append(d.regions, r)
	return r, nil
}

func accessFlags(access verbs.Access) (flags uint32) {
	for right, flag := range map[verbs.Access]uint32{
		verbs.RemoteWrite: accessRemoteWrite, verbs.RemoteRead: accessRemoteRead, verbs.RemoteAtomic: accessRemoteAtomic,
	} {
		if access&right != 0 {
			flags |= flag
		}
	}
	if verbsrules.Writable(access) {
		flags |= accessLocalWrite
	}
	// Relaxed ordering is safe where only completions tell of data. Older kernels ignore it.
	if access&(verbs.RemoteRead|verbs.RemoteAtomic) == 0 {
		flags |= accessRelaxedOrdering
	}
	return flags
}

// explainPinning turns a failure to pin size bytes into a MemlockError, if the limit explains it.
func explainPinning(err error, size uint64) error {
	var limit unix.Rlimit
	if !errors.Is(err, syscall.ENOMEM) && !errors.Is(err, syscall.EPERM) || unix.Getrlimit(unix.RLIMIT_MEMLOCK, &limit) != nil {
		return err
	}
	var kilobytes uint64
	_, pinned, _ := strings.Cut(readLine("/proc/self/status"), "VmPin:")
	_, _ = fmt.Sscan(pinned, &kilobytes) // without /proc, the sum is only too low
	page := uint64(os.Getpagesize())
	if needed := kilobytes<<10 + (size+page-1)/page*page; needed > limit.Cur {
		return &verbs.MemlockError{Needed: needed, Limit: limit.Cur}
	}
	return err
}

func (r *region) Remote(offset int) verbs.Remote {
	return verbs.Remote{Address: r.base.Address + uint64(offset), RKey: r.base.RKey}
}

func (r *region) Len() int { return r.length }

func (r *region) Close() error {
	d := r.d
	d.mu.Lock()
	defer d.mu.Unlock()
	if r.handle == nil {
		return nil
	}
	err := d.try("deregister memory", func() int32 { return d.deregister(r.handle) })
	r.handle, r.memory, d.regions = nil, nil, without(d.regions, r)
	return err
}

// use is what a request does with its local memory.
type use uint8

const (
	asSource use = iota
	asResult     // of a READ or an atomic
	asBuffer     // of a receive
)

// A driver may take this many bytes from a completion, and copy them to their place with the CPU.
const maxCopiedByCPU = 64

// describe checks span and puts it in sge. It returns how many SGEs that takes.
func (d *domain) describe(sge *ibvSGE, span verbs.Span, use use) (count int32, err error) {
	if span.Length == 0 {
		return 0, nil // to some devices, an SGE of length 0 means 2 GiB
	}
	r, _ := span.Region.(*region)
	switch {
	case r == nil || r.d != d || r.handle == nil:
		return 0, invalid("the request's region is not registered in the QP's domain")
	case span.Offset < 0 || span.Length < 0 || span.Length > r.length-span.Offset:
		return 0, invalid("%d bytes at offset %d do not fit a region of %d", span.Length, span.Offset, r.length)
	case span.Length > d.maxMessage:
		return 0, invalid("%d bytes are over the limit of %s for a message, %d", span.Length, d.device.Name, d.maxMessage)
	case use != asSource && !r.writable:
		return 0, invalid("a receive, a READ or an atomic needs a region with LocalWrite")
	case r.memory == nil && (use == asBuffer || use == asResult && span.Length <= maxCopiedByCPU):
		return 0, invalid("a receive, an atomic or a READ of up to %d bytes needs a region in host memory", maxCopiedByCPU)
	}
	*sge = ibvSGE{address: r.base.Address + uint64(span.Offset), length: uint32(span.Length), lkey: r.lkey}
	return 1, nil
}
