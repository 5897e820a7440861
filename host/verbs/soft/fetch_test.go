package soft_test

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/host/verbs/soft"
)

var small = soft.Config{PathMTU: 256, StartingPSN: new(uint32(0))}

func (p *pair) read(size int) verbs.SendRequest {
	return verbs.SendRequest{Op: verbs.OpRead, Local: p.client.span(0, size), Remote: p.server.region.Remote(0)}
}

func (p *pair) add() verbs.SendRequest {
	return verbs.SendRequest{Op: verbs.OpFetchAdd, Local: p.client.span(0, 8), Remote: p.server.region.Remote(0), Operand: 1}
}

// sent returns the PSNs of the packets on the wire that have one of the opcodes.
func (p *pair) sent(opcodes ...roce.Opcode) (psns []uint32) {
	for _, packet := range p.wire {
		if slices.Contains(opcodes, packet.Opcode) {
			psns = append(psns, packet.PSN)
		}
	}
	return psns
}

var readResponses = []roce.Opcode{roce.ReadResponseFirst, roce.ReadResponseMiddle, roce.ReadResponseLast, roce.ReadResponseOnly}

// dropAnswers loses the server's first packets with that PSN.
func (p *pair) dropAnswers(psn uint32, count int) {
	p.drop = func(packet *roce.Packet) bool {
		if packet.SrcIP != serverIP || packet.PSN != psn || count == 0 {
			return false
		}
		count--
		return true
	}
}

func (p *pair) forgedRead(psn uint32, offset, size int) roce.Packet {
	packet, at := p.forged(roce.ReadRequest, psn), p.server.region.Remote(offset)
	packet.RETH = roce.RETH{Address: at.Address, RKey: at.RKey, Length: uint32(size)}
	return packet
}

func TestEveryVerbUnderLossDuplicationAndReordering(t *testing.T) {
	const counter, slot = 0, 12_000
	for seed := range uint64(24) {
		p := newPair(t, soft.Config{Seed: seed, PathMTU: 256, StartingPSN: new(uint32(roce.PSNMask - 50))})
		must(p.dial(verbs.ConnConfig{Reads: []int{1, 3, 16}[seed%3]}))
		loss := []float64{0.02, 0.2}[seed%2]
		p.Loss, p.Duplicate, p.Reorder, p.Filter = loss, loss/4, loss/4, nil
		c, s, random := p.client, p.server, rand.New(rand.NewPCG(seed, 0))
		_, _ = rand.NewChaCha8([32]byte{1}).Read(c.memory)
		_, _ = rand.NewChaCha8([32]byte{2}).Read(s.memory)
		wantHere, wantThere := bytes.Clone(c.memory), bytes.Clone(s.memory)
		for i := range depth {
			at, size, word := (1+i)*slot, random.IntN(1+random.IntN(slot)), binary.LittleEndian.Uint64(wantThere[counter:])
			r := verbs.SendRequest{ID: uint64(i), Local: c.span(at, size), Remote: s.region.Remote(at), Fence: random.IntN(8) == 0}
			switch r.Op = []verbs.Op{verbs.OpSend, verbs.OpWrite, verbs.OpRead, verbs.OpFetchAdd, verbs.OpCompareSwap}[random.IntN(5)]; r.Op {
			case verbs.OpSend:
				s.receive(at, size)
				fallthrough
			case verbs.OpWrite:
				copy(wantThere[at:][:size], wantHere[at:])
			case verbs.OpRead:
				copy(wantHere[at:][:size], wantThere[at:])
			default: // either adds 1
				r.Local.Length, r.Remote, r.Compare, r.Operand = 8, s.region.Remote(counter), word, word+1
				if r.Op == verbs.OpFetchAdd {
					r.Operand = 1
				}
				binary.LittleEndian.PutUint64(wantHere[at:], word)
				binary.LittleEndian.PutUint64(wantThere[counter:], word+1)
			}
			c.send(r)
		}
		for i := range uint64(depth) {
			done := c.next()
			require.Equal(t, []any{i, verbs.StatusSuccess}, []any{done.ID, done.Status}, "seed %d", seed)
		}
		p.runSlow(time.Second)
		require.True(t, bytes.Equal(wantHere, c.memory) && bytes.Equal(wantThere, s.memory), "seed %d", seed)
	}
}

func TestALostResponseIsAskedForAtOnce(t *testing.T) {
	for name, c := range map[string]struct {
		work     func(*pair) []verbs.SendRequest
		lost     uint32
		times    int
		requests []uint32
	}{
		"a gap in a READ":       {func(p *pair) []verbs.SendRequest { return []verbs.SendRequest{p.read(2000)} }, 3, 1, []uint32{0, 3}},
		"the same gap again":    {func(p *pair) []verbs.SendRequest { return []verbs.SendRequest{p.read(2000)} }, 3, 2, []uint32{0, 3, 3}},
		"a later atomic's":      {func(p *pair) []verbs.SendRequest { return []verbs.SendRequest{p.add(), p.add()} }, 0, 1, []uint32{0, 1, 0, 1}},
		"an ACK past a READ":    {func(p *pair) []verbs.SendRequest { return []verbs.SendRequest{p.read(8), {Op: verbs.OpWrite}} }, 0, 1, []uint32{0, 0}},
		"an ACK past an atomic": {func(p *pair) []verbs.SendRequest { return []verbs.SendRequest{p.add(), {Op: verbs.OpWrite}} }, 0, 1, []uint32{0, 0}},
	} {
		t.Run(name, func(t *testing.T) {
			p := connected(t, small, verbs.ConnConfig{})
			p.dropAnswers(c.lost, c.times)
			work := c.work(p)
			for _, r := range work {
				p.client.send(r)
			}
			for range work {
				require.Equal(t, verbs.StatusSuccess, p.client.next().Status)
			}
			require.Equal(t, c.requests, p.sent(roce.ReadRequest, roce.FetchAdd))
			require.Zero(t, p.client.Counters().Timeouts)
		})
	}
}

func TestTheReadDepthAndAFenceHoldRequestsBack(t *testing.T) {
	p := newPair(t, small)
	p.answer = func(r verbs.Request) { require.NoError(t, r.Accept(p.server.qp, verbs.ConnConfig{PeerReads: 3})) }
	must(p.dial(verbs.ConnConfig{Reads: 5, PeerReads: 2}))
	rep := messages[*roce.REP](p.wire)[0]
	require.Equal(t, []uint8{3, 2}, []uint8{rep.ResponderResources, rep.InitiatorDepth})
	for _, r := range []verbs.SendRequest{p.read(8), p.add(), p.read(8), p.read(8), {Op: verbs.OpWrite}, {Op: verbs.OpWrite, Fence: true}} {
		p.client.send(r)
	}
	for _, want := range [][]uint32{{0, 1, 2}, {0, 1, 2, 3, 4}, {0, 1, 2, 3, 4, 5}} {
		require.Equal(t, want, p.sent(roce.ReadRequest, roce.FetchAdd, roce.WriteOnly))
		p.Run(rtt + rtt/10)
	}
}

func TestNoVerdictOvertakesAResponse(t *testing.T) {
	for _, want := range []roce.Syndrome{roce.ACK, roce.NAKAccess} {
		p := connected(t, small, verbs.ConnConfig{})
		read, write := p.forgedRead(0, 0, 1000*256), p.forged(roce.WriteOnly, 1000)
		if write.AckReq = true; want != roce.ACK {
			write.RETH.Length = 8
		}
		p.Inject(read.Append(nil))
		p.Inject(write.Append(nil))
		p.Run(10 * rtt)
		require.Len(t, p.wire, 1001)
		for i, packet := range p.wire {
			require.EqualValues(t, i, packet.PSN)
		}
		require.Equal(t, want, p.wire[1000].AETH.Syndrome)
	}
}

func TestADuplicateReplacesTheResponsesStillQueued(t *testing.T) {
	p := connected(t, small, verbs.ConnConfig{})
	for _, read := range []roce.Packet{p.forgedRead(0, 0, 2000*256), p.forgedRead(2000, 0, 8)} {
		p.Inject(read.Append(nil))
	}
	p.Run(rtt)
	again := p.forgedRead(1990, 1990*256, 10*256)
	p.Inject(again.Append(nil))
	p.Run(20 * rtt)
	psns := p.sent(readResponses...)
	require.Less(t, len(psns), 300)
	require.Equal(t, []uint32{1990, 1999}, []uint32{psns[len(psns)-10], psns[len(psns)-1]})
	require.Equal(t, []uint32{0, 1990}, p.sent(roce.ReadResponseFirst))
}

func TestALateDuplicateOfAClosedRegionEndsNothing(t *testing.T) {
	p := connected(t, small, verbs.ConnConfig{})
	p.client.send(p.read(8))
	require.Equal(t, verbs.StatusSuccess, p.client.next().Status)
	require.NoError(t, p.server.region.Close())
	p.inject(p.forgedRead(0, 0, 8))
	p.client.send(verbs.SendRequest{Op: verbs.OpWrite})
	require.Equal(t, verbs.StatusSuccess, p.client.next().Status)
}

func TestRegionClosedInMidRead(t *testing.T) {
	for want, closeClients := range map[verbs.Status]bool{verbs.StatusRemoteAccess: false, verbs.StatusLocalProtection: true} {
		p := connected(t, soft.Config{}, verbs.ConnConfig{})
		p.client.send(p.read(1 << 20))
		p.Run(2 * rtt)
		region := p.server.region
		if closeClients {
			region = p.client.region
		}
		require.NoError(t, region.Close())
		require.Equal(t, want, p.client.next().Status)
	}
}

func TestAFatalNAKPastALostResponseEndsTheQPAtOnce(t *testing.T) {
	p := connected(t, small, verbs.ConnConfig{})
	p.dropAnswers(0, 1)
	p.client.send(p.read(8))
	p.client.send(verbs.SendRequest{Op: verbs.OpWrite, Local: p.client.span(0, 8)})
	require.Equal(t, verbs.StatusFlushed, p.client.next().Status)
	require.Equal(t, verbs.StatusRemoteAccess, p.client.next().Status)
}

func TestAResponseThatDoesNotFitWritesNothing(t *testing.T) {
	for name, c := range map[string]struct {
		op     verbs.Op
		opcode roce.Opcode
		size   int
	}{
		"too long":              {verbs.OpRead, roce.ReadResponseOnly, 9},
		"too short":             {verbs.OpRead, roce.ReadResponseOnly, 7},
		"not the last":          {verbs.OpRead, roce.ReadResponseFirst, 8},
		"an atomic's, for READ": {verbs.OpRead, roce.AtomicAcknowledge, 0},
		"a READ's, for atomic":  {verbs.OpFetchAdd, roce.ReadResponseOnly, 8},
		"a READ's, for WRITE":   {verbs.OpWrite, roce.ReadResponseOnly, 8},
	} {
		p := connected(t, small, verbs.ConnConfig{})
		p.Loss = 1
		p.server.send(verbs.SendRequest{Op: c.op, Local: p.server.span(0, 8)})
		response := p.forged(c.opcode, 0)
		response.Payload, response.AtomicAck = bytes.Repeat([]byte{1}, c.size), 1
		p.inject(response)
		require.Equal(t, verbs.StatusBadResponse, p.server.next().Status, name)
		require.Equal(t, make([]byte, 16), p.server.memory[:16], name)
	}
}
