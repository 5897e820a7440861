package host

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net/netip"
	"time"

	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/internal/backing"
	"github.com/sluice-rdma/sluice/internal/wire"
)

// OutputConfig says which output to send to, and how. A zero field means its default, which is that
// of the same field of [Config]. OutputConfig may gain fields, so fill it by name.
type OutputConfig struct {
	Provider verbs.Provider
	// Output is the index of the board's output port.
	Output   int
	BasePort int

	// Memory is where the buffers lie: the sender's own, or [CallerMemory].
	Memory Memory
	// Slots is how many buffers can be held or on their way at once.
	Slots int
	// SlotSize is the bytes in a buffer, and so the largest frame. It has no default.
	SlotSize     int
	MaxPayload   int
	TrafficClass uint8

	Timeout, BusyTimeout, ProbeTimeout time.Duration

	// Logger hears of a fallback to smaller packets.
	Logger *slog.Logger
}

func (c OutputConfig) shared() Config {
	return Config{
		Provider: c.Provider, Stream: c.Output, BasePort: c.BasePort, Memory: c.Memory, Slots: c.Slots, SlotSize: c.SlotSize,
		MaxPayload: c.MaxPayload, TrafficClass: c.TrafficClass,
		Timeout: c.Timeout, BusyTimeout: c.BusyTimeout, ProbeTimeout: c.ProbeTimeout, Logger: c.Logger,
	}
}

func (c OutputConfig) check() error {
	shared := c.shared().withDefaults()
	switch {
	case c.Output < 0 || shared.BasePort < 0 || c.Output > math.MaxUint16-wire.OutputPorts-shared.BasePort:
		return fmt.Errorf("%w: base port %d and output %d do not make a port from 1 to 65535", ErrConfig, shared.BasePort, c.Output)
	case c.SlotSize == 0:
		return fmt.Errorf("%w: give the size of the largest frame as the slot size", ErrConfig)
	}
	return shared.check()
}

// DialOutput connects to an output of the board at an IP address. Like [Dial], it keeps trying while
// the output is busy, and settles for smaller packets if it must. The context governs only the call.
func DialOutput(ctx context.Context, addr string, config OutputConfig) (*Sender, error) {
	ip, err := parseBoard(addr)
	if err != nil {
		return nil, err
	}
	if err := config.check(); err != nil {
		return nil, err
	}
	s := &Sender{name: fmt.Sprintf("output %d of %v", config.Output, ip)}
	if err := s.dial(ctx, ip, config.shared()); err != nil {
		return nil, fmt.Errorf("connect to %s: %w", s.name, err)
	}
	return s, nil
}

func (s *Sender) dial(ctx context.Context, ip netip.Addr, config Config) error {
	d, err := newDialer(ip, wire.Output, config)
	if err != nil {
		return err
	}
	d.establish = func(ctx context.Context, c *channel) error { return s.establish(ctx, d, c) }
	return d.dial(ctx)
}

func (s *Sender) establish(ctx context.Context, d *dialer, c *channel) error {
	if err := d.probe(ctx, c); err != nil {
		return err
	}
	nic := c.domain.Device()
	pool, err := d.makeSlots(backing.Source(d.Memory).Or(c.domain), nic)
	if err != nil {
		return err
	}
	if pool.bytes == nil {
		pool.free()
		return fmt.Errorf("%w: a sender's buffers must be in host memory", ErrConfig)
	}
	region, err := c.domain.Register(pool.bytes, verbs.RemoteRead)
	if err != nil {
		pool.free()
		return fmt.Errorf("register %d slots of %d bytes: %w", d.Slots, d.SlotSize, err)
	}
	s.begin(c, pool, region, newWatch(d.clock, d.Timeout, s.tick), d.info(nic, "host"))
	return nil
}

// probe has a small SEND acknowledged and then a full-size one, which tells a path that drops large
// packets from one that has gone dead.
func (d *dialer) probe(ctx context.Context, c *channel) error {
	if err := c.send(0); err != nil {
		return err
	}
	if err := d.awaitACKs(ctx, c, d.Timeout, silence(d.Timeout)); err != nil {
		return err
	}
	// The second draws a NAK if the probe is merely lost.
	if err := errors.Join(c.sendProbe(int(d.reply.PayloadSize)), c.send(0)); err != nil {
		return err
	}
	err := d.awaitACKs(ctx, c, d.ProbeTimeout, errStalled)
	if errors.Is(err, verbs.StatusRetryExceeded) {
		return errStalled
	}
	return err
}

func (d *dialer) awaitACKs(ctx context.Context, c *channel, timeout time.Duration, late error) error {
	for deadline := d.after(timeout); ; {
		_, err := c.poll(func(_ []byte, done *verbs.Completion) error {
			if done.HasImmediate && done.Immediate != 0 {
				return protocolError("it returned slots before any offer")
			}
			return nil
		})
		if err != nil || c.inFlight() == 0 {
			return err
		} else if d.clock.Now() >= deadline {
			return late
		}
		c.cq.Notify(d.wake)
		if err := d.wait(ctx, deadline); err != nil {
			return err
		}
	}
}
