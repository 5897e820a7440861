package roce

import "net/netip"

// TCPServiceID is the service ID of port 0 in the TCP port space. Add the port to it.
const TCPServiceID = 0x0000000001060000

const ipHeaderSize = 36

// IPHeader is what rdma_cm puts at the start of a REQ's private data.
type IPHeader struct {
	Src netip.AddrPort
	Dst netip.Addr
}

// SetIPHeader fills the private data with h, then as much of data as fits: 56 bytes.
func (m *REQ) SetIPHeader(h IPHeader, data []byte) {
	b := m.PrivateData[:]
	clear(b)
	b[1] = 6 << 4
	if h.Dst.Is4() {
		b[1] = 4 << 4
	}
	be.PutUint16(b[2:], h.Src.Port())
	for i, addr := range []netip.Addr{h.Src.Addr(), h.Dst} {
		raw := addr.AsSlice() // IPv4 follows 12 zeros here, unlike in a GID
		copy(b[20+16*i-len(raw):], raw)
	}
	copy(b[ipHeaderSize:], data)
}

// IPHeader splits the private data into the header and the application's 56 bytes, which point
// into m. It returns ErrMalformed for an unknown version of the header or of IP.
func (m *REQ) IPHeader() (IPHeader, []byte, error) {
	b := m.PrivateData[:]
	var size int
	switch {
	case b[0] == 0 && b[1]>>4 == 4:
		size = 4
	case b[0] == 0 && b[1]>>4 == 6:
		size = 16
	default:
		return IPHeader{}, nil, ErrMalformed
	}
	src, _ := netip.AddrFromSlice(b[20-size : 20])
	dst, _ := netip.AddrFromSlice(b[36-size : 36])
	return IPHeader{netip.AddrPortFrom(src, be.Uint16(b[2:])), dst}, b[ipHeaderSize:], nil
}
