// Package route finds the interface by which this host reaches an address. It sends nothing.
package route

import (
	"fmt"
	"net"
	"net/netip"
	"slices"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
)

// Route is the way to an address.
type Route struct {
	Source    netip.Addr
	Interface string
	MTU       int
}

// Lookup asks the kernel for the route to addr. With the zero source, the kernel chooses that too.
// The route to one of the host's own addresses is by the interface that has it.
func Lookup(source, addr netip.Addr) (Route, error) {
	routes, err := netlink.RouteGetWithOptions(addr.AsSlice(), &netlink.RouteGetOptions{SrcAddr: source.AsSlice()})
	if err != nil || len(routes) == 0 {
		return Route{}, fmt.Errorf("this host has no route to %v (%v): give the interface an address in that subnet, and bring it up", addr, err)
	}
	r := routes[0]
	if !source.IsValid() {
		source, _ = netip.AddrFromSlice(r.Src)
	}
	if !source.IsValid() {
		return Route{}, fmt.Errorf("the interface that leads to %v has no address: give it one", addr)
	}
	if r.Type == unix.RTN_LOCAL {
		r.LinkIndex = owner(source, r.LinkIndex)
	}
	link, err := net.InterfaceByIndex(r.LinkIndex)
	if err != nil {
		return Route{}, fmt.Errorf("find the interface that leads to %v: %w", addr, err)
	}
	if r.MTU == 0 {
		r.MTU = link.MTU
	}
	return Route{source.Unmap(), link.Name, min(r.MTU, link.MTU)}, nil
}

// owner returns the index of the interface that has addr, or else fallback.
func owner(addr netip.Addr, fallback int) int {
	all, _ := netlink.AddrList(nil, netlink.FAMILY_ALL)
	if i := slices.IndexFunc(all, func(a netlink.Addr) bool { return a.IP.Equal(addr.AsSlice()) }); i >= 0 {
		return all[i].LinkIndex
	}
	return fallback
}
