package netlist

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzNetlist(f *testing.F) {
	seed := []byte(`{"modules": {"LUT2": {"attributes": {"blackbox": 1}}, "CARRY4": {"attributes": {"blackbox": 1}}, "top": {
		"attributes": {"top": 1}, "netnames": {"a": {"bits": [2, 3]}, "y": {"bits": [4, 5], "offset": 1}},
		"ports": {"a": {"direction": "input", "bits": [2, 3]}, "y": {"direction": "output", "bits": [5]}},
		"cells": {
			"l": {"type": "LUT2", "port_directions": {"I0": "input", "I1": "input", "O": "output"}, "connections": {"I0": [2], "I1": ["0"], "O": [4]}},
			"c": {"type": "CARRY4", "port_directions": {"S": "input", "CO": "output"}, "connections": {"S": [4, 3], "CO": [6, 5]}}}}}}`)
	_, err := analyze(seed, 3)
	require.NoError(f, err)
	f.Add(seed)
	f.Fuzz(func(t *testing.T, text []byte) {
		report, err := analyze(text, 3)
		if err != nil {
			return
		}
		require.LessOrEqual(t, len(report.Paths), 3)
		for _, path := range report.Paths {
			require.True(t, 0 <= path.Depth && path.Depth <= report.Depth)
		}
	})
}
