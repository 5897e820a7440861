package coretest

import (
	"cmp"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/cosim"
	"github.com/sluice-rdma/sluice/host"
	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/host/verbs/soft"
	"github.com/sluice-rdma/sluice/internal/pattern"
	"github.com/sluice-rdma/sluice/internal/regs"
	"github.com/sluice-rdma/sluice/internal/rig"
	"github.com/sluice-rdma/sluice/internal/wire"
)

// everyLength sends frames of 1 to 2 × MTU + 65 bytes back to back. The bench checks each pad count.
func everyLength(b *bench, port, mtu int) {
	c, l := b.camera(port, true), b.lender(port, mtu)
	longest, ahead := 2*mtu+65, min(int(l.reply.MaxLoans), 32)
	for size := 1; size <= longest; size++ {
		c.shoot(size)
	}
	l.offer(slices.Repeat([]int{longest}, ahead)...)
	for n := range longest {
		c.whole(n, l.await())
		l.offer(longest)
	}
	assert.Equal(b.t, map[string]int{"frames_delivered": longest}, c.account())
}

func TestFramesOfEveryLengthAreExact(t *testing.T) {
	t.Parallel()
	for _, d := range presets {
		for mtu := 256; mtu <= 4096; mtu *= 2 {
			t.Run(fmt.Sprintf("%s/%d", d.name, mtu), func(t *testing.T) {
				t.Parallel()
				everyLength(start(t, d), 0, mtu)
			})
		}
	}
}

func TestSensorsWiderAndNarrowerThanTheCoreAreExact(t *testing.T) {
	t.Parallel()
	b := start(t, unusual)
	for port := range b.pins.Sensors {
		everyLength(b, port, 256)
	}
}

func TestAFrameIsCutAtTheEndOfItsSlot(t *testing.T) {
	each(t, designs, func(t *testing.T, b *bench) {
		c, l := b.camera(0, true), &lender{peer: b.newPeer(1)}
		cut := 0
		for mtu := 256; mtu <= 4096; mtu *= 2 {
			l.open(0, mtu, wire.Request{Slots: 4})
			for _, slot := range []int{1, 2, 63, 64, 65, mtu - 1, mtu, mtu + 1, 2*mtu + 7} {
				first := len(c.sent)
				c.shoot(slot-1, slot, slot+1, 3*slot)
				l.offer(slot, slot, slot, slot)
				c.whole(first, l.await())
				c.whole(first+1, l.await())
				for n := first + 2; n < first+4; n++ {
					d := l.await()
					require.Equal(t, n, c.check(d))
					require.Equal(t, []int{wire.FlagTruncated, slot}, []int{int(d.Flags), len(d.data)})
					cut++
				}
			}
			c.account()
			l.disconnect()
		}
		assert.Equal(t, map[string]int{"frames_delivered": cut, "frames_truncated": cut}, c.account())
	})
}

func TestTlastMayComeOnAnEmptyBeat(t *testing.T) {
	each(t, designs, func(t *testing.T, b *bench) {
		for port := range b.pins.Sensors {
			c, l := b.camera(port, true), b.lender(port, 256)
			for n, size := range []int{0, 64, 256, 512} {
				f := c.frame(size)
				f.EmptyLast = true
				c.send(f)
				l.offer(max(size, 1))
				c.whole(n, l.await())
			}
		}
	})
}

func TestAPayloadCapIsRoundedDownToAPowerOfTwo(t *testing.T) {
	each(t, []design{stream10}, func(t *testing.T, b *bench) {
		c, l := b.camera(0, true), &lender{peer: b.newPeer(1)}
		var boot uint32
		for n, test := range []struct{ mtu, limit, want int }{
			{4096, 0, 4096}, {4096, 4095, 2048}, {4096, 256, 256}, {4096, 511, 256}, {1024, 1 << 20, 1024}, {512, 512, 512},
		} {
			l.open(0, test.mtu, wire.Request{Slots: 1, PayloadCap: uint32(test.limit), Epoch: uint32(n + 7), Features: 0xfffffffe})
			boot = cmp.Or(boot, l.reply.Boot)
			assert.Equal(t, wire.Reply{
				Epoch: uint32(n + 7), PayloadSize: uint32(test.want), MaxLoans: 512, FrameSize: 1920 * 1080,
				Flags: wire.ReplyStallable, Serial: b.Board().Identity().Serial, Streams: 1, Boot: boot,
			}, l.reply)
			assert.EqualValues(t, n+7, c.register("epoch"))
			c.shoot(9000)
			l.offer(9000)
			c.whole(n, l.await())
			l.disconnect()
		}
	})
}

func TestStreamsCrossEveryWrapWithAPacketLostThere(t *testing.T) {
	t.Parallel()
	b := start(t, unusual)
	c := b.camera(0, true)
	require.EqualValues(t, countFrom, c.origin)

	// The second slot straddles 4 GiB. The core's MSN starts 8 short of its wrap, like its counters.
	psn := uint32(roce.PSNMask - 20)
	provider, _ := b.newHost(1, soft.Config{PathMTU: 256, StartingPSN: &psn, RegionAddress: 1<<32 - 4096 - 700})
	lost := map[string]bool{}
	var msns []uint32
	var p roce.Packet
	b.Link().SetFilter(func(frame *cosim.Packet) {
		if p.Parse(frame.Data) != nil || p.Opcode.Service() != roce.RC {
			return
		}
		place := ""
		switch {
		case p.Opcode == roce.Acknowledge && frame.Direction == cosim.FromBoard:
			msns = append(msns, p.AETH.MSN)
		case p.Opcode == roce.Acknowledge:
		case p.PSN == 0:
			place = fmt.Sprint("the PSN wrap, direction ", frame.Direction)
		case p.Opcode == roce.WriteOnly && p.RETH.Address < 1<<32 && p.RETH.Address+uint64(p.RETH.Length) > 1<<32:
			place = "4 GiB"
		}
		frame.Drop = place != "" && !lost[place]
		lost[place] = true
	})
	stream := b.dial(host.Config{Provider: provider, Slots: 3, SlotSize: 4096})

	// Enough to go round the loan queue, the sensor's FIFO and the send buffer several times.
	const frames = 100
	for range frames {
		c.shoot(2000 + b.rand.IntN(2000))
	}
	for n := range frames {
		frame := b.next(stream)
		c.whole(n, delivered(frame))
		frame.Release()
	}
	assert.Equal(t, map[string]int{"frames_delivered": frames}, c.account())
	assert.Len(t, lost, 4, "%v", lost)
	assert.Greater(t, c.register("frames_in"), uint64(1<<32))
	assert.Greater(t, msns[0], uint32(roce.PSNMask-8))
	assert.EqualValues(t, (b.register("rx_sends"))&roce.PSNMask, msns[len(msns)-1])
}

func TestStreamsShareTheLinkAndKeepTheirDataApart(t *testing.T) {
	each(t, []design{stream100, unusual}, func(t *testing.T, b *bench) {
		provider, _ := b.newHost(1, soft.Config{PathMTU: 1024})
		var cameras []*camera
		var streams []*host.Stream
		for port, sensor := range b.pins.Sensors {
			sensor.SetClock(rig.Clock{Hz: 100_000_000 + b.rand.IntN(300_000_000), PhasePs: b.rand.IntN(2000)})
			cameras = append(cameras, b.camera(port, true))
			streams = append(streams, b.dial(host.Config{Provider: provider, Stream: port, Slots: 4, SlotSize: 3000}))
		}
		const frames = 30
		for _, c := range cameras {
			for range frames {
				c.shoot(1 + b.rand.IntN(3000))
			}
		}
		for n := range frames {
			for port, c := range cameras {
				frame := b.next(streams[port])
				c.whole(n, delivered(frame))
				frame.Release()
			}
		}
	})
}

func TestThePatternDiffersInEveryFrameAndStream(t *testing.T) {
	each(t, designs, func(t *testing.T, b *bench) {
		for port := range b.pins.Sensors {
			require.NoError(t, b.pins.Write(regs.Stream(port, regs.StreamPattern), 1))
			l := b.lender(port, 1024)
			assert.EqualValues(t, wire.ReplyPattern|wire.ReplyStallable, l.reply.Flags)
			for n, size := range []int{1, 3, 63, 64, 65, 128, 129, 5000} {
				require.NoError(t, b.pins.Write(regs.Stream(port, regs.StreamFrameBytes), uint32(size)))
				l.offer(5000)
				d := l.await()
				id := pattern.ID{Frame: uint32(n), Stream: uint32(port)}
				require.Equal(t, id, pattern.FromMetadata(d.Metadata))
				require.Len(t, d.data, size)
				require.NoError(t, pattern.Verify(d.data, id))
				require.Equal(t, []uint32{wire.FlagPattern, 1920, 1080}, []uint32{uint32(d.Flags), d.Width, d.Height})
			}
		}
	})
}

func TestThePatternTakesOverOnlyBetweenFrames(t *testing.T) {
	each(t, designs, func(t *testing.T, b *bench) {
		c, l := b.camera(0, false), b.lender(0, 1024)
		require.NoError(t, b.pins.Write(regs.StreamFrameBytes, 700))
		c.SetRate(2e9)
		want := c.Repeat(1500)
		l.offer(2000, 2000, 2000, 2000)
		var kinds [3]int
		var previous uint64
		for turn := range 120 {
			if turn%3 == 0 {
				b.run(time.Duration(b.rand.IntN(3000)))
				require.NoError(t, b.pins.Write(regs.StreamPattern, uint32(turn/12%2)))
			}
			d := l.await()
			l.offer(2000)
			switch d.Flags {
			case 0:
				require.Equal(t, want, d.data)
			case wire.FlagPattern:
				require.Len(t, d.data, 700)
				require.NoError(t, pattern.Verify(d.data, pattern.FromMetadata(d.Metadata)))
			default:
				require.EqualValues(t, wire.FlagSensorError, d.Flags, "the sensor's frame is cut short")
				require.Equal(t, string(want[:len(d.data)]), string(d.data))
			}
			require.True(t, turn == 0 || d.Sequence > previous)
			previous = d.Sequence
			kinds[min(d.Flags, 1)+d.Flags>>8]++
		}
		assert.Positive(t, kinds[0], "the sensor's frames")
		assert.Positive(t, kinds[2], "the pattern's frames")
	})
}

func TestTimestampsComeFromTheUserOrFromReset(t *testing.T) {
	each(t, presets, func(t *testing.T, b *bench) {
		b.pins.SetStalls(rig.Stalls{})
		c, l := b.camera(0, true), b.lender(0, 1024)
		c.SetRate(1e9)
		var ahead [2]time.Duration // of the frame's first time over the simulation's
		for source, valid := range []bool{false, true} {
			b.pins.SetTimeValid(valid)
			l.offer(12_800)
			b.run(soon)
			began := b.Now()
			c.shoot(12_800)
			d := l.await()
			assert.EqualValues(t, source, d.TimeSource)
			assert.InDelta(t, 102_400, d.LastTime-d.FirstTime, 600, "12,800 bytes at 1 Gb/s, in nanoseconds")
			ahead[source] = time.Duration(d.FirstTime) - began
		}
		assert.InDelta(t, 0, ahead[1], float64(time.Microsecond))
		assert.InDelta(t, ahead[1], ahead[0], float64(2*time.Microsecond), "reset ends in the first microseconds")
	})
}

func TestTheRetransmitTimerLearnsAnyRoundTrip(t *testing.T) {
	each(t, presets, func(t *testing.T, b *bench) {
		b.SetSpeedUp(1)
		c, l := b.camera(0, true), &lender{peer: b.newPeer(1)}
		for _, trip := range []time.Duration{0, 13, 15, 17, 20, 28, 45, 120} {
			b.Link().SetRoundTrip(trip * time.Microsecond)
			l.open(0, 4096, wire.Request{Slots: 4})
			l.offer(100_000, 100_000)
			b.run(3 * trip * time.Microsecond) // for the replays of the probe, which is the first sample
			replays := b.register("tx_replays")
			c.shoot(100_000, 100_000)
			l.await()
			l.await()
			assert.Equal(t, replays, b.register("tx_replays"), "round trip of %d µs", trip)
			l.disconnect()
		}
	})
}
