package conformance

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/host/verbs"
)

// Wire is the place of a requester that does not exist. Something must answer ARP for it.
type Wire struct {
	// Route leads from there to the responder.
	Route roce.Route
	// Send delivers a frame to the responder.
	Send func(t testing.TB, frame []byte)
	// Receive waits for the responder's next RoCE frame.
	Receive func(t testing.TB) []byte
}

const (
	forgedMTU = 256
	forgedQP  = 0x123456
	forgedPSN = roce.PSNMask // the second packet wraps
	forgedAt  = 128          // where its requests point
	bufferAt  = 4096         // and the responder's receive
)

// RunForged tests a responder with the packets that no provider sends. Linux passes it too.
func RunForged(t *testing.T, responder End, wire Wire) {
	s := &side{end: responder}
	s.identity = identify(t, s, none{})
	s = s.open(t, memorySize)
	b := &bench{from: s, to: s}
	for _, c := range forgedCases {
		b.cell(t, c.name, func(t *testing.T) {
			f := &forger{Wire: wire, t: t, qp: qp{s, makeQP(t, s, c.transport)}}
			t.Cleanup(func() { closeQP(t, s, f.name) })
			path := verbs.Path{Peer: wire.Route.SrcIP, PeerQP: forgedQP, ReceivePSN: forgedPSN, PathMTU: forgedMTU}
			pairQP(t, s, joining{f.name, path, verbs.ConnConfig{PeerReads: c.peerReads}})
			f.post(t, receiveQueue, work{Offset: bufferAt, Length: 4 * forgedMTU})
			c.run(f)
			s.verify(t)
		})
	}
}

type forger struct {
	Wire
	qp
	t    *testing.T
	skew int // of its address
}

// put sends packet n of the connection, with a payload of that size. length is for its RETH.
func (f *forger) put(n uint32, opcode roce.Opcode, size int, length uint32) []byte {
	p, at := f.Route.Packet(opcode, f.name.Number, forgedPSN+n), f.region.at(forgedAt+f.skew)
	p.RETH = roce.RETH{Address: at.Address, RKey: at.RKey, Length: length}
	p.AtomicETH = roce.AtomicETH{Address: at.Address, RKey: at.RKey, SwapOrAdd: 1}
	p.AckReq, p.Payload = opcode.Service() == roce.RC && opcode.IsLast(), bytes.Repeat([]byte{byte(n + 1)}, size)
	f.Send(f.t, p.Append(nil))
	return p.Payload
}

// lands notes that data is in the responder's memory.
func (f *forger) lands(offset int, data []byte) { copy(f.bytes(offset, len(data)), data) }

// answer checks the opcode and the PSN of the next packet.
func (f *forger) answer(n uint32, opcode roce.Opcode) *roce.Packet {
	f.t.Helper()
	p := new(roce.Packet)
	require.NoError(f.t, p.Parse(f.Receive(f.t)))
	require.Equal(f.t, []any{opcode, (forgedPSN + n) & roce.PSNMask, uint32(forgedQP)}, []any{p.Opcode, p.PSN, p.DestQP}, "%v", p.AETH.Syndrome)
	return p
}

func (f *forger) acknowledged(n uint32) {
	f.t.Helper()
	require.True(f.t, f.answer(n, roce.Acknowledge).AETH.Syndrome.IsACK())
}

// invalid checks that packet n ends the connection, and the receive with that status.
func (f *forger) invalid(n uint32, receive verbs.Status) {
	f.t.Helper()
	require.Equal(f.t, roce.NAKInvalidRequest, f.answer(n, roce.Acknowledge).AETH.Syndrome)
	f.expect(f.t, receiveQueue, verbs.Completion{Status: receive})
}

func (f *forger) readBack(n uint32) {
	f.t.Helper()
	f.put(n, roce.ReadRequest, 0, forgedMTU+3)
	require.Equal(f.t, f.bytes(forgedAt, forgedMTU), f.answer(n, roce.ReadResponseFirst).Payload)
	require.Equal(f.t, f.bytes(forgedAt+forgedMTU, 3), f.answer(n+1, roce.ReadResponseLast).Payload)
}

type forgedCase struct {
	name      string
	transport verbs.Transport
	peerReads int
	run       func(*forger)
}

// alone is a packet that is invalid as the first of a connection.
func alone(name string, opcode roce.Opcode, size int, length uint32, receive verbs.Status) forgedCase {
	return forgedCase{name: name, run: func(f *forger) {
		f.put(0, opcode, size, length)
		f.invalid(0, receive)
	}}
}

// inWrite is a packet that is invalid after the First of a WRITE that has 8 bytes more.
func inWrite(name string, opcode roce.Opcode, size int) forgedCase {
	return forgedCase{name: name, run: func(f *forger) {
		f.lands(forgedAt, f.put(0, roce.WriteFirst, forgedMTU, forgedMTU+8))
		f.put(1, opcode, size, uint32(size))
		f.invalid(1, verbs.StatusFlushed)
	}}
}

// inSend is a packet that is invalid after the First of a SEND.
func inSend(name string, opcode roce.Opcode, size int) forgedCase {
	return forgedCase{name: name, run: func(f *forger) {
		f.lands(bufferAt, f.put(0, roce.SendFirst, forgedMTU, 0))
		f.put(1, opcode, size, uint32(size))
		f.invalid(1, verbs.StatusRemoteInvalidRequest)
	}}
}

var forgedCases = []forgedCase{
	alone("a SEND Last with no First", roce.SendLast, 8, 0, verbs.StatusFlushed),
	alone("a WRITE Middle with no First", roce.WriteMiddle, forgedMTU, 0, verbs.StatusFlushed),
	alone("a short SEND First", roce.SendFirst, forgedMTU-4, 0, verbs.StatusRemoteInvalidRequest),
	alone("a SEND Only over the MTU", roce.SendOnly, forgedMTU+4, 0, verbs.StatusRemoteInvalidRequest),
	alone("a short WRITE First", roce.WriteFirst, forgedMTU-4, 2*forgedMTU, verbs.StatusFlushed),
	alone("a WRITE longer than it says", roce.WriteOnly, 9, 8, verbs.StatusFlushed),
	alone("a WRITE shorter than it says", roce.WriteOnly, 7, 8, verbs.StatusFlushed),
	alone("a WRITE with immediate shorter than it says", roce.WriteOnlyImm, 7, 8, verbs.StatusRemoteInvalidRequest),
	alone("a READ of over 2 GiB", roce.ReadRequest, 0, 1<<31+1, verbs.StatusFlushed),
	inWrite("a WRITE that ends long", roce.WriteLast, 9),
	inWrite("a WRITE that ends short", roce.WriteLast, 7),
	inWrite("a WRITE inside a WRITE", roce.WriteOnly, 8),
	inWrite("a SEND Last inside a WRITE", roce.SendLast, 8),
	inWrite("an atomic inside a WRITE", roce.FetchAdd, 0),
	inSend("an empty SEND Last", roce.SendLast, 0),
	inSend("a WRITE Last inside a SEND", roce.WriteLast, 8),
	inSend("a READ inside a SEND", roce.ReadRequest, 0),
	{name: "a misaligned atomic", run: func(f *forger) {
		f.skew = 4
		f.put(0, roce.FetchAdd, 0, 0)
		f.invalid(0, verbs.StatusFlushed)
	}},
	{name: "a READ with a read depth of 0", peerReads: -1, run: func(f *forger) {
		f.put(0, roce.ReadRequest, 0, 8)
		f.invalid(0, verbs.StatusFlushed)
	}},
	{name: "a duplicate READ is served again", run: func(f *forger) {
		f.readBack(0)
		f.lands(forgedAt, f.put(2, roce.WriteOnly, 8, 8))
		f.acknowledged(2)
		f.readBack(0)
	}},
	{name: "a duplicate atomic is answered and not run", run: func(f *forger) {
		word := f.bytes(forgedAt, 8)
		before := le.Uint64(word)
		for _, n := range []uint32{0, 1, 0, 1, 2} {
			f.put(n, roce.FetchAdd, 0, 0)
			require.Equal(f.t, before+uint64(n), f.answer(n, roce.AtomicAcknowledge).AtomicAck)
		}
		le.PutUint64(word, before+3)
	}},
	{name: "a duplicate WRITE does not acknowledge the READ after it", run: func(f *forger) {
		f.lands(forgedAt, f.put(0, roce.WriteOnly, 8, 8))
		f.acknowledged(0)
		f.readBack(1)
		f.put(0, roce.WriteOnly, 16, 16)
		f.acknowledged(0)
	}},
	{name: "a gap gets one NAK", run: func(f *forger) {
		f.put(1, roce.ReadRequest, 0, 8)
		f.put(2, roce.FetchAdd, 0, 0)
		require.Equal(f.t, roce.NAKSequence, f.answer(0, roce.Acknowledge).AETH.Syndrome)
		f.readBack(0)
	}},
	{name: "UC drops a message with a gap, and uses its receive again", transport: verbs.UC, run: func(f *forger) {
		f.put(0, roce.UC|roce.SendFirst, forgedMTU, 0)
		f.put(2, roce.UC|roce.SendLast, 8, 0)
		f.put(3, roce.UC|roce.WriteLast, 8, 0)
		f.put(4, roce.UC|roce.WriteOnly, 0, 0) // Linux loses the message after a broken one
		f.lands(bufferAt, f.put(9, roce.UC|roce.SendOnly, forgedMTU, 0))
		f.expect(f.t, receiveQueue, verbs.Completion{Op: verbs.OpReceive, Length: forgedMTU})
	}},
}
