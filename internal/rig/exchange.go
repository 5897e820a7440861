package rig

import (
	"fmt"

	"github.com/sluice-rdma/sluice/internal/bridge"
	"github.com/sluice-rdma/sluice/internal/regbus"
)

// Exchange is a [regbus.Exchange] of at least one access. It lets no time pass.
func (b *Board) Exchange(writes []regbus.Write, reads []uint16, done func([]uint32, error)) {
	accesses := make([]Access, 0, len(writes)+len(reads))
	for _, w := range writes {
		accesses = append(accesses, Access{Address: w.Address, Data: w.Value, Strobe: 0xf})
	}
	for _, address := range reads {
		accesses = append(accesses, Access{Address: address})
	}
	finish := b.Loop.NewTimer(func() {
		words := make([]uint32, 0, len(accesses))
		for _, a := range accesses {
			if a.Response != 0 {
				done(nil, fmt.Errorf("register %#04x: %w", a.Address, ErrBus))
				return
			}
			words = append(words, a.Data)
		}
		done(words[len(writes):], nil)
	})
	accesses[len(accesses)-1].answered = func() { finish.Reset(0) }

	b.bus.mu.Lock()
	defer b.bus.mu.Unlock()
	for i, a := range accesses {
		b.bus.waiting = append(b.bus.waiting, &accesses[i])
		b.post(chAXIL, bridge.Args{bit(a.Strobe != 0), uint64(a.Address), uint64(a.Data), uint64(a.Strobe), bit(a.answered != nil)}, nil)
	}
}
