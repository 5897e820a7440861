package coretest

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/internal/regs"
	"github.com/sluice-rdma/sluice/internal/rig"
)

const (
	ecnCapable, ecnMarked = 2, 3
	wireOverhead          = 98 // bytes that a packet is charged besides its payload
)

func (p *peer) cnp() roce.Packet {
	packet := p.route.Packet(roce.CNP, p.rep.QPN, 0)
	packet.BECN, packet.Payload = true, make([]byte, 16)
	return packet
}

// notify sends a CNP, and returns stream 0's rate once that has had its effect.
func (p *peer) notify() int {
	cnp := p.cnp()
	p.b.pins.Inject(cnp.Append(nil), false)
	p.b.run(3 * time.Microsecond)
	return p.b.rate()
}

func (b *bench) rate() int { return int(b.register("stream0.rate")) }

// awaitRaise polls, because until may let 8 µs pass between two looks.
func (b *bench) awaitRaise(from int) {
	b.t.Helper()
	for limit := b.Now() + soon; b.rate() <= from; b.run(time.Microsecond / 2) {
		require.Less(b.t, b.Now(), limit, "the rate stays at %d", from)
	}
}

// wireRate lets d pass, and returns what the peer's requests took of the wire, in Mb/s.
func (p *peer) wireRate(d time.Duration) float64 {
	p.forget()
	p.b.run(d)
	packets, bytes := p.requests(), 0
	require.Greater(p.b.t, len(packets), 4)
	for _, got := range packets[1:] {
		bytes += len(got.Payload) + wireOverhead
	}
	return float64(8*bytes) * 1e3 / float64(packets[len(packets)-1].at-packets[0].at)
}

// torrent has a stream send for as long as a test lasts.
func (b *bench) torrent(port, mtu int) *lender {
	l := b.lender(port, mtu)
	l.offer(1 << 30)
	b.camera(port, true).Repeat(1 << 24)
	return l
}

func TestACNPCutsTheRateAndTheTimerRestoresIt(t *testing.T) {
	each(t, designs, func(t *testing.T, b *bench) {
		const timer = 12
		b.set(regs.DCQCNTimer, timer)
		b.set(regs.DCQCNThreshold, 2)
		b.set(regs.DCQCNStep, 7)
		l, line := b.lender(0, 4096), b.rate()
		cnps, cuts := b.watch("rx_cnps"), b.watch("rate_cuts")
		require.Equal(t, line-line*1023/2048, l.notify())
		require.Equal(t, []int{1, 1}, []int{cnps(), cuts()})

		rate, target, since := b.rate(), line, time.Duration(0)
		for raises := 0; rate < line; raises++ {
			if raises >= 2 {
				target += 7
			}
			was := rate
			rate = (rate + target + 1) / 2
			b.awaitRaise(was)
			require.InDelta(t, min(rate, line), b.rate(), float64(max(rate-line, 0)), "raise %d", raises)
			switch raises {
			case 0:
				since = b.Now()
			case 5:
				require.InDelta(t, 5*timer*time.Microsecond, b.Now()-since, float64(2*time.Microsecond))
			}
		}
		b.run(3 * time.Microsecond)
		require.Equal(t, line, b.rate())
		require.Equal(t, line-line*1023/2048, l.notify(), "at the full rate, alpha starts afresh")
	})
}

func TestAlphaFollowsHowOftenCNPsCome(t *testing.T) {
	each(t, presets, func(t *testing.T, b *bench) {
		b.set(regs.DCQCNTimer, 60000)
		l := b.lender(0, 4096)
		alphaOfCut := func() float64 {
			before := b.rate()
			return 2 * (1 - float64(l.notify())/float64(before))
		}
		require.InDelta(t, 1, alphaOfCut(), 0.002)
		b.run(137 * time.Microsecond) // with the time that notify takes, the half-life at 5/1024
		require.InDelta(t, 0.5, alphaOfCut(), 0.02)

		b.set(regs.DCQCNAlphaInterval, 40)
		b.set(regs.DCQCNGain, 512)
		b.run(4 * 40 * time.Microsecond)
		require.Less(t, alphaOfCut(), 0.07)
		b.run(38 * time.Microsecond)
		require.InDelta(t, 0.5, alphaOfCut(), 0.03, "one interval with a CNP")
	})
}

func TestAStreamRecoversFromTheLowestRate(t *testing.T) {
	each(t, []design{stream10}, func(t *testing.T, b *bench) {
		l, line := b.torrent(0, 1024), b.rate()
		for cnps := 0; l.notify() > 2; cnps++ { // a cut of 2 Mb/s rounds to nothing
			require.Less(t, cnps, 40, "the rate stays at %d", b.rate())
		}
		b.run(320 * time.Microsecond) // the default timer
		require.Greater(t, l.wireRate(soon/2), 0.4*float64(line))
	})
}

func TestCutsAreSpacedAndStopAtTheFloor(t *testing.T) {
	each(t, designs, func(t *testing.T, b *bench) {
		b.set(regs.DCQCNCutInterval, 10)
		b.set(regs.DCQCNMinRate, 300)
		b.set(regs.DCQCNTimer, 50)
		l, line := b.lender(0, 4096), b.rate()
		cuts, cnp := b.watch("rate_cuts"), l.cnp()
		for range 191 {
			b.pins.Inject(cnp.Append(nil), false)
			b.run(time.Microsecond / 2)
		}
		b.run(10 * time.Microsecond)
		require.Equal(t, 11, cuts())
		require.Equal(t, 300, b.rate())
		b.run(50 * time.Microsecond)
		require.Equal(t, (300+line+1)/2, b.rate(), "cuts with no raise between them keep the target")

		was := b.rate()
		lowered := l.notify()
		b.run(50 * time.Microsecond)
		require.Equal(t, (lowered+was+1)/2, b.rate(), "a cut after a raise lowers the target")
	})
}

func TestBytesSentRaiseTheRateAndTheTimerHastensThat(t *testing.T) {
	each(t, []design{stream100}, func(t *testing.T, b *bench) {
		const bytes = 8 * (4096 + wireOverhead)
		b.set(regs.DCQCNTimer, 150)
		b.set(regs.DCQCNStep, 20)
		b.set(regs.DCQCNHyperStep, 100)
		l := b.torrent(0, 4096)
		b.run(roundTrip)
		for range 3 { // raises come between these, so the target falls too
			b.awaitRaise(l.notify())
		}
		cut := b.Now()
		l.notify()
		slope := func(from, to time.Duration) float64 {
			b.run(cut + from*time.Microsecond - b.Now())
			before := b.rate()
			sent := l.wireRate((to - from) * time.Microsecond)
			require.InEpsilon(t, (before+b.rate())/2, sent, 0.03)
			return float64(b.rate()-before) / (sent * float64(to-from) / 8 / bytes)
		}
		require.InEpsilon(t, 20, slope(80, 145), 0.25)
		require.InEpsilon(t, 100, slope(170, 235), 0.2)
	})
}

func TestCNPsSlowOnlyTheirOwnQPAndNeverMoveThePSN(t *testing.T) {
	each(t, []design{stream100, unusual}, func(t *testing.T, b *bench) {
		l, line := b.lender(0, 4096), b.rate()
		p := b.newPeer(5).aimAtQP(0).connect()
		p.autoACK = false
		requests := b.postWrites(2)
		p.awaitTaken(2)
		cnp, cuts := p.cnp(), b.watch("rate_cuts")
		cnp.PSN = p.sentPSN(1)
		p.transmit(cnp)
		b.run(roundTrip)
		require.Equal(t, 1, cuts())
		require.Equal(t, line, b.rate())
		require.Empty(t, b.pins.Native.Completions())
		p.autoACK = true
		b.requireSuccess(requests)

		stranger, long := p.cnp(), l.cnp()
		stranger.DestQP, long.Payload = l.rep.QPN, make([]byte, 20)
		b.requireDrops([]drop{
			{what: "another QP's peer", counter: "rx_drop_ack_qp", frame: stranger.Append(nil)},
			{what: "a long CNP", counter: "rx_drop_header", frame: long.Append(nil)},
		})
		require.Equal(t, line, b.rate())
	})
}

func TestBypassAndANewConnectionRestoreTheRate(t *testing.T) {
	each(t, presets, func(t *testing.T, b *bench) {
		b.set(regs.Stream(0, regs.StreamPace), 4096)
		l := b.lender(0, 4096)
		require.Equal(t, 2050, l.notify(), "a cut starts from the pace")
		l.disconnect()
		l = b.lender(0, 4096)
		require.Equal(t, 4096, b.rate())
		require.Equal(t, 2050, l.notify())
		b.set(regs.DCQCN, 0)
		require.Equal(t, 4096, l.notify())
		require.Equal(t, []uint64{3, 2}, []uint64{b.register("rx_cnps"), b.register("rate_cuts")})
	})
}

func TestAReplayThatWaitsForItsRateCostsNoRetry(t *testing.T) {
	each(t, presets, func(t *testing.T, b *bench) {
		b.set(regs.LineRate, 100) // a packet every 670 µs after the cut
		p := b.newPeer(1).aimAtQP(0)
		p.req.MTU, p.req.ACKTimeout, p.req.RetryCount = roce.MTU4096, 14, 1 // 67 µs at a speed-up of 1000
		p.connect().notify()
		lost := false
		p.lose = func(got packet) (lose bool) {
			lose = got.isRequest() && !lost
			lost = lost || lose
			return lose
		}
		b.requireSuccess(b.post(b.work(rig.Write, 2000)))
		sent := p.requests()
		require.Len(t, sent, 2)
		require.Greater(t, sent[1].at-sent[0].at, 200*time.Microsecond)
	})
}

func TestMarkedRequestsDrawSpacedCNPs(t *testing.T) {
	each(t, designs, func(t *testing.T, b *bench) {
		p := b.newPeer(1).aimAtQP(0).connect()
		cnps := func() []packet { return p.those(func(got packet) bool { return got.Opcode == roce.CNP }) }
		send := func(ecn uint8, n int) {
			p.route.TrafficClass = ecn
			for range n {
				p.send(nil)
				b.run(time.Microsecond / 2)
			}
			b.run(2 * roundTrip)
		}
		send(ecnCapable, 3)
		send(1, 3)
		require.Empty(t, cnps())

		b.pins.SetPause(1 << 0) // CNPs are not data
		risen := b.counted(func() { send(ecnMarked, 60) })
		require.Equal(t, []uint64{60, uint64(len(cnps()))}, []uint64{risen["rx_marked"], risen["tx_cnps"]})
		require.InDelta(t, 7, len(cnps()), 1)
		for i, got := range cnps() {
			require.Equal(t, []any{p.req.QPN, uint32(0), true, false, uint8(0xc2), make([]byte, 16), 74},
				[]any{got.DestQP, got.PSN, got.BECN, got.AckReq, got.TrafficClass, got.Payload, len(got.frame)})
			if i > 0 {
				require.Greater(t, got.at-cnps()[i-1].at, 3800*time.Nanosecond)
			}
		}
		require.Len(t, b.pins.Native.Receives(), 66)

		p.forget()
		p.route.SrcIP = p.route.SrcIP.Next()
		send(ecnMarked, 1)
		require.Empty(t, cnps())
	})
}
