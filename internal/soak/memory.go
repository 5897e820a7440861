package soak

import (
	"fmt"
	"os"
	"runtime"
)

// slack is the growth that still counts as flat: queues that reach a new high, and the frames and
// connections that happen to be under way.
const slack = 2 << 20

// Memory is what a run holds.
type Memory struct {
	Heap      int // live bytes in Go
	Simulator int // resident bytes
}

func (m Memory) String() string {
	return fmt.Sprintf("%.1f MiB in Go and %.1f MiB in the simulator", float64(m.Heap)/(1<<20), float64(m.Simulator)/(1<<20))
}

func (m Memory) flatSince(early Memory) bool {
	return m.Heap <= early.Heap+slack && m.Simulator <= early.Simulator+slack
}

// Measure returns what this process and a simulator hold.
func Measure(simulator int) (Memory, error) {
	resident, err := Resident(simulator)
	return Memory{Heap: Heap(), Simulator: resident}, err
}

// Heap returns the live bytes in Go's heap.
func Heap() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

// Resident returns a process's resident bytes.
func Resident(pid int) (int, error) {
	statm, err := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid))
	if err != nil {
		return 0, err
	}
	var size, pages int
	_, err = fmt.Sscan(string(statm), &size, &pages)
	return pages * os.Getpagesize(), err
}
