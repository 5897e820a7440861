package nic

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/internal/sealed"
)

const (
	pollBatch = 32
	// About what a queue entry takes in the pinned memory of a hardware NIC.
	entrySize = 128
)

// nextVector spreads the CQs over the device's interrupts.
var nextVector atomic.Uint32

type cq struct {
	sealed.Mark
	d       *domain
	handle  uintptr // 0 once closed
	channel *ibvCompChannel
	watcher *watcher // nil if the provider busy polls
	closing sync.Mutex

	// The device cannot be asked whether it has a completion without giving it up, so they wait here.
	buffer [pollBatch]verbs.Completion
	polled []verbs.Completion

	headers map[uint32]*grhRing // of the UD QPs that receive here
	retired []uint32            // those that are closed, but whose completions may still wait

	err     error
	armed   bool
	changed condition
	notify  chan<- struct{}
	wanted  atomic.Bool // someone waits for a completion; a spinner reads it without the mutex
}

func (d *domain) NewCQ(depth int) (verbs.CQ, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	switch {
	case d.err != nil:
		return nil, d.err
	case depth < 1 || depth > int(d.limits.maxCQDepth):
		return nil, invalid("CQ depth %d is not from 1 to %d, the limit of %s", depth, d.limits.maxCQDepth, d.device.Name)
	}
	c := &cq{d: d, headers: map[uint32]*grhRing{}, changed: newCondition()}
	if err := c.open(depth); err != nil {
		return nil, errors.Join(err, c.destroy())
	}
	d.cqs = append(d.cqs, c)
	return c, nil
}

func (c *cq) open(depth int) (err error) {
	d := c.d
	if d.p.spinner == nil {
		c.channel, err = create(d.library, "make a completion channel", func() *ibvCompChannel { return d.createChannel(d.context) })
		if err != nil {
			return err
		}
	}
	vector := int32(nextVector.Add(1) % uint32(max(1, d.context.vectors)))
	c.handle, err = create(d.library, "make a CQ", func() uintptr { return d.createCQ(d.context, int32(depth), 0, c.channel, vector) })
	switch {
	case err != nil:
		return explainPinning(err, uint64(depth)*entrySize)
	case d.p.spinner != nil:
		d.p.spinner.set(c, true)
	default:
		c.watcher, err = d.watch(c.channel.fd, c.drainEvents)
	}
	return err
}

func (c *cq) Poll(batch []verbs.Completion) (n int, err error) {
	c.d.mu.Lock()
	defer c.d.mu.Unlock()
	for n < len(batch) && c.fetch() {
		moved := copy(batch[n:], c.polled)
		n, c.polled = n+moved, c.polled[moved:]
	}
	if n == 0 {
		err = c.err
	}
	return n, err
}

// fetch reports whether there are completions in polled.
func (c *cq) fetch() bool {
	if len(c.polled) > 0 || c.err != nil {
		return len(c.polled) > 0
	}
	d, raw := c.d, &c.d.scratch.completions
	n := d.call(d.context.pollCQ, c.handle, pollBatch, addressOf(raw))
	if n < 0 {
		c.fail(fmt.Errorf("poll a CQ of %s: %w", d.device.Name, errnoOf(n)))
		return false
	}
	flushed := false
	c.polled = c.buffer[:n]
	for i := range c.polled {
		c.polled[i] = translate(&raw[i])
		if status := c.polled[i].Status; status == verbs.StatusFlushed {
			flushed = true
		} else if status != verbs.StatusSuccess {
			d.endQP(raw[i].qp, status)
		} else if h := c.headers[raw[i].qp]; h != nil && c.polled[i].Op == verbs.OpReceive {
			h.take(&c.polled[i], &raw[i])
		}
	}
	for n == 0 && len(c.retired) > 0 {
		c.forget(c.retired[0])
	}
	if flushed {
		c.explainFlushes()
	}
	return n > 0
}

// forget drops what the CQ has kept of a UD QP that is closed.
func (c *cq) forget(number uint32) {
	delete(c.headers, number)
	c.retired = without(c.retired, number)
}

var errStopped = fmt.Errorf("the device stopped the QP, as it does when it refuses a peer's request (%w)", verbs.StatusFlushed)

// explainFlushes sees to it that a QP has an error by the time that its flushed requests are seen.
func (c *cq) explainFlushes() {
	c.d.drainAsync()
	for _, done := range c.polled {
		if done.Status == verbs.StatusFlushed {
			c.d.endQP(done.QP, errStopped)
		}
	}
}

func (d *domain) endQP(number uint32, cause error) {
	for _, q := range d.qps {
		if q.number == number {
			q.end(cause)
		}
	}
}

var completedOps = [256]verbs.Op{
	wcSend: verbs.OpSend, wcWrite: verbs.OpWrite, wcRead: verbs.OpRead, wcCompareSwap: verbs.OpCompareSwap, wcFetchAdd: verbs.OpFetchAdd,
	wcReceive: verbs.OpReceive, wcReceiveWrite: verbs.OpReceiveWrite,
}

func translate(wc *ibvWC) verbs.Completion {
	done := verbs.Completion{ID: wc.id, QP: wc.qp, Status: verbs.Status(wc.status)}
	if done.Status != verbs.StatusSuccess {
		return done
	}
	if done.Op = completedOps[uint8(wc.opcode)]; done.Op != verbs.OpReceive && done.Op != verbs.OpReceiveWrite {
		return done
	}
	done.Length = int(wc.length)
	if wc.flags&wcHasImmediate != 0 {
		done.HasImmediate, done.Immediate = true, be.Uint32(wc.immediate[:])
	}
	return done
}

func (c *cq) ready() bool { return c.fetch() || c.err != nil }

// readyOrArm returns true, or else has the next completion reach announce.
func (c *cq) readyOrArm() bool {
	if c.ready() {
		return true
	}
	c.wanted.Store(true)
	if c.armed || c.channel == nil {
		return false
	}
	if result := c.d.call(c.d.context.notifyCQ, c.handle, 0, 0); result != 0 {
		c.fail(fmt.Errorf("arm a CQ of %s: %w", c.d.device.Name, errnoOf(result)))
	}
	c.armed = true
	return c.ready() // one that came just before raises no event
}

func (c *cq) drainEvents() {
	d, results := c.d, &c.d.scratch.results
	for d.call(d.getCQEvent, addressOf(c.channel), addressOf(&results[0]), addressOf(&results[1])) == 0 {
		d.call(d.ackCQEvents, c.handle, 1, 0)
		c.armed = false
	}
	if c.wanted.Load() && c.readyOrArm() {
		c.announce()
	}
}

func (c *cq) spin() {
	if c.wanted.Load() && c.d.mu.TryLock() {
		if c.ready() {
			c.announce()
		}
		c.d.mu.Unlock()
	}
}

func (c *cq) announce() {
	c.wanted.Store(false)
	c.changed.signal()
	if c.notify != nil {
		poke(c.notify)
		c.notify = nil
	}
}

func (c *cq) fail(cause error) {
	if c.err == nil {
		c.err = cause
	}
	c.announce()
}

func (c *cq) Wait(ctx context.Context) error {
	c.d.mu.Lock()
	defer c.d.mu.Unlock()
	if err := c.d.await(ctx, c.d.p.Clock(), &c.changed, c.readyOrArm); err != nil || len(c.polled) > 0 {
		return err
	}
	return c.err
}

func (c *cq) Notify(wake chan<- struct{}) {
	c.d.mu.Lock()
	defer c.d.mu.Unlock()
	if c.notify = wake; c.readyOrArm() {
		c.announce()
	}
}

func (c *cq) Close() error {
	c.closing.Lock()
	defer c.closing.Unlock()
	d := c.d
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, q := range d.qps {
		if q.sendCQ == c || q.receiveCQ == c {
			return invalid("close a CQ's QPs before the CQ")
		}
	}
	c.err, c.polled = verbs.ErrClosed, nil
	c.announce()
	var err error
	if w := c.watcher; w != nil {
		c.watcher = nil
		d.mu.Unlock()
		err = w.Close()
		d.mu.Lock()
	}
	if d.p.spinner != nil {
		d.p.spinner.set(c, false)
	}
	d.cqs = without(d.cqs, c)
	return errors.Join(err, c.destroy())
}

func (c *cq) destroy() (err error) {
	if c.handle != 0 {
		err = c.d.try("destroy a CQ", func() int32 { return c.d.destroyCQ(c.handle) })
	}
	if c.channel != nil {
		err = errors.Join(err, c.d.try("destroy a completion channel", func() int32 { return c.d.destroyChannel(c.channel) }))
	}
	c.handle, c.channel = 0, nil
	return err
}
