package roce

import "encoding/binary"

const (
	bthSize  = 12
	icrcSize = 4
)

var be = binary.BigEndian

// BTH is the base transport header. Its pad count follows from the payload's length.
type BTH struct {
	Opcode     Opcode
	Solicited  bool
	MigReq     bool
	Version    uint8
	PKey       uint16
	FECN, BECN bool
	DestQP     uint32
	AckReq     bool
	PSN        uint32

	reserved [2]uint8 // NICs set some of these bits, and the ICRC covers them
}

// RETH is the RDMA extended transport header.
type RETH struct {
	Address uint64
	RKey    uint32
	Length  uint32 // of the whole message
}

// AETH is the ACK extended transport header.
type AETH struct {
	Syndrome Syndrome
	MSN      uint32
}

// DETH is the datagram extended transport header.
type DETH struct {
	QKey  uint32
	SrcQP uint32
}

// AtomicETH is the atomic extended transport header.
type AtomicETH struct {
	Address   uint64
	RKey      uint32
	SwapOrAdd uint64
	Compare   uint64
}

// Transport is the payload of a RoCEv2 UDP datagram. Only the extended headers that the opcode
// calls for are encoded, and the others decode as zero. All that follows the BTH of an unknown
// opcode is payload.
type Transport struct {
	BTH
	DETH      DETH
	RETH      RETH
	AtomicETH AtomicETH
	AETH      AETH
	AtomicAck uint64 // the AtomicAckETH: the value before the operation
	Immediate uint32 // the ImmDt, read as big-endian
	Payload   []byte // without the pad
	ICRC      uint32

	contents []byte
}

func (t traits) headerSize() int {
	size := bthSize
	for i, n := range [...]int{8, 16, 28, 4, 8, 4} { // hasDETH to hasImm
		size += n * int(t>>i&1)
	}
	return size
}

func (t *Transport) decode(b []byte) error {
	if len(b) < bthSize {
		return ErrMalformed
	}
	has := Opcode(b[0]).traits()
	start, end := has.headerSize(), len(b)-icrcSize-int(b[1]>>4&3)
	if end < start || len(b)%4 != 0 {
		return ErrMalformed
	}
	*t = Transport{
		BTH: BTH{
			Opcode:    Opcode(b[0]),
			Solicited: b[1]&0x80 != 0,
			MigReq:    b[1]&0x40 != 0,
			Version:   b[1] & 0x0f,
			PKey:      be.Uint16(b[2:]),
			FECN:      b[4]&0x80 != 0,
			BECN:      b[4]&0x40 != 0,
			DestQP:    be.Uint32(b[4:]) & PSNMask,
			AckReq:    b[8]&0x80 != 0,
			PSN:       be.Uint32(b[8:]) & PSNMask,
			reserved:  [2]uint8{b[4] & 0x3f, b[8] & 0x7f},
		},
		Payload:  b[start:end:end],
		ICRC:     binary.LittleEndian.Uint32(b[len(b)-icrcSize:]),
		contents: b[:start],
	}
	b = b[bthSize:]
	if has&hasDETH != 0 {
		t.DETH, b = DETH{be.Uint32(b), be.Uint32(b[4:]) & PSNMask}, b[8:]
	}
	if has&hasRETH != 0 {
		t.RETH, b = RETH{be.Uint64(b), be.Uint32(b[8:]), be.Uint32(b[12:])}, b[16:]
	}
	if has&hasAtomicETH != 0 {
		t.AtomicETH = AtomicETH{be.Uint64(b), be.Uint32(b[8:]), be.Uint64(b[12:]), be.Uint64(b[20:])}
	}
	if has&hasAETH != 0 {
		t.AETH, b = AETH{Syndrome(b[0]), be.Uint32(b) & PSNMask}, b[4:]
	}
	if has&hasAtomicAck != 0 {
		t.AtomicAck = be.Uint64(b)
	}
	if has&hasImm != 0 {
		t.Immediate = be.Uint32(b)
	}
	return nil
}

func (t *Transport) appendHeaders(b []byte, pad int) []byte {
	b = append(b, byte(t.Opcode), bit(t.Solicited, 7)|bit(t.MigReq, 6)|byte(pad)<<4|t.Version&0x0f)
	b = be.AppendUint16(b, t.PKey)
	b = append8And24(b, bit(t.FECN, 7)|bit(t.BECN, 6)|t.reserved[0], t.DestQP)
	b = append8And24(b, bit(t.AckReq, 7)|t.reserved[1], t.PSN)
	has := t.Opcode.traits()
	if has&hasDETH != 0 {
		b = append8And24(be.AppendUint32(b, t.DETH.QKey), 0, t.DETH.SrcQP)
	}
	if has&hasRETH != 0 {
		b = be.AppendUint64(b, t.RETH.Address)
		b = be.AppendUint32(be.AppendUint32(b, t.RETH.RKey), t.RETH.Length)
	}
	if has&hasAtomicETH != 0 {
		b = be.AppendUint32(be.AppendUint64(b, t.AtomicETH.Address), t.AtomicETH.RKey)
		b = be.AppendUint64(be.AppendUint64(b, t.AtomicETH.SwapOrAdd), t.AtomicETH.Compare)
	}
	if has&hasAETH != 0 {
		b = append8And24(b, byte(t.AETH.Syndrome), t.AETH.MSN)
	}
	if has&hasAtomicAck != 0 {
		b = be.AppendUint64(b, t.AtomicAck)
	}
	if has&hasImm != 0 {
		b = be.AppendUint32(b, t.Immediate)
	}
	return b
}

func append8And24(b []byte, high uint8, low uint32) []byte {
	return be.AppendUint32(b, uint32(high)<<24|low&PSNMask)
}

func bit(set bool, position int) byte {
	if set {
		return 1 << position
	}
	return 0
}

func padFor(payloadSize int) int { return -payloadSize & 3 }
