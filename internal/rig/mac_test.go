package rig

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/hw"
	"github.com/sluice-rdma/sluice/internal/verilate"
)

// startWire starts testdata/wire.sv.
func startWire(t *testing.T) (*Board, *Sensor) {
	sources := fstest.MapFS{"rtl/sluice.f": {}, "presets/wire.f": {}}
	models, err := fs.Glob(hw.Sources, "sim/*")
	require.NoError(t, err)
	for _, name := range models {
		data, err := fs.ReadFile(hw.Sources, name)
		if strings.HasSuffix(name, "sluice_sim.sv") {
			data, err = os.ReadFile("testdata/wire.sv")
		}
		require.NoError(t, err)
		sources[name] = &fstest.MapFile{Data: data}
	}
	b, err := Start(t.Context(), Config{Design: verilate.Design{Sources: sources, Preset: "wire"}, Log: io.Discard})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, b.Close(errors.New("closed"))) })
	s := b.Sensors[0]
	s.SetClock(Clock{Hz: b.ClockHz})
	s.SetStallable(true)
	return b, s
}

func TestFramesAreSpacedExactly(t *testing.T) {
	const size, beats, count = 4170, 522, 40
	for name, c := range map[string]struct {
		setup  func(*Board, *Sensor)
		gap    int
		cycles float64
	}{
		"at the line rate": {func(*Board, *Sensor) {}, 0, (size + 24) / 8.0},
		"always ready":     {func(b *Board, _ *Sensor) { b.SetAlwaysReady(true) }, 0, beats},
		"with a gap":       {func(b *Board, _ *Sensor) { b.SetAlwaysReady(true) }, 10, beats + 10},
	} {
		t.Run(name, func(t *testing.T) {
			b, s := startWire(t)
			c.setup(b, s)
			frame := write(4096)
			require.Len(t, frame, size)
			var ends []uint64
			b.OnFrame = func(f Frame) {
				assert.Equal(t, frame, f.Data)
				assert.GreaterOrEqual(t, f.LastCycle-f.FirstCycle, uint64(beats-1))
				ends = append(ends, f.LastCycle)
			}
			s.Feed(func() (SensorFrame, bool) { return SensorFrame{Data: frame, Gap: c.gap}, true })
			require.NoError(t, b.Loop.RunUntil(func() bool { return len(ends) > 2*count }, time.Millisecond))
			assert.InDelta(t, c.cycles*count, ends[2*count]-ends[count], 1)
		})
	}
}

func TestAResetAbandonsOnlyTheFrameUnderWay(t *testing.T) {
	b, s := startWire(t)
	var sizes []int
	b.OnFrame = func(f Frame) { sizes = append(sizes, len(f.Data)) }
	joined := write(8)
	s.Queue(SensorFrame{Data: make([]byte, 3*chunkBytes)},
		SensorFrame{Data: joined[:16], NoLast: true}, SensorFrame{Data: joined[16:]})
	require.NoError(t, b.Loop.Run(time.Microsecond))
	s.SetReset(true)
	require.NoError(t, b.Loop.Run(time.Microsecond))
	s.SetReset(false)
	require.NoError(t, b.Loop.Run(20*time.Microsecond))
	assert.Equal(t, []int{len(joined)}, sizes)
	assert.True(t, s.Drained())
}

func TestTheMACEnforcesItsRules(t *testing.T) {
	good := write(4096)
	for rule, sabotage := range map[string]func(*Board, *Sensor){
		"tvalid fell inside a frame": func(_ *Board, s *Sensor) { s.SetStalls(0.1) },
		"changed while it waited": func(b *Board, s *Sensor) {
			s.SetStallable(false)
			b.set(setTxStall, fixed(0.1))
		},
		"partial without tlast":    func(b *Board, _ *Sensor) { b.SetIdentity(Identity{Serial: 0x0f}) },
		"does not fill from bit 0": func(_ *Board, s *Sensor) { s.Queue(SensorFrame{Data: good[:64], EmptyLast: true}) },
		"shorter than 60 bytes":    func(_ *Board, s *Sensor) { s.Queue(SensorFrame{Data: good[:59]}) },
		"longer than 9600 bytes":   func(_ *Board, s *Sensor) { s.Queue(SensorFrame{Data: make([]byte, 9601)}) },
		"length does not match":    func(_ *Board, s *Sensor) { s.Queue(SensorFrame{Data: good[:100]}) },
	} {
		t.Run(rule, func(t *testing.T) {
			b, s := startWire(t)
			sabotage(b, s)
			s.Queue(SensorFrame{Data: good})
			assert.ErrorContains(t, b.Loop.Run(50*time.Microsecond), rule)
		})
	}
}
