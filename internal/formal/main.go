// Formal runs the proofs that hw/formal/proofs.yaml lists, with Yosys and the ABC that comes with it.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"regexp"
	"time"
)

func main() {
	var r runner
	flag.StringVar(&r.hw, "hw", "hw", "the folder that holds rtl and formal")
	flag.StringVar(&r.out, "out", "build/formal", "where models, logs and traces go")
	flag.DurationVar(&r.timeout, "timeout", 20*time.Minute, "the limit on each run of Yosys or of the solver")
	flag.IntVar(&r.search, "search", 0, "before an induction, look for a failure in this many steps after the reset")
	only := flag.String("run", "", "run only the proofs whose names match this regular expression")
	flag.Parse()
	if err := r.runAll(context.Background(), os.Stdout, *only); err != nil {
		fmt.Fprintln(os.Stderr, "formal:", err)
		os.Exit(1)
	}
}

// runAll prints a line for each proof whose name matches, and carries on after a failure.
func (r *runner) runAll(ctx context.Context, w io.Writer, only string) error {
	pattern, err := regexp.Compile(only)
	if err != nil {
		return fmt.Errorf("-run: %w", err)
	}
	proofs, err := loadProofs(r.hw)
	if err != nil {
		return err
	}
	var ran, failed int
	for _, p := range proofs {
		if !pattern.MatchString(p.Name) {
			continue
		}
		ran++
		before := r.cpu
		verdict, err := r.prove(ctx, p)
		status := "ok"
		if err != nil {
			failed++
			status, verdict = "FAIL", err.Error()
		}
		if _, err := fmt.Fprintf(w, "%-4s  %-20s %5.1f s  %s\n", status, p.Name, (r.cpu - before).Seconds(), verdict); err != nil {
			return err
		}
	}
	switch {
	case ran == 0:
		return fmt.Errorf("no proof matches %q: see the names in %s/formal/proofs.yaml", only, r.hw)
	case failed > 0:
		return fmt.Errorf("%d of %d proofs failed", failed, ran)
	}
	_, err = fmt.Fprintf(w, "%d proofs hold, in %.0f s of CPU\n", ran, r.cpu.Seconds())
	return err
}
