// Package verbsrules holds the checks and defaults of package verbs, so that every provider applies
// the same. Its errors match verbs.ErrInvalid.
package verbsrules

import (
	"cmp"
	"fmt"
	"net/netip"
	"time"

	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/host/verbs"
)

const (
	// AtomicSize is the size of an atomic's word, and its alignment at the responder.
	AtomicSize = 8
	// MaxReads is the most READs and atomics that the connection manager can agree on.
	MaxReads = 255
	// ARPTimeout is how long NewDestination waits.
	ARPTimeout = 4 * time.Second

	defaultReads = 16
	allAccess    = verbs.LocalWrite | verbs.RemoteWrite | verbs.RemoteRead | verbs.RemoteAtomic
	// InfiniBand keeps the Q_Keys from here on for privileged users, and replaces them in a send.
	controlledQKeys = 1 << 31
)

// Invalid returns an error that matches verbs.ErrInvalid.
func Invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %s", verbs.ErrInvalid, fmt.Sprintf(format, args...))
}

// CheckRegion checks a registration.
func CheckRegion(length int, access verbs.Access) error {
	if length <= 0 || access&^allAccess != 0 {
		return Invalid("cannot register %d bytes with access %#x", length, access)
	}
	return nil
}

// Writable reports whether access grants or implies LocalWrite.
func Writable(access verbs.Access) bool { return access&^verbs.RemoteRead != 0 }

// Fetches reports whether op is a READ or an atomic, which the responder answers with data.
func Fetches(op verbs.Op) bool { return op == verbs.OpRead || IsAtomic(op) }

// IsAtomic reports whether op is an atomic.
func IsAtomic(op verbs.Op) bool { return op == verbs.OpCompareSwap || op == verbs.OpFetchAdd }

// CheckTransport checks a QP's transport and Q_Key.
func CheckTransport(config verbs.QPConfig) error {
	if config.Transport > verbs.UD {
		return Invalid("transport %d is not RC, UC or UD", config.Transport)
	}
	return checkQKey(config.QKey)
}

func checkQKey(qkey uint32) error {
	if qkey >= controlledQKeys {
		return Invalid("Q_Key %#x is reserved: clear its top bit", qkey)
	}
	return nil
}

// CheckDestination checks the arguments of NewDestination.
func CheckDestination(addr netip.Addr, qp, qkey uint32) error {
	return cmp.Or(checkPeer(addr, qp), checkQKey(qkey))
}

func checkPeer(addr netip.Addr, qp uint32) error {
	switch addr = addr.Unmap(); {
	case !addr.IsValid() || addr.IsUnspecified() || addr.IsMulticast():
		return Invalid("%v is not a unicast address", addr)
	case qp <= roce.CMQP || qp >= roce.PSNMask:
		return Invalid("QP number %d is not from 2 to %d", qp, roce.PSNMask-1)
	}
	return nil
}

// CheckPath checks what Pair is given, for a port whose path MTU is limit.
func CheckPath(path verbs.Path, transport verbs.Transport, limit int) error {
	switch {
	case transport == verbs.UD:
		return Invalid("a UD QP has no peer: give each send a Destination")
	case max(path.SendPSN, path.ReceivePSN) > roce.PSNMask:
		return Invalid("PSNs %#x and %#x do not both fit 24 bits", path.SendPSN, path.ReceivePSN)
	case path.PathMTU != 0 && roce.MTUFor(path.PathMTU) == 0 || path.PathMTU > limit:
		return Invalid("path MTU %d is not a power of two from 256 to the port's %d", path.PathMTU, limit)
	}
	return checkPeer(path.Peer, path.PeerQP)
}

// CheckManaged checks that the connection manager can connect a QP of this transport.
func CheckManaged(transport verbs.Transport) error {
	if transport != verbs.RC {
		return Invalid("the connection manager connects only RC: use Pair for UC, and a Destination for UD")
	}
	return nil
}

// CheckConn checks a connection's settings, whose private data may have maxData bytes.
func CheckConn(config verbs.ConnConfig, maxData int) error {
	switch {
	case len(config.PrivateData) > maxData:
		return Invalid("%d bytes of private data are over the limit of %d", len(config.PrivateData), maxData)
	case min(config.Timeout, config.RNRDelay, config.ACKTimeout) < 0:
		return Invalid("a time in ConnConfig is negative")
	case max(config.Retries, config.RNRRetries) > 7:
		return Invalid("a retry count in ConnConfig is over 7")
	case max(config.Reads, config.PeerReads) > MaxReads:
		return Invalid("a read depth in ConnConfig is over %d", MaxReads)
	}
	return nil
}

// RetryCount returns what ConnConfig.Retries or RNRRetries stands for.
func RetryCount(configured int) uint8 { return uint8(max(0, cmp.Or(configured, 7))) }

// ReadDepth returns what ConnConfig.Reads or PeerReads stands for, cut to limit.
func ReadDepth(configured, limit int) uint8 {
	return uint8(max(0, min(cmp.Or(configured, defaultReads), limit)))
}

// CheckSend checks all of a request but its region and whose its destination is. reads is the QP's
// read depth.
func CheckSend(r *verbs.SendRequest, transport verbs.Transport, pathMTU, reads int) error {
	switch fetches := Fetches(r.Op); {
	case r.Op != verbs.OpSend && r.Op != verbs.OpWrite && !fetches:
		return Invalid("a send's Op must be OpSend, OpWrite, OpRead, OpCompareSwap or OpFetchAdd")
	case fetches && transport != verbs.RC:
		return Invalid("a READ or an atomic needs an RC QP")
	case fetches && reads == 0:
		return Invalid("this connection has a read depth of 0: the peer or ConnConfig.Reads allows no READ or atomic")
	case fetches && r.HasImmediate:
		return Invalid("only OpSend and OpWrite carry an immediate")
	case IsAtomic(r.Op) && r.Local.Length != AtomicSize:
		return Invalid("an atomic needs %d local bytes, not %d", AtomicSize, r.Local.Length)
	case (transport == verbs.UD) != (r.To != nil):
		return Invalid("each send on a UD QP needs a Destination, and no other may have one")
	case transport == verbs.UD && r.Op != verbs.OpSend:
		return Invalid("a UD QP takes only OpSend")
	case transport == verbs.UD && r.Local.Length > pathMTU:
		return Invalid("a datagram of %d bytes is over the port's path MTU of %d", r.Local.Length, pathMTU)
	}
	return nil
}
