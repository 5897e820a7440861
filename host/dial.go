package host

import (
	"context"
	"fmt"
	"net/netip"

	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/internal/backing"
	"github.com/sluice-rdma/sluice/internal/wire"
)

// Dial connects to a stream of the board at an IP address, and lends it every slot. It keeps trying
// while the stream is busy. If the path does not carry full-size packets it settles for smaller
// ones, and says so in the log and in Info. The context governs only the call.
func Dial(ctx context.Context, addr string, config Config) (*Stream, error) {
	ip, err := parseBoard(addr)
	if err != nil {
		return nil, err
	}
	if err := config.withDefaults().check(); err != nil {
		return nil, err
	}
	s, err := dialFirst(ctx, ip, config)
	if err != nil {
		return nil, fmt.Errorf("connect to stream %d of %v: %w", config.Stream, ip, err)
	}
	return s, nil
}

func dialFirst(ctx context.Context, ip netip.Addr, config Config) (*Stream, error) {
	d, err := newDialer(ip, wire.Sensor, config)
	if err != nil {
		return nil, err
	}
	s := &Stream{dialer: d, log: d.log, wake: make(chan struct{}, 1), err: ErrUnreachable}
	s.watch, d.establish = newWatch(d.clock, d.Timeout, s.tick), s.establish
	if err := d.dial(ctx); err != nil {
		_ = s.Close() // it has no connection to fail on
		return nil, err
	}
	return s, nil
}

func (s *Stream) establish(ctx context.Context, c *channel) error {
	d := s.dialer
	if d.SlotSize == 0 && d.reply.FrameSize == 0 {
		return fmt.Errorf("%w: the board does not know its frame size, so give a slot size", ErrConfig)
	}
	if err := d.awaitProbe(ctx, c); err != nil {
		return err
	}
	nic := c.domain.Device()
	if s.pool == nil {
		pool, err := d.makeSlots(backing.Source(d.Memory), nic)
		if err != nil {
			return err
		}
		s.adopt(pool)
	}
	region, method, err := s.pool.block.Register(c.domain)
	if err != nil {
		return fmt.Errorf("register %d slots of %d bytes: %w", d.Slots, d.SlotSize, err)
	}
	return s.resume(c, region, d.info(nic, method))
}

// awaitProbe first has an empty SEND acknowledged. That stands in for a lost RTU, and tells a path
// that drops large packets from one that has gone dead.
func (d *dialer) awaitProbe(ctx context.Context, c *channel) error {
	if err := c.send(0); err != nil {
		return err
	}
	arrived, answered, deadline := false, false, d.after(d.Timeout)
	for {
		_, err := c.poll(func(b []byte, _ *verbs.Completion) error {
			kind, probe, _, err := wire.Split(b)
			if !arrived && (err != nil || kind != wire.TypeProbe || len(probe) != int(d.reply.PayloadSize)) {
				return protocolError("its first message is not a probe of %d bytes", d.reply.PayloadSize)
			}
			if kind == wire.TypeRecord {
				return protocolError("it sent a frame record before any loan")
			}
			arrived = true
			return nil
		})
		switch expired := d.clock.Now() >= deadline; {
		case err != nil || arrived:
			return err
		case !answered && c.inFlight() == 0:
			answered, deadline = true, d.after(d.ProbeTimeout)
		case expired && answered:
			return errStalled
		case expired:
			return silence(d.Timeout)
		}
		c.cq.Notify(d.wake)
		if err := d.wait(ctx, deadline); err != nil {
			return err
		}
	}
}
