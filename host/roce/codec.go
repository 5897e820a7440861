package roce

import "net/netip"

// codec moves a CM message's fields in either direction, so that each layout is written once.
// Decoding clears the bits that it reads. What remains, such as the reserved bits that NICs set,
// stays with the message, and encoding starts from it.
type codec struct {
	data     []byte
	encoding bool
}

// number moves a big-endian field of width bits that starts skip bits into the byte at offset.
func number[T ~uint8 | ~uint16 | ~uint32 | ~uint64](c codec, v *T, offset, skip, width int) {
	window, shift, mask := c.data[offset:], 64-skip-width, ^uint64(0)>>(64-width)
	word := be.Uint64(window)
	rest := word &^ (mask << shift)
	if c.encoding {
		rest |= uint64(*v) & mask << shift
	} else {
		*v = T(word >> shift & mask)
	}
	be.PutUint64(window, rest)
}

func (c codec) flag(v *bool, offset, skip int) {
	n := bit(*v, 0)
	number(c, &n, offset, skip, 1)
	if !c.encoding {
		*v = n != 0
	}
}

func (c codec) bytes(v []byte, offset int) {
	if c.encoding {
		copy(c.data[offset:], v)
		return
	}
	copy(v, c.data[offset:])
	clear(c.data[offset:][:len(v)])
}

// gid moves an address, which for IPv4 has the IPv4-mapped form.
func (c codec) gid(v *netip.Addr, offset int) {
	raw := v.As16()
	c.bytes(raw[:], offset)
	if !c.encoding {
		*v = netip.AddrFrom16(raw).Unmap()
	}
}

func (c codec) ids(local, remote *uint32) {
	number(c, local, 0, 0, 32)
	number(c, remote, 4, 0, 32)
}
