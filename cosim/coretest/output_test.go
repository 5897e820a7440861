package coretest

import (
	"log/slog"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/cosim"
	"github.com/sluice-rdma/sluice/driver"
	"github.com/sluice-rdma/sluice/host"
	"github.com/sluice-rdma/sluice/host/verbs/soft"
	"github.com/sluice-rdma/sluice/internal/rig"
)

var narrowOnly = []design{fullNarrow}

func TestAnOutputPlaysFramesOfEverySizeExactly(t *testing.T) {
	each(t, full, func(t *testing.T, b *bench) {
		p := b.player()
		largest := 40*p.fifoBytes() + 3 // 5 MB on full100
		p.dial(host.OutputConfig{Slots: 16, SlotSize: largest})
		assert.True(t, p.Connected())
		sizes := []int{largest}
		for size := 1; size <= 130; size++ {
			sizes = append(sizes, size)
		}
		for edge := 256; edge <= p.fifoBytes(); edge *= 2 {
			sizes = append(sizes, edge-1, edge, edge+1)
		}
		p.put(sizes...)
		p.finish()

		total := 0
		for _, size := range sizes {
			total += size
		}
		assert.Equal(t, host.SenderStats{Frames: uint64(len(sizes)), Bytes: uint64(total)}, p.sender.Stats())
		assert.Equal(t, []int{len(sizes), total, 0}, []int{p.count("frames_out"), p.count("bytes_out"), p.count("frames_cut")})
		require.NoError(t, p.sender.Close())
		b.run(roundTrip)
		assert.False(t, p.Connected())
	})
}

// The slow timers run 20,000 times as fast, so 300 µs stand for 6 s.
func TestAStalledOutputOnlyHoldsTheHostBack(t *testing.T) {
	each(t, narrowOnly, func(t *testing.T, b *bench) {
		b.SetSpeedUp(20_000)
		p := b.player().dial(host.OutputConfig{Slots: 64, SlotSize: 5000})
		// Large frames fill the FIFO's words, and small ones its descriptions.
		for _, sizes := range [][]int{slices.Repeat([]int{5000}, 64), slices.Repeat([]int{1}, 128)} {
			p.SetStalls(1)
			p.put(sizes...)
			b.run(300 * time.Microsecond)
			assert.NotZero(t, p.sender.Stats().Pending)
			assert.Len(t, p.played(), p.judged)
			p.SetStalls(0.3)
			p.finish()
		}
		assert.Zero(t, p.count("liveness_timeouts"))
	})
}

func TestAnOutputRunsOnAnyClock(t *testing.T) {
	each(t, narrowOnly, func(t *testing.T, b *bench) {
		p := b.player().dial(host.OutputConfig{SlotSize: 20_000})
		for _, hz := range []int{13_370_001, 148_500_000, 411_000_007} {
			p.SetClock(rig.Clock{})
			p.put(20_000, 1, 777)
			b.run(4 * roundTrip)
			p.SetClock(rig.Clock{Hz: hz, PhasePs: 123})
			p.finish()
		}
	})
}

func TestAResetReachesAnOutputWhoseClockIsStopped(t *testing.T) {
	each(t, narrowOnly, func(t *testing.T, b *bench) {
		p := b.player().dial(host.OutputConfig{SlotSize: 3000})
		for n, hz := range []int{7_000_001, 500_000_000} {
			p.SetClock(rig.Clock{})
			p.put(3000)
			require.NoError(t, p.sender.Flush(t.Context()))
			require.NoError(t, p.sender.Close())
			require.NoError(t, b.pins.Reset())

			provider, _ := b.newHost(byte(2+n), soft.Config{})
			p.sent = nil
			p.dial(host.OutputConfig{Provider: provider, SlotSize: 3000}).put(2999, 5)
			b.run(4 * roundTrip)
			p.SetClock(rig.Clock{Hz: hz})
			p.finish()
		}
	})
}

func TestAnOutputIsExactDespiteLoss(t *testing.T) {
	each(t, full, func(t *testing.T, b *bench) {
		provider, _ := b.newHost(1, soft.Config{PathMTU: 512})
		p := b.player().dial(host.OutputConfig{Provider: provider, SlotSize: 40_000})
		faults := cosim.Faults{Loss: 0.02, Duplicate: 0.01, Reorder: 0.005}
		b.Link().SetFaults(cosim.ToBoard, faults)
		b.Link().SetFaults(cosim.FromBoard, faults)
		for range 30 {
			p.put(1 + b.rand.IntN(40_000>>b.rand.IntN(8)))
		}
		p.finish()
		assert.NotZero(t, b.register("tx_replays"))
	})
}

func TestAnOutputSettlesForThePacketsThatThePathCarries(t *testing.T) {
	each(t, narrowOnly, func(t *testing.T, b *bench) {
		b.SetSpeedUp(10_000)
		// A READ response with 2048 bytes has 2110, which is 4 more than a SEND without an immediate.
		b.Link().SetFilter(func(frame *cosim.Packet) { frame.Drop = len(frame.Data) >= 2110 })
		p := b.player().dial(host.OutputConfig{SlotSize: 10_000, Logger: slog.New(slog.DiscardHandler)})
		assert.Equal(t, []int{1024, 2048}, []int{p.sender.Info().PayloadSize, p.sender.Info().StalledPayloadSize})
		p.put(10_000, 1024, 1025)
		p.finish()
	})
}

func TestASensorAndAnOutputRunAtOnce(t *testing.T) {
	each(t, full, func(t *testing.T, b *bench) {
		const frames, size = 10, 50_001
		provider, _ := b.newHost(1, soft.Config{})
		c, stream := b.camera(0, true), b.dial(host.Config{Provider: provider, SlotSize: size})
		p := b.player().dial(host.OutputConfig{Provider: provider, SlotSize: size})
		c.shoot(slices.Repeat([]int{size}, frames)...)
		p.put(slices.Repeat([]int{size}, frames)...)
		p.finish()
		var last host.Frame
		for n := range frames {
			last = b.next(stream)
			c.whole(n, delivered(last))
		}
		assert.Less(t, p.played()[0].End, time.Duration(last.FirstTime), "the output waited for the sensor")
		assert.Less(t, time.Duration(last.FirstTime), p.played()[frames-1].End, "the sensor waited for the output")
	})
}

func TestASenderRunsOnAnotherBoardsProvider(t *testing.T) {
	t.Parallel()
	from, to := twoCores(t, fullNarrow)
	to.rand = rand.New(rand.NewPCG(1, 0))
	p := to.player().dial(host.OutputConfig{Provider: from.fpga(driver.VerbsConfig{}).Provider, Slots: 2, SlotSize: 9000})
	p.put(9000, 1, 4097)
	p.finish()
}
