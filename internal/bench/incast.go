package main

import (
	"context"
	"errors"
	"math"
	"os"
	"time"

	"gonum.org/v1/plot/plotter"

	"github.com/sluice-rdma/sluice/cosim"
)

const (
	incastBoards = 4
	incastFrame  = 256 << 10
	// The figures are from settled to loadEnds.
	settled, loadEnds = 5 * time.Millisecond, 10 * time.Millisecond

	sampleTime = 25 * time.Microsecond  // between looks at the queue
	window     = 250 * time.Microsecond // over which a passing goodput is taken
)

// An incast is boards that start together, and stream to one host as fast as they may.
type incast struct {
	sw    *cosim.Switch
	link  *cosim.Link // the host's
	flows []*flow
	began time.Duration
	queue plotter.XYs // KiB against ms

	dropped  uint64
	lastDrop time.Duration
}

func incastWithDCQCN(ctx context.Context) (figures []figure, err error) {
	err = withIncast(ctx, true, func(in *incast) error {
		if figures, err = in.share(ctx); err != nil {
			return err
		}
		back, err := in.recovery(ctx)
		if err != nil {
			return err
		}
		figures = append(figures, figure{"Three stop: the fourth is back at 90 Gb/s within", back, 2, "ms", atMost(10)})
		return plotIncast("incast", "Four boards into one port, and three stop at 10 ms", in.goodputs(), in.queue)
	})
	return figures, err
}

func incastBypassed(ctx context.Context) (figures []figure, err error) {
	err = withIncast(ctx, false, func(in *incast) error {
		if figures, err = in.share(ctx); err != nil {
			return err
		}
		missed := 0.0
		for i, f := range figures {
			if f.target.missedBy(f.value) {
				missed++
			}
			figures[i].target = target{}
		}
		figures = append(figures, figure{"Targets of group incast that these miss", missed, 0, "", atLeast(1)})
		return plotIncast("bypass", "Four boards into one port, with DCQCN bypassed", in.goodputs(), in.queue)
	})
	return figures, err
}

func withIncast(ctx context.Context, dcqcn bool, measure func(*incast) error) (err error) {
	sw, err := cosim.NewSwitch(cosim.SwitchConfig{
		Seed: 1, SpeedUp: 1, TimeLimit: time.Second,
		QueueBytes: 256 << 10, Marking: cosim.Marking{MinBytes: 50 << 10, MaxBytes: 200 << 10, Chance: 0.2},
	})
	if err != nil {
		return err
	}
	in := &incast{sw: sw, link: sw.NewLink(100e9, roundTrip/2)}
	defer func() {
		err = errors.Join(err, sw.Close())
		for _, f := range in.flows {
			_ = f.Close() // its board has gone
		}
	}()
	provider, err := newHost(in.link)
	if err != nil {
		return err
	}
	for range incastBoards {
		sim, err := sw.Start(ctx, cosim.Config{Preset: "stream100", RoundTrip: roundTrip / 2, Log: os.Stderr})
		if err == nil && !dcqcn {
			err = set(sim, "dcqcn", 0)
		}
		if err != nil {
			return err
		}
		f, err := dialFlow(ctx, sim, provider, 0, incastFrame)
		if err != nil {
			return err
		}
		in.flows = append(in.flows, f)
	}
	in.began = sw.Now()
	for _, f := range in.flows {
		f.sensor.Feed(f.shoot)
	}
	return measure(in)
}

func (in *incast) elapsed() time.Duration { return in.sw.Now() - in.began }

func (in *incast) runTo(ctx context.Context, end time.Duration) error {
	for in.elapsed() < end {
		if err := takeUntil(ctx, in.flows, in.began+in.elapsed().Truncate(sampleTime)+sampleTime); err != nil {
			return err
		}
		port := in.sw.Counters(in.link)
		in.queue = append(in.queue, plotter.XY{X: milliseconds(in.elapsed()), Y: float64(port.Queued) / 1024})
		if port.Dropped > in.dropped {
			in.dropped, in.lastDrop = port.Dropped, in.elapsed()
		}
	}
	return nil
}

// share runs until the load ends, then stops all but the first board.
func (in *incast) share(ctx context.Context) ([]figure, error) {
	if err := in.runTo(ctx, settled); err != nil {
		return nil, err
	}
	early := in.dropped
	if err := in.runTo(ctx, loadEnds); err != nil {
		return nil, err
	}
	late, lastDrop := in.dropped-early, in.lastDrop
	for _, f := range in.flows[1:] {
		f.sensor.Feed(nil)
	}
	if err := in.runTo(ctx, loadEnds+window); err != nil { // for the frames under way
		return nil, err
	}
	var sum, squares float64
	for _, f := range in.flows {
		gbps := f.gbps(in.began+settled, in.began+loadEnds)
		sum, squares = sum+gbps, squares+gbps*gbps
	}
	return []figure{
		{"From 5 to 10 ms: goodput together", sum, 2, "Gb/s", atLeast(90)},
		{"From 5 to 10 ms: Jain index", sum * sum / (incastBoards * squares), 3, "", atLeast(0.95)},
		{"From 5 to 10 ms: dropped by the switch", float64(late), 0, "packets", atMost(0)},
		{"Before 5 ms: dropped by the switch", float64(early), 0, "packets", target{}},
		{"The last drop of the first 10 ms", milliseconds(lastDrop), 2, "ms", target{}},
	}, nil
}

// recovery returns the milliseconds from the end of the load to the end of the first of four
// windows in a row in which the first board has 90 Gb/s.
func (in *incast) recovery(ctx context.Context) (float64, error) {
	const needed = 4
	good := 0
	for end := loadEnds + window; end < 3*loadEnds; end += window {
		if err := in.runTo(ctx, end+window); err != nil {
			return 0, err
		}
		if good++; in.flows[0].gbps(in.began+end-window, in.began+end) < 90 {
			good = 0
		}
		if good == needed {
			return milliseconds(end - (needed-1)*window - loadEnds), nil
		}
	}
	return math.Inf(1), nil
}

// goodputs returns each board's Gb/s against ms.
func (in *incast) goodputs() []plotter.XYs {
	curves := make([]plotter.XYs, len(in.flows))
	for end := window; end+window <= in.elapsed(); end += window {
		for i, f := range in.flows {
			curves[i] = append(curves[i], plotter.XY{X: milliseconds(end - window/2), Y: f.gbps(in.began+end-window, in.began+end)})
		}
	}
	return curves
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1e3 }
