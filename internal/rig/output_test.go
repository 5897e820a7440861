package rig

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func startOutput(t *testing.T) (*Board, *Sensor, *Output) {
	b, _ := startWire(t)
	s, o := b.Sensors[1], b.Outputs[0]
	s.SetClock(Clock{Hz: b.ClockHz})
	o.SetClock(Clock{Hz: b.ClockHz})
	s.SetStallable(true)
	return b, s, o
}

func TestOutputReportsWholeFramesAtItsRate(t *testing.T) {
	b, s, o := startOutput(t)
	o.SetRate(4e9)
	frames := o.Record()
	data := make([]byte, 100_003)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	s.Queue(SensorFrame{Data: data, Width: 1, Height: 2, Stride: 3, Format: 4, Metadata: [16]byte{5, 15: 6}, Error: true}, SensorFrame{Data: data[:9]})
	require.NoError(t, b.Loop.RunUntil(func() bool { return len(frames()) == 2 }, time.Millisecond))

	f := frames()[0]
	assert.Equal(t, OutputFrame{
		Data: data, Width: 1, Height: 2, Stride: 3, Format: 4, Metadata: [16]byte{5, 15: 6}, Error: true, Start: f.Start, End: f.End,
	}, f)
	assert.InEpsilon(t, 4e9, 8*float64(len(data))/(f.End-f.Start).Seconds(), 0.001)
	assert.Equal(t, data[:9], frames()[1].Data)
	assert.False(t, frames()[1].Error)
	assert.True(t, o.Connected())
}

func TestOutputEnforcesItsRules(t *testing.T) {
	for rule, setup := range map[string]func(*Board, *Sensor, *Output){
		"output_tkeep is partial": func(b *Board, _ *Sensor, _ *Output) { b.set(setSerial, 0x0f) },
		"output_tvalid":           func(_ *Board, s *Sensor, o *Output) { s.SetStallable(false); o.SetStalls(0.5) },
	} {
		t.Run(rule, func(t *testing.T) {
			b, s, o := startOutput(t)
			setup(b, s, o)
			s.Repeat(1000)
			assert.ErrorContains(t, b.Loop.Run(10*time.Microsecond), rule)
		})
	}
}
