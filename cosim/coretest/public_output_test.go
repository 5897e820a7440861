package coretest

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/cosim"
	"github.com/sluice-rdma/sluice/host"
	"github.com/sluice-rdma/sluice/host/verbs/soft"
)

func TestPackageCosimShowsAnOutputsFrames(t *testing.T) {
	each(t, []design{fullNarrow}, func(t *testing.T, b *bench) {
		const size, rate = 10_001, 1e9
		require.Equal(t, 1, b.Board().Outputs())
		output := b.Board().Output(0)
		var got []cosim.Frame
		output.OnFrame(func(f cosim.Frame) { got = append(got, f) })
		output.SetRate(rate)
		require.False(t, output.Connected())

		provider, _ := b.newHost(1, soft.Config{})
		sender, err := host.DialOutput(t.Context(), boardIP, host.OutputConfig{Provider: provider, SlotSize: size})
		require.NoError(t, err)
		defer func() { _ = sender.Close() }()
		buffer, err := sender.Get(t.Context())
		require.NoError(t, err)
		data, start := b.bytes(size), b.Now()
		require.NoError(t, sender.Put(buffer, copy(buffer.Bytes(), data), host.Description{Width: 1, Height: 2, Stride: 3, Format: 4, Metadata: [16]byte{5}}))
		b.until("the frame is out", time.Millisecond, func() bool { return len(got) == 1 })

		require.Equal(t, cosim.Frame{Data: data, Width: 1, Height: 2, Stride: 3, Format: 4, Metadata: [16]byte{5}}, got[0])
		require.Greater(t, (b.Now() - start).Seconds(), 8*size/rate)
		require.True(t, output.Connected())
	})
}
