package coretest

import (
	"net"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/cosim"
	"github.com/sluice-rdma/sluice/internal/regs"
	"github.com/sluice-rdma/sluice/internal/rig"
)

func TestRegistersDescribeTheCore(t *testing.T) {
	t.Parallel()
	b := start(t, unusual, func(c *cosim.Config) {
		c.Identity = cosim.Identity{
			MAC: net.HardwareAddr{2, 1, 2, 3, 4, 5}, Address: netip.MustParsePrefix("198.18.7.9/24"),
			Gateway: netip.MustParseAddr("198.18.7.1"), VLAN: 99, Serial: 0x1122334455667788,
		}
	})
	for name, want := range map[string]uint64{
		"magic": regs.MagicValue, "version": regs.VersionValue, "clk_hz": 250_000_000, "data_w": 128, "streams": 3,
		"user_qps": 2, "buffer_bytes": 65536, "sensor_fifo_bytes": 8192, "loans": 16, "base_port": 18600,
		"mac_address": 0x020102030405, "ip_address": 0xc6120709, "netmask": 0xffffff00, "gateway": 0xc6120701,
		"vlan_id": 99, "serial_number": 0x1122334455667788, "liveness_ticks": 61035,
		"stream2.frame_bytes": 1920 * 1080, "stream2.pattern": 0, "stream2.connected": 0,
	} {
		assert.Equal(t, want, b.register(name), name)
	}
}

func TestCountersStartClean(t *testing.T) {
	each(t, designs, func(t *testing.T, b *bench) {
		b.run(soon)
		counters, err := b.pins.Counters()
		require.NoError(t, err)
		for name, value := range counters {
			assert.Equal(t, counters["rx_frames"], value, name)
		}
		assert.Contains(t, []uint64{0, countFrom}, counters["rx_frames"])
	})
}

func TestWritesObeyStrobesAndBadAccessesFail(t *testing.T) {
	each(t, []design{stream10}, func(t *testing.T, b *bench) {
		require.NoError(t, b.pins.Transact([]rig.Access{
			{Address: regs.Scratch, Data: 0x11223344, Strobe: 0xf}, {Address: regs.Scratch, Data: 0xaabbccdd, Strobe: 0x5},
		}))
		assert.EqualValues(t, 0x11bb33dd, b.register("scratch"))

		assert.ErrorIs(t, b.pins.Write(regs.Magic, 0), rig.ErrBus)
		assert.ErrorIs(t, b.pins.Write(regs.RxFrames, 0), rig.ErrBus)
		for _, address := range []uint16{0x1ffc, 0xfffc, regs.Stream(1, regs.StreamFramesIn)} {
			_, err := b.pins.Read(address)
			assert.ErrorIs(t, err, rig.ErrBus, "%#x", address)
		}
	})
}

func TestACounterNeverTearsAsItPasses32Bits(t *testing.T) {
	each(t, []design{unusual}, func(t *testing.T, b *bench) {
		c := b.camera(1, false)
		c.SetRate(5e6) // a byte every 1.6 µs, which is several reads
		c.Repeat(1)
		for previous := c.origin; previous < 1<<32+8; {
			value := c.register("bytes_in")
			require.Contains(t, []uint64{previous, previous + 1}, value)
			previous = value
		}

		_, err := b.pins.Read(regs.Stream(1, regs.StreamBytesIn))
		require.NoError(t, err)
		high, err := b.pins.Read(regs.Stream(0, regs.StreamBytesIn) + 4)
		require.NoError(t, err)
		require.Zero(t, high, "the latch belongs to the other counter")
	})
}
