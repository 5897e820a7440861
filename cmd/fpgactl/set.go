package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluice-rdma/sluice/driver"
	"github.com/sluice-rdma/sluice/internal/reach"
	"github.com/sluice-rdma/sluice/internal/regs"
	"github.com/sluice-rdma/sluice/internal/route"
	"github.com/sluice-rdma/sluice/internal/text"
	"github.com/sluice-rdma/sluice/internal/units"
)

// change is what set was asked for. A nil field is left as it is.
type change struct {
	ip, gateway                         *netip.Addr
	prefixLength                        *int
	vlan, dscp, pcp, pattern, frameSize *uint32 // as in their registers
	stream                              *uint32
	allow                               *[]netip.Prefix
	clearMarks, lockOut                 bool
}

func setCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "set ADDR",
		Short: "Change a board's address, VLAN, DSCP, test pattern or allow-list, until its next reset",
		Example: "  fpgactl set --serial 0x2a --ip 198.18.0.2/15 --vlan none\n" +
			"  fpgactl set 198.18.0.2 --pattern on --frame-size 4MiB --stream 0",
	}
	t, c, flags := newTarget(cmd).bySerial().writes(), new(change), cmd.Flags()
	flags.Func("ip", "the new `address`, with a prefix length unless that stays", c.parseIP)
	flags.Func("gateway", "the gateway's `address`, or none", c.parseGateway)
	flags.Func("vlan", "the VLAN `id`, from 1 to 4094, or none", ranged(&c.vlan, maxVLAN, vlanEnable, map[string]uint32{"none": vlanEnable}))
	flags.Func("pcp", "the VLAN `priority`, and the pause bit that the board obeys, from 0 to 7", ranged(&c.pcp, 7, 0, nil))
	flags.Func("dscp", "the DSCP `value`, from 0 to 63, or host for what each host asks", ranged(&c.dscp, 63, dscpEnable, map[string]uint32{"host": 0}))
	flags.Func("pattern", "`on` sends the test pattern in place of the sensor's data, and off ends that", c.parsePattern)
	flags.Func("frame-size", "the `size` that hosts are told to expect, and the pattern's, such as 4MiB", c.parseFrameSize)
	flags.Func("stream", "apply --pattern and --frame-size to stream `n` alone", ranged(&c.stream, maxStreams-1, 0, nil))
	flags.Func("allow", "who may connect and write: a `list` of up to 4 addresses or subnets, or anyone", c.parseAllow)
	flags.BoolVar(&c.lockOut, "lock-out", false, "accept an allow-list that leaves this host out")
	flags.BoolVar(&c.clearMarks, "clear-marks", false, "clear the high-water marks and the first error")

	cmd.PreRunE = func(cmd *cobra.Command, args []string) error { return cmp.Or(t.takeOnly(cmd, args), c.check()) }
	cmd.RunE = t.onPath(func(ctx context.Context, path *reach.Path) error {
		if err := c.checkLockOut(path); err != nil {
			return err
		}
		board, err := path.Dial(ctx)
		if err != nil {
			return err
		}
		defer func() { _ = board.Close() }() // the write has had its answer
		now, err := board.Network(ctx)
		if err != nil {
			return err
		}
		p, err := c.plan(board.Info(), now)
		if err != nil {
			return err
		}
		if err := board.Write(ctx, p.writes...); err != nil {
			return err
		}
		return report(p.result, text.Table(p.rows), t.asJSON)
	})
	return cmd
}

// ranged parses a number up to most, to which it adds enable, or one of words.
func ranged(to **uint32, most uint64, enable uint32, words map[string]uint32) func(string) error {
	return func(s string) error {
		if value, ok := words[strings.ToLower(s)]; ok {
			*to = &value
			return nil
		}
		n, err := parseNumber(s)
		if err == nil && n <= most {
			*to = new(uint32(n) | enable)
			return nil
		}
		choices := fmt.Sprintf("it must be from 0 to %d", most)
		for word := range words {
			choices += ", or " + word
		}
		return errors.New(choices)
	}
}

func (c *change) parseIP(s string) error {
	prefix, err := parsePrefix(s)
	if c.ip, c.prefixLength = new(prefix.Addr()), nil; strings.Contains(s, "/") {
		c.prefixLength = new(prefix.Bits())
	}
	return err
}

func (c *change) parseGateway(s string) (err error) {
	if c.gateway = new(netip.Addr); strings.EqualFold(s, "none") {
		return nil
	}
	if *c.gateway, err = parseAddress(s); err != nil {
		return errors.New("it must be a unicast IPv4 address, or none")
	}
	return nil
}

func (c *change) parsePattern(s string) error {
	i := slices.Index([]string{"off", "on", "false", "true", "0", "1"}, strings.ToLower(s))
	if i < 0 {
		return errors.New("it must be on or off")
	}
	c.pattern = new(uint32(i % 2))
	return nil
}

func (c *change) parseFrameSize(s string) error {
	var size units.Size
	if err := size.Set(s); err != nil {
		return err
	}
	if size < 1 || size > maxFrameSize {
		return errors.New("it must be from 1 byte to 1GiB")
	}
	c.frameSize = new(uint32(size))
	return nil
}

func (c *change) parseAllow(s string) error {
	if c.allow == nil {
		c.allow = &[]netip.Prefix{}
	}
	if strings.EqualFold(s, "anyone") {
		return nil
	}
	for entry := range strings.SplitSeq(s, ",") {
		if entry = strings.TrimSpace(entry); !strings.Contains(entry, "/") {
			entry += "/32"
		}
		subnet, err := netip.ParsePrefix(entry)
		if err != nil || !subnet.Addr().Is4() || subnet.Bits() == 0 {
			return errors.New("it must be anyone, or a list such as 198.18.0.1,10.1.0.0/16")
		}
		*c.allow = append(*c.allow, subnet.Masked())
	}
	if len(*c.allow) > allowEntries {
		return fmt.Errorf("the allow-list has only %d entries: use subnets", allowEntries)
	}
	return nil
}

// check refuses what is wrong on any board.
func (c *change) check() error {
	switch {
	case c.stream != nil && c.pattern == nil && c.frameSize == nil:
		return errors.New("--stream needs --pattern or --frame-size")
	case c.lockOut && c.allow == nil:
		return errors.New("--lock-out needs --allow")
	case *c == change{}:
		return errors.New("give something to set, such as --ip, --vlan, --dscp, --pattern or --allow")
	case c.prefixLength != nil:
		_, err := c.network(driver.Network{}).Writes()
		return err
	case c.ip != nil && c.gateway != nil && *c.ip == *c.gateway:
		return errors.New("--gateway must be another address than --ip")
	case c.ip != nil:
		return setting(regs.SetIPAddress, regs.Word(*c.ip)).Check()
	}
	return nil
}

func (c *change) checkLockOut(path *reach.Path) error {
	if c.allow == nil || len(*c.allow) == 0 || c.lockOut {
		return nil
	}
	for _, own := range ownAddresses(path) {
		if slices.ContainsFunc(*c.allow, func(subnet netip.Prefix) bool { return subnet.Contains(own) }) {
			return nil
		}
	}
	return errors.New("that allow-list leaves this host out, so it could not undo the change: add its address, or give --lock-out")
}

// ownAddresses lists those from which this host may be talking to the board.
func ownAddresses(path *reach.Path) (own []netip.Addr) {
	if path.OnLink() {
		return []netip.Addr{path.Host.Addr()}
	}
	if path.Board.IsValid() {
		if r, err := route.Lookup(netip.Addr{}, path.Board); err == nil {
			return []netip.Addr{r.Source}
		}
	}
	all, _ := net.InterfaceAddrs() // with none, only --lock-out will do
	for _, a := range all {
		if subnet, err := netip.ParsePrefix(a.String()); err == nil {
			own = append(own, subnet.Addr())
		}
	}
	return own
}

// network returns n with the new address and gateway. A gateway that the move leaves behind is dropped.
func (c *change) network(n driver.Network) driver.Network {
	if c.ip != nil {
		n.Address = netip.PrefixFrom(*c.ip, *cmp.Or(c.prefixLength, new(n.Address.Bits())))
	}
	if c.gateway != nil {
		n.Gateway = *c.gateway
	} else if !n.Address.Contains(n.Gateway) {
		n.Gateway = netip.Addr{}
	}
	return driver.Network{Address: n.Address, Gateway: n.Gateway}
}

// plan is the writes of a change, which fit one request, and what to say once they are done.
type plan struct {
	writes []driver.Write
	result map[string]any
	rows   [][]string
}

func (p *plan) add(name string, value any, words string, writes ...driver.Write) {
	p.result[name] = value
	p.rows, p.writes = append(p.rows, []string{name, words}), append(p.writes, writes...)
}

func setting(address uint16, value uint32) driver.Write {
	return driver.Write{Address: address, Value: value}
}

func (c *change) plan(board driver.Info, now driver.Network) (*plan, error) {
	p := &plan{result: map[string]any{}}
	p.add("serial", serial(board.Serial), serial(board.Serial).String())
	if c.stream != nil && int(*c.stream) >= board.Streams || board.Streams == 0 && cmp.Or(c.pattern, c.frameSize) != nil {
		return nil, fmt.Errorf("there is no such stream: the board has %d, numbered from 0", board.Streams)
	}
	for n := range board.Streams {
		name, chosen := fmt.Sprintf("stream%d.", n), c.stream == nil || int(*c.stream) == n
		if chosen && c.frameSize != nil {
			p.add(name+"frame_bytes", *c.frameSize, fmt.Sprint(*c.frameSize), setting(regs.Stream(n, regs.StreamFrameBytes), *c.frameSize))
		}
		if chosen && c.pattern != nil {
			on := *c.pattern != 0
			p.add(name+"pattern", on, either(on, "on", "off"), setting(regs.Stream(n, regs.StreamPattern), *c.pattern))
		}
	}
	if c.clearMarks {
		p.add("marks", "cleared", "cleared", setting(regs.ClearMarks, 1), setting(regs.ClearMarks, 0))
	}
	if c.dscp != nil && *c.dscp == 0 {
		p.add("dscp", nil, "as each host asks", setting(regs.SetDscp, 0))
	} else if c.dscp != nil {
		p.add("dscp", *c.dscp&^dscpEnable, fmt.Sprint(*c.dscp&^dscpEnable), setting(regs.SetDscp, *c.dscp))
	}
	if c.pcp != nil {
		p.add("pcp", *c.pcp, fmt.Sprint(*c.pcp), setting(regs.PCP, *c.pcp))
	}
	if c.allow != nil {
		p.add("allow", *c.allow, listOr(*c.allow, "anyone"), allowWrites(*c.allow)...)
	}
	if c.ip != nil || c.gateway != nil {
		n := c.network(now)
		writes, err := n.Writes()
		if err != nil {
			return nil, misuse{err}
		}
		p.add("address", n.Address, n.Address.String(), slices.DeleteFunc(writes, func(w driver.Write) bool { return w.Address == regs.SetVLAN })...)
		p.add("gateway", n.Gateway, either(n.Gateway.IsValid(), n.Gateway.String(), "none"))
	}
	if c.vlan != nil {
		id := uint16(*c.vlan &^ vlanEnable)
		p.add("vlan", id, vlanName(id), setting(regs.SetVLAN, *c.vlan))
	}
	return p, nil
}

func allowWrites(subnets []netip.Prefix) (writes []driver.Write) {
	const entrySize = regs.Allow1Address - regs.Allow0Address
	for i := range uint16(allowEntries) {
		var address, mask uint32
		if int(i) < len(subnets) {
			address, mask = regs.Word(subnets[i].Addr()), ^uint32(0)<<(32-subnets[i].Bits())
		}
		writes = append(writes, setting(regs.Allow0Address+entrySize*i, address), setting(regs.Allow0Mask+entrySize*i, mask))
	}
	return writes
}
