package lockstep

import (
	"container/heap"
	"time"
)

// Timer calls a function in its loop. Timers that are due together run in the order they were set.
type Timer struct {
	loop  *Loop
	f     func()
	at    time.Duration
	order uint64
	index int // in the heap, or -1
}

// NewTimer returns a stopped timer that calls f.
func (l *Loop) NewTimer(f func()) *Timer { return &Timer{loop: l, f: f, index: -1} }

// Reset schedules the call d from now, and reports whether it replaced a pending one.
func (t *Timer) Reset(d time.Duration) bool { return t.ResetAt(later(t.loop.Now(), d)) }

// ResetAt is Reset for a given time. One that has passed runs first.
func (t *Timer) ResetAt(at time.Duration) bool {
	l := t.loop
	l.mu.Lock()
	defer l.mu.Unlock()
	l.resets++
	t.at, t.order = at, l.resets
	if t.index < 0 {
		heap.Push(&l.timers, t)
		return false
	}
	heap.Fix(&l.timers, t.index)
	return true
}

// Stop cancels the pending call, and reports whether there was one.
func (t *Timer) Stop() bool {
	t.loop.mu.Lock()
	defer t.loop.mu.Unlock()
	if t.index < 0 {
		return false
	}
	heap.Remove(&t.loop.timers, t.index)
	return true
}

type timerHeap []*Timer

func (h *timerHeap) pop() *Timer { return heap.Pop(h).(*Timer) }

func (h timerHeap) Len() int { return len(h) }

func (h timerHeap) Less(i, j int) bool {
	a, b := h[i], h[j]
	return a.at < b.at || a.at == b.at && a.order < b.order
}

func (h timerHeap) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].index, h[j].index = i, j
}

func (h *timerHeap) Push(x any) {
	t := x.(*Timer)
	t.index = len(*h)
	*h = append(*h, t)
}

func (h *timerHeap) Pop() any {
	last := len(*h) - 1
	t := (*h)[last]
	(*h)[last], t.index = nil, -1
	*h = (*h)[:last]
	return t
}
