package cosim

import (
	"sync"

	"github.com/sluice-rdma/sluice/internal/rig"
)

// Board is the core, seen from the logic around it. Time passes while its registers are accessed.
type Board struct {
	polled
	rig *rig.Board

	mu       sync.Mutex
	identity Identity
}

// Identity returns who the board is, with the defaults filled in.
func (b *Board) Identity() Identity {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.identity
}

// SetIdentity changes who the board is.
func (b *Board) SetIdentity(id Identity) error {
	id, err := id.withDefaults()
	if err != nil {
		return err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.identity = id
	b.rig.SetIdentity(rig.Identity(id))
	return nil
}

// Reset pulses the core's reset, and returns once that is over. The sensors carry on.
func (b *Board) Reset() error { return b.rig.Reset() }

// ReadRegister returns the word at an AXI4-Lite address.
func (b *Board) ReadRegister(address uint16) (uint32, error) { return b.rig.Read(address) }

// WriteRegister sets the word at an AXI4-Lite address.
func (b *Board) WriteRegister(address uint16, value uint32) error { return b.rig.Write(address, value) }

// Counter returns a counter by its name in the register manual, such as "stream0.frames_in".
func (b *Board) Counter(name string) (uint64, error) { return b.rig.Register(name) }

// Counters reads every counter, one after another.
func (b *Board) Counters() (map[string]uint64, error) { return b.rig.Counters() }

// Streams returns the number of sensor ports.
func (b *Board) Streams() int { return len(b.rig.Sensors) }

// Sensor returns the sensor on a port, from 0 to Streams() - 1.
func (b *Board) Sensor(port int) *Sensor { return &Sensor{b.rig.Sensors[port]} }

// Memory returns the bytes behind the core's AXI4 master, and the AXI address of the first. They are
// 8 GiB of zeros that take room only where touched, and last until the Sim is closed. The memory
// answers after 100 cycles. A core without VERBS has none.
func (b *Board) Memory() (bytes []byte, address uint64) {
	if b.rig.Memory == nil {
		return nil, 0
	}
	return b.rig.Memory.Bytes, rig.MemoryBase
}

// Sensor is a source of frames on one of the core's sensor ports. At first it cannot stall, and
// sends faster than the line rate if it is wide enough.
type Sensor struct{ rig *rig.Sensor }

// Frame is what a sensor sends. The fields other than Data go into the frame's record.
type Frame struct {
	Data           []byte
	Width, Height  uint16
	Stride, Format uint32
	Metadata       [16]byte
	Error          bool // the sensor flags the frame
	Gap            int  // idle cycles of the sensor's clock that follow it
}

func (f Frame) pins() rig.SensorFrame {
	return rig.SensorFrame{
		Data: f.Data, Width: f.Width, Height: f.Height, Stride: f.Stride, Format: f.Format,
		Metadata: f.Metadata, Error: f.Error, Gap: f.Gap,
	}
}

// Source returns a sensor's next frame, whose Data must last until the next call, or false at its
// end. It is called a few microseconds ahead of need.
type Source func() (Frame, bool)

func (next Source) pins() rig.Source {
	if next == nil {
		return nil
	}
	return func() (rig.SensorFrame, bool) {
		f, ok := next()
		return f.pins(), ok
	}
}

// Queue adds frames to send. Their Data must not change until they have been sent.
func (s *Sensor) Queue(frames ...Frame) {
	for _, f := range frames {
		s.rig.Queue(f.pins())
	}
}

// Feed sends a source's frames whenever none is queued. It replaces any earlier source.
func (s *Sensor) Feed(source Source) { s.rig.Feed(source.pins()) }

// FeedEachHost feeds each host that connects from now on from a new source, and stalls for it.
// When a host leaves, the sensor is reset and what it had yet to send is discarded.
func (s *Sensor) FeedEachHost(open func() Source) {
	s.rig.FeedEachHost(func() rig.Source { return open().pins() })
}

// SetStallable says whether the sensor waits for the core. If not, the core drops what it cannot take.
func (s *Sensor) SetStallable(stallable bool) { s.rig.SetStallable(stallable) }

// SetRate slows the sensor to that many bits a second. 0 is its full speed.
func (s *Sensor) SetRate(bitsPerSecond float64) { s.rig.SetRate(bitsPerSecond) }

// Connected reports whether a host owns the sensor's stream.
func (s *Sensor) Connected() bool { return s.rig.Connected() }

// Dropping reports whether the core is discarding the sensor's data.
func (s *Sensor) Dropping() bool { return s.rig.Dropping() }
