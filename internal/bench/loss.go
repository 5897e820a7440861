package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/plot/plotter"

	"github.com/sluice-rdma/sluice/cosim"
	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/host/verbs/soft"
)

func losses(ctx context.Context) ([]figure, error) {
	var figures []figure
	var measured, required plotter.XYs
	for _, c := range []struct {
		percent float64
		target  target
	}{{0.03, target{}}, {0.1, atLeast(93)}, {0.3, target{}}, {1, atLeast(76)}, {2, target{}}, {5, atLeast(38)}, {10, target{}}} {
		name := fmt.Sprintf("Goodput at %v%% loss", c.percent)
		gbps, stdErr, err := goodput(ctx, trueTime(), c.percent/100, 12*time.Millisecond)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		figures = append(figures, figure{fmt.Sprintf("%s (standard error %.1f)", name, stdErr), gbps, 1, "Gb/s", c.target})
		measured = append(measured, plotter.XY{X: c.percent, Y: gbps})
		if c.target != (target{}) {
			required = append(required, plotter.XY{X: c.percent, Y: c.target.bound})
		}
	}
	return figures, plotLoss(measured, required)
}

func fibre(ctx context.Context) ([]figure, error) {
	c := trueTime()
	// Twice 100 Gb/s times 100 µs, plus 10 KiB for each of 5 QPs, is 2.55 MB.
	c.RoundTrip, c.Params = 100*time.Microsecond, map[string]string{"BUFFER_BYTES": "4194304"}
	gbps, _, err := goodput(ctx, c, 0, 5*time.Millisecond)
	return []figure{{"Goodput with BUFFER_BYTES of 4 MiB", gbps, 2, "Gb/s", atLeast(97)}}, err
}

// goodput streams for at least length from the first delivery, and loses frames in both directions.
func goodput(ctx context.Context, c cosim.Config, loss float64, length time.Duration) (gbps, stdErr float64, err error) {
	err = withFlow(ctx, c, frameBytes, func(f *flow) error {
		setLoss := func(loss float64) {
			f.sim.Link().SetFaults(cosim.ToBoard, cosim.Faults{Loss: loss})
			f.sim.Link().SetFaults(cosim.FromBoard, cosim.Faults{Loss: loss})
		}
		setLoss(loss)
		defer setLoss(0)
		f.sensor.Feed(f.shoot)
		var gaps []float64
		for n := 0; n == 0 || f.sim.Now() < f.deliveries[0]+length; n++ {
			if err := f.take(ctx); err != nil {
				return err
			}
			if n > 0 {
				gaps = append(gaps, float64(f.deliveries[n]-f.deliveries[n-1]))
			}
		}
		mean, deviation := stat.MeanStdDev(gaps, nil)
		gbps = 8 * frameBytes / mean
		stdErr = gbps * deviation / mean / math.Sqrt(float64(len(gaps)))
		return nil
	})
	return gbps, stdErr, err
}

func tails(ctx context.Context) ([]figure, error) {
	var figures []figure
	for _, size := range []int{1, 4096, frameBytes} {
		var worst time.Duration
		err := withFlow(ctx, trueTime(), size, func(f *flow) error {
			for range 4 {
				took, err := loseTail(ctx, f)
				if err != nil {
					return err
				}
				worst = max(worst, took)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		figures = append(figures, figure{fmt.Sprintf("Frames of %d B: from the loss to delivery, at worst", size), worst.Seconds() * 1e6, 1, "us", atMost(40)})
	}
	return figures, nil
}

// loseTail sends one frame on an idle link, and loses its record, which is its last packet.
func loseTail(ctx context.Context, f *flow) (time.Duration, error) {
	if err := f.sim.Run(50 * time.Microsecond); err != nil {
		return 0, err
	}
	var lost time.Duration
	f.sim.Link().SetFilter(func(frame *cosim.Packet) {
		var p roce.Packet
		if lost == 0 && frame.Direction == cosim.FromBoard && p.Parse(frame.Data) == nil && p.Opcode == roce.SendOnly {
			lost, frame.Drop = frame.Time, true
		}
	})
	frame, _ := f.shoot()
	f.sensor.Queue(frame)
	if err := f.take(ctx); err != nil {
		return 0, err
	}
	if lost == 0 {
		return 0, errors.New("a frame came without a record to lose")
	}
	return f.sim.Now() - lost, nil
}

func withFlow(ctx context.Context, c cosim.Config, size int, measure func(*flow) error) error {
	return withSim(ctx, c, func(sim *cosim.Sim, provider *soft.Provider) error {
		f, err := dialFlow(ctx, sim, provider, 0, size)
		if err != nil {
			return err
		}
		return errors.Join(measure(f), f.Close())
	})
}
