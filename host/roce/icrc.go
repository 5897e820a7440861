package roce

import (
	"encoding/binary"
	"hash/crc32"
)

// The bits that may change in flight, which the ICRC reads as ones. Each mask spans the IP and
// UDP headers and the BTH up to its FECN and BECN.
var (
	variantIPv4 = []byte{1: 0xff, 8: 0xff, 10: 0xff, 11: 0xff, 26: 0xff, 27: 0xff, 32: 0xff}
	variantIPv6 = []byte{0x0f, 0xff, 0xff, 0xff, 7: 0xff, 46: 0xff, 47: 0xff, 52: 0xff}
)

// afterLRH is the CRC register after the eight 0xff bytes that stand for InfiniBand's local route header.
const afterLRH = 0xdebb20e3

// icrc returns the ICRC of an IP packet that findIP has passed.
func icrc(ip []byte) uint32 {
	variant := variantIPv4
	if ip[0]>>4 == 6 {
		variant = variantIPv6
	}
	crc := uint32(afterLRH)
	// A masked copy handed to package crc32 would escape to the heap.
	for i, mask := range variant {
		crc = crc32.IEEETable[byte(crc)^(ip[i]|mask)] ^ crc>>8
	}
	return crc32.Update(^crc, crc32.IEEETable, ip[len(variant):len(ip)-icrcSize])
}

func checkICRC(ip []byte) error {
	if icrc(ip) != binary.LittleEndian.Uint32(ip[len(ip)-icrcSize:]) {
		return ErrICRC
	}
	return nil
}

func setICRC(ip []byte) { binary.LittleEndian.PutUint32(ip[len(ip)-icrcSize:], icrc(ip)) }

// CheckICRC returns nil if an Ethernet frame holds a RoCEv2 packet, over IPv4 or IPv6, with the
// right ICRC. It checks no other checksum.
func CheckICRC(frame []byte) error {
	ip, err := findIP(frame)
	if err != nil {
		return err
	}
	return checkICRC(ip)
}

// SetICRC computes the ICRC of the RoCEv2 packet in an Ethernet frame, and stores it there.
func SetICRC(frame []byte) error {
	ip, err := findIP(frame)
	if err == nil {
		setICRC(ip)
	}
	return err
}
