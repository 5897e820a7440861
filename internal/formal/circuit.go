package main

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
)

// A literal is twice a node's number, plus one if it is inverted.
type literal int

const always literal = 1

func (l literal) not() literal { return l ^ 1 }

// circuit is an and-inverter graph whose latches start at zero. Node 0 is false, and the inputs,
// latches and gates follow in that order.
type circuit struct {
	inputs      int
	latches     []literal // each one's next value
	failures    []literal // one for each assertion
	assumptions []literal
	gates       [][2]literal
}

func (c *circuit) input(i int) literal { return literal(2 * (1 + i)) }
func (c *circuit) latch(i int) literal { return c.input(c.inputs + i) }
func (c *circuit) gate(i int) literal  { return c.latch(len(c.latches) + i) }

func (c *circuit) and(a, b literal) literal {
	c.gates = append(c.gates, [2]literal{max(a, b), min(a, b)})
	return c.gate(len(c.gates) - 1)
}

func (c *circuit) lists() [3][]literal { return [3][]literal{c.latches, c.failures, c.assumptions} }

// readCircuit reads binary AIGER 1.9.
func readCircuit(file io.Reader) (c circuit, err error) {
	r := bufio.NewReader(file)
	var nodes, latches, gates, failures, assumptions int
	header, _ := r.ReadString('\n')
	if n, err := fmt.Sscanf(header, "aig %d %d %d 0 %d %d %d", &nodes, &c.inputs, &latches, &gates, &failures, &assumptions); n < 4 {
		return c, fmt.Errorf("not AIGER, or a proof's module has outputs: %w", err)
	}
	c.latches, c.failures, c.assumptions = make([]literal, latches), make([]literal, failures), make([]literal, assumptions)
	for _, list := range c.lists() {
		for i := range list {
			if _, err := fmt.Fscanln(r, &list[i]); err != nil {
				return c, err
			}
		}
	}
	for i := range gates {
		var deltas [2]uint64
		for side := range deltas {
			if deltas[side], err = binary.ReadUvarint(r); err != nil {
				return c, err
			}
		}
		c.and(c.gate(i)-literal(deltas[0]), c.gate(i)-literal(deltas[0]+deltas[1]))
	}
	return c, nil
}

// aiger is what readCircuit reads.
func (c *circuit) aiger() []byte {
	file := fmt.Appendf(nil, "aig %d %d %d 0 %d %d %d\n",
		c.gate(len(c.gates)-1)/2, c.inputs, len(c.latches), len(c.gates), len(c.failures), len(c.assumptions))
	for _, list := range c.lists() {
		for _, l := range list {
			file = fmt.Appendln(file, l)
		}
	}
	for i, gate := range c.gates {
		file = binary.AppendUvarint(file, uint64(c.gate(i)-gate[0]))
		file = binary.AppendUvarint(file, uint64(gate[0]-gate[1]))
	}
	return file
}

// values gives each node of a circuit a literal of another, or a constant.
type values []literal

func (v values) of(l literal) literal { return v[l/2] ^ l&1 }

// evaluate works out every node from the inputs and latches.
func (c *circuit) evaluate(input, latch func(int) literal, and func(a, b literal) literal) values {
	v := values{always.not()}
	for i := range c.inputs {
		v = append(v, input(i))
	}
	for i := range c.latches {
		v = append(v, latch(i))
	}
	for _, gate := range c.gates {
		v = append(v, and(v.of(gate[0]), v.of(gate[1])))
	}
	return v
}

// inductionStep returns a circuit that fails in its first step if, from any state in which c's
// assertions and given hold, one can fail a step later. Its inputs are c's latches, then two steps of c's inputs.
func (c *circuit) inductionStep(given literal) circuit {
	latches := len(c.latches)
	s := circuit{inputs: latches + 2*c.inputs, latches: []literal{always}} // ABC wants a latch
	now := c.evaluate(func(i int) literal { return s.input(latches + i) }, s.input, s.and)
	next := c.evaluate(func(i int) literal { return s.input(latches + c.inputs + i) },
		func(i int) literal { return now.of(c.latches[i]) }, s.and)
	s.assumptions = []literal{now.of(given)}
	for _, l := range c.assumptions {
		s.assumptions = append(s.assumptions, now.of(l), next.of(l))
	}
	for _, l := range c.failures {
		s.assumptions = append(s.assumptions, now.of(l).not())
		s.failures = append(s.failures, next.of(l))
	}
	return s
}

// simulate returns the values in each step, given the first latches and each step's inputs as digits.
func (c *circuit) simulate(latches string, inputs []string) []values {
	var steps []values
	latch := func(i int) literal { return literal(latches[i] & 1) }
	for _, digits := range inputs {
		v := c.evaluate(func(i int) literal { return literal(digits[i] & 1) }, latch, func(a, b literal) literal { return a & b })
		latch = func(i int) literal { return v.of(c.latches[i]) }
		steps = append(steps, v)
	}
	return steps
}
