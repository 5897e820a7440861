package rig

import (
	"slices"
	"sync"
	"time"

	"github.com/sluice-rdma/sluice/internal/lockstep"
)

// minGroupDelay is the least delay of a board in a group, which is also the group's shortest step.
const minGroupDelay = 100 * time.Nanosecond

// Group is any number of boards in one time. What one sends can reach another, so they all step by
// the shortest of their delays, side by side.
type Group struct {
	Loop *lockstep.Loop

	reached time.Duration // only the loop touches it

	mu     sync.Mutex
	boards []*Board
}

// NewGroup returns a group with no boards, whose loop fails at timeLimit unless that is 0.
func NewGroup(timeLimit time.Duration) *Group {
	g := new(Group)
	g.Loop = lockstep.New(g.advance, timeLimit)
	g.update(func() {})
	return g
}

func (g *Group) join(b *Board) { g.update(func() { g.boards = append(g.boards, b) }) }

// leave returns once the loop has finished with b.
func (g *Group) leave(b *Board) {
	g.Loop.Between(func() {
		g.update(func() { g.boards = slices.DeleteFunc(g.boards, func(other *Board) bool { return other == b }) })
	})
}

// update changes the boards or their delays.
func (g *Group) update(change func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	change()
	least := lockstep.MaxBatch
	for _, b := range g.boards {
		least = min(least, b.delay)
	}
	g.Loop.SetDelay(least)
}

func (g *Group) advance(until, lookahead time.Duration) (time.Duration, error) {
	g.mu.Lock()
	boards := g.boards
	g.mu.Unlock()

	until = min(until, g.reached+lookahead)
	for _, b := range boards {
		if err := b.begin(until, lookahead); err != nil {
			return 0, err
		}
	}
	for _, b := range boards { // in a fixed order, so that a run repeats
		reached, err := b.finish()
		for err == nil && reached < until { // a model ended its batch early
			reached, err = b.advance(until, lookahead)
		}
		if err != nil {
			return 0, err
		}
	}
	g.reached = until
	return until, nil
}
