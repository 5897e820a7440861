package units

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

var rateSyntax = regexp.MustCompile(`^([0-9][0-9_.]*(?:[eE][-+]?[0-9]+)?|\.[0-9]+)\s*([kKmMgGtT]i?)?(.*)$`)

var ratePrefixes = map[string]float64{
	"": 1, "k": 1e3, "m": 1e6, "g": 1e9, "t": 1e12, "ki": 1 << 10, "mi": 1 << 20, "gi": 1 << 30, "ti": 1 << 40,
}

// splitRate returns a number times its prefix, and the unit that follows.
func splitRate(text string) (value float64, unit string, ok bool) {
	parts := rateSyntax.FindStringSubmatch(strings.TrimSpace(text))
	if parts == nil {
		return 0, "", false
	}
	value, err := strconv.ParseFloat(parts[1], 64)
	value *= ratePrefixes[strings.ToLower(parts[2])]
	return value, parts[3], err == nil && value <= 1e15
}

// BitRate is in bits a second. Its prefixes are decimal.
type BitRate float64

// Set parses text such as 25G, 25Gb/s, 25gbps, 25GbE or 3GByte/s. It refuses 25GB/s, which people
// type for both bits and bytes.
func (r *BitRate) Set(text string) error {
	value, unit, ok := splitRate(text)
	switch lower := strings.ToLower(unit); {
	case ok && slices.Contains([]string{"B", "B/s", "Bps"}, unit):
		number := strings.TrimSuffix(strings.TrimSpace(text), unit)
		return fmt.Errorf("a capital B could mean bits or bytes: give %sbit/s or %[1]sByte/s", number)
	case ok && slices.Contains([]string{"byte/s", "bytes/s"}, lower):
		*r = BitRate(8 * value)
	case ok && slices.Contains([]string{"", "b", "b/s", "bps", "bit", "bit/s", "bits/s", "be", "e"}, lower):
		*r = BitRate(value)
	default:
		return errors.New("give a bit rate, such as 25G, 25Gb/s or 800Mbps")
	}
	return nil
}

func (r BitRate) String() string {
	if r == 0 {
		return "0"
	}
	return decimal(float64(r)) + "b/s"
}

// Type names the value in a command's help.
func (*BitRate) Type() string { return "rate" }

// Mbps is a rate as the core's registers hold it, in Mb/s. It prints without rounding.
type Mbps uint64

func (r Mbps) String() string {
	if r < 1000 {
		return fmt.Sprintf("%d Mb/s", uint64(r))
	}
	return strconv.FormatFloat(float64(r)/1000, 'f', -1, 64) + " Gb/s"
}

// Frequency is in events a second.
type Frequency float64

// Set parses text such as 29.97, 100fps, 500M, 500MHz or 500 MS/s.
func (f *Frequency) Set(text string) error {
	value, unit, ok := splitRate(text)
	if !ok || !slices.Contains([]string{"", "hz", "/s", "fps", "frames/s", "s/s", "sa/s", "sps"}, strings.ToLower(unit)) {
		return errors.New("give a number for each second, such as 100, 29.97fps, 500M or 500MS/s")
	}
	*f = Frequency(value)
	return nil
}

func (f Frequency) String() string { return strconv.FormatFloat(float64(f), 'f', -1, 64) }

// Type names the value in a command's help.
func (*Frequency) Type() string { return "rate" }

// decimal gives four digits, a space and a prefix.
func decimal(value float64) string {
	prefixes := []string{"", "k", "M", "G", "T"}
	for ; value >= 999.95 && len(prefixes) > 1; value /= 1000 {
		prefixes = prefixes[1:]
	}
	return fmt.Sprintf("%.4g %s", value, prefixes[0])
}

// Duration is a time that is not negative.
type Duration time.Duration

// Set parses text such as 5us, 5µs, "300 ms" or 1.5S.
func (d *Duration) Set(text string) error {
	value, err := time.ParseDuration(strings.ToLower(strings.ReplaceAll(text, " ", "")))
	if err != nil || value < 0 {
		return errors.New("give a time with its unit, such as 5us, 300ms or 1s")
	}
	*d = Duration(value)
	return nil
}

func (d Duration) String() string { return strings.Replace(time.Duration(d).String(), "µ", "u", 1) }

// Type names the value in a command's help.
func (*Duration) Type() string { return "duration" }
