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
	"github.com/sluice-rdma/sluice/internal/wire"
)

const pageBytes = 256

func TestEveryOpcodeIsCutAtEveryPathMTU(t *testing.T) {
	each(t, designs, func(t *testing.T, b *bench) {
		p := b.newPeer(1)
		var all []rig.Request
		for mtu := roce.MTU256; mtu <= roce.MTU4096; mtu++ {
			p.aimAtQP(0).req.MTU = mtu
			p.connect()
			var requests []rig.Request
			for _, opcode := range opcodes {
				n := mtu.Bytes()
				for _, size := range []int{0, 1, n - 1, n, n + 1, 2 * n, 3*n + b.rand.IntN(n)} {
					requests = append(requests, b.post(b.work(opcode, size))...)
				}
			}
			all = append(all, requests...)
			b.requireSuccess(all)
			p.requireCarried(requests)
			p.disconnect()
		}
	})
}

// Each opcode and the VLAN tag shift the payload and the ICRC to another place in the beat.
func TestEveryAlignmentIsFramedExactly(t *testing.T) {
	t.Parallel()
	for _, vlan := range []uint16{0, 100} {
		t.Run(fmt.Sprint("VLAN", vlan), func(t *testing.T) {
			each(t, designs, func(t *testing.T, b *bench) {
				require.NoError(t, b.Board().SetIdentity(cosim.Identity{VLAN: vlan}))
				p := b.newPeer(1).aimAtQP(0)
				p.req.TrafficClass = 26<<2 | 1
				p.connect()
				var requests []rig.Request
				for size := range b.pins.DataBits/8 + 8 {
					for _, opcode := range opcodes {
						requests = append(requests, b.post(b.work(opcode, size), b.work(opcode, pageBytes-4+size))...)
					}
				}
				b.requireSuccess(requests)
				p.requireCarried(requests)
				want := p.route.Reverse()
				want.TrafficClass, want.SrcPort = 26<<2|ecnCapable, p.taken[0].SrcPort
				for _, got := range p.taken {
					require.Equal(t, want, got.Route)
				}
			})
		})
	}
}

func TestOnlySignaledRequestsCompleteAndMoreSparesACKs(t *testing.T) {
	each(t, presets, func(t *testing.T, b *bench) {
		p := b.newPeer(1).aimAtQP(0).connect()
		var requests []rig.Request
		for i := range 200 {
			r := b.work(rig.Write, 1024)
			r.Signaled, r.More = i == 199 || b.rand.IntN(3) == 0, i != 199
			requests = append(requests, b.post(r)...)
		}
		b.requireSuccess(requests)
		p.requireCarried(requests)
		for i, got := range p.taken {
			require.Equal(t, i%4 == 3, got.AckReq, "an ACK is due every 4096 bytes, and this is packet %d", i)
		}
	})
}

func TestRequestsOnAClosedQPAreFlushed(t *testing.T) {
	each(t, designs, func(t *testing.T, b *bench) {
		unsignaled := b.work(rig.Write, 3000)
		unsignaled.Signaled = false
		requests := b.post(unsignaled, b.work(rig.Send, 0), b.work(rig.Write, 300_000))
		b.awaitCompletions(len(requests))

		p := b.newPeer(1).aimAtQP(0).connect()
		p.autoACK = false
		requests = append(requests, b.post(b.work(rig.Write, 1), unsignaled, b.work(rig.Write, 300_000))...)
		p.awaitTaken(5)
		p.respond(roce.ACK, p.sentPSN(1))
		p.disconnect()
		requests = append(requests, b.postWrites(1)...)
		b.requireStatuses(requests, statusFlushed, statusFlushed, statusFlushed, statusSuccess, statusFlushed, statusFlushed, statusFlushed)
		require.IsType(t, &roce.DREP{}, p.seen[len(p.seen)-1].message, "nothing follows the DREP")
	})
}

func TestBadWorkRequestFailsTheConnection(t *testing.T) {
	t.Parallel()
	for name, bad := range map[string]rig.Request{"opcode": {Opcode: 4, Length: 5000, ID: 1}, "length": {Length: 1<<31 + 1, ID: 2}} {
		t.Run(name, func(t *testing.T) {
			each(t, presets, func(t *testing.T, b *bench) {
				p := b.newPeer(1).aimAtQP(0).connect()
				requests := b.post(bad, b.work(rig.Send, 100))
				b.requireStatuses(requests, statusLocalError, statusFlushed)
				b.requireFailure(statusLocalError)
				awaitCM[*roce.DREQ](p)
				require.Empty(t, p.requests())

				p.aimAtQP(0).connect()
				next := b.postWrites(1)
				b.requireStatuses(append(requests, next...), statusLocalError, statusFlushed, statusSuccess)
				p.requireCarried(next)
			})
		})
	}
}

func TestLongestMessageIsAccepted(t *testing.T) {
	each(t, []design{stream100}, func(t *testing.T, b *bench) {
		p := b.newPeer(1).aimAtQP(0).connect()
		b.post(rig.Request{Length: 1 << 31, Payload: b.bytes(2048)})
		p.awaitTaken(2)
		require.Equal(t, []any{roce.WriteFirst, uint32(1 << 31), roce.WriteMiddle}, []any{p.taken[0].Opcode, p.taken[0].RETH.Length, p.taken[1].Opcode})
	})
}

// fillSpace posts requests to a QP, each as large as one page, until it shows no more space.
func (b *bench) fillSpace(qp int) (requests []rig.Request) {
	for range b.pins.Native.Space(qp) / pageBytes {
		r := b.work(rig.Write, b.rand.IntN(pageBytes+1))
		r.QP = qp
		requests = append(requests, b.post(r)...)
	}
	b.until("the space is used", soon, func() bool { return b.pins.Native.Space(qp) == 0 })
	return requests
}

func TestSpaceIsWhatCanBePostedWithoutWaiting(t *testing.T) {
	each(t, designs, func(t *testing.T, b *bench) {
		p := b.newPeer(1).aimAtQP(0).connect()
		p.autoACK = false
		native := b.pins.Native
		empty := native.Space(0)
		require.Greater(t, empty, int(b.register("buffer_bytes"))/4)

		requests := b.post(b.work(rig.Send, 0), b.work(rig.Write, pageBytes+1), b.work(rig.Write, 2049))
		p.awaitTaken(5)
		require.Equal(t, empty-(1+2+9)*pageBytes, native.Space(0))
		requests = append(requests, b.fillSpace(0)...)
		p.awaitTaken(len(p.packetsFor(requests)))

		requests = append(requests, b.postWrites(3)...)
		b.run(2 * roundTrip)
		require.Len(t, p.taken, len(p.packetsFor(requests))-3, "what does not fit waits")
		p.autoACK = true
		p.respond(roce.ACK, psnAfter(p.expected, -1))
		b.requireSuccess(requests)
		p.requireCarried(requests)
		b.run(time.Microsecond)
		require.Equal(t, empty, native.Space(0))
	})
}

func TestStalledQPDoesNotSlowAStream(t *testing.T) {
	each(t, presets, func(t *testing.T, b *bench) {
		b.pins.SetStalls(rig.Stalls{})
		stalled := b.newPeer(1).aimAtQP(0).connect()
		stalled.autoACK = false
		b.fillSpace(0)
		b.postWrites(1)
		stalled.respond(roce.RNRNAK, stalled.sentPSN(0)) // 655 µs at a speed-up of 1000

		const packets = 128
		p := b.newPeer(2).aimAtStream(0, oneSlot)
		p.req.MTU = roce.MTU4096
		p.connect().lend(wire.Loan{Size: packets * 4096})
		b.Board().Sensor(0).SetStallable(true)
		b.Board().Sensor(0).Queue(cosim.Frame{Data: b.bytes(packets * 4096)})
		p.awaitTaken(1 + packets)
		rate := (packets - 1) * 4096 * 8 / (p.taken[packets].at - p.taken[1].at).Seconds()
		require.Greater(t, rate, 0.95*b.pins.LineRate)
		require.Empty(t, b.pins.Native.Completions())
	})
}

func TestStalledQPDoesNotBlockTheUsersOther(t *testing.T) {
	each(t, []design{unusual}, func(t *testing.T, b *bench) {
		stalled, p := b.newPeer(1).aimAtQP(1).connect(), b.newPeer(2).aimAtQP(0).connect()
		stalled.autoACK = false
		b.fillSpace(1)
		requests := b.post(b.work(rig.Write, 50_000), b.work(rig.SendWithImmediate, 9))
		b.requireSuccess(requests)
		p.requireCarried(requests)
	})
}

// Connections end at any moment and in every way, while the link loses, repeats and reorders.
func TestConnectionsThatEndAnyhowLeakNoPagesAndMixNoData(t *testing.T) {
	each(t, designs, func(t *testing.T, b *bench) {
		native, p := b.pins.Native, b.newPeer(1)
		b.run(time.Microsecond)
		empty, qpns := native.Space(0), map[uint32]bool{}
		setFaults := func(f cosim.Faults) {
			b.Link().SetFaults(cosim.ToBoard, f)
			b.Link().SetFaults(cosim.FromBoard, f)
		}
		for round := range 40 {
			qp := round % native.QPs
			p.aimAtQP(qp).req.MTU = roce.MTU256 + roce.MTU(b.rand.IntN(5))
			p.connect()
			require.False(t, qpns[p.rep.QPN], "QP number %#x again", p.rep.QPN)
			qpns[p.rep.QPN] = true

			setFaults(cosim.Faults{Loss: 0.05, Duplicate: 0.05, Reorder: 0.05})
			before := len(native.Completions())
			var requests []rig.Request
			for range 30 {
				r := b.work(opcodes[b.rand.IntN(4)], b.rand.IntN(1<<b.rand.IntN(14)))
				r.QP = qp
				requests = append(requests, b.post(r)...)
			}
			b.run(time.Duration(b.rand.Int64N(int64(6 * roundTrip))))
			setFaults(cosim.Faults{})
			switch round % 4 {
			case 0:
				p.sendCM(p.dreq())
			case 1:
				p.sendCM(&roce.REJ{LocalID: p.req.LocalID, RemoteID: p.rep.LocalID})
			case 2:
				p.respond(roce.NAKAccess, p.expected) // which may be stale by now
				fallthrough
			default:
				native.Command(rig.Disconnect, qp, nil)
			}
			completions := b.awaitCompletions(before + len(requests))[before:]
			b.run(2 * roundTrip)
			require.Len(t, native.Events(), 3*(round+1))
			require.Equal(t, empty, native.Space(qp))

			p.requireStartOf(p.packetsFor(requests))
			succeeded := slices.IndexFunc(completions, func(c rig.Completion) bool { return c.Status != statusSuccess })
			if succeeded < 0 {
				succeeded = len(requests)
			}
			require.LessOrEqual(t, len(p.packetsFor(requests[:succeeded])), len(p.taken), "a success that never arrived")
			for i, c := range completions {
				require.Equal(t, requests[i].ID, c.ID)
				require.True(t, i <= succeeded || c.Status == statusFlushed, "completion %d has status %d", i, c.Status)
			}
			p.forget()
		}
	})
}
