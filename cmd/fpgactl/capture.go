package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/sluice-rdma/sluice/driver"
	"github.com/sluice-rdma/sluice/internal/capture"
	"github.com/sluice-rdma/sluice/internal/reach"
	"github.com/sluice-rdma/sluice/internal/units"
)

const ethernetHeader = 14

func captureCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "capture ADDR --output FILE",
		Short: "Write the headers that crossed a board's link to a pcap",
		Example: "  fpgactl capture 198.18.0.2 --output last.pcap\n" +
			"  fpgactl capture 198.18.0.2 --duration 10s --output - | fpgactl decode -",
	}
	t, o, flags := newTarget(cmd).bySerial(), capture.Options{SnapLength: driver.SnapLength}, cmd.Flags()
	output := flags.StringP("output", "o", "", "write the pcap to this `file` (- is stdout)")
	flags.Var((*units.Duration)(&o.Duration), "duration", "capture new frames for this long (default: take the last 63 each way)")
	flags.IntVar(&o.Count, "count", 0, "capture until there are `n` new frames")
	flags.Var((*units.Size)(&o.SnapLength), "snap-length", "bytes to keep of each frame")

	cmd.PreRunE = func(cmd *cobra.Command, args []string) error {
		switch err := t.takeOnly(cmd, args); {
		case err != nil:
			return err
		case *output == "":
			return errors.New("give --output a file for the pcap, or - for stdout")
		case *output == "-" && term.IsTerminal(int(os.Stdout.Fd())):
			return errors.New("stdout is a terminal: pipe the pcap on, or name a file")
		case o.SnapLength < ethernetHeader || o.SnapLength > driver.SnapLength:
			return fmt.Errorf("--snap-length must be from %d to %d, which is all that the board keeps", ethernetHeader, driver.SnapLength)
		case flags.Changed("count") && o.Count < 1, flags.Changed("duration") && o.Duration == 0:
			return errors.New("--count and --duration must be more than 0")
		}
		return nil
	}
	cmd.RunE = t.onPath(func(ctx context.Context, path *reach.Path) error {
		board, err := path.Dial(ctx)
		if err != nil {
			return err
		}
		defer func() { _ = board.Close() }() // it was only read
		out, err := reserve(*output)
		if err != nil {
			return err
		}
		r, err := capture.Run(ctx, path, board, out, o)
		if err = cmp.Or(err, out.Close()); err != nil {
			return err
		}
		why := either(o.Duration == 0 && o.Count == 0, "older ones, which the rings had overwritten", "that came too fast, or while the rings were read")
		words := fmt.Sprintf("frames  %d (%d to the board, %d from it)\nmissed  %d %s\n", r.Frames, r.Received, r.Sent, r.Missed, why)
		return report(r, words, t.asJSON, *output)
	})
	return cmd
}
