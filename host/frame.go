package host

import (
	"fmt"
	"strings"

	"github.com/sluice-rdma/sluice/internal/wire"
)

// Frame is one frame in a slot. It is a small value, and its copies all stand for the same hold on
// that slot. The fields stay valid after Release.
type Frame struct {
	// Sequence counts the frames that the source began before this one, dropped or not, since the
	// board's reset. Offset counts their bytes.
	Sequence, Offset uint64
	// Dropped is how many frames were lost whole since the one before. It is 0 for a stream's first.
	Dropped uint64
	// GapUnknown marks the first frame from a board that was reset or replaced while the stream
	// reconnected. Dropped is then 0, and Sequence and Offset do not follow on from the frame before.
	GapUnknown bool
	// Epoch names the connection that the frame came on.
	Epoch uint32
	Flags Flags

	// FirstTime and LastTime are when the core took in the first byte and the last that it kept,
	// in nanoseconds of TimeSource.
	FirstTime, LastTime uint64
	TimeSource          TimeSource

	// Width is in pixels, Height in lines and Stride in bytes. Format is a PFNC pixel format code.
	// Each is 0 if the source does not say.
	Width, Height, Stride int
	Format                uint32
	// Metadata is the user logic's own.
	Metadata [16]byte

	stream *Stream
	slot   *slot
	hold   uint64
	size   int
}

func (f Frame) held() bool { return f.slot != nil && f.slot.hold.Load() == f.hold }

// Bytes returns the frame in place. It returns nil once the frame is released, and for one on a GPU
// or in a dma-buf. Do not use the slice after Release.
func (f Frame) Bytes() []byte {
	if !f.held() || f.stream.pool.bytes == nil {
		return nil
	}
	return f.stream.pool.bytes[f.slot.offset:][:f.size:f.size]
}

// DevicePointer returns the frame's address on the GPU, a CUdeviceptr. It returns 0 once the frame
// is released, and for one that is not on a GPU.
func (f Frame) DevicePointer() uintptr {
	if !f.held() {
		return 0
	}
	base := f.stream.pool.block.DevicePointer()
	if base == 0 {
		return 0
	}
	return base + uintptr(f.slot.offset)
}

// MemoryOffset returns where the frame starts, in bytes from the start of the stream's [Memory].
func (f Frame) MemoryOffset() int {
	if f.slot == nil {
		return 0
	}
	return f.slot.offset
}

// Len returns the frame's size in bytes.
func (f Frame) Len() int { return f.size }

// Good reports whether the frame is whole and exact. One that is not holds its first Len bytes,
// and Flags says what went wrong.
func (f Frame) Good() bool { return f.Flags&wire.FaultMask == 0 }

// Release gives the slot back for the board to overwrite. It does not block, except that the last
// one after Close frees the memory. On a frame that is released already, or on the zero Frame, it
// does nothing.
func (f Frame) Release() {
	if f.slot != nil && f.slot.hold.CompareAndSwap(f.hold, f.hold+1) {
		f.stream.release(f.slot)
	}
}

// Flags describe a frame. The low eight bits are faults, including those that have no name yet.
type Flags uint16

// Flags.
const (
	FlagTruncated   Flags = wire.FlagTruncated   // the frame was longer than the slot
	FlagOverflow    Flags = wire.FlagOverflow    // the core could not take the rest of it
	FlagSensorError Flags = wire.FlagSensorError // the sensor reported an error, or was reset
	FlagPattern     Flags = wire.FlagPattern     // not a fault: the frame is the test pattern
)

var flagNames = map[Flags]string{
	FlagTruncated: "truncated", FlagOverflow: "overflow", FlagSensorError: "sensor error", FlagPattern: "test pattern",
}

func (f Flags) String() string {
	if f == 0 {
		return "none"
	}
	var names []string
	for ; f != 0; f &= f - 1 {
		name, ok := flagNames[f&-f]
		if !ok {
			name = fmt.Sprintf("%#04x", uint16(f&-f))
		}
		names = append(names, name)
	}
	return strings.Join(names, ", ")
}

// TimeSource says what a frame's times count from.
type TimeSource uint8

// Time sources.
const (
	TimeSinceReset TimeSource = iota // the board's reset
	TimeUser                         // whatever drives the core's time input
)
