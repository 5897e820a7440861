package roce

import (
	"net/netip"
)

const (
	etherIPv4   = 0x0800
	etherVLAN   = 0x8100
	etherIPv6   = 0x86dd
	etherRoCEv1 = 0x8915

	ethernetSize = 14
	ipv4Size     = 20
	ipv6Size     = 40
	udpSize      = 8
	protocolUDP  = 17
	dontFragment = 0x4000
	defaultTTL   = 64
)

// Route is what the Ethernet, IP and UDP headers say. Both addresses are IPv4, or both IPv6.
type Route struct {
	SrcMAC, DstMAC [6]byte
	VLAN           uint16 // the frame is tagged unless this and Priority are 0
	Priority       uint8
	SrcIP, DstIP   netip.Addr
	TrafficClass   uint8  // the whole TOS byte: DSCP and ECN
	FlowLabel      uint32 // IPv6 only
	SrcPort        uint16
}

// Reverse returns the route of an answer.
func (r Route) Reverse() Route {
	r.SrcMAC, r.DstMAC = r.DstMAC, r.SrcMAC
	r.SrcIP, r.DstIP = r.DstIP, r.SrcIP
	return r
}

// Packet returns a packet on this route with the defaults of a NIC: DF, a TTL of 64, the default
// P_Key, and MigReq on all but a CNP.
func (r Route) Packet(opcode Opcode, destQP, psn uint32) Packet {
	bth := BTH{Opcode: opcode, MigReq: opcode != CNP, PKey: DefaultPKey, DestQP: destQP, PSN: psn & PSNMask}
	return Packet{Route: r, TTL: defaultTTL, Transport: Transport{BTH: bth}}
}

// Packet is a RoCEv2 packet in an Ethernet frame without its FCS.
type Packet struct {
	Route
	TTL         uint8
	ID          uint16 // IPv4 only
	MayFragment bool   // IPv4 only: DF is clear
	Transport
}

// Parse decodes frame into p, whose Payload then points into frame. It checks the lengths, the
// IPv4 checksum and the ICRC, and returns one of this package's errors as it is. Like a NIC, it
// ignores the UDP checksum and any bytes after the IP packet.
func (p *Packet) Parse(frame []byte) error {
	ip, err := findIP(frame)
	if err != nil {
		return err
	}
	*p = Packet{Route: Route{DstMAC: [6]byte(frame), SrcMAC: [6]byte(frame[6:])}}
	if be.Uint16(frame[12:]) == etherVLAN {
		p.Priority, p.VLAN = frame[14]>>5, be.Uint16(frame[14:])&0xfff
	}
	var udp []byte
	if ip[0]>>4 == 4 {
		if checksum(ip[:ipv4Size]) != 0 {
			return ErrChecksum
		}
		p.TrafficClass, p.ID, p.TTL = ip[1], be.Uint16(ip[4:]), ip[8]
		p.MayFragment = be.Uint16(ip[6:])&dontFragment == 0
		p.SrcIP, p.DstIP = netip.AddrFrom4([4]byte(ip[12:])), netip.AddrFrom4([4]byte(ip[16:]))
		udp = ip[ipv4Size:]
	} else {
		p.TrafficClass, p.FlowLabel, p.TTL = uint8(be.Uint16(ip)>>4), be.Uint32(ip)&0xfffff, ip[7]
		p.SrcIP, p.DstIP = netip.AddrFrom16([16]byte(ip[8:])), netip.AddrFrom16([16]byte(ip[24:]))
		udp = ip[ipv6Size:]
	}
	p.SrcPort = be.Uint16(udp)
	if err := checkICRC(ip); err != nil {
		return err
	}
	return p.decode(udp[udpSize:])
}

// Append appends p's frame to b. It computes the lengths, the pad, the IPv4 checksum and the ICRC,
// and sends a UDP checksum of 0. It does not pad the frame to Ethernet's minimum.
func (p *Packet) Append(b []byte) []byte {
	b = append(append(b, p.DstMAC[:]...), p.SrcMAC[:]...)
	if p.VLAN != 0 || p.Priority != 0 {
		b = be.AppendUint16(be.AppendUint16(b, etherVLAN), uint16(p.Priority)<<13|p.VLAN&0xfff)
	}
	pad := padFor(len(p.Payload))
	udpLength := uint16(udpSize + p.Opcode.traits().headerSize() + len(p.Payload) + pad + icrcSize)
	ip := len(b) + 2
	if p.DstIP.Is6() {
		b = p.appendIPv6(be.AppendUint16(b, etherIPv6), udpLength)
	} else {
		b = p.appendIPv4(be.AppendUint16(b, etherIPv4), udpLength)
	}
	b = be.AppendUint16(be.AppendUint16(b, p.SrcPort), UDPPort)
	b = append(be.AppendUint16(b, udpLength), 0, 0)
	b = append(p.appendHeaders(b, pad), p.Payload...)
	var trailer [3 + icrcSize]byte
	b = append(b, trailer[:pad+icrcSize]...)
	setICRC(b[ip:])
	return b
}

func (p *Packet) appendIPv4(b []byte, udpLength uint16) []byte {
	src, dst := p.SrcIP.As16(), p.DstIP.As16()
	b = be.AppendUint16(append(b, 0x45, p.TrafficClass), ipv4Size+udpLength)
	b = append(be.AppendUint16(b, p.ID), bit(!p.MayFragment, 6), 0, p.TTL, protocolUDP, 0, 0)
	b = append(append(b, src[12:]...), dst[12:]...)
	header := b[len(b)-ipv4Size:]
	be.PutUint16(header[10:], checksum(header))
	return b
}

func (p *Packet) appendIPv6(b []byte, udpLength uint16) []byte {
	src, dst := p.SrcIP.As16(), p.DstIP.As16()
	b = be.AppendUint32(b, 6<<28|uint32(p.TrafficClass)<<20|p.FlowLabel&0xfffff)
	b = append(be.AppendUint16(b, udpLength), protocolUDP, p.TTL)
	return append(append(b, src[:]...), dst[:]...)
}

// findIP returns the IP packet of a frame, if it is for RoCEv2 and has room for a BTH and an ICRC.
func findIP(frame []byte) ([]byte, error) {
	start := ethernetSize
	if len(frame) >= start && be.Uint16(frame[12:]) == etherVLAN {
		start += 4
	}
	if len(frame) < start {
		return nil, ErrMalformed
	}
	ip := frame[start:]
	var header, size int
	switch be.Uint16(frame[start-2:]) {
	case etherIPv4:
		if len(ip) < ipv4Size || ip[0]>>4 != 4 {
			return nil, ErrMalformed
		}
		// RoCEv2 allows neither options nor fragments.
		if ip[0] != 0x45 || be.Uint16(ip[6:])&0x3fff != 0 || ip[9] != protocolUDP {
			return nil, ErrNotRoCE
		}
		header, size = ipv4Size, int(be.Uint16(ip[2:]))
	case etherIPv6:
		if len(ip) < ipv6Size || ip[0]>>4 != 6 {
			return nil, ErrMalformed
		}
		if ip[6] != protocolUDP {
			return nil, ErrNotRoCE
		}
		header, size = ipv6Size, ipv6Size+int(be.Uint16(ip[4:]))
	case etherRoCEv1:
		return nil, ErrVersion
	default:
		return nil, ErrNotRoCE
	}
	udp := ip[header:]
	switch {
	case len(udp) < udpSize:
		return nil, ErrMalformed
	case be.Uint16(udp[2:]) != UDPPort:
		return nil, ErrNotRoCE
	case size > len(ip), size < header+udpSize+bthSize+icrcSize, int(be.Uint16(udp[4:])) != size-header:
		return nil, ErrMalformed
	}
	return ip[:size], nil
}

func checksum(header []byte) uint16 {
	var sum uint32
	for i := 0; i < len(header); i += 2 {
		sum += uint32(be.Uint16(header[i:]))
	}
	sum = sum&0xffff + sum>>16
	return ^uint16(sum + sum>>16)
}
