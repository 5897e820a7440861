package driver

import (
	"math/bits"
	"net/netip"

	"github.com/sluice-rdma/sluice/internal/regs"
)

const minLivenessTicks = 16

// settingChecks refuse values that fit their register, but would cut the board or its hosts off.
var settingChecks = map[uint16]func(value uint32) error{
	regs.SetVLAN: func(value uint32) error { return checkVLAN(uint16(value &^ vlanEnable)) },
	regs.SetIPAddress: func(value uint32) error {
		if addr := regs.Addr(uint64(value)); value != 0 && !isUnicast(addr) {
			return invalid("set_ip_address takes a unicast address other than loopback, or 0, not %v", addr)
		}
		return nil
	},
	regs.SetNetmask: func(value uint32) error {
		if bits.OnesCount32(value) != bits.LeadingZeros32(^value) {
			return invalid("set_netmask takes ones and then zeros, such as 255.254.0.0, not %v", regs.Addr(uint64(value)))
		}
		return nil
	},
	regs.LivenessTicks: func(value uint32) error {
		if value < minLivenessTicks {
			return invalid("liveness_ticks takes %d or more, not %d, which would drop live hosts", minLivenessTicks, value)
		}
		return nil
	},
}

// Check refuses a value that fits its setting but cannot work, such as VLAN 4095. [Board.Set] calls
// it, and [Board.Write] does not.
func (w Write) Check() error {
	if check, ok := settingChecks[w.Address]; ok {
		return check(w.Value)
	}
	return nil
}

func checkVLAN(id uint16) error {
	if id > maxVLAN {
		return invalid("the VLAN must be from 0 to %d, not %d", maxVLAN, id)
	}
	return nil
}

func isUnicast(addr netip.Addr) bool {
	return addr.Is4() && (addr.IsGlobalUnicast() || addr.IsLinkLocalUnicast()) && addr.As4()[0] < 240
}
