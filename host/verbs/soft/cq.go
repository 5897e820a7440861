package soft

import (
	"context"

	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/internal/ring"
	"github.com/sluice-rdma/sluice/internal/sealed"
)

type cq struct {
	sealed.Mark
	domain  *domain
	queue   ring.Queue[verbs.Completion]
	err     error
	changed condition
	notify  chan<- struct{}
}

func (d *domain) NewCQ(depth int) (verbs.CQ, error) {
	return adopt(d, func() (verbs.CQ, error) {
		if depth < 1 || depth > maxDepth {
			return nil, invalid("CQ depth %d is not from 1 to %d", depth, maxDepth)
		}
		return &cq{domain: d, queue: ring.New[verbs.Completion](depth), changed: newCondition()}, nil
	})
}

func (c *cq) Poll(batch []verbs.Completion) (int, error) {
	c.domain.p.mu.Lock()
	defer c.domain.p.mu.Unlock()
	if c.err != nil {
		return 0, c.err
	}
	n := min(len(batch), c.queue.Len())
	for i := range n {
		batch[i] = c.queue.Pop()
	}
	return n, nil
}

func (c *cq) Wait(ctx context.Context) error {
	c.domain.p.mu.Lock()
	defer c.domain.p.mu.Unlock()
	if err := c.domain.p.await(ctx, &c.changed, c.ready); err != nil {
		return err
	}
	return c.err
}

func (c *cq) Notify(wake chan<- struct{}) {
	c.domain.p.mu.Lock()
	defer c.domain.p.mu.Unlock()
	if c.notify = wake; c.ready() {
		c.announce()
	}
}

func (c *cq) Close() error {
	c.domain.p.mu.Lock()
	defer c.domain.p.mu.Unlock()
	c.err = verbs.ErrClosed
	c.domain.disown(c)
	c.announce()
	return nil
}

func (c *cq) ready() bool { return c.queue.Len() > 0 || c.err != nil }

func (c *cq) push(completion verbs.Completion) {
	switch {
	case c.err != nil:
	case c.queue.Full():
		c.err = verbs.ErrOverrun
	default:
		c.queue.Push(completion)
	}
	c.announce()
}

func (c *cq) announce() {
	c.changed.signal()
	if c.notify != nil {
		poke(c.notify)
		c.notify = nil
	}
}
