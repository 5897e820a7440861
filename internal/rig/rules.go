package rig

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/sluice-rdma/sluice/host/roce"
)

const (
	etherTypeIPv4 = 0x0800
	etherTypeARP  = 0x0806
	etherTypeVLAN = 0x8100
	protocolICMP  = 1
	protocolUDP   = 17
	maxPadded     = 64
	arpBytes      = 28
	ipBytes       = 20
	udpBytes      = 8
	bthBytes      = 12
	icrcBytes     = 4
)

var be = binary.BigEndian

// brokenRule names a header rule that a frame from the core breaks, or returns "". The rules are
// those of a strict NIC. The MAC model has already refused frames under 60 bytes.
func brokenRule(frame []byte) string {
	if len(frame) < minFrameBytes {
		return "a runt"
	}
	if frame[6]&1 != 0 {
		return "the source MAC address is a group address"
	}
	etherType, packet := be.Uint16(frame[12:]), frame[14:]
	if etherType == etherTypeVLAN {
		etherType, packet = be.Uint16(frame[16:]), frame[18:]
	}

	var length int
	switch etherType {
	case etherTypeARP:
		length = arpBytes
	case etherTypeIPv4:
		length = int(be.Uint16(packet[2:]))
	default:
		return "the EtherType is neither IPv4 nor ARP"
	}
	switch {
	case length < ipBytes+udpBytes || length > len(packet) || length < len(packet) && len(frame) > maxPadded:
		return "the packet's length does not match the frame's"
	case !allZero(packet[length:]):
		return "the Ethernet padding is not zero"
	case etherType == etherTypeIPv4:
		return brokenIPRule(frame, packet[:length])
	case !bytes.HasPrefix(packet, []byte{0, 1, 8, 0, 6, 4, 0}) || !bytes.Equal(packet[8:14], frame[6:12]):
		return "the ARP header is not for IPv4 from this MAC address"
	}
	return ""
}

func brokenIPRule(frame, packet []byte) string {
	body := packet[ipBytes:]
	switch {
	case packet[0] != 0x45:
		return "the IP header is not IPv4 without options"
	case !checksumOK(packet[:ipBytes]):
		return "the IP checksum is wrong"
	case be.Uint16(packet[6:])&^0x4000 != 0:
		return "the packet is an IP fragment"
	case packet[8] == 0:
		return "the TTL is 0"
	case packet[9] == protocolICMP && !checksumOK(body):
		return "the ICMP checksum is wrong"
	case packet[9] == protocolICMP:
		return ""
	case packet[9] != protocolUDP:
		return "the IP protocol is neither UDP nor ICMP"
	case int(be.Uint16(body[4:])) != len(body):
		return "the UDP length does not match the IP length"
	case be.Uint16(body[2:]) == roce.UDPPort:
		return brokenRoCERule(frame, packet)
	}
	return ""
}

func brokenRoCERule(frame, packet []byte) string {
	bth := packet[ipBytes+udpBytes:]
	if len(bth) < bthBytes+icrcBytes || len(bth)%4 != 0 {
		return "the RoCE packet is not a BTH, whole words and an ICRC"
	}
	end, pad := len(bth)-icrcBytes, int(bth[1]>>4&3)
	switch {
	case be.Uint16(packet[4:]) != 0 || be.Uint16(packet[6:]) != 0x4000:
		return "a RoCE packet needs DF and IP ID 0"
	case be.Uint16(packet[ipBytes+6:]) != 0:
		return "a RoCE packet needs UDP checksum 0"
	case (bth[1]&0x40 != 0) == (roce.Opcode(bth[0]) == roce.CNP):
		return "MigReq must be set, except in a CNP"
	case bth[1]&0xf != 0 || be.Uint16(bth[2:]) != roce.DefaultPKey:
		return "the BTH needs version 0 and the default partition key"
	case bth[4]&0x3f != 0 || bth[8]&0x7f != 0:
		return "a reserved bit of the BTH is set"
	case end-pad < bthBytes || !allZero(bth[end-pad:end]):
		return "the RoCE pad bytes are missing or not zero"
	case roce.CheckICRC(frame) != nil:
		return "the ICRC is wrong"
	}
	return ""
}

func checksumOK(data []byte) bool {
	var sum uint32
	for i, b := range data {
		sum += uint32(b) << (8 * (1 - i%2))
	}
	return sum%0xffff == 0 && sum != 0
}

func allZero(data []byte) bool {
	return !slices.ContainsFunc(data, func(b byte) bool { return b != 0 })
}
