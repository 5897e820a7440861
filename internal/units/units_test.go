package units

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSize(t *testing.T) {
	for text, want := range map[string]Size{
		"1": 1, "010": 10, "0x1000": 4096, "0X1B": 27, "4k": 4096, "4M": 4 << 20, "4MiB": 4 << 20,
		"4MB": 4e6, "1.5 KiB": 1536, "2.0736MB": 2073600, "1G": 1 << 30, "64B": 64, "1_000": 1000,
	} {
		var s Size
		assert.NoError(t, s.Set(text), text)
		assert.Equal(t, want, s, text)
	}
	for _, text := range []string{"", "M", "-1", "1.5", "4Q", "4MM", "0x", "0x1p4", "NaN", "Inf", "1e30"} {
		assert.Error(t, new(Size).Set(text), text)
	}
}

func TestFraction(t *testing.T) {
	for text, want := range map[string]Fraction{"0": 0, "1": 1, "0.25": 0.25, "25%": 0.25, "1e-3": 0.001} {
		var f Fraction
		assert.NoError(t, f.Set(text), text)
		assert.Equal(t, want, f, text)
	}
	for _, text := range []string{"", "2", "101%", "-0.1", "NaN", "half"} {
		assert.Error(t, new(Fraction).Set(text), text)
	}
}
