package driver

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"

	"github.com/sluice-rdma/sluice/internal/control"
	"github.com/sluice-rdma/sluice/internal/regs"
)

const discoveryRounds = 8

// Found is a board that answered a broadcast.
type Found struct {
	Info    Info
	Network Network
	// Err says why the board cannot be used, such as ErrVersion. Of the above, only Info.Serial is then set.
	Err error

	// Interface is the host's that suits the board best among those that heard it, or "link".
	Interface string
	// Subnets and VLAN are that interface's.
	Subnets []netip.Prefix
	VLAN    uint16

	// WrongSubnet means that the board's address is in none of Subnets.
	WrongSubnet bool
	// WrongVLAN means that the two ends use different tags, which works only if a switch translates.
	WrongVLAN bool
	// Another board that was found has the same.
	DuplicateAddress, DuplicateMAC, DuplicateSerial bool

	port port
}

// Discover broadcasts on every interface that is up, and returns the boards that answer, in order
// of serial number. It also finds those on a wrong subnet or VLAN.
func Discover(ctx context.Context, config Config) ([]Found, error) {
	c, err := newClient(config)
	if err != nil {
		return nil, err
	}
	defer func() { _ = c.close() }() // the answers are in
	return c.discover(ctx, 0)
}

// call is one broadcast on one port, and those who answered it.
type call struct {
	request control.Message
	port    port
	// Boards of one bitstream may differ only in their sequence, which each starts at random.
	heard map[identity]map[uint16]Found
}

type identity struct {
	serial  uint64
	mac     string
	network Network
}

func (c *client) discover(ctx context.Context, serial uint64) ([]Found, error) {
	ports, err := c.ports(netip.Addr{})
	if err != nil {
		return nil, err
	}
	var calls []call
	var sendErr error
	for range discoveryRounds {
		for _, p := range ports {
			request := c.newRequest(control.Read, serial, widen(regs.Addresses(identityRegisters)))
			if sendErr = c.send(request.Append(nil), destination{everyone, p}); sendErr == nil {
				calls = append(calls, call{request, p, map[identity]map[uint16]Found{}})
			}
		}
		if len(calls) == 0 {
			return nil, cmp.Or(sendErr, errors.New("no interface can broadcast: bring one up with ip link set NAME up"))
		}
		// A board on two ports' network may be too busy for the second, so they take turns to be first.
		ports = append(ports[1:], ports[0])
		if _, err := c.listen(ctx, c.timeout/2/discoveryRounds, func(reply control.Message) bool {
			for _, call := range calls {
				call.take(reply)
			}
			return false
		}); err != nil {
			return nil, err
		}
	}
	return merge(calls), nil
}

func (c call) take(reply control.Message) {
	if !answers(reply, c.request) {
		return
	}
	f := Found{Interface: c.port.name, Subnets: c.port.subnets, VLAN: c.port.vlan, port: c.port}
	switch reply.Status {
	case control.Done:
		values := valuesOf(identityRegisters, reply.Words)
		if f.Info, f.Err = infoFrom(values); f.Err == nil {
			f.Network = networkFrom(values)
			f.WrongVLAN = f.Network.VLAN != f.VLAN
			f.WrongSubnet = !slices.ContainsFunc(f.Subnets, func(p netip.Prefix) bool { return p.Contains(f.Network.Address.Addr()) })
		}
	case control.AccessFailed:
		f.Err = fmt.Errorf("%w: it lacks a register of map %d.x, so update the older one", ErrVersion, knownMajor)
	default:
		f.Err = refusal(reply)
	}
	f.Info.Serial = reply.Serial
	id := identity{reply.Serial, string(f.Info.MAC), f.Network}
	if c.heard[id] == nil {
		c.heard[id] = map[uint16]Found{}
	}
	c.heard[id][reply.Sequence] = f
}

// merge keeps, for each identity, the call that most boards answered, and then the best port.
func merge(calls []call) []Found {
	best := map[identity][]Found{}
	for _, call := range calls {
		for id, heard := range call.heard {
			boards, known := slices.Collect(maps.Values(heard)), best[id]
			if len(boards) > len(known) || len(boards) == len(known) && boards[0].misfit() < known[0].misfit() {
				best[id] = boards
			}
		}
	}
	all := slices.Concat(slices.Collect(maps.Values(best))...)
	slices.SortFunc(all, func(a, b Found) int {
		return cmp.Or(cmp.Compare(a.Info.Serial, b.Info.Serial), bytes.Compare(a.Info.MAC, b.Info.MAC),
			a.Network.Address.Addr().Compare(b.Network.Address.Addr()), cmp.Compare(a.Network.VLAN, b.Network.VLAN))
	})
	for i := range all {
		for j, other := range all {
			if f := &all[i]; i != j {
				f.DuplicateSerial = f.DuplicateSerial || f.Info.Serial == other.Info.Serial
				f.DuplicateMAC = f.DuplicateMAC || f.Err == nil && bytes.Equal(f.Info.MAC, other.Info.MAC)
				f.DuplicateAddress = f.DuplicateAddress || f.Err == nil && f.Network.Address.Addr() == other.Network.Address.Addr()
			}
		}
	}
	return all
}

func (f Found) misfit() (n int) {
	if f.WrongSubnet {
		n += 2
	}
	if f.WrongVLAN {
		n++
	}
	return n
}
