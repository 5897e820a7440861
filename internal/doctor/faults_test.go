package doctor

import (
	"encoding/binary"
	"fmt"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/cosim"
	"github.com/sluice-rdma/sluice/host"
	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/internal/control"
	"github.com/sluice-rdma/sluice/internal/regs"
	"github.com/sluice-rdma/sluice/internal/rig"
	"github.com/sluice-rdma/sluice/internal/wire"
)

func toPort(p *cosim.Packet, port uint16) bool {
	return len(p.Data) > 38 && p.Data[12] == 8 && p.Data[13] == 0 && binary.BigEndian.Uint16(p.Data[36:]) == port
}

// rivalARP announces that another device has the board's address.
func rivalARP() []byte {
	return slices.Concat([]byte{255, 255, 255, 255, 255, 255}, rivalMAC, []byte{8, 6, 0, 1, 8, 0, 6, 4, 0, 1},
		rivalMAC, boardIP.AsSlice(), make([]byte, 6), boardIP.AsSlice())
}

func (c *clinic) omitTlast() {
	data := make([]byte, frameSize)
	c.pins.Sensors[0].Feed(func() (rig.SensorFrame, bool) { return rig.SensorFrame{Data: data, NoLast: true}, true })
}

var faults = []struct {
	name     string
	step     int
	fault    string
	evidence string
	inject   func(*clinic)
}{
	{"cable out", stepLink, "link-down", "eth0 has no carrier", func(c *clinic) {
		c.Link().SetUp(false)
		c.host.write(eth0+"carrier", "0")
	}},
	{"bad FCS", stepLink, "link-errors", "flagged", func(c *clinic) {
		c.every(200*time.Microsecond, func() { c.pins.Inject(make([]byte, 64), true) })
	}},
	{"link flaps", stepLink, "link-flaps", "went down 1 times", func(c *clinic) {
		c.path.Clock().NewTimer(func() { c.pins.SetLinkUp(false) }).Reset(150 * time.Microsecond)
		c.path.Clock().NewTimer(func() { c.pins.SetLinkUp(true) }).Reset(160 * time.Microsecond)
	}},
	{"dead board", stepBoard, "no-board", "discovery finds no board", func(c *clinic) { c.Link().SetUp(false) }},
	{"board dies meanwhile", stepBoard, "fell-silent", "then stopped", func(c *clinic) {
		c.path.Clock().NewTimer(func() { c.Link().SetUp(false) }).Reset(700 * time.Microsecond)
	}},
	{"wrong address", stepBoard, "wrong-address", "198.18.0.77/15 (serial 0x51", func(c *clinic) {
		c.become(cosim.Identity{Address: netip.MustParsePrefix("198.18.0.77/15")})
	}},
	{"board in the wrong subnet", stepBoard, "wrong-subnet", "10.9.9.2/24 (serial 0x51", func(c *clinic) {
		c.become(cosim.Identity{Address: netip.MustParsePrefix("10.9.9.2/24")})
	}},
	{"no such stream", stepBoard, "no-stream", "the board has 1", func(c *clinic) { c.options.Stream = 3 }},
	{"host in the wrong subnet", stepRoute, "wrong-subnet", "198.18.0.2/15", func(c *clinic) { c.host.ports = nil }},
	{"rival in the ARP table", stepRoute, "duplicate-address", rivalMAC.String(), func(c *clinic) { c.host.neighbor = rivalMAC.String() }},
	{"rival that the board heard", stepRoute, "duplicate-address", rivalMAC.String(), func(c *clinic) { c.pins.Inject(rivalARP(), false) }},
	{"rival that wins ARP", stepRoute, "duplicate-address", rivalMAC.String(), func(c *clinic) {
		c.options.Host = nil
		c.Link().SetFilter(func(p *cosim.Packet) {
			if p.Direction == cosim.FromBoard && p.Data[13] == 6 {
				copy(p.Data[22:], rivalMAC)
			}
		})
	}},
	{"ARP filtered", stepRoute, "no-arp", "gets no answer", func(c *clinic) {
		c.host.neighbor = ""
		c.drop(func(p *cosim.Packet) bool { return p.Data[13] == 6 })
	}},
	{"two ports in one subnet", stepRoute, "two-ports", "eth0 and eth1", func(c *clinic) {
		c.host.ports = append(c.host.ports, Port{Interface: "eth1", Address: netip.MustParsePrefix("198.18.0.5/15")})
	}},
	{"wrong VLAN", stepVLAN, "wrong-vlan", "expects VLAN 7", func(c *clinic) { c.become(cosim.Identity{VLAN: 7}) }},
	{"UDP 4791 blocked", stepFirewall, "roce-blocked", "no request to UDP 4791 reached", func(c *clinic) {
		c.drop(func(p *cosim.Packet) bool { return toPort(p, roce.UDPPort) })
	}},
	{"UDP 4791 blocked inbound", stepFirewall, "roce-blocked", "none of its answers", func(c *clinic) {
		c.drop(func(p *cosim.Packet) bool { return toPort(p, roce.UDPPort) && p.Direction == cosim.FromBoard })
	}},
	{"UDP 18600 blocked", stepFirewall, "control-blocked", "4791 passes", func(c *clinic) {
		c.drop(func(p *cosim.Packet) bool { return toPort(p, control.Port) })
	}},
	{"no RDMA module", stepDevice, "no-rdma-device", "mlx5_core", func(c *clinic) { c.host.remove("infiniband") }},
	{"iWARP", stepDevice, "iwarp", "iWARP", func(c *clinic) { c.host.write("sys/class/infiniband/mlx5_0/node_type", "4: RNIC") }},
	{"no device files", stepDevice, "no-rdma-access", "rdma_cm", func(c *clinic) { c.host.remove("dev/infiniband") }},
	{"no RoCE v2 GID", stepGID, "no-gid", "198.18.0.1", func(c *clinic) { c.host.remove("/3") }},
	{"CM on RoCE v1", stepGID, "roce-v1", "IB/RoCE v1", func(c *clinic) {
		c.host.write("sys/kernel/config/rdma_cm/mlx5_0/ports/1/default_roce_mode", "IB/RoCE v1")
	}},
	{"allow-list", stepConnect, "not-allowed", "REJ 12", func(c *clinic) {
		c.write(regs.Allow0Address, 0x0a000000)
		c.write(regs.Allow0Mask, 0xff000000)
	}},
	{"hidden 1500-byte switch", stepMTU, "path-mtu", "drops those with 2048 bytes of payload and carries those with 1024", func(c *clinic) {
		c.drop(func(p *cosim.Packet) bool { return len(p.Data) > 1514 })
	}},
	{"memlock", stepMemlock, "memlock", "may lock 65536", func(c *clinic) { c.host.memlock = 64 << 10 }},
	{"WRITEs dropped", stepPattern, "no-data", "no frame arrived", func(c *clinic) {
		c.drop(func(p *cosim.Packet) bool {
			var packet roce.Packet
			return packet.Parse(p.Data) == nil && packet.Opcode == roce.WriteOnly
		})
	}},
	{"no such GPU", stepGPU, "no-gpu", "", func(c *clinic) { c.options.GPU = new(99) }},
	{"heavy loss", stepLoad, "unmarked-loss", "NAKs", func(c *clinic) {
		c.Link().SetFaults(cosim.FromBoard, cosim.Faults{Loss: 0.1})
		c.Link().SetFaults(cosim.ToBoard, cosim.Faults{Loss: 0.1})
	}},
	{"heavy loss to Soft-RoCE", stepLoad, "loss", "Soft-RoCE sends no CNPs", func(c *clinic) {
		c.host.write("sys/class/infiniband/mlx5_0/parent", "eth0")
		c.Link().SetFaults(cosim.FromBoard, cosim.Faults{Loss: 0.1})
	}},
	{"loss of the later connection requests", stepLoad, "loss", "got no answer", func(c *clinic) {
		streamed := false
		c.drop(func(p *cosim.Packet) bool {
			var packet roce.Packet
			if packet.Parse(p.Data) != nil {
				return false
			}
			_, message, _ := packet.CMMessage()
			_, isRequest := message.(*roce.REQ)
			streamed = streamed || packet.Opcode == roce.WriteOnly
			return isRequest && streamed
		})
	}},
	{"loss of the loans under load", stepLoad, "loss", "NAKs for packets from this host", func(c *clinic) {
		c.drop(func(p *cosim.Packet) bool {
			var packet roce.Packet
			return packet.Parse(p.Data) == nil && p.Direction == cosim.ToBoard && packet.Opcode == roce.SendOnly && len(packet.Payload) > wire.LoanSize
		})
	}},
	{"constant pause", stepLoad, "constant-pause", "on priority 3, was paused 100% of the time, and still is; control, on priority 6", func(c *clinic) {
		c.write(regs.PCP, 3)
		c.pins.SetPause(1 << 3)
	}},
	{"constant pause of a running stream", stepLoad, "constant-pause", "paused 100%", func(c *clinic) {
		c.consume(c.owner(host.Config{Slots: 200}))
		c.pins.SetPause(1 << 0)
	}},
	{"a pause that begins as doctor connects", stepLoad, "constant-pause", "and still is", func(c *clinic) {
		c.Link().SetFilter(func(p *cosim.Packet) {
			var packet roce.Packet
			if packet.Parse(p.Data) == nil && packet.Opcode == roce.SendOnly {
				c.pins.SetPause(1 << 0)
			}
		})
	}},
	{"heavy pause, and MTU probes that do not arrive", stepLoad, "paused", "on priority 0", func(c *clinic) {
		var bits uint16
		c.drop(func(p *cosim.Packet) bool { return len(p.Data) > 2200 })
		c.every(5*time.Microsecond, func() {
			bits ^= 1 << 0
			c.pins.SetPause(bits)
		})
	}},
	{"pause storm", stepLoad, "paused", "paused 5", func(c *clinic) {
		var bits uint16
		c.every(5*time.Microsecond, func() {
			bits ^= 1 << 8
			c.pins.SetPause(bits)
		})
	}},
	{"narrow PCIe", stepLoad, "narrow-pcie", "4 of its 16", func(c *clinic) { c.host.write(eth0+"device/current_link_width", "4") }},
	{"no sensor clock", stepSensor, "no-sensor-clock", "stood at", func(c *clinic) { c.pins.Sensors[0].SetClock(rig.Clock{}) }},
	{"no sensor data", stepSensor, "no-sensor-data", "no frame since", func(c *clinic) { c.Board().Sensor(0).Feed(nil) }},
	{"no tlast", stepSensor, "no-tlast", "8192 bytes each", (*clinic).omitTlast},
	{"no tlast, with a host", stepSensor, "no-tlast", "8192 bytes each", func(c *clinic) {
		c.owner(host.Config{})
		c.omitTlast()
		require.NoError(c.t, c.Run(150*time.Microsecond))
	}},
	{"no tlast, after a pattern", stepSensor, "no-tlast", "8192 bytes each", func(c *clinic) {
		c.omitTlast()
		s := c.owner(host.Config{Pattern: true, PatternSize: 4096, Slots: 1})
		require.NoError(c.t, c.Run(50*time.Microsecond))
		require.NoError(c.t, s.Close())
	}},
	{"no sensor data, after a pattern and with a host", stepSensor, "no-sensor-data", "no frame since", func(c *clinic) {
		c.Board().Sensor(0).Feed(nil)
		c.examine()
		c.owner(host.Config{})
	}},
	{"no data from a sensor that can stall", stepSensor, "no-sensor-data", "no frame since", func(c *clinic) {
		c.Board().Sensor(0).Feed(nil)
		c.Board().Sensor(0).SetStallable(true)
	}},
	{"a 1500-byte switch under a running stream", stepLoad, "deaf-owner", "nothing was acknowledged", func(c *clinic) {
		c.owner(host.Config{Slots: 200})
		require.NoError(c.t, c.Run(100*time.Microsecond))
		c.drop(func(p *cosim.Packet) bool { return len(p.Data) > 1514 })
	}},
	{"the sensor flags its frames", stepSensor, "sensor-errors", "flagged", func(c *clinic) {
		c.owner(host.Config{Slots: 200})
		data := make([]byte, frameSize)
		c.Board().Sensor(0).Feed(func() (cosim.Frame, bool) { return cosim.Frame{Data: data, Error: true}, true })
	}},
	{"a host holds every slot", stepSensor, "no-slots", "198.18.0.9", func(c *clinic) { c.owner(host.Config{Slots: 1}) }},
	{"a host holds every slot of a sensor that waits", stepSensor, "no-slots", "lent it no slot", func(c *clinic) {
		c.Board().Sensor(0).SetStallable(true)
		c.owner(host.Config{Slots: 1})
		require.NoError(c.t, c.Run(100*time.Microsecond))
	}},
	{"a pace below the sensor's rate", stepSensor, "slow-pace", "paced to 1.5 Gb/s, and its sensor, which cannot stall, needs 2.0", func(c *clinic) {
		c.write(regs.StreamPace, 1500)
	}},
	{"such a pace on a running stream", stepSensor, "slow-pace", "paced to 1 Gb/s", func(c *clinic) {
		c.write(regs.StreamPace, 1000)
		c.owner(host.Config{Slots: 200})
		require.NoError(c.t, c.Run(500*time.Microsecond))
	}},
	{"a pattern of no bytes", stepSensor, "empty-pattern", "frame_bytes is 0", func(c *clinic) {
		c.write(regs.StreamPattern, 1)
		c.write(regs.StreamFrameBytes, 0)
	}},
	{"slots too small", stepSensor, "small-slots", "longer than", func(c *clinic) { c.owner(host.Config{Slots: 200, SlotSize: 1000}) }},
}

func TestEachFaultIsNamedAlone(t *testing.T) {
	for _, test := range faults {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			c := newClinic(t, "stream10")
			test.inject(c)
			require.NoError(t, c.Run(10*time.Microsecond))
			c.requireOnly(test.step, test.fault, test.evidence)
		})
	}
}

func (c *clinic) requireOnly(step int, fault, evidence string) {
	t, r := c.t, c.examine()
	require.Equal(t, []int{step}, steps(r, Failed))
	assert.False(t, r.OK)
	assert.Equal(t, fault, r.FirstFailure.Fault)
	assert.Contains(t, r.FirstFailure.Evidence, evidence)
	assert.Regexp(t, fmt.Sprintf("(?m)^\\| %d .*`%s`", step, fault), guide(t))
}

func TestASecondRunFindsTheSameFault(t *testing.T) {
	t.Parallel()
	c := newClinic(t, "stream10")
	c.omitTlast()
	for range 2 {
		require.Equal(t, faultNoTlast, c.examine().Steps[stepSensor-1].Fault)
	}
}
