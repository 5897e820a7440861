package roce

// Where CM messages go.
const (
	CMQP   = 1
	CMQKey = 0x80010000
)

const (
	madHeaderSize = 24
	madDataSize   = 232
	madSize       = madHeaderSize + madDataSize

	madBaseVersion = 1
	cmClass        = 7
	cmClassVersion = 2
	methodSend     = 3
)

// Attributes of the CM class.
const (
	attributeREQ = 0x10 + iota
	attributeMRA
	attributeREJ
	attributeREP
	attributeRTU
	attributeDREQ
	attributeDREP
)

// MAD is a management datagram: the payload of a packet for QP 1.
type MAD struct {
	BaseVersion       uint8
	Class             uint8
	ClassVersion      uint8
	Method            uint8
	Status            uint16
	ClassSpecific     uint16
	TransactionID     uint64
	Attribute         uint16
	AttributeModifier uint32
	Data              [madDataSize]byte

	contents []byte
}

// NewMAD returns the MAD that carries a CM message.
func NewMAD(transactionID uint64, message Message) *MAD {
	attribute, spare := message.describe()
	m := &MAD{
		BaseVersion: madBaseVersion, Class: cmClass, ClassVersion: cmClassVersion, Method: methodSend,
		TransactionID: transactionID, Attribute: attribute, Data: *spare,
	}
	message.fields(codec{data: m.Data[:], encoding: true})
	return m
}

// Append appends the MAD's 256 bytes to b.
func (m *MAD) Append(b []byte) []byte {
	b = append(b, m.BaseVersion, m.Class, m.ClassVersion, m.Method)
	b = be.AppendUint16(be.AppendUint16(b, m.Status), m.ClassSpecific)
	b = be.AppendUint16(be.AppendUint64(b, m.TransactionID), m.Attribute)
	b = be.AppendUint32(append(b, 0, 0), m.AttributeModifier)
	return append(b, m.Data[:]...)
}

func (m *MAD) decode(b []byte) error {
	if len(b) < madSize {
		return ErrMalformed
	}
	*m = MAD{
		BaseVersion: b[0], Class: b[1], ClassVersion: b[2], Method: b[3],
		Status: be.Uint16(b[4:]), ClassSpecific: be.Uint16(b[6:]), TransactionID: be.Uint64(b[8:]),
		Attribute: be.Uint16(b[16:]), AttributeModifier: be.Uint32(b[20:]),
		Data: [madDataSize]byte(b[madHeaderSize:]), contents: b[:madSize],
	}
	return nil
}

// Decode fills message without allocating, or returns ErrNotCM if m holds something else.
func (m *MAD) Decode(message Message) error {
	attribute, spare := message.describe()
	if m.BaseVersion != madBaseVersion || m.Class != cmClass || m.ClassVersion != cmClassVersion ||
		m.Method != methodSend || m.Attribute != attribute {
		return ErrNotCM
	}
	*spare = m.Data
	message.fields(codec{data: spare[:]})
	return nil
}

// Message returns the CM message in m, or ErrNotCM.
func (m *MAD) Message() (Message, error) {
	var message Message
	switch m.Attribute {
	case attributeREQ:
		message = new(REQ)
	case attributeMRA:
		message = new(MRA)
	case attributeREJ:
		message = new(REJ)
	case attributeREP:
		message = new(REP)
	case attributeRTU:
		message = new(RTU)
	case attributeDREQ:
		message = new(DREQ)
	case attributeDREP:
		message = new(DREP)
	default:
		return nil, ErrNotCM
	}
	if err := m.Decode(message); err != nil {
		return nil, err
	}
	return message, nil
}

// CMPacket returns a packet on this route that carries a CM message.
func (r Route) CMPacket(transactionID uint64, message Message) Packet {
	p := r.Packet(UD|SendOnly, CMQP, 0)
	p.DETH = DETH{QKey: CMQKey, SrcQP: CMQP}
	p.Payload = NewMAD(transactionID, message).Append(make([]byte, 0, madSize))
	return p
}

// CMMessage returns the CM message that t carries, or ErrNotCM.
func (t *Transport) CMMessage() (transactionID uint64, message Message, err error) {
	var m MAD
	if !t.carriesMAD() || t.DETH.QKey != CMQKey || m.decode(t.Payload) != nil {
		return 0, nil, ErrNotCM
	}
	message, err = m.Message()
	return m.TransactionID, message, err
}

func (t *Transport) carriesMAD() bool { return t.Opcode == UD|SendOnly && t.DestQP == CMQP }
