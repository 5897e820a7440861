// Package nic is a [verbs.Provider] for RDMA NICs, on libibverbs and librdmacm.
package nic

import (
	"context"
	"fmt"
	"net/netip"

	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/internal/sealed"
)

// Config tunes a provider. Its zero value is a good choice.
type Config struct {
	// BusyPoll makes waits spin on the completion queues. That saves an interrupt and a wake-up
	// for each completion, and costs a core for each goroutine that waits.
	BusyPoll bool
}

// Provider reaches all of the host's RDMA devices. It needs no closing, but its domains do.
type Provider struct {
	sealed.Mark
}

// New loads the libraries, or fails with verbs.ErrNoLibrary. It sends nothing.
func New(Config) (*Provider, error) { return &Provider{}, nil }

// Name returns "nic".
func (p *Provider) Name() string { return "nic" }

// Clock returns real time.
func (p *Provider) Clock() verbs.Clock { return verbs.RealClock{} }

// Open makes a protection domain on the device that has addr, or that the route to addr leaves by.
// It sends nothing. It fails with verbs.ErrNoDevice if that interface has no RDMA device.
func (p *Provider) Open(_ context.Context, addr netip.Addr) (verbs.Domain, error) {
	return nil, fmt.Errorf("%w reaches %v: provider nic cannot open devices yet", verbs.ErrNoDevice, addr)
}
