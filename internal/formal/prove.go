package main

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
)

// ABC's commands, and what it prints. Anything else is a failure, so that a solver that gave up never passes.
const (
	everyStep  = "pdr"
	firstSteps = "bmc3 -c -F %d"
	toAGoal    = "scleanup; bmc3 -g -F 100" // one at a time: with -a, ABC can crash
)

// What an induction needs to know of power_up.sv.
const (
	resetSteps = 16
	resetEnds  = "power.reset_ends"
)

var (
	abcProved  = regexp.MustCompile(`Property proved|No output asserted in \d+ frames`)
	abcReached = regexp.MustCompile(`was asserted in frame`)
)

// prove checks p's assertions and then its cover goals, and says what was shown.
func (r *runner) prove(ctx context.Context, p proof) (string, error) {
	d, err := r.elaborate(ctx, p)
	if err != nil {
		return "", err
	}
	if p.Method == byPDR {
		err = r.fromPowerUp(ctx, d, everyStep)
	} else {
		err = r.byInduction(ctx, d)
	}
	if err != nil {
		return "", err
	}
	steps, err := r.cover(ctx, d)
	return fmt.Sprintf("%d assertions by %s, %d cover goals within %d steps", len(d.assertions.names), p.Method, len(d.goals.names), steps), err
}

func (r *runner) fromPowerUp(ctx context.Context, d *design, engine string) error {
	c := d.assertions.circuit
	inputs, err := r.refute(ctx, d, "proof", c, engine)
	if inputs == nil {
		return err
	}
	return d.failure(c.simulate(strings.Repeat("0", len(c.latches)), inputs), fmt.Sprintf("%d steps after power-up", len(inputs)-1))
}

// byInduction shows that the assertions hold until the reset has ended, and that each step after that keeps them.
func (r *runner) byInduction(ctx context.Context, d *design) error {
	c := d.assertions.circuit
	goal := slices.Index(d.goals.names, resetEnds)
	reset := c.simulate(strings.Repeat("0", len(c.latches)), slices.Repeat([]string{strings.Repeat("0", c.inputs)}, resetSteps+1))
	if goal < 0 || reset[resetSteps].of(d.goals.failures[goal]) != always {
		return fmt.Errorf("an induction needs a power_up named power, whose reset ends within %d steps", resetSteps)
	}
	if err := r.fromPowerUp(ctx, d, fmt.Sprintf(firstSteps, resetSteps+1+max(r.search, 0))); err != nil {
		return err
	}
	inputs, err := r.refute(ctx, d, "step", c.inductionStep(d.goals.failures[goal]), fmt.Sprintf(firstSteps, 1))
	if inputs == nil {
		return err
	}
	latches, steps := inputs[0][:len(c.latches)], inputs[0][len(c.latches):]
	return d.failure(c.simulate(latches, []string{steps[:c.inputs], steps[c.inputs:]}), "a step after a state in which every assertion holds")
}

// refute returns the inputs of each step on the way to a failure of c, or nil if the engine finds that there is none.
func (r *runner) refute(ctx context.Context, d *design, name string, c circuit, engine string) ([]string, error) {
	said, err := r.abc(ctx, d, name, c, engine+"; write_cex -a "+name+".aiw")
	if err != nil {
		return nil, err
	}
	if !abcReached.MatchString(said) {
		if abcProved.MatchString(said) {
			return nil, nil
		}
		return nil, fmt.Errorf("the solver gave no verdict: see %s", d.path(name+".log"))
	}
	witness, err := os.ReadFile(d.path(name + ".aiw"))
	digits, _, _ := strings.Cut(string(witness), "#")
	lines := strings.Fields(digits) // the latches, then the steps
	if err != nil || len(lines) < 2 || len(lines[len(lines)-1]) != c.inputs {
		return nil, fmt.Errorf("an assertion fails, but the solver left no usable trace: see %s", d.path(name+".log"))
	}
	return lines[1:], nil
}

// cover returns the most steps that a goal takes from power-up.
func (r *runner) cover(ctx context.Context, d *design) (steps int, err error) {
	for i, name := range d.goals.names {
		c := d.goals.circuit
		c.failures = c.failures[i : i+1]
		inputs, err := r.refute(ctx, d, "cover", c, toAGoal)
		if err != nil {
			return 0, err
		} else if inputs == nil {
			return 0, fmt.Errorf("no trace reaches %s: the assumptions may be too strong", name)
		}
		steps = max(steps, len(inputs)-1)
	}
	return steps, nil
}

func (r *runner) abc(ctx context.Context, d *design, name string, c circuit, commands string) (string, error) {
	if err := os.WriteFile(d.path(name+".aig"), c.aiger(), 0o644); err != nil {
		return "", err
	}
	return r.run(ctx, d.folder, d.path(name+".log"), "yosys-abc", "-s", "-q", fmt.Sprintf("read %s.aig; fold -s; strash; %s", name, commands))
}
