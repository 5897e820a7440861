package doctor

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/json"
	"io/fs"
	"testing"
	"time"

	"github.com/gopacket/gopacket/pcapgo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/cosim"
	"github.com/sluice-rdma/sluice/host"
	"github.com/sluice-rdma/sluice/internal/pattern"
)

func TestHealthyBoardAndBundle(t *testing.T) {
	t.Parallel()
	c := newClinic(t, "stream10")
	var file bytes.Buffer
	c.options.Bundle = &file
	r := c.examine()
	assert.True(t, r.OK)
	assert.Equal(t, []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 13, 14, 15}, steps(r, Passed))

	bundle, err := zip.NewReader(bytes.NewReader(file.Bytes()), int64(file.Len()))
	require.NoError(t, err)
	read := func(name string) []byte {
		data, err := fs.ReadFile(bundle, name)
		require.NoError(t, err)
		return data
	}
	assert.Equal(t, r.String(), string(read("report.txt")))
	assert.Contains(t, string(read("report.json")), `"ok": true`)
	assert.Contains(t, string(read("host.json")), "mlx5_0")
	var before, after registers
	require.NoError(t, json.Unmarshal(read("registers-before.json"), &before))
	require.NoError(t, json.Unmarshal(read("registers-after.json"), &after))
	assert.EqualValues(t, frameSize, after["stream0.frame_bytes"])
	assert.Contains(t, after, "first_error_status")
	assert.Greater(t, after["tx_packets"], before["tx_packets"])
	for _, name := range []string{"before.pcap", "after.pcap"} {
		pcap, err := pcapgo.NewReader(bytes.NewReader(read(name)))
		require.NoError(t, err)
		frame, _, err := pcap.ReadPacketData()
		require.NoError(t, err)
		assert.True(t, bytes.Contains(frame, boardMAC) || bytes.Contains(frame, boardIP.AsSlice()))
	}
}

func TestOnALinkTheHostsStepsDoNotApply(t *testing.T) {
	t.Parallel()
	c := newClinic(t, "stream10")
	c.options.Host = nil
	r := c.examine()
	assert.Equal(t, []int{stepDevice, stepGID, stepMemlock, stepGPU, stepBundle}, steps(r, NotApplicable))
	assert.Len(t, steps(r, Passed), 10)
}

func TestWhatCannotBeReadIsNoFailure(t *testing.T) {
	for part, want := range map[string][]int{
		"gids/": {stepGID},
		"sys/":  {stepFirewall, stepDevice, stepGID, stepConnect, stepMTU, stepMemlock, stepPattern, stepLoad},
	} {
		t.Run(part, func(t *testing.T) {
			t.Parallel()
			c := newClinic(t, "stream10")
			c.host.remove(part)
			r := c.examine()
			assert.True(t, r.OK)
			assert.Equal(t, want, steps(r, Unchecked))
		})
	}
}

// consume takes a stream's frames from a timer, so that they flow while doctor lets time pass.
func (c *clinic) consume(stream *host.Stream) {
	c.every(5*time.Microsecond, func() {
		for stream.Stats().Queued > 0 {
			f, err := stream.Next(context.Background())
			if assert.NoError(c.t, err) {
				assert.NoError(c.t, pattern.Verify(f.Bytes(), pattern.FromMetadata(f.Metadata)))
			}
			f.Release()
		}
	})
}

func TestARunningStreamLosesNothing(t *testing.T) {
	for _, test := range []struct {
		preset    string
		stream    int
		unchecked []int
		connects  uint64
	}{
		{"stream10", 0, []int{stepConnect, stepMTU, stepPattern, stepLoad}, 1},
		{"stream100", 1, []int{stepLoad, stepSensor}, 2},
	} {
		t.Run(test.preset, func(t *testing.T) {
			t.Parallel()
			c := newClinic(t, test.preset)
			if test.stream != 0 { // a sensor that waits for a host, with a frame at hand
				c.Board().Sensor(test.stream).SetStallable(true)
				c.Board().Sensor(test.stream).Queue(cosim.Frame{Data: make([]byte, frameSize)})
			}
			stream := c.owner(host.Config{Slots: 4})
			c.consume(stream)
			c.options.Stream, c.options.Bundle = test.stream, new(bytes.Buffer)
			r := c.examine()
			assert.True(t, r.OK)
			assert.Equal(t, test.unchecked, steps(r, Unchecked))
			assert.Contains(t, r.Steps[stepLoad-1].Evidence, "no load was added, because 198.18.0.9 owns stream 0")
			assert.Equal(t, test.connects, c.read("cm_connects"))

			stats := stream.Stats()
			assert.Greater(t, stats.Frames, uint64(20))
			assert.Zero(t, stats.Dropped+stats.Faulty+stats.Disconnects)
		})
	}
}

func TestPCIeFacts(t *testing.T) {
	const bridge, gpu = pciDevices + "/0000:00:01.0", pciDevices + "/0000:02:00.0"
	h := newFakeHost()
	h.link(gpu, "../../../devices/pci0000:00/0000:00:01.0/0000:02:00.0")
	const real = "sys/devices/pci0000:00/0000:00:01.0/0000:02:00.0"
	h.write(real+"/vendor", "0x10de", real+"/class", "0x030200", real+"/resource", "0x0 0x0 0x0\n0x10000000 0x1fffffff 0x0")
	h.write(bridge+"/config", "short", eth0+"device/iommu_group/type", "DMA")
	h.link(rdmaClass+"/mlx5_1", "../../devices/pci0000:00/0000:00:01.0/0000:01:00.0/infiniband/mlx5_1")
	e := exam{Options: Options{Host: h}, Port: h.ports[0], device: "mlx5_1"}
	assert.Equal(t, "; nvidia-peermem is not loaded; the NIC's IOMMU group is of type DMA; GPU 0000:02:00.0 has a BAR1 of 256 MiB "+
		"and shares bridge 0000:00:01.0 with the NIC; ACS could not be checked, which needs root", e.describePCIe())

	config := make([]byte, 4096)
	copy(config[0x100:], []byte{0x01, 0, 0x01, 0x14})
	copy(config[0x140:], []byte{0x0d, 0, 0x01, 0, 0x1f, 0, 0x1d, 0})
	h.files[bridge+"/config"].Data = config
	assert.Contains(t, e.describePCIe(), "ACS on 0000:00:01.0 sends")
	config[0x146] = 0
	assert.Contains(t, e.describePCIe(), "no bridge above it has ACS")
}
