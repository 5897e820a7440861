package nic

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/Mellanox/rdmamap"

	"github.com/sluice-rdma/sluice/host/verbs"
)

const roceV2 = "RoCE v2"

var cmConfigDir = "/sys/kernel/config/rdma_cm"

// Counters reads the counters of a domain's port, by the kernel's names. Which there are depends on
// the driver. They count all users of the port, and port_xmit_data and port_rcv_data count 4 bytes.
func Counters(device verbs.Device) (map[string]uint64, error) {
	common, commonErr := rdmamap.GetRdmaSysfsStats(device.Name, device.Port)
	own, ownErr := rdmamap.GetRdmaSysfsHwStats(device.Name, device.Port)
	if commonErr != nil && ownErr != nil {
		return nil, fmt.Errorf("port %d of %s has no counters: %w", device.Port, device.Name, ownErr)
	}
	counters := map[string]uint64{}
	for _, entry := range append(common, own...) {
		counters[entry.Name] = entry.Value
	}
	delete(counters, "lifespan") // a setting
	return counters, nil
}

// sourceFor returns this host's address on the way to addr.
func sourceFor(addr netip.Addr) (netip.Addr, error) {
	if !addr.IsValid() || addr.IsUnspecified() || addr.IsMulticast() || addr.Is6() && addr.IsLinkLocalUnicast() {
		return addr, invalid("%v is not a unicast address, or is link-local IPv6", addr)
	}
	// Connecting a UDP socket only consults the routes.
	conn, err := net.DialUDP("udp", nil, net.UDPAddrFromAddrPort(netip.AddrPortFrom(addr, 4791)))
	if errors.Is(err, syscall.EMFILE) {
		return addr, err
	} else if err != nil {
		return addr, fmt.Errorf("%w reaches %v (%w): bring the NIC up, with an address in that subnet",
			verbs.ErrNoDevice, addr, errors.Unwrap(err))
	}
	source := conn.LocalAddr().(*net.UDPAddr).AddrPort().Addr().Unmap()
	if source != addr && interfaceWith(addr) != "" {
		source = addr // a secondary address, whose route names the primary
	}
	return source, conn.Close()
}

func interfaceWith(addr netip.Addr) string {
	interfaces, _ := net.Interfaces()
	for _, i := range interfaces {
		addresses, _ := i.Addrs()
		for _, a := range addresses {
			if subnet, ok := a.(*net.IPNet); ok && subnet.IP.Equal(addr.AsSlice()) {
				return i.Name
			}
		}
	}
	return ""
}

// whyNoDevice tells an interface that has no device from one whose device the libraries cannot use.
func whyNoDevice(source netip.Addr, cause error) error {
	name := interfaceWith(source)
	if device, _ := rdmamap.GetRdmaDeviceForNetdevice(name); device != "" {
		return fmt.Errorf("%w, or cannot use %s (%w): install its driver (on Debian and Ubuntu: apt install ibverbs-providers), "+
			"run modprobe rdma_ucm, and check the access to /dev/infiniband", verbs.ErrNoLibrary, device, cause)
	}
	others := "none"
	if devices := rdmamap.GetRdmaDeviceList(); len(devices) > 0 {
		others = strings.Join(devices, ", ")
	}
	return fmt.Errorf("%w on interface %s (%v), and this host has %s: use a RoCE NIC's port, or add Soft-RoCE with "+
		"`rdma link add rxe_%[2]s type rxe netdev %[2]s`", verbs.ErrNoDevice, name, source, others)
}

func readLine(path ...string) string {
	text, _ := os.ReadFile(filepath.Join(path...)) // an unused GID cannot be read
	return strings.TrimSpace(string(text))
}

func numaNode(device string) int {
	node, err := strconv.Atoi(readLine(rdmamap.RdmaClassDir, device, "device/numa_node"))
	if err != nil {
		return -1
	}
	return node
}

func readGID(device verbs.Device, table string, index int) string {
	return readLine(rdmamap.RdmaClassDir, device.Name, "ports", strconv.Itoa(device.Port), table, strconv.Itoa(index))
}

// checkVersion returns nil if the connection manager will speak RoCE v2 from source.
func checkVersion(device verbs.Device, gids int, source netip.Addr) error {
	mode := filepath.Join(cmConfigDir, device.Name, "ports", strconv.Itoa(device.Port), "default_roce_mode")
	if version := readLine(mode); version != "" && version != roceV2 {
		return fmt.Errorf("%w: %s connects with %s: run `echo %s >%s`", verbs.ErrRoCEVersion, device.Name, version, roceV2, mode)
	}
	_, err := findGID(device, gids, source)
	return err
}

// findGID returns the index of source's GID for RoCE v2. It may change when the link does.
func findGID(device verbs.Device, gids int, source netip.Addr) (int, error) {
	other := ""
	for index := range gids {
		if gid, _ := netip.ParseAddr(readGID(device, "gids", index)); gid.Unmap() != source {
			continue
		}
		version := readGID(device, "gid_attrs/types", index)
		if version == roceV2 {
			return index, nil
		}
		other = cmp.Or(version, other)
	}
	if other == "" {
		return 0, fmt.Errorf("cannot read the GID of %v in %s: check that sysfs is mounted, and the limit on open files",
			source, filepath.Join(rdmamap.RdmaClassDir, device.Name))
	}
	return 0, fmt.Errorf("%w: port %d of %s has %v only as %s: turn %s on in the NIC's driver or firmware",
		verbs.ErrRoCEVersion, device.Port, device.Name, source, other, roceV2)
}

func toSockaddr(a netip.AddrPort) *sockaddr {
	s := &sockaddr{family: familyIPv6}
	be.PutUint16(s.port[:], a.Port())
	if ip := a.Addr().Unmap(); ip.Is4() {
		s.family, s.ipv4 = familyIPv4, ip.As4()
	} else {
		s.ipv6 = ip.As16()
	}
	return s
}

func (s *sockaddr) addrPort() netip.AddrPort {
	ip := netip.AddrFrom16(s.ipv6)
	if s.family == familyIPv4 {
		ip = netip.AddrFrom4(s.ipv4)
	}
	return netip.AddrPortFrom(ip, be.Uint16(s.port[:]))
}
