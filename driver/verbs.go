package driver

import (
	"cmp"
	"context"
	"fmt"
	"unsafe"

	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/internal/boardverbs"
	"github.com/sluice-rdma/sluice/internal/regbus"
)

const defaultPathMTU = 1024

// VerbsConfig is the share of a board that [Board.Verbs] may use.
type VerbsConfig struct {
	// Memory is this process's mapping of memory on the core's m_axi port, such as a BAR or a udmabuf.
	// It must be coherent with the core's view, and start on a 4 KiB boundary.
	Memory []byte
	// Address is where Memory starts on m_axi, also a multiple of 4 KiB.
	Address uint64
	// QPs has a bit for each user QP to take from the logic. 0 means all.
	QPs uint64
	// FirstRegion is the first entry of the region table to use. The logic keeps those before it.
	FirstRegion int
	// PathMTU is the most payload that the network takes in a packet. 0 means 1024, which needs no jumbo frames.
	PathMTU int
}

// Verbs returns a provider whose device is the board. While it has a domain open it holds its QPs and
// polls the board, so close its domains before the Board. Only one program at a time can use a board's
// verbs: opening a domain ends all that another has made, alive or not.
func (b *Board) Verbs(config VerbsConfig) (verbs.Provider, error) {
	all := ^uint64(0) >> (64 - min(b.info.UserQPs, 64))
	config.QPs, config.PathMTU = cmp.Or(config.QPs, all), cmp.Or(config.PathMTU, defaultPathMTU)
	start := uint64(uintptr(unsafe.Pointer(unsafe.SliceData(config.Memory))))
	switch {
	case !b.info.Verbs:
		return nil, fmt.Errorf("%w: verbs on the board need VERBS=1, as in preset full100", ErrNoFeature)
	case len(config.Memory) < boardverbs.PageSize || (start|config.Address)%boardverbs.PageSize != 0:
		return nil, invalid("the board's memory needs 4 KiB or more, on a 4 KiB boundary both here and on m_axi")
	case config.Address+uint64(len(config.Memory)-1) < config.Address:
		return nil, invalid("%d bytes at %#x pass the last address of m_axi", len(config.Memory), config.Address)
	case config.QPs&^all != 0:
		return nil, invalid("the mask %#x names QPs beyond the board's %d", config.QPs, b.info.UserQPs)
	case config.FirstRegion < 0 || config.FirstRegion >= b.info.Regions:
		return nil, invalid("the first region must be from 0 to %d, not %d", b.info.Regions-1, config.FirstRegion)
	case roce.MTUFor(config.PathMTU) == 0:
		return nil, invalid("path MTU %d is not a power of two from 256 to 4096", config.PathMTU)
	}
	return boardverbs.New(b.background, boardverbs.Config{
		Memory: config.Memory, Address: config.Address, QPs: config.QPs, FirstRegion: config.FirstRegion, PathMTU: config.PathMTU,
		UserQPs: b.info.UserQPs, Regions: b.info.Regions, FirstPort: b.info.BasePort + b.info.Streams, ClockHz: b.info.ClockHz,
	}), nil
}

// backgroundOf returns a way to the board that never makes its caller wait.
func (b *Board) backgroundOf(a access) regbus.Bus {
	var clock verbs.Clock = verbs.RealClock{}
	switch a := a.(type) {
	case *remote:
		clock = a.clock
	case busAccess:
		if simulated, ok := regbus.Of(a.bus); ok {
			return simulated
		}
	}
	return regbus.Bus{Clock: clock, Exchange: func(writes []regbus.Write, reads []uint16, done func([]uint32, error)) {
		go func() { done(b.exchange(writes, reads)) }()
	}}
}

func (b *Board) exchange(writes []regbus.Write, reads []uint16) ([]uint32, error) {
	own := make([]Write, len(writes))
	for i, w := range writes {
		own[i] = Write(w)
	}
	if err := b.Write(context.Background(), own...); err != nil {
		return nil, err
	}
	return b.Read(context.Background(), reads...)
}
