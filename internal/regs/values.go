package regs

import (
	"encoding/binary"
	"net/netip"
)

// Addr returns the IPv4 address in a register.
func Addr(value uint64) netip.Addr {
	return netip.AddrFrom4([4]byte(binary.BigEndian.AppendUint32(nil, uint32(value))))
}

// Word is the inverse of Addr. It is 0 for anything but an IPv4 address.
func Word(addr netip.Addr) uint32 {
	if !addr.Is4() {
		return 0
	}
	return binary.BigEndian.Uint32(addr.AsSlice())
}

// Of returns the field's part of a register's value.
func (f Field) Of(value uint64) uint64 { return value >> f.Shift & (1<<f.Bits - 1) }

// Addresses lists the registers' words, in the order that keeps counters from tearing.
func Addresses(registers []Register) (addresses []uint16) {
	for _, r := range registers {
		for shift := 0; shift < r.Bits; shift += 32 {
			addresses = append(addresses, r.Address+uint16(shift/8))
		}
	}
	return addresses
}

// Values joins the words that were read at Addresses(registers).
func Values(registers []Register, words []uint32) []uint64 {
	values := make([]uint64, len(registers))
	for i, r := range registers {
		for shift := 0; shift < r.Bits; shift += 32 {
			values[i] |= uint64(words[0]) << shift
			words = words[1:]
		}
	}
	return values
}
