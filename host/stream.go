package host

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/internal/ring"
	"github.com/sluice-rdma/sluice/internal/wire"
)

// Stream is a connection to one of a board's sensor ports. It is safe for concurrent use.
// Always close it, even after an error.
type Stream struct {
	clock     verbs.Clock
	info      Info
	wake      chan struct{}
	closeOnce sync.Once

	mu      sync.Mutex
	channel *channel // not to be used once err is set, except by Close
	region  verbs.Region
	pool    *pool
	err     error
	closed  bool // the board can no longer reach the pool
	waiters int
	stats   Stats

	// A slot goes round these three queues, and is held between the last and the first.
	idle, lent ring.Queue[*slot]
	arrived    ring.Queue[Frame]

	nextSequence uint64
	watch
}

func newStream(c *channel, clock verbs.Clock, info Info, timeout time.Duration) (*Stream, error) {
	pool, err := newPool(info.Slots, info.SlotSize)
	if err != nil {
		return nil, err
	}
	region, err := c.domain.Register(pool.memory, verbs.LocalWrite|verbs.RemoteWrite)
	if err != nil {
		free(pool.memory)
		return nil, fmt.Errorf("register %d bytes of slots: %w", len(pool.memory), err)
	}
	s := &Stream{
		clock: clock, info: info, wake: make(chan struct{}, 1), channel: c, region: region, pool: pool,
		idle: ring.New[*slot](info.Slots), lent: ring.New[*slot](info.Slots), arrived: ring.New[Frame](info.Slots),
	}
	for i := range pool.slots {
		s.idle.Push(&pool.slots[i])
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.startWatch(timeout)
	s.lend(true)
	return s, nil
}

// Info describes the connection.
func (s *Stream) Info() Info { return s.info }

// Stats returns the counters as of one instant.
func (s *Stream) Stats() Stats {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.poll()
	stats := s.stats
	stats.Lent, stats.Queued = s.lent.Len(), s.arrived.Len()
	return stats
}

// Next blocks until it can return the next frame. Its errors are those of Receive.
func (s *Stream) Next(ctx context.Context) (Frame, error) {
	var batch [1]Frame
	_, err := s.Receive(ctx, batch[:])
	return batch[0], err
}

// Receive blocks until a frame has arrived, then fills batch with those that have, in order, and
// returns how many. It returns frames or an error, never both. Release each frame.
//
// The context's error leaves the stream as it was. Any other error is final, and comes after
// every frame that arrived before it, except that Close discards those.
func (s *Stream) Receive(ctx context.Context, batch []Frame) (int, error) {
	if err := ctx.Err(); err != nil || len(batch) == 0 {
		return 0, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.wakeWaiter() // there may be more for it, and the CQ's notice is spent
	for {
		s.poll()
		s.lend(false)
		if n := min(len(batch), s.arrived.Len()); n > 0 {
			for i := range n {
				batch[i] = s.arrived.Pop()
			}
			s.stats.Held += n
			return n, nil
		}
		if s.err != nil {
			return 0, s.err
		}
		if err := s.wait(ctx); ctx.Err() != nil {
			return 0, ctx.Err()
		} else if err != nil {
			s.poll()
			s.fail(err)
		}
	}
}

func (s *Stream) wait(ctx context.Context) error {
	s.channel.cq.Notify(s.wake)
	s.waiters++
	s.mu.Unlock()
	err := s.clock.Wait(ctx, s.wake)
	s.mu.Lock()
	s.waiters--
	return err
}

func (s *Stream) wakeWaiter() {
	if s.waiters > 0 {
		poke(s.wake)
	}
}

func poke(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}

// Close ends the board's access to memory, makes Next and Receive return ErrClosed, and waits up to
// a second for the board to confirm. Held frames stay readable until they are released. A second
// Close returns nil.
func (s *Stream) Close() (err error) {
	s.closeOnce.Do(func() {
		s.mu.Lock()
		s.fail(ErrClosed)
		s.err = fmt.Errorf("the stream is %w", ErrClosed)
		for s.arrived.Len() > 0 {
			s.arrived.Pop()
		}
		s.mu.Unlock()

		err = s.channel.close()

		s.mu.Lock()
		defer s.mu.Unlock()
		s.closed = true
		s.freeIfUnused()
	})
	return err
}

func (s *Stream) freeIfUnused() {
	if s.closed && s.stats.Held == 0 {
		free(s.pool.memory)
	}
}

// fail ends the connection. The first cause is kept.
func (s *Stream) fail(cause error) {
	if s.err != nil {
		return
	}
	s.err = fmt.Errorf("stream %d of %v: %w", s.info.Stream, s.info.Addr, cause)
	s.channel.qp.Disconnect()
	s.timer.Stop()
	s.wakeWaiter()
}

// poll takes in all that the board has sent.
func (s *Stream) poll() {
	if s.err != nil {
		return
	}
	acked := s.channel.acked
	heard, err := s.channel.poll(s.handle)
	if heard {
		s.heard(s.channel.acked != acked)
	}
	if errors.Is(err, verbs.StatusRetryExceeded) {
		err = fmt.Errorf("%w: %w", ErrTimeout, err)
	}
	if err != nil {
		s.fail(err)
	}
}

func (s *Stream) handle(b []byte) error {
	kind, message, _, err := wire.Split(b)
	switch {
	case len(b) == 0:
		return nil
	case err != nil:
		return protocolError("a SEND of %d bytes holds a message with an %v", len(b), err)
	case kind != wire.TypeRecord:
		return nil
	}
	r, err := wire.ParseRecord(message)
	var dropped uint64
	if s.stats.Frames > 0 {
		dropped = r.Sequence - s.nextSequence
	}
	switch {
	case err != nil:
		return protocolError("a frame record has only %d bytes", len(message))
	case s.lent.Len() == 0 || (*s.lent.At(0)).index != r.Slot:
		return protocolError("it returned slot %d, which is not its oldest loan", r.Slot)
	case int64(r.Size) > int64(s.info.SlotSize):
		return protocolError("it claims %d bytes in a slot of %d", r.Size, s.info.SlotSize)
	case int64(dropped) < 0:
		return protocolError("frame %d came after frame %d", r.Sequence, s.nextSequence-1)
	}
	s.admit(&r, dropped)
	return nil
}

func (s *Stream) admit(r *wire.Record, dropped uint64) {
	slot := s.lent.Pop()
	f := Frame{
		Sequence: r.Sequence, Offset: r.Offset, Dropped: dropped, Epoch: s.info.Epoch, Flags: Flags(r.Flags),
		FirstTime: r.FirstTime, LastTime: r.LastTime, TimeSource: TimeSource(r.TimeSource),
		Width: int(r.Width), Height: int(r.Height), Stride: int(r.Stride), Format: r.Format, Metadata: r.Metadata,
		stream: s, slot: slot, hold: slot.hold.Load(), size: int(r.Size),
	}
	s.arrived.Push(f)
	s.nextSequence = r.Sequence + 1
	s.stats.Frames++
	s.stats.Bytes += uint64(r.Size)
	s.stats.Dropped += dropped
	if !f.Good() {
		s.stats.Faulty++
	}
}
