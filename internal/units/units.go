// Package units reads quantities as people type them. Its types are flag values.
package units

import (
	"errors"
	"math"
	"strconv"
	"strings"
)

// Size is a number of bytes. As in dd, 4M and 4MiB are 4 × 2²⁰, and 4MB is 4 × 10⁶.
type Size int

var multipliers = map[string]float64{
	"": 1, "b": 1,
	"k": 1 << 10, "kib": 1 << 10, "kb": 1e3,
	"m": 1 << 20, "mib": 1 << 20, "mb": 1e6,
	"g": 1 << 30, "gib": 1 << 30, "gb": 1e9,
}

// Set parses text such as 4096, 0x1000, 4k or "1.5 MiB".
func (s *Size) Set(text string) error {
	text = strings.ToLower(strings.TrimSpace(text))
	var bytes float64
	var err error
	if strings.HasPrefix(text, "0x") {
		var n uint64
		n, err = strconv.ParseUint(text, 0, 64)
		bytes = float64(n)
	} else {
		number := strings.TrimRight(text, "kmgib")
		multiplier, known := multipliers[text[len(number):]]
		bytes, err = strconv.ParseFloat(strings.TrimSpace(number), 64)
		if bytes *= multiplier; !known {
			err = strconv.ErrSyntax
		}
	}
	whole := math.Round(bytes)
	if err != nil || !(whole >= 0 && whole < math.MaxInt) || math.Abs(bytes-whole) > 1e-4 {
		return errors.New("give a whole number of bytes, such as 4096, 0x1000, 4K or 4MiB")
	}
	*s = Size(whole)
	return nil
}

func (s *Size) String() string { return strconv.Itoa(int(*s)) }

// Type names the value in a command's help.
func (*Size) Type() string { return "size" }

// Fraction is a number from 0 to 1.
type Fraction float64

// Set parses text such as 0.01, 1e-2 or 1%.
func (f *Fraction) Set(text string) error {
	number, percent := strings.CutSuffix(strings.TrimSpace(text), "%")
	value, err := strconv.ParseFloat(number, 64)
	if percent {
		value /= 100
	}
	if err != nil || !(value >= 0 && value <= 1) {
		return errors.New("give a fraction from 0 to 1, such as 0.01 or 1%")
	}
	*f = Fraction(value)
	return nil
}

func (f *Fraction) String() string { return strconv.FormatFloat(float64(*f), 'g', -1, 64) }

// Type names the value in a command's help.
func (*Fraction) Type() string { return "fraction" }
