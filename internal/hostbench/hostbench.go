// Package hostbench measures the host stack, each figure beside a baseline from the same run. Its
// traffic stays on loopback. It measures the whole process, so nothing else may run in it meanwhile.
package hostbench

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sys/unix"
)

// Figure is a measurement, its baseline, and the bound that it must keep to.
type Figure struct {
	Name  string
	Value float64
	Unit  string
	// Relation is ">=" or "<=", or "" for a figure that is only reported.
	Relation string
	Bound    float64
	// Baseline says in words and numbers what Value was set against.
	Baseline string
}

// Missed reports whether the figure is beyond its bound.
func (f Figure) Missed() bool {
	return f.Relation == ">=" && !(f.Value >= f.Bound) || f.Relation == "<=" && !(f.Value <= f.Bound)
}

func (f Figure) String() string {
	target := ""
	if f.Relation != "" {
		target = fmt.Sprintf(", target %s %g", f.Relation, f.Bound)
	}
	return fmt.Sprintf("%s: %.4g %s (%s)%s", f.Name, f.Value, f.Unit, f.Baseline, target)
}

// Run returns every figure. It takes about half a minute on a quiet machine.
func Run(ctx context.Context) ([]Figure, error) { return run(ctx, 1) }

// run does a fraction of the work.
func run(ctx context.Context, scale float64) (all []Figure, err error) {
	for _, measure := range []func(context.Context, float64) ([]Figure, error){memory, overhead, idle, udp} {
		figures, err := measure(ctx, scale)
		if err != nil {
			return nil, err
		}
		all = append(all, figures...)
	}
	return all, nil
}

func scaled[T int | time.Duration](n T, scale float64) T { return max(1, T(float64(n)*scale)) }

func processCPU() time.Duration { return cpu(unix.CLOCK_PROCESS_CPUTIME_ID) }
func threadCPU() time.Duration  { return cpu(unix.CLOCK_THREAD_CPUTIME_ID) }

func cpu(clock int32) time.Duration {
	var t unix.Timespec
	_ = unix.ClockGettime(clock, &t) // Linux has both clocks
	return time.Duration(t.Nano())
}
