package host

import (
	"fmt"
	"math"
)

// Buffer is a slot to fill with a frame. It is a small value, and its copies all stand for the same
// hold on that slot, which [Sender.Put] or Release ends.
type Buffer struct {
	sender *Sender
	slot   *slot
	hold   uint64
}

// Bytes returns the whole slot, with whatever it held before. It returns nil once the hold has ended.
// Do not use the slice after that.
func (b Buffer) Bytes() []byte {
	if b.slot == nil || b.slot.hold.Load() != b.hold {
		return nil
	}
	size := b.sender.pool.slotSize
	return b.sender.pool.bytes[b.slot.offset:][:size:size]
}

// Release gives the slot back unsent. It does not block, except that the last one after Close frees
// the memory. Once the hold has ended, and on the zero Buffer, it does nothing.
func (b Buffer) Release() {
	if b.end() {
		b.sender.release(b.slot)
	}
}

func (b Buffer) end() bool { return b.slot != nil && b.slot.hold.CompareAndSwap(b.hold, b.hold+1) }

// Description travels with a frame, and means what the same fields of [Frame] do. Sluice does not
// interpret it. Description may gain fields, so fill it by name.
type Description struct {
	Width, Height int // up to 65535
	Stride        int
	Format        uint32
	Metadata      [16]byte
}

func (d *Description) check() error {
	if uint(d.Width) > math.MaxUint16 || uint(d.Height) > math.MaxUint16 || uint64(d.Stride) > math.MaxUint32 {
		return fmt.Errorf("%w: width %d and height %d must each fit 16 bits, and stride %d must fit 32", ErrBuffer, d.Width, d.Height, d.Stride)
	}
	return nil
}
