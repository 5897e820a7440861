package cosim

import (
	"bytes"
	"context"
	"net"
	"slices"
	"sync/atomic"
	"time"

	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/host/verbs/soft"
)

// Port is a host's Ethernet port on the link, with the simulation's clock.
type Port struct {
	link      *Link
	mac       net.HardwareAddr
	receive   atomic.Pointer[func([]byte)]
	unplugged atomic.Bool
}

var _ soft.Link = (*Port)(nil)

// NewPort adds a port that receives the link's frames to mac and to group addresses.
// With a nil mac it receives them all.
func (l *Link) NewPort(mac net.HardwareAddr) *Port {
	p := &Port{link: l, mac: slices.Clone(mac)}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.ports = append(l.ports, p)
	return p
}

// Unplug cuts the port off for good and without a word, as if its host had been killed.
func (p *Port) Unplug() { p.unplugged.Store(true) }

// Attach implements [soft.Link]. fail is called when the simulation fails or is closed.
func (p *Port) Attach(receive func(frame []byte), fail func(error)) {
	p.receive.Store(&receive)
	if fail != nil {
		p.link.loop.OnFail(fail)
	}
}

// Send implements [soft.Link].
func (p *Port) Send(frame []byte) error {
	if err := p.link.loop.Err(); err != nil || p.unplugged.Load() {
		return err
	}
	p.link.carry(Packet{Direction: ToBoard, Time: p.Now(), Data: frame})
	return nil
}

func (p *Port) offer(frame []byte) {
	receive := p.receive.Load()
	if receive == nil || p.unplugged.Load() {
		return
	}
	if bytes.HasPrefix(frame, p.mac) || len(frame) > 0 && isGroup(frame) {
		(*receive)(frame)
	}
}

// Now implements [verbs.Clock].
func (p *Port) Now() time.Duration { return p.link.loop.Now() }

// Slow implements [verbs.Clock]. It divides d by the speed-up.
func (p *Port) Slow(d time.Duration) time.Duration { return d / time.Duration(p.link.speedUp()) }

// NewTimer implements [verbs.Clock].
func (p *Port) NewTimer(f func()) verbs.Timer { return p.link.loop.NewTimer(f) }

// Wait implements [verbs.Clock]. Simulated time passes while it waits.
func (p *Port) Wait(ctx context.Context, wake <-chan struct{}) error {
	return p.link.loop.Wait(ctx, wake)
}
