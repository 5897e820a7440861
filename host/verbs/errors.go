package verbs

import (
	"errors"
	"fmt"
	"os"
)

// Errors to match with errors.Is.
var (
	// ErrClosed means that this side closed or disconnected the object. It matches os.ErrClosed.
	ErrClosed error = closedError{}
	// ErrDisconnected means that the peer ended the connection.
	ErrDisconnected = errors.New("the peer disconnected")
	// ErrUnreachable means that an attempt to connect got no answer.
	ErrUnreachable = errors.New("no answer")
	// ErrQueueFull means that a QP's queue has no room until a request completes.
	ErrQueueFull = errors.New("the queue is full: wait for a completion, or make it deeper")
	// ErrOverrun means that a CQ lost a completion.
	ErrOverrun = errors.New("the completion queue overflowed: make it deeper")
	// ErrInvalid means that an argument is wrong. The call has changed nothing.
	ErrInvalid = errors.New("invalid argument")
)

// Faults of the host, to match with errors.Is. The error that wraps one adds the numbers and the fix.
var (
	// ErrNoLibrary means that libibverbs or librdmacm could not be loaded.
	ErrNoLibrary = errors.New("the RDMA libraries are missing")
	// ErrNoDevice means that no RDMA device has the address or reaches it.
	ErrNoDevice = errors.New("no RDMA device")
	// ErrRoCEVersion means that the device would speak something other than RoCE v2.
	ErrRoCEVersion = errors.New("wrong RoCE version")
	// ErrMemlock means that the process may not lock enough memory. See MemlockError.
	ErrMemlock = errors.New("the limit on locked memory is too low")
	// ErrNoDMABuf means that the device cannot register a dma-buf. It matches errors.ErrUnsupported.
	ErrNoDMABuf error = unsupportedError("dma-buf registration is not supported")
	// ErrNoPeerMem means that the device cannot register another device's memory by its address.
	// It matches errors.ErrUnsupported.
	ErrNoPeerMem error = unsupportedError("peer memory registration is not supported")
	// ErrPortDown means that the device's port has no link. A new domain may work later.
	ErrPortDown = errors.New("the port is down")
	// ErrDeviceRemoved means that the device has gone or failed. Close the domain, since the
	// kernel may be waiting for that.
	ErrDeviceRemoved = errors.New("the RDMA device was removed")
)

type unsupportedError string

func (e unsupportedError) Error() string      { return string(e) }
func (unsupportedError) Is(target error) bool { return target == errors.ErrUnsupported }

// MemlockError is a registration that RLIMIT_MEMLOCK did not allow. It matches ErrMemlock.
type MemlockError struct {
	Needed uint64 // bytes, with those that the process has pinned already
	Limit  uint64 // bytes
}

func (e *MemlockError) Error() string {
	return fmt.Sprintf("%v: %d bytes are needed and %d allowed: raise it with `ulimit -l %d`, "+
		"memlock in /etc/security/limits.conf, or LimitMEMLOCK=infinity in a systemd unit",
		ErrMemlock, e.Needed, e.Limit, (e.Needed+1023)/1024)
}

// Unwrap returns ErrMemlock.
func (e *MemlockError) Unwrap() error { return ErrMemlock }

type closedError struct{}

func (closedError) Error() string        { return "already closed" }
func (closedError) Is(target error) bool { return target == os.ErrClosed }

// Reason is the connection manager's code for a refusal. It serves as an error.
type Reason uint16

// Common reasons.
const (
	ReasonNoQP             Reason = 1
	ReasonTimeout          Reason = 4
	ReasonInvalidID        Reason = 6
	ReasonInvalidService   Reason = 8
	ReasonInvalidTransport Reason = 9
	ReasonStale            Reason = 10
	ReasonInvalidGID       Reason = 12
	ReasonInvalidMTU       Reason = 26
	ReasonConsumer         Reason = 28
)

var reasonText = map[Reason]string{
	ReasonNoQP:             "no QP is free",
	ReasonTimeout:          "the peer gave up waiting",
	ReasonInvalidID:        "the peer does not know this connection",
	ReasonInvalidService:   "nothing listens on this port",
	ReasonInvalidTransport: "the transport type is not supported",
	ReasonStale:            "the peer still has an old connection to this QP",
	ReasonInvalidGID:       "the address is not the peer's",
	ReasonInvalidMTU:       "the path MTU is not supported",
	ReasonConsumer:         "the application said no",
}

func (r Reason) Error() string {
	if text, ok := reasonText[r]; ok {
		return fmt.Sprintf("%s (REJ %d)", text, uint16(r))
	}
	return fmt.Sprintf("REJ %d", uint16(r))
}

// RejectError is a peer's refusal to connect. errors.Is matches it with its Reason.
type RejectError struct {
	Reason      Reason
	PrivateData []byte // padded with zeros
}

func (e *RejectError) Error() string { return "connection refused: " + e.Reason.Error() }

// Unwrap returns the Reason.
func (e *RejectError) Unwrap() error { return e.Reason }
