package interop

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sluice-rdma/sluice/cosim"
	"github.com/sluice-rdma/sluice/internal/guest"
	"github.com/sluice-rdma/sluice/internal/pattern"
	"github.com/sluice-rdma/sluice/internal/regs"
)

const boardIP = "198.18.0.2"

// Outside the guest. There is one board at a time.
var (
	sim         *cosim.Sim // nil if the board is fpgactl's
	stop, pause func() error
)

// board is a simulated core that sends the test pattern on every stream.
type board struct {
	Preset    string // stream100 by default
	FrameSize int
	VLAN      uint16
	// Live gives stream 0 a sensor in the pattern's place. It runs without a host and cannot stall.
	Live bool
}

// start cables the board to the guest for the length of a test. A rule that the core broke fails it.
func (b board) start(t *testing.T) {
	t.Helper()
	serveBoard(t, b)
	t.Cleanup(func() { unplug(t) })
}

// startFpgactlSim is start for "fpgactl sim".
func startFpgactlSim(t *testing.T, args ...string) {
	t.Helper()
	serveFpgactl(t, args)
	t.Cleanup(func() { unplug(t) })
}

// unplug also forgets the board's MAC address, since the next one's may differ.
func unplug(t *testing.T) {
	endBoard(t, nil)
	if os.Geteuid() == 0 {
		guest.Command(t, "ip neighbour flush dev eth0")
	}
}

var (
	serveBoard   = guest.Do(board.serve)
	serveFpgactl = guest.Do(runFpgactlSim)
	endBoard     = guest.Do(func(any) error { return stopBoard() })

	// register reads a register or a counter by its name in the manual.
	register = guest.Outside(func(name string) (uint64, error) { return sim.Board().Counter(name) })
)

func (b board) serve() error {
	s, err := cosim.Start(context.Background(), cosim.Config{
		Preset: b.Preset, Seed: 1, Identity: cosim.Identity{VLAN: b.VLAN}, RoundTrip: time.Microsecond, Log: os.Stderr,
	})
	if err != nil {
		return err
	}
	sim, stop = s, s.Close
	tapLink()
	return b.powerUp()
}

// powerUp sets up a board that is just out of reset, and runs it.
func (b board) powerUp() error {
	if err := b.configure(); err != nil {
		return err
	}
	socket := filepath.Join(folder, "board.sock")
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(context.Background())
	served := make(chan error)
	go func() { served <- sim.Serve(ctx, listener) }()
	pause = sync.OnceValue(func() error {
		cancel()
		return <-served
	})
	stop = func() error { return cmp.Or(pause(), sim.Close()) }
	return cable.Plug(socket)
}

func (b board) configure() (err error) {
	core := sim.Board()
	for n := range core.Streams() {
		err = errors.Join(err, core.WriteRegister(regs.Stream(n, regs.StreamFrameBytes), uint32(b.FrameSize)))
		if n == 0 && b.Live {
			feedLive(core.Sensor(0), b.FrameSize)
		} else {
			err = errors.Join(err, core.WriteRegister(regs.Stream(n, regs.StreamPattern), 1))
		}
	}
	return err
}

// feedLive sends the test pattern's frames at a rate that Linux can follow.
func feedLive(sensor *cosim.Sensor, frameSize int) {
	var id pattern.ID
	data := make([]byte, frameSize)
	sensor.SetRate(5e9)
	sensor.Feed(func() (cosim.Frame, bool) {
		id.Frame++
		pattern.Fill(data, id)
		return cosim.Frame{Data: data, Metadata: id.Metadata()}, true
	})
}

func runFpgactlSim(args []string) error {
	socket := filepath.Join(folder, "fpgactl.sock")
	cmd := exec.Command(filepath.Join(folder, "fpgactl"), append([]string{"sim", "--listen", socket}, args...)...)
	stderr, err := cmd.StderrPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	sim, stop = nil, func() error { return errors.Join(cmd.Process.Signal(os.Interrupt), cmd.Wait()) }
	said := ""
	for lines := bufio.NewScanner(stderr); lines.Scan(); said += lines.Text() + "\n" {
		if strings.Contains(lines.Text(), " is on "+socket) {
			return cable.Plug(socket)
		}
	}
	return fmt.Errorf("fpgactl sim did not start: %s", said)
}

func stopBoard() (err error) {
	if stop != nil {
		err, stop = stop(), nil
	}
	return err
}
