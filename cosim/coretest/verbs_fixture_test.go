package coretest

import (
	"encoding/binary"
	"slices"

	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/internal/rig"
)

const (
	statusLength, statusProtection, statusBadResponse = 1, 4, 7

	packetBytes = 1024 // the path MTU that a peer asks for
	guardBytes  = 256
)

// verbsPeer connects a peer that has a new address, and answers nothing by itself, to one of the user's QPs.
func (b *bench) verbsPeer(qp int, options ...func(*roce.REQ)) *peer {
	b.t.Helper()
	p := b.newPeer(byte(1 + len(b.pins.Native.Events()))).aimAtQP(qp)
	p.autoACK, p.req.ResponderResources, p.req.InitiatorDepth, p.req.ACKTimeout = false, 16, 16, 0
	for _, option := range options {
		option(&p.req)
	}
	b.pins.Native.SetRecvPosted(qp, false)
	p.connect()
	p.forget()
	return p
}

// An area is some of the board's memory, with guard bytes, and what it all should hold.
type area struct {
	b       *bench
	address uint64
	want    []byte
	guarded []byte // want, with its guards
}

// newArea fills memory at random, at any alignment near an address.
func (b *bench) newArea(near uint64, size int) *area {
	a := &area{b: b, address: near + b.rand.Uint64N(4096), guarded: b.bytes(size + 2*guardBytes)}
	a.want = a.guarded[guardBytes:][:size]
	copy(b.pins.Memory.At(a.address-guardBytes, len(a.guarded)), a.guarded)
	return a
}

func (a *area) require() {
	a.b.t.Helper()
	got := a.b.pins.Memory.At(a.address-guardBytes, len(a.guarded))
	for i, want := range a.guarded {
		if got[i] != want {
			require.Failf(a.b.t, "wrong memory", "byte %d of %d is %#x, not %#x", i-guardBytes, len(a.want), got[i], want)
		}
	}
}

func (a *area) word(offset int) uint64 { return binary.LittleEndian.Uint64(a.want[offset:]) }

func (a *area) setWord(offset int, v uint64) { binary.LittleEndian.PutUint64(a.want[offset:], v) }

// A region is an area that peers know by other addresses.
type region struct {
	*area
	rig.Region
}

// newRegion registers an area across a carry of the upper address bits, unless change says otherwise.
func (b *bench) newRegion(entry uint32, size int, change ...func(*rig.Region)) region {
	a := b.newArea(rig.MemoryCarry-8192+uint64(entry)<<20, size)
	r := rig.Region{Key: b.rand.Uint32()<<12 | entry, Access: rig.AllowAll, Start: b.rand.Uint64() >> 4 << 3, Length: uint64(size), Address: a.address}
	for _, f := range change {
		f(&r)
	}
	b.setRegion(r)
	return region{a, r}
}

func (b *bench) setRegion(r rig.Region) {
	b.t.Helper()
	b.pins.Native.SetRegion(r)
	b.until("the region is in force", soon, b.pins.Native.Settled)
}

func (r region) at(offset, length int) roce.RETH {
	return roce.RETH{Address: r.Start + uint64(offset), RKey: r.Key, Length: uint32(length)}
}

func (b *bench) postReceive(qp int, id uint16, a *area) {
	b.t.Helper()
	b.pins.Native.PostReceive(rig.Buffer{QP: qp, ID: id, Address: a.address, Length: uint32(len(a.want))})
	b.until("the receive is posted", soon, b.pins.Native.Settled)
}

func (b *bench) awaitArrivals(n int) []rig.Arrival {
	b.t.Helper()
	return awaitLog(b, "the receives complete", n, b.pins.Native.Arrivals)
}

// packetsOf returns a request's packets, with the next PSNs.
func (p *peer) packetsOf(r rig.Request) (packets []roce.Packet) {
	for _, t := range cut(r, p.req.MTU.Bytes()) {
		packet := p.next(t.Opcode, t.Payload)
		packet.RETH, packet.Immediate, packet.Solicited = t.RETH, t.Immediate, t.Solicited
		packets = append(packets, packet)
	}
	return packets
}

func (p *peer) writeOf(to roce.RETH, data []byte) []roce.Packet {
	return p.packetsOf(rig.Request{Opcode: rig.Write, Address: to.Address, RKey: to.RKey, Payload: data})
}

func (p *peer) readOf(from roce.RETH) roce.Packet {
	packet := p.next(roce.ReadRequest, nil)
	packet.RETH = from
	p.psn = psnAfter(p.psn, (int(from.Length)-1)/p.req.MTU.Bytes())
	return packet
}

func (p *peer) atomicOf(opcode roce.Opcode, at roce.RETH, operand, compare uint64) roce.Packet {
	packet := p.next(opcode, nil)
	packet.AtomicETH = roce.AtomicETH{Address: at.Address, RKey: at.RKey, SwapOrAdd: operand, Compare: compare}
	return packet
}

func (p *peer) transmitAll(packets ...roce.Packet) {
	for _, packet := range packets {
		p.transmit(packet)
	}
}

// expect returns the board's next n packets that are not for the CM, and leaves the rest.
func (p *peer) expect(n int) (packets []packet) {
	p.b.t.Helper()
	p.b.until("the packets come", 10*soon, func() bool {
		p.seen = slices.DeleteFunc(p.seen, func(got packet) bool { return got.message != nil })
		return len(p.seen) >= n
	})
	packets, p.seen = p.seen[:n:n], p.seen[n:]
	return packets
}

func (p *peer) expectSilence() {
	p.b.t.Helper()
	p.b.run(2 * roundTrip)
	require.Empty(p.b.t, p.those(func(got packet) bool { return got.message == nil }))
}

func (p *peer) expectAnswer(syndrome roce.Syndrome, psn uint32) {
	p.b.t.Helper()
	got := p.expect(1)[0]
	require.Equal(p.b.t, []any{roce.Acknowledge, syndrome, psn}, []any{got.Opcode, got.AETH.Syndrome, got.PSN})
}

// responseTo returns the packets that answer a READ with data.
func (p *peer) responseTo(psn uint32, data []byte) (packets []roce.Packet) {
	opcodes := map[roce.Opcode]roce.Opcode{
		roce.SendFirst: roce.ReadResponseFirst, roce.SendMiddle: roce.ReadResponseMiddle,
		roce.SendLast: roce.ReadResponseLast, roce.SendOnly: roce.ReadResponseOnly,
	}
	for i, t := range cut(rig.Request{Opcode: rig.Send, Payload: data}, p.req.MTU.Bytes()) {
		packet := p.route.Packet(opcodes[t.Opcode], p.rep.QPN, psnAfter(psn, i))
		packet.Payload, packet.AETH.Syndrome = t.Payload, roce.ACK
		packets = append(packets, packet)
	}
	return packets
}

func (p *peer) expectData(psn uint32, data []byte) {
	p.b.t.Helper()
	want := p.responseTo(psn, data)
	for i, got := range p.expect(len(want)) {
		require.Equal(p.b.t, []any{want[i].Opcode, want[i].PSN, p.req.QPN}, []any{got.Opcode, got.PSN, got.DestQP}, "packet %d", i)
		require.Equal(p.b.t, string(want[i].Payload), string(got.Payload), "packet %d", i)
		require.True(p.b.t, got.AETH.Syndrome.IsACK())
	}
}

func (p *peer) expectOldValue(psn uint32, value uint64) {
	p.b.t.Helper()
	got := p.expect(1)[0]
	require.Equal(p.b.t, []any{roce.AtomicAcknowledge, roce.ACK, psn, value}, []any{got.Opcode, got.AETH.Syndrome, got.PSN, got.AtomicAck})
}

// awaitClosed waits until a QP's connection has ended in a transport error, and returns its status.
func (b *bench) awaitClosed(qp, events int) (status uint32) {
	b.t.Helper()
	b.until("the QP closes", 10*soon, func() bool {
		closed := slices.DeleteFunc(slices.Clone(b.pins.Native.Events()), func(e rig.Event) bool { return e.Kind != rig.Closed || e.QP != qp })
		if len(closed) < events {
			return false
		}
		require.EqualValues(b.t, byTransport, closed[events-1].Word&0xff)
		status = closed[events-1].Word >> 8
		return true
	})
	return status
}

// awkwardSizes are lengths around each boundary of a beat and a packet.
var awkwardSizes = []int{0, 1, 2, 3, 7, 8, 9, 63, 64, 65, 127, packetBytes - 1, packetBytes, packetBytes + 1, 2 * packetBytes, 5*packetBytes + 77}
