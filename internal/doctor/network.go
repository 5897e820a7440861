package doctor

import (
	"context"
	"errors"
	"fmt"

	"strings"
	"time"

	"github.com/sluice-rdma/sluice/host"
	"github.com/sluice-rdma/sluice/host/verbs"
)

// A knock asks for a stream that no board has. The refusal shows that RoCE passes both ways.
const knockStream = 999

func (e *exam) checkLink() Step {
	const cableFix = "reseat or replace the cable and the modules, and give both ends the same speed and FEC: ethtool --show-fec %s"
	name, ours := e.interfaceName(), ""
	if e.noCarrier() {
		return failed("link-down", "%s has no carrier", name).fix(cableFix, name)
	}
	crcErrors := e.netNumber("statistics/rx_crc_errors")
	if e.Host != nil {
		speed := "an unknown speed"
		if megabits := e.netNumber("speed"); megabits > 0 {
			speed = fmt.Sprintf("%g Gb/s", float64(megabits)/1000)
		}
		ours = fmt.Sprintf("; %s is up at %s with %d FCS errors; FEC was not read (ethtool --show-fec %[1]s)", name, speed, crcErrors)
	}
	switch {
	case crcErrors > e.crcErrors, e.rise("rx_drop_mac") > 0:
		return failed("link-errors", "during this run the board's MAC flagged %d bad frames, and this host saw %d",
			e.rise("rx_drop_mac"), crcErrors-e.crcErrors).fix(cableFix, name)
	case e.rise("link_losses") > 0:
		return failed("link-flaps", "the board's link went down %d times during this run", e.rise("link_losses")).fix(cableFix, name)
	case e.last == nil:
		return unchecked("the board's end cannot be read while its address is silent")
	}
	return passed("since its reset the board has had %d bad frames and lost its link %d times; its core carries up to %.0f Gb/s%s",
		e.last["rx_drop_mac"], e.last["link_losses"], float64(e.last["data_w"]*e.last["clk_hz"])/1e9, ours)
}

func (e *exam) noCarrier() bool { return e.netLine("carrier") == "0" }

func (e *exam) interfaceName() string {
	if e.Port.Interface == "" {
		return "INTERFACE"
	}
	return e.Port.Interface
}

func (e *exam) checkBoard() Step {
	r, owners := e.first, "no stream has an owner"
	if all := r.owners(); len(all) > 0 {
		owners = strings.Join(all, ", ")
	}
	if uint64(e.Stream) >= r["streams"] {
		return failed("no-stream", "there is no stream %d: the board has %d", e.Stream, r["streams"]).
			fix("give --stream a number below %d, or build the core with more STREAMS", r["streams"])
	}
	return passed("serial %#x, MAC %s, build %#x, version %d.%d, up for %v; %s", r["serial_number"], r.mac(), r["build_id"],
		r["version"]>>16, r["version"]&0xffff, (time.Duration(r["uptime"]) * uptimeUnit).Round(time.Millisecond), owners)
}

func list(boards []Sighting) string {
	var names []string
	for _, b := range boards {
		names = append(names, b.String())
	}
	return strings.Join(names, ", ")
}

// setCommand returns the command that changes a board which its address may not reach.
func setCommand(serial uint64, flag string, value any) string {
	if serial == 0 {
		return "give the core a serial_number other than 0, so that fpgactl set --serial can reach it"
	}
	return fmt.Sprintf("fpgactl set --serial %#x --%s %v", serial, flag, value)
}

func (e *exam) checkRoute() Step {
	r := e.first
	if s, found := e.duplicate(r.mac(), r["serial_number"]); found {
		return s
	}
	if twin := e.twinPort(); twin != "" {
		return failed("two-ports", "%s and %s are both in %v, and Linux lets either answer ARP for the other, so RoCE can arrive at the wrong port",
			e.Port.Interface, twin, e.Port.Address.Masked()).
			fix("give each port its own subnet, or run: sysctl -w net.ipv4.conf.all.arp_ignore=1 net.ipv4.conf.all.arp_announce=2")
	}
	s := passed("%v and the board at %v reach each other", e.Port.Address.Addr(), r.subnet())
	if e.Host != nil {
		s.Evidence += " by " + e.Port.Interface
	}
	if !r.subnet().Contains(e.Port.Address.Addr()) {
		s.Evidence += fmt.Sprintf("; this host is outside the board's subnet, whose gateway is %v", r.address("gateway"))
	}
	if e.arpErr != nil {
		s.Evidence += fmt.Sprintf("; a second answer to ARP could not be checked for, which needs root (%v)", e.arpErr)
	}
	if n := r["arp_conflicts"]; n > 0 {
		s.Evidence += fmt.Sprintf("; another device has claimed the address %d times since the board's reset, though not during this run", n)
	}
	return s
}

// twinPort returns another interface in the subnet of the one in use, if ARP may confuse the two.
func (e *exam) twinPort() string {
	if e.Host == nil {
		return ""
	}
	for _, p := range e.Host.Ports() {
		guarded := false
		for _, name := range []string{"all/arp_ignore", "all/arp_filter", p.Interface + "/arp_ignore", p.Interface + "/arp_filter"} {
			guarded = guarded || e.line("proc/sys/net/ipv4/conf", name) > "0"
		}
		if p.Interface != e.Port.Interface && p.Address.Masked() == e.Port.Address.Masked() && !guarded {
			return p.Interface
		}
	}
	return ""
}

func (e *exam) checkVLAN() Step {
	r := e.first
	s := passed("the board expects %s, and this host sends with %s; %d frames were dropped for their tag",
		describeVLAN(uint16(r["vlan_id"])), describeVLAN(e.Port.VLAN), r["rx_drop_vlan"])
	if refused := r["refused_vlan"]; refused&vlanValid != 0 {
		s.Evidence += ", the last with " + describeVLAN(uint16(refused&^vlanValid))
	}
	return s
}

// knock returns nil if the board's connection manager answers.
func (e *exam) knock(ctx context.Context) (err error) {
	for range attempts {
		config := e.config()
		config.Stream, config.Timeout = knockStream, e.unslowed(knockLimit)
		var stream *host.Stream
		if stream, err = host.Dial(ctx, e.Address.String(), config); err == nil {
			return stream.Close()
		}
		if _, refused := errors.AsType[*verbs.RejectError](err); refused {
			return nil
		}
		if !errors.Is(err, host.ErrUnreachable) {
			break
		}
	}
	return err
}

func (e *exam) checkFirewall(ctx context.Context) Step {
	if e.provider == nil {
		return unchecked("control traffic on UDP 18600 passes; RoCE needs step %d first", stepDevice)
	}
	err := e.knock(ctx)
	if err == nil {
		return passed("control traffic on UDP 18600 and RoCE on UDP 4791 pass both ways")
	}
	if !errors.Is(err, host.ErrUnreachable) || e.refresh(ctx) != nil {
		return unchecked("control traffic on UDP 18600 passed, but RoCE could not be tried: %v", err)
	}
	s := failed("roce-blocked", "control traffic on UDP 18600 passes, but no request to UDP 4791 reached the board")
	if n := e.rise("cm_requests"); n > 0 {
		s = failed("roce-blocked", "the board received %d requests on UDP 4791, but none of its answers came back", n)
	}
	if e.device != "" && e.exists("sys/class/infiniband/"+e.device+"/device") && !e.isSoftRoCE() {
		return s.fix("permit UDP port 4791 both ways in the switch's ACL; %s bypasses the host's firewall", e.device)
	}
	return s.fix("permit UDP port 4791 both ways in the switch's ACL, and on this host: %s", e.openPort("--dport 4791"))
}

func (e *exam) openPort(match string) string {
	return fmt.Sprintf("iptables -I INPUT -s %v -p udp %s -j ACCEPT", e.Address, match)
}
