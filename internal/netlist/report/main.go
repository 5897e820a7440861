// Report prints the area and logic depth of Yosys netlists, and fails if one is too deep.
package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"

	"github.com/sluice-rdma/sluice/internal/netlist"
)

var (
	paths    = flag.Int("paths", 3, "how many of the deepest paths to list")
	asJSON   = flag.Bool("json", false, "print a line of JSON for each netlist")
	maxDepth = flag.Float64("max-depth", 7, "fail if a path is deeper")
)

func main() {
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: report [flags] NETLIST.json...")
		flag.PrintDefaults()
	}
	flag.Parse()
	if flag.NArg() == 0 {
		flag.Usage()
		os.Exit(2)
	}
	var failures error
	for _, file := range flag.Args() {
		failures = errors.Join(failures, report(file))
	}
	if failures != nil {
		fmt.Fprintln(os.Stderr, failures)
		os.Exit(1)
	}
}

func report(file string) error {
	r, err := netlist.Analyze(file, *paths)
	if err != nil {
		return err
	}
	if !*asJSON {
		fmt.Printf("%s\n%s\n", file, r)
	} else if err := json.NewEncoder(os.Stdout).Encode(r); err != nil {
		return err
	}
	if r.Depth > *maxDepth {
		return fmt.Errorf("%s: depth %g is over the limit of %g: pipeline the deepest path", file, r.Depth, *maxDepth)
	}
	return nil
}
