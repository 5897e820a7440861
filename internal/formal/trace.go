package main

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
)

const unusedBit literal = -1 // no property depends on it, so the circuit lacks it

// wires holds the literals of each named wire, lowest bit first.
type wires map[string][]literal

// readWires reads the map that Yosys writes beside a circuit.
func readWires(text string) wires {
	w := wires{}
	for line := range strings.Lines(text) {
		var l literal
		var bit int
		var name string
		if _, err := fmt.Sscanf(line, "wire %d %d %s", &l, &bit, &name); err != nil || strings.Contains(name, "$") {
			continue
		}
		for len(w[name]) <= bit {
			w[name] = append(w[name], unusedBit)
		}
		w[name][bit] = l
	}
	return w
}

// vcd is the waveform of the wires, with a unit of time for each step.
func (w wires) vcd(steps []values) []byte {
	var vcd bytes.Buffer
	names := slices.Sorted(maps.Keys(w))
	var open []string
	for id, name := range names {
		path := strings.Split("proof."+name, ".")
		scopes := path[:len(path)-1]
		for ; !slices.Equal(open, scopes[:min(len(open), len(scopes))]); open = open[:len(open)-1] {
			vcd.WriteString("$upscope $end\n")
		}
		for _, scope := range scopes[len(open):] {
			fmt.Fprintf(&vcd, "$scope module %s $end\n", scope)
		}
		open = scopes
		fmt.Fprintf(&vcd, "$var wire %d w%d %s $end\n", len(w[name]), id, path[len(scopes)])
	}
	vcd.WriteString(strings.Repeat("$upscope $end\n", len(open)) + "$enddefinitions $end\n")
	for time, v := range steps {
		fmt.Fprintf(&vcd, "#%d\n", time)
		for id, name := range names {
			fmt.Fprintf(&vcd, "b%s w%d\n", v.digits(w[name]), id)
		}
	}
	fmt.Fprintf(&vcd, "#%d\n", len(steps))
	return vcd.Bytes()
}

func (v values) digits(bits []literal) []byte {
	var digits []byte
	for _, l := range slices.Backward(bits) {
		if l == unusedBit {
			digits = append(digits, 'x')
		} else {
			digits = append(digits, '0'+byte(v.of(l)))
		}
	}
	return digits
}
