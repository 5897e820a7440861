package boardverbs

import (
	"cmp"
	"context"

	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/internal/ring"
)

type cq struct {
	owned
	queue  ring.Queue[verbs.Completion]
	err    error
	notify chan<- struct{}
}

func (d *domain) NewCQ(depth int) (verbs.CQ, error) {
	defer d.s.lock()()
	if err := d.usable(); err != nil {
		return nil, err
	}
	if depth < 1 || depth > maxDepth {
		return nil, invalid("CQ depth %d is not from 1 to %d", depth, maxDepth)
	}
	c := &cq{owned: d.own(), queue: ring.New[verbs.Completion](depth)}
	d.s.cqs = append(d.s.cqs, c)
	return c, nil
}

// failure holds the session's error back until the completions that it flushed have been polled.
func (c *cq) failure() error {
	if c.err == nil && c.queue.Len() == 0 {
		return c.s.err
	}
	return c.err
}

func (c *cq) ready() bool { return c.queue.Len() > 0 || c.failure() != nil }

func (c *cq) Poll(batch []verbs.Completion) (int, error) {
	defer c.s.lock()()
	if err := c.failure(); err != nil {
		return 0, err
	}
	n := min(len(batch), c.queue.Len())
	for i := range n {
		batch[i] = c.queue.Pop()
	}
	return n, nil
}

func (c *cq) Wait(ctx context.Context) error {
	defer c.s.lock()()
	return cmp.Or(c.s.await(ctx, c.ready), c.failure())
}

func (c *cq) Notify(wake chan<- struct{}) {
	defer c.s.lock()()
	c.notify = wake
	c.notice()
}

func (c *cq) Close() error {
	defer c.s.lock()()
	c.close()
	return nil
}

func (c *cq) close() {
	c.err, c.s.cqs = verbs.ErrClosed, without(c.s.cqs, c)
	c.notice()
}

func (c *cq) push(completion verbs.Completion) {
	switch {
	case c.err != nil:
	case c.queue.Full():
		c.err = verbs.ErrOverrun
	default:
		c.queue.Push(completion)
	}
	c.notice()
}

func (c *cq) notice() {
	if c.notify != nil && c.ready() {
		poke(c.notify)
		c.notify = nil
	}
}
