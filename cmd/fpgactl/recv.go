package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/sluice-rdma/sluice/host"
	"github.com/sluice-rdma/sluice/internal/recv"
)

const maxStreams = 8

func recvCommand() *cobra.Command {
	o := recv.Options{Log: os.Stderr}
	cmd := &cobra.Command{
		Use:     "recv ADDR",
		Short:   "Receive a board's stream",
		Example: "  fpgactl recv 198.18.0.2 --link /tmp/board.sock --frames 4 --output frames.raw",
	}
	flags := cmd.Flags()
	flags.StringVar(&o.Link, "link", "", "reach the board over this `socket` of fpgactl sim")
	flags.StringVar(&o.Provider, "provider", "auto", "the RDMA `provider`: auto, nic or soft")
	flags.IntVar(&o.Stream, "stream", 0, "receive stream `n`")
	flags.IntVar(&o.Frames, "frames", 0, "stop after `n` frames (default: when interrupted)")
	flags.StringVar(&o.Output, "output", "", "write the payloads, end to end, to this `file` (- is stdout)")
	asJSON := flags.Bool("json", false, "print the result as JSON")

	cmd.PreRunE = func(_ *cobra.Command, args []string) (err error) {
		if len(args) != 1 {
			return errors.New("give one address, the board's, such as 198.18.0.2")
		}
		if o.Stream < 0 || o.Stream >= maxStreams {
			return fmt.Errorf("--stream must be from 0 to %d", maxStreams-1)
		}
		o.Board, err = parseAddress(args[0])
		return cmp.Or(err, oneOf("provider", o.Provider, "auto", "nic", "soft"),
			checkFrames(cmd, o.Frames), checkNames(cmd, "link", "output"))
	}
	cmd.RunE = failing(func(ctx context.Context) error {
		o.Connected = func(info host.Info) {
			fmt.Fprintf(os.Stderr, "receiving stream %d of %v with provider %s\n", info.Stream, info.Addr, info.Provider)
		}
		var clear func()
		o.Progress, clear = progress(o.Frames)
		result, err := recv.Run(ctx, o)
		clear()
		if result == nil {
			return err
		}
		return cmp.Or(err, report(result, describeRecv(result), *asJSON, o.Output))
	})
	return cmd
}

func describeRecv(r *recv.Result) string {
	return fmt.Sprintf("frames   %d (%d verified against the test pattern, %d faulty, %d dropped by the board)\n"+
		"bytes    %d\ngoodput  %.3g Gb/s, in wall time\n", r.Frames, r.Verified, r.Faulty, r.Dropped, r.Bytes, r.Gbps)
}
