package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// design is a proof's module as gates, twice: once failing on its assertions, and once on its cover goals.
type design struct {
	folder            string
	assertions, goals question
}

// question is a circuit with a name for each of its failures.
type question struct {
	circuit
	names []string
}

func (d *design) path(name string) string { return filepath.Join(d.folder, name) }

func readDesign(folder string) (*design, error) {
	d := &design{folder: folder}
	aig, aigErr := os.ReadFile(d.path("design.aig"))
	text, textErr := os.ReadFile(d.path("design.json"))
	var symbols struct{ Asserts [][]string }
	c, err := readCircuit(bytes.NewReader(aig))
	if err := errors.Join(aigErr, textErr, err, json.Unmarshal(text, &symbols)); err != nil {
		return nil, fmt.Errorf("reading %s: %w", d.path("design.aig"), err)
	}
	failures := c.failures
	c.failures = nil
	d.assertions.circuit, d.goals.circuit = c, c
	for i, failure := range failures {
		name, isGoal := strings.CutSuffix(strings.ReplaceAll(strings.Join(symbols.Asserts[i], "."), `\`, ""), ".goal")
		q := &d.assertions
		if isGoal {
			q = &d.goals
		}
		q.failures, q.names = append(q.failures, failure), append(q.names, name)
	}
	if d.assertions.names == nil || d.goals.names == nil {
		return nil, errors.New("a proof needs at least one assertion and one cover goal")
	}
	return d, nil
}

// failure writes the steps as a waveform, and returns the error that names what fails in the last.
func (d *design) failure(steps []values, when string) error {
	var failed []string
	for i, l := range d.assertions.failures {
		if steps[len(steps)-1].of(l) == always {
			failed = append(failed, d.assertions.names[i])
		}
	}
	names, err := os.ReadFile(d.path("design.map"))
	trace := d.path("trace.vcd")
	return errors.Join(fmt.Errorf("%s: broken %s. The trace is in %s", strings.Join(failed, ", "), when, trace),
		err, os.WriteFile(trace, readWires(string(names)).vcd(steps), 0o644))
}
