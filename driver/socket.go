package driver

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"sync"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/sluice-rdma/sluice/internal/route"
)

const maxDatagram = 1500

// socket is the kernel's UDP. It is not connected, since a reply may come from any address.
type socket struct {
	conn   *net.UDPConn
	only   string // the interface to broadcast on, or "" for all
	reader sync.WaitGroup
}

func newSocket(only string, receive func([]byte)) (*socket, error) {
	conn, err := net.ListenUDP("udp4", nil)
	if err != nil {
		return nil, fmt.Errorf("open a UDP socket: %w", err)
	}
	s := &socket{conn: conn, only: only}
	s.reader.Go(func() {
		for buffer := make([]byte, maxDatagram); ; {
			n, err := conn.Read(buffer)
			if err != nil {
				return
			}
			receive(buffer[:n])
		}
	})
	return s, nil
}

func (s *socket) send(datagram []byte, to destination) error {
	var via []byte
	if to.port.index != 0 {
		via = unix.PktInfo4(&unix.Inet4Pktinfo{Ifindex: int32(to.port.index)})
	}
	switch _, _, err := s.conn.WriteMsgUDPAddrPort(datagram, via, to.addr); {
	case err == nil:
		return nil
	case errors.Is(err, unix.EPERM):
		return fmt.Errorf("%w: this host's firewall stopped the request to %v: allow UDP port %d", ErrNoAnswer, to.addr.Addr(), to.addr.Port())
	case errors.Is(err, unix.ENETUNREACH), errors.Is(err, unix.EHOSTUNREACH):
		return fmt.Errorf("%w: this host has no route to %v: give an interface an address in that subnet, or try fpgactl discover",
			ErrNoAnswer, to.addr.Addr())
	default:
		return err
	}
}

func (s *socket) ports(toward netip.Addr) ([]port, error) {
	only := s.only
	if toward.IsValid() {
		r, err := route.Lookup(netip.Addr{}, toward)
		if err != nil {
			return nil, err
		}
		only = r.Interface
	}
	interfaces, err := net.Interfaces()
	if err != nil {
		return nil, fmt.Errorf("list the interfaces: %w", err)
	}
	var ports []port
	for _, i := range interfaces {
		const usable = net.FlagUp | net.FlagBroadcast
		if i.Flags&usable == usable && (only == "" || only == i.Name) {
			ports = append(ports, portOf(i))
		}
	}
	if len(ports) == 0 && only != "" {
		return nil, invalid("interface %q does not exist, is down or cannot broadcast: see ip link", only)
	}
	return ports, nil
}

func portOf(i net.Interface) port {
	p := port{name: i.Name, index: i.Index}
	addrs, _ := i.Addrs() // it can broadcast without any
	for _, addr := range addrs {
		if subnet, err := netip.ParsePrefix(addr.String()); err == nil && subnet.Addr().Is4() {
			p.subnets = append(p.subnets, subnet)
		}
	}
	link, _ := netlink.LinkByIndex(i.Index)
	if vlan, ok := link.(*netlink.Vlan); ok {
		p.vlan = uint16(vlan.VlanId)
	}
	return p
}

func (s *socket) close() error {
	defer s.reader.Wait()
	return s.conn.Close()
}
