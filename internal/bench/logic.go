package main

import (
	"context"
	"fmt"

	"github.com/sluice-rdma/sluice/cosim"
	"github.com/sluice-rdma/sluice/internal/netlist"
)

func logic(context.Context) ([]figure, error) {
	var figures []figure
	for _, preset := range cosim.Presets() {
		report, err := netlist.Analyze("build/synth/"+preset+".json", 0)
		if err != nil {
			return nil, fmt.Errorf("%w: run make synth", err)
		}
		figures = append(figures,
			figure{preset + ": depth", report.Depth, 2, "LUT levels", atMost(7)},
			figure{preset + ": LUTs", float64(report.Area.LUT), 0, "", target{}},
			figure{preset + ": flip-flops", float64(report.Area.FF), 0, "", target{}},
			figure{preset + ": block RAM", report.Area.BRAM36, 1, "BRAM36", target{}})
	}
	return figures, nil
}
