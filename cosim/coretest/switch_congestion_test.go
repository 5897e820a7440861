package coretest

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/cosim"
	"github.com/sluice-rdma/sluice/host"
	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/internal/regs"
)

// Four 10G boards send to a 20G port. DCQCN's timer, byte counter and alpha run 20 times as fast, so
// the 10 ms in which a rate must recover are 0.5 ms here.
func TestFourBoardsShareAPortAndRecover(t *testing.T) {
	const factor, lineRate = 20, 10_000
	f := newFabric(t, stream10, 20e9, cosim.SwitchConfig{
		SpeedUp: factor, Marking: cosim.Marking{MinBytes: 20 << 10, MaxBytes: 80 << 10, Chance: 0.2},
	})
	for _, b := range f.boards {
		for _, s := range []struct {
			name  string
			scale float64
		}{{"dcqcn_timer", 1.0 / factor}, {"dcqcn_bytes", 1.0 / factor}, {"dcqcn_gain", factor}} {
			r, ok := regs.Lookup(s.name)
			require.True(t, ok, s.name)
			require.NoError(t, b.pins.Write(r.Address, uint32(float64(b.register(s.name))*s.scale)))
		}
		f.open(b, true, host.Config{SlotSize: 8 << 10, MaxPayload: 1024})
	}
	for _, feed := range f.feeds {
		feed.ahead = 12
	}
	f.flow(500 * time.Microsecond)

	const samples = 60
	shares, meanRates := make([]int, len(f.feeds)), make([]int, len(f.feeds))
	for i, feed := range f.feeds {
		shares[i] = -feed.taken
		expectConsecutivePSNs(t, feed.b.Link())
	}
	began := f.Now()
	for range samples {
		f.flow(50 * time.Microsecond)
		for i, feed := range f.feeds {
			rate := int(feed.register("rate"))
			require.Greater(t, rate, lineRate/100)
			meanRates[i] += rate / samples
		}
	}
	total := 0
	for i, feed := range f.feeds {
		shares[i] += feed.taken
		total += 8 * shares[i] * feed.size
		assert.Less(t, meanRates[i], lineRate*2/3)
		assert.NotZero(t, feed.b.register("rate_cuts"))
		assert.Zero(t, feed.b.register("tx_naks"), "a CNP was taken for a request")
	}
	t.Logf("frames %v at rates %v, %.1f Gb/s together", shares, meanRates, float64(total)/float64(f.Now()-began))
	assert.GreaterOrEqual(t, float64(slices.Min(shares)), 0.8*float64(slices.Max(shares)))
	assert.Greater(t, float64(total)/float64(f.Now()-began), 14.0, "Gb/s, of a possible 18")

	for _, feed := range f.feeds[1:] {
		require.NoError(t, feed.stream.Close())
		require.NoError(t, feed.b.Close()) // which saves simulating it
	}
	last := f.feeds[0]
	f.feeds = f.feeds[:1]
	f.flow(10 * time.Millisecond / factor)
	assert.EqualValues(t, lineRate, last.register("rate"))
	before := last.taken
	f.flow(200 * time.Microsecond)
	assert.GreaterOrEqual(t, last.taken-before, 26, "frames, of a possible 27.3")
}

// expectConsecutivePSNs fails the test if a board's requests ever skip a PSN or go back.
func expectConsecutivePSNs(t *testing.T, link *cosim.Link) {
	var p roce.Packet
	next := -1
	link.SetFilter(func(frame *cosim.Packet) {
		if frame.Direction != cosim.FromBoard || p.Parse(frame.Data) != nil || p.Opcode != roce.WriteOnly && p.Opcode != roce.SendOnly {
			return
		}
		if next >= 0 {
			assert.Equal(t, next, int(p.PSN), "the PSN at %v", frame.Time)
		}
		next = int((p.PSN + 1) & roce.PSNMask)
	})
}
