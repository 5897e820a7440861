package netlist

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// String lays the report out for a terminal.
func (r *Report) String() string {
	var text strings.Builder
	a := r.Area
	fmt.Fprintf(&text, "LUT %d (logic %d, RAM %d, SRL %d)  FF %d  BRAM36 %g  URAM %d  DSP %d\n",
		a.LUT, a.LUTLogic, a.LUTRAM, a.LUTSRL, a.FF, a.BRAM36, a.URAM, a.DSP)
	fmt.Fprintf(&text, "CARRY8 %g  MUXF %d  INV %d  latches %d\n", a.Carry8, a.MuxF, a.Inv, a.Latch)
	if len(r.UnknownCells) > 0 {
		fmt.Fprintf(&text, "not counted, and timed as registers: %s\n", list(r.UnknownCells))
	}

	fmt.Fprintf(&text, "worst depth %g\n", r.Depth)
	for _, p := range r.Paths {
		fmt.Fprintf(&text, "  %5.2f  %s\n         from %s\n         to   %s\n", p.Depth, list(p.Cells), p.Start, p.End)
	}

	text.WriteString("endpoints by depth (rounded up)\n")
	peak := 1
	for _, n := range r.Histogram {
		peak = max(peak, n)
	}
	for _, depth := range slices.Sorted(maps.Keys(r.Histogram)) {
		n := r.Histogram[depth]
		fmt.Fprintf(&text, "  %3d %7d %s\n", depth, n, strings.Repeat("#", (40*n+peak-1)/peak))
	}
	return text.String()
}

func list(cells map[string]int) string {
	var items []string
	for _, kind := range slices.Sorted(maps.Keys(cells)) {
		items = append(items, fmt.Sprint(cells[kind], " ", kind))
	}
	return strings.Join(items, ", ")
}
