package main

import (
	"bytes"
	"os"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDecode(t *testing.T) {
	capture := read(t, "../../host/roce/testdata/rc-write-2501.pcap")
	scratch(t)
	for name, data := range map[string][]byte{"whole": capture, "cut": capture[:len(capture)-1], "empty": nil, "text": []byte("No. Time")} {
		require.NoError(t, os.WriteFile(name, data, 0o644))
	}
	assert.Contains(t, command(t, "decode whole").exits(0).stdout.String(), "1024 of 2501 bytes")

	piped := command(t, "decode --json -")
	piped.Stdin = bytes.NewReader(capture)
	all := piped.exits(0).stdout.String()
	assert.Regexp(t, `"opcode":6,.*"qp":\d+,"psn":\d+,"icrc_ok":true`, all)
	assert.Empty(t, piped.stderr.String())

	cut := command(t, "decode --json cut").exits(0)
	assert.Equal(t, strings.Count(all, "\n")-1, strings.Count(cut.stdout.String(), "\n"))
	assert.Contains(t, cut.stderr.String(), "warning: cut: the capture is cut short")

	for name, says := range map[string]string{"empty": "is empty", "text": "not pcap or pcapng", ".": "is a directory", "missing": "no such file"} {
		command(t, "decode "+name).fails(exitFailure, says)
	}
	command(t, "decode").fails(exitUsage, "one capture file")
}

func TestBudget(t *testing.T) {
	const camera = "budget --width 5120 --height 5120 --fps 100 --link 25Gb/s "
	assert.Equal(t, true, command(t, camera+"--format mono8 --stall 300MS --json").result()["fits"])
	assert.Contains(t, command(t, camera+"--format Mono12p").exits(exitFailure).stdout.String(), "32.21 Gb/s of 25 Gb/s")
	assert.EqualValues(t, 4<<20, command(t, "budget --rate 8g --frame-size 4M --mtu 0x1000 --json").result()["frame_bytes"])
	assert.EqualValues(t, 1<<20, command(t, "budget --rate 24G --sensors 4 --verbs --other-qps 65 --json").result()["buffer_bytes"], "as in full100")
	assert.EqualValues(t, 2<<20, command(t, "budget --rate 24G --sensors 4 --verbs --other-qps 65 --rtt 10us --json").result()["buffer_bytes"])
	assert.EqualValues(t, 16e9, command(t, "budget --sample-rate 500MS/s --sample-bits 32 --boards 4 --json").result()["sensor_bps"])
	for line, says := range map[string]string{
		camera:                              "in one way",
		camera + "--format Mono8 --rate 1G": "in one way",
		camera + "--format Mnoo8":           "the nearest is Mono8",
		camera + "--format Mono8 --peak 1G": "below the sensor's average",
		camera + "--format Mono8 --fps 0":   "--fps must be",
		"budget --rate 1G --link 25":        "not 25 b/s",
		"budget --rate 1G --mtu 9000":       "4096 for 9000",
		"budget --rate 1G --sensors 9":      "from 1 to 8",
	} {
		command(t, line).fails(exitUsage, says)
	}
}

func TestVersion(t *testing.T) {
	assert.EqualValues(t, 1, command(t, "version --json").result()["stream_protocol"])
	installed := &debug.BuildInfo{Main: debug.Module{Version: "v0.1.1-0.20260102030405-0123456789ab"}}
	assert.Equal(t, "0123456789ab", versionsOf(installed).Commit)
	built := &debug.BuildInfo{Settings: []debug.BuildSetting{{Key: "vcs.revision", Value: "abc"}, {Key: "vcs.modified", Value: "true"}}}
	assert.Contains(t, versionsOf(built).String(), "abc, with changes")
}

func TestCompletion(t *testing.T) {
	for _, shell := range []string{"bash", "zsh", "fish"} {
		assert.Contains(t, command(t, "completion "+shell).exits(0).stdout.String(), "__complete")
	}
	for typed, offered := range map[string]string{"bud": "budget", "decode --j": "--json", "budget --format Mono12": "Mono12Packed"} {
		assert.Contains(t, command(t, "__complete "+typed).exits(0).stdout.String(), offered)
	}
}
