// Package nic is a [verbs.Provider] for RoCE v2 NICs and Linux's Soft-RoCE. It loads libibverbs and
// librdmacm at run time, so a program needs neither cgo nor, until it calls [New], the libraries.
//
// Posting, polling and waiting allocate nothing. A domain has two goroutines and each CQ one, which
// sleep in Go's network poller. A QP learns of a failed request when its completion is polled.
//
// Linux repeats a lost connection request only after 4.3 s, so a ConnConfig.Timeout shorter than
// that allows one try.
package nic

import (
	"context"
	"net/netip"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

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
	lib     *library
	spinner *spinner // nil unless it busy polls
}

// New loads the libraries, or fails with verbs.ErrNoLibrary. It sends nothing.
func New(config Config) (*Provider, error) {
	lib, err := loadLibrary()
	if err != nil {
		return nil, err
	}
	p := &Provider{lib: lib}
	if config.BusyPoll {
		p.spinner = new(spinner)
		p.spinner.cqs.Store(new([]*cq))
	}
	return p, nil
}

// Name returns "nic".
func (p *Provider) Name() string { return "nic" }

// Clock returns real time.
func (p *Provider) Clock() verbs.Clock {
	if p.spinner != nil {
		return p.spinner
	}
	return verbs.RealClock{}
}

// Open makes a protection domain on the device that has addr, or that the route to addr leaves by.
// It looks the device up afresh, and sends nothing.
//
// verbs.ErrNoDevice means that there is no route, or that its interface has no RDMA device. Any
// other error, such as verbs.ErrRoCEVersion or verbs.ErrPortDown, is about a device that exists.
func (p *Provider) Open(_ context.Context, addr netip.Addr) (verbs.Domain, error) {
	source, err := sourceFor(addr.Unmap())
	if err != nil {
		return nil, err
	}
	d := newDomain(p, source)
	d.mu.Lock()
	err = d.open()
	d.mu.Unlock()
	if err != nil {
		_ = d.Close() // the first error is the one to report
		return nil, err
	}
	return d, nil
}

// spinner is a clock whose Wait polls the CQs that owe a notice.
type spinner struct {
	verbs.RealClock
	mu  sync.Mutex // for writers
	cqs atomic.Pointer[[]*cq]
}

func (s *spinner) Wait(ctx context.Context, wake <-chan struct{}) error {
	for done := ctx.Done(); ; runtime.Gosched() {
		for _, c := range *s.cqs.Load() {
			c.spin()
		}
		select {
		case <-wake:
			return nil
		case <-done:
			return ctx.Err()
		default:
		}
	}
}

func (s *spinner) set(c *cq, present bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	cqs := without(slices.Clone(*s.cqs.Load()), c)
	if present {
		cqs = append(cqs, c)
	}
	s.cqs.Store(&cqs)
}
