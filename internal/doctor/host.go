package doctor

import (
	"errors"
	"io/fs"
	"net"
	"net/netip"
	"os"
	"path"
	"strconv"
	"strings"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/sluice-rdma/sluice/internal/route"
)

// Host gives the facts about this machine. Only Arping sends anything.
type Host interface {
	// Root is the tree that holds sys, proc and dev.
	Root() fs.FS
	Route(to netip.Addr) (Port, error)
	// Ports lists the IPv4 addresses of the interfaces that are up, loopback aside.
	Ports() []Port
	// Neighbor returns the MAC address that ARP found for addr, or "".
	Neighbor(addr netip.Addr) string
	// Arping returns every MAC address that answers ARP for addr. The ARP table keeps only one.
	Arping(from Port, addr netip.Addr) ([]string, error)
	// Memlock returns how many bytes this process may lock.
	Memlock() uint64
}

// Port is an address of an interface.
type Port struct {
	Interface string
	Address   netip.Prefix
	VLAN      uint16
	MTU       int
}

const unlimited = unix.RLIM_INFINITY

// System is the running Linux system.
type System struct{}

// Root implements Host.
func (System) Root() fs.FS { return os.DirFS("/") }

// Route implements Host.
func (s System) Route(to netip.Addr) (Port, error) {
	r, err := route.Lookup(netip.Addr{}, to)
	if err != nil {
		return Port{}, err
	}
	for _, p := range s.Ports() {
		if p.Interface == r.Interface && p.Address.Addr() == r.Source {
			p.MTU = r.MTU
			return p, nil
		}
	}
	return Port{Interface: r.Interface, Address: netip.PrefixFrom(r.Source, 32), MTU: r.MTU}, nil
}

// Ports implements Host.
func (System) Ports() (ports []Port) {
	addresses, _ := netlink.AddrList(nil, unix.AF_INET)
	for _, a := range addresses {
		link, err := netlink.LinkByIndex(a.LinkIndex)
		if err != nil || link.Attrs().Flags&(net.FlagUp|net.FlagLoopback) != net.FlagUp {
			continue
		}
		p := Port{Interface: link.Attrs().Name, MTU: link.Attrs().MTU}
		p.Address, _ = netip.ParsePrefix(a.IPNet.String())
		if vlan, ok := link.(*netlink.Vlan); ok {
			p.VLAN = uint16(vlan.VlanId)
		}
		ports = append(ports, p)
	}
	return ports
}

// Neighbor implements Host.
func (System) Neighbor(addr netip.Addr) string {
	neighbors, _ := netlink.NeighList(0, unix.AF_INET)
	for _, n := range neighbors {
		if n.IP.Equal(addr.AsSlice()) && n.State&(unix.NUD_FAILED|unix.NUD_INCOMPLETE) == 0 {
			return n.HardwareAddr.String()
		}
	}
	return ""
}

// Memlock implements Host.
func (System) Memlock() uint64 {
	var limit unix.Rlimit
	var capabilities [2]unix.CapUserData
	err := unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &capabilities[0])
	// In a user namespace the capability does not lift the limit.
	users, _ := os.ReadFile("/proc/self/uid_map")
	exempt := err == nil && capabilities[0].Effective>>unix.CAP_IPC_LOCK&1 != 0 && strings.Contains(string(users), "4294967295")
	if exempt || unix.Getrlimit(unix.RLIMIT_MEMLOCK, &limit) != nil {
		return unlimited
	}
	return limit.Cur
}

// line returns a file's text, or "" if it cannot be read.
func (e *exam) line(parts ...string) string {
	if e.Host == nil {
		return ""
	}
	text, _ := fs.ReadFile(e.Host.Root(), path.Join(parts...))
	return strings.TrimSpace(string(text))
}

func (e *exam) netLine(name string) string { return e.line("sys/class/net", e.Port.Interface, name) }

func (e *exam) netNumber(name string) uint64 {
	n, _ := strconv.ParseUint(e.netLine(name), 10, 64)
	return n
}

func (e *exam) exists(name string) bool {
	_, err := fs.Stat(e.Host.Root(), name)
	return !errors.Is(err, fs.ErrNotExist)
}

func (e *exam) glob(parts ...string) []string {
	names, _ := fs.Glob(e.Host.Root(), path.Join(parts...))
	return names
}
