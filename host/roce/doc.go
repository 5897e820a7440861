// Package roce reads and writes RoCEv2 packets and the messages of the InfiniBand connection
// manager (CM).
//
// [Packet] is a whole Ethernet frame. It parses and builds without allocating:
//
//	p := route.Packet(roce.WriteOnly, qp, psn)
//	p.RETH = roce.RETH{Address: address, RKey: rkey, Length: uint32(len(data))}
//	p.Payload = data
//	frame = p.Append(frame[:0])
//
// [Transport] and [MAD] are gopacket layers. The opcode decides which extended headers follow the
// BTH, so they are fields of one layer, as TCP's options are. Importing this package makes gopacket
// decode UDP port 4791 as a Transport.
//
// Nothing here blocks or shares state. A decoded payload points into the bytes that it came from.
package roce

import "errors"

// Constants of the wire format.
const (
	UDPPort     = 4791      // the destination port of every packet
	DefaultPKey = 0xffff    // the default partition, with full membership
	PSNMask     = 1<<24 - 1 // PSNs, MSNs and QP numbers have 24 bits
)

// Why bytes could not be decoded.
var (
	ErrNotRoCE   = errors.New("not a RoCE packet")
	ErrVersion   = errors.New("a RoCE v1 packet: set the sender to RoCE v2")
	ErrMalformed = errors.New("truncated or malformed RoCE packet")
	ErrChecksum  = errors.New("wrong IPv4 header checksum")
	ErrICRC      = errors.New("wrong ICRC")
	ErrNotCM     = errors.New("not a known CM message")
)
