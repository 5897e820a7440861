package driver

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/sluice-rdma/sluice/internal/regs"
)

// SnapLength is how many bytes of each frame the capture rings keep.
const SnapLength = 128

const (
	ringEntries  = 64
	ringNotes    = 0x1000
	ringCounts   = 0x1400
	ringResume   = 0x1408
	ringBytes    = 0x4000
	ringTimeBits = 48
	captureTries = 5
)

// Frame is an Ethernet frame that crossed the board's link.
type Frame struct {
	Sent   bool          // by the board
	Time   time.Duration // of its end, since the core's reset
	Length int           // without the FCS
	Data   []byte        // at most SnapLength bytes
}

// Capture is one read-out of the capture rings.
type Capture struct {
	Frames []Frame       // both directions, oldest first
	Time   time.Duration // of the read-out, since the core's reset
	// Missed counts the frames that crossed the link since the previous read-out, and are in neither.
	// Without a previous one, it counts those that the rings had overwritten.
	Missed uint64

	kept    [2]uint32 // the rings' counts
	crossed uint64    // the frames on the link, less those of the control protocol
	early   uint64    // of those, frames that a ring had before the counters did
}

// Capture reads out the last 63 frames in each direction, or of those only the ones that came after
// previous. It writes nothing. The rings stand still while they are read.
func (b *Board) Capture(ctx context.Context, previous *Capture) (*Capture, error) {
	if !b.info.Capture {
		return nil, fmt.Errorf("%w: capturing needs CAPTURE=1", ErrNoFeature)
	}
	for range captureTries {
		c, err := b.stopRings(ctx)
		if err != nil {
			return nil, err
		}
		var from [2]uint32
		if previous != nil {
			if from = previous.kept; c.Time < previous.Time {
				return nil, errors.New("the board's clock went back, as after a reset: start a new capture")
			}
		}
		for direction, count := range c.kept {
			fresh := count - from[direction]
			n := min(fresh, ringEntries-1)
			frames, err := b.readRing(ctx, uint16(direction), count-n, count, c.Time)
			if err != nil {
				return nil, err
			}
			c.Frames, c.Missed = append(c.Frames, frames...), c.Missed+uint64(fresh-n)
		}
		// Apart from the resume, or a repeat of the request would find the rings running.
		counts, err := b.Read(ctx, ringCounts, ringCounts+4)
		if err != nil {
			return nil, err
		}
		if [2]uint32(counts) != c.kept {
			continue
		}
		if _, err := b.Read(ctx, ringResume); err != nil {
			return nil, err
		}
		slices.SortStableFunc(c.Frames, func(a, b Frame) int { return cmp.Compare(a.Time, b.Time) })
		if previous != nil {
			// A ring does not count what passes while it stands still.
			missed := int64(c.crossed-previous.crossed-previous.early) - int64(len(c.Frames))
			c.Missed, c.early = uint64(max(missed, 0)), uint64(max(-missed, 0))
		}
		return c, nil
	}
	return nil, errors.New("the capture rings kept moving while they were read: stop any other capture of this board")
}

func (b *Board) stopRings(ctx context.Context) (*Capture, error) {
	w, err := b.Read(ctx,
		ringCounts, ringCounts, ringCounts+4, // the first only stops the rings
		regs.Uptime, regs.Nanoseconds,
		regs.RxFrames, regs.RxFrames+4, regs.RxDropControl, regs.RxDropControl+4,
		regs.TxFrames, regs.TxFrames+4, regs.ControlReplies, regs.ControlReplies+4)
	if err != nil {
		return nil, err
	}
	counter := func(i int) uint64 { return uint64(w[i]) | uint64(w[i+1])<<32 }
	coarse := uint64(w[3]) << 20
	return &Capture{
		kept:    [2]uint32(w[1:]),
		Time:    time.Duration(coarse + uint64(w[4]-uint32(coarse))),
		crossed: counter(5) - counter(7) + counter(9) - 2*counter(11),
	}, nil
}

func (b *Board) readRing(ctx context.Context, direction uint16, from, to uint32, now time.Duration) ([]Frame, error) {
	var addresses []uint16
	for k := from; k != to; k++ {
		note := ringNotes + 0x200*direction + 8*uint16(k%ringEntries)
		addresses = append(addresses, note, note+4)
	}
	notes, err := b.Read(ctx, addresses...)
	if err != nil {
		return nil, err
	}
	frames, addresses := make([]Frame, to-from), nil
	for i := range frames {
		stamp := uint64(notes[2*i]) | uint64(notes[2*i+1]>>16)<<32
		age := (uint64(now) - stamp) % (1 << ringTimeBits)
		frames[i] = Frame{Sent: direction == 1, Time: now - time.Duration(age), Length: int(notes[2*i+1] & 0xffff)}
		start := ringBytes + 0x2000*direction + SnapLength*uint16((from+uint32(i))%ringEntries)
		for offset := 0; offset < min(frames[i].Length, SnapLength); offset += 4 {
			addresses = append(addresses, start+uint16(offset))
		}
	}
	words, err := b.Read(ctx, addresses...)
	if err != nil {
		return nil, err
	}
	for i := range frames {
		f, size := &frames[i], min(frames[i].Length, SnapLength)
		for ; len(f.Data) < size; words = words[1:] {
			f.Data = binary.LittleEndian.AppendUint32(f.Data, words[0])
		}
		f.Data = f.Data[:size]
	}
	return frames, nil
}
