package coretest

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/internal/regs"
	"github.com/sluice-rdma/sluice/internal/rig"
)

func TestAStreamKeepsToItsPace(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		design design
		mtu    int
	}{{stream10, 4096}, {unusual, 1024}, {stream100, 256}} {
		t.Run(c.design.name, func(t *testing.T) {
			t.Parallel()
			b := start(t, c.design)
			line, l := int(b.register("line_rate")), b.torrent(0, c.mtu)
			require.EqualValues(t, b.pins.LineRate/1e6, line)
			for _, pace := range []int{line / 10, line * 4 / 10} {
				b.set(regs.Stream(0, regs.StreamPace), uint32(pace))
				page := time.Duration(8e3 * 4096 / pace)
				b.run(roundTrip + 3*page) // what it had saved up
				require.InEpsilon(t, pace, l.wireRate(max(7*page, 30*time.Microsecond)), 0.02)
				require.Equal(t, pace, b.rate())
				b.awaitStall("rate")
			}
			b.set(regs.Stream(0, regs.StreamPace), 0)
			b.run(roundTrip)
			require.Greater(t, l.wireRate(30*time.Microsecond), 0.45*float64(line))
		})
	}
}

func TestAPacedStreamLeavesTheRestOfTheLinkToOthers(t *testing.T) {
	each(t, []design{stream100}, func(t *testing.T, b *bench) {
		b.pins.SetStalls(rig.Stalls{})
		b.set(regs.Stream(1, regs.StreamPace), 30000)
		paced, free := b.torrent(1, 4096), b.torrent(2, 4096)
		b.run(10 * time.Microsecond)
		require.InEpsilon(t, 30000, paced.wireRate(soon/2), 0.02)
		require.InEpsilon(t, 70000, free.wireRate(soon/2), 0.02)
	})
}

func TestSlowStreamsLeaveTheBufferToAFastOne(t *testing.T) {
	each(t, []design{stream100}, func(t *testing.T, b *bench) {
		b.pins.SetStalls(rig.Stalls{})
		for port, pace := range []uint32{500, 500, 9000} {
			b.set(regs.Stream(port, regs.StreamPace), pace)
			b.torrent(port, 4096)
		}
		b.run(soon / 2)
		fast := b.torrent(3, 4096)
		b.run(2 * roundTrip)
		require.InEpsilon(t, 90000, fast.wireRate(soon), 0.02)
	})
}

func TestSlowStreamsDoNotFillTheBufferDuringAPause(t *testing.T) {
	each(t, []design{stream100}, func(t *testing.T, b *bench) {
		b.pins.SetStalls(rig.Stalls{})
		var lenders [3]*lender
		for port, pace := range []uint32{500, 500, 0} {
			b.set(regs.Stream(port, regs.StreamPace), pace)
			lenders[port] = b.lender(port, 4096)
			lenders[port].offer(1 << 30)
		}
		b.run(2 * roundTrip)
		b.pins.SetPause(1)
		b.camera(0, true).Repeat(1 << 24)
		b.camera(1, true).Repeat(1 << 24)
		b.run(20 * time.Microsecond)
		b.pins.SetPause(0)
		b.camera(2, true).Repeat(1 << 24)
		b.run(2 * roundTrip)
		require.Greater(t, lenders[2].wireRate(soon/2), 95000.0)
	})
}

func TestASlowUserQPThatKeepsToItsSpaceHoldsUpNoOther(t *testing.T) {
	each(t, []design{unusual}, func(t *testing.T, b *bench) {
		b.pins.SetStalls(rig.Stalls{})
		b.set(regs.LineRate, 100)
		for port := range 2 {
			b.set(regs.Stream(port, regs.StreamPace), 50)
			b.torrent(port, 1024)
		}
		b.newPeer(7).aimAtQP(0).connect()
		slow := b.newPeer(8).aimAtQP(1).connect()
		b.run(soon)
		slow.notify()
		posted := 0
		for ; b.pins.Native.Space(1) >= 1024; posted++ {
			r := b.work(rig.Write, 1024)
			r.QP = 1
			b.post(r)
			b.run(3 * time.Microsecond)
			require.Less(t, posted, 4, "the slow QP is still offered space")
		}
		require.NotZero(t, posted)
		b.post(b.work(rig.Write, 10))
		b.run(2 * roundTrip)
		require.True(t, slices.ContainsFunc(b.pins.Native.Completions(), func(c rig.Completion) bool { return c.QP == 0 }))
	})
}

func TestACNPNeverLiftsAStreamAboveItsPace(t *testing.T) {
	each(t, presets, func(t *testing.T, b *bench) {
		b.set(regs.Stream(0, regs.StreamPace), 2000)
		b.set(regs.DCQCNMinRate, 9000)
		l := b.torrent(0, 1024)
		cnp := l.cnp()
		for range 40 {
			b.pins.Inject(cnp.Append(nil), false)
			b.run(time.Microsecond / 2)
			require.Equal(t, 2000, b.rate())
		}
		require.NotZero(t, b.register("rate_cuts"))
	})
}

func TestAnIdleStreamSavesUpOnlyASmallBurst(t *testing.T) {
	each(t, presets, func(t *testing.T, b *bench) {
		pace := int(b.register("line_rate")) / 10
		page := time.Duration(8e3 * 4096 / pace)
		b.set(regs.Stream(0, regs.StreamPace), uint32(pace))
		l := b.lender(0, 4096)
		l.offer(1 << 30)
		b.run(10 * page)
		l.forget()
		b.camera(0, true).Repeat(1 << 24)
		b.until("eight packets come", 20*soon, func() bool { return len(l.requests()) >= 8 })
		packets := l.requests()
		// What was saved pays for two, and the last is not yet paid for.
		require.InDelta(t, 5, float64(packets[7].at-packets[0].at)/float64(page), 0.5)
	})
}
