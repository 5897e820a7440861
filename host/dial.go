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
	"github.com/sluice-rdma/sluice/internal/backing"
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
	if ip = ip.Unmap(); err != nil || ip.IsUnspecified() || ip.IsMulticast() {
		return nil, fmt.Errorf("%w: %q is not a board's IP address, such as 198.18.0.2", ErrConfig, addr)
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

func dialFirst(ctx context.Context, ip netip.Addr, config Config) (s *Stream, err error) {
	if config.Provider == nil {
		if config.Provider, err = chooseProvider(ip); err != nil {
			return nil, err
		}
	}
	s = &Stream{clock: config.Provider.Clock(), wake: make(chan struct{}, 1), err: ErrUnreachable}
	d := &s.dialer
	*d = dialer{Config: config.withDefaults(), stream: s, anySlots: config.Slots == 0, clock: s.clock, wake: make(chan struct{}, 1)}
	d.board = netip.AddrPortFrom(ip, uint16(d.BasePort+d.Stream))
	d.alarm = d.clock.NewTimer(func() { poke(d.wake) })
	s.log = d.Logger.With("board", ip, "stream", d.Stream)
	s.timeout, s.timer = d.Timeout, s.clock.NewTimer(s.tick)
	if err := d.dial(ctx); err != nil {
		_ = s.Close() // it has no connection to fail on
		return nil, err
	}
	return s, nil
}

// dialer makes a stream's connections, one at a time.
type dialer struct {
	Config
	stream   *Stream
	anySlots bool // the number is ours to choose, and not yet fixed
	board    netip.AddrPort
	clock    verbs.Clock
	alarm    verbs.Timer
	wake     chan struct{}

	// Of the latest attempt.
	epoch      uint32
	reply      wire.Reply
	payloadCap int
	stalled    int
}

func (d *dialer) dial(ctx context.Context) error {
	defer d.alarm.Stop()
	d.payloadCap, d.stalled = d.MaxPayload, 0 // the path may have changed
	pause, busyUntil := firstRedial, d.after(d.BusyTimeout)
	for {
		err := d.attempt(ctx)
		refused, _ := errors.AsType[*refusal](err)
		switch size := int(d.reply.PayloadSize); {
		case errors.Is(err, errStalled) && size == wire.MinPayload:
			return fmt.Errorf("%w: not even %d bytes of payload get here, so check the switch and any firewall",
				ErrPathMTU, size)
		case errors.Is(err, errStalled):
			d.stalled, d.payloadCap, busyUntil = size, size/2, d.after(d.BusyTimeout)
		case errors.Is(err, ErrSlots) && d.anySlots && 0 < refused.limit && refused.limit < uint32(d.Slots):
			d.Slots = int(refused.limit)
		case errors.Is(err, ErrBusy) && d.clock.Now() < busyUntil:
			for until := d.after(pause); d.clock.Now() < until; {
				if err := d.wait(ctx, until); err != nil {
					return err
				}
			}
			pause = min(2*pause, slowestRedial)
		case err == nil && d.stalled != 0:
			d.stream.log.Warn("the path drops large packets, so the stream uses smaller ones: raise the MTU of each switch and NIC on the way",
				"dropped_payload", d.stalled, "payload", size)
			return nil
		default:
			return err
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

func (d *dialer) attempt(ctx context.Context) (err error) {
	if err := ctx.Err(); err != nil {
		return err
	}
	c, err := openChannel(ctx, d.Provider, d.board.Addr(), d.Slots)
	if err != nil {
		return err
	}
	defer func() {
		if err != nil {
			_ = c.close() // the first error is the one to report
		}
	}()
	if err := d.connect(ctx, c); err != nil {
		return err
	}
	if d.SlotSize == 0 && d.reply.FrameSize == 0 {
		return fmt.Errorf("%w: the board does not know its frame size, so give a slot size", ErrConfig)
	}
	if err := d.awaitProbe(ctx, c); err != nil {
		return err
	}
	nic := c.domain.Device()
	if d.stream.pool == nil {
		if err := d.makeSlots(nic); err != nil {
			return err
		}
	}
	region, method, err := d.stream.pool.block.Register(c.domain)
	if err != nil {
		return fmt.Errorf("register %d slots of %d bytes: %w", d.Slots, d.SlotSize, err)
	}
	return d.stream.resume(c, region, d.info(nic, method))
}

// makeSlots fixes their number and size for all connections.
func (d *dialer) makeSlots(nic verbs.Device) error {
	source := backing.Source(d.Memory)
	d.SlotSize = cmp.Or(d.SlotSize, int(d.reply.FrameSize))
	if d.anySlots {
		d.Slots, d.anySlots = max(1, min(d.Slots, slotsIn(source.Capacity(), d.SlotSize))), false
	}
	pool, err := newPool(source, d.Slots, d.SlotSize, nic)
	if err == nil {
		d.stream.adopt(pool)
	}
	return err
}

func (d *dialer) connect(ctx context.Context, c *channel) error {
	if d.epoch++; d.stream.pool == nil {
		// This differs for each stream, yet repeats with a simulation's seed.
		d.epoch = c.region.Remote(0).RKey ^ c.qp.Number()<<8 ^ uint32(d.clock.Now())
	}
	request := wire.Request{Epoch: d.epoch, PayloadCap: uint32(min(d.payloadCap, wire.MaxPayload)), Slots: uint32(d.Slots)}
	if d.Pattern {
		request.Features, request.PatternSize = wire.FeaturePattern, uint32(d.PatternSize)
	}
	data, err := c.qp.Connect(ctx, d.board, verbs.ConnConfig{
		PrivateData: request.Append(nil), Timeout: d.Timeout, TrafficClass: d.TrafficClass,
		ACKTimeout: ackTimeout(d.Timeout),
	})
	if reject, ok := errors.AsType[*verbs.RejectError](err); ok {
		return explain(reject, d.board.Port(), request)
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
	case r.Features&^request.Features != 0:
		return protocolError("it granted features %#x, which were not asked for", r.Features&^request.Features)
	case r.Features != request.Features:
		return fmt.Errorf("%w: it has no test pattern for a single connection, so dial without one", ErrRefused)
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

func (d *dialer) info(nic verbs.Device, method string) Info {
	r := d.reply
	return Info{
		Provider: d.Provider.Name(), Device: nic.Name, Memory: method,
		Addr: d.board.Addr(), Serial: r.Serial, Boot: r.Boot, Epoch: r.Epoch,
		Stream: int(r.Stream), Streams: int(r.Streams),
		Stallable: r.Flags&wire.ReplyStallable != 0, Pattern: r.Flags&wire.ReplyPattern != 0,
		FrameSize: int(r.FrameSize), MaxSlots: int(r.MaxLoans),
		Slots: d.Slots, SlotSize: d.SlotSize,
		PayloadSize: int(r.PayloadSize), StalledPayloadSize: d.stalled,
	}
}
