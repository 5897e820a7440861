package interop

import (
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/host"
	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/internal/guest"
	"github.com/sluice-rdma/sluice/internal/pattern"
	"github.com/sluice-rdma/sluice/internal/regs"
	"github.com/sluice-rdma/sluice/internal/rig"
	"github.com/sluice-rdma/sluice/internal/wire"
)

// Outside the guest.
var played func() []rig.OutputFrame

var (
	recordOutput = guest.Do(func(any) error {
		played = rig.Of(sim).Outputs[0].Record()
		return nil
	})
	// playedSizes gives -1 for a frame that is not the next of the test pattern.
	playedSizes = guest.Outside(func(any) (sizes []int, err error) {
		for n, f := range played() {
			id := pattern.ID{Frame: uint32(n)}
			if sizes = append(sizes, len(f.Data)); f.Error || f.Metadata != id.Metadata() || pattern.Verify(f.Data, id) != nil {
				sizes[n] = -1
			}
		}
		return sizes, nil
	})
	setPlain = guest.Do(func(any) error { return sim.Board().WriteRegister(regs.StreamPlain, 1) })
)

func TestLinuxSendsFramesToAnOutput(t *testing.T) {
	checkLeaks(t)
	board{Preset: "full100", FrameSize: frameSize}.start(t)
	recordOutput(t, nil)
	var sent []int
	for _, loss := range []float64{0, 0.01} {
		s, err := host.DialOutput(limited(t), boardIP, host.OutputConfig{Slots: 4, SlotSize: 3 * frameSize})
		require.NoError(t, err)
		assert.Equal(t, "nic", s.Info().Provider)
		setLoss(t, loss)
		for _, size := range []int{1, 1023, 1024, 1025, 16384, frameSize, 3 * frameSize, 2} {
			buffer, err := s.Get(limited(t))
			require.NoError(t, err)
			id := pattern.ID{Frame: uint32(len(sent))}
			pattern.Fill(buffer.Bytes()[:size], id)
			require.NoError(t, s.Put(buffer, size, host.Description{Metadata: id.Metadata()}))
			sent = append(sent, size)
		}
		require.NoError(t, s.Flush(limited(t)))
		setLoss(t, 0)
		require.NoError(t, s.Close())
	}
	awaitRegister(t, "output0.frames_out", uint64(len(sent)))
	assert.Equal(t, sent, playedSizes(t, nil))
	assert.Zero(t, register(t, "qp_errors"))
}

func TestLinuxReceivesPlainSends(t *testing.T) {
	const frames = 6
	board{Preset: "full100", FrameSize: frameSize}.start(t)
	setPlain(t, nil)
	domain, cq, qp := openQP(t, netip.MustParseAddr(boardIP))
	memory, err := domain.Allocate(frameSize)
	require.NoError(t, err)
	region, err := domain.Register(memory, verbs.LocalWrite)
	require.NoError(t, err)
	_, err = qp.Connect(limited(t), netip.AddrPortFrom(netip.MustParseAddr(boardIP), wire.BasePort), verbs.ConnConfig{})
	require.NoError(t, err)

	// With one buffer, most frames meet an RNR NAK first.
	receive := func(size int) verbs.Completion {
		var done [1]verbs.Completion
		require.NoError(t, qp.PostReceive(verbs.ReceiveRequest{Local: verbs.Span{Region: region, Length: size}}))
		require.NoError(t, cq.Wait(limited(t)))
		_, err := cq.Poll(done[:])
		require.NoError(t, err)
		return done[0]
	}
	for n := range uint32(frames) {
		done := receive(frameSize)
		require.Equal(t, []any{verbs.StatusSuccess, frameSize, true, n}, []any{done.Status, done.Length, done.HasImmediate, done.Immediate})
		require.NoError(t, pattern.Verify(memory[:frameSize], pattern.ID{Frame: n}))
	}
	assert.NotZero(t, register(t, "rx_rnr_naks"))

	assert.NotEqual(t, verbs.StatusSuccess, receive(frameSize-1).Status)
	awaitRegister(t, "stream0.connected", 0)
	assert.EqualValues(t, frames, register(t, "stream0.frames_delivered"))
	awaitRegister(t, "stream0.frames_lost", register(t, "stream0.frames_in")-frames)
}
