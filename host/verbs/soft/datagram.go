package soft

import (
	"encoding/binary"
	"hash/crc32"
	"net/netip"
	"sync"

	"github.com/gopacket/gopacket"

	"github.com/sluice-rdma/sluice/host/roce"
)

// The ICRC covers the IP ID, which a UDP socket does not show. We take it for 0, as Sluice sends it.
// If the ICRC then fails, we ask whether some other ID would explain that, which spends 16 of its
// 32 bits.

const (
	lrhSize  = 8
	ipSize   = 20
	udpSize  = 8
	icrcSize = 4
	idOffset = lrhSize + 4
	// covered is what the ICRC covers ahead of a datagram, and headroom the space for that.
	covered  = lrhSize + ipSize + udpSize
	headroom = 64

	// A peer that counts its IDs never sends 0 twice in a row.
	zeroIDsToTrust = 2
)

// coveredHeaders has the fields that never vary or that the ICRC reads as ones. DF is set.
var coveredHeaders = [covered]byte{
	0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff,
	0x45, 0xff, 0, 0, 0, 0, 0x40, 0, 0xff, 17, 0xff, 0xff, 0, 0, 0, 0, 0, 0, 0, 0,
	0, 0, roce.UDPPort >> 8, roce.UDPPort & 0xff, 0, 0, 0xff, 0xff,
}

// receiveDatagram takes a buffer that has headroom before the datagram.
func (p *Provider) receiveDatagram(buffer []byte, from netip.AddrPort, to netip.Addr, tos uint8) {
	p.counters.Received++
	in, dropped, datagram := &p.in, &p.counters.Dropped, buffer[headroom:]
	if len(datagram) == datagramRoom || in.DecodeFromBytes(datagram, gopacket.NilDecodeFeedback) != nil {
		dropped.Malformed++
		return
	}
	in.Route = roce.Route{SrcIP: from.Addr(), DstIP: to, SrcPort: from.Port(), TrafficClass: tos}
	switch {
	case !p.checkICRC(buffer[headroom-covered:], in):
		dropped.BadICRC++
	case in.Version != 0:
		dropped.WrongVersion++
	default:
		p.dispatch(in)
	}
}

func (p *Provider) checkICRC(b []byte, in *roce.Packet) bool {
	difference, q := icrcDifference(b, &in.Route), p.qpByNum[in.DestQP]
	zeroIDs := new(int)
	if q != nil && q.route.DstIP == in.SrcIP {
		zeroIDs = &q.zeroIDs
	}
	switch {
	case difference == 0:
		*zeroIDs = min(*zeroIDs+1, zeroIDsToTrust)
	case *zeroIDs < zeroIDsToTrust && multiply(difference, rewinds()[len(b)-icrcSize-idOffset]) < 1<<16:
		*zeroIDs = 0
		p.counters.PartlyChecked++
	default:
		return false
	}
	return true
}

// icrcDifference writes the headers ahead of a datagram, and returns how its ICRC differs from that
// of an IP ID of 0.
func icrcDifference(b []byte, route *roce.Route) uint32 {
	*(*[covered]byte)(b) = coveredHeaders
	ip, udp, bth, end := b[lrhSize:], b[lrhSize+ipSize:], b[covered:], len(b)-icrcSize
	be.PutUint16(ip[2:], uint16(len(ip)))
	*(*[4]byte)(ip[12:]), *(*[4]byte)(ip[16:]) = route.SrcIP.As4(), route.DstIP.As4()
	be.PutUint16(udp, route.SrcPort)
	be.PutUint16(udp[4:], uint16(len(udp)))
	bth[4] = 0xff
	return crc32.ChecksumIEEE(b[:end]) ^ binary.LittleEndian.Uint32(b[end:])
}

// rewinds holds x^(-8n) at n: the factor that takes the CRC register back over n bytes of zeros.
var rewinds = sync.OnceValue(func() []uint32 {
	table, power := make([]uint32, covered+datagramRoom), uint32(1<<31)
	for n := range table {
		table[n] = power
		for range 8 {
			top := power >> 31
			power = (power^top*crc32.IEEE)<<1 | top
		}
	}
	return table
})

// multiply multiplies modulo the CRC's polynomial. Bit 31 is x^0.
func multiply(a, b uint32) (product uint32) {
	for ; a != 0; a <<= 1 {
		product ^= a >> 31 * b
		b = b>>1 ^ b&1*crc32.IEEE
	}
	return product
}
