package units

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// reprint requires that text which T takes prints as text which it takes again, as the same value.
func reprint[T comparable, P interface {
	*T
	Set(string) error
	String() string
}](t *testing.T, text string) (value T) {
	var zero, again T
	if P(&value).Set(text) != nil {
		require.Equal(t, zero, value, "a refusal changes nothing")
		return zero
	}
	printed := P(&value).String()
	require.NoError(t, P(&again).Set(printed), "%T printed %q", value, printed)
	if rate, rounded := any(value).(BitRate); rounded && rate != 0 {
		require.InEpsilon(t, float64(rate), float64(any(again).(BitRate)), 1e-3)
	} else {
		require.Equal(t, value, again)
	}
	return value
}

func FuzzQuantities(f *testing.F) {
	for _, text := range []string{"1.5 MiB", "0x1000", "1e-2", "1%", "25Gb/s", "3GByte/s", "500 MS/s", "5µs", "0200.c612.0002", "900T"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		require.GreaterOrEqual(t, reprint[Size](t, text), Size(0))
		require.InDelta(t, 0.5, float64(reprint[Fraction](t, text)), 0.5)
		require.GreaterOrEqual(t, reprint[BitRate](t, text), BitRate(0))
		require.GreaterOrEqual(t, reprint[Frequency](t, text), Frequency(0))
		require.GreaterOrEqual(t, reprint[Duration](t, text), Duration(0))
		reprint[MAC](t, text)
	})
}

func FuzzChoose(f *testing.F) {
	f.Add("Frames-In", "frames_in")
	f.Add("fraems", "frames")
	f.Fuzz(func(t *testing.T, name, choice string) {
		if len(name) > 200 || len(choice) > 200 {
			return // the distance takes quadratic time
		}
		choices := []string{"uptime", choice}
		i, err := Choose("register", name, choices)
		if err == nil {
			require.Equal(t, fold(name), fold(choices[i]))
		}
		require.Contains(t, choices, Nearest(name, choices))
		require.Equal(t, distance(name, choice), distance(choice, name))
		require.Equal(t, name == choice, distance(name, choice) == 0)
	})
}
