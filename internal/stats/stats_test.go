package stats

import (
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/sluice-rdma/sluice/internal/regs"
)

const oddName = "e\"\\\x1b[2J\xff"

func oddSample() *Sample {
	s := sampleOf(map[string]uint64{
		"link_up": 1, "paused": 1, "rx_frames": 1<<64 - 1, "stream1.frames_in": 30, "stream1.stall": 2, "stream0.stall": 7,
		"stream1.connected": 1, "stream1.owner": 0x0a000001, "buffer_high": 512, "buffer_bytes": 1024,
		"first_error_status": 12, "first_error_qp": 2,
		"clk_hz": 1e6, "uptime": 8e9 >> 20, "nanoseconds": 8e9 - 1<<32, "paused_cycles": 2e6, "rx_cnps": 5, "rate_cuts": 4,
		"line_rate": 10000, "stream0.pace": 4000, "stream0.rate": 2001, "stream1.rate": 10000,
	}, regs.Shape{Streams: 2})
	s.NIC = ReadNIC(fstest.MapFS{
		"class/net/eth0/statistics/rx_packets": {Data: []byte("9\n")},
		"class/net/eth0/statistics/odd\nname":  {Data: []byte("1\n")},
		"class/net/eth0/statistics/tx_errors":  {Data: []byte("0\n")},
	}, "eth0")
	s.NIC.Interface = oddName
	s.NIC.Counters["np_cnp_sent"], s.NIC.Counters["rxECNMrkd"] = 6, 0
	return s
}

func TestDescribePutsBothEndsInWords(t *testing.T) {
	earlier, s := oddSample(), oddSample()
	earlier.Counters["stream1.frames_in"], s.Time = 10, earlier.Time.Add(2*time.Second)
	page := s.Describe(earlier, false)
	for _, want := range []string{
		"link paused", "on user QP 0 .*stopped acknowledging", `512 of 1024 bytes \(50%\)`,
		"paused 25.0% of the time", `5 CNPs received, 4 rate cuts.*\n +at the NIC +np_cnp_sent 6, rxECNMrkd 0\n`,
		"stream 0 +waits for its rate.*; paced to 4 Gb/s; cut by DCQCN to 2.001 Gb/s;", "stream 1 .*; allowed 10 Gb/s;",
		"stream 1 .*lend a slot; host 10.0.0.1", `BOARD +NIC e"\\\\\\x1b`, `stream1.frames_in +30 +\+10/s`, `\d +netdev.rx_packets +9\n`,
	} {
		assert.Regexp(t, want, page)
	}
	assert.NotRegexp(t, "\x1b|odd\n|tx_errors", page)
	assert.Contains(t, s.Describe(nil, true), "netdev.tx_errors")
}

func TestACoreWithoutRateControlShowsNoRates(t *testing.T) {
	s := sampleOf(map[string]uint64{"line_rate": 10000, "stream0.pace": 4000}, regs.Shape{Streams: 1})
	assert.NotRegexp(t, "b/s|bits_per_second", s.Describe(nil, false)+metricsOf("0x2a", s))
}

func TestACoreWithVerbsShowsThemAndItsOutputs(t *testing.T) {
	s := sampleOf(map[string]uint64{
		"user_qps": 4, "rx_reads": 3, "output1.connected": 1, "output1.frames_out": 7, "first_error_status": 12, "first_error_qp": 6,
	}, regs.Shape{Streams: 1, Outputs: 2, Verbs: true})
	page := s.Describe(nil, false) + metricsOf("0x2a", s)
	for _, want := range []string{
		"on output 1 ", "output 0 +waits for a host", "output 1 +connected", "rx_reads +3", "output1.frames_out +7",
		`sluice_output_frames_out_total\{serial="0x2a",output="1"\} 7`, `sluice_output_connected\{serial="0x2a",output="1"\} 1`,
	} {
		assert.Regexp(t, want, page)
	}
	assert.NotRegexp(t, "rx_reads|output", oddSample().Describe(nil, true))
}

func TestThePausedShareOutlastsAWrapOfTheNanoseconds(t *testing.T) {
	at := func(ns, paused uint64) map[string]uint64 {
		// The two halves of the time are read a little apart.
		return map[string]uint64{"clk_hz": 1e9, "uptime": (ns + 3000) >> 20, "nanoseconds": ns % (1 << 32), "paused_cycles": paused}
	}
	assert.InDelta(t, 0.5, PausedShare(at(1<<32-1000, 7), at(1<<32+1000, 1007)), 1e-9)
	assert.InDelta(t, 0.1, PausedShare(at(1e9, 0), at(61e9, 6e9)), 1e-9)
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
		`sluice_paused_seconds_total{serial="0x2a"} 2`, `sluice_rate_cuts_total{serial="0x2a"} 4`,
		`sluice_stream_stall{serial="0x2a",stream="0",reason="rate"} 1`,
		`sluice_stream_pace_bits_per_second{serial="0x2a",stream="0"} 4000000000`,
		`sluice_stream_rate_bits_per_second{serial="0x2a",stream="0"} 2001000000`,
	} {
		assert.Contains(t, page, want+"\n")
	}
	assert.Regexp(t, `^(#.*\n)+sluice_up\{serial="0x2a"\} 0\n$`, metricsOf("0x2a", nil))
}
