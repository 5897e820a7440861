package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/sluice-rdma/sluice/driver"
	"github.com/sluice-rdma/sluice/internal/reach"
	"github.com/sluice-rdma/sluice/internal/units"
)

const (
	maxVLAN  = 4094
	busyHint = "fpgactl sim serves one peer at a time, so it may only be busy: stop any other program on its socket"
)

// target is the board that a command talks to, and the way there.
type target struct {
	reach.Options
	cmd    *cobra.Command
	asJSON bool
}

// newTarget adds --link, --link-vlan, --timeout and --json.
func newTarget(cmd *cobra.Command) *target {
	t := &target{cmd: cmd, Options: reach.Options{Timeout: time.Second}}
	flags := cmd.Flags()
	flags.StringVar(&t.Socket, "link", "", "reach the board over this `socket` of fpgactl sim")
	flags.Uint16Var(&t.VLAN, "link-vlan", 0, "with --link, put this host on VLAN `id`")
	flags.Var((*units.Duration)(&t.Timeout), "timeout", "how long to wait for an answer; four times that with --link")
	flags.BoolVar(&t.asJSON, "json", false, "print the result as JSON")
	return t
}

// bySerial adds --serial and --mac, which take the place of the address, and --interface.
func (t *target) bySerial() *target {
	t.cmd.Flags().Var((*serial)(&t.Serial), "serial", "in place of an address, reach the board with this serial number by broadcast")
	macFlag(t.cmd, &t.MAC, "in place of an address, find the board with this MAC `address` by broadcast")
	return t.broadcasts()
}

func (t *target) broadcasts() *target {
	t.cmd.Flags().StringVar(&t.Interface, "interface", "", "broadcast only on the interface with this `name`")
	return t
}

func (t *target) writes() *target {
	t.cmd.Flags().BoolVar(&t.TakeOver, "take-over", false, "write even while another host owns a stream")
	return t
}

func (t *target) checkFlags() error {
	switch {
	case t.VLAN > maxVLAN:
		return fmt.Errorf("--link-vlan must be from 0 to %d", maxVLAN)
	case t.VLAN != 0 && t.Socket == "":
		return errors.New("--link-vlan needs --link: on a real network, use a VLAN interface")
	case t.Interface != "" && t.Socket != "":
		return errors.New("give --interface or --link, not both")
	case t.Timeout <= 0:
		return errors.New("--timeout must be more than 0")
	}
	return checkNames(t.cmd, "link")
}

// take checks the flags, takes the board's address from the front of args, and returns the rest.
func (t *target) take(args []string) (rest []string, err error) {
	if f := t.cmd.Flag("serial"); f != nil && f.Changed {
		if t.MAC != nil {
			return nil, errors.New("give --serial or --mac, not both")
		}
		if t.Serial == 0 {
			return nil, errors.New("--serial 0 stands for any board: give the board's address")
		}
		return args, t.checkFlags()
	}
	if t.MAC != nil {
		return args, t.checkFlags()
	}
	if len(args) == 0 {
		return nil, errors.New("give one address, the board's, such as 198.18.0.2")
	}
	t.Board, err = parseBoard(args[0])
	return args[1:], cmp.Or(err, t.checkFlags())
}

// takeOnly is take for a command with no other arguments.
func (t *target) takeOnly(_ *cobra.Command, args []string) error {
	rest, err := t.take(args)
	if err == nil && len(rest) > 0 {
		return fmt.Errorf("%q is one argument too many: name one board", rest[0])
	}
	return err
}

// onPath makes a command's RunE.
func (t *target) onPath(run func(context.Context, *reach.Path) error) func(*cobra.Command, []string) error {
	return failing(func(ctx context.Context) error {
		path, err := reach.Open(ctx, t.Options)
		if err != nil {
			return err
		}
		defer path.Close()
		switch err = run(ctx, path); {
		case errors.Is(err, driver.ErrOwned):
			return fmt.Errorf("%w (--take-over)", err)
		case errors.Is(err, driver.ErrNoAnswer) && path.OnLink():
			return fmt.Errorf("%w; %s", err, busyHint)
		case errors.Is(err, context.Canceled) && !errors.Is(err, driver.ErrUncertain):
			return cmp.Or(context.Cause(ctx), err)
		}
		return err
	})
}

// onBoard is onPath with the board open.
func (t *target) onBoard(run func(context.Context, *driver.Board) error) func(*cobra.Command, []string) error {
	return t.onPath(func(ctx context.Context, path *reach.Path) error {
		board, err := path.Dial(ctx)
		if err != nil {
			return err
		}
		defer func() { _ = board.Close() }() // the board has answered all there was to ask
		return run(ctx, board)
	})
}

// serial is a serial number. JSON has it as text, since not every reader has integers of 64 bits.
type serial uint64

func (s *serial) Set(text string) error {
	n, err := parseNumber(text)
	*s = serial(n)
	return err
}

func (s serial) String() string {
	if s == 0 {
		return "0"
	}
	return fmt.Sprintf("%#x", uint64(s))
}

func (s serial) MarshalText() ([]byte, error) { return []byte(s.String()), nil }
func (*serial) Type() string                  { return "number" }

// parseNumber reads decimal, 0x and 0b. A leading 0 does not mean octal.
func parseNumber(text string) (uint64, error) {
	n, err := strconv.ParseUint(text, 0, 64)
	if digits := strings.ReplaceAll(text, "_", ""); strings.Trim(digits, "0123456789") == "" {
		n, err = strconv.ParseUint(digits, 10, 64)
	}
	if err != nil {
		return 0, fmt.Errorf("%q is not a number of up to 64 bits, such as 4096 or 0x1000", text)
	}
	return n, nil
}
