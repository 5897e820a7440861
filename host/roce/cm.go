package roce

import (
	"net/netip"
	"time"
)

// Message is a CM message: a *REQ, *MRA, *REJ, *REP, *RTU, *DREQ or *DREP. In each, "local" means
// the sender. Bits that have no field survive decoding and encoding.
type Message interface {
	describe() (attribute uint16, spare *[madDataSize]byte)
	fields(codec)
}

// Timeout is a time of 4.096 µs × 2ⁿ, for n from 0 to 31.
type Timeout uint8

// Duration returns the time that t stands for.
func (t Timeout) Duration() time.Duration { return 4096 << (t & 31) }

// TimeoutFor returns the shortest Timeout that lasts d, or else the longest.
func TimeoutFor(d time.Duration) Timeout {
	var t Timeout
	for t < 31 && t.Duration() < d {
		t++
	}
	return t
}

// MTU is the code of a path MTU.
type MTU uint8

// Path MTUs.
const (
	MTU256 MTU = 1 + iota
	MTU512
	MTU1024
	MTU2048
	MTU4096
)

// Bytes returns the most payload in a packet, or 0 if m is not a valid code.
func (m MTU) Bytes() int {
	if m < MTU256 || m > MTU4096 {
		return 0
	}
	return 128 << m
}

// MTUFor returns the code for exactly this many bytes, or 0 if there is none.
func MTUFor(bytes int) MTU {
	for m := MTU256; m <= MTU4096; m++ {
		if m.Bytes() == bytes {
			return m
		}
	}
	return 0
}

// Subject is the message that an MRA or a REJ answers.
type Subject uint8

// Subjects.
const (
	SubjectREQ Subject = iota
	SubjectREP
	SubjectOther
)

// REQ asks for a connection.
type REQ struct {
	LocalID            uint32
	ServiceID          uint64
	GUID               uint64
	QKey               uint32
	QPN                uint32
	ResponderResources uint8
	InitiatorDepth     uint8
	RemoteCMTimeout    Timeout // how long the sender waits for a CM answer
	TransportType      uint8   // 0 is RC, 1 is UC
	FlowControl        bool
	StartingPSN        uint32  // the first that the sender expects to receive
	LocalCMTimeout     Timeout // how long the sender may take over a CM answer
	RetryCount         uint8
	PKey               uint16
	MTU                MTU
	RNRRetryCount      uint8 // for the receiver's requester. 7 is unlimited
	MaxCMRetries       uint8
	SRQ                bool
	LocalLID           uint16
	RemoteLID          uint16
	LocalGID           netip.Addr
	RemoteGID          netip.Addr
	FlowLabel          uint32
	PacketRate         uint8
	TrafficClass       uint8
	HopLimit           uint8
	ServiceLevel       uint8
	ACKTimeout         Timeout
	PrivateData        [92]byte // opens with an IPHeader

	spare [madDataSize]byte
}

func (m *REQ) describe() (uint16, *[madDataSize]byte) { return attributeREQ, &m.spare }

func (m *REQ) fields(c codec) {
	number(c, &m.LocalID, 0, 0, 32)
	number(c, &m.ServiceID, 8, 0, 64)
	number(c, &m.GUID, 16, 0, 64)
	number(c, &m.QKey, 28, 0, 32)
	number(c, &m.QPN, 32, 0, 24)
	number(c, &m.ResponderResources, 35, 0, 8)
	number(c, &m.InitiatorDepth, 39, 0, 8)
	number(c, &m.RemoteCMTimeout, 43, 0, 5)
	number(c, &m.TransportType, 43, 5, 2)
	c.flag(&m.FlowControl, 43, 7)
	number(c, &m.StartingPSN, 44, 0, 24)
	number(c, &m.LocalCMTimeout, 47, 0, 5)
	number(c, &m.RetryCount, 47, 5, 3)
	number(c, &m.PKey, 48, 0, 16)
	number(c, &m.MTU, 50, 0, 4)
	number(c, &m.RNRRetryCount, 50, 5, 3)
	number(c, &m.MaxCMRetries, 51, 0, 4)
	c.flag(&m.SRQ, 51, 4)
	number(c, &m.LocalLID, 52, 0, 16)
	number(c, &m.RemoteLID, 54, 0, 16)
	c.gid(&m.LocalGID, 56)
	c.gid(&m.RemoteGID, 72)
	number(c, &m.FlowLabel, 88, 0, 20)
	number(c, &m.PacketRate, 91, 2, 6)
	number(c, &m.TrafficClass, 92, 0, 8)
	number(c, &m.HopLimit, 93, 0, 8)
	number(c, &m.ServiceLevel, 94, 0, 4)
	number(c, &m.ACKTimeout, 95, 0, 5)
	c.bytes(m.PrivateData[:], 140)
}

// MRA asks for more time to answer.
type MRA struct {
	LocalID, RemoteID uint32
	Subject           Subject
	ServiceTimeout    Timeout
	PrivateData       [222]byte

	spare [madDataSize]byte
}

func (m *MRA) describe() (uint16, *[madDataSize]byte) { return attributeMRA, &m.spare }

func (m *MRA) fields(c codec) {
	c.ids(&m.LocalID, &m.RemoteID)
	number(c, &m.Subject, 8, 0, 2)
	number(c, &m.ServiceTimeout, 9, 0, 5)
	c.bytes(m.PrivateData[:], 10)
}

// REJ refuses a connection.
type REJ struct {
	LocalID, RemoteID uint32
	Subject           Subject
	InfoLength        uint8
	Reason            uint16
	Info              [72]byte // additional reject information
	PrivateData       [148]byte

	spare [madDataSize]byte
}

func (m *REJ) describe() (uint16, *[madDataSize]byte) { return attributeREJ, &m.spare }

func (m *REJ) fields(c codec) {
	c.ids(&m.LocalID, &m.RemoteID)
	number(c, &m.Subject, 8, 0, 2)
	number(c, &m.InfoLength, 9, 0, 7)
	number(c, &m.Reason, 10, 0, 16)
	c.bytes(m.Info[:], 12)
	c.bytes(m.PrivateData[:], 84)
}

// REP accepts a connection.
type REP struct {
	LocalID, RemoteID  uint32
	QKey               uint32
	QPN                uint32
	StartingPSN        uint32 // the first that the sender expects to receive
	ResponderResources uint8
	InitiatorDepth     uint8
	TargetACKDelay     Timeout
	Failover           uint8
	FlowControl        bool
	RNRRetryCount      uint8 // for the receiver's requester. 7 is unlimited
	SRQ                bool
	GUID               uint64
	PrivateData        [196]byte

	spare [madDataSize]byte
}

func (m *REP) describe() (uint16, *[madDataSize]byte) { return attributeREP, &m.spare }

func (m *REP) fields(c codec) {
	c.ids(&m.LocalID, &m.RemoteID)
	number(c, &m.QKey, 8, 0, 32)
	number(c, &m.QPN, 12, 0, 24)
	number(c, &m.StartingPSN, 20, 0, 24)
	number(c, &m.ResponderResources, 24, 0, 8)
	number(c, &m.InitiatorDepth, 25, 0, 8)
	number(c, &m.TargetACKDelay, 26, 0, 5)
	number(c, &m.Failover, 26, 5, 2)
	c.flag(&m.FlowControl, 26, 7)
	number(c, &m.RNRRetryCount, 27, 0, 3)
	c.flag(&m.SRQ, 27, 3)
	number(c, &m.GUID, 28, 0, 64)
	c.bytes(m.PrivateData[:], 36)
}

// RTU confirms a REP: ready to use.
type RTU struct {
	LocalID, RemoteID uint32
	PrivateData       [224]byte

	spare [madDataSize]byte
}

func (m *RTU) describe() (uint16, *[madDataSize]byte) { return attributeRTU, &m.spare }

func (m *RTU) fields(c codec) {
	c.ids(&m.LocalID, &m.RemoteID)
	c.bytes(m.PrivateData[:], 8)
}

// DREQ ends a connection.
type DREQ struct {
	LocalID, RemoteID uint32
	RemoteQPN         uint32
	PrivateData       [220]byte

	spare [madDataSize]byte
}

func (m *DREQ) describe() (uint16, *[madDataSize]byte) { return attributeDREQ, &m.spare }

func (m *DREQ) fields(c codec) {
	c.ids(&m.LocalID, &m.RemoteID)
	number(c, &m.RemoteQPN, 8, 0, 24)
	c.bytes(m.PrivateData[:], 12)
}

// DREP confirms a DREQ.
type DREP struct {
	LocalID, RemoteID uint32
	PrivateData       [224]byte

	spare [madDataSize]byte
}

func (m *DREP) describe() (uint16, *[madDataSize]byte) { return attributeDREP, &m.spare }

func (m *DREP) fields(c codec) {
	c.ids(&m.LocalID, &m.RemoteID)
	c.bytes(m.PrivateData[:], 8)
}
