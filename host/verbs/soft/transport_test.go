package soft_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/host/verbs/soft"
)

// exchange sends messages of every kind and of awkward lengths, and checks each byte and completion.
func exchange(t *testing.T, from, to *end, mtu int) {
	_, _ = rand.NewChaCha8([32]byte{byte(mtu >> 8)}).Read(from.memory)
	clear(to.memory)
	want := make([]byte, len(to.memory))
	var sends, receives []verbs.Completion
	offset := 1
	for _, size := range []int{0, 1, 3, mtu - 1, mtu, mtu + 1, 2 * mtu, 2*mtu + 65, 40 * mtu} {
		for kind := range 4 {
			r := verbs.SendRequest{ID: uint64(offset), Op: verbs.OpSend, Local: from.span(offset, size), HasImmediate: kind&1 != 0}
			c := verbs.Completion{ID: r.ID, QP: to.qp.Number(), Op: verbs.OpReceive, Length: size, HasImmediate: r.HasImmediate}
			if r.HasImmediate {
				r.Immediate, c.Immediate = uint32(offset), uint32(offset)
			}
			if kind&2 != 0 {
				r.Op, r.Remote, c.Op = verbs.OpWrite, to.region.Remote(offset), verbs.OpReceiveWrite
			}
			if r.Op == verbs.OpSend || r.HasImmediate {
				to.receive(offset, size)
				receives = append(receives, c)
			}
			from.send(r)
			sends = append(sends, verbs.Completion{ID: r.ID, QP: from.qp.Number(), Op: r.Op})
			offset += 1 + copy(want[offset:], from.memory[offset:][:size])
		}
	}
	for _, c := range sends {
		require.Equal(t, c, from.next())
	}
	for _, c := range receives {
		require.Equal(t, c, to.next())
	}
	require.True(t, bytes.Equal(want, to.memory))
}

func TestEveryMessageAtEveryMTUAcrossWraps(t *testing.T) {
	for mtu := 256; mtu <= 4096; mtu *= 2 {
		config := soft.Config{PathMTU: mtu, StartingPSN: new(uint32(roce.PSNMask - 20)), RegionAddress: 1<<32 - 999}
		p := connected(t, config, verbs.ConnConfig{})
		exchange(t, p.client, p.server, mtu)
		exchange(t, p.server, p.client, mtu)
		require.EqualValues(t, roce.PSNMask-20, p.wire[0].PSN)
		require.EqualValues(t, 36, p.wire[len(p.wire)-1].AETH.MSN)
		require.Zero(t, p.client.Counters().Resent)
		require.Zero(t, p.client.Counters().Dropped)
	}
}

func lossyRun(t *testing.T, seed uint64, loss float64) (digest []byte) {
	p := newPair(t, soft.Config{Seed: seed, PathMTU: 256, StartingPSN: new(uint32(roce.PSNMask - 50))})
	p.Loss, p.Duplicate, p.Reorder = loss, loss/4, loss/4
	hash := sha256.New()
	p.Filter = func(frame []byte) bool {
		_, _ = fmt.Fprint(hash, p.Now())
		hash.Write(frame)
		return true
	}
	must(p.dial(verbs.ConnConfig{}))
	exchange(t, p.client, p.server, 256)
	exchange(t, p.server, p.client, 256)
	require.NotZero(t, p.client.Counters().Resent)
	return hash.Sum(nil)
}

func TestLossDuplicationAndReordering(t *testing.T) {
	for seed := range uint64(10) {
		lossyRun(t, seed, 0.05)
		lossyRun(t, seed, 0.2)
	}
}

func TestASeedReproducesTheRun(t *testing.T) {
	require.Equal(t, lossyRun(t, 1, 0.1), lossyRun(t, 1, 0.1))
	require.NotEqual(t, lossyRun(t, 1, 0.1), lossyRun(t, 2, 0.1))
}

func TestResponderAnswers(t *testing.T) {
	p := connected(t, soft.Config{StartingPSN: new(uint32(100))}, verbs.ConnConfig{})
	for i, step := range []struct {
		psn    uint32
		ackReq bool
		want   string
	}{
		{100, false, ""}, {101, true, "ACK 101"},
		{103, true, "NAK (sequence) 102"}, {104, true, ""},
		{100, false, "ACK 101"}, {100, false, "ACK 101"}, {105, true, ""},
		{102, false, ""}, {104, false, "NAK (sequence) 103"},
	} {
		packet := p.forged(roce.WriteOnly, step.psn)
		packet.AckReq = step.ackReq
		got := ""
		for _, answer := range p.inject(packet) {
			got += fmt.Sprint(answer.AETH.Syndrome, " ", answer.PSN)
		}
		require.Equal(t, step.want, got, i)
	}
}

func TestBadRequestsGetTheirNAKAndWriteNothing(t *testing.T) {
	for name, c := range map[string]struct {
		spoil func(*pair, *roce.Packet)
		want  roce.Syndrome
	}{
		"rkey":         {func(_ *pair, p *roce.Packet) { p.RETH.RKey++ }, roce.NAKAccess},
		"before":       {func(_ *pair, p *roce.Packet) { p.RETH.Address-- }, roce.NAKAccess},
		"past the end": {func(_ *pair, p *roce.Packet) { p.RETH.Address += 1<<20 - 7 }, roce.NAKAccess},
		"wraps":        {func(_ *pair, p *roce.Packet) { p.RETH.Address = 1<<64 - 4 }, roce.NAKAccess},
		"revoked":      {func(s *pair, _ *roce.Packet) { _ = s.server.region.Close() }, roce.NAKAccess},
		"no right": {func(s *pair, p *roce.Packet) {
			at := must(s.server.domain.Register(s.server.memory, verbs.LocalWrite)).Remote(0)
			p.RETH.Address, p.RETH.RKey = at.Address, at.RKey
		}, roce.NAKAccess},
		"other domain": {func(s *pair, p *roce.Packet) {
			at := must(must(s.server.Open(context.Background(), serverIP)).Register(s.server.memory, verbs.RemoteWrite)).Remote(0)
			p.RETH.Address, p.RETH.RKey = at.Address, at.RKey
		}, roce.NAKAccess},
		"too long":     {func(_ *pair, p *roce.Packet) { p.RETH.Length-- }, roce.NAKInvalidRequest},
		"too short":    {func(_ *pair, p *roce.Packet) { p.RETH.Length++ }, roce.NAKInvalidRequest},
		"short First":  {func(_ *pair, p *roce.Packet) { p.Opcode = roce.WriteFirst }, roce.NAKInvalidRequest},
		"lone Last":    {func(_ *pair, p *roce.Packet) { p.Opcode = roce.WriteLast }, roce.NAKInvalidRequest},
		"SEND too big": {func(_ *pair, p *roce.Packet) { p.Opcode = roce.SendOnly }, roce.NAKInvalidRequest},
	} {
		t.Run(name, func(t *testing.T) {
			p := connected(t, soft.Config{StartingPSN: new(uint32(5))}, verbs.ConnConfig{})
			p.server.receive(0, 7)
			packet, at := p.forged(roce.WriteOnly, 5), p.server.region.Remote(0)
			packet.RETH, packet.Payload = roce.RETH{Address: at.Address, RKey: at.RKey, Length: 8}, []byte("8 bytes!")
			c.spoil(p, &packet)
			answers := p.inject(packet)
			require.Len(t, answers, 1)
			require.Equal(t, c.want, answers[0].AETH.Syndrome)
			require.EqualValues(t, 5, answers[0].PSN)
			require.NotEqual(t, verbs.StatusSuccess, p.server.next().Status)
			require.Equal(t, len(p.server.memory), bytes.Count(p.server.memory, []byte{0}))
		})
	}
}

func TestRegionClosedInMidMessage(t *testing.T) {
	for want, closeClients := range map[verbs.Status]bool{verbs.StatusRemoteAccess: false, verbs.StatusLocalProtection: true} {
		p := connected(t, soft.Config{PathMTU: 256}, verbs.ConnConfig{})
		p.client.send(verbs.SendRequest{Op: verbs.OpWrite, Local: p.client.span(0, 1<<20), Remote: p.server.region.Remote(0)})
		p.client.send(verbs.SendRequest{Op: verbs.OpWrite})
		p.Run(2 * rtt)
		region := p.server.region
		if closeClients {
			region = p.client.region
		}
		require.NoError(t, region.Close())
		require.Equal(t, want, p.client.next().Status)
		require.Equal(t, verbs.StatusFlushed, p.client.next().Status)
		require.ErrorIs(t, p.client.qp.PostSend(verbs.SendRequest{Op: verbs.OpWrite}), want)
	}
}

func TestRNR(t *testing.T) {
	p := newPair(t, soft.Config{})
	p.answer = func(r verbs.Request) {
		require.NoError(t, r.Accept(p.server.qp, verbs.ConnConfig{RNRDelay: 100 * time.Millisecond}))
	}
	must(p.dial(verbs.ConnConfig{RNRRetries: 3}))
	p.client.send(verbs.SendRequest{Op: verbs.OpWrite, Local: p.client.span(0, 5000), Remote: p.server.region.Remote(0), HasImmediate: true})
	p.Run(100 * (rtt + p.Slow(122880*time.Microsecond)))
	require.EqualValues(t, 100, p.client.Counters().RNRNAKsReceived)
	p.server.receive(0, 0)
	require.Equal(t, verbs.StatusSuccess, p.client.next().Status)
	require.Equal(t, 5000, p.server.next().Length)

	p.server.send(verbs.SendRequest{Op: verbs.OpSend})
	require.Equal(t, verbs.StatusRNRRetryExceeded, p.server.next().Status)
	require.EqualValues(t, 4, p.client.Counters().RNRNAKsSent)
}

func TestOnlyFullTimeoutsCountAsRetries(t *testing.T) {
	p := connected(t, soft.Config{}, verbs.ConnConfig{Retries: 2})
	p.Loss = 1
	start := p.Now()
	p.client.send(verbs.SendRequest{Op: verbs.OpWrite})
	p.runSlow(51 * time.Millisecond)
	require.Len(t, p.wire, 2)
	require.Equal(t, verbs.StatusRetryExceeded, p.client.next().Status)
	require.InEpsilon(t, p.Slow(3*roce.Timeout(18).Duration()), p.Now()-start, 0.001)
}

func TestEachBadFrameRaisesOneCounter(t *testing.T) {
	frame := func(spoil func(*roce.Packet)) func(roce.Packet) []byte {
		return func(p roce.Packet) []byte { spoil(&p); return p.Append(nil) }
	}
	flip := func(at int) func(roce.Packet) []byte {
		return func(p roce.Packet) []byte { b := p.Append(nil); b[at] ^= 1; return b }
	}
	for i, c := range []struct {
		build func(roce.Packet) []byte
		want  soft.Drops
	}{
		{flip(54), soft.Drops{BadICRC: 1}},
		{flip(22), soft.Drops{BadChecksum: 1}},
		{flip(0), soft.Drops{Foreign: 1}},
		{flip(13), soft.Drops{Foreign: 1}},
		{func(p roce.Packet) []byte { return p.Append(nil)[:50] }, soft.Drops{Malformed: 1}},
		{frame(func(p *roce.Packet) { p.VLAN = 9 }), soft.Drops{Foreign: 1}},
		{frame(func(p *roce.Packet) { p.PKey = 0x8001 }), soft.Drops{Foreign: 1}},
		{frame(func(p *roce.Packet) { p.Version = 1 }), soft.Drops{WrongVersion: 1}},
		{frame(func(p *roce.Packet) { p.DestQP++ }), soft.Drops{UnknownQP: 1}},
		{frame(func(p *roce.Packet) { p.SrcIP = serverIP.Next() }), soft.Drops{WrongPeer: 1}},
		{frame(func(p *roce.Packet) { p.Opcode = roce.FetchAdd + 1 }), soft.Drops{Unsupported: 1}},
		{frame(func(p *roce.Packet) { p.PSN-- }), soft.Drops{StaleACK: 1}},
		{frame(func(p *roce.Packet) { p.PSN++ }), soft.Drops{StaleACK: 1}},
		{frame(func(p *roce.Packet) { *p = p.CMPacket(1, new(roce.RTU)) }), soft.Drops{UnexpectedCM: 1}},
		{frame(func(p *roce.Packet) { p.AETH.Syndrome = 0x05 }), soft.Drops{}},
	} {
		p := connected(t, soft.Config{StartingPSN: new(uint32(5))}, verbs.ConnConfig{})
		p.Loss = 1
		p.server.send(verbs.SendRequest{Op: verbs.OpWrite})
		p.Inject(c.build(p.forged(roce.Acknowledge, 5)))
		p.Run(rtt)
		require.Equal(t, c.want, p.server.Counters().Dropped, i)
		require.Equal(t, c.want == soft.Drops{}, must(p.server.cq.Poll(make([]verbs.Completion, 1))) == 1, i)
	}
}

func TestFullQueues(t *testing.T) {
	p := connected(t, soft.Config{}, verbs.ConnConfig{})
	for range 3 {
		for range depth {
			p.client.send(verbs.SendRequest{Op: verbs.OpWrite})
		}
		require.ErrorIs(t, p.client.qp.PostSend(verbs.SendRequest{Op: verbs.OpWrite}), verbs.ErrQueueFull)
		p.Run(2 * rtt)
	}
	require.ErrorIs(t, p.client.cq.Wait(t.Context()), verbs.ErrOverrun)
}
