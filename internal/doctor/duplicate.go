package doctor

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/layers"
)

// recentClaim is how long a claim to the board's address counts as a fault.
const recentClaim = time.Minute

// claims are the MAC addresses that ARP packets have given for an address.
type claims struct {
	mu   sync.Mutex
	macs []string
}

func (c *claims) hear(frame []byte, addr netip.Addr) {
	const longestARP = 64
	if len(frame) > longestARP {
		return
	}
	arp, ok := gopacket.NewPacket(frame, layers.LayerTypeEthernet, gopacket.NoCopy).Layer(layers.LayerTypeARP).(*layers.ARP)
	if ok && slices.Equal(arp.SourceProtAddress, addr.AsSlice()) {
		c.add(net.HardwareAddr(arp.SourceHwAddress).String())
	}
}

func (c *claims) add(mac string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if mac != "" && !slices.Contains(c.macs, mac) {
		c.macs = append(c.macs, mac)
	}
}

func (c *claims) other(than string) []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(c.macs), func(mac string) bool { return mac == than })
}

// recallClaims looks for recent ones in the board's capture ring, since their counter cannot say when they were.
func (e *exam) recallClaims(ctx context.Context) {
	if e.first["arp_conflicts"] == 0 {
		return
	}
	if ring, err := e.board.Capture(ctx, nil); err == nil {
		for _, f := range ring.Frames {
			if !f.Sent && ring.Time-f.Time < recentClaim {
				e.claims.hear(f.Data, e.Address)
			}
		}
	}
}

// claimants returns the boards that have the address.
func (e *exam) claimants() []Sighting {
	return slices.DeleteFunc(slices.Clone(e.report.Boards), func(s Sighting) bool { return s.Address.Addr() != e.Address })
}

// duplicate looks for another holder of the address of the board with that MAC address and serial.
func (e *exam) duplicate(mac string, serial uint64) (s Step, found bool) {
	if e.Host != nil {
		macs := []string{e.Host.Neighbor(e.Address)}
		if e.Port.Address.Contains(e.Address) {
			var answers []string
			answers, e.arpErr = e.Host.Arping(e.Port, e.Address)
			macs = append(macs, answers...)
		}
		for _, mac := range macs {
			e.claims.add(mac)
		}
	}
	switch claimants, rivals := e.claimants(), e.claims.other(mac); {
	case len(claimants) > 1:
		s = failed("duplicate-address", "%d boards have the address: %s", len(claimants), list(claimants))
	case len(rivals) > 0:
		s = failed("duplicate-address", "the board's MAC address is %s, but ARP also gives %s for %v", mac, strings.Join(rivals, " and "), e.Address)
	case e.rise("arp_conflicts") > 0:
		s = failed("duplicate-address", "another device claimed %v in %d ARP packets during this run", e.Address, e.rise("arp_conflicts"))
	default:
		return s, false
	}
	stale := ""
	if e.Host != nil && !slices.Contains([]string{"", mac}, e.Host.Neighbor(e.Address)) {
		stale = fmt.Sprintf("if the other device has only just gone, sudo ip neighbour flush to %v; else ", e.Address)
	}
	return s.fix("%smove the other device, or the board: %s", stale, setCommand(serial, "ip", "FREE_ADDRESS/LENGTH")), true
}
