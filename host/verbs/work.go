package verbs

import (
	"fmt"
	"net/netip"
)

// Span is a part of a local region. The zero Span is empty and needs no region.
type Span struct {
	Region         Region
	Offset, Length int
}

// Remote names a byte of a peer's region.
type Remote struct {
	Address uint64
	RKey    uint32
}

// Op is a kind of work.
type Op uint8

// Kinds of work. OpReceive and OpReceiveWrite appear only in completions.
const (
	OpSend Op = 1 + iota
	OpWrite
	OpReceive      // a SEND filled the buffer
	OpReceiveWrite // a WRITE with immediate used up the receive, and left its buffer alone
	OpRead
	OpCompareSwap
	OpFetchAdd
)

// SendRequest is work for the send queue.
//
// An atomic works on a little-endian word of 8 bytes, whose remote address is a multiple of 8. Its
// Local has 8 bytes at any alignment, and gets the word as it was before.
type SendRequest struct {
	ID           uint64 // returned in the completion
	Op           Op
	Local        Span   // up to 2 GiB; in a region with LocalWrite for OpRead and the atomics
	Remote       Remote // for all but OpSend
	HasImmediate bool   // for OpSend and OpWrite, which then always uses up one of the peer's receives
	Immediate    uint32
	Fence        bool        // it starts only once the READs and atomics before it have completed
	Compare      uint64      // OpCompareSwap stores Operand if the word equals this
	Operand      uint64      // what OpCompareSwap stores, or OpFetchAdd adds
	To           Destination // for UD
}

// ReceiveRequest is a buffer for one message. With UD too it gets only the payload: there is no GRH.
type ReceiveRequest struct {
	ID    uint64 // returned in the completion
	Local Span   // in a region with LocalWrite
}

// Completion is the outcome of a request. After a failure only ID, QP and Status are valid.
type Completion struct {
	ID           uint64
	QP           uint32
	Status       Status
	Op           Op
	Length       int // of a received message
	HasImmediate bool
	Immediate    uint32
	Source       netip.Addr // of a received datagram
	SourceQP     uint32
}

// Status is how a request ended. The values are those of libibverbs' ibv_wc_status.
// A Status other than StatusSuccess serves as an error.
type Status uint8

// Statuses.
const (
	StatusSuccess              Status = 0
	StatusLocalLength          Status = 1
	StatusLocalOperation       Status = 2
	StatusLocalProtection      Status = 4
	StatusFlushed              Status = 5
	StatusBadResponse          Status = 7
	StatusLocalAccess          Status = 8
	StatusRemoteInvalidRequest Status = 9
	StatusRemoteAccess         Status = 10
	StatusRemoteOperation      Status = 11
	StatusRetryExceeded        Status = 12
	StatusRNRRetryExceeded     Status = 13
	StatusFatal                Status = 19
	StatusGeneral              Status = 21
)

var statusText = map[Status]string{
	StatusSuccess:              "success",
	StatusLocalLength:          "a message was longer than the receive buffer",
	StatusLocalOperation:       "the device could not carry out a request",
	StatusLocalProtection:      "a request's memory is no longer registered",
	StatusFlushed:              "the connection ended before the request was done",
	StatusBadResponse:          "the responder's answer did not fit the request",
	StatusLocalAccess:          "the peer's WRITE with immediate was refused access to memory",
	StatusRemoteInvalidRequest: "the responder found a request invalid, or too long for its buffer",
	StatusRemoteAccess:         "the responder refused access to its memory: check the rkey, range and rights",
	StatusRemoteOperation:      "the responder could not carry out a request",
	StatusRetryExceeded:        "the peer stopped acknowledging: check it and the link",
	StatusRNRRetryExceeded:     "the peer posted no receive in time",
	StatusFatal:                "the device failed",
	StatusGeneral:              "the device reported an error with no cause",
}

func (s Status) Error() string {
	if text, ok := statusText[s]; ok {
		return text
	}
	return fmt.Sprintf("completion status %d", uint8(s))
}
