package roce

import "fmt"

// Opcode is a service in its top three bits and an operation in the rest. The operations below
// are RC opcodes as they stand. For another service, write UD | SendOnly.
type Opcode uint8

// Services.
const (
	RC Opcode = 0x00
	UC Opcode = 0x20
	UD Opcode = 0x60
)

// Operations.
const (
	SendFirst Opcode = iota
	SendMiddle
	SendLast
	SendLastImm
	SendOnly
	SendOnlyImm
	WriteFirst
	WriteMiddle
	WriteLast
	WriteLastImm
	WriteOnly
	WriteOnlyImm
	ReadRequest
	ReadResponseFirst
	ReadResponseMiddle
	ReadResponseLast
	ReadResponseOnly
	Acknowledge
	AtomicAcknowledge
	CompareSwap
	FetchAdd
)

// CNP is the congestion notification packet. Its payload is 16 zero bytes.
const CNP Opcode = 0x81

type traits uint16

const (
	hasDETH traits = 1 << iota
	hasRETH
	hasAtomicETH
	hasAETH
	hasAtomicAck
	hasImm
	first
	last
	only = first | last
)

var operations = [...]struct {
	name string
	traits
}{
	SendFirst:          {"SEND First", first},
	SendMiddle:         {"SEND Middle", 0},
	SendLast:           {"SEND Last", last},
	SendLastImm:        {"SEND Last with immediate", last | hasImm},
	SendOnly:           {"SEND Only", only},
	SendOnlyImm:        {"SEND Only with immediate", only | hasImm},
	WriteFirst:         {"WRITE First", first | hasRETH},
	WriteMiddle:        {"WRITE Middle", 0},
	WriteLast:          {"WRITE Last", last},
	WriteLastImm:       {"WRITE Last with immediate", last | hasImm},
	WriteOnly:          {"WRITE Only", only | hasRETH},
	WriteOnlyImm:       {"WRITE Only with immediate", only | hasRETH | hasImm},
	ReadRequest:        {"READ Request", only | hasRETH},
	ReadResponseFirst:  {"READ Response First", first | hasAETH},
	ReadResponseMiddle: {"READ Response Middle", 0},
	ReadResponseLast:   {"READ Response Last", last | hasAETH},
	ReadResponseOnly:   {"READ Response Only", only | hasAETH},
	Acknowledge:        {"Acknowledge", only | hasAETH},
	AtomicAcknowledge:  {"Atomic Acknowledge", only | hasAETH | hasAtomicAck},
	CompareSwap:        {"CmpSwap", only | hasAtomicETH},
	FetchAdd:           {"FetchAdd", only | hasAtomicETH},
}

// Service returns the top three bits.
func (o Opcode) Service() Opcode { return o & 0xe0 }

// Operation returns the low five bits.
func (o Opcode) Operation() Opcode { return o & 0x1f }

// IsFirst reports whether the packet begins a message.
func (o Opcode) IsFirst() bool { return o.traits()&first != 0 }

// IsLast reports whether the packet ends a message.
func (o Opcode) IsLast() bool { return o.traits()&last != 0 }

// HasImmediate reports whether the packet carries immediate data.
func (o Opcode) HasImmediate() bool { return o.traits()&hasImm != 0 }

func (o Opcode) String() string {
	switch {
	case o == CNP:
		return "CNP"
	case !o.IsKnown():
		return fmt.Sprintf("opcode %#02x", uint8(o))
	}
	return [...]string{"RC ", "UC ", "", "UD "}[o>>5] + operations[o.Operation()].name
}

// IsKnown reports whether o is one of the operations above, in a service that has it.
func (o Opcode) IsKnown() bool {
	return o <= FetchAdd || UC <= o && o <= UC|WriteOnlyImm || o == UD|SendOnly || o == UD|SendOnlyImm
}

func (o Opcode) traits() traits {
	switch {
	case !o.IsKnown():
		return 0
	case o.Service() == UD:
		return operations[o.Operation()].traits | hasDETH
	}
	return operations[o.Operation()].traits
}
