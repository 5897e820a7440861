// Package driver reads and writes a Sluice core's registers, and finds boards on the network.
//
// A [Board] is the same over UDP ([Dial], [DialSerial]), a mapped PCIe BAR or UIO device ([Map]),
// and any other register bus, such as the co-simulation's ([Open]). Registers go by their addresses
// and names in docs/registers.md. [Board.Verbs] makes a core with every verb a provider of package verbs.
package driver

import (
	"context"
	"errors"
	"fmt"

	"github.com/sluice-rdma/sluice/internal/regbus"
	"github.com/sluice-rdma/sluice/internal/regs"
	"github.com/sluice-rdma/sluice/internal/units"
)

const (
	maxStreams = 8
	userBase   = 0x8000
)

// Write is one word to write.
type Write struct {
	Address uint16
	Value   uint32
}

// access is a way to the registers. Each call stops at the first access that fails.
type access interface {
	read(ctx context.Context, addresses []uint16) ([]uint32, error)
	write(ctx context.Context, writes []Write) error
	close() error
}

// Board is an open core. It is safe for concurrent use, and serves one call at a time.
type Board struct {
	info      Info
	registers []regs.Register
	turn      chan struct{} // holds a token during a call
	access    access        // nil once closed

	background regbus.Bus
}

// open takes a over, and closes it on failure.
func open(ctx context.Context, a access) (*Board, error) {
	b := &Board{access: a, turn: make(chan struct{}, 1)}
	b.background = b.backgroundOf(a)
	if err := b.identify(ctx); err != nil {
		_ = a.close() // err says more
		return nil, err
	}
	return b, nil
}

func (b *Board) identify(ctx context.Context) error {
	// Nothing else is safe to read until these two are known.
	words, err := b.Read(ctx, regs.Magic, regs.Version)
	if err != nil {
		return err
	}
	if err := checkVersion(words[0], words[1]); err != nil {
		return err
	}
	values, err := b.readAll(ctx, identityRegisters)
	if err != nil {
		return err
	}
	if b.info, err = infoFrom(values); err != nil {
		return err
	}
	if b.info.Verbs {
		if err := b.identifyVerbs(ctx); err != nil {
			return err
		}
	}
	b.registers = b.info.shape().All()
	return nil
}

// Info returns what the board said of itself when it was opened.
func (b *Board) Info() Info { return b.info }

// Close waits for any call in progress, and frees the socket or the mapping.
func (b *Board) Close() error {
	err := b.use(context.Background(), func(a access) error {
		b.access = nil
		return a.close()
	})
	if errors.Is(err, ErrClosed) {
		return nil
	}
	return err
}

func (b *Board) use(ctx context.Context, f func(access) error) error {
	select {
	case b.turn <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	defer func() { <-b.turn }()
	if b.access == nil {
		return fmt.Errorf("board: %w", ErrClosed)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return f(b.access)
}

// Read returns the words at the addresses, in as few requests as it can. A counter does not tear if
// its high word follows its low word. Over UDP, a read may run more than once.
func (b *Board) Read(ctx context.Context, addresses ...uint16) (words []uint32, err error) {
	for _, address := range addresses {
		if err := checkAddress(address); err != nil {
			return nil, err
		}
	}
	err = b.use(ctx, func(a access) error {
		words, err = a.read(ctx, addresses)
		return err
	})
	return words, err
}

// Write writes the words in order, each exactly once unless it fails. Over UDP they go 128 to a
// request, and the Board follows a change of its address.
func (b *Board) Write(ctx context.Context, writes ...Write) error {
	for _, w := range writes {
		if err := checkAddress(w.Address); err != nil {
			return err
		}
	}
	return b.use(ctx, func(a access) error { return a.write(ctx, writes) })
}

func checkAddress(address uint16) error {
	if address%4 != 0 {
		return invalid("address %#04x is not a multiple of 4", address)
	}
	return nil
}

// Get returns a whole register by its name in any case, such as "stream0.frames_in".
func (b *Board) Get(ctx context.Context, name string) (uint64, error) {
	r, err := b.lookup(name)
	if err != nil {
		return 0, err
	}
	values, err := b.readAll(ctx, []regs.Register{r})
	return values[r.Name], err
}

// Set writes a setting by its name. It refuses a value that does not fit, or that fails [Info.Check].
func (b *Board) Set(ctx context.Context, name string, value uint64) error {
	r, err := b.lookup(name)
	switch {
	case err != nil:
		return err
	case r.Kind != regs.Setting:
		return invalid("%s is a %s, and only settings can be written", r.Name, r.Kind)
	case value>>r.Bits != 0:
		return invalid("%s takes 0 to %d, not %d", r.Name, uint64(1)<<r.Bits-1, value)
	}
	w := Write{r.Address, uint32(value)}
	if err := b.info.Check(w); err != nil {
		return err
	}
	return b.Write(ctx, w)
}

func (b *Board) lookup(name string) (regs.Register, error) {
	names := make([]string, len(b.registers))
	for i, r := range b.registers {
		names[i] = r.Name
	}
	i, err := units.Choose("register", name, names)
	if err != nil {
		return regs.Register{}, invalid("%v", err)
	}
	return b.registers[i], nil
}

// Counters returns every counter by its name. None tears, but they are read one after another.
func (b *Board) Counters(ctx context.Context) (map[string]uint64, error) {
	return b.readAll(ctx, b.info.shape().Counters())
}

// Registers returns every constant, setting, status and counter by its name.
func (b *Board) Registers(ctx context.Context) (map[string]uint64, error) {
	return b.readAll(ctx, b.registers)
}

func (b *Board) readAll(ctx context.Context, registers []regs.Register) (map[string]uint64, error) {
	words, err := b.Read(ctx, regs.Addresses(registers)...)
	if err != nil {
		return nil, err
	}
	return valuesOf(registers, words), nil
}

func valuesOf(registers []regs.Register, words []uint32) map[string]uint64 {
	named := make(map[string]uint64, len(registers))
	for i, value := range regs.Values(registers, words) {
		named[registers[i].Name] = value
	}
	return named
}

// ReadUser returns a word of the user's own registers, by its address on the core's m_axil port.
// For a batch, add 0x8000 to the addresses and use Read.
func (b *Board) ReadUser(ctx context.Context, offset uint16) (uint32, error) {
	if err := b.checkUser(offset); err != nil {
		return 0, err
	}
	words, err := b.Read(ctx, userBase+offset)
	if err != nil {
		return 0, err
	}
	return words[0], nil
}

// WriteUser is the counterpart of ReadUser. A write that fails there may still land: see [AccessError].
func (b *Board) WriteUser(ctx context.Context, offset uint16, value uint32) error {
	if err := b.checkUser(offset); err != nil {
		return err
	}
	return b.Write(ctx, Write{userBase + offset, value})
}

func (b *Board) checkUser(offset uint16) error {
	if !b.info.UserRegisters {
		return fmt.Errorf("%w: the user's window needs USER_REGISTERS=1", ErrNoFeature)
	}
	if offset >= userBase {
		return invalid("offset %#04x is past the user's window, which ends at 0x7ffc", offset)
	}
	return nil
}
