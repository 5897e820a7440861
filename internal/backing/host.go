package backing

import (
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/sluice-rdma/sluice/host/verbs"
)

// Slice is a block of the caller's memory.
type Slice []byte

func (s Slice) Register(domain verbs.Domain) (verbs.Region, string, error) {
	region, err := domain.Register(s, Access)
	return region, "host", err
}

func (s Slice) Bytes() []byte        { return s }
func (Slice) DevicePointer() uintptr { return 0 }
func (Slice) Free()                  {}

type mapping struct{ Slice }

func (m mapping) Free() { Unmap(m.Slice) }

func openHost(size int, nic verbs.Device) (Block, error) {
	memory, err := Map(size)
	if err != nil {
		return nil, fmt.Errorf("%w: ask for fewer or smaller slots", err)
	}
	// Both are advice, which a kernel may lack or a container forbid. No page exists yet.
	_ = unix.Madvise(memory, unix.MADV_HUGEPAGE)
	_ = preferNode(memory, nic.NUMANode)
	return mapping{memory}, nil
}

func preferNode(memory []byte, node int) error {
	if node < 0 {
		return nil
	}
	const preferred = 1 // MPOL_PREFERRED
	mask := make([]uint64, node/64+1)
	mask[node/64] = 1 << (node % 64)
	_, _, errno := unix.Syscall6(unix.SYS_MBIND, uintptr(unsafe.Pointer(&memory[0])), uintptr(len(memory)),
		preferred, uintptr(unsafe.Pointer(&mask[0])), uintptr(64*len(mask)+1), 0)
	if errno != 0 {
		return errno
	}
	return nil
}

// Map returns memory outside Go's heap, where a device may keep pointers.
func Map(size int) ([]byte, error) {
	return unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
}

// Unmap frees what Map returned.
func Unmap(memory []byte) {
	_ = unix.Munmap(memory) // fails only for other memory
}
