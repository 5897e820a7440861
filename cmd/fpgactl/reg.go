package main

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluice-rdma/sluice/driver"
	"github.com/sluice-rdma/sluice/internal/regs"
	"github.com/sluice-rdma/sluice/internal/stats"
	"github.com/sluice-rdma/sluice/internal/text"
	"github.com/sluice-rdma/sluice/internal/units"
)

type registerValue struct {
	Name    string            `json:"name"`
	Address uint16            `json:"address"`
	Value   uint64            `json:"value"`
	Fields  map[string]uint64 `json:"fields,omitempty"`
	Meaning string            `json:"meaning,omitempty"`
}

func regCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "reg", Short: "List, read and write registers, by name or by address"}
	cmd.AddCommand(regListCommand(), regReadCommand(), regWriteCommand())
	return cmd
}

func regListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "list [TEXT]", Short: "List the registers, or those with TEXT in their name. It needs no board", Args: cobra.MaximumNArgs(1),
	}
	asJSON := cmd.Flags().Bool("json", false, "print the result as JSON")
	all := regs.Shape{Streams: 1, Outputs: 1, Verbs: true}.All()
	cmd.PreRunE = func(_ *cobra.Command, args []string) error {
		part, names := strings.ToLower(strings.Join(args, "")), namesOf(all)
		if all = slices.DeleteFunc(all, func(r regs.Register) bool { return !strings.Contains(r.Name, part) }); len(all) == 0 {
			return fmt.Errorf("no register has %q in its name: the nearest is %s", part, units.Nearest(part, names))
		}
		return nil
	}
	cmd.RunE = failing(func(context.Context) error {
		var rows [][]string
		var list []map[string]any
		for _, r := range all {
			fields, about := []map[string]any{}, r.Description
			for _, f := range r.Fields {
				fields = append(fields, map[string]any{"name": f.Name, "shift": f.Shift, "bits": f.Bits})
				about += fmt.Sprintf(". %s is [%d:%d]", f.Name, f.Shift+f.Bits-1, f.Shift)
			}
			rows = append(rows, []string{fmt.Sprintf("%#04x", r.Address), r.Name, string(r.Kind), fmt.Sprint(r.Bits), about})
			list = append(list, map[string]any{
				"name": r.Name, "address": r.Address, "kind": r.Kind, "bits": r.Bits, "description": r.Description, "fields": fields,
			})
		}
		return report(map[string]any{"registers": list}, text.Table(rows), *asJSON)
	})
	return cmd
}

func regReadCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "read ADDR [REGISTER...]", Short: "Read registers, or all of them",
		Example: "  fpgactl reg read 198.18.0.2 features stream0.stall 0x8000",
	}
	t := newTarget(cmd).bySerial()
	cmd.ValidArgsFunction = t.completeRegisters(false)
	var wanted []regs.Register
	cmd.PreRunE = func(_ *cobra.Command, args []string) error {
		names, err := t.take(args)
		for i := 0; err == nil && i < len(names); i++ {
			var r regs.Register
			r, err = findRegister(names[i])
			wanted = append(wanted, r)
		}
		return err
	}
	cmd.RunE = t.onBoard(func(ctx context.Context, board *driver.Board) error {
		if len(wanted) == 0 {
			wanted = registersOf(board.Info())
		}
		if err := checkPresent(wanted, board.Info()); err != nil {
			return err
		}
		words, err := board.Read(ctx, regs.Addresses(wanted)...)
		if err != nil {
			return err
		}
		return reportRegisters(wanted, regs.Values(wanted, words), t.asJSON)
	})
	return cmd
}

func regWriteCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "write ADDR REGISTER VALUE [REGISTER VALUE...]", Short: "Write settings or the user's registers, in order and each once",
		Example: "  fpgactl reg write 198.18.0.2 stream0.frame_bytes 4MiB 0x8000 0xcafe",
	}
	t := newTarget(cmd).bySerial().writes()
	cmd.ValidArgsFunction = t.completeRegisters(true)
	var wanted []regs.Register
	var values []uint64
	var writes []driver.Write
	cmd.PreRunE = func(_ *cobra.Command, args []string) error {
		pairs, err := t.take(args)
		if err != nil {
			return err
		}
		if len(pairs) == 0 || len(pairs)%2 != 0 {
			return errors.New("give each register a value, as in: scratch 0x1234")
		}
		for pair := range slices.Chunk(pairs, 2) {
			r, err := findRegister(pair[0])
			if err != nil {
				return err
			}
			value, err := parseValue(r, pair[1])
			if err != nil {
				return err
			}
			wanted, values, writes = append(wanted, r), append(values, value), append(writes, setting(r.Address, uint32(value)))
		}
		return nil
	}
	cmd.RunE = t.onBoard(func(ctx context.Context, board *driver.Board) error {
		if err := checkPresent(wanted, board.Info()); err != nil {
			return err
		}
		if err := checkWrites(writes, board.Info()); err != nil {
			return err
		}
		err := board.Write(ctx, writes...)
		if failed, ok := errors.AsType[*driver.AccessError](err); ok && failed.Index > 0 {
			return fmt.Errorf("%w (writes done before it: %d)", err, failed.Index)
		} else if err != nil {
			return err
		}
		return reportRegisters(wanted, values, t.asJSON)
	})
	return cmd
}

func (t *target) completeRegisters(writing bool) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, begun string) (names []string, _ cobra.ShellCompDirective) {
		position := len(args)
		if !cmd.Flags().Changed("serial") && !cmd.Flags().Changed("mac") {
			position--
		}
		for _, r := range regs.Largest.All() {
			fits := position >= 0 && (!writing || position%2 == 0 && r.Kind == regs.Setting)
			if fits && strings.HasPrefix(r.Name, strings.ToLower(begun)) {
				names = append(names, cobra.CompletionWithDesc(r.Name, r.Description))
			}
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
}

func namesOf(registers []regs.Register) (names []string) {
	for _, r := range registers {
		names = append(names, r.Name)
	}
	return names
}

// findRegister takes a name or an address. An address that has no name is a plain word.
func findRegister(name string) (regs.Register, error) {
	all := regs.Largest.All()
	address, err := parseNumber(name)
	if err != nil {
		i, err := units.Choose("register", name, namesOf(all))
		return all[max(i, 0)], err
	}
	if address > 0xfffc || address%4 != 0 {
		return regs.Register{}, fmt.Errorf("address %s is not a multiple of 4 from 0 to 0xfffc", name)
	}
	if i := slices.IndexFunc(all, func(r regs.Register) bool { return uint64(r.Address) == address }); i >= 0 {
		return all[i], nil
	}
	return regs.Register{Name: fmt.Sprintf("%#04x", address), Address: uint16(address), Bits: 32}, nil
}

func registersOf(board driver.Info) []regs.Register {
	return regs.Shape{Streams: board.Streams, Outputs: board.Outputs, Verbs: board.Verbs}.All()
}

func whyAbsent(name string, board driver.Info) string {
	switch port, _, ofPort := strings.Cut(name, "."); {
	case ofPort && strings.HasPrefix(port, "stream"):
		return fmt.Sprintf("the board's streams number %d, from stream0", board.Streams)
	case ofPort:
		return fmt.Sprintf("the core has OUTPUTS=%d, counted from output0", board.Outputs)
	}
	return "it needs a core with VERBS=1"
}

func checkPresent(wanted []regs.Register, board driver.Info) error {
	present := namesOf(registersOf(board))
	for _, r := range wanted {
		if r.Kind != "" && !slices.Contains(present, r.Name) {
			return fmt.Errorf("there is no %s: %s", r.Name, whyAbsent(r.Name, board))
		}
		if r.Address >= 0x8000 && !board.UserRegisters {
			return fmt.Errorf("there is no %s: the user's window needs a core with USER_REGISTERS=1", r.Name)
		}
	}
	return nil
}

func checkWrites(writes []driver.Write, board driver.Info) error {
	for _, w := range writes {
		if err := board.Check(w); err != nil {
			return err
		}
	}
	return nil
}

// parseValue takes a number, a size or an IPv4 address.
func parseValue(r regs.Register, s string) (uint64, error) {
	if r.Kind != "" && r.Kind != regs.Setting {
		return 0, fmt.Errorf("%s is a %s, and only settings can be written", r.Name, r.Kind)
	}
	value, err := parseNumber(s)
	if addr, _ := netip.ParseAddr(s); addr.Is4() {
		value, err = uint64(regs.Word(addr)), nil
	} else if size := new(units.Size); err != nil && size.Set(s) == nil {
		value, err = uint64(*size), nil
	}
	if err != nil || value>>r.Bits != 0 {
		return 0, fmt.Errorf("%s takes a number from 0 to %d, not %q", r.Name, uint64(1)<<r.Bits-1, s)
	}
	return value, setting(r.Address, uint32(value)).Check()
}

func reportRegisters(registers []regs.Register, values []uint64, asJSON bool) error {
	var list []registerValue
	var rows [][]string
	for i, r := range registers {
		v := registerValue{r.Name, r.Address, values[i], map[string]uint64{}, meaning(r.Name, values[i])}
		notes := v.Meaning
		for _, f := range r.Fields {
			v.Fields[f.Name] = f.Of(v.Value)
			notes += fmt.Sprintf("%s=%d ", f.Name, f.Of(v.Value))
		}
		list, rows = append(list, v), append(rows, []string{r.Name, fmt.Sprintf("%#x", v.Value), fmt.Sprint(v.Value), notes})
	}
	return report(map[string]any{"registers": list}, text.Table(rows), asJSON)
}

func meaning(name string, value uint64) string {
	endsIn := func(suffixes ...string) bool {
		return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(name, suffix) })
	}
	switch {
	case strings.HasPrefix(name, "rx_drop"):
	case name == "magic":
		return text.Printable(string(binary.LittleEndian.AppendUint32(nil, uint32(value))))
	case name == "mac_address":
		return net.HardwareAddr(binary.BigEndian.AppendUint64(nil, value)[2:]).String()
	case endsIn("_address", "mask", "gateway", ".owner"):
		return regs.Addr(value).String()
	case endsIn(".stall"):
		return stats.StallOf(value).Text
	case endsIn("error_status") && value != 0:
		return stats.ErrorText(value)
	case endsIn("uptime"):
		return stats.Uptime(value).String()
	}
	return ""
}
