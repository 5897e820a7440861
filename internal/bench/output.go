package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/sluice-rdma/sluice/cosim"
	"github.com/sluice-rdma/sluice/host"
	"github.com/sluice-rdma/sluice/host/verbs/soft"
	"github.com/sluice-rdma/sluice/internal/rig"
)

func outputs(ctx context.Context) ([]figure, error) {
	var figures []figure
	for _, c := range []struct {
		name         string
		size, frames int
		withSensor   bool
		target       target
	}{
		{"2 MB frames", frameBytes, 8, false, atLeast(95)},
		{"64 KiB frames", 64 << 10, 128, false, target{}},
		{"4 KiB frames", 4 << 10, 512, false, target{}},
		{"2 MB frames, while a sensor fills the other direction", frameBytes, 4, true, target{}},
	} {
		err := withBoard(ctx, "full100", nil, func(sim *cosim.Sim, provider *soft.Provider) error {
			if c.withSensor {
				f, err := dialFlow(ctx, sim, provider, 0, frameBytes)
				if err != nil {
					return err
				}
				defer func() { _ = f.Close() }()
				f.sensor.Feed(f.shoot) // its slots outlast the run
			}
			took, err := play(ctx, sim, provider, c.size, c.frames)
			figures = append(figures, figure{c.name, float64(8*c.size*c.frames) / float64(took), 2, "Gb/s", c.target})
			return err
		})
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c.name, err)
		}
	}
	return figures, nil
}

// play returns the time from the first Put to the last beat out of the port, and checks every byte.
func play(ctx context.Context, sim *cosim.Sim, provider *soft.Provider, size, frames int) (time.Duration, error) {
	s, err := host.DialOutput(ctx, boardIP.String(), host.OutputConfig{Provider: provider, Slots: min(frames, 64), SlotSize: size})
	if err != nil {
		return 0, err
	}
	defer func() { _ = s.Close() }()
	noise := make([]byte, size+frames)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	played, start := rig.Of(sim).Outputs[0].Record(), sim.Now()
	for n := range frames {
		buffer, err := s.Get(ctx)
		if err == nil {
			err = s.Put(buffer, copy(buffer.Bytes(), noise[n:]), host.Description{})
		}
		if err != nil {
			return 0, err
		}
	}
	if err := errors.Join(s.Flush(ctx), sim.RunUntil(func() bool { return len(played()) == frames }, time.Millisecond)); err != nil {
		return 0, err
	}
	for n, f := range played() {
		if f.Error || !bytes.Equal(f.Data, noise[n:][:size]) {
			return 0, fmt.Errorf("frame %d is not what the host sent", n)
		}
	}
	return played()[frames-1].End - start, nil
}
