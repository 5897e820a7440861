package stats

import (
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"
)

const oddName = "e\"\\\x1b[2J\xff"

func oddSample() *Sample {
	s := sampleOf(map[string]uint64{
		"link_up": 1, "paused": 1, "rx_frames": 1<<64 - 1, "stream1.frames_in": 30, "stream1.stall": 2, "stream0.stall": 7,
		"stream1.connected": 1, "stream1.owner": 0x0a000001, "buffer_high": 512, "buffer_bytes": 1024,
		"first_error_status": 12, "first_error_qp": 2,
	}, 2)
	s.NIC = ReadNIC(fstest.MapFS{
		"class/net/eth0/statistics/rx_packets": {Data: []byte("9\n")},
		"class/net/eth0/statistics/odd\nname":  {Data: []byte("1\n")},
		"class/net/eth0/statistics/tx_errors":  {Data: []byte("0\n")},
	}, "eth0")
	s.NIC.Interface = oddName
	return s
}

func TestDescribePutsBothEndsInWords(t *testing.T) {
	earlier, s := oddSample(), oddSample()
	earlier.Counters["stream1.frames_in"], s.Time = 10, earlier.Time.Add(2*time.Second)
	page := s.Describe(earlier, false)
	for _, want := range []string{
		"link paused", "on user QP 0 .*stopped acknowledging", `512 of 1024 bytes \(50%\)`, "stream 0 .*reason 7",
		"stream 1 .*lend a slot; host 10.0.0.1", `BOARD +NIC e"\\\\\\x1b`, `stream1.frames_in +30 +\+10/s +netdev.rx_packets +9\n`,
	} {
		assert.Regexp(t, want, page)
	}
	assert.NotRegexp(t, "\x1b|odd\n|tx_errors", page)
	assert.Contains(t, s.Describe(nil, true), "netdev.tx_errors")
}

func TestMetricsKeepToTheTextFormat(t *testing.T) {
	page := metricsOf("0x2a", oddSample())
	const label = `[a-z]+="([^"\\\n]|\\[\\"n])*"`
	family, declared := "", map[string]bool{}
	for line := range strings.Lines(page) {
		if words := strings.Fields(line); words[1] == "TYPE" {
			family = words[2]
			assert.False(t, declared[family], family)
			declared[family] = true
		} else if words[1] != "HELP" {
			assert.Regexp(t, `^`+family+`\{`+label+`(,`+label+`)*\} [0-9.]+\n$`, line)
		}
	}
	for _, want := range []string{
		`sluice_up{serial="0x2a"} 1`, `sluice_rx_frames_total{serial="0x2a"} 18446744073709551615`,
		`sluice_stream_frames_in_total{serial="0x2a",stream="1"} 30`, `sluice_stream_stall{serial="0x2a",stream="1",reason="loan"} 1`,
		`sluice_stream_stall{serial="0x2a",stream="1",reason="host"} 0`, `counter="netdev.odd\nname"} 1`,
	} {
		assert.Contains(t, page, want+"\n")
	}
	assert.Regexp(t, `^(#.*\n)+sluice_up\{serial="0x2a"\} 0\n$`, metricsOf("0x2a", nil))
}
