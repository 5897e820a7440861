package main

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"time"

	"github.com/sluice-rdma/sluice/cosim"
	"github.com/sluice-rdma/sluice/driver"
	"github.com/sluice-rdma/sluice/host"
	"github.com/sluice-rdma/sluice/host/verbs/soft"
	"github.com/sluice-rdma/sluice/internal/rig"
)

// A little under a millisecond, so that the rate is over 1,000 a second whatever the rounding.
const pollInterval = 950 * time.Microsecond

func polling(ctx context.Context) ([]figure, error) {
	var figures []figure
	for _, c := range []struct {
		name, preset string
		frames       int
	}{{"100G", "stream100", 35}, {"10G", "stream10", 4}} {
		var gbps [2]float64
		var rate float64
		for i, polled := range []bool{false, true} {
			err := withBoard(ctx, c.preset, nil, func(sim *cosim.Sim, provider *soft.Provider) (err error) {
				gbps[i], rate, err = polledStream(ctx, sim, provider, c.frames, polled)
				return err
			})
			if err != nil {
				return nil, fmt.Errorf("%s: %w", c.name, err)
			}
		}
		figures = append(figures,
			figure{c.name + ": goodput without polling", gbps[0], 4, "Gb/s", target{}},
			figure{c.name + ": goodput with polling", gbps[1], 4, "Gb/s", target{}},
			figure{c.name + ": polls of all counters", rate, 0, "/simulated s", atLeast(1000)},
			figure{c.name + ": goodput lost", 100 * (1 - gbps[1]/gbps[0]), 4, "%", atMost(0.1)})
	}
	return figures, nil
}

// polledStream times frames from one delivery to a later one, while a second host may poll.
func polledStream(ctx context.Context, sim *cosim.Sim, provider *soft.Provider, frames int, polled bool) (gbps, pollRate float64, err error) {
	board, err := driver.Dial(ctx, boardIP.String(), driver.Config{
		Link: sim.Link().NewPort(net.HardwareAddr{2, 0, 198, 18, 0, 3}), Address: netip.MustParsePrefix("198.18.0.3/15"),
	})
	if err != nil {
		return 0, 0, err
	}
	s, err := host.Dial(ctx, boardIP.String(), host.Config{Provider: provider, SlotSize: frameBytes})
	if err != nil {
		return 0, 0, err
	}
	defer func() { _ = s.Close() }()
	sensor := rig.Of(sim).Sensors[0]
	sensor.SetStallable(true)
	want := sensor.Repeat(frameBytes)

	var began, due time.Duration
	polls := 0
	for n := 0; ; n++ {
		frame, err := s.Next(ctx)
		if err != nil {
			return 0, 0, err
		}
		if err := verify(frame, want); err != nil {
			return 0, 0, err
		}
		if n == 0 {
			began, due = sim.Now(), sim.Now()
		} else if elapsed := sim.Now() - began; n == frames {
			return float64(8*frameBytes*frames) / float64(elapsed), float64(polls) / elapsed.Seconds(), nil
		}
		// Only polls that end well before the next frame, whose delivery must not be seen late.
		frameTime := time.Duration(8 * frameBytes / rig.Of(sim).LineRate * 1e9)
		for last := sim.Now() + frameTime/2; polled && due < last+frameTime/2; due += pollInterval {
			if err := sim.Run(min(due, last) - sim.Now()); err != nil {
				return 0, 0, err
			}
			if _, err := board.Counters(ctx); err != nil {
				return 0, 0, err
			}
			polls++
		}
	}
}
