package coretest

import (
	"net"
	"slices"
	"testing"
	"time"

	"github.com/gopacket/gopacket/layers"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/driver"
	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/internal/regs"
	"github.com/sluice-rdma/sluice/internal/rig"
	"github.com/sluice-rdma/sluice/internal/stats"
)

func (b *bench) awaitStall(name string) {
	b.t.Helper()
	b.until("stream 0's stall is "+name, 2*soon, func() bool { return stats.StallOf(b.register("stream0.stall")).Name == name })
}

func (b *bench) sample() *stats.Sample {
	b.t.Helper()
	board, err := driver.Open(b.t.Context(), b.Board())
	require.NoError(b.t, err)
	sample, err := stats.Source{Board: board}.Sample(b.t.Context(), nil)
	require.NoError(b.t, err)
	return sample
}

func (b *bench) clearMarks() {
	require.NoError(b.t, b.pins.Write(regs.ClearMarks, 1))
	require.NoError(b.t, b.pins.Write(regs.ClearMarks, 0))
}

func TestACounterNeverTearsWithBothMastersReading(t *testing.T) {
	each(t, []design{unusual}, func(t *testing.T, b *bench) {
		config := b.controlHost(1)
		link := &interrupted{Link: config.Link}
		config.Link = link
		board := b.openBoard(config)
		address := regs.Stream(1, regs.StreamBytesIn)
		addresses := slices.Repeat([]uint16{address, address + 4}, 128)

		var byAXI, byUDP []uint64
		link.meanwhile = func() {
			for range 40 {
				byAXI = append(byAXI, b.register("stream1.bytes_in"))
				b.register("rx_frames") // whose high word is not that counter's
			}
		}
		c := b.camera(1, false)
		c.SetRate(2e6) // a byte every 4 µs, so it passes 32 bits during the request
		c.Repeat(1)
		words, err := board.Read(t.Context(), addresses...)
		require.NoError(t, err)
		for pair := range slices.Chunk(words, 2) {
			byUDP = append(byUDP, uint64(pair[0])|uint64(pair[1])<<32)
		}
		for _, values := range [][]uint64{byAXI, byUDP} {
			require.True(t, slices.IsSorted(values), "%x", values)
			first, last := values[0], values[len(values)-1]
			require.True(t, countFrom <= first && first < 1<<32 && 1<<32 < last && last < 1<<32+1000, "from %#x to %#x", first, last)
		}
	})
}

func TestEachStallHasItsReason(t *testing.T) {
	each(t, presets, func(t *testing.T, b *bench) {
		b.awaitStall("host")
		l := b.lender(0, 4096)
		b.awaitStall("loan")
		l.offer(1<<24, 1<<24)
		b.awaitStall("source")
		b.pins.SetPause(1 << 8)
		b.awaitStall("link")
		b.pins.SetPause(0)
		b.awaitStall("source")
		b.pins.SetLinkUp(false)
		b.awaitStall("link")
		b.pins.SetLinkUp(true)
		b.awaitStall("source")
		assert.EqualValues(t, 1, b.register("link_losses"))
		assert.NotZero(t, b.register("paused_cycles"))

		l.autoACK = false
		c, taken := b.camera(0, true), len(l.taken)
		c.shoot(100)
		l.awaitTaken(taken + 2)
		l.respond(roce.RNRNAK|24, l.taken[taken+1].PSN) // 41 ms
		b.awaitStall("rnr")
		c.Repeat(1 << 20)
		b.awaitStall("buffer")
		l.autoACK = true
		b.awaitStall("none")
	})
}

func TestHighWaterMarksRiseAndClear(t *testing.T) {
	each(t, presets, func(t *testing.T, b *bench) {
		s := b.sample()
		require.Zero(t, s.BufferHigh+s.RxBufferHigh+s.Streams[0].FIFOHigh)

		n := b.newNeighbour()
		n.ask(n.ping(1, b.bytes(1000)))
		l, c := b.lender(0, 4096), b.camera(0, true)
		l.offer(1<<20, 1<<20)
		c.shoot(5000)
		l.await()
		s = b.sample()
		assert.InDelta(t, 1000, s.RxBufferHigh, 200)
		assert.True(t, 4096 <= s.BufferHigh && s.BufferHigh <= 12000, "%d bytes in the send buffer", s.BufferHigh)
		assert.LessOrEqual(t, s.Streams[0].FIFOHigh, uint64(5200))

		l.autoACK = false
		c.shoot(200_000, 200_000)
		l.offer(1 << 20)
		b.awaitStall("buffer")
		b.run(20 * time.Microsecond)
		l.autoACK = true
		l.respond(roce.ACK, psnAfter(l.expected, -1))
		l.await()
		l.await()
		b.run(2 * roundTrip)
		s = b.sample()
		assert.True(t, s.BufferBytes/4 < s.BufferHigh && s.BufferHigh <= s.BufferBytes, "%d of %d", s.BufferHigh, s.BufferBytes)
		assert.InEpsilon(t, s.Streams[0].FIFOBytes, s.Streams[0].FIFOHigh, 0.1)

		b.clearMarks()
		s = b.sample()
		assert.Zero(t, s.BufferHigh+s.RxBufferHigh+s.Streams[0].FIFOHigh)
	})
}

func TestTheFirstErrorOutlastsLaterOnes(t *testing.T) {
	each(t, []design{unusual}, func(t *testing.T, b *bench) {
		fail := func(port int, nak roce.Syndrome) (psn uint32) {
			l := b.lender(port, 1024)
			l.autoACK = false
			l.offer(1000)
			b.run(roundTrip)
			b.camera(port, true).shoot(10)
			l.awaitTaken(2)
			l.respond(nak, l.taken[1].PSN)
			awaitCM[*roce.DREQ](l.peer)
			l.sendCM(l.drep())
			return l.taken[1].PSN
		}
		require.Nil(t, b.sample().FirstError)
		b.run(1100 * time.Microsecond) // one unit of uptime
		psn := fail(2, roce.NAKAccess)
		fail(1, roce.NAKInvalidRequest)
		assert.Equal(t, &stats.Error{
			Status: 10, Text: verbs.StatusRemoteAccess.Error(), Where: "stream 2", PSN: uint64(psn), Uptime: stats.Uptime(1),
		}, b.sample().FirstError)
		assert.Equal(t, []uint64{9, 1}, []uint64{b.register("error_status"), b.register("error_qp")})

		b.clearMarks()
		require.Nil(t, b.sample().FirstError)
		fail(0, roce.NAKInvalidRequest)
		assert.Equal(t, "stream 0", b.sample().FirstError.Where)
	})
}

func TestTheBoardNotesARivalForItsAddressAndAWrongVLAN(t *testing.T) {
	each(t, presets, func(t *testing.T, b *bench) {
		n := b.newNeighbour()
		n.ask(n.arp())
		require.Zero(t, b.register("arp_conflicts")+b.register("refused_vlan"))
		n.ip = net.ParseIP(boardIP).To4()
		n.ask(n.arp())
		b.pins.Inject(flipped(n.arp(), 21, 3), false) // as a reply
		b.run(roundTrip)
		assert.EqualValues(t, 2, b.register("arp_conflicts"))

		const valid = 1 << 12
		n.tag = &layers.Dot1Q{VLANIdentifier: 4094, Priority: 7}
		b.pins.Inject(n.arp(), false)
		b.run(roundTrip)
		assert.EqualValues(t, valid|4094, b.register("refused_vlan"))
		require.NoError(t, b.pins.Write(regs.SetVLAN, valid|4094))
		n.tag = nil
		b.pins.Inject(n.arp(), false)
		b.run(roundTrip)
		assert.Equal(t, []uint64{valid, 2, 2}, []uint64{b.register("refused_vlan"), b.register("rx_drop_vlan"), b.register("arp_conflicts")})
	})
}

func TestSensorCyclesMeasureTheSensorsClock(t *testing.T) {
	each(t, []design{stream10}, func(t *testing.T, b *bench) {
		for _, hz := range []int{0, 5_000_000, 148_500_000, 600_000_000} {
			b.pins.Sensors[0].SetClock(rig.Clock{Hz: hz})
			b.run(roundTrip)
			before, began := b.register("stream0.sensor_cycles"), b.Now()
			b.run(soon)
			cycles := b.register("stream0.sensor_cycles") - before
			want := float64(hz) * (b.Now() - began).Seconds()
			assert.InDelta(t, want, cycles, min(want, 16)+want/100, "%d Hz", hz)
		}
	})
}
