// Package sim runs a simulated board for peers on a Unix socket.
package sim

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"net"
	"net/netip"
	"os"
	"time"

	"github.com/sluice-rdma/sluice/cosim"
	"github.com/sluice-rdma/sluice/internal/files"
	"github.com/sluice-rdma/sluice/internal/regs"
	"github.com/sluice-rdma/sluice/internal/rig"
)

// A little delay lets the simulator run in batches.
const roundTrip = time.Microsecond

// Options describe the board.
type Options struct {
	Socket    string
	Preset    string
	Address   netip.Prefix
	MAC       net.HardwareAddr // nil for 02:00, then the address
	VLAN      uint16
	Serial    uint64
	Input     string // for stream 0, in place of the test pattern
	FrameSize int

	Log   io.Writer
	Ready func(streams, rpingPort int) // the port is 0 on a core without VERBS
}

// Run serves until ctx is done, and then returns nil.
func Run(ctx context.Context, o Options) (err error) {
	running, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	if err := checkSocket(o.Socket); err != nil { // before the build
		return err
	}
	var input *os.File
	if o.Input != "" {
		if input, err = openInput(o.Input); err != nil {
			return err
		}
		defer func() { _ = input.Close() }()
	}

	sim, err := cosim.Start(ctx, cosim.Config{
		Preset: o.Preset, Seed: rand.Uint64(), RoundTrip: roundTrip, Log: o.Log,
		Identity: cosim.Identity{MAC: o.MAC, Address: o.Address, VLAN: o.VLAN, Serial: o.Serial},
	})
	if err != nil && ctx.Err() != nil {
		return nil
	} else if err != nil {
		return err
	}
	defer func() { err = cmp.Or(sim.Close(), err) }()
	board := sim.Board()
	for n := range board.Streams() {
		if err := board.WriteRegister(regs.Stream(n, regs.StreamFrameBytes), uint32(o.FrameSize)); err != nil {
			return err
		}
		if n == 0 && input != nil {
			board.Sensor(0).FeedEachHost(fromStart(input, o.FrameSize, fail))
		} else if err := board.WriteRegister(regs.Stream(n, regs.StreamPattern), 1); err != nil {
			return err
		}
	}

	rpingPort := 0
	if pins := rig.Of(sim); pins.Memory != nil {
		pins.StartRping()
		rpingPort = rig.RpingPort
	}

	listener, remove, err := listen(o.Socket)
	if err != nil {
		return err
	}
	defer remove()
	o.Ready(board.Streams(), rpingPort)
	if err := sim.Serve(running, listener); err != nil || ctx.Err() != nil {
		return err
	}
	return context.Cause(running)
}

func openInput(name string) (*os.File, error) {
	info, err := os.Stat(name)
	if name == "-" || err == nil && info.Mode()&(os.ModeDir|os.ModeNamedPipe|os.ModeSocket) != 0 {
		return nil, fmt.Errorf("%s cannot be read again for each connection: give --input a plain file", name)
	}
	f, err := os.Open(name)
	if err != nil {
		return nil, fmt.Errorf("cannot read the input: %w", err)
	}
	return f, nil
}

// fromStart makes sources that each cut the whole file into frames. Only the newest is in use.
func fromStart(file io.ReaderAt, frameSize int, fail func(error)) func() cosim.Source {
	buffer := make([]byte, frameSize)
	return func() cosim.Source {
		r := bufio.NewReader(io.NewSectionReader(file, 0, math.MaxInt64))
		return func() (cosim.Frame, bool) {
			data, err := files.ReadFrame(r, buffer)
			if err != nil {
				fail(err)
			}
			return cosim.Frame{Data: data}, len(data) > 0
		}
	}
}
