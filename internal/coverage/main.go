// Coverage reports on the counters that scripts/coverage.sh gathers, and fails if a figure is too low.
// Run it in the module's root.
package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
)

const (
	module = "github.com/sluice-rdma/sluice/"
	minRTL = 95 // percent
	minGo  = 85
)

// longRuns are the packages behind make bench and make soak, which take too long for a test.
var longRuns = []string{"internal/bench", "internal/soak/run", "internal/writebw", "interop/writebw"}

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: coverage FOLDER")
		os.Exit(2)
	}
	if err := report(os.Stdout, os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func report(w io.Writer, folder string) error {
	points, blocks := points{}, blocks{}
	if err := cmp.Or(
		readLines(filepath.Join(folder, "rtl"), "*.dat", points.add),
		readLines(filepath.Join(folder, "go"), "*", blocks.add),
	); err != nil {
		return err
	}
	lines, statements := points.lines(), blocks.statements()
	tested := slices.DeleteFunc(slices.Clone(statements), func(s span) bool { return slices.Contains(longRuns, path.Dir(s.file)) })

	missed := filepath.Join(folder, "uncovered.txt")
	if err := cmp.Or(
		writeUncovered(missed, slices.Concat(lines, statements)),
		os.WriteFile(filepath.Join(folder, "go.out"), blocks.profile(), 0o644),
	); err != nil {
		return err
	}
	_, err := fmt.Fprint(w,
		table(lines, func(file string) string { return file }), "\n",
		table(statements, path.Dir), "\n",
		total(lines).row("RTL lines"),
		total(statements).row("Go statements"),
		total(tested).row("Go statements, less those of make bench and make soak"))
	return errors.Join(err, total(lines).reach(minRTL, "the RTL", missed), total(tested).reach(minGo, "Go", missed))
}
