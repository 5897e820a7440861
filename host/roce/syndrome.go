package roce

import (
	"fmt"
	"time"
)

// Syndrome is the verdict in an AETH. NICs put credits in the low bits of an ACK, so test for one
// with IsACK, never with ==.
type Syndrome uint8

// Syndromes.
const (
	ACK               Syndrome = 0x1f // with no credit information
	RNRNAK            Syndrome = 0x20 // add a timer code from 0 to 31
	NAKSequence       Syndrome = 0x60
	NAKInvalidRequest Syndrome = 0x61
	NAKAccess         Syndrome = 0x62
	NAKOperation      Syndrome = 0x63
)

// IsACK reports whether s is a positive acknowledgement.
func (s Syndrome) IsACK() bool { return s&0x60 == 0 }

// IsRNR reports whether s says that the receiver was not ready.
func (s Syndrome) IsRNR() bool { return s&0x60 == RNRNAK }

// RNRDelay returns the least time that an RNR NAK asks the requester to wait.
func (s Syndrome) RNRDelay() time.Duration {
	switch code := s & 0x1f; {
	case code == 0:
		return 655360 * time.Microsecond
	case code == 1:
		return 10 * time.Microsecond
	case code%2 == 0:
		return 10 * time.Microsecond << (code / 2)
	default:
		return 15 * time.Microsecond << (code / 2)
	}
}

func (s Syndrome) String() string {
	switch {
	case s.IsACK():
		return "ACK"
	case s.IsRNR():
		return fmt.Sprintf("RNR NAK (%v)", s.RNRDelay())
	case NAKSequence <= s && s <= NAKOperation:
		return "NAK (" + [...]string{"sequence", "invalid request", "access", "operation"}[s&3] + ")"
	}
	return fmt.Sprintf("syndrome %#02x", uint8(s))
}
