package gpu

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"

	"golang.org/x/sys/unix"

	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/internal/backing"
)

const orStage = "or use the staged mode, which copies through host memory"

// direct is slots that the NIC writes itself. PCIe can divert such writes without any error, so the
// slots start full of a canary, which the first frame must have overwritten.
type direct struct {
	*slots
	needsFlush bool
	canary     uint32
	proven     bool
}

func (b *direct) prepare(config Config) error {
	b.needsFlush = b.has(deviceWriteOrdering) < orderingOwner
	switch {
	case b.has(deviceGPUDirect) == 0:
		return fmt.Errorf("%w: the GPU or its driver lacks it: change those, %s", ErrNoGPUDirect, orStage)
	case b.needsFlush && (b.has(deviceFlushOptions)&flushOptionHost == 0 || b.cuda.flush.address == 0):
		return fmt.Errorf("%w: the GPU neither orders a NIC's writes nor can flush them: update the driver, %s",
			ErrNoGPUDirect, orStage)
	}
	if err := b.slots.prepare(config); err != nil {
		return err
	}
	// Otherwise a "synchronous" memset of the application's could outlast its release of the frame.
	// Memory from cuMemCreate has no such setting.
	_, err := b.cuda.setPointerAttribute.exchange(1, pointerSyncMemops, b.base)
	if err != nil && !hasCode(err, errorNotSupported) {
		return err
	}
	b.canary = rand.Uint32()
	return cmp.Or(b.cuda.fill.call(b.base, uintptr(b.canary), uintptr(b.size/4), b.stream), b.cuda.awaitStream.call(b.stream))
}

func (b *direct) Register(domain verbs.Domain) (verbs.Region, string, error) {
	region, dmaBufErr := b.registerDMABuf(domain)
	if dmaBufErr == nil {
		return region, "cuda dma-buf", nil
	}
	region, err := domain.RegisterPeerMemory(b.base, b.size, backing.Access)
	switch {
	case !errors.Is(err, verbs.ErrNoPeerMem):
		return region, "cuda peermem", err
	case !errors.Is(dmaBufErr, verbs.ErrNoDMABuf):
		return nil, "", dmaBufErr
	}
	return nil, "", fmt.Errorf("%w (%w; %w): fix one of those, %s", ErrNoGPUDirect, dmaBufErr, err, orStage)
}

func (b *direct) registerDMABuf(domain verbs.Domain) (verbs.Region, error) {
	const needs = "install NVIDIA's open kernel modules, 515 or later"
	if b.has(deviceDMABuf) == 0 || b.cuda.export.address == 0 {
		return nil, fmt.Errorf("%w by the GPU's driver: %s", verbs.ErrNoDMABuf, needs)
	}
	page := uintptr(os.Getpagesize())
	offset := b.base % page
	var fd uintptr
	err := b.current(func() (err error) {
		fd, err = b.cuda.export.get(b.base-offset, roundUp(offset+uintptr(b.size), page), handleDMABuf, 0)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("%w for this memory (%w): %s", verbs.ErrNoDMABuf, err, needs)
	}
	defer func() { _ = unix.Close(int(fd)) }() // the region keeps the buffer
	return domain.RegisterDMABuf(int(fd), uint64(offset), b.size, backing.Access)
}

func (b *direct) Publish(frames []backing.Extent) error {
	if b.proven && !b.needsFlush {
		return nil
	}
	return b.current(func() (err error) {
		if b.needsFlush {
			err = b.cuda.flush.call(flushCurrent, orderingOwner)
		}
		for _, f := range frames {
			if err == nil && !b.proven && f.Size >= 4 {
				err = b.prove(f)
			}
		}
		return err
	})
}

// prove looks for the canary in a frame's first word and its last.
func (b *direct) prove(f backing.Extent) error {
	word := make([]byte, 4)
	for _, offset := range []int{0, f.Size&^3 - 4} {
		if err := b.read(word, b.base+uintptr(f.Offset+offset), b.stream); err != nil {
			return err
		}
		if binary.NativeEndian.Uint32(word) == b.canary {
			return fmt.Errorf("%w: turn off PCIe ACS between them and put the IOMMU in passthrough mode, %s", ErrWritesLost, orStage)
		}
	}
	b.proven = true
	return nil
}
