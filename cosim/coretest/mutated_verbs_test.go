package coretest

import (
	"bytes"
	"os"
	"slices"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/internal/rig"
)

const (
	victimMTU      = 256
	longestMessage = 3 * victimMTU
	victimReceives = 8
)

// A victim is a QP that is paired anew for each round of mutants.
type victim struct {
	*server
	qp        int
	transport rig.Transport
	open      region // the only one that it may change
	shut      []region
	buffers   []*area // for its receives, and then for its results

	requests []rig.Request // of this round
	arrivals int           // that this round's originals cause
	promised []func()      // checks that hold if there were no mutants
}

func (b *bench) newVictim(qp int, transport rig.Transport) *victim {
	v := &victim{server: b.newServer(byte(0x70 + qp)), qp: qp, transport: transport}
	v.autoACK, v.path.MTU, v.path.AckTimeout, v.path.QKey = false, victimMTU, 0, b.rand.Uint32()>>1
	entry := uint32(4 * qp)
	v.open = b.newRegion(entry, 8*longestMessage, func(r *rig.Region) { r.Start |= r.Address % 8 })
	// These differ from it in one bit of the key.
	for i, change := range []func(*rig.Region){func(r *rig.Region) { r.Access = rig.AllowRead }, func(r *rig.Region) { r.Domain = 1 }} {
		v.shut = append(v.shut, b.newRegion(entry+1<<i, len(v.open.want), change, func(r *rig.Region) { r.Key, r.Start = v.open.Key+1<<i, v.open.Start }))
	}
	for i := range victimReceives + 4 {
		v.buffers = append(v.buffers, b.newArea(rig.MemoryCarry+uint64(32+qp)<<20+uint64(i)<<13, longestMessage))
	}
	return v
}

// begin pairs the QP, posts its receives, and has it ask for READs and atomics. It returns valid
// packets of each opcode that the QP takes, in an order that it accepts.
func (v *victim) begin() []roce.Packet {
	b, native := v.b, v.b.pins.Native
	v.path.SendPSN, v.path.ReceivePSN = b.rand.Uint32()&roce.PSNMask, b.rand.Uint32()&roce.PSNMask
	seen := len(native.Events())
	native.Create(v.qp, v.transport)
	native.Pair(v.qp, v.path)
	events := awaitLog(b, "the QP is paired", seen+2, native.Events)[seen:]
	require.Equal(b.t, rig.Established, events[1].Kind)
	v.pairedWith(events[0].Word)
	v.forget()
	v.requests, v.arrivals, v.promised = nil, 0, nil
	for i, a := range v.buffers[:victimReceives] {
		native.PostReceive(rig.Buffer{QP: v.qp, ID: uint16(i + 1), Address: a.address, Length: longestMessage})
	}
	b.until("the receives are posted", soon, native.Settled)

	requests, responses := v.peerRequests(), v.responsesToOurs()
	var packets []roce.Packet
	for len(requests) > 0 || len(responses) > 0 {
		from := &requests
		if b.rand.IntN(len(requests)+len(responses)) < len(responses) {
			from = &responses
		}
		packets, *from = append(packets, (*from)[0]), (*from)[1:]
	}
	return packets
}

func (v *victim) promise(a *area, offset int, data []byte) {
	v.promised = append(v.promised, func() { require.Equal(v.b.t, data, v.b.pins.Memory.At(a.address+uint64(offset), len(data))) })
}

func (v *victim) peerRequests() (packets []roce.Packet) {
	b := v.b
	for _, n := range b.rand.Perm(11) {
		// The last slot ends where the region does.
		size := []int{b.rand.IntN(victimMTU + 1), longestMessage - b.rand.IntN(victimMTU)}[n%2]
		offset := (n%8+1)*longestMessage - size
		opcode, at, data := opcodes[(n/2+2)%4], v.open.at(offset, size), b.bytes(size)
		sends := opcode == rig.Send || opcode == rig.SendWithImmediate
		switch {
		case n >= 8 && v.transport != rig.RC, v.transport == rig.UD && (!sends || size > victimMTU):
		case n == 8:
			packets = append(packets, v.readOf(v.open.at(len(v.open.want)-longestMessage, longestMessage)))
		case n > 8:
			at = v.open.at(int(-v.open.Start%8), 8)
			packets = append(packets, v.atomicOf(roce.CompareSwap+roce.Opcode(n-9), at, b.rand.Uint64(), b.rand.Uint64()))
		default:
			packets = append(packets, v.packetsOf(rig.Request{Opcode: opcode, Address: at.Address, RKey: at.RKey, Payload: data})...)
			if sends {
				v.promise(v.buffers[v.arrivals], 0, data)
			} else {
				v.promise(v.open.area, offset, data)
			}
			if opcode != rig.Write {
				v.arrivals++
			}
		}
	}
	for i := range packets {
		packets[i].Opcode |= roce.Opcode(v.transport << 5)
		packets[i].DETH = roce.DETH{QKey: v.path.QKey, SrcQP: v.path.PeerQP}
	}
	return packets
}

func (v *victim) responsesToOurs() (packets []roce.Packet) {
	b := v.b
	if v.transport != rig.RC {
		return nil
	}
	for i, n := range b.rand.Perm(4) {
		a, psn := v.buffers[victimReceives+i], psnAfter(v.path.SendPSN, len(packets))
		r := b.work([]rig.Opcode{rig.Read, rig.Read, rig.CompareSwap, rig.FetchAdd}[n], 0)
		data := b.bytes([]int{1 + b.rand.IntN(victimMTU), longestMessage - b.rand.IntN(victimMTU), 8, 8}[n])
		offset := longestMessage - len(data)
		r.QP, r.Length, r.Memory, r.LocalAddress = v.qp, uint32(len(data)), b.rand.IntN(4) > 0, a.address+uint64(offset)
		if v.requests = append(v.requests, r); r.Memory {
			v.promise(a, offset, data)
		}
		packets = append(packets, v.responseTo(psn, data)...)
		if last := &packets[len(packets)-1]; r.Opcode != rig.Read {
			last.Opcode, last.Payload, last.AtomicAck = roce.AtomicAcknowledge, nil, (&area{want: data}).word(0)
		}
	}
	write := b.work(rig.Write, 10)
	write.QP = v.qp
	v.requests = b.post(append(v.requests, write)...)
	v.expect(len(v.requests))
	return append(packets, v.response(roce.ACK, psnAfter(v.path.SendPSN, len(packets))))
}

// end closes the QP, and requires that each request and buffer complete once, in order.
func (v *victim) end() {
	b, native := v.b, v.b.pins.Native
	native.Command(rig.Disconnect, v.qp, nil)
	b.until("the QP closes and all completes", 10*soon, func() bool {
		closed := slices.ContainsFunc(native.Events(), func(e rig.Event) bool { return e.Kind == rig.Closed })
		return closed && len(native.Arrivals()) >= victimReceives && len(native.Completions()) >= len(v.requests)
	})
	b.run(roundTrip / 5)
	require.Len(b.t, native.Completions(), len(v.requests))
	for i, c := range native.Completions() {
		require.Equal(b.t, v.requests[i].ID, c.ID)
	}
	require.Len(b.t, native.Arrivals(), victimReceives)
	for i, a := range native.Arrivals() {
		require.Equal(b.t, []int{v.qp, i + 1}, []int{a.QP, int(a.ID)})
	}
	native.Forget()

	for _, a := range append(v.buffers, v.open.area) {
		copy(a.want, b.pins.Memory.At(a.address, len(a.want)))
		a.require()
	}
	for _, r := range v.shut {
		r.require()
	}
}

// touchedPages counts the pages of the board's sparse memory that have ever been read or written.
func (b *bench) touchedPages() int {
	memory := b.pins.Memory.Bytes
	pages := make([]byte, len(memory)/os.Getpagesize())
	_, _, errno := unix.Syscall(unix.SYS_MINCORE, uintptr(unsafe.Pointer(&memory[0])), uintptr(len(memory)), uintptr(unsafe.Pointer(&pages[0])))
	require.Zero(b.t, errno)
	return bytes.Count(pages, []byte{1})
}

// SLUICE_SEED picks other mutants.
func TestMutantsOfEveryVerbTouchNoOtherMemoryAndWedgeNoQP(t *testing.T) {
	each(t, full, func(t *testing.T, b *bench) {
		b.Link().SetRoundTrip(roundTrip / 5)
		native, m := b.pins.Native, &mutator{bench: b}
		victims := []*victim{b.newVictim(0, rig.RC), b.newVictim(1, rig.UC), b.newVictim(2, rig.UD)}
		bystander, kept := b.verbsPeer(3), b.newRegion(16, 2*packetBytes)
		native.Forget()
		touched := b.touchedPages()
		require.NotZero(t, touched)
		inject := func(frame []byte) {
			b.pins.InjectRunt(frame)
			b.run(b.pins.Duration(uint64(len(frame) / 4)))
		}

		risen := b.counted(func() {
			for round := range map[int]int{64: 60, 512: 15}[b.pins.DataBits] {
				v := victims[max(0, round%5-2)]
				originals := v.begin()
				copy(kept.want, b.bytes(len(kept.want)))
				bystander.transmitAll(append(bystander.writeOf(kept.at(0, len(kept.want)), kept.want), bystander.readOf(kept.at(0, len(kept.want))))...)
				// A mutant that RC refuses ends the round, so they start anywhere in it.
				first := b.rand.IntN(len(originals)) * int(1-min(v.transport, 1))
				for i, original := range originals {
					for i >= first && b.rand.IntN(3) > 0 {
						mutant := original.Append(nil)
						if b.rand.IntN(6) == 0 {
							const opcode = 42
							mutant[opcode] ^= byte(b.rand.IntN(32 << (2 * b.rand.IntN(2))))
							repair(mutant, false)
						} else {
							mutant = m.mutate(mutant)
						}
						inject(mutant)
					}
					inject(original.Append(nil))
				}
				b.run(roundTrip / 2)
				v.end()
				b.until("the bystander has its answers", soon, func() bool {
					return len(bystander.seen)-len(bystander.responses()) >= 2
				})
				bystander.seen = bystander.those(func(got packet) bool { return got.Opcode != roce.Acknowledge })
				bystander.expectData(psnAfter(bystander.psn, -2), kept.want)
				kept.require()
			}
		})
		for _, counter := range []string{
			"rx_writes", "rx_reads", "rx_atomics", "rx_responses", "rx_drop_response", "rx_drop_unreliable", "rx_drop_opcode", "rx_drop_qp",
			"rx_duplicates", "qp_errors",
		} {
			assert.NotZero(t, risen[counter], "no mutant got as far as %s", counter)
		}
		require.Zero(t, risen["memory_errors"], "an access was outside the memory")
		require.Equal(t, touched, b.touchedPages(), "an access was far from any region or buffer")

		for _, v := range victims {
			for _, original := range v.begin() {
				inject(original.Append(nil))
			}
			b.requireSuccess(v.requests)
			for _, a := range b.awaitArrivals(v.arrivals) {
				require.Zero(t, a.Status)
			}
			b.run(roundTrip)
			for _, check := range v.promised {
				check()
			}
			v.end()
		}
	})
}
