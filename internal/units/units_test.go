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

func TestBitRate(t *testing.T) {
	for text, want := range map[string]BitRate{
		"25G": 25e9, "25g": 25e9, "25Gb/s": 25e9, "25 GB/S": 25e9, "25GbE": 25e9, "25GE": 25e9, "25gbps": 25e9,
		"2.5 Gbit/s": 2.5e9, "800M": 8e8, "1e9": 1e9, "3GByte/s": 24e9, "1KiByte/s": 8192,
	} {
		var r BitRate
		assert.NoError(t, r.Set(text), text)
		assert.Equal(t, want, r, text)
	}
	for _, text := range []string{"", "G", "-1G", "25Q", "NaN", "1e999", "1.2.3G", "2,5G"} {
		assert.Error(t, new(BitRate).Set(text), text)
	}
	assert.ErrorContains(t, new(BitRate).Set("3GB/s"), "3Gbit/s or 3GByte/s")
	assert.Equal(t, "31.46 Gb/s", BitRate(31.45728e9).String())
}

func TestFrequency(t *testing.T) {
	for text, want := range map[string]Frequency{"29.97": 29.97, "100FPS": 100, "500M": 5e8, "500 MS/s": 5e8, "48kHz": 48e3} {
		var f Frequency
		assert.NoError(t, f.Set(text), text)
		assert.Equal(t, want, f, text)
	}
	assert.Error(t, new(Frequency).Set("25Gb/s"))
}

func TestDuration(t *testing.T) {
	for text, want := range map[string]Duration{"0": 0, "5us": 5e3, "5µs": 5e3, "300 MS": 3e8} {
		var d Duration
		assert.NoError(t, d.Set(text), text)
		assert.Equal(t, want, d, text)
	}
	for _, text := range []string{"", "5", "-1s"} {
		assert.Error(t, new(Duration).Set(text), text)
	}
}

func TestMAC(t *testing.T) {
	for _, text := range []string{"02:00:c6:12:00:0a", " 02-00-C6-12-00-0A", "0200.c612.000a", "0200c612000a"} {
		var m MAC
		assert.NoError(t, m.Set(text), text)
		assert.Equal(t, "02:00:c6:12:00:0a", m.String(), text)
	}
	for _, text := range []string{"", "02:00:c6:12:00", "02:00:c6:12:00:02:00:00", "02:00:c6:12:00:0g"} {
		assert.Error(t, new(MAC).Set(text), text)
	}
}

func TestChoose(t *testing.T) {
	names := []string{"tx_frames", "rx_frames", "tx_replays", "vlan_id", "dscp", "mtu"}
	i, err := Choose("register", "RX-Frames", names)
	assert.NoError(t, err)
	assert.Equal(t, 1, i)
	for wrong, right := range map[string]string{"rx_frame": "rx_frames", "dcsp": "dscp", "vlan": "vlan_id", "replay": "tx_replays", "mut": "mtu"} {
		_, err := Choose("register", wrong, names)
		assert.EqualError(t, err, `there is no register "`+wrong+`": the nearest is `+right)
	}
}
