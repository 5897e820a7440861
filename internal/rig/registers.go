package rig

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/sluice-rdma/sluice/internal/bridge"
	"github.com/sluice-rdma/sluice/internal/regs"
)

// ErrBus reports an AXI4-Lite response other than OKAY.
var ErrBus = errors.New("the core answered with an error")

const busTimeout = 100 * time.Microsecond

// Access is one AXI4-Lite transaction. It is a read if Strobe is 0.
type Access struct {
	Address  uint16
	Data     uint32
	Strobe   uint8
	Response uint8

	answered func() // called within the batch, unless nil
}

// bus matches the master model's answers, which come in order, to the accesses that wait for them.
type bus struct {
	mu      sync.Mutex
	waiting []*Access
	done    uint64
}

func (s *bus) answer(m bridge.Message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	a := s.waiting[0]
	s.waiting, s.done = s.waiting[1:], s.done+1
	if a.Response = uint8(m.Args[1]); a.Strobe == 0 {
		a.Data = uint32(m.Args[0])
	}
	if a.answered != nil {
		a.answered()
	}
}

// Transact carries out the accesses in order, and fills in their results. Time passes meanwhile.
func (b *Board) Transact(accesses []Access) error {
	b.bus.mu.Lock()
	for i, a := range accesses {
		b.bus.waiting = append(b.bus.waiting, &accesses[i])
		last := i == len(accesses)-1
		b.post(chAXIL, bridge.Args{bit(a.Strobe != 0), uint64(a.Address), uint64(a.Data), uint64(a.Strobe), bit(last)}, nil)
	}
	queued := len(b.bus.waiting)
	goal := b.bus.done + uint64(queued)
	b.bus.mu.Unlock()

	err := b.Loop.RunUntil(func() bool {
		b.bus.mu.Lock()
		defer b.bus.mu.Unlock()
		return b.bus.done >= goal
	}, time.Duration(queued)*busTimeout)
	if err != nil && b.Loop.Err() == nil {
		return fmt.Errorf("no answer on AXI4-Lite (is the core in reset?): %w", err)
	}
	return err
}

func (b *Board) transactOK(accesses []Access) error {
	if err := b.Transact(accesses); err != nil {
		return err
	}
	for _, a := range accesses {
		if a.Response != 0 {
			return fmt.Errorf("register %#04x: %w (response %d): see docs/registers.md", a.Address, ErrBus, a.Response)
		}
	}
	return nil
}

// Read returns the word at address.
func (b *Board) Read(address uint16) (uint32, error) {
	read := []Access{{Address: address}}
	if err := b.transactOK(read); err != nil {
		return 0, err
	}
	return read[0].Data, nil
}

// Write sets the word at address.
func (b *Board) Write(address uint16, value uint32) error {
	return b.transactOK([]Access{{Address: address, Data: value, Strobe: 0xf}})
}

// Register returns a whole register or counter by its name, such as "stream0.frames_in".
func (b *Board) Register(name string) (uint64, error) {
	r, ok := regs.Lookup(name)
	if !ok {
		return 0, fmt.Errorf("no register %q: see docs/registers.md", name)
	}
	values, err := b.readAll([]regs.Register{r})
	return values[r.Name], err
}

// Counters returns every counter by its name.
func (b *Board) Counters() (map[string]uint64, error) {
	return b.readAll(regs.Shape{Streams: len(b.Sensors), Outputs: len(b.Outputs), Verbs: b.Memory != nil}.Counters())
}

func (b *Board) readAll(registers []regs.Register) (map[string]uint64, error) {
	var reads []Access
	for _, r := range registers {
		for shift := 0; shift < r.Bits; shift += 32 {
			reads = append(reads, Access{Address: r.Address + uint16(shift/8)})
		}
	}
	if err := b.transactOK(reads); err != nil {
		return nil, err
	}
	values := make(map[string]uint64, len(registers))
	for _, r := range registers {
		for shift := 0; shift < r.Bits; shift += 32 {
			values[r.Name] |= uint64(reads[0].Data) << shift
			reads = reads[1:]
		}
	}
	return values, nil
}
