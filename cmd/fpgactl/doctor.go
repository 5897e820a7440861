package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/sluice-rdma/sluice/internal/doctor"
	"github.com/sluice-rdma/sluice/internal/reach"
)

func doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor ADDR",
		Short: "Find out why a board's stream does not arrive, without changing anything",
		Example: "  fpgactl doctor 198.18.0.2\n" +
			"  fpgactl doctor 198.18.0.2 --stream 1 --gpu 0 --bundle support.zip",
	}
	t, flags := newTarget(cmd).broadcasts(), cmd.Flags()
	var o doctor.Options
	flags.Lookup("timeout").Usage = "how long to wait for the board's registers"
	flags.IntVar(&o.Stream, "stream", 0, "examine stream `n`")
	gpuIndex := flags.Int("gpu", 0, "also receive into the memory of CUDA device `n`")
	bundle := flags.String("bundle", "", "write the report, registers and captured headers to this zip `file`")

	cmd.PreRunE = func(_ *cobra.Command, args []string) error {
		if flags.Changed("gpu") {
			o.GPU = gpuIndex
		}
		if *gpuIndex < 0 {
			return errors.New("--gpu must be 0 or more")
		}
		return cmp.Or(t.takeOnly(cmd, args), checkStream(o.Stream), checkNames(cmd, "bundle"))
	}
	cmd.RunE = t.onPath(func(ctx context.Context, path *reach.Path) error {
		if !path.OnLink() {
			o.Host = doctor.System{}
		}
		output, err := reserve(*bundle)
		if err != nil {
			return err
		}
		if *bundle != "" {
			o.Bundle = output
		}
		r, err := doctor.Examine(ctx, *path, o)
		if err = cmp.Or(err, output.Close()); err != nil {
			return err
		}
		if err := report(r, r.String(), t.asJSON, *bundle); err != nil || r.OK {
			return err
		}
		if path.OnLink() && r.FirstFailure.Fault == "no-board" {
			fmt.Fprintln(os.Stderr, "fpgactl: note:", busyHint)
		}
		return fmt.Errorf("step %d, %s, failed: %s", r.FirstFailure.Number, r.FirstFailure.Name, r.FirstFailure.Fault)
	})
	return cmd
}

func checkStream(n int) error {
	if n < 0 || n >= maxStreams {
		return fmt.Errorf("--stream must be from 0 to %d", maxStreams-1)
	}
	return nil
}
