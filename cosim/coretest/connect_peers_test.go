package coretest

import (
	"math/rand/v2"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/cosim"
	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/host/verbs/soft"
	"github.com/sluice-rdma/sluice/internal/rig"
)

func TestConnectToProviderSoft(t *testing.T) {
	each(t, []design{fullNarrow}, func(t *testing.T, b *bench) {
		native, ctx := b.pins.Native, t.Context()
		provider, _ := b.newHost(1, soft.Config{})
		domain, err := provider.Open(ctx, netip.MustParseAddr(boardIP))
		require.NoError(t, err)
		dial := func(private []byte) {
			native.Create(0, rig.RC)
			native.Connect(0, pathTo(netip.MustParseAddr("198.18.1.1")), private)
		}
		dial(nil)
		b.requireClosing(uint32(verbs.ReasonInvalidService)<<16|byRejection, rig.Created)

		listener, err := domain.Listen(serverPort)
		require.NoError(t, err)
		ask := func() verbs.Request {
			private := b.bytes(56)
			dial(private)
			request, err := listener.Next(ctx)
			require.NoError(t, err)
			require.Equal(t, []any{boardIP, 1024, private}, []any{request.Peer().Addr().String(), request.PathMTU(), request.PrivateData()})
			return request
		}
		refusal := b.bytes(148)
		require.NoError(t, ask().Reject(refusal))
		require.Equal(t, refusal, b.requireClosing(uint32(verbs.ReasonConsumer)<<16|byRejection, rig.Created).Private)

		cq, err := domain.NewCQ(4)
		require.NoError(t, err)
		qp, err := domain.NewQP(verbs.QPConfig{SendCQ: cq, ReceiveCQ: cq, SendDepth: 1, ReceiveDepth: 1})
		require.NoError(t, err)
		abandoned := ask()
		native.Command(rig.Disconnect, 0, nil)
		b.requireClosing(byUser, rig.Created)
		b.run(roundTrip)
		require.ErrorIs(t, abandoned.Accept(qp, verbs.ConnConfig{}), verbs.ErrDisconnected)

		slow, reply, memory := ask(), b.bytes(196), make([]byte, 3000)
		b.run(4 * pastARepeat) // the REQ's repeat draws an MRA
		region, err := domain.Register(memory, verbs.LocalWrite)
		require.NoError(t, err)
		require.NoError(t, qp.PostReceive(verbs.ReceiveRequest{Local: verbs.Span{Region: region, Length: len(memory)}}))
		requests := b.post(b.work(rig.Send, len(memory)))
		require.NoError(t, slow.Accept(qp, verbs.ConnConfig{PrivateData: reply}))
		b.requireSuccess(requests)
		require.Equal(t, requests[0].Payload, memory)
		require.Equal(t, reply, b.takeEvents(rig.Created, rig.Established)[1].Private)
		require.EqualValues(t, 1, b.register("cm_retries"))
		qp.Disconnect()
		b.requireClosing(byPeer)
	})
}

func pathTo(peer netip.Addr) rig.Path {
	return rig.Path{Peer: peer, Port: serverPort, MTU: 1024, AckTimeout: 14, Retries: 7, CMTimeout: uint8(shortCMTimeout), CMRetries: 15}
}

// A fickle board's user connects to another board, answers it and hangs up, all at random.
type fickle struct {
	*bench
	other netip.Addr
	open  map[int]bool // QPs that are owed a closed event
	tally map[[2]uint32]int
	calm  bool // it accepts every request
}

func (f *fickle) notice(e rig.Event) {
	begins := e.Kind == rig.Requested || e.Kind == rig.Created && e.Word != 0
	if e.Kind != rig.Created || begins {
		require.Equal(f.t, !begins, f.open[e.QP], "%+v", e)
		f.open[e.QP] = e.Kind != rig.Closed
	}
	switch {
	case e.Kind == rig.Closed:
		f.tally[[2]uint32{uint32(e.Kind), e.Word}]++
	case e.Kind == rig.Established && len(e.Private) > 0:
		require.EqualValues(f.t, e.QP, e.Private[0], "the REP is for this REQ")
		f.tally[[2]uint32{uint32(e.Kind)}]++
	case e.Kind == rig.Requested && (f.calm || f.rand.IntN(4) > 0):
		f.pins.Native.Command(rig.Accept, e.QP, e.Private)
	case e.Kind == rig.Requested && f.rand.IntN(2) > 0:
		f.pins.Native.Command(rig.Reject, e.QP, nil)
	}
}

func (f *fickle) dial(qp int) {
	f.pins.Native.Create(qp, rig.RC)
	f.pins.Native.Connect(qp, pathTo(f.other), []byte{byte(qp)})
}

func TestTwoBoardsConnectAndHangUpAtRandomThroughFaults(t *testing.T) {
	t.Parallel()
	sw, err := cosim.NewSwitch(cosim.SwitchConfig{Seed: 1, TimeLimit: 50 * time.Millisecond})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, sw.Close()) })
	var boards [2]*fickle
	for i := range boards {
		sim, err := sw.Start(t.Context(), cosim.Config{Preset: fullNarrow.preset, Params: fullNarrow.params, RoundTrip: 2 * time.Microsecond})
		require.NoError(t, err)
		f := &fickle{
			bench: &bench{Sim: sim, t: t, pins: rig.Of(sim), rand: rand.New(rand.NewPCG(1, uint64(i)))},
			other: netip.AddrFrom4([4]byte{198, 18, 0, byte(3 - i)}), open: map[int]bool{}, tally: map[[2]uint32]int{},
		}
		f.share(0, 1, 2, 3)
		f.pins.Native.OnEvent(f.notice)
		f.Link().SetFaults(cosim.FromBoard, cosim.Faults{Loss: 0.15, Duplicate: 0.15, Reorder: 0.15})
		boards[i] = f
	}
	for n := range 500 {
		f := boards[n%2]
		if qp := f.rand.IntN(4); f.rand.IntN(5) < 2 {
			f.dial(qp)
		} else {
			f.pins.Native.Command(rig.Disconnect, qp, nil)
		}
		f.run(time.Duration(f.rand.IntN(6000)))
	}

	for _, f := range boards {
		f.Link().SetFaults(cosim.FromBoard, cosim.Faults{})
		for qp := range 4 {
			f.pins.Native.Listen(qp, false)
			f.pins.Native.Command(rig.Disconnect, qp, nil)
		}
	}
	boards[0].run(2 * pastARepeat)
	for _, f := range boards {
		for _, outcome := range [][2]uint32{
			{uint32(rig.Established)}, {uint32(rig.Closed), byPeer}, {uint32(rig.Closed), byUser}, {uint32(rig.Closed), 28<<16 | byRejection},
		} {
			require.NotZero(t, f.tally[outcome], "%x of %x", outcome, f.tally)
		}
		require.Equal(t, map[int]bool{0: false, 1: false, 2: false, 3: false}, f.open)
		f.calm = true
		f.pins.Native.Forget()
		for qp := range 4 {
			f.pins.Native.Listen(qp, qp >= 2)
			f.pins.Native.SetRecvPosted(qp, true)
		}
	}

	// Both ends connect at once, and each connection carries a SEND.
	for _, f := range boards {
		f.dial(0)
		f.dial(1)
	}
	boards[0].run(pastARepeat)
	for i, f := range boards {
		var sent, got []string
		for qp := range 4 {
			request := f.work(rig.Send, 1500)
			request.QP = qp
			sent = append(sent, string(f.post(request)[0].Payload))
		}
		for _, r := range boards[1-i].awaitReceives(4) {
			got = append(got, string(r.Data))
		}
		require.Equal(t, slices.Sorted(slices.Values(sent)), slices.Sorted(slices.Values(got)))
	}
}
