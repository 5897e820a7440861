// Package control is the wire format of the UDP control protocol (docs/control.md).
package control

import (
	"bytes"
	"encoding/binary"
)

// Constants of the protocol.
const (
	Port       = 18600
	Magic      = "SLCC"
	Version    = 1
	HeaderSize = 24
	MaxReads   = 256
	MaxWrites  = 128
)

// Operations, the bit that a reply adds to them, and a request's flag.
const (
	Read     = 1
	Write    = 2
	Reply    = 0x80
	TakeOver = 1
)

// A reply's status.
const (
	Done = iota
	AccessFailed
	UnknownVersion
	Malformed
	ReadOnly
	NotAllowed
	Owned
	Conflict
	Forgotten
)

// Message is a request or a reply.
type Message struct {
	Version   uint8
	Operation uint8
	Status    uint8 // in a request, the flags
	ID        uint32
	Sequence  uint16
	Done      uint16
	Serial    uint64
	Words     []uint32
}

var le = binary.LittleEndian

// Append appends the message's datagram to b.
func (m Message) Append(b []byte) []byte {
	b = append(append(b, Magic...), m.Version, m.Operation, m.Status, 0)
	b = le.AppendUint32(b, m.ID)
	b = le.AppendUint16(le.AppendUint16(b, m.Sequence), m.Done)
	b = le.AppendUint64(b, m.Serial)
	for _, word := range m.Words {
		b = le.AppendUint32(b, word)
	}
	return b
}

// Parse reads a datagram, and keeps no reference to it.
func Parse(b []byte) (m Message, ok bool) {
	if len(b) < HeaderSize || !bytes.HasPrefix(b, []byte(Magic)) {
		return m, false
	}
	m = Message{
		Version: b[4], Operation: b[5], Status: b[6], ID: le.Uint32(b[8:]),
		Sequence: le.Uint16(b[12:]), Done: le.Uint16(b[14:]), Serial: le.Uint64(b[16:]),
	}
	for b = b[HeaderSize:]; len(b) >= 4; b = b[4:] {
		m.Words = append(m.Words, le.Uint32(b))
	}
	return m, len(b) == 0 || m.Version != Version
}
