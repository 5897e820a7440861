package rig

import (
	"encoding/binary"
	"slices"
	"sync"
	"time"

	"github.com/sluice-rdma/sluice/internal/bridge"
)

// What the output model reports.
const (
	outputStatus = iota
	outputStart
	outputMore
	outputEnd
)

// OutputFrame is what came out of an output port, up to a tlast.
type OutputFrame struct {
	Data           []byte
	Width, Height  uint16 // the description is that of the first beat
	Stride, Format uint32
	Metadata       [16]byte
	Error          bool          // output_error was high on some beat
	Start, End     time.Duration // when the first and the last beat were taken
}

// Output is the sink on one output port. At first it takes a beat each cycle, on a clock that is
// fast enough to exceed the line rate, up to twice the core's.
type Output struct {
	Bits int

	board *Board
	index int

	mu        sync.Mutex
	hz        int
	rate      float64
	partial   OutputFrame
	onFrame   func(OutputFrame)
	connected bool
}

// Record keeps the frames from now on, in place of any OnFrame. Its result returns those so far.
func (o *Output) Record() func() []OutputFrame {
	var frames []OutputFrame
	o.OnFrame(func(f OutputFrame) {
		o.mu.Lock()
		defer o.mu.Unlock()
		frames = append(frames, f)
	})
	return func() []OutputFrame {
		o.mu.Lock()
		defer o.mu.Unlock()
		return slices.Clip(frames)
	}
}

// OnFrame has f called in the loop with each frame, which it may keep. Without one, frames are discarded.
func (o *Output) OnFrame(f func(OutputFrame)) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.onFrame = f
}

// Connected returns output_connected.
func (o *Output) Connected() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.connected
}

// SetStalls lowers tready at random in that fraction of the cycles. 1 stops the sink.
func (o *Output) SetStalls(fraction float64) { o.set(setOutputStall, fixed(fraction)) }

// SetRate spaces the beats evenly, for that many bits a second. 0 takes one each cycle.
func (o *Output) SetRate(bitsPerSecond float64) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.rate = bitsPerSecond
	o.set(setOutputRate, beatsPerCycle(o.rate, o.Bits, o.hz))
}

// SetClock changes the port's clock.
func (o *Output) SetClock(c Clock) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.board.setClock(clockOutput+o.index, c)
	o.hz = c.Hz
	o.set(setOutputRate, beatsPerCycle(o.rate, o.Bits, o.hz))
}

func (o *Output) set(first setting, value uint64) { o.board.set(first+setting(o.index), value) }

func (o *Output) handle(m bridge.Message) {
	o.mu.Lock()
	kind, flag := m.Args[0], m.Args[1] != 0
	switch kind {
	case outputStatus:
		o.connected = flag
	case outputStart:
		le := binary.LittleEndian
		o.partial = OutputFrame{
			Width: le.Uint16(m.Data), Height: le.Uint16(m.Data[2:]), Stride: le.Uint32(m.Data[4:]), Format: le.Uint32(m.Data[8:]),
			Metadata: [16]byte(m.Data[12:]), Start: m.Time,
		}
	case outputMore, outputEnd:
		o.partial.Data, o.partial.Error, o.partial.End = append(o.partial.Data, m.Data...), flag, m.Time
	}
	frame, f := o.partial, o.onFrame
	o.mu.Unlock()
	if kind == outputEnd && f != nil {
		f(frame)
	}
}
