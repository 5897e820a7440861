package doctor

import (
	"encoding/binary"
	"errors"
	"net"
	"net/netip"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

const arpWait = 100 * time.Millisecond

// Arping implements Host. It needs CAP_NET_RAW.
func (System) Arping(from Port, addr netip.Addr) (macs []string, err error) {
	link, err := net.InterfaceByName(from.Interface)
	if err != nil {
		return nil, err
	} else if len(link.HardwareAddr) != 6 {
		return nil, errors.New("the interface is not Ethernet")
	}
	fd, err := unix.Socket(unix.AF_PACKET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	socket := os.NewFile(uintptr(fd), "ARP socket")
	defer func() { _ = socket.Close() }()

	everyone := &unix.SockaddrLinklayer{
		Protocol: binary.NativeEndian.Uint16([]byte{8, 6}), Ifindex: link.Index, Halen: 6, Addr: [8]byte{255, 255, 255, 255, 255, 255},
	}
	request := slices.Concat([]byte{0, 1, 8, 0, 6, 4, 0, 1}, link.HardwareAddr, from.Address.Addr().AsSlice(), make([]byte, 6), addr.AsSlice())
	if err := errors.Join(unix.Bind(fd, everyone), unix.Sendto(fd, request, 0, everyone), socket.SetReadDeadline(time.Now().Add(arpWait))); err != nil {
		return nil, err
	}
	for reply := make([]byte, len(request)); ; {
		n, err := socket.Read(reply)
		if errors.Is(err, os.ErrDeadlineExceeded) {
			return macs, nil
		} else if err != nil {
			return macs, err
		}
		if mac, ip := reply[8:14], reply[14:18]; n == len(reply) && slices.Equal(ip, addr.AsSlice()) {
			macs = append(macs, net.HardwareAddr(mac).String())
		}
	}
}
