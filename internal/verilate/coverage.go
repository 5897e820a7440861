package verilate

import (
	"bytes"
	_ "embed"
	"io/fs"
	"os"
	"path/filepath"
)

// coverageVariable names a folder. While it is set, builds count the lines that they run, and each
// simulator leaves its counters there when it ends.
const coverageVariable = "SLUICE_COVERAGE"

var (
	//go:embed counters/sluice_counting.sv
	countingModule []byte
	//go:embed counters/counting.cpp
	countingCode []byte
)

func measuringCoverage() bool { return os.Getenv(coverageVariable) != "" }

// cheapenCounters makes the generated code set each counter to 1. Verilator 5.006 adds to them
// atomically, even in one thread, which takes far longer than the simulation does.
func cheapenCounters(dir string) error {
	names, _ := fs.Glob(os.DirFS(dir), "*.cpp") // the pattern is well formed
	for _, name := range names {
		name = filepath.Join(dir, name)
		code, err := os.ReadFile(name)
		if err != nil {
			return err
		}
		if err := os.WriteFile(name, bytes.ReplaceAll(code, []byte("].fetch_add(1, "), []byte("].store(1, ")), 0o644); err != nil {
			return err
		}
	}
	return nil
}
