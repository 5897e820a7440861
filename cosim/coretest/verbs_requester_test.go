package coretest

import (
	"encoding/binary"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/internal/rig"
)

// from returns a signaled request whose local bytes are an area's.
func (b *bench) from(opcode rig.Opcode, a *area) rig.Request {
	r := b.work(opcode, 0)
	r.Memory, r.LocalAddress, r.Length = true, a.address, uint32(len(a.want))
	return r
}

func (b *bench) areas(n, size int) (all []*area) {
	for i := range n {
		all = append(all, b.newArea(rig.MemoryCarry-6000+uint64(i*(size+8192)), size))
	}
	return all
}

// expectRead checks the board's next packet, and returns its PSN.
func (p *peer) expectRead(r rig.Request, offset, length int) uint32 {
	p.b.t.Helper()
	got := p.expect(1)[0]
	require.Equal(p.b.t, []any{roce.ReadRequest, roce.RETH{Address: r.Address + uint64(offset), RKey: r.RKey, Length: uint32(length)}},
		[]any{got.Opcode, got.RETH})
	return got.PSN
}

func TestPayloadComesFromMemoryOrTheStreamInTheOrderPosted(t *testing.T) {
	each(t, full, func(_ *testing.T, b *bench) {
		p := b.verbsPeer(0)
		p.autoACK = true
		var requests []rig.Request
		for i, size := range append(awkwardSizes, awkwardSizes...) {
			a := b.newArea(rig.MemoryCarry-6000+uint64(i)<<14, size)
			r := b.from(opcodes[b.rand.IntN(4)], a)
			if r.Signaled = i%3 != 0; b.rand.IntN(3) == 0 {
				r.Memory, r.Payload = false, a.want
			}
			b.post(r)
			r.Payload = a.want
			requests = append(requests, r)
		}
		b.requireSuccess(requests)
		p.requireCarried(requests)
	})
}

func TestREADsAndAtomicsPutTheirResultsInMemoryOrOnTheStream(t *testing.T) {
	each(t, full, func(t *testing.T, b *bench) {
		p := b.verbsPeer(0, func(req *roce.REQ) { req.StartingPSN = roce.PSNMask - 20 })
		var requests []rig.Request
		streamed := 0
		finish := func(r rig.Request, a *area, result []byte) {
			requests = append(requests, r)
			b.requireSuccess(requests)
			if r.Memory {
				copy(a.want, result)
			} else {
				streamed++
				got := b.awaitReceives(streamed)[streamed-1]
				require.Equal(t, []any{true, string(result)}, []any{got.Read, string(got.Data)})
			}
			a.require()
			p.forget()
		}
		for _, toMemory := range []bool{true, false} {
			for _, size := range append(awkwardSizes, 16*packetBytes, 16*packetBytes+1) {
				a, data := b.areas(1, size)[0], b.bytes(size)
				r := b.from(rig.Read, a)
				r.Memory = toMemory
				b.post(r)
				var response []roce.Packet
				for at := 0; at == 0 || at < size; at += 16 * packetBytes {
					part := data[at:min(size, at+16*packetBytes)]
					response = append(response, p.responseTo(p.expectRead(r, at, len(part)), part)...)
				}
				p.transmitAll(response...)
				finish(r, a, data)
			}
			for _, opcode := range []rig.Opcode{rig.CompareSwap, rig.FetchAdd} {
				a, old := b.areas(1, 8)[0], b.rand.Uint64()
				r := b.from(opcode, a)
				r.Memory, r.Compare, r.Swap = toMemory, b.rand.Uint64(), b.rand.Uint64()
				b.post(r)
				got := p.expect(1)[0]
				want := []any{roce.CompareSwap, roce.AtomicETH{Address: r.Address, RKey: r.RKey, SwapOrAdd: r.Swap, Compare: r.Compare}}
				if opcode == rig.FetchAdd {
					want = []any{roce.FetchAdd, roce.AtomicETH{Address: r.Address, RKey: r.RKey, SwapOrAdd: r.Swap}}
				}
				require.Equal(t, want, []any{got.Opcode, got.AtomicETH})
				answer := p.route.Packet(roce.AtomicAcknowledge, p.rep.QPN, got.PSN)
				answer.AETH.Syndrome, answer.AtomicAck = roce.ACK, old
				p.transmit(answer)
				finish(r, a, binary.LittleEndian.AppendUint64(nil, old))
			}
		}
	})
}

func TestALostResponseIsAskedForAgainAtOnce(t *testing.T) {
	each(t, full, func(t *testing.T, b *bench) {
		for qp, evidence := range []string{"a later packet", "a later READ", "an ACK"} {
			p, a, data := b.verbsPeer(qp), b.areas(2, 3*packetBytes), b.bytes(3*packetBytes)
			first, second := b.from(rig.Read, a[0]), b.from(rig.Read, a[1])
			first.QP, second.QP = qp, qp
			b.post(first, second)
			psn := p.expectRead(first, 0, len(data))
			one, two := p.responseTo(psn, data), p.responseTo(p.expectRead(second, 0, len(data)), data)
			p.transmit(one[0])
			switch evidence {
			case "a later packet":
				p.transmitAll(one[2], two[0], two[1])
			case "a later READ":
				p.transmitAll(two...)
			default:
				p.respond(roce.ACK, two[2].PSN)
				p.respond(roce.ACK, one[2].PSN)
			}
			require.Equal(t, psn, p.expectRead(first, 0, len(data)), evidence)
			p.expectRead(second, 0, len(data))
			require.Len(t, b.pins.Native.Completions(), 2*qp)

			one[0].Payload = b.bytes(packetBytes) // it has been taken, and is not written twice
			p.transmitAll(append(one, two...)...)
			b.awaitCompletions(2*qp + 2)
			for _, each := range a {
				copy(each.want, data)
				each.require()
			}
			p.expectSilence()
		}
		require.Zero(t, b.register("timeouts"))
	})
}

func TestREADsKeepToTheAgreedDepthAndAFenceWaitsForThem(t *testing.T) {
	each(t, full, func(t *testing.T, b *bench) {
		p, a := b.verbsPeer(0, func(req *roce.REQ) { req.ResponderResources = 2 }), b.areas(3, 100)
		fenced := b.from(rig.Write, a[2])
		fenced.Fence = true
		requests := b.post(b.from(rig.Read, a[0]), b.from(rig.Read, a[1]), b.from(rig.Read, a[2]), fenced)
		copy(a[2].want, b.bytes(100))
		for _, n := range []int{2, 3} {
			b.run(3 * roundTrip)
			for _, got := range p.requests() {
				require.Equal(t, roce.ReadRequest, got.Opcode)
			}
			require.Len(t, p.taken, n)
			p.transmitAll(p.responseTo(p.taken[n-2].PSN, a[n-2].want)...)
		}
		p.transmitAll(p.responseTo(p.taken[2].PSN, a[2].want)...)
		p.awaitTaken(4)
		require.Equal(t, a[2].want, p.taken[3].Payload)
		p.respond(roce.ACK, p.taken[3].PSN)
		b.requireSuccess(requests)
	})
}

func TestABadRequestFailsInItsTurnAndIsNeverSent(t *testing.T) {
	each(t, full, func(t *testing.T, b *bench) {
		a := b.areas(2, 12*packetBytes)
		good, faulty := a[0], a[1]
		b.pins.Memory.SetFaulty(faulty.address+2*packetBytes+512, 1)
		changed := func(opcode rig.Opcode, length uint32, memory bool) rig.Request {
			r := b.from(opcode, good)
			r.Length, r.Memory = length, memory
			return r
		}
		cases := []struct {
			request rig.Request
			status  uint8
			packets int
			reads   uint8
		}{
			{changed(7, 8, true), statusLocalError, 0, 16},
			{changed(15, 8, false), statusLocalError, 0, 16},
			{changed(rig.Write, 1<<31+1, false), statusLocalError, 0, 16},
			{changed(rig.Read, 1<<31+1, true), statusLocalError, 0, 16},
			{changed(rig.FetchAdd, 4, true), statusLocalError, 0, 16},
			{changed(rig.Read, 8, true), statusLocalError, 0, 0},
			{b.from(rig.Send, faulty), statusProtection, 2, 16},
		}
		var requests []rig.Request
		var statuses []uint8
		for i, c := range cases {
			p := b.verbsPeer(0, func(req *roce.REQ) { req.ResponderResources = c.reads })
			p.autoACK, c.request.Signaled = true, false
			requests = append(requests, b.post(b.from(rig.Write, good), c.request, b.work(rig.Send, 3000), b.from(rig.Read, good))...)
			statuses = append(statuses, statusSuccess, c.status, statusFlushed, statusFlushed)
			b.requireStatuses(requests, statuses...)
			require.EqualValues(t, c.status, b.awaitClosed(0, i+1))
			require.Len(t, p.taken, 12+c.packets)
		}
		good.require()
	})
}

func TestARequestThatItsTransportLacksFailsAndLeavesThePayloadInStep(t *testing.T) {
	each(t, full, func(t *testing.T, b *bench) {
		native, s, a := b.pins.Native, b.newServer(1), b.areas(1, 8)[0]
		s.autoACK = false
		for _, c := range []struct {
			transport rig.Transport
			request   rig.Request
		}{
			{rig.UC, b.from(rig.Read, a)},
			{rig.UC, b.from(rig.FetchAdd, a)},
			{rig.UD, b.from(rig.Read, a)},
			{rig.UD, b.work(rig.Write, 100)},
			{rig.UD, b.work(rig.Send, packetBytes+1)},
		} {
			native.Create(0, c.transport)
			native.Pair(0, s.path)
			b.takeEvents(rig.Created, rig.Established)
			good := b.work(rig.Send, packetBytes).To(s.route.SrcIP, s.mac(), s.path.PeerQP, 1)
			b.requireStatuses(b.post(good, c.request, good), statusSuccess, statusLocalError, statusFlushed)
			b.requireClosing(statusLocalError<<8 | byTransport)
			require.Equal(t, good.Payload, s.expect(1)[0].Payload)
			s.expectSilence()
		}
	})
}

func TestAREADFailsWithItsOwnStatus(t *testing.T) {
	each(t, full, func(t *testing.T, b *bench) {
		a, data := b.areas(1, 3*packetBytes)[0], b.bytes(3*packetBytes)
		copy(data, a.want)
		var requests []rig.Request
		var statuses []uint8
		for i, status := range []uint8{statusAccess, statusBadResponse, statusBadResponse, statusProtection} {
			p := b.verbsPeer(0)
			requests = append(requests, b.post(b.work(rig.Write, 8), b.from(rig.Read, a), b.work(rig.Write, 8))...)
			statuses = append(statuses, statusSuccess, status, statusFlushed)
			response := p.responseTo(p.expect(3)[1].PSN, data)
			switch i {
			case 0:
				response[1] = p.response(roce.NAKAccess, response[1].PSN)
			case 1:
				response[2].Payload = append(response[2].Payload[:packetBytes:packetBytes], 1)
			case 2:
				response[0].Opcode, response[0].Payload = roce.AtomicAcknowledge, nil
			default:
				b.pins.Memory.SetFaulty(a.address+packetBytes+512, 1)
			}
			p.transmitAll(response...)
			b.requireStatuses(requests, statuses...)
			require.EqualValues(t, status, b.awaitClosed(0, i+1))
		}
		a.require()
	})
}

func TestADeadPeersQPOnlyProbesAndHoldsUpNoOther(t *testing.T) {
	each(t, full, func(t *testing.T, b *bench) {
		dead, alive, a := b.verbsPeer(0), b.verbsPeer(1), b.areas(1, 50*packetBytes)[0]
		alive.autoACK = true
		huge := b.from(rig.Write, a)
		huge.Length = 1 << 31
		b.post(huge)
		b.run(300 * time.Microsecond)
		dead.forget()
		r := b.from(rig.Write, a)
		r.QP = 1
		b.requireSuccess(b.post(r, r))
		b.run(200 * time.Microsecond)
		require.LessOrEqual(t, len(dead.seen), 12)

		b.pins.Native.Command(rig.Disconnect, 0, nil)
		require.EqualValues(t, statusFlushed, b.awaitCompletions(3)[2].Status)
	})
}
