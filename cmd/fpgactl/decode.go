package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/sluice-rdma/sluice/internal/decode"
	"github.com/sluice-rdma/sluice/internal/files"
)

func decodeCommand() *cobra.Command {
	var name string
	cmd := &cobra.Command{
		Use:   "decode FILE",
		Short: "Put a pcap or pcapng capture into words: RoCE, CM, and Sluice's own messages",
		Example: `  fpgactl decode loss.pcap
  fpgactl decode --json loss.pcapng.gz | jq 'select(.resent)'
  tcpdump -U -w - -i eth0 | fpgactl decode -`,
	}
	asJSON := cmd.Flags().Bool("json", false, "print a line of JSON for each RoCE packet")
	cmd.PreRunE = func(_ *cobra.Command, args []string) error {
		if len(args) != 1 || args[0] == "" {
			return errors.New("give one capture file, or - for stdin")
		}
		if name = args[0]; name == "-" && term.IsTerminal(int(os.Stdin.Fd())) {
			return errors.New("stdin is a terminal: pipe a capture in, or name its file")
		}
		return nil
	}
	cmd.RunE = failing(func(ctx context.Context) error { return runDecode(ctx, name, *asJSON) })
	return cmd
}

func runDecode(ctx context.Context, name string, asJSON bool) error {
	file := files.Open(ctx, name)
	defer func() { _ = file.Close() }()
	summary, err := decode.Run(file, os.Stdout, asJSON)
	warn := func(format string, args ...any) { fmt.Fprintf(os.Stderr, "fpgactl: warning: "+format+"\n", args...) }
	if name == "-" {
		if name = "stdin"; errors.Is(err, context.Cause(ctx)) {
			err = nil // Ctrl-C is how a live capture ends
		}
	}
	if pathErr, ok := errors.AsType[*os.PathError](err); ok && pathErr.Path == name {
		err = pathErr.Err
	}
	switch {
	case errors.Is(err, syscall.EPIPE): // as after head(1)
		return nil
	case errors.Is(err, decode.ErrCut):
		warn("%s: %v", name, err)
	case err != nil:
		return fmt.Errorf("%s: %w", name, err)
	}
	if summary.OtherLink > 0 {
		if summary.OtherLink == summary.Packets {
			return fmt.Errorf("%s: its link type is not Ethernet, Linux cooked or raw IP: capture on an Ethernet interface", name)
		}
		warn("%d of the frames have a link type other than Ethernet, Linux cooked or raw IP", summary.OtherLink)
	}
	if summary.Headless > 0 {
		warn("%d of the RoCE packets end before their PSN: capture at least 128 bytes a frame", summary.Headless)
	}
	if summary.RoCE == 0 && summary.Packets > 0 && err == nil {
		warn("the capture holds no RoCE: an RDMA NIC's traffic bypasses its interface, so capture on the board or a mirror port")
	}
	if !asJSON {
		fmt.Fprintln(os.Stderr, summary)
	}
	return nil
}
