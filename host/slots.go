package host

import (
	"fmt"
	"math"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// slotAlignment suits direct I/O and any vector load.
const slotAlignment = 4096

type slot struct {
	index  uint32
	offset int
	memory []byte
	// hold changes at each release, so that a Frame from an earlier use has no claim on the slot.
	hold atomic.Uint64
}

// pool is the memory of the slots. It knows of no connection, and outlives it.
type pool struct {
	memory []byte
	slots  []slot
}

func newPool(count, size int) (*pool, error) {
	stride := (int64(size) + slotAlignment - 1) &^ (slotAlignment - 1)
	memory, err := allocate(int(min(stride*int64(count), math.MaxInt)))
	if err != nil {
		return nil, fmt.Errorf("make %d slots of %d bytes: %w: ask for fewer or smaller ones", count, size, err)
	}
	p := &pool{memory, make([]slot, count)}
	for i := range p.slots {
		s := &p.slots[i]
		s.index, s.offset = uint32(i), i*int(stride)
		s.memory = memory[s.offset:][:size]
	}
	return p, nil
}

// allocate maps memory outside Go's heap, where a device may keep pointers.
func allocate(size int) ([]byte, error) {
	return unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
}

func free(memory []byte) {
	_ = unix.Munmap(memory) // fails only for memory that allocate did not return
}
