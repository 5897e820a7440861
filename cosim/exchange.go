package cosim

import (
	"context"
	"time"

	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/internal/regbus"
	"github.com/sluice-rdma/sluice/internal/rig"
)

// polled is embedded in Board for package driver, which polls the board through it in simulated time.
type polled = regbus.Handle

func polledOf(board *rig.Board) polled {
	return regbus.Bus{Clock: boardClock{board}, Exchange: board.Exchange}.Handle()
}

type boardClock struct{ rig *rig.Board }

func (c boardClock) Now() time.Duration                 { return c.rig.Loop.Now() }
func (c boardClock) Slow(d time.Duration) time.Duration { return d / time.Duration(c.rig.SpeedUp()) }
func (c boardClock) NewTimer(f func()) verbs.Timer      { return c.rig.Loop.NewTimer(f) }

func (c boardClock) Wait(ctx context.Context, wake <-chan struct{}) error {
	return c.rig.Loop.Wait(ctx, wake)
}
