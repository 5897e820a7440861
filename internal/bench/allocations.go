package main

import (
	"runtime"
	"slices"
	"strings"
)

const module = "github.com/sluice-rdma/sluice/"

// Packages that a real host does not run.
var simulation = []string{"cosim.", "internal/rig.", "internal/lockstep.", "internal/bridge."}

// allocations counts the heap allocations during action: those of host, soft and what they use, and
// those of the co-simulation, which runs inside their calls.
func allocations(action func() error) (ofHost, ofSimulation int64, err error) {
	defer func(rate int) { runtime.MemProfileRate = rate }(runtime.MemProfileRate)
	runtime.MemProfileRate = 1
	hostBefore, simulationBefore := allocated()
	err = action()
	ofHost, ofSimulation = allocated()
	return ofHost - hostBefore, ofSimulation - simulationBefore, err
}

func allocated() (ofHost, ofSimulation int64) {
	runtime.GC() // which brings the profile up to date
	var records []runtime.MemProfileRecord
	n, fits := runtime.MemProfile(nil, true)
	for !fits {
		records = make([]runtime.MemProfileRecord, 2*n)
		n, fits = runtime.MemProfile(records, true)
	}
	for _, r := range records[:n] {
		switch name := allocator(r.Stack()); {
		case name == "":
		case slices.ContainsFunc(simulation, func(p string) bool { return strings.HasPrefix(name, p) }):
			ofSimulation += r.AllocObjects
		default:
			ofHost += r.AllocObjects
		}
	}
	return ofHost, ofSimulation
}

// allocator names the innermost function of this module's packages in a stack, or returns "".
func allocator(stack []uintptr) string {
	for frames := runtime.CallersFrames(stack); ; {
		frame, more := frames.Next()
		if name, ours := strings.CutPrefix(frame.Function, module); ours {
			return name
		} else if !more {
			return ""
		}
	}
}
