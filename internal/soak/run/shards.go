package main

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"syscall"
	"time"

	"github.com/sluice-rdma/sluice/internal/soak"
)

// plan is a whole soak.
type plan struct {
	packets, shards, reconnections int
	first                          uint64
	state                          string
}

// shard is a run that has passed.
type shard struct {
	soak.Result
	Seed uint64
	CPU  time.Duration // of Go and the simulator
	Left leftovers
}

// leftovers are what the process holds once a run has ended. They must not grow from run to run.
type leftovers struct{ Heap, Resident, Files, Goroutines int }

func (l leftovers) flatSince(first leftovers) bool {
	// Go returns memory to the system only by and by, so the resident size is the coarser measure.
	return l.Heap <= first.Heap+1<<20 && l.Resident <= first.Resident+16<<20 && l.Files <= first.Files && l.Goroutines <= first.Goroutines
}

func (s shard) String() string {
	return fmt.Sprintf("seed %3d  %-10s  %7d packets of %3.0f B  %3d reconnections  %5.1f ms simulated  %5.1f s of CPU  digest %016x",
		s.Seed, s.Preset, s.Packets, float64(s.Payload)/float64(s.Packets), s.Tally[soak.Reconnections],
		s.Simulated.Seconds()*1e3, s.CPU.Seconds(), s.Digest)
}

func (p plan) run(ctx context.Context, out io.Writer) error {
	folder, err := p.folder()
	if err != nil {
		return err
	}
	var shards []shard
	var baseline *leftovers
	for seed := p.first; len(shards) < p.shards; seed++ {
		file := filepath.Join(folder, fmt.Sprintf("%d-%d.json", seed, p.packets))
		var s shard
		// A file that was cut short is as good as none.
		if kept, err := os.ReadFile(file); err != nil || json.Unmarshal(kept, &s) != nil {
			if s, err = runShard(ctx, soak.Config{Seed: seed, Packets: p.packets}); err != nil {
				return err
			}
			if baseline == nil {
				baseline = &s.Left
			} else if !s.Left.flatSince(*baseline) {
				return fmt.Errorf("the process held %+v after its first run, and %+v after seed %d", *baseline, s.Left, seed)
			}
			result, _ := json.Marshal(s) // it holds only numbers and strings
			if err := os.WriteFile(file, result, 0o666); err != nil {
				return err
			}
		}
		shards = append(shards, s)
		_, _ = fmt.Fprintln(out, s)
	}
	if tally := summarise(out, shards); tally[soak.Reconnections] < p.reconnections || tally[soak.AfterKill] < p.reconnections/2 {
		return fmt.Errorf("the soak falls short of %d reconnections, half of them after a killed host: give it more -shards", p.reconnections)
	}
	return nil
}

// folder is named after this program, which holds the RTL and all the Go code. So a change starts afresh.
func (p plan) folder() (string, error) {
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	program, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256(program)
	folder := filepath.Join(p.state, fmt.Sprintf("%x", sum[:8]))
	return folder, os.MkdirAll(folder, 0o777)
}

func runShard(ctx context.Context, config soak.Config) (shard, error) {
	before := cpuTime()
	result, err := soak.Run(ctx, config)
	if err != nil {
		return shard{}, err
	}
	s := shard{Result: result, Seed: config.Seed, CPU: cpuTime() - before}
	files, err := os.ReadDir("/proc/self/fd")
	if err != nil {
		return s, err
	}
	debug.FreeOSMemory()
	s.Left = leftovers{Heap: soak.Heap(), Files: len(files), Goroutines: runtime.NumGoroutine()}
	s.Left.Resident, err = soak.Resident(os.Getpid())
	return s, err
}

func cpuTime() (total time.Duration) {
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		_ = syscall.Getrusage(who, &usage) // it fails only for another who
		total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	return total
}

// summarise prints the totals, and returns the tally.
func summarise(out io.Writer, shards []shard) map[string]int {
	total := shard{Result: soak.Result{Tally: map[string]int{}}}
	var peak, growth soak.Memory
	for _, s := range shards {
		total.Packets += s.Packets
		total.Payload += s.Payload
		total.Simulated += s.Simulated
		total.CPU += s.CPU
		for name, n := range s.Tally {
			total.Tally[name] += n
		}
		peak = soak.Memory{Heap: max(peak.Heap, s.Late.Heap), Simulator: max(peak.Simulator, s.Late.Simulator)}
		growth = soak.Memory{Heap: max(growth.Heap, s.Late.Heap-s.Early.Heap), Simulator: max(growth.Simulator, s.Late.Simulator-s.Early.Simulator)}
	}
	_, _ = fmt.Fprintf(out, "\n%10d packets, with a mean payload of %.1f B, in %v of simulated time and %v of CPU\n",
		total.Packets, float64(total.Payload)/float64(total.Packets), total.Simulated.Round(time.Millisecond), total.CPU.Round(time.Second))
	for _, name := range slices.Sorted(maps.Keys(total.Tally)) {
		_, _ = fmt.Fprintf(out, "%10d %s\n", total.Tally[name], name)
	}
	_, _ = fmt.Fprintf(out, "\nMost memory at a run's end: %v\nMost growth within a run:   %v\nHeld after the first run: %+v\nHeld after the last:      %+v\n",
		peak, growth, shards[0].Left, shards[len(shards)-1].Left)
	return total.Tally
}
