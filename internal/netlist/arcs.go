package netlist

import (
	"maps"
	"slices"
	"strings"
)

const (
	lutCost         = 1
	muxfCost        = 0.25
	carryEntryCost  = 0.5
	carryCostPerBit = 1.0 / 64
)

// arc is an unclocked way from an input of a cell to one of its outputs.
type arc struct {
	from net
	cost float64
}

func appendArcs(arcs []arc, from []net, cost float64) []arc {
	for _, n := range from {
		if n != constant {
			arcs = append(arcs, arc{n, cost})
		}
	}
	return arcs
}

func (c cell) ports(direction string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(c.Connections)), func(port string) bool {
		return c.Directions[port] != direction
	})
}

// family is the cell's type without its size, if it is plain logic, and otherwise "".
func (c cell) family() string {
	for _, family := range []string{"LUT", "MUXF", "CARRY"} {
		if strings.HasPrefix(c.Type, family) {
			return family
		}
	}
	switch c.Type {
	case "INV", "BUF", "BUFG", "IBUF", "OBUF":
		return c.Type
	}
	return ""
}

// arcs lists what reaches one bit of an output port without a clock.
func (c cell) arcs(output string, bit int) (arcs []arc) {
	family := c.family()
	for _, input := range c.ports("input") {
		from := c.Connections[input]
		switch {
		case family == "LUT":
			arcs = appendArcs(arcs, from, lutCost)
		case family == "MUXF":
			arcs = appendArcs(arcs, from, muxfCost)
		case family == "CARRY" && (input == "CI" || input == "CYINIT"):
			arcs = appendArcs(arcs, from, carryCostPerBit*float64(bit+1))
		case family == "CARRY" && (input == "S" || input == "DI"):
			reach := bit + 1
			if input == "DI" && output != "CO" {
				reach = bit // a sum bit does not depend on its own DI
			}
			arcs = appendArcs(arcs, from[:min(reach, len(from))], carryEntryCost)
		case family != "" && family != "CARRY":
			arcs = appendArcs(arcs, from, 0)
		case memoryLUTs[c.Type] > 0 && strings.TrimRight(input, "0123456789") == c.readAddress(output):
			arcs = appendArcs(arcs, from, lutCost)
		}
	}
	return arcs
}

// readAddress names the pins that choose what a distributed memory shows on an output.
func (c cell) readAddress(output string) string {
	switch {
	case strings.HasPrefix(c.Type, "SRL") && output != "Q":
		return ""
	case len(output) == 3 && strings.HasPrefix(output, "DO"):
		return "ADDR" + output[2:]
	case output == "DPO":
		return "DPRA"
	}
	return "A"
}
