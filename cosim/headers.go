package cosim

import "encoding/binary"

const (
	macBytes      = 6
	ethernetBytes = 14
	tagBytes      = 4
	ipBytes       = 20
	etherTypeIPv4 = 0x0800
	etherTypeVLAN = 0x8100
	ecnMask       = 3 // all set is "congestion experienced", and none "not capable"
)

var be = binary.BigEndian

func isGroup(mac []byte) bool { return mac[0]&1 != 0 }

func tagged(frame []byte) bool {
	return len(frame) >= ethernetBytes+tagBytes && be.Uint16(frame[ethernetBytes-2:]) == etherTypeVLAN
}

// ipHeader returns a frame's IPv4 header without its options, or nil.
func ipHeader(frame []byte) []byte {
	if tagged(frame) {
		frame = frame[tagBytes:]
	}
	if len(frame) < ethernetBytes+ipBytes || be.Uint16(frame[ethernetBytes-2:]) != etherTypeIPv4 {
		return nil
	}
	return frame[ethernetBytes:][:ipBytes]
}

// priorityOf returns the PCP of a tagged frame, the top three bits of the DSCP of any other, or 0.
func priorityOf(frame []byte) int {
	if tagged(frame) {
		return int(frame[ethernetBytes] >> 5)
	}
	if ip := ipHeader(frame); ip != nil {
		return int(ip[1] >> 5)
	}
	return 0
}

// markCongested marks an ECN-capable packet, and reports whether that changed it. It updates the
// checksum as in RFC 1624, so a wrong one stays wrong.
func markCongested(frame []byte) bool {
	ip := ipHeader(frame)
	if ip == nil || ip[1]&ecnMask == 0 || ip[1]&ecnMask == ecnMask {
		return false
	}
	sum := uint32(^be.Uint16(ip[10:])) + uint32(ecnMask-ip[1]&ecnMask)
	ip[1] |= ecnMask
	be.PutUint16(ip[10:], ^uint16(sum+sum>>16))
	return true
}
