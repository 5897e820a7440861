package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
)

func memory(ctx context.Context) ([]figure, error) {
	const frames = 16

	dir, err := os.MkdirTemp("", "sluice-bench")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	fpgactl := filepath.Join(dir, "fpgactl")
	if out, err := exec.CommandContext(ctx, "go", "build", "-o", fpgactl, "./cmd/fpgactl").CombinedOutput(); err != nil {
		return nil, fmt.Errorf("build fpgactl: %w: %s", err, out)
	}
	// The first run may have to build the simulator, and the compiler's memory would count.
	var peaks [3]float64
	for i, n := range []int{1, frames, 10 * frames} {
		demo := exec.CommandContext(ctx, fpgactl, "demo", "--frames", strconv.Itoa(n))
		if out, err := demo.CombinedOutput(); err != nil {
			return nil, fmt.Errorf("fpgactl demo: %w: %s", err, out)
		}
		peaks[i] = float64(demo.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024
	}
	return []figure{
		{fmt.Sprintf("%d frames", frames), peaks[1], 1, "MiB", target{}},
		{fmt.Sprintf("%d frames", 10*frames), peaks[2], 1, "MiB", target{}},
		{"growth", 100 * (peaks[2]/peaks[1] - 1), 1, "%", atMost(10)},
	}, nil
}
