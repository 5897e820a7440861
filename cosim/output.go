package cosim

import "github.com/sluice-rdma/sluice/internal/rig"

// Outputs returns the number of output ports.
func (b *Board) Outputs() int { return len(b.rig.Outputs) }

// Output returns the sink on an output port, from 0 to Outputs() - 1.
func (b *Board) Output(port int) *Output { return &Output{b.rig.Outputs[port]} }

// Output takes the frames that a host sends to one of the core's output ports. At first it is
// faster than the line rate if it is wide enough.
type Output struct{ rig *rig.Output }

// OnFrame has f called with each frame from now on, once its last beat is out. f may keep Data.
// Error says that the core flagged the frame. Without an f, frames are discarded.
func (o *Output) OnFrame(f func(Frame)) {
	o.rig.OnFrame(func(r rig.OutputFrame) {
		if f != nil {
			f(Frame{Data: r.Data, Width: r.Width, Height: r.Height, Stride: r.Stride, Format: r.Format, Metadata: r.Metadata, Error: r.Error})
		}
	})
}

// SetRate slows the sink to that many bits a second. 0 is its full speed.
func (o *Output) SetRate(bitsPerSecond float64) { o.rig.SetRate(bitsPerSecond) }

// Connected reports whether a host owns the output.
func (o *Output) Connected() bool { return o.rig.Connected() }
