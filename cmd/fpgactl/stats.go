package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/sluice-rdma/sluice/driver"
	"github.com/sluice-rdma/sluice/internal/route"
	"github.com/sluice-rdma/sluice/internal/stats"
	"github.com/sluice-rdma/sluice/internal/units"
)

const (
	defaultListen = "127.0.0.1:18601"
	clearScreen   = "\x1b[H\x1b[2J"
)

type statsOptions struct {
	*target
	watch, all bool
	interval   time.Duration
	listen     string
}

func statsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "stats ADDR",
		Short:   "Show a board's counters beside the NIC's, and what each stream waits for",
		Example: "  fpgactl stats 198.18.0.2 --watch\n  fpgactl stats 198.18.0.2 --listen 9100",
	}
	o, flags := statsOptions{target: newTarget(cmd).bySerial(), interval: time.Second}, cmd.Flags()
	flags.BoolVar(&o.all, "all", false, "also show the counters that are 0")
	flags.BoolVar(&o.watch, "watch", false, "repeat until interrupted, with rates")
	flags.Var((*units.Duration)(&o.interval), "interval", "the time between the samples of --watch")
	flags.StringVar(&o.listen, "listen", "", "serve Prometheus at /metrics on this `[host:]port`; without a host, on loopback")
	flags.Lookup("listen").NoOptDefVal = defaultListen

	cmd.PreRunE = func(cmd *cobra.Command, args []string) (err error) {
		// A flag whose value is optional takes it only after "=", so "--listen 9100" leaves an argument.
		if i := slices.IndexFunc(args, isListenAddress); i >= 0 && o.listen == defaultListen {
			o.listen, args = args[i], slices.Delete(slices.Clone(args), i, i+1)
		}
		switch {
		case flags.Changed("listen") && (o.watch || o.asJSON):
			return errors.New("--listen goes with neither --watch nor --json")
		case flags.Changed("listen"):
			o.listen, err = parseListen(o.listen)
		case flags.Changed("interval") && !o.watch:
			return errors.New("--interval needs --watch")
		case o.interval < time.Millisecond:
			return errors.New("--interval must be 1ms or more")
		}
		return cmp.Or(err, o.takeOnly(cmd, args))
	}
	cmd.RunE = o.onBoard(func(ctx context.Context, board *driver.Board) error {
		source := stats.Source{Board: board, NIC: o.readNIC}
		if o.listen != "" {
			return o.serve(ctx, source)
		}
		return o.show(ctx, source)
	})
	return cmd
}

func isListenAddress(s string) bool { return strings.Contains(s, ":") || !strings.Contains(s, ".") }

func parseListen(s string) (string, error) {
	host, port, err := net.SplitHostPort(s)
	if err != nil {
		host, port = "", s
	}
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return "", fmt.Errorf("--listen takes a port, such as 9100, or a host and a port, such as 0.0.0.0:9100, not %q", s)
	}
	return net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port), nil
}

func (o *statsOptions) readNIC() *stats.NIC {
	name := o.Interface
	if o.Socket == "" && o.Board.IsValid() {
		way, _ := route.Lookup(netip.Addr{}, o.Board) // without a route, the board is silent too
		name = way.Interface
	}
	if name == "" {
		return nil
	}
	return stats.ReadNIC(os.DirFS("/sys"), name)
}

func (o *statsOptions) serve(ctx context.Context, source stats.Source) error {
	listener, err := net.Listen("tcp", o.listen)
	if err != nil {
		return fmt.Errorf("%w: give --listen another port", err)
	}
	fmt.Fprintf(os.Stderr, "serving http://%v/metrics\n", listener.Addr())
	return source.Serve(ctx, listener, warnOf)
}

func warnOf(err error) { fmt.Fprintln(os.Stderr, "fpgactl: warning:", err) }

func (o *statsOptions) show(ctx context.Context, source stats.Source) error {
	ticker := time.NewTicker(o.interval)
	defer ticker.Stop()
	for earlier := (*stats.Sample)(nil); ; {
		switch sample, err := source.Sample(ctx, earlier); {
		case o.watch && ctx.Err() != nil:
			return nil
		case o.watch && errors.Is(err, driver.ErrNoAnswer):
			warnOf(err)
		case err != nil:
			return err
		default:
			page := sample.Describe(earlier, o.all)
			if o.watch && term.IsTerminal(int(os.Stdout.Fd())) {
				page = clearScreen + page
			} else if earlier != nil {
				page = "\n" + page
			}
			if err := report(sample, page, o.asJSON); err != nil || !o.watch {
				return err
			}
			earlier = sample
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
		}
	}
}
