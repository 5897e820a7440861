package coretest

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/cosim"
	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/internal/rig"
)

// requireLatched checks the error registers, for the user's QP 0.
func (b *bench) requireLatched(status uint8, psn uint32) {
	b.t.Helper()
	require.Equal(b.t, []uint64{uint64(status), uint64(b.Board().Streams()), uint64(psn)},
		[]uint64{b.register("error_status"), b.register("error_qp"), b.register("error_psn")})
}

func TestFatalNAKEndsTheConnectionWithItsStatus(t *testing.T) {
	t.Parallel()
	for syndrome, status := range map[roce.Syndrome]uint8{
		roce.NAKInvalidRequest: statusInvalidRequest, roce.NAKAccess: statusAccess, roce.NAKOperation: statusOperation,
	} {
		t.Run(fmt.Sprint("status", status), func(t *testing.T) {
			each(t, presets, func(t *testing.T, b *bench) {
				p, errors := b.newPeer(1).aimAtQP(0).connect(), b.watch("qp_errors")
				p.autoACK = false
				requests := b.post(b.work(rig.Write, 10), b.work(rig.Write, 2049), b.work(rig.Send, 10))
				p.awaitTaken(5)
				p.respond(syndrome, p.sentPSN(2))
				b.requireStatuses(requests, statusSuccess, status, statusFlushed)
				b.requireFailure(uint32(status))
				require.Equal(t, p.req.QPN, awaitCM[*roce.DREQ](p).RemoteQPN)
				b.run(soon / 2)
				require.Len(t, p.requests(), 5, "no retry")
				require.Equal(t, 1, errors())

				p.autoACK = true
				p.aimAtQP(0).connect()
				b.requireStatuses(append(requests, b.postWrites(1)...), statusSuccess, status, statusFlushed, statusSuccess)
				b.requireLatched(status, p.requests()[2].PSN)
			})
		})
	}
}

func TestOnlyFullTimeoutsExhaustTheRetries(t *testing.T) {
	each(t, designs, func(t *testing.T, b *bench) {
		p := b.newPeer(1).aimAtQP(0)
		p.req.ACKTimeout, p.req.RetryCount, p.autoACK = 14, 2, false
		p.connect()
		timeout := p.port.Slow(p.req.ACKTimeout.Duration()) // 67 µs at a speed-up of 1000
		posted, requests := b.Now(), b.postWrites(2)
		closed := b.requireFailure(statusRetryExceeded)
		require.InEpsilon(t, 3*timeout, closed.Time-posted, 0.05)
		require.Greater(t, len(p.requests()), 2*3, "the fast timer's replays come on top")
		b.requireStatuses(requests, statusRetryExceeded, statusFlushed)
		b.requireLatched(statusRetryExceeded, p.sentPSN(0))
	})
}

func TestProgressResetsTheRetryCount(t *testing.T) {
	each(t, presets, func(t *testing.T, b *bench) {
		p := b.newPeer(1).aimAtQP(0)
		p.req.ACKTimeout, p.req.RetryCount, p.autoACK = 13, 1, false
		p.connect()
		timeout := p.port.Slow(p.req.ACKTimeout.Duration()) // 34 µs at a speed-up of 1000
		requests := b.postWrites(5)
		for i := range 4 {
			b.run(timeout * 3 / 2)
			p.respond(roce.ACK, p.sentPSN(i))
		}
		lastProgress := b.Now() + roundTrip/2
		require.InEpsilon(t, 2*timeout, b.requireFailure(statusRetryExceeded).Time-lastProgress, 0.05)
		b.requireStatuses(requests, statusSuccess, statusSuccess, statusSuccess, statusSuccess, statusRetryExceeded)
	})
}

func TestACKTimeoutOfZeroNeverGivesUp(t *testing.T) {
	each(t, []design{stream10}, func(t *testing.T, b *bench) {
		p := b.newPeer(1).aimAtQP(0)
		p.req.ACKTimeout, p.req.RetryCount, p.autoACK = 0, 0, false
		p.connect()
		requests := b.postWrites(1)
		b.run(3 * soon)
		sent := p.requests()
		require.Len(t, sent, 5)
		for i := 2; i < len(sent); i++ {
			require.InEpsilon(t, 2*(sent[i-1].at-sent[i-2].at), sent[i].at-sent[i-1].at, 0.05, "the fast timer doubles")
		}
		p.respond(roce.ACK, p.sentPSN(0))
		b.requireSuccess(requests)
	})
}

func TestACKsThatTheBoardSendsStartNoTimer(t *testing.T) {
	each(t, designs, func(t *testing.T, b *bench) {
		p, timeouts := b.newPeer(1).aimAtQP(0).connect(), b.watch("timeouts")
		b.requireSuccess(b.postWrites(5))
		p.disconnect()
		p.aimAtQP(0).req.ACKTimeout, p.req.RetryCount = 12, 0 // 17 µs at a speed-up of 1000, and fatal
		p.connect().send(nil)
		b.run(soon / 2)
		require.Zero(t, timeouts())
		b.requireEvents(rig.Requested, rig.Established, rig.Closed, rig.Requested, rig.Established)
	})
}

func TestTimerLearnsALongRoundTrip(t *testing.T) {
	each(t, presets, func(t *testing.T, b *bench) {
		b.newPeer(1).aimAtQP(0).connect()
		b.Link().SetRoundTrip(40 * time.Microsecond)
		requests := b.postWrites(1)
		b.requireSuccess(requests)
		requests = append(requests, b.postWrites(1)...)
		b.requireSuccess(requests)
		replays := b.watch("tx_replays")
		for range 4 {
			requests = append(requests, b.postWrites(2)...)
			b.requireSuccess(requests)
		}
		require.Zero(t, replays())
	})
}

// refuse has the peer answer a packet with an RNR NAK whenever notReady says so, and returns the
// times at which those reach the board. Like a NIC, the peer ignores the packets behind it.
func (p *peer) refuse(code roce.Syndrome, notReady func(packet) bool) *[]time.Duration {
	arrivals := new([]time.Duration)
	p.lose = func(got packet) bool {
		if !got.isRequest() || got.PSN != p.expected || !notReady(got) {
			return false
		}
		*arrivals, p.nakSent = append(*arrivals, got.at+roundTrip/2), true
		p.respond(roce.RNRNAK+code, got.PSN)
		return true
	}
	return arrivals
}

func TestHundredRNRNAKsAreSurvived(t *testing.T) {
	each(t, designs, func(t *testing.T, b *bench) {
		p, counted := b.newPeer(1).aimAtQP(0), b.watch("rx_rnr_naks")
		p.req.RetryCount = 0
		p.connect()
		// Fifty in a row, and then at random. The window is long enough for each to meet a replay.
		var naks *[]time.Duration
		naks = p.refuse(1, func(packet) bool { return len(*naks) < 50 || len(*naks) < 100 && b.rand.IntN(4) != 0 })
		var requests []rig.Request
		for range 80 {
			requests = append(requests, b.post(b.work(rig.Send, 1+b.rand.IntN(1024)))...)
		}
		b.requireSuccess(requests)
		p.requireCarried(requests)
		require.Equal(t, 100, counted())
		b.requireEvents(rig.Requested, rig.Established)
	})
}

func TestRNRWaitIsAtLeastTheCodedTime(t *testing.T) {
	each(t, []design{stream10}, func(t *testing.T, b *bench) {
		p, tap := b.newPeer(1).aimAtQP(0).connect(), b.tapLink()
		var requests []rig.Request
		for _, c := range []struct {
			code    roce.Syndrome
			speedUp int
		}{{1, 1}, {1, 1}, {2, 1}, {5, 1}, {6, 1}, {7, 1}, {12, 1}, {21, 100}, {31, 1000}, {0, 1000}} {
			b.SetSpeedUp(c.speedUp)
			tap.passages = nil
			var naks *[]time.Duration
			naks = p.refuse(c.code, func(packet) bool { return len(*naks) == 0 })
			requests = append(requests, b.postWrites(1)...)
			b.requireSuccess(requests)

			sent := tap.those(passage.isData)
			require.Len(t, sent, 2)
			waited, coded := sent[1].started-(*naks)[0], p.port.Slow((roce.RNRNAK + c.code).RNRDelay())
			require.GreaterOrEqual(t, waited, coded, "code %d", c.code)
			require.Less(t, waited, coded+p.port.Slow(2*rig.Tick)+coded/100+time.Microsecond, "code %d", c.code)
		}
	})
}

func TestRNRNAKDuringTheWaitStartsItAgain(t *testing.T) {
	each(t, presets, func(t *testing.T, b *bench) {
		const nak = roce.RNRNAK + 23 // 31 µs at a speed-up of 1000
		p, tap := b.newPeer(1).aimAtQP(0), b.tapLink()
		p.req.RNRRetryCount, p.autoACK = 1, false
		p.connect()
		b.postWrites(1)
		p.awaitTaken(1)
		p.respond(nak, p.sentPSN(0))
		b.run(20 * time.Microsecond)
		p.respond(nak, p.sentPSN(0))
		arrival := b.Now() + roundTrip/2
		b.until("the replay", soon, func() bool { return len(p.requests()) == 2 })
		require.GreaterOrEqual(t, tap.those(passage.isData)[1].started-arrival, p.port.Slow(nak.RNRDelay()))
		b.requireEvents(rig.Requested, rig.Established)
	})
}

func TestRNRWaitDelaysNoEarlierCompletionAndRunsNoTimer(t *testing.T) {
	each(t, designs, func(t *testing.T, b *bench) {
		p, timeouts := b.newPeer(1).aimAtQP(0).connect(), b.watch("timeouts")
		p.autoACK = false
		p.refuse(0, func(got packet) bool { return got.PSN == p.sentPSN(3) }) // 655 µs at a speed-up of 1000
		requests := b.postWrites(4)
		for range 80 {
			b.post(b.work(rig.Send, 1024))
		}
		b.run(soon / 2)
		require.Len(t, b.pins.Native.Completions(), 3)
		b.requireSuccess(requests[:3])
		require.Zero(t, timeouts())
	})
}

func TestFourthRNRNAKExceedsALimitOfThree(t *testing.T) {
	each(t, designs, func(t *testing.T, b *bench) {
		p := b.newPeer(1).aimAtQP(0)
		p.req.RNRRetryCount = 3
		p.connect()
		refused := map[uint32]int{}
		p.refuse(1, func(got packet) bool {
			refused[got.PSN]++
			return got.PSN == p.sentPSN(2) || refused[got.PSN] <= 3
		})
		requests := b.postWrites(4)
		b.requireStatuses(requests, statusSuccess, statusSuccess, statusRNRRetryExceeded, statusFlushed)
		b.requireFailure(statusRNRRetryExceeded)
		b.run(soon / 4)
		require.Equal(t, 4, refused[p.sentPSN(2)])
		b.requireLatched(statusRNRRetryExceeded, p.sentPSN(2))
	})
}

func TestPSNsWrapWithALossAtTheWrap(t *testing.T) {
	each(t, presets, func(t *testing.T, b *bench) {
		p := b.newPeer(1)
		var all []rig.Request
		for _, lost := range []uint32{roce.PSNMask, 0, 1} {
			p.aimAtQP(0).req.StartingPSN = roce.PSNMask - 2
			p.connect()
			losses := 0
			p.lose = func(got packet) bool {
				if got.isRequest() && got.PSN == lost {
					losses++
					return losses == 1
				}
				return false
			}
			requests := b.post(b.work(rig.Write, 5000), b.work(rig.Send, 2000))
			all = append(all, requests...)
			b.requireSuccess(all)
			p.requireCarried(requests)
			require.Equal(t, 2, losses)
			p.disconnect()
		}
	})
}

func TestACKsAtLineRateAreTakenOrCounted(t *testing.T) {
	each(t, []design{stream100}, func(t *testing.T, b *bench) {
		const n = 400
		b.pins.SetStalls(rig.Stalls{})
		p := b.newPeer(1).aimAtQP(0).connect()
		p.autoACK = false
		requests := b.postWrites(n)
		p.awaitTaken(n)
		taken, overflowed := b.watch("rx_acks"), b.watch("rx_drop_ack_overflow")
		for i := range n {
			p.respond(roce.ACK, p.sentPSN(i))
		}
		b.run(2 * roundTrip)
		require.Equal(t, n, taken()+overflowed())
		require.NotZero(t, overflowed())
		p.respond(roce.ACK, p.sentPSN(n-1))
		b.requireSuccess(requests)
	})
}

// The link is short, so that ACKs, NAKs and RNR NAKs meet packets in every stage of the core.
func TestQPsSurviveAHostileLinkTogether(t *testing.T) {
	each(t, designs, func(t *testing.T, b *bench) {
		native := b.pins.Native
		peers, posted := make([]*peer, native.QPs), make([][]rig.Request, native.QPs)
		for qp := range peers {
			peers[qp] = b.newPeer(byte(1 + qp)).aimAtQP(qp)
			peers[qp].req.MTU = roce.MTU512
			peers[qp].connect().refuse(1, func(packet) bool { return b.rand.IntN(30) == 0 })
		}
		b.Link().SetRoundTrip(200 * time.Nanosecond)
		faults := cosim.Faults{Loss: 0.03, Duplicate: 0.1, Reorder: 0.05, ReorderDelay: 500 * time.Nanosecond}
		b.Link().SetFaults(cosim.ToBoard, faults)
		b.Link().SetFaults(cosim.FromBoard, faults)
		const n = 1000
		for i := range n {
			r := b.work(opcodes[b.rand.IntN(4)], b.rand.IntN(1<<b.rand.IntN(12)))
			r.QP, r.More = i%native.QPs, i < n-native.QPs && b.rand.IntN(2) == 0
			posted[r.QP] = append(posted[r.QP], b.post(r)...)
		}
		// The board's ACKs and echo replies come between its packets, and pauses between all of them.
		neighbour, empty := b.newNeighbour(), peers[0].next(roce.SendOnly, nil)
		for len(native.Completions()) < n {
			peers[0].transmit(empty)
			b.pins.Inject(neighbour.ping(1, b.bytes(b.rand.IntN(64))), false)
			b.pins.SetPause(pauseIf(b.rand.IntN(8) == 0, 8))
			b.run(b.pins.Duration(1 + b.rand.Uint64N(300)))
		}
		done := make([]int, native.QPs)
		for _, c := range native.Completions() {
			require.Equal(t, []any{posted[c.QP][done[c.QP]].ID, uint8(statusSuccess)}, []any{c.ID, c.Status})
			done[c.QP]++
		}
		for qp, p := range peers {
			p.requireCarried(posted[qp])
		}
	})
}

func TestAPacketOnItsWayOutKeepsItsPagesWhenItsQPEnds(t *testing.T) {
	each(t, []design{unusual}, func(t *testing.T, b *bench) {
		var peers [2]*peer
		for qp := range peers {
			peers[qp] = b.newPeer(byte(1 + qp)).aimAtQP(qp)
			peers[qp].req.MTU, peers[qp].autoACK = roce.MTU4096, false
			peers[qp].connect()
		}
		fill := func(qp, packets int) (requests []rig.Request) {
			for range packets {
				r := b.work(rig.Write, 4096)
				r.QP = qp
				requests = append(requests, b.post(r)...)
			}
			b.run(soon / 4)
			return requests
		}
		b.pins.SetStalls(rig.Stalls{TX: 1})
		ending, first := peers[0], fill(0, 1)
		// The pool hands out freed pages last, so both QPs must take all that they can.
		fill(0, int(b.register("buffer_bytes"))/4096)
		ending.respond(roce.NAKAccess, ending.sentPSN(0))
		b.run(soon / 4)
		fill(1, int(b.register("buffer_bytes"))/4096)
		b.pins.SetStalls(rig.Stalls{})
		ending.awaitTaken(1)
		require.True(t, slices.Equal(first[0].Payload, ending.taken[0].Payload), "the packet carries another QP's data")
	})
}
