package soft

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"net/netip"

	"github.com/sluice-rdma/sluice/host/verbs"
)

const (
	arpRequest = 1
	arpReply   = 2
	arpSize    = 20 // from the sender's MAC address on
)

var (
	be           = binary.BigEndian
	broadcastMAC = [6]byte{0xff, 0xff, 0xff, 0xff, 0xff, 0xff}
	vlanType     = []byte{0x81, 0}
	// The EtherType, "IPv4 over Ethernet" and the high byte of the operation.
	arpPreamble = []byte{0x08, 0x06, 0, 1, 0x08, 0, 6, 4, 0}
)

func (p *Provider) sendARP(operation byte, mac [6]byte, ip netip.Addr) {
	b := append(append(p.out[:0], mac[:]...), p.mac[:]...)
	if p.config.VLAN != 0 {
		b = be.AppendUint16(append(b, vlanType...), p.config.VLAN)
	}
	if operation == arpRequest {
		mac = [6]byte{}
	}
	sender, target := p.config.IP.As4(), ip.As4()
	b = append(append(b, arpPreamble...), operation)
	b = append(append(b, p.mac[:]...), sender[:]...)
	p.sendFrame(append(append(b, mac[:]...), target[:]...))
}

// receiveARP takes any frame that has a whole Ethernet header and is not RoCE.
func (p *Provider) receiveARP(frame []byte) {
	dst, b, vlan := [6]byte(frame), frame[12:], uint16(0)
	if bytes.HasPrefix(b, vlanType) {
		vlan, b = be.Uint16(b[2:])&0xfff, b[4:]
	}
	b, isARP := bytes.CutPrefix(b, arpPreamble)
	if isARP && len(b) < 1+arpSize {
		p.counters.Dropped.Malformed++
		return
	}
	if !isARP || vlan != p.config.VLAN || dst != p.mac && dst != broadcastMAC ||
		netip.AddrFrom4([4]byte(b[17:])) != p.config.IP {
		p.counters.Dropped.Foreign++
		return
	}
	mac, ip := [6]byte(b[1:]), netip.AddrFrom4([4]byte(b[7:]))
	if b[0] == arpRequest {
		p.sendARP(arpReply, mac, ip)
	}
	// Nothing is cached: each connection asks afresh, so a replaced peer is found.
	for _, q := range p.qps {
		if q.state == resolving && q.route.DstIP == ip {
			q.resolved(mac)
		}
	}
	for _, to := range p.unresolved {
		if to.ip == ip {
			to.resolved(mac)
		}
	}
}

func noARP(peer netip.Addr) error {
	return fmt.Errorf("%w to ARP for %v: check the address, the VLAN and the link", verbs.ErrUnreachable, peer)
}
