// Package regbus is the way to a core's registers for code that may not wait: in a simulation, time
// passes while a register is accessed, and a timer must not let it.
package regbus

import "github.com/sluice-rdma/sluice/host/verbs"

// Write is one word to write.
type Write struct {
	Address uint16
	Value   uint32
}

// Exchange starts the writes and then the reads, and returns at once. Later it calls done with the
// words read, as a timer would.
type Exchange func(writes []Write, reads []uint16, done func(words []uint32, err error))

// Bus is an Exchange, and the clock that it runs on.
type Bus struct {
	Clock    verbs.Clock
	Exchange Exchange
}

// Handle lets a type of another package carry a Bus without exporting it.
type Handle struct{ bus Bus }

// Handle returns the handle to embed.
func (b Bus) Handle() Handle { return Handle{b} }

func (h Handle) carried() Bus { return h.bus }

// Of returns the Bus that v carries, if it does.
func Of(v any) (bus Bus, ok bool) {
	if carrier, ok := v.(interface{ carried() Bus }); ok {
		return carrier.carried(), true
	}
	return Bus{}, false
}
