package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"time"
)

type runner struct {
	hw, out string
	search  int // steps
	timeout time.Duration
	cpu     time.Duration // that the tools have used
}

var firstError = regexp.MustCompile(`\n(ERROR|\S+ error): .*`)

// run runs a tool in dir, and keeps what it printed in log.
func (r *runner) run(ctx context.Context, dir, log, tool string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, r.timeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, tool, args...)
	cmd.Dir = dir
	said, err := cmd.CombinedOutput()
	if cmd.ProcessState != nil {
		r.cpu += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	}
	saveErr := os.WriteFile(log, said, 0o644)
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return "", fmt.Errorf("%s is not on the PATH: use make formal, which installs it", tool)
	case err != nil && ctx.Err() != nil:
		return "", fmt.Errorf("%s did not finish in %v: see %s, or raise -timeout", tool, r.timeout, log)
	case err != nil:
		return "", fmt.Errorf("%s: %w: see %s%s", tool, err, log, firstError.Find(said))
	}
	return string(said), saveErr
}

// elaborate has Yosys build p from a fresh copy of the sources, in a folder of its own.
func (r *runner) elaborate(ctx context.Context, p proof) (*design, error) {
	folder := filepath.Join(r.out, p.Name)
	rtl, formal := filepath.Join(folder, "rtl"), filepath.Join(folder, "formal")
	if err := errors.Join(
		os.RemoveAll(folder),
		os.CopyFS(rtl, os.DirFS(filepath.Join(r.hw, "rtl"))),
		os.CopyFS(formal, os.DirFS(filepath.Join(r.hw, "formal"))),
		p.shrink(rtl),
		os.WriteFile(filepath.Join(folder, "design.ys"), p.script(), 0o644),
	); err != nil {
		return nil, err
	}
	// The AIGER writer takes every input for an undriven wire, and warns of it.
	if _, err := r.run(ctx, formal, filepath.Join(folder, "design.log"), "yosys", "-Q", "-w", "undriven bit", "-s", "../design.ys"); err != nil {
		return nil, err
	}
	return readDesign(folder)
}
