package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/bits"
	"net/netip"
	"time"

	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/internal/wire"
)

const (
	firstRedial   = 50 * time.Millisecond
	slowestRedial = 500 * time.Millisecond
)

var errStalled = errors.New("the probe stalled")

// Dial connects to a stream of the board at an IP address, and lends it every slot. It keeps trying
// while the stream is busy. If the path does not carry full-size packets it settles for smaller
// ones, and says so in the log and in Info. The context governs only the call.
func Dial(ctx context.Context, addr string, config Config) (*Stream, error) {
	ip, err := netip.ParseAddr(addr)
	if err != nil {
		return nil, fmt.Errorf("%w: %q is not an IP address, such as 198.18.0.2", ErrConfig, addr)
	}
	d := dialer{Config: config.withDefaults(), anySlots: config.Slots == 0, wake: make(chan struct{}, 1)}
	if err := d.check(); err != nil {
		return nil, err
	}
	d.board = netip.AddrPortFrom(ip.Unmap(), uint16(d.BasePort+d.Stream))
	d.clock = d.Provider.Clock()
	d.alarm = d.clock.NewTimer(func() { poke(d.wake) })
	defer d.alarm.Stop()
	s, err := d.dial(ctx)
	if err != nil {
		return nil, fmt.Errorf("connect to stream %d of %v: %w", d.Stream, ip, err)
	}
	return s, nil
}

type dialer struct {
	Config
	anySlots bool
	board    netip.AddrPort
	clock    verbs.Clock
	alarm    verbs.Timer
	wake     chan struct{}

	reply   wire.Reply // of the latest attempt
	stalled int
}

func (d *dialer) dial(ctx context.Context) (*Stream, error) {
	pause, busyUntil := firstRedial, d.after(d.BusyTimeout)
	for {
		s, err := d.attempt(ctx)
		refused, _ := errors.AsType[*refusal](err)
		switch size := int(d.reply.PayloadSize); {
		case errors.Is(err, errStalled) && size == wire.MinPayload:
			return nil, fmt.Errorf("%w: not even %d bytes of payload get here, so check the switch and any firewall",
				ErrPathMTU, size)
		case errors.Is(err, errStalled):
			d.stalled, d.MaxPayload, busyUntil = size, size/2, d.after(d.BusyTimeout)
		case errors.Is(err, ErrSlots) && d.anySlots && 0 < refused.limit && refused.limit < uint32(d.Slots):
			d.Slots = int(refused.limit)
		case errors.Is(err, ErrBusy) && d.clock.Now() < busyUntil:
			for until := d.after(pause); d.clock.Now() < until; {
				if err := d.wait(ctx, until); err != nil {
					return nil, err
				}
			}
			pause = min(2*pause, slowestRedial)
		case err == nil && d.stalled != 0:
			d.Logger.Warn("the path drops large packets, so the stream uses smaller ones: raise the MTU of each switch and NIC on the way",
				"board", d.board.Addr(), "dropped_payload", d.stalled, "payload", size)
			return s, nil
		default:
			return s, err
		}
	}
}

func (d *dialer) after(nominal time.Duration) time.Duration {
	return d.clock.Now() + d.clock.Slow(max(0, nominal))
}

// wait blocks until the deadline at the latest.
func (d *dialer) wait(ctx context.Context, deadline time.Duration) error {
	d.alarm.Reset(max(0, deadline-d.clock.Now()))
	return d.clock.Wait(ctx, d.wake)
}

func (d *dialer) attempt(ctx context.Context) (s *Stream, err error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	c, err := openChannel(ctx, d.Provider, d.board.Addr(), d.Slots)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = c.close() // the first error is the one to report
		}
	}()
	if err := d.connect(ctx, c); err != nil {
		return nil, err
	}
	info := d.info()
	if info.SlotSize <= 0 {
		return nil, fmt.Errorf("%w: the board does not know its frame size, so give a slot size", ErrConfig)
	}
	if err := d.awaitProbe(ctx, c); err != nil {
		return nil, err
	}
	return newStream(c, d.clock, info, d.Timeout)
}

func (d *dialer) connect(ctx context.Context, c *channel) error {
	request := wire.Request{
		// These differ for each connection, yet repeat with a simulation's seed.
		Epoch:      c.region.Remote(0).RKey ^ c.qp.Number()<<8 ^ uint32(d.clock.Now()),
		PayloadCap: uint32(min(d.MaxPayload, wire.MaxPayload)),
		Slots:      uint32(d.Slots),
	}
	data, err := c.qp.Connect(ctx, d.board, verbs.ConnConfig{
		PrivateData: request.Append(nil), Timeout: d.Timeout, TrafficClass: d.TrafficClass,
		ACKTimeout: d.Timeout / 4, // with 7 retries, the transport outlasts Timeout
	})
	if reject, ok := errors.AsType[*verbs.RejectError](err); ok {
		return explain(reject, d.Config)
	} else if err != nil {
		return err
	}
	d.reply, err = wire.ParseReply(data)
	switch r := d.reply; {
	case err == wire.ErrVersion:
		return fmt.Errorf("%w: update this program", ErrVersion)
	case err != nil:
		return protocolError("its reply is unreadable (%v), so check the address and the base port", err)
	case r.Epoch != request.Epoch:
		return protocolError("it echoed epoch %#x as %#x", request.Epoch, r.Epoch)
	case r.Features != 0:
		return protocolError("it granted features %#x, which were not asked for", r.Features)
	case bits.OnesCount32(r.PayloadSize) != 1 || r.PayloadSize < wire.MinPayload ||
		r.PayloadSize > cmp.Or(request.PayloadCap, wire.MaxPayload):
		return protocolError("it chose a payload size of %d", r.PayloadSize)
	case r.MaxLoans < request.Slots:
		return protocolError("it accepted %d slots, but holds only %d", request.Slots, r.MaxLoans)
	}
	return nil
}

// awaitProbe first has an empty SEND acknowledged. That stands in for a lost RTU, and tells a path
// that drops large packets from one that has gone dead.
func (d *dialer) awaitProbe(ctx context.Context, c *channel) error {
	if err := c.send(0); err != nil {
		return err
	}
	arrived, answered, deadline := false, false, d.after(d.Timeout)
	for {
		_, err := c.poll(func(b []byte) error {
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

func (d *dialer) info() Info {
	r := d.reply
	return Info{
		Provider: d.Provider.Name(), Addr: d.board.Addr(), Serial: r.Serial, Epoch: r.Epoch,
		Stream: int(r.Stream), Streams: int(r.Streams),
		Stallable: r.Flags&wire.ReplyStallable != 0, Pattern: r.Flags&wire.ReplyPattern != 0,
		FrameSize: int(r.FrameSize), MaxSlots: int(r.MaxLoans),
		Slots: d.Slots, SlotSize: cmp.Or(d.SlotSize, int(r.FrameSize)),
		PayloadSize: int(r.PayloadSize), StalledPayloadSize: d.stalled,
	}
}
