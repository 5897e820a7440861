package doctor

import (
	"errors"
	"io/fs"
	"net"
	"net/netip"
	"os"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/cosim"
	"github.com/sluice-rdma/sluice/host"
	"github.com/sluice-rdma/sluice/host/verbs/soft"
	"github.com/sluice-rdma/sluice/internal/pattern"
	"github.com/sluice-rdma/sluice/internal/reach"
	"github.com/sluice-rdma/sluice/internal/regs"
	"github.com/sluice-rdma/sluice/internal/rig"
)

const (
	speedUp   = 1000
	frameSize = 8192
	serial    = 0x51
	nicPort   = "sys/class/infiniband/mlx5_0/ports/1/"
	eth0      = "sys/class/net/eth0/"
)

var (
	boardIP  = netip.MustParseAddr("198.18.0.2")
	boardMAC = net.HardwareAddr{2, 0, 198, 18, 0, 2}
	rivalMAC = net.HardwareAddr{2, 0, 0, 0, 0, 0x66}
)

// fakeHost has one healthy RoCE NIC. Its traffic goes by the simulation's link.
type fakeHost struct {
	files    fstest.MapFS
	ports    []Port
	neighbor string
	memlock  uint64
}

func newFakeHost() *fakeHost {
	h := &fakeHost{
		files: fstest.MapFS{}, neighbor: boardMAC.String(), memlock: 64 << 20,
		ports: []Port{{Interface: "eth0", Address: netip.MustParsePrefix("198.18.0.1/15"), MTU: 9000}},
	}
	h.write(eth0+"carrier", "1", eth0+"speed", "100000", eth0+"statistics/rx_crc_errors", "3",
		eth0+"device/current_link_width", "16", eth0+"device/max_link_width", "16", eth0+"device/current_link_speed", "8.0 GT/s PCIe",
		eth0+"device/infiniband/mlx5_0/uevent", "", "dev/infiniband/rdma_cm", "",
		"sys/class/infiniband/mlx5_0/node_type", "1: CA", nicPort+"hw_counters/out_of_sequence", "7")
	for index, kind := range map[string]string{"2": "IB/RoCE v1", "3": roceV2} {
		h.write(nicPort+"gids/"+index, "0000:0000:0000:0000:0000:ffff:c612:0001",
			nicPort+"gid_attrs/types/"+index, kind, nicPort+"gid_attrs/ndevs/"+index, "eth0")
	}
	h.link(eth0+"device/driver", "../../../bus/pci/drivers/mlx5_core")
	return h
}

// write takes pairs of a name and its text.
func (h *fakeHost) write(pairs ...string) {
	for i := 0; i < len(pairs); i += 2 {
		h.files[pairs[i]] = &fstest.MapFile{Data: []byte(pairs[i+1] + "\n")}
	}
}

func (h *fakeHost) link(name, target string) {
	h.files[name] = &fstest.MapFile{Mode: fs.ModeSymlink, Data: []byte(target)}
}

// remove deletes the files whose names contain part.
func (h *fakeHost) remove(part string) {
	for name := range h.files {
		if strings.Contains(name, part) {
			delete(h.files, name)
		}
	}
}

func (h *fakeHost) Root() fs.FS                { return h.files }
func (h *fakeHost) Ports() []Port              { return h.ports }
func (h *fakeHost) Neighbor(netip.Addr) string { return h.neighbor }
func (h *fakeHost) Memlock() uint64            { return h.memlock }

func (h *fakeHost) Arping(Port, netip.Addr) ([]string, error) { return nil, fs.ErrPermission }

func (h *fakeHost) Route(netip.Addr) (Port, error) {
	if len(h.ports) == 0 {
		return Port{}, errors.New("no route")
	}
	return h.ports[0], nil
}

// clinic is a healthy board, whose sensor cannot stall, and a healthy host.
type clinic struct {
	*cosim.Sim
	t       *testing.T
	pins    *rig.Board
	hosts   *cosim.Link
	host    *fakeHost
	options Options
	path    *reach.Path
}

func newClinic(t *testing.T, preset string) *clinic {
	sim, err := cosim.Start(t.Context(), cosim.Config{
		Preset: preset, Seed: 1, Identity: cosim.Identity{Serial: serial}, RoundTrip: 4 * time.Microsecond,
		SpeedUp: speedUp, TimeLimit: 30 * time.Millisecond,
	})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, sim.Close()) })
	return equip(t, sim, sim.Link())
}

// newSwitchedClinic puts a switch between a 10G board and hosts whose link has that rate.
func newSwitchedClinic(t *testing.T, config cosim.SwitchConfig, rate float64) *clinic {
	config.Seed, config.SpeedUp, config.TimeLimit = 1, speedUp, 30*time.Millisecond
	sw, err := cosim.NewSwitch(config)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, sw.Close()) })
	sim, err := sw.Start(t.Context(), cosim.Config{Preset: "stream10", Identity: cosim.Identity{Serial: serial}, RoundTrip: 2 * time.Microsecond})
	require.NoError(t, err)
	return equip(t, sim, sw.NewLink(rate, 2*time.Microsecond))
}

func equip(t *testing.T, sim *cosim.Sim, hosts *cosim.Link) *clinic {
	c := &clinic{Sim: sim, t: t, pins: rig.Of(sim), hosts: hosts, host: newFakeHost()}
	c.options.Host = c.host
	var err error
	c.path, err = reach.Open(t.Context(), reach.Options{Board: boardIP, Link: hosts.NewPort(nil)})
	require.NoError(t, err)

	c.write(regs.StreamFrameBytes, frameSize)
	var id pattern.ID
	data := make([]byte, frameSize)
	sim.Board().Sensor(0).SetRate(2e9)
	sim.Board().Sensor(0).Feed(func() (cosim.Frame, bool) {
		id.Frame++
		pattern.Fill(data, id)
		return cosim.Frame{Data: data, Metadata: id.Metadata()}, true
	})
	return c
}

func (c *clinic) write(address uint16, value uint32) {
	require.NoError(c.t, c.Board().WriteRegister(address, value))
}

func (c *clinic) read(name string) uint64 {
	value, err := c.Board().Counter(name)
	require.NoError(c.t, err)
	return value
}

func (c *clinic) become(id cosim.Identity) {
	id.Serial, id.MAC = serial, boardMAC
	require.NoError(c.t, c.Board().SetIdentity(id))
}

func (c *clinic) drop(doomed func(*cosim.Packet) bool) {
	c.Link().SetFilter(func(p *cosim.Packet) { p.Drop = doomed(p) })
}

// every calls f at that interval of simulated time.
func (c *clinic) every(interval time.Duration, f func()) {
	var timer interface{ Reset(time.Duration) bool }
	timer = c.path.Clock().NewTimer(func() {
		f()
		timer.Reset(interval)
	})
	timer.Reset(interval)
}

// owner connects another host to a stream.
func (c *clinic) owner(config host.Config) *host.Stream {
	provider, err := soft.New(c.hosts.NewPort(net.HardwareAddr{2, 0, 198, 18, 0, 9}), soft.Config{IP: netip.MustParseAddr("198.18.0.9"), Seed: 1})
	require.NoError(c.t, err)
	config.Provider = provider
	stream, err := host.Dial(c.t.Context(), boardIP.String(), config)
	require.NoError(c.t, err)
	c.t.Cleanup(func() { _ = stream.Close() })
	return stream
}

func (c *clinic) settings() map[string]uint64 {
	values := map[string]uint64{"control_writes": c.read("control_writes")}
	for _, r := range regs.All(c.Board().Streams()) {
		if r.Kind == regs.Setting {
			values[r.Name] = c.read(r.Name)
		}
	}
	return values
}

// examine also checks what holds for every run.
func (c *clinic) examine() *Report {
	t := c.t
	t.Helper()
	settings, owners := c.settings(), c.read("cm_connects")-c.read("cm_disconnects")
	r, err := Examine(t.Context(), *c.path, c.options)
	require.NoError(t, err)
	t.Logf("after %v of nominal time:\n%v", r.Elapsed*speedUp, r)

	assert.Less(t, r.Elapsed*speedUp, 10*time.Second)
	assert.Equal(t, settings, c.settings())
	if r.Steps[stepBoard-1].Verdict == Passed {
		assert.Equal(t, owners, c.read("cm_connects")-c.read("cm_disconnects"), "doctor is still connected")
	}
	for _, s := range r.Steps {
		assert.NotEmpty(t, s.Verdict, s.Name)
		assert.NotEmpty(t, s.Evidence, s.Name)
		assert.NotContains(t, s.Evidence+s.Fix, "%!")
		assert.Equal(t, s.Verdict == Failed, s.Fix != "", s.Name)
	}
	return r
}

// steps returns the numbers of those with that verdict.
func steps(r *Report, v Verdict) (numbers []int) {
	for _, s := range r.Steps {
		if s.Verdict == v {
			numbers = append(numbers, s.Number)
		}
	}
	return numbers
}

func guide(t *testing.T) string {
	text, err := os.ReadFile("../../docs/bring-up.md")
	require.NoError(t, err)
	return string(text)
}
