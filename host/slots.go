package host

import (
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/internal/backing"
)

// slotAlignment suits direct I/O and any vector load.
const slotAlignment = 4096

type slot struct {
	index  uint32
	offset int
	// hold changes at each release, so that a Frame from an earlier use has no claim on the slot.
	hold atomic.Uint64
}

// pool is the memory of the slots. It knows of no connection, and outlives them all.
type pool struct {
	block    backing.Block
	free     func()
	bytes    []byte
	slots    []slot
	slotSize int

	publisher  backing.Publisher // nil if frames need none
	publishing sync.Mutex
	extents    []backing.Extent
	failure    error
}

func strideOf(slotSize int) int { return (slotSize + slotAlignment - 1) &^ (slotAlignment - 1) }

// spanOf returns the bytes that some slots take up.
func spanOf(slots, slotSize int) int { return (slots-1)*strideOf(slotSize) + slotSize }

// slotsIn returns how many slots fit in some bytes.
func slotsIn(capacity, slotSize int) int {
	if capacity < slotSize {
		return 0
	}
	return 1 + (capacity-slotSize)/strideOf(slotSize)
}

func newPool(source backing.Source, count, size int, nic verbs.Device) (*pool, error) {
	if count > slotsIn(source.Capacity(), size) {
		return nil, fmt.Errorf("%w: %d slots of %d bytes need %d bytes, and the memory has %d",
			ErrConfig, count, size, spanOf(count, size), source.Capacity())
	}
	block, free, err := source.Open(spanOf(count, size), nic)
	if err != nil {
		return nil, fmt.Errorf("make %d slots of %d bytes: %w", count, size, err)
	}
	p := &pool{block: block, free: free, bytes: block.Bytes(), slots: make([]slot, count), slotSize: size}
	if p.publisher, _ = block.(backing.Publisher); p.publisher != nil {
		p.extents = make([]backing.Extent, count)
	}
	for i := range p.slots {
		p.slots[i].index, p.slots[i].offset = uint32(i), i*strideOf(size)
	}
	return p, nil
}

// publish blocks until frames are visible to the application. After one failure, none ever is.
func (p *pool) publish(frames []Frame) error {
	p.publishing.Lock()
	defer p.publishing.Unlock()
	if p.failure == nil {
		for i := range frames {
			p.extents[i] = backing.Extent{Offset: frames[i].slot.offset, Size: frames[i].size}
		}
		p.failure = p.publisher.Publish(p.extents[:len(frames)])
	}
	return p.failure
}
