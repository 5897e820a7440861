package gpu

import (
	"fmt"

	"github.com/sluice-rdma/sluice/host"
	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/internal/backing"
)

// Config says how slots lie on a GPU. With the zero Config each stream allocates its own, and the
// NIC writes to them. Config may gain fields, so fill it by name.
type Config struct {
	// Pointer and Size give device memory of the caller's to use instead, laid out as host.Memory
	// describes. Pointer is a CUdeviceptr and a multiple of 4. No work may be using the memory
	// when Dial is called. It is never freed.
	Pointer uintptr
	Size    int
	// Staged has frames arrive in pinned host memory of the same size, from where Next and Receive
	// copy them to the GPU. It works without GPUDirect, and with provider soft.
	Staged bool
}

// Memory returns a value for host.Config.Memory. Dial reports any fault in config or in the GPU.
func (d *Device) Memory(config Config) host.Memory {
	open := func(size int, _ verbs.Device) (backing.Block, error) {
		if err := d.hold(false); err != nil {
			return nil, err
		}
		s := &slots{Device: d, size: size}
		var b block = &direct{slots: s}
		if config.Staged {
			b = &staged{slots: s}
		}
		if err := d.current(func() error { return b.prepare(config) }); err != nil {
			b.Free()
			return nil, fmt.Errorf("GPU %d (%s): %w", d.index, d.name, err)
		}
		return b, nil
	}
	if config.Pointer == 0 && config.Size == 0 {
		return host.Memory(backing.Allocated(open))
	}
	return host.Memory(backing.Given(config.Size, open))
}

type block interface {
	backing.Block
	backing.Publisher
	// prepare runs in the context. Free undoes it, even if it failed.
	prepare(Config) error
}

// gpuPage is the unit in which a GPU maps memory for other devices.
const gpuPage = 64 << 10

// slots is device memory, and a CUDA stream that the application's work does not hold up.
type slots struct {
	*Device
	size   int
	base   uintptr
	owned  bool
	stream uintptr
}

func (s *slots) Bytes() []byte          { return nil }
func (s *slots) DevicePointer() uintptr { return s.base }

func (s *slots) prepare(config Config) (err error) {
	if s.stream, err = s.cuda.newStream.get(streamNonBlocking); err != nil {
		return err
	}
	if config.Pointer != 0 || config.Size != 0 {
		s.base = config.Pointer
		return s.checkAdopted()
	}
	s.base, err = s.cuda.alloc.get(roundUp(uintptr(s.size), gpuPage))
	s.owned = err == nil
	return adviseOnSize(err)
}

func (s *slots) checkAdopted() error {
	for _, at := range []uintptr{s.base, s.base + uintptr(s.size) - 1} {
		kind, _ := s.cuda.pointerAttribute.get(pointerMemoryType, at)
		index, err := s.cuda.pointerAttribute.get(pointerOrdinal, at)
		if err != nil || kind != memoryTypeDevice || int(index) != s.index || s.base%4 != 0 {
			return fmt.Errorf("%w: the %d bytes at %#x are not this GPU's memory, or do not start at a multiple of 4",
				host.ErrConfig, s.size, s.base)
		}
	}
	return nil
}

func (s *slots) Free() {
	// If the context has failed, its memory goes with it.
	_ = s.current(func() error {
		if s.owned {
			_ = s.cuda.free.call(s.base)
		}
		if s.stream != 0 {
			_ = s.cuda.destroyStream.call(s.stream)
		}
		return nil
	})
	_ = s.drop()
}

func adviseOnSize(err error) error {
	if hasCode(err, errorOutOfMemory) {
		return fmt.Errorf("%w: ask for fewer or smaller slots", err)
	}
	return err
}

func roundUp(n, unit uintptr) uintptr { return (n + unit - 1) / unit * unit }
