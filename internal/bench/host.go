package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"

	"github.com/sluice-rdma/sluice/internal/hostbench"
	"github.com/sluice-rdma/sluice/internal/writebw"
)

func hostStack(ctx context.Context) ([]figure, error) {
	measured, err := hostbench.Run(ctx)
	var figures []figure
	for _, f := range measured {
		figures = append(figures, figure{f.Name + "\n    (" + f.Baseline + ")", f.Value, 2, f.Unit, target{f.Relation, f.Bound}})
	}
	return figures, err
}

// guestWrites runs a program of its own, because that program also runs inside the guest.
func guestWrites(ctx context.Context) ([]figure, error) {
	command := exec.CommandContext(ctx, "go", "run", "./interop/writebw")
	command.Env, command.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	out, err := command.Output()
	var r writebw.Result
	if err == nil {
		err = json.Unmarshal(out, &r)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w: %s", command, err, out)
	}
	name := fmt.Sprintf("Go WRITEs through nic, against ib_write_bw\n    (%.2f against %.2f MiB/s)", r.NIC, r.IBWriteBW)
	return []figure{{name, 100 * r.NIC / r.IBWriteBW, 0, "%", atLeast(90)}}, nil
}
