// Package boardverbs is package verbs on a core's own QPs, through software's port to the native API,
// which docs/software-port.md describes.
//
// A session lasts while the provider has a domain. Its poller sends posts and fetches reports, and is
// driven only by the bus and a timer. One mutex guards a session and all that its domains have made.
package boardverbs

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"sync"

	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/internal/regbus"
	"github.com/sluice-rdma/sluice/internal/sealed"
)

const name = "fpga"

// Config is a checked driver.VerbsConfig, and what the board says of itself.
type Config struct {
	Memory               []byte
	Address              uint64
	QPs                  uint64
	FirstRegion, PathMTU int

	UserQPs, Regions, ClockHz int
	FirstPort                 int // where user QP 0 listens after reset
}

type provider struct {
	sealed.Mark
	bus    regbus.Bus
	config Config
	heap   heap

	mu      sync.Mutex
	session *session
}

// New returns a provider, which leaves the board alone until a domain is opened.
func New(bus regbus.Bus, config Config) verbs.Provider {
	return &provider{bus: bus, config: config, heap: heap{size: len(config.Memory)}}
}

func (p *provider) Name() string       { return name }
func (p *provider) Clock() verbs.Clock { return p.bus.Clock }

func (p *provider) Open(ctx context.Context, addr netip.Addr) (verbs.Domain, error) {
	if !addr.Unmap().Is4() {
		return nil, fmt.Errorf("%w reaches %v: the board speaks only IPv4", verbs.ErrNoDevice, addr)
	}
	for {
		if d, err := p.liveSession().open(ctx); !errors.Is(err, errSessionOver) {
			return d, err
		}
	}
}

func (p *provider) liveSession() *session {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.session == nil || p.session.isOver() {
		p.session = newSession(p)
	}
	return p.session
}
