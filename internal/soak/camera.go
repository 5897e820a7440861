package soak

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"

	"github.com/sluice-rdma/sluice/host"
	"github.com/sluice-rdma/sluice/internal/rig"
)

var le = binary.LittleEndian

// A shot is a frame, as its own metadata describes it.
type shot struct {
	number, offset uint32 // the frames and the bytes before it
	size           int
	stream         uint8
	flagged        bool // by the sensor
}

func (s shot) frame(noise []byte) rig.SensorFrame {
	hash := (s.number*8 + uint32(s.stream) + 1) * 0x9e3779b1
	f := rig.SensorFrame{
		Data: noise[hash>>13:][:s.size], Error: s.flagged,
		Width: uint16(hash), Height: uint16(hash >> 16), Stride: ^hash, Format: hash * 3,
	}
	le.PutUint32(f.Metadata[:], s.number)
	le.PutUint32(f.Metadata[4:], s.offset)
	le.PutUint32(f.Metadata[8:], uint32(s.size))
	if f.Metadata[12] = s.stream; s.flagged {
		f.Metadata[13] = 1
	}
	return f
}

func shotOf(metadata [16]byte) shot {
	m := metadata[:]
	return shot{le.Uint32(m), le.Uint32(m[4:]), int(le.Uint32(m[8:])), m[12], m[13] != 0}
}

// A camera sends frames of random sizes for ever.
type camera struct {
	*rig.Sensor
	noise     []byte
	random    *rand.Rand
	clock     rig.Clock
	stallable bool
	largest   int
	next      shot
	// A reset of the sensor may have cut or swallowed any frame before this one.
	settled uint32
}

func (w *world) newCamera(stream int) *camera {
	c := &camera{Sensor: w.pins.Sensors[stream], noise: w.noise, random: w.newRand(), next: shot{stream: uint8(stream)}}
	c.stallable, c.largest = !oneIn(c.random, 3), 4096<<c.random.IntN(4)
	c.clock = w.clock(w.pins.ClockHz*3/4, w.pins.ClockHz*3/2)
	c.SetClock(c.clock)
	c.SetStallable(c.stallable)
	if !c.stallable {
		c.SetRate(w.pins.LineRate / float64(len(w.pins.Sensors)) * (0.3 + 0.7*c.random.Float64()))
	}
	c.Feed(c.shoot)
	return c
}

func (c *camera) shoot() (rig.SensorFrame, bool) {
	s := &c.next
	s.size, s.flagged = length(c.random, c.largest), oneIn(c.random, 64)
	f := s.frame(c.noise)
	f.EmptyLast = s.size%(c.Bits/8) == 0 && oneIn(c.random, 2)
	s.number, s.offset = s.number+1, s.offset+uint32(s.size)
	return f, true
}

// flaw returns what is wrong with a frame, or "".
func (c *camera) flaw(f *host.Frame, slotSize int) string {
	s := shotOf(f.Metadata)
	if s.stream != c.next.stream || s.number >= c.next.number || s.size > c.largest {
		return "the sensor never sent it"
	}
	want := s.frame(c.noise)
	cut := f.Flags&(host.FlagTruncated|host.FlagOverflow) != 0 || f.Flags&host.FlagSensorError != 0 && s.number < c.settled
	switch {
	case !bytes.HasPrefix(want.Data, f.Bytes()):
		return "it has a wrong byte"
	case f.Len() != s.size && !cut:
		return "it is short"
	case s.flagged != (f.Flags&host.FlagSensorError != 0) && !cut:
		return "its error flag is not the sensor's"
	case f.Flags&host.FlagTruncated != 0 && (f.Len() != slotSize || s.size <= slotSize):
		return "it is truncated, but not at the end of its slot"
	case f.Flags&host.FlagOverflow != 0 && c.stallable:
		return "it overflowed, though its source can stall"
	case f.Flags&^(host.FlagTruncated|host.FlagOverflow|host.FlagSensorError) != 0:
		return "it has a flag without a cause"
	case f.Width != int(want.Width) || f.Height != int(want.Height) || f.Stride != int(want.Stride) ||
		f.Format != want.Format || f.Metadata != want.Metadata:
		return "its description is wrong"
	case f.FirstTime > f.LastTime:
		return "it ends before it begins"
	}
	return ""
}
