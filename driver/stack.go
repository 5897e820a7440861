package driver

import (
	"bytes"
	"math/rand/v2"
	"net"
	"net/netip"
	"slices"
	"sync"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/layers"

	"github.com/sluice-rdma/sluice/host/verbs"
)

// Link is an Ethernet port with the clock that its traffic runs on, as in package soft.
// A *cosim.Port is one, and so is a *soft.SocketLink.
type Link interface {
	verbs.Clock
	// Attach starts delivery, and is called once. A frame is valid only during the call.
	Attach(receive func(frame []byte), fail func(error))
	// Send queues a copy of frame. It neither calls back nor waits for the peer.
	Send(frame []byte) error
}

const firstEphemeralPort = 49152

// stack is as much of ARP and UDP as it takes to ask boards on a Link.
type stack struct {
	link    Link
	address netip.Prefix
	mac     net.HardwareAddr
	vlan    uint16
	udpPort layers.UDPPort

	mu        sync.Mutex
	deliver   func([]byte) // nil once closed
	neighbors map[netip.Addr]net.HardwareAddr
	held      []byte // the datagram that waits for ARP
	heldFor   netip.AddrPort

	parser   *gopacket.DecodingLayerParser
	decoded  []gopacket.LayerType
	ethernet layers.Ethernet
	tag      layers.Dot1Q
	arp      layers.ARP
	ip       layers.IPv4
	udp      layers.UDP
}

func newStack(c Config, deliver func([]byte)) (*stack, error) {
	if !c.Address.IsValid() || !c.Address.Addr().Is4() || c.MAC != nil && len(c.MAC) != 6 || c.VLAN > maxVLAN {
		return nil, invalid("a link needs an IPv4 address, a MAC address of 6 bytes and a VLAN up to %d, not %v, %v and %d",
			maxVLAN, c.Address, c.MAC, c.VLAN)
	}
	s := &stack{
		link: c.Link, address: c.Address, mac: slices.Clone(c.MAC), vlan: c.VLAN, deliver: deliver,
		udpPort:   layers.UDPPort(firstEphemeralPort + rand.N(1<<16-firstEphemeralPort)),
		neighbors: map[netip.Addr]net.HardwareAddr{everyone.Addr(): layers.EthernetBroadcast},
	}
	if s.mac == nil {
		s.mac = append(net.HardwareAddr{2, 0}, c.Address.Addr().AsSlice()...)
	}
	s.parser = gopacket.NewDecodingLayerParser(layers.LayerTypeEthernet, &s.ethernet, &s.tag, &s.arp, &s.ip, &s.udp)
	s.parser.IgnoreUnsupported = true
	s.link.Attach(s.receive, func(error) {}) // the link's Wait fails too
	return s, nil
}

func (s *stack) send(datagram []byte, to destination) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.neighbors[to.addr.Addr()] != nil {
		s.held = nil
		return s.sendUDP(datagram, to.addr)
	}
	s.held, s.heldFor = datagram, to.addr
	return s.sendFrame(layers.EthernetBroadcast, layers.EthernetTypeARP, &layers.ARP{
		AddrType: layers.LinkTypeEthernet, Protocol: layers.EthernetTypeIPv4, Operation: layers.ARPRequest,
		SourceHwAddress: s.mac, SourceProtAddress: s.address.Addr().AsSlice(),
		DstHwAddress: make([]byte, 6), DstProtAddress: to.addr.Addr().AsSlice(),
	})
}

func (s *stack) sendUDP(datagram []byte, to netip.AddrPort) error {
	ip := &layers.IPv4{
		Version: 4, TTL: 64, Flags: layers.IPv4DontFragment, Protocol: layers.IPProtocolUDP,
		SrcIP: s.address.Addr().AsSlice(), DstIP: to.Addr().AsSlice(),
	}
	udp := &layers.UDP{SrcPort: s.udpPort, DstPort: layers.UDPPort(to.Port())}
	if err := udp.SetNetworkLayerForChecksum(ip); err != nil {
		return err
	}
	return s.sendFrame(s.neighbors[to.Addr()], layers.EthernetTypeIPv4, ip, udp, gopacket.Payload(datagram))
}

func (s *stack) sendFrame(to net.HardwareAddr, kind layers.EthernetType, body ...gopacket.SerializableLayer) error {
	ethernet := &layers.Ethernet{SrcMAC: s.mac, DstMAC: to, EthernetType: kind}
	headers := []gopacket.SerializableLayer{ethernet}
	if s.vlan != 0 {
		ethernet.EthernetType = layers.EthernetTypeDot1Q
		headers = append(headers, &layers.Dot1Q{VLANIdentifier: s.vlan, Type: kind})
	}
	frame, options := gopacket.NewSerializeBuffer(), gopacket.SerializeOptions{FixLengths: true, ComputeChecksums: true}
	if err := gopacket.SerializeLayers(frame, options, append(headers, body...)...); err != nil {
		return err
	}
	return s.link.Send(frame.Bytes())
}

func (s *stack) receive(frame []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tag.VLANIdentifier = 0
	if s.deliver == nil || !bytes.HasPrefix(frame, s.mac) || s.parser.DecodeLayers(frame, &s.decoded) != nil ||
		len(s.decoded) == 0 || s.tag.VLANIdentifier != s.vlan {
		return
	}
	switch s.decoded[len(s.decoded)-1] {
	case layers.LayerTypeUDP:
		if s.udp.DstPort == s.udpPort {
			s.deliver(s.udp.Payload)
		}
	case layers.LayerTypeARP:
		sender, _ := netip.AddrFromSlice(s.arp.SourceProtAddress)
		if s.held != nil && sender == s.heldFor.Addr() && len(s.arp.SourceHwAddress) == 6 {
			s.neighbors[sender] = slices.Clone(s.arp.SourceHwAddress)
			_ = s.sendUDP(s.held, s.heldFor) // as good as lost, so it is repeated
			s.held = nil
		}
	}
}

func (s *stack) ports(netip.Addr) ([]port, error) {
	return []port{{name: "link", subnets: []netip.Prefix{s.address}, vlan: s.vlan}}, nil
}

func (s *stack) close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.deliver = nil
	return nil
}
