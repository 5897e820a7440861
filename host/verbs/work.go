package verbs

import "fmt"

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

// Kinds of work. The last two appear only in completions.
const (
	OpSend Op = 1 + iota
	OpWrite
	OpReceive      // a SEND filled the buffer
	OpReceiveWrite // a WRITE with immediate used up the receive, and left its buffer alone
)

// SendRequest is work for the send queue.
type SendRequest struct {
	ID           uint64 // returned in the completion
	Op           Op
	Local        Span   // up to 2 GiB
	Remote       Remote // where OpWrite writes
	HasImmediate bool   // the message then always uses up one of the peer's receives
	Immediate    uint32
}

// ReceiveRequest is a buffer for one message.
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
	StatusRemoteInvalidRequest Status = 9
	StatusRemoteAccess         Status = 10
	StatusRemoteOperation      Status = 11
	StatusRetryExceeded        Status = 12
	StatusRNRRetryExceeded     Status = 13
)

var statusText = map[Status]string{
	StatusSuccess:              "success",
	StatusLocalLength:          "a message was longer than the receive buffer",
	StatusLocalOperation:       "the device could not carry out a request",
	StatusLocalProtection:      "a request's memory is no longer registered",
	StatusFlushed:              "the connection ended before the request was done",
	StatusRemoteInvalidRequest: "the responder found a request invalid, or too long for its buffer",
	StatusRemoteAccess:         "the responder refused access to its memory: check the rkey, range and rights",
	StatusRemoteOperation:      "the responder could not carry out a request",
	StatusRetryExceeded:        "the peer stopped acknowledging: check it and the link",
	StatusRNRRetryExceeded:     "the peer posted no receive in time",
}

func (s Status) Error() string {
	if text, ok := statusText[s]; ok {
		return text
	}
	return fmt.Sprintf("completion status %d", uint8(s))
}
