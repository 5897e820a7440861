package boardverbs

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheHeapGivesTheFirstPagesThatFit(t *testing.T) {
	const pages = 32
	h, random := heap{size: pages * PageSize}, rand.New(rand.NewPCG(1, 0))
	var used [pages]bool
	var held []block
	mark := func(b block, value bool) {
		for page := b.offset / PageSize; page*PageSize < b.end(); page++ {
			used[page] = value
		}
	}
	for range 2000 {
		if len(held) > 0 && random.IntN(3) == 0 {
			b := held[random.IntN(len(held))]
			h.release(b)
			mark(b, false)
			held = without(held, b)
			continue
		}
		need := 1 + random.IntN(6)
		first := 0
		for first+need <= pages && slices.Contains(used[first:first+need], true) {
			first++
		}
		b, ok := h.allocate(need*PageSize - random.IntN(2)*random.IntN(PageSize))
		if require.Equal(t, first+need <= pages, ok); ok {
			require.Equal(t, first*PageSize, b.offset)
			mark(b, true)
			held = append(held, b)
		}
	}
}
