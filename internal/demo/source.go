package demo

import (
	"bytes"
	"fmt"
	"io"

	"github.com/sluice-rdma/sluice/cosim"
	"github.com/sluice-rdma/sluice/host"
	"github.com/sluice-rdma/sluice/internal/files"
	"github.com/sluice-rdma/sluice/internal/pattern"
	"github.com/sluice-rdma/sluice/internal/regs"
)

// testPattern is the core's own source.
type testPattern struct {
	size, left int
	next       *pattern.ID // nil before the first frame
}

func (p *testPattern) prepare(b *cosim.Board) error {
	if err := b.WriteRegister(regs.StreamFrameBytes, uint32(p.size)); err != nil {
		return err
	}
	return b.WriteRegister(regs.StreamPattern, 1)
}

func (p *testPattern) start(*cosim.Board) {}

func (p *testPattern) more() (bool, error) { return p.left > 0, nil }

func (p *testPattern) verify(f host.Frame) error {
	if p.next == nil {
		p.next = &pattern.ID{Frame: pattern.FromMetadata(f.Metadata).Frame}
	}
	id := *p.next
	p.next.Frame++
	p.left--
	if f.Flags&host.FlagPattern == 0 || f.Len() != p.size || f.Metadata != id.Metadata() {
		return fmt.Errorf("its record is not that of the pattern's frame %d of %d bytes", id.Frame, p.size)
	}
	return pattern.Verify(f.Bytes(), id)
}

// input feeds a file to sensor 0. It keeps each frame until that has arrived, as a pipe cannot be
// read again.
type input struct {
	reader      io.Reader
	size, limit int
	fail        func(error)

	read    int
	ended   bool
	pending [][]byte // oldest first
	given   int      // of those, to the sensor
	spare   [][]byte
}

func (in *input) prepare(b *cosim.Board) error {
	b.Sensor(0).SetStallable(true)
	return b.WriteRegister(regs.StreamFrameBytes, uint32(in.size))
}

func (in *input) start(b *cosim.Board) {
	b.Sensor(0).Feed(func() (cosim.Frame, bool) {
		ok, err := in.have(in.given + 1)
		if err != nil {
			in.fail(err)
		}
		if !ok {
			return cosim.Frame{}, false
		}
		in.given++
		return cosim.Frame{Data: in.pending[in.given-1]}, true
	})
}

func (in *input) more() (bool, error) { return in.have(1) }

// have reads another frame if fewer than count are pending.
func (in *input) have(count int) (bool, error) {
	if len(in.pending) >= count || in.ended {
		return len(in.pending) >= count, nil
	}
	var buffer []byte
	if last := len(in.spare) - 1; last >= 0 {
		buffer, in.spare = in.spare[last], in.spare[:last]
	} else {
		buffer = make([]byte, in.size)
	}
	frame, err := files.ReadFrame(in.reader, buffer)
	if err != nil {
		return false, err
	}
	in.read++
	in.ended = len(frame) < in.size || in.read == in.limit
	if len(frame) > 0 {
		in.pending = append(in.pending, frame)
	}
	return len(frame) > 0, nil
}

func (in *input) verify(f host.Frame) error {
	sent := in.pending[0]
	in.pending, in.given = in.pending[:copy(in.pending, in.pending[1:])], in.given-1
	in.spare = append(in.spare, sent)
	if !bytes.Equal(f.Bytes(), sent) {
		return fmt.Errorf("its %d bytes are not the %d that went in", f.Len(), len(sent))
	}
	return nil
}
