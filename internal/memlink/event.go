package memlink

import (
	"container/heap"
	"time"
)

// event is a frame on its way, or a timer.
type event struct {
	at    time.Duration
	order uint64 // breaks ties
	index int    // in the heap, or -1

	from  *Port
	frame []byte

	hub  *Hub
	call func()
}

func (e *event) Reset(d time.Duration) bool {
	e.hub.mu.Lock()
	defer e.hub.mu.Unlock()
	pending := e.cancel()
	e.hub.add(e, d)
	return pending
}

func (e *event) Stop() bool {
	e.hub.mu.Lock()
	defer e.hub.mu.Unlock()
	return e.cancel()
}

func (e *event) cancel() bool {
	if e.index < 0 {
		return false
	}
	heap.Remove(&e.hub.events, e.index)
	return true
}

// events is a heap, earliest first.
type events []*event

func (q events) Len() int { return len(q) }

func (q events) Less(i, j int) bool {
	return q[i].at < q[j].at || q[i].at == q[j].at && q[i].order < q[j].order
}

func (q events) Swap(i, j int) {
	q[i], q[j] = q[j], q[i]
	q[i].index, q[j].index = i, j
}

func (q *events) Push(item any) {
	e := item.(*event)
	e.index, *q = len(*q), append(*q, e)
}

func (q *events) Pop() any {
	e := (*q)[len(*q)-1]
	e.index, *q = -1, (*q)[:len(*q)-1]
	return e
}
