// Package reach is the way from a command to boards: the kernel's network, the socket of
// fpgactl sim, or a link in lockstep. Any number of drivers and providers can share one link.
package reach

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/sluice-rdma/sluice/driver"
	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/host/verbs/soft"
)

var benchmarking = netip.MustParsePrefix("198.18.0.0/15")

// Options say which board is meant, and how to get there.
type Options struct {
	Board  netip.Addr
	Serial uint64           // unless 0, the board is reached by broadcast
	MAC    net.HardwareAddr // unless nil, discovery finds the board

	Socket string       // of fpgactl sim
	Link   soft.Link    // in place of Socket, such as a cosim.Port
	Host   netip.Prefix // on a link; by default HostAddress(Board). Its MAC address is 02:00, then this
	VLAN   uint16       // on a link

	Interface string // the only one to broadcast on
	Timeout   time.Duration
	TakeOver  bool
}

// Path leads to the board. Its Options may be changed between calls, apart from Socket and Link.
type Path struct {
	Options
	hub    *hub // nil on the kernel's network
	hangUp func()
}

// Open plugs into the link, if there is one. It sends nothing.
func Open(ctx context.Context, o Options) (*Path, error) {
	p := &Path{Options: o, hangUp: func() {}}
	if o.Socket != "" {
		link, err := soft.DialSocket(ctx, o.Socket)
		if err != nil {
			return nil, err
		}
		p.Link, p.hangUp = link, func() { _ = link.Close() }
	}
	if p.Link != nil {
		p.Host, p.hub = cmp.Or(o.Host, HostAddress(o.Board)), new(hub)
		p.Link.Attach(p.hub.receive, p.hub.fail)
	}
	return p, nil
}

// Close hangs up the socket. Close boards and streams first.
func (p *Path) Close() { p.hangUp() }

// OnLink reports whether the path leaves the kernel's network alone.
func (p *Path) OnLink() bool { return p.hub != nil }

// Clock returns the link's clock, or real time.
func (p *Path) Clock() verbs.Clock {
	if p.OnLink() {
		return p.Link
	}
	return verbs.RealClock{}
}

// Sleep lets d pass on the path's clock.
func (p *Path) Sleep(ctx context.Context, d time.Duration) error {
	wake := make(chan struct{})
	timer := p.Clock().NewTimer(func() { close(wake) })
	defer timer.Stop()
	timer.Reset(d)
	return p.Clock().Wait(ctx, wake)
}

// Tap returns a new Link that shares the path's, and receives all its frames. It is nil unless OnLink.
func (p *Path) Tap() soft.Link {
	if !p.OnLink() {
		return nil
	}
	return tap{p.Link, p.hub}
}

func (p *Path) config() driver.Config {
	return driver.Config{
		Timeout: p.Timeout, TakeOver: p.TakeOver, Interface: p.Interface, Link: p.Tap(), Address: p.Host, VLAN: p.VLAN,
	}
}

// Dial opens the board.
func (p *Path) Dial(ctx context.Context) (*driver.Board, error) {
	if p.MAC != nil {
		return p.dialMAC(ctx)
	}
	if p.Serial != 0 {
		return driver.DialSerial(ctx, p.Serial, p.config())
	}
	return driver.Dial(ctx, p.Board.String(), p.config())
}

func (p *Path) dialMAC(ctx context.Context) (*driver.Board, error) {
	found, err := p.Discover(ctx)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(found, func(f driver.Found) bool { return bytes.Equal(f.Info.MAC, p.MAC) })
	if i < 0 {
		return nil, fmt.Errorf("%w from MAC address %v: fpgactl discover lists the boards on this network", driver.ErrNoAnswer, p.MAC)
	}
	switch f := found[i]; {
	case f.DuplicateMAC:
		return nil, fmt.Errorf("several boards have MAC address %v: give each core its own, or name one by its serial number", p.MAC)
	case f.Info.Serial == 0 || f.DuplicateSerial:
		return nil, fmt.Errorf("the board with MAC address %v has no serial number of its own to broadcast to: name it by its address, %v",
			p.MAC, f.Network.Address.Addr())
	default:
		return driver.DialSerial(ctx, f.Info.Serial, p.config())
	}
}

// Discover lists the boards that answer a broadcast.
func (p *Path) Discover(ctx context.Context) ([]driver.Found, error) {
	return driver.Discover(ctx, p.config())
}

// Soft returns a provider on the link, with the host's address and VLAN.
func (p *Path) Soft(config soft.Config) (*soft.Provider, error) {
	if !p.OnLink() {
		return nil, errors.New("there is no link to put provider soft on")
	}
	config.IP, config.VLAN = p.Host.Addr(), p.VLAN
	return soft.New(p.Tap(), config)
}

// Subnet returns a simulated board's address with its default prefix length.
func Subnet(board netip.Addr) netip.Prefix {
	if benchmarking.Contains(board) {
		return netip.PrefixFrom(board, benchmarking.Bits())
	}
	return netip.PrefixFrom(board, 24)
}

// HostAddress returns the first address of the board's subnet that is not the board's.
// With no board, that is 198.18.0.1.
func HostAddress(board netip.Addr) netip.Prefix {
	subnet := Subnet(cmp.Or(board, benchmarking.Addr()))
	first := subnet.Masked().Addr().Next()
	if first == board {
		first = first.Next()
	}
	return netip.PrefixFrom(first, subnet.Bits())
}

// hub hands a link's frames to every tap.
type hub struct {
	mu        sync.Mutex
	listeners []listener
}

type listener struct {
	receive func([]byte)
	fail    func(error)
}

func (h *hub) all() []listener {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.listeners
}

func (h *hub) receive(frame []byte) {
	for _, l := range h.all() {
		l.receive(frame)
	}
}

func (h *hub) fail(err error) {
	for _, l := range h.all() {
		if l.fail != nil {
			l.fail(err)
		}
	}
}

type tap struct {
	soft.Link
	hub *hub
}

func (t tap) Attach(receive func([]byte), fail func(error)) {
	t.hub.mu.Lock()
	defer t.hub.mu.Unlock()
	t.hub.listeners = append(t.hub.listeners, listener{receive, fail})
}
