package main

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// make bench leaves this group out, so only this keeps it working.
func TestHugeWritesAtASmallSize(t *testing.T) {
	figures, err := writeEachWay(t.Context(), 2<<20)
	require.NoError(t, err)
	require.Len(t, figures, 2)
}
