package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/sluice-rdma/sluice/cosim"
	"github.com/sluice-rdma/sluice/host"
	"github.com/sluice-rdma/sluice/host/verbs/soft"
)

// A flow is a stream from a sensor that can stall. No two of its frames are alike, so a packet that
// never arrived cannot hide behind what the slot held before.
type flow struct {
	*host.Stream
	sim        *cosim.Sim
	sensor     *cosim.Sensor
	size       int
	noise      []byte
	sent       int
	deliveries timeline
}

const distinctFrames = 1 << 16

func dialFlow(ctx context.Context, sim *cosim.Sim, provider *soft.Provider, stream, size int) (*flow, error) {
	address := sim.Board().Identity().Address.Addr()
	s, err := host.Dial(ctx, address.String(), host.Config{Provider: provider, Stream: stream, SlotSize: size})
	if err != nil {
		return nil, err
	}
	f := &flow{Stream: s, sim: sim, sensor: sim.Board().Sensor(stream), size: size, noise: make([]byte, size+distinctFrames)}
	_, _ = rand.NewChaCha8([32]byte{address.As4()[3], byte(stream)}).Read(f.noise)
	f.sensor.SetStallable(true)
	return f, nil
}

func (f *flow) frame(n int) []byte { return f.noise[n%distinctFrames:][:f.size] }

// shoot is the flow's endless source.
func (f *flow) shoot() (cosim.Frame, bool) {
	f.sent++
	return cosim.Frame{Data: f.frame(f.sent - 1)}, true
}

// take waits for the next frame, and checks every byte.
func (f *flow) take(ctx context.Context) error {
	frame, err := f.Next(ctx)
	if err != nil {
		return err
	}
	want := f.frame(len(f.deliveries))
	f.deliveries = append(f.deliveries, f.sim.Now())
	return verify(frame, want)
}

// takeUntil takes the flows' frames as they come, until the simulated time is end.
func takeUntil(ctx context.Context, flows []*flow, end time.Duration) error {
	sim := flows[0].sim
	for {
		ready := -1
		err := sim.RunUntil(func() bool {
			ready = slices.IndexFunc(flows, func(f *flow) bool { s := f.Stats(); return s.Queued > 0 || s.Disconnects > 0 })
			return ready >= 0 || sim.Now() >= end
		}, end-sim.Now())
		if err != nil || ready < 0 {
			return err
		}
		if err := flows[ready].take(ctx); err != nil {
			return fmt.Errorf("flow %d: %w", ready, err)
		}
	}
}

// gbps returns the goodput between two times.
func (f *flow) gbps(from, to time.Duration) float64 { return f.deliveries.gbps(f.size, from, to) }

// A timeline has the times at which equal messages were delivered.
type timeline []time.Duration

// count returns how many had been delivered by a time. Between two deliveries it is a fraction.
func (t timeline) count(by time.Duration) float64 {
	n, _ := slices.BinarySearch(t, by+1)
	if n == 0 || n == len(t) {
		return float64(n)
	}
	return float64(n) + float64(by-t[n-1])/float64(t[n]-t[n-1])
}

func (t timeline) gbps(size int, from, to time.Duration) float64 {
	return 8 * float64(size) * (t.count(to) - t.count(from)) / float64(to-from)
}
