package decode

import (
	"errors"
	"fmt"
	"hash/crc32"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/layers"

	"github.com/sluice-rdma/sluice/host/roce"
)

const (
	bthSize  = 12
	icrcSize = 4
	ecnMark  = 3
)

func (d *decoder) version2(g datagram) {
	allowed := g.header == ipv6Size && g.bytes[0]>>4 == 6 || g.header == ipv4Size && !g.fragmented
	if !d.transport(2, g, udpSize) {
		return
	}
	if !allowed {
		d.malformed("RoCEv2 allows no IP options or fragments")
		return
	}
	if d.isWhole(g) {
		d.checkVersion2(g.bytes[:g.size])
	}
}

func (d *decoder) checkVersion2(ip []byte) {
	kind := layers.EthernetTypeIPv4
	if ip[0]>>4 == 6 {
		kind = layers.EthernetTypeIPv6
	}
	// Package roce takes an Ethernet frame, which not every link type has.
	d.scratch = append(be.AppendUint16(append(d.scratch[:0], make([]byte, ethernetSize-2)...), uint16(kind)), ip...)
	var p roce.Packet
	err := p.Parse(d.scratch)
	if errors.Is(err, roce.ErrChecksum) {
		d.say(" [WRONG IP CHECKSUM]")
	}
	if err != nil {
		err = roce.CheckICRC(d.scratch)
	}
	if err == nil || errors.Is(err, roce.ErrICRC) {
		d.verdict(err == nil)
	} else {
		d.malformed("its lengths disagree")
	}
}

// variantGRH marks the bits of a GRH and a BTH that the ICRC reads as ones.
var variantGRH = []byte{0x0f, 0xff, 0xff, 0xff, 7: 0xff, ipv6Size + 4: 0xff}

func (d *decoder) version1(b []byte) {
	const localRouteHeader = "\xff\xff\xff\xff\xff\xff\xff\xff"
	d.Version1++
	g := datagram{}
	if len(b) >= ipv6Size {
		g = d.ipv6Header(b)
	}
	if d.transport(1, g, 0) && d.isWhole(g) {
		end := g.size - icrcSize
		d.scratch = append(append(d.scratch[:0], localRouteHeader...), b[:end]...)
		for i, mask := range variantGRH {
			d.scratch[len(localRouteHeader)+i] |= mask
		}
		d.verdict(crc32.ChecksumIEEE(d.scratch) == le.Uint32(b[end:]))
	}
	d.say(" [WRONG VERSION: this is RoCE v1. Set the sender to RoCE v2]")
}

// isWhole reports whether the capture holds the packet's ICRC, and says so if not.
func (d *decoder) isWhole(g datagram) bool {
	switch {
	case len(g.bytes) >= g.size:
		return true
	case d.snapped:
		d.Unchecked++
		d.say(" [ICRC not checked: not captured]")
	default:
		d.malformed("the frame is shorter than its headers say")
	}
	return false
}

func (d *decoder) verdict(ok bool) {
	if d.packet.ICRCOK = &ok; !ok {
		d.WrongICRC++
		d.say(" [WRONG ICRC]")
	}
}

func (d *decoder) malformed(why string) {
	d.Malformed++
	d.say(" [MALFORMED: %s]", why)
}

// transport describes what follows the first skip bytes of the payload. It reports whether that has
// the shape of a RoCE packet.
func (d *decoder) transport(version int, g datagram, skip int) bool {
	d.RoCE++
	b := g.payload()[skip:]
	if len(b) < bthSize {
		d.Headless++
		d.say("RoCE")
		d.endsEarly()
		return false
	}
	opcode, p := roce.Opcode(b[0]), &d.packet
	p.Version, p.Opcode, p.Name = version, b[0], opcode.String()
	p.QP, p.PSN = be.Uint32(b[4:])&roce.PSNMask, be.Uint32(b[8:])&roce.PSNMask
	d.say("%s, QP %#x, PSN %d", p.Name, p.QP, p.PSN)

	// Zeros stand in for what was not captured. None of them is shown.
	d.scratch = append(append(d.scratch[:0], b...), make([]byte, g.size-g.header-skip-len(b))...)
	var t roce.Transport
	if t.DecodeFromBytes(d.scratch, gopacket.NilDecodeFeedback) != nil {
		d.malformed("its length does not suit its opcode")
		return false
	}
	if captured := len(b) - len(t.LayerContents()); captured >= 0 {
		d.operation(&t, min(captured, len(t.Payload)))
	}
	if t.AckReq {
		d.say(" [asks for an ACK]")
	}
	if g.class&ecnMark == ecnMark {
		d.say(" [congestion mark]")
	}
	if p.Resent = isRequest(opcode) && d.flows.goesBack(flow{p.Src, p.Dst, p.QP}, p.PSN); p.Resent {
		d.Resent++
		d.say(" [resent]")
	}
	return true
}

func isRequest(o roce.Opcode) bool {
	return o <= roce.ReadRequest || o == roce.CompareSwap || o == roce.FetchAdd
}

// operation describes the extended headers and the payload, of which only some bytes may be captured.
func (d *decoder) operation(t *roce.Transport, captured int) {
	size := count(len(t.Payload), "byte")
	switch op := t.Opcode.Operation(); {
	case t.Opcode == roce.CNP:
		d.say(": congestion, slow down")
	case !t.Opcode.IsKnown():
		d.say(": %s after the BTH", size)
	case t.Opcode == roce.UD|roce.SendOnly && t.DestQP == roce.CMQP:
		d.management(t, captured)
	case t.Opcode.Service() == roce.UD && t.Opcode.IsFirst():
		d.say(": %s from QP %#x, Q_Key %#x", size, t.DETH.SrcQP, t.DETH.QKey)
	case t.Opcode <= roce.SendOnlyImm:
		d.send(t, captured)
	case op == roce.WriteOnly && len(t.Payload) == 0 && t.RETH.Length == 0:
		d.say(": empty")
	case t.Opcode.IsFirst() && roce.WriteFirst <= op && op <= roce.WriteOnlyImm:
		if int64(t.RETH.Length) != int64(len(t.Payload)) {
			size = fmt.Sprintf("%d of %d bytes", len(t.Payload), t.RETH.Length)
		}
		d.say(": %s to %#x, rkey %#x", size, t.RETH.Address, t.RETH.RKey)
	case t.Opcode == roce.ReadRequest:
		d.say(": %s from %#x, rkey %#x", count(t.RETH.Length, "byte"), t.RETH.Address, t.RETH.RKey)
	case t.Opcode == roce.ReadResponseFirst, t.Opcode == roce.ReadResponseLast, t.Opcode == roce.ReadResponseOnly:
		d.acknowledge(t.AETH)
		d.say(", %s", size)
	case t.Opcode == roce.Acknowledge:
		d.acknowledge(t.AETH)
	case t.Opcode == roce.AtomicAcknowledge:
		d.acknowledge(t.AETH)
		d.say(", the value was %#x", t.AtomicAck)
	case t.Opcode == roce.CompareSwap:
		a := t.AtomicETH
		d.say(": replace %#x with %#x at %#x, rkey %#x", a.Compare, a.SwapOrAdd, a.Address, a.RKey)
	case t.Opcode == roce.FetchAdd:
		d.say(": add %d at %#x, rkey %#x", t.AtomicETH.SwapOrAdd, t.AtomicETH.Address, t.AtomicETH.RKey)
	default:
		d.say(": %s", size)
	}
	if t.Opcode.HasImmediate() {
		d.say(", immediate %#x", t.Immediate)
	}
}

func (d *decoder) acknowledge(a roce.AETH) {
	d.say(": %v, MSN %d", a.Syndrome, a.MSN)
	if !a.Syndrome.IsACK() {
		d.NAKs++
	}
	switch {
	case a.Syndrome.IsRNR():
		d.say(": no receive was posted")
	case a.Syndrome == roce.NAKSequence:
		d.say(": this PSN did not arrive, so resend from it")
	case a.Syndrome == roce.NAKAccess:
		d.say(": the rkey does not allow that address, length or operation")
	case a.Syndrome == roce.NAKInvalidRequest:
		d.say(": a wrong length or order of packets, a misaligned atomic, or no read depth")
	case a.Syndrome == roce.NAKOperation:
		d.say(": the responder failed, such as in writing to a receive buffer")
	}
}
