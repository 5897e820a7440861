package coretest

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/cosim"
	"github.com/sluice-rdma/sluice/host"
	"github.com/sluice-rdma/sluice/host/verbs/soft"
	"github.com/sluice-rdma/sluice/internal/pattern"
	"github.com/sluice-rdma/sluice/internal/regs"
)

// visitPattern connects for the pattern, checks a few frames of that size, and leaves in mid-stream.
func (b *bench) visitPattern(config host.Config, size int) {
	b.t.Helper()
	config.Pattern, config.Slots = true, 2
	stream := b.dial(config)
	info := stream.Info()
	require.True(b.t, info.Pattern && info.Stallable)
	require.Equal(b.t, size, info.FrameSize)
	for range 5 {
		f, err := stream.Next(b.t.Context())
		require.NoError(b.t, err)
		require.Equal(b.t, host.FlagPattern, f.Flags)
		require.Equal(b.t, size, f.Len())
		require.Zero(b.t, f.Dropped)
		require.NoError(b.t, pattern.Verify(f.Bytes(), pattern.FromMetadata(f.Metadata)))
		f.Release()
	}
	require.NoError(b.t, stream.Close())
}

func TestPatternForOneConnection(t *testing.T) {
	each(t, designs, func(t *testing.T, b *bench) {
		const boardSize = 3000
		require.NoError(t, b.Board().WriteRegister(regs.StreamFrameBytes, boardSize))
		provider, _ := b.newHost(1, soft.Config{})
		for _, size := range []int{20001, 1, 4096} {
			b.visitPattern(host.Config{Provider: provider, PatternSize: size}, size)
		}
		b.visitPattern(host.Config{Provider: provider}, boardSize)
		b.visitPattern(host.Config{Provider: provider, PatternSize: 777}, 777)

		assert.Zero(t, b.register("stream0.pattern"))
		assert.EqualValues(t, boardSize, b.register("stream0.frame_bytes"))
		info := b.dial(host.Config{Provider: provider}).Info()
		assert.False(t, info.Pattern)
		assert.Equal(t, boardSize, info.FrameSize)
	})
}

func TestPatternLeavesAWaitingSensorIntact(t *testing.T) {
	each(t, designs, func(t *testing.T, b *bench) {
		sensor := b.Board().Sensor(0)
		sensor.SetStallable(true)
		var sent [][]byte
		for _, size := range []int{50000, 100, 9001} { // the first is more than the FIFO holds
			sent = append(sent, b.bytes(size))
			sensor.Queue(cosim.Frame{Data: sent[len(sent)-1]})
		}
		b.run(20 * time.Microsecond)
		provider, _ := b.newHost(1, soft.Config{})
		b.visitPattern(host.Config{Provider: provider, PatternSize: 10000}, 10000)

		stream := b.dial(host.Config{Provider: provider, SlotSize: 1 << 16})
		for _, want := range sent {
			f, err := stream.Next(t.Context())
			require.NoError(t, err)
			require.Zero(t, f.Flags)
			require.Zero(t, f.Dropped)
			require.Equal(t, want, f.Bytes())
			f.Release()
		}
	})
}
