package main

import (
	"context"

	"github.com/sluice-rdma/sluice/internal/hostbench"
)

func hostStack(ctx context.Context) ([]figure, error) {
	measured, err := hostbench.Run(ctx)
	var figures []figure
	for _, f := range measured {
		figures = append(figures, figure{f.Name + "\n    (" + f.Baseline + ")", f.Value, 2, f.Unit, target{f.Relation, f.Bound}})
	}
	return figures, err
}
