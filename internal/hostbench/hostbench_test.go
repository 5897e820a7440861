package hostbench

import (
	"context"
	"math"
	"testing"

	"github.com/stretchr/testify/require"
)

// A run this short says nothing of speed.
func TestEveryFigureCanBeMeasured(t *testing.T) {
	figures, err := run(t.Context(), 0.005)
	require.NoError(t, err)
	require.Len(t, figures, 8)
	for _, f := range figures {
		require.False(t, math.IsNaN(f.Value) || math.IsInf(f.Value, 0), f)
	}
}

func BenchmarkFigures(b *testing.B) {
	for name, measure := range map[string]func(context.Context, float64) ([]Figure, error){
		"memory": memory, "overhead": overhead, "idle": idle, "udp": udp,
	} {
		b.Run(name, func(b *testing.B) {
			figures, err := measure(b.Context(), 1)
			require.NoError(b, err)
			for _, f := range figures {
				b.Log(f)
			}
		})
	}
}
