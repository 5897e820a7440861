package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/sluice-rdma/sluice/host"
	"github.com/sluice-rdma/sluice/host/verbs/soft"
	"github.com/sluice-rdma/sluice/internal/boardbench"
	"github.com/sluice-rdma/sluice/internal/reach"
	"github.com/sluice-rdma/sluice/internal/units"
)

func benchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "bench ADDR",
		Short: "Measure goodput, latency and host CPU with the board's test pattern",
		Example: "  fpgactl bench 198.18.0.2\n" +
			"  fpgactl bench 198.18.0.2 --frame-size 4MiB --time 30s --json",
	}
	t, flags := newTarget(cmd), cmd.Flags()
	o := boardbench.Options{Time: 2 * time.Second, Config: host.Config{PatternSize: 256 << 10, BusyTimeout: -1}}
	flags.IntVar(&o.Config.Stream, "stream", 0, "use stream `n`")
	flags.Var((*units.Duration)(&o.Time), "time", "how long to measure goodput; latency takes half as long")
	flags.Var((*units.Size)(&o.Config.PatternSize), "frame-size", "bytes in a frame of the goodput run")
	flags.IntVar(&o.Config.Slots, "slots", 0, "lend the board `n` slots (default 16)")
	flags.IntVar(&o.VerifyEvery, "verify-every", 1, "verify one frame in `n`, if one core cannot keep up")

	cmd.PreRunE = func(_ *cobra.Command, args []string) error {
		switch {
		case o.Time <= 0:
			return errors.New("--time must be more than 0")
		case o.Config.PatternSize < 1 || o.Config.PatternSize > maxFrameSize:
			return errors.New("--frame-size must be from 1 byte to 1GiB")
		case o.VerifyEvery < 1, flags.Changed("slots") && o.Config.Slots < 1:
			return errors.New("--slots and --verify-every must be 1 or more")
		}
		return cmp.Or(t.takeOnly(cmd, args), checkStream(o.Config.Stream))
	}
	cmd.RunE = t.onPath(func(ctx context.Context, path *reach.Path) (err error) {
		o.Board, o.Clock = path.Board.String(), path.Clock()
		o.Config.Logger = slog.New(slog.NewTextHandler(os.Stderr, nil))
		// A core without the control protocol is silent here, and has to use the default port.
		if board, err := path.Dial(ctx); err == nil {
			o.Config.BasePort = board.Info().BasePort
			_ = board.Close()
		}
		if path.OnLink() {
			if o.Config.Provider, err = path.Soft(soft.Config{}); err != nil {
				return err
			}
		}
		r, err := boardbench.Run(ctx, o)
		if errors.Is(err, host.ErrUnreachable) {
			return fmt.Errorf("%w (fpgactl doctor says why)", err)
		} else if err != nil {
			return err
		}
		r.Simulated = r.Simulated || path.OnLink()
		return report(r, describeBench(r, path.Socket), t.asJSON)
	})
	return cmd
}

func describeBench(r *boardbench.Result, link string) string {
	l, short := r.Latency, func(d time.Duration) string { return fmt.Sprintf("%.1f", d.Seconds()*1e6) }
	text := fmt.Sprintf("path     provider %s, %d bytes of payload in a packet\n",
		describeProvider(host.Info{Provider: r.Provider, Device: r.Device}, link), r.PayloadSize) +
		fmt.Sprintf("frames   %d of %d bytes through %d slots, %d verified\n", r.Frames, r.FrameSize, r.Slots, r.Verified) +
		fmt.Sprintf("goodput  %.3g Gb/s in wall time, %.3g Gb/s by the board's timestamps\n", r.Gbps, r.BoardGbps) +
		fmt.Sprintf("CPU      %.2f cores in this process; verifying took %.0f%% of the time\n", r.CPUCores, 100*r.VerifyShare) +
		fmt.Sprintf("latency  min %s, p50 %s, p99 %s, p99.9 %s, max %s µs, over %d frames\n",
			short(l.Min), short(l.P50), short(l.P99), short(l.P999), short(l.Max), l.Samples) +
		fmt.Sprintf("         This is a round trip: from the release of the only slot to the next frame of %d bytes in it.\n", boardbench.LatencyFrame)
	if r.VerifyShare > 0.8 {
		text += "Verifying may have set the pace: try --verify-every 16.\n"
	}
	if r.Simulated {
		text += "The board is simulated, so these figures time the simulator, and say little of a real board.\n"
	}
	return text
}
