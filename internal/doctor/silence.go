package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sluice-rdma/sluice/driver"
)

// explainSilence works out from discovery why the address does not answer.
func (e *exam) explainSilence(ctx context.Context) {
	claimants := e.claimants()
	switch {
	case e.noCarrier():
		return
	case errors.Is(e.silence, driver.ErrVersion), errors.Is(e.silence, driver.ErrNotSluice):
		e.set(stepBoard, failed("wrong-version", "%v", e.silence).fix("use the fpgactl of the same release as the board's core"))
	case len(claimants) > 0:
		e.set(stepBoard, passed("the address is silent, but discovery finds %s", list(e.report.Boards)))
		e.explainClaimant(ctx, claimants[0])
	case e.routeErr == nil && e.provider != nil && e.knock(ctx) == nil:
		e.set(stepBoard, unchecked("its registers cannot be read: %v", e.silence))
		e.set(stepFirewall, e.controlBlocked("RoCE on UDP 4791 passes, but the control port is silent"))
	case len(e.report.Boards) > 0:
		e.set(stepBoard, e.otherAddress())
	case e.routeErr != nil:
		e.set(stepBoard, unchecked("discovery finds no board"))
		e.set(stepRoute, failed("no-route", "this host has no route to %v", e.Address).
			fix("ip link set INTERFACE up && ip address add HOST_ADDRESS/LENGTH dev INTERFACE"))
	default:
		found := "discovery finds no board"
		if e.discoverErr != nil {
			found = fmt.Sprintf("discovery failed (%v)", e.discoverErr)
		}
		e.set(stepBoard, failed("no-board", "%v answers neither control traffic nor RoCE, and %s", e.Address, found).
			fix("check the board's power, bitstream, clock, reset and cable, and that the switch neither pauses it nor keeps it in another VLAN; then run fpgactl discover"))
	}
}

// inReach reports whether this host has an address in the board's subnet, and the board in its own.
func (e *exam) inReach(board Sighting) bool {
	ports := []Port{e.Port}
	if e.Host != nil {
		ports = e.Host.Ports()
	}
	return slices.ContainsFunc(ports, func(p Port) bool { return p.Address.Contains(board.Address.Addr()) })
}

func (e *exam) otherAddress() Step {
	boards := e.report.Boards
	s := failed("wrong-address", "no board has the address %v; discovery finds %s", e.Address, list(boards))
	board := boards[0]
	if i := slices.IndexFunc(boards, func(b Sighting) bool { return !e.inReach(b) }); i >= 0 {
		board, s.Fault = boards[i], "wrong-subnet"
		s.Evidence += fmt.Sprintf("; %v is in no subnet of this host", board.Address.Addr())
	}
	bits := board.Address.Bits()
	if e.Port.Address.Contains(e.Address) {
		bits = e.Port.Address.Bits()
	}
	return s.fix("if serial %#x is the board that you mean: %s", board.Serial, setCommand(board.Serial, "ip", fmt.Sprintf("%v/%d", e.Address, bits)))
}

func (e *exam) explainClaimant(ctx context.Context, board Sighting) {
	name := cmp.Or(board.Interface, e.interfaceName())
	if s, found := e.duplicate(board.MAC, board.Serial); found {
		e.set(stepRoute, s)
		return
	}
	switch {
	case !e.inReach(board):
		e.set(stepRoute, failed("wrong-subnet", "the board is at %v, and this host has no address in that subnet", board.Address).
			fix("move the board into this host's subnet: %s; or join the board's: ip address add FREE_ADDRESS/%d dev %s",
				setCommand(board.Serial, "ip", "FREE_ADDRESS/LENGTH"), board.Address.Bits(), name))
	case board.VLAN != e.Port.VLAN:
		e.set(stepRoute, unchecked("ARP cannot pass while the VLANs differ"))
		var vlan any = "none"
		if e.Port.VLAN != 0 {
			vlan = e.Port.VLAN
		}
		s := failed("wrong-vlan", "the board expects %s, and this host sends with %s", describeVLAN(board.VLAN), describeVLAN(e.Port.VLAN)).
			fix("%s", setCommand(board.Serial, "vlan", vlan))
		if board.VLAN != 0 && e.Host != nil {
			s.Fix += fmt.Sprintf("; or move this host's address to a VLAN: ip link add link %s name vlan%d up type vlan id %[2]d", name, board.VLAN)
		}
		e.set(stepVLAN, s)
	case e.Host != nil && name != e.Port.Interface && e.Port.VLAN == 0:
		e.set(stepRoute, failed("wrong-route", "the board is on %s, but the route to it leaves by %s", name, e.interfaceName()).
			fix("ip route add %v/32 dev %s", e.Address, name))
	case e.Host != nil && e.Host.Neighbor(e.Address) == "":
		e.set(stepRoute, failed("no-arp", "the board answers broadcasts, but ARP for %v gets no answer on %s", e.Address, name).
			fix("check the switch for port isolation, ARP inspection or a VLAN tag that it adds; then run arping -I %s %v", name, e.Address))
	default:
		roce := "RoCE on UDP 4791 gets no answer either"
		if e.provider == nil {
			roce = "RoCE was not tried"
		} else if e.knock(ctx) == nil {
			roce = "RoCE on UDP 4791 passes"
		}
		e.set(stepFirewall, e.controlBlocked("the board answers discovery but not at its own address; "+roce))
	}
}

func (e *exam) controlBlocked(evidence string) Step {
	return failed("control-blocked", "%s", evidence).
		fix("unless the core was built with CONTROL 0, permit UDP port 18600 in the switch's ACL, and on this host: %s", e.openPort("--sport 18600"))
}
