package main

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/internal/doctor"
)

// The guide's sh blocks run as they stand. Its other blocks need a real NIC.
func TestBringUpGuide(t *testing.T) {
	blocks := regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllSubmatch(read(t, "../../docs/bring-up.md"), -1)
	scratch(t)
	said := map[string]string{}
	for _, block := range blocks {
		for line := range strings.Lines(string(block[1])) {
			line, ours := strings.CutPrefix(strings.TrimSpace(line), "fpgactl ")
			require.True(t, ours, line)
			if line, background := strings.CutSuffix(line, "&"); background {
				start(t, line)
				awaitFile(t, "board.sock", 0)
				continue
			}
			require.Contains(t, line, "--link board.sock", "it would use the real network")
			said[strings.Fields(line)[0]] = command(t, line).exits(0).stdout.String()
		}
	}
	assert.Contains(t, said["discover"], "10.9.9.2")
	assert.Contains(t, said["doctor"], "No step failed. Steps that could not be checked: 0.")
	assert.Contains(t, said["bench"], "The board is simulated")
	assert.Len(t, read(t, "first.raw"), 64<<10)
	bundle, err := zip.OpenReader("support.zip")
	require.NoError(t, err)
	assert.Len(t, bundle.File, 6)
	require.NoError(t, bundle.Close())
}

func TestDoctorAndBenchAsJSON(t *testing.T) {
	scratch(t)
	startSim(t, "--preset stream10 --vlan 7")
	p := command(t, "doctor 198.18.0.2 --link s --json")
	p.fails(exitFailure, "step 4, VLAN, failed: wrong-vlan")
	var r doctor.Report
	require.NoError(t, json.Unmarshal(p.stdout.Bytes(), &r))
	require.Len(t, r.Steps, 15)
	require.Len(t, r.Boards, 1)

	command(t, strings.TrimPrefix(r.FirstFailure.Fix, "fpgactl ")+" --link s").exits(0)
	assert.Equal(t, true, command(t, "doctor 198.18.0.2 --link s --json").result()["ok"])

	bench := command(t, "bench 198.18.0.2 --link s --json --time 100ms --frame-size 16K").result()
	assert.Subset(t, bench, map[string]any{"simulated": true, "frame_size": 16384.0, "verified": bench["frames"]})
	assert.Positive(t, bench["gbps"])
	command(t, "bench 198.18.0.2 --link s --stream 1").fails(exitFailure, "no such stream")
	command(t, "doctor 198.18.0.2 --link s --bundle no/file").fails(exitFailure, "no/file")
}

func TestDoctorLeavesASourceAtItsStart(t *testing.T) {
	scratch(t)
	data := randomFile(t, "in", 100_000)
	startSim(t, "--preset stream10 --input in --frame-size 50000")
	command(t, "doctor 198.18.0.2 --link s").exits(0)
	command(t, "recv 198.18.0.2 --link s --frames 2 --output out").exits(0)
	assert.True(t, bytes.Equal(data, read(t, "out")))
}

func TestDoctorAndBenchUsage(t *testing.T) {
	scratch(t)
	for line, says := range map[string]string{
		"doctor --link s":                            "one address",
		"doctor board --link s":                      "IPv4",
		"doctor 198.18.0.2 --link s --stream 8":      "--stream",
		"doctor 198.18.0.2 --link s --gpu -1":        "--gpu",
		"doctor 198.18.0.2 --link s --bundle=":       "needs a file name",
		"bench 198.18.0.2 --link s --time 0s":        "--time",
		"bench 198.18.0.2 --link s --frame-size 0":   "--frame-size",
		"bench 198.18.0.2 --link s --verify-every 0": "--verify-every",
	} {
		command(t, line).fails(exitUsage, says)
	}
	command(t, "doctor 198.18.0.2 --link s").fails(exitFailure, "fpgactl sim --listen s")
}
