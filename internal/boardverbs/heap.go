package boardverbs

import (
	"slices"
	"sync"
)

// PageSize is the alignment of all that is allocated.
const PageSize = 4096

// block is a part of the board's memory.
type block struct{ offset, size int }

func (b block) end() int { return b.offset + b.size }

// heap deals out the board's memory, first fit. It outlasts sessions, as a domain's memory may.
type heap struct {
	mu   sync.Mutex
	size int
	used []block // by offset
}

func (h *heap) allocate(size int) (b block, ok bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	i := 0
	for ; i < len(h.used) && h.used[i].offset-b.offset < size; i++ {
		b.offset = (h.used[i].end() + PageSize - 1) &^ (PageSize - 1)
	}
	if size > h.size-b.offset {
		return block{}, false
	}
	b.size = size
	h.used = slices.Insert(h.used, i, b)
	return b, true
}

func (h *heap) release(b block) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.used = without(h.used, b)
}
