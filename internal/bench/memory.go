package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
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
		if peaks[i], err = peakMiB(demo); err != nil {
			return nil, err
		}
	}
	return []figure{
		{fmt.Sprintf("%d frames", frames), peaks[1], 1, "MiB", target{}},
		{fmt.Sprintf("%d frames", 10*frames), peaks[2], 1, "MiB", target{}},
		{"growth", 100 * (peaks[2]/peaks[1] - 1), 1, "%", atMost(10)},
	}, nil
}

// peakMiB runs a command, and returns the most that it and its children held together. It watches
// /proc, because the peak that wait(2) reports is never below our own.
func peakMiB(command *exec.Cmd) (float64, error) {
	var stderr bytes.Buffer
	command.Stderr = &stderr
	if err := command.Start(); err != nil {
		return 0, err
	}
	done := make(chan error)
	go func() { done <- command.Wait() }()
	peak := 0
	for {
		select {
		case err := <-done:
			if err != nil {
				return 0, fmt.Errorf("%s: %w: %s", command, err, &stderr)
			}
			return float64(peak) / 1024, nil
		case <-time.After(50 * time.Millisecond):
			peak = max(peak, highWaterKiB(command.Process.Pid))
		}
	}
}

// highWaterKiB adds up a process and its children. One that has ended counts as 0.
func highWaterKiB(pid int) (total int) {
	files, _ := filepath.Glob("/proc/[0-9]*/status")
	for _, file := range files {
		status, _ := os.ReadFile(file)
		field := func(name string) (value int) {
			_, rest, _ := strings.Cut(string(status), "\n"+name+":")
			_, _ = fmt.Sscan(rest, &value)
			return value
		}
		if field("Pid") == pid || field("PPid") == pid {
			total += field("VmHWM")
		}
	}
	return total
}
