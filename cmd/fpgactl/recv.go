package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"

	"github.com/spf13/cobra"

	"github.com/sluice-rdma/sluice/host"
	"github.com/sluice-rdma/sluice/internal/recv"
	"github.com/sluice-rdma/sluice/internal/units"
)

const maxStreams = 8

func recvCommand() *cobra.Command {
	o := recv.Options{Log: os.Stderr}
	cmd := &cobra.Command{
		Use:   "recv ADDR",
		Short: "Receive a board's stream",
		Example: "  fpgactl recv 198.18.0.2 --reconnect --output frames.raw\n" +
			"  fpgactl recv 198.18.0.2 --link /tmp/board.sock --frames 4 --output frames.raw",
	}
	flags := cmd.Flags()
	flags.StringVar(&o.Link, "link", "", "reach the board over this `socket` of fpgactl sim")
	flags.StringVar(&o.Provider, "provider", "auto", "the RDMA `provider`: auto, nic or soft")
	flags.IntVar(&o.Stream, "stream", 0, "receive stream `n`")
	flags.IntVar(&o.Frames, "frames", 0, "stop after `n` frames (default: when interrupted)")
	flags.StringVar(&o.Output, "output", "", "write the payloads, end to end, to this `file` (- is stdout)")
	flags.IntVar(&o.Slots, "slots", 0, "lend the board `n` slots (default 16)")
	flags.Var((*units.Size)(&o.SlotSize), "slot-size", "bytes in a slot, such as 4MiB (default: the board's frame size)")
	flags.BoolVar(&o.Reconnect, "reconnect", false, "connect again whenever the connection is lost")
	flags.Uint8Var(&o.DSCP, "dscp", 0, "mark the stream's packets with this `DSCP`, 0 to 63")
	gpuIndex := flags.Int("gpu", 0, "receive into the memory of CUDA device `n`")
	flags.BoolVar(&o.Staged, "staged", false, "with --gpu, copy through host memory in place of GPUDirect")
	asJSON := flags.Bool("json", false, "print the result as JSON")

	cmd.PreRunE = func(_ *cobra.Command, args []string) (err error) {
		if len(args) != 1 {
			return errors.New("give one address, the board's, such as 198.18.0.2")
		}
		if flags.Changed("gpu") {
			o.GPU = gpuIndex
		}
		switch {
		case o.Stream < 0 || o.Stream >= maxStreams:
			return fmt.Errorf("--stream must be from 0 to %d", maxStreams-1)
		case flags.Changed("slots") && o.Slots < 1, flags.Changed("slot-size") && o.SlotSize < 1:
			return errors.New("--slots and --slot-size must be 1 or more")
		case int64(o.SlotSize) > math.MaxUint32:
			return errors.New("--slot-size must be under 4GiB")
		case o.DSCP > 63:
			return errors.New("--dscp must be from 0 to 63")
		case *gpuIndex < 0:
			return errors.New("--gpu must be 0 or more")
		case o.Staged && o.GPU == nil:
			return errors.New("--staged needs --gpu")
		case o.Link != "" && o.Provider == "nic":
			return errors.New("--link works only with provider soft")
		}
		o.Board, err = parseBoard(args[0])
		return cmp.Or(err, oneOf("provider", o.Provider, "auto", "nic", "soft"),
			checkFrames(cmd, o.Frames), checkNames(cmd, "link", "output"))
	}
	cmd.RunE = failing(func(ctx context.Context) error {
		o.Connected = func(info host.Info) {
			fmt.Fprintf(os.Stderr, "receiving stream %d of %v with provider %s, into %s memory\n",
				info.Stream, info.Addr, describeProvider(info, o.Link), info.Memory)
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

func describeProvider(info host.Info, link string) string {
	switch {
	case info.Provider != "soft":
		return info.Provider + " on " + info.Device
	case link == "":
		return "soft on a UDP socket"
	}
	return "soft on " + link
}

func describeRecv(r *recv.Result) string {
	text := fmt.Sprintf("frames   %d (%d verified against the test pattern, %d faulty, %d dropped by the board)\n"+
		"bytes    %d\ngoodput  %.3g Gb/s, in wall time\n", r.Frames, r.Verified, r.Faulty, r.Dropped, r.Bytes, r.Gbps)
	if r.Reconnects > 0 {
		text += fmt.Sprintf("reconnects %d (%d with a gap of unknown size)\n", r.Reconnects, r.UnknownGaps)
	}
	return text
}
