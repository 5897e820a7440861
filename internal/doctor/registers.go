package doctor

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math/bits"
	"net"
	"net/netip"
	"time"

	"github.com/sluice-rdma/sluice/internal/units"
)

// registers holds the values of docs/registers.md by name.
type registers map[string]uint64

const (
	uptimeUnit = 1 << 20 * time.Nanosecond
	vlanValid  = 1 << 12
	stallLoan  = 2
)

func ofStream(n int, name string) string { return fmt.Sprintf("stream%d.%s", n, name) }

func (r registers) address(name string) netip.Addr {
	return netip.AddrFrom4([4]byte(binary.BigEndian.AppendUint32(nil, uint32(r[name]))))
}

func (r registers) subnet() netip.Prefix {
	return netip.PrefixFrom(r.address("ip_address"), bits.OnesCount64(r["netmask"]))
}

func (r registers) mac() string {
	return net.HardwareAddr(binary.BigEndian.AppendUint64(nil, r["mac_address"])[2:]).String()
}

// owners describes the streams that have a host.
func (r registers) owners() (owners []string) {
	for n := range int(r["streams"]) {
		if r[ofStream(n, "connected")] != 0 {
			owners = append(owners, fmt.Sprintf("%v owns stream %d", r.address(ofStream(n, "owner")), n))
		}
	}
	return owners
}

// fullRate returns what a stream may send at without congestion.
func (r registers) fullRate(n int) units.Mbps {
	return units.Mbps(cmp.Or(r[ofStream(n, "pace")], r["line_rate"]))
}

// lastCM describes the connection manager's last message each way.
func (r registers) lastCM() string {
	name := func(attribute uint64) string {
		if names := []string{"REQ", "MRA", "REJ", "REP", "RTU", "DREQ", "DREP"}; attribute-0x10 < uint64(len(names)) {
			return names[attribute-0x10]
		}
		return "nothing"
	}
	return fmt.Sprintf("the board last received %s and last sent %s", name(r["cm_received"]), name(r["cm_sent"]))
}

func describeVLAN(id uint16) string {
	if id == 0 {
		return "no VLAN"
	}
	return fmt.Sprint("VLAN ", id)
}
