package units

import (
	"errors"
	"net"
	"strings"
)

// MAC is an Ethernet address.
type MAC [6]byte

// Set parses text such as 02:00:c6:12:00:02, 02-00-C6-12-00-02, 0200.c612.0002 or 0200c6120002.
func (m *MAC) Set(text string) error {
	addr, err := net.ParseMAC(strings.TrimSpace(text))
	if err != nil || len(addr) != len(m) {
		return errors.New("give a MAC address of six bytes, such as 02:00:c6:12:00:02 or 02-00-C6-12-00-02")
	}
	*m = MAC(addr)
	return nil
}

func (m MAC) String() string { return net.HardwareAddr(m[:]).String() }

// Type names the value in a command's help.
func (*MAC) Type() string { return "mac" }
