package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestCommandsWorkWithFull100(t *testing.T) {
	scratch(t)
	demo := command(t, "demo --preset full100 --frames 2 --json").result()
	assert.Greater(t, demo["simulated_gbps"], 96.0)

	startSim(t, "--preset full100 --frame-size 10001")
	assert.Subset(t, onLink(t, "recv 198.18.0.2 --frames 5 --stream 3 --json").result(), map[string]any{"verified": 5.0})
	assert.Subset(t, onLink(t, "info 198.18.0.2 --json").result(), map[string]any{"verbs": true, "regions": 64.0, "outputs": 1.0, "user_qps": 64.0})
	assert.Regexp(t, `(?s)\nrx_reads +0x0 .*\noutput0.connected +0x0 `, onLink(t, "reg read 198.18.0.2").text())
	assert.Equal(t, true, onLink(t, "doctor 198.18.0.2 --json").result()["ok"])
	assert.Positive(t, onLink(t, "bench 198.18.0.2 --json --time 100ms --frame-size 16K").result()["gbps"])
}
