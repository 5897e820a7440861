package decode

import (
	"encoding/binary"
	"fmt"
	"net/netip"

	"github.com/gopacket/gopacket/layers"

	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/internal/control"
	"github.com/sluice-rdma/sluice/internal/units"
)

const (
	etherPause  = 0x8808
	etherRoCEv1 = 0x8915

	ethernetSize = 14
	cookedSize   = 16
	cooked2Size  = 20
	arpSize      = 28
	ipv4Size     = 20
	ipv6Size     = 40
	udpSize      = 8
	icmpSize     = 8
)

var be, le = binary.BigEndian, binary.LittleEndian

// gopacket's layers refuse a frame that the capture has cut, so the few fields needed are read here.
func (d *decoder) link(link layers.LinkType, b []byte) {
	var typeAt, size int
	switch link {
	case layers.LinkTypeEthernet:
		typeAt, size = ethernetSize-2, ethernetSize
	case layers.LinkTypeLinuxSLL:
		typeAt, size = cookedSize-2, cookedSize
	case layers.LinkTypeLinuxSLL2:
		typeAt, size = 0, cooked2Size
	case layers.LinkTypeRaw, layers.LinkTypeIPv4, layers.LinkTypeIPv6:
		d.ip(b)
		return
	default:
		d.OtherLink++
		d.say("link type %d", link)
		return
	}
	if len(b) < size {
		d.say("frame")
		d.endsEarly()
		return
	}
	if link == layers.LinkTypeEthernet {
		d.dst, d.src = units.MAC(b), units.MAC(b[6:])
	}
	d.ether(layers.EthernetType(be.Uint16(b[typeAt:])), b[size:])
}

func (d *decoder) ether(kind layers.EthernetType, b []byte) {
	for (kind == layers.EthernetTypeDot1Q || kind == layers.EthernetTypeQinQ) && len(b) >= 4 {
		d.packet.VLAN, kind, b = be.Uint16(b)&0xfff, layers.EthernetType(be.Uint16(b[2:])), b[4:]
	}
	switch kind {
	case layers.EthernetTypeIPv4, layers.EthernetTypeIPv6:
		d.ip(b)
	case layers.EthernetTypeARP:
		d.arp(b)
	case etherRoCEv1:
		d.version1(b)
	case etherPause:
		d.pause(b)
	default:
		d.say("EtherType %#04x", uint16(kind))
	}
}

func (d *decoder) arp(b []byte) {
	d.say("ARP")
	if len(b) < arpSize {
		d.endsEarly()
		return
	}
	sender, target := netip.AddrFrom4([4]byte(b[14:])), netip.AddrFrom4([4]byte(b[24:]))
	switch operation := be.Uint16(b[6:]); {
	case string(b[2:6]) != "\x08\x00\x06\x04":
		d.say(" for another protocol than IPv4 on Ethernet")
	case operation == layers.ARPRequest && sender != target:
		d.say(": who has %v? Tell %v", target, sender)
	case operation == layers.ARPRequest, operation == layers.ARPReply:
		d.say(": %v is at %v", sender, units.MAC(b[8:]))
	default:
		d.say(" operation %d", operation)
	}
}

func (d *decoder) pause(b []byte) {
	switch {
	case len(b) >= 4 && be.Uint16(b) == 0x0001:
		d.say("pause of all priorities %s", pauseTime(b[2:]))
	case len(b) >= 20 && be.Uint16(b) == 0x0101:
		d.say("PFC pause")
		for priority := range 8 {
			if b[3]>>priority&1 != 0 {
				d.say(", priority %d %s", priority, pauseTime(b[4+2*priority:]))
			}
		}
	default:
		d.say("MAC control")
	}
}

func pauseTime(b []byte) string {
	if quanta := be.Uint16(b); quanta != 0 {
		return fmt.Sprintf("for %d quanta", quanta)
	}
	return "ends"
}

// datagram is an IP packet, or a RoCE v1 packet from its GRH on.
type datagram struct {
	bytes        []byte // those that were captured
	header, size int    // as the header says
	class        uint8
	fragmented   bool
}

func (g datagram) payload() []byte {
	end := min(g.size, len(g.bytes))
	return g.bytes[min(g.header, end):end]
}

func (d *decoder) addresses(b []byte, size int) {
	d.packet.Src, _ = netip.AddrFromSlice(b[:size])
	d.packet.Dst, _ = netip.AddrFromSlice(b[size : 2*size])
	d.src, d.dst = &d.packet.Src, &d.packet.Dst
}

// ipv6Header also reads a GRH, which has the same layout.
func (d *decoder) ipv6Header(b []byte) datagram {
	d.addresses(b[8:], 16)
	return datagram{bytes: b, header: ipv6Size, size: ipv6Size + int(be.Uint16(b[4:])), class: uint8(be.Uint16(b) >> 4)}
}

func (d *decoder) ip(b []byte) {
	var g datagram
	var protocol layers.IPProtocol
	switch {
	case len(b) >= ipv4Size && b[0]>>4 == 4 && b[0]&15 >= ipv4Size/4:
		d.addresses(b[12:], 4)
		fragment := be.Uint16(b[6:])
		if offset := fragment & 0x1fff; offset != 0 {
			d.say("IP fragment at offset %d", 8*offset)
			return
		}
		g = datagram{bytes: b, header: 4 * int(b[0]&15), size: int(be.Uint16(b[2:])), class: b[1], fragmented: fragment&0x2000 != 0}
		protocol = layers.IPProtocol(b[9])
	case len(b) >= ipv6Size && b[0]>>4 == 6:
		g, protocol = d.ipv6Header(b), layers.IPProtocol(b[6])
	case len(b) >= ipv6Size:
		d.say("IP [MALFORMED: wrong version or header length]")
		return
	default:
		d.say("IP")
		d.endsEarly()
		return
	}
	switch protocol {
	case layers.IPProtocolUDP:
		d.udp(g)
	case layers.IPProtocolICMPv4, layers.IPProtocolICMPv6:
		d.icmp(g, protocol == layers.IPProtocolICMPv6)
	case layers.IPProtocolTCP:
		d.say("TCP")
	default:
		d.say("IP protocol %d", uint8(protocol))
	}
}

func (d *decoder) udp(g datagram) {
	b := g.payload()
	if len(b) < udpSize {
		d.say("UDP")
		d.endsEarly()
		return
	}
	from, to, size := be.Uint16(b), be.Uint16(b[2:]), g.size-g.header-udpSize
	switch {
	case to == roce.UDPPort:
		d.version2(g)
	case (to == control.Port || from == control.Port) && isControl(b[udpSize:]):
		d.control(b[udpSize:], size)
	default:
		d.say("UDP from port %d to %d, %s", from, to, count(size, "byte"))
	}
}

func (d *decoder) icmp(g datagram, v6 bool) {
	b := g.payload()
	if len(b) < icmpSize {
		d.say("ICMP")
		d.endsEarly()
		return
	}
	request, reply := uint8(layers.ICMPv4TypeEchoRequest), uint8(layers.ICMPv4TypeEchoReply)
	if v6 {
		request, reply = layers.ICMPv6TypeEchoRequest, layers.ICMPv6TypeEchoReply
	}
	switch kind := layers.CreateICMPv4TypeCode(b[0], b[1]); {
	case b[0] == request:
		d.say("ping %d, in an IP packet of %d bytes", be.Uint16(b[6:]), g.size)
	case b[0] == reply:
		d.say("ping reply %d, in an IP packet of %d bytes", be.Uint16(b[6:]), g.size)
	case v6:
		d.say("ICMPv6 %v", layers.ICMPv6TypeCode(kind))
	case b[0] == layers.ICMPv4TypeDestinationUnreachable && b[1] == layers.ICMPv4CodeFragmentationNeeded:
		d.say("ICMP: a packet was too big for the next hop's MTU of %d", be.Uint16(b[6:]))
	default:
		d.say("ICMP %v", kind)
	}
}
