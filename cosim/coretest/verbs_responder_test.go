package coretest

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/cosim"
	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/internal/rig"
)

func TestWRITEsAndREADsOfEveryLengthAndAlignmentAreExact(t *testing.T) {
	each(t, full, func(t *testing.T, b *bench) {
		r := b.newRegion(0, 20000)
		for qp, mtu := range []roce.MTU{roce.MTU256, roce.MTU1024, roce.MTU4096} {
			require.NoError(t, b.Board().SetIdentity(cosim.Identity{VLAN: uint16(qp)}))
			p := b.verbsPeer(qp, func(req *roce.REQ) { req.MTU, req.StartingPSN = mtu, roce.PSNMask-12 })
			for _, size := range append(awkwardSizes, 4096, 8193) {
				offset, data := b.rand.IntN(len(r.want)-size+1), b.bytes(size)
				copy(r.want[offset:], data)
				write := p.writeOf(r.at(offset, size), data)
				write[len(write)-1].AckReq = false
				read := p.readOf(r.at(offset, size))
				p.transmitAll(append(write, read)...)
				p.expectData(read.PSN, data)
				r.require()
			}
		}
	})
}

func TestAWRITEIsAcknowledgedOnlyOnceMemoryHasIt(t *testing.T) {
	each(t, full, func(_ *testing.T, b *bench) {
		p, r := b.verbsPeer(0), b.newRegion(0, 100)
		b.pins.Memory.SetLatency(100, 5000)
		copy(r.want, b.bytes(100))
		write := p.writeOf(r.at(0, 100), r.want)
		p.transmitAll(write...)
		p.expectSilence()
		p.expectAnswer(roce.ACK, write[0].PSN)
		r.require()
	})
}

func TestASENDOnTheStreamEndsOnlyOnceEarlierWRITEsHaveLanded(t *testing.T) {
	each(t, full, func(_ *testing.T, b *bench) {
		p, r := b.verbsPeer(0), b.newRegion(0, 100)
		b.pins.Memory.SetLatency(100, 5000)
		b.pins.Native.SetRecvPosted(0, true)
		copy(r.want, b.bytes(100))
		p.transmitAll(p.writeOf(r.at(0, 100), r.want)...)
		p.send([]byte("done"))
		b.awaitReceives(1)
		r.require()
	})
}

func TestAQPThatOfferedNoREADsServesNoneAsADuplicate(t *testing.T) {
	each(t, full, func(_ *testing.T, b *bench) {
		p, r := b.verbsPeer(0, func(req *roce.REQ) { req.InitiatorDepth = 0 }), b.newRegion(0, 100)
		p.psn = psnAfter(p.psn, -5)
		p.transmit(p.readOf(r.at(0, 100)))
		p.expectSilence()
	})
}

func TestReceivesGoToBuffersThenToTheStreamThenGetAnRNRNAK(t *testing.T) {
	each(t, full, func(t *testing.T, b *bench) {
		p, r, native := b.verbsPeer(0), b.newRegion(0, 8000), b.pins.Native
		count := 0
		deliver := func(request rig.Request) rig.Arrival {
			packets := p.packetsOf(request)
			p.transmitAll(packets...)
			p.expectAnswer(roce.ACK, packets[len(packets)-1].PSN)
			count++
			got := b.awaitArrivals(count)[count-1]
			immediate := request.Opcode != rig.Send
			require.Equal(t, []any{uint8(0), len(request.Payload), request.Opcode == rig.WriteWithImmediate, request.Solicited, immediate},
				[]any{got.Status, int(got.Length), got.Written, got.Solicited, got.HasImmediate})
			require.True(t, !immediate || got.Immediate == request.Immediate)
			return got
		}

		native.SetRecvPosted(0, true)
		for i, size := range awkwardSizes {
			buffer, send := b.newArea(rig.MemoryBase+8192, size+i%2), b.work(rig.Send+rig.Opcode(i%2), size)
			b.postReceive(0, 100, buffer)
			b.postReceive(0, 200, buffer)
			copy(buffer.want, send.Payload)
			require.EqualValues(t, 100, deliver(send).ID)

			write := b.work(rig.WriteWithImmediate, size)
			write.Address, write.RKey = r.Start, r.Key
			copy(r.want, write.Payload)
			require.EqualValues(t, 200, deliver(write).ID)
			require.Zero(t, deliver(write).ID)
			buffer.require()
			r.require()

			require.Zero(t, deliver(send).ID)
			got := b.awaitReceives(i + 1)[i]
			require.Equal(t, []any{string(send.Payload), i%2 == 1, false}, []any{string(got.Data), got.HasImmediate, got.Read})
		}

		native.SetRecvPosted(0, false)
		send := p.packetsOf(b.work(rig.Send, 2*packetBytes))
		p.transmitAll(send...)
		p.expectAnswer(roce.RNRNAK+12, send[0].PSN)
		p.expectSilence()
	})
}

func TestAtomicsRunOnceAndTheirDuplicatesAreAnswered(t *testing.T) {
	each(t, full, func(t *testing.T, b *bench) {
		p, r := b.verbsPeer(0), b.newRegion(0, 64)
		var sent []roce.Packet
		var results []uint64
		for i := range 40 {
			offset, operand := 8*b.rand.IntN(8), b.rand.Uint64()
			old := r.word(offset)
			switch i % 3 {
			case 0:
				sent = append(sent, p.atomicOf(roce.FetchAdd, r.at(offset, 8), operand, old))
				r.setWord(offset, old+operand)
			case 1:
				sent = append(sent, p.atomicOf(roce.CompareSwap, r.at(offset, 8), operand, old))
				r.setWord(offset, operand)
			default:
				sent = append(sent, p.atomicOf(roce.CompareSwap, r.at(offset, 8), operand, old^1<<b.rand.IntN(64)))
			}
			results = append(results, old)
		}
		p.transmitAll(sent...)
		for i, request := range sent {
			p.expectOldValue(request.PSN, results[i])
		}

		p.transmitAll(sent...)
		for i := len(sent) - 16; i < len(sent); i++ {
			p.expectOldValue(sent[i].PSN, results[i])
		}
		p.expectSilence()
		r.require()
		require.EqualValues(t, len(sent), b.register("rx_atomics"))
	})
}

func TestResponsesKeepTheirOrderAndDuplicateREADsAreServedAgain(t *testing.T) {
	each(t, full, func(_ *testing.T, b *bench) {
		p, r := b.verbsPeer(0), b.newRegion(0, 40*packetBytes)
		first := p.writeOf(r.at(0, 8), r.want[:8])[0]
		p.transmit(first)
		p.expectAnswer(roce.ACK, first.PSN)

		long, add := p.readOf(r.at(8, 30*packetBytes)), p.atomicOf(roce.FetchAdd, r.at(0, 8), 0, 0)
		write := p.writeOf(r.at(0, 8), r.want[:8])[0]
		p.transmitAll(long, add, write)
		p.expectData(long.PSN, r.want[8:][:30*packetBytes])
		p.expectOldValue(add.PSN, r.word(0))
		p.expectAnswer(roce.ACK, write.PSN)

		// Linux takes up a READ where it stopped.
		last := p.readOf(r.at(0, 100))
		rest := long
		rest.PSN, rest.RETH = psnAfter(long.PSN, 28), r.at(8+28*packetBytes, 2*packetBytes)
		p.transmit(last)
		p.expectData(last.PSN, r.want[:100])
		p.transmitAll(rest, add, write)
		p.expectData(rest.PSN, r.want[8+28*packetBytes:][:2*packetBytes])
		p.expectOldValue(add.PSN, r.word(0))
		p.expectAnswer(roce.ACK, write.PSN) // and not the last READ's PSN

		tooFar := last
		tooFar.RETH.Length = packetBytes + 1
		p.transmit(tooFar)
		p.expectSilence()

		gap := p.psn
		p.psn = psnAfter(gap, 1)
		p.transmitAll(p.readOf(r.at(0, 1)), p.readOf(r.at(0, 1)))
		p.expectAnswer(roce.NAKSequence, gap)
		p.expectSilence()
	})
}

func TestADuplicateREADReplacesTheResponsesThatWait(t *testing.T) {
	each(t, full, func(t *testing.T, b *bench) {
		p, r := b.verbsPeer(0), b.newRegion(0, 200*packetBytes)
		read := p.readOf(r.at(0, len(r.want)))
		rest := read
		rest.PSN, rest.RETH = psnAfter(read.PSN, 199), r.at(199*packetBytes, packetBytes)
		p.transmitAll(read, rest)
		b.until("the rest comes", soon, func() bool { return len(p.seen) > 0 && p.seen[len(p.seen)-1].PSN == rest.PSN })
		require.Less(t, len(p.seen), 20)
	})
}

func TestBadRequestsGetLinuxsNAKAndTouchNothing(t *testing.T) {
	each(t, full, func(t *testing.T, b *bench) {
		const size = 4 * packetBytes
		other, r := b.verbsPeer(1), b.newRegion(0, size)
		only := func(entry uint32, rights rig.Rights) region {
			return b.newRegion(entry, size, func(r *rig.Region) { r.Access = rig.AllowAll &^ rights })
		}
		noWrite, noRead, noAtomic := only(1, rig.AllowWrite), only(2, rig.AllowRead), only(3, rig.AllowAtomic)
		foreign := b.newRegion(4, size, func(r *rig.Region) { r.Domain = 1 })
		top := b.newRegion(5, size, func(r *rig.Region) { r.Start = math.MaxUint64 - 7 })
		removed := only(6, rig.AllowAll)
		wrongKey := r.at(0, 8)
		wrongKey.RKey ^= 1 << 31

		var p *peer
		write := func(to roce.RETH) func() []roce.Packet {
			return func() []roce.Packet { return p.writeOf(to, b.bytes(int(to.Length)))[:1] }
		}
		read := func(from roce.RETH) func() []roce.Packet {
			return func() []roce.Packet { return []roce.Packet{p.readOf(from)} }
		}
		add := func(at roce.RETH) func() []roce.Packet {
			return func() []roce.Packet { return []roce.Packet{p.atomicOf(roce.FetchAdd, at, 1, 0)} }
		}
		// Each packet writes what is there already, but the last.
		raw := func(length int, packets ...any) func() (all []roce.Packet) {
			return func() (all []roce.Packet) {
				for i := 0; i < len(packets); i += 2 {
					payload := b.bytes(packets[i+1].(int))
					if i+2 < len(packets) {
						payload = r.want[:len(payload)]
					}
					packet := p.next(packets[i].(roce.Opcode), payload)
					packet.RETH, packet.AtomicETH = r.at(0, length), roce.AtomicETH{Address: r.Start, RKey: r.Key, SwapOrAdd: 1}
					all = append(all, packet)
				}
				return all
			}
		}
		cases := []struct {
			name    string
			nak     roce.Syndrome
			packets func() []roce.Packet
		}{
			{"wrong rkey", roce.NAKAccess, write(wrongKey)},
			{"wrong rkey in a READ", roce.NAKAccess, read(wrongKey)},
			{"wrong rkey in an atomic", roce.NAKAccess, add(wrongKey)},
			{"before the start", roce.NAKAccess, write(r.at(-1, 8))},
			{"past the end", roce.NAKAccess, write(r.at(size-7, 8))},
			{"a later packet past the end", roce.NAKAccess, write(r.at(1, size))},
			{"READ past the end", roce.NAKAccess, read(r.at(1, size))},
			{"atomic past the end", roce.NAKAccess, add(r.at(size, 8))},
			{"wraps", roce.NAKAccess, write(top.at(0, 9))},
			{"has wrapped", roce.NAKAccess, write(top.at(8, 1))},
			{"no right to write", roce.NAKAccess, write(noWrite.at(0, 8))},
			{"no right to read", roce.NAKAccess, read(noRead.at(0, 8))},
			{"no right to atomics", roce.NAKAccess, add(noAtomic.at(0, 8))},
			{"another domain", roce.NAKAccess, write(foreign.at(0, 8))},
			{"removed", roce.NAKAccess, read(removed.at(0, 8))},
			{"misaligned atomic", roce.NAKInvalidRequest, add(r.at(4, 8))},
			{"Middle with no First", roce.NAKInvalidRequest, raw(size, roce.WriteMiddle, packetBytes)},
			{"First twice", roce.NAKInvalidRequest, raw(size, roce.WriteFirst, packetBytes, roce.WriteFirst, packetBytes)},
			{"SEND in a WRITE", roce.NAKInvalidRequest, raw(size, roce.WriteFirst, packetBytes, roce.SendLast, 8)},
			{"READ in a WRITE", roce.NAKInvalidRequest, raw(size, roce.WriteFirst, packetBytes, roce.ReadRequest, 0)},
			{"unknown opcode", roce.NAKInvalidRequest, raw(0, roce.Opcode(0x17), 8)},
			{"short First", roce.NAKInvalidRequest, raw(size, roce.WriteFirst, packetBytes-4)},
			{"past the MTU", roce.NAKInvalidRequest, raw(packetBytes+4, roce.WriteOnly, packetBytes+4)},
			{"longer than its RETH", roce.NAKInvalidRequest, raw(8, roce.WriteOnly, 9)},
			{"longer than an empty RETH", roce.NAKInvalidRequest, raw(0, roce.WriteOnly, 8)},
			{"shorter than its RETH", roce.NAKInvalidRequest, raw(8, roce.WriteOnly, 7)},
			{"First with nothing to follow", roce.NAKInvalidRequest, raw(packetBytes, roce.WriteFirst, packetBytes)},
			{"early Last", roce.NAKInvalidRequest, raw(size, roce.WriteFirst, packetBytes, roce.WriteLast, packetBytes)},
			{"READ with payload", roce.NAKInvalidRequest, raw(8, roce.ReadRequest, 8)},
			{"atomic with payload", roce.NAKInvalidRequest, raw(8, roce.FetchAdd, 8)},
			{"READ past 2 GiB", roce.NAKInvalidRequest, raw(1<<31+1, roce.ReadRequest, 0)},
		}
		refused := 0
		for i, c := range cases {
			t.Log(c.name)
			p = b.verbsPeer(0)
			packets := c.packets()
			p.transmitAll(append(packets, p.writeOf(r.at(0, 8), b.bytes(8))...)...)
			p.expectAnswer(c.nak, packets[len(packets)-1].PSN)
			want := statusInvalidRequest
			if c.nak == roce.NAKAccess {
				want, refused = statusAccess, refused+1
			}
			require.EqualValues(t, want, b.awaitClosed(0, i+1))
		}
		require.EqualValues(t, refused, b.register("access_errors"))
		for _, each := range []region{r, noWrite, noRead, noAtomic, foreign, top, removed} {
			each.require()
			empty := other.readOf(each.at(size+1, 0)) // which needs no region
			other.transmit(empty)
			other.expectData(empty.PSN, nil)
		}
		edge := other.readOf(top.at(0, 8))
		other.transmit(edge)
		other.expectData(edge.PSN, top.want[:8])
	})
}

func TestAFatalNAKWaitsBehindAFullDepthOfREADs(t *testing.T) {
	each(t, full, func(_ *testing.T, b *bench) {
		p, r := b.verbsPeer(0), b.newRegion(0, 32*packetBytes)
		var sent []roce.Packet
		for range 16 {
			sent = append(sent, p.readOf(r.at(0, len(r.want))))
		}
		bad := p.writeOf(r.at(-1, 8), b.bytes(8))[0]
		p.transmitAll(append(sent, bad)...)
		for _, read := range sent {
			p.expectData(read.PSN, r.want)
		}
		p.expectAnswer(roce.NAKAccess, bad.PSN)
	})
}

func TestNoAtomicOrSENDFollowsAWRITEThatMemoryFailed(t *testing.T) {
	each(t, full, func(_ *testing.T, b *bench) {
		p, r := b.verbsPeer(0), b.newRegion(0, packetBytes)
		b.pins.Memory.SetFaulty(r.address+512, 1)
		write := p.writeOf(r.at(512, 1), b.bytes(1))[0]
		b.pins.Native.SetRecvPosted(0, true)
		p.transmitAll(write, p.next(roce.SendOnly, []byte("done")), p.atomicOf(roce.FetchAdd, r.at(0, 8), 1, 0))
		p.expectAnswer(roce.NAKAccess, write.PSN)
		p.expectSilence()
		r.require()
		b.requireReceived()
	})
}

func TestASENDLongerThanItsBufferFailsItAndFlushesTheRest(t *testing.T) {
	each(t, full, func(t *testing.T, b *bench) {
		p, buffer, send := b.verbsPeer(0), b.newArea(rig.MemoryBase+8192, packetBytes+9), b.work(rig.Send, packetBytes+10)
		b.postReceive(0, 1, buffer)
		b.postReceive(0, 2, buffer)
		packets := p.packetsOf(send)
		p.transmitAll(packets...)
		p.expectAnswer(roce.NAKInvalidRequest, packets[1].PSN)
		require.EqualValues(t, statusLength, b.awaitClosed(0, 1))
		b.postReceive(0, 3, buffer)
		for i, got := range b.awaitArrivals(3) {
			require.Equal(t, []any{uint16(i + 1), []uint8{statusLength, statusFlushed, statusFlushed}[i]}, []any{got.ID, got.Status})
		}
		copy(buffer.want, send.Payload[:packetBytes])
		buffer.require()
	})
}

func TestAnErrorOfMemoryFailsOnlyThatQP(t *testing.T) {
	each(t, full, func(t *testing.T, b *bench) {
		other, r := b.verbsPeer(1), b.newRegion(0, 4*packetBytes)
		b.pins.Memory.SetFaulty(r.address+packetBytes+512, 1)
		for i := range 4 {
			p, nak, data := b.verbsPeer(0), roce.NAKAccess, r.want[:3*packetBytes]
			failing := psnAfter(p.psn, 1)
			switch i {
			case 0:
				p.transmitAll(p.writeOf(r.at(0, len(data)), data)...)
			case 1:
				p.transmit(p.readOf(r.at(0, len(data))))
				require.Equal(t, roce.ReadResponseFirst, p.expect(1)[0].Opcode)
			case 2:
				failing = p.psn
				p.transmit(p.atomicOf(roce.FetchAdd, r.at(packetBytes+512, 8), 1, 0))
			default:
				nak = roce.NAKOperation
				b.postReceive(0, 1, r.area)
				b.postReceive(0, 2, r.area)
				p.transmitAll(p.packetsOf(rig.Request{Opcode: rig.Send, Payload: data})...)
			}
			p.expectAnswer(nak, failing)
			b.awaitClosed(0, i+1)
			require.Empty(t, p.responses())
		}
		arrivals := b.awaitArrivals(2)
		require.Equal(t, []uint8{statusLocalError, statusFlushed}, []uint8{arrivals[0].Status, arrivals[1].Status})
		require.EqualValues(t, 4, b.register("memory_errors"))
		read := other.readOf(r.at(0, packetBytes))
		other.transmit(read)
		other.expectData(read.PSN, r.want[:packetBytes])
		r.require()
	})
}

func TestNoAccessOutlivesItsRegion(t *testing.T) {
	each(t, full, func(t *testing.T, b *bench) {
		reader, writer, r := b.verbsPeer(0), b.verbsPeer(1), b.newRegion(0, 400*packetBytes)
		const half = 200 * packetBytes
		b.pins.Memory.SetLatency(300, 300)
		reader.transmit(reader.readOf(r.at(0, half)))
		writer.transmitAll(writer.writeOf(r.at(half, half), b.bytes(half))...)
		b.until("the READ is under way", soon, func() bool { return len(reader.seen) > 0 })

		moved := r.Region // the same key, for other memory
		moved.Address, moved.Access = rig.MemoryBase, rig.AllowRead
		b.setRegion(moved)
		memory := b.pins.Memory.At(r.address, len(r.want))
		served := string(r.want[:half])
		copy(r.want, b.bytes(len(r.want)))
		copy(memory, r.want)

		require.EqualValues(t, statusAccess, b.awaitClosed(0, 1))
		require.EqualValues(t, statusAccess, b.awaitClosed(1, 1))
		b.run(roundTrip)
		r.require()
		var got []byte
		for _, packet := range reader.those(func(got packet) bool { return got.message == nil }) {
			got = append(got, packet.Payload...)
		}
		require.Equal(t, served[:len(got)], string(got))
		require.Equal(t, roce.NAKAccess, reader.responses()[0].AETH.Syndrome)
	})
}
