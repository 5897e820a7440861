package main

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluice-rdma/sluice/driver"
	"github.com/sluice-rdma/sluice/internal/reach"
	"github.com/sluice-rdma/sluice/internal/text"
)

type discovered struct {
	boardInfo
	Interface string    `json:"interface"`
	Problems  []problem `json:"problems"`
}

type problem struct {
	Kind string `json:"kind"`
	Text string `json:"text"`
}

func discoverCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "discover",
		Short:   "List the boards that answer a broadcast, even from a wrong subnet or VLAN",
		Example: "  fpgactl discover\n  fpgactl discover --link /tmp/board.sock",
		Args:    cobra.NoArgs,
	}
	t := newTarget(cmd).broadcasts()
	cmd.PreRunE = func(*cobra.Command, []string) error { return t.checkFlags() }
	cmd.RunE = t.onPath(func(ctx context.Context, path *reach.Path) error {
		found, err := path.Discover(ctx)
		if err != nil {
			return err
		}
		boards := []discovered{}
		for _, f := range found {
			boards = append(boards, discovered{newBoardInfo(f.Info, f.Network), f.Interface, problemsOf(f)})
		}
		if len(boards) == 0 {
			err = fmt.Errorf("%w from any board: check the cable, that the core has CONTROL 1 or 2, "+
				"and that the firewall lets in UDP from port 18600", driver.ErrNoAnswer)
		}
		return cmp.Or(report(map[string]any{"boards": boards}, describeDiscovered(boards), t.asJSON), err)
	})
	return cmd
}

func problemsOf(f driver.Found) []problem {
	problems := []problem{}
	add := func(applies bool, kind, format string, args ...any) {
		if applies {
			problems = append(problems, problem{kind, fmt.Sprintf(format, args...)})
		}
	}
	set := fmt.Sprintf("fpgactl set --serial %v", serial(f.Info.Serial))
	if f.Info.Serial == 0 || f.DuplicateSerial {
		set = "give it a serial number of its own, then run fpgactl set --serial N"
	}
	host := text.Printable(f.Interface)
	add(f.Err != nil, "unusable", "%v", f.Err)
	add(f.WrongSubnet, "wrong_subnet", "it is in no subnet of %s (%s): %s --ip ADDR/LENGTH", host, listOr(f.Subnets, "no address"), set)
	add(f.WrongVLAN, "wrong_vlan", "its VLAN is %s, and that of %s is %s. Unless a switch translates: %s --vlan %d",
		vlanName(f.Network.VLAN), host, vlanName(f.VLAN), set, f.VLAN)
	add(f.DuplicateAddress, "duplicate_address", "another board has its address: %s --ip ADDR", set)
	add(f.DuplicateMAC, "duplicate_mac", "another board has its MAC address: drive each core's mac_address port with its own")
	add(f.DuplicateSerial, "duplicate_serial", "another board has its serial number: drive each core's serial_number port with its own")
	return problems
}

func describeDiscovered(boards []discovered) string {
	if len(boards) == 0 {
		return ""
	}
	rows := [][]string{{"SERIAL", "ADDRESS", "VLAN", "MAC", "STREAMS", "BUILD", "INTERFACE"}}
	var notes string
	for _, b := range boards {
		row := []string{b.Serial.String(), "?", "?", "?", "?", "?", b.Interface}
		if b.Address.IsValid() {
			copy(row[1:], []string{b.Address.String(), vlanName(b.VLAN), b.MAC, fmt.Sprint(b.Streams), fmt.Sprintf("%#x", b.BuildID)})
		}
		rows = append(rows, row)
		for _, p := range b.Problems {
			notes += fmt.Sprintf("board %v: %s\n", b.Serial, p.Text)
		}
	}
	return text.Table(rows) + notes
}

func listOr(subnets []netip.Prefix, none string) string {
	return cmp.Or(strings.ReplaceAll(strings.Trim(fmt.Sprint(subnets), "[]"), " ", ", "), none)
}

func vlanName(id uint16) string {
	if id == 0 {
		return "none"
	}
	return fmt.Sprint(id)
}
