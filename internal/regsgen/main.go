// Regsgen writes the RTL, the Go tables and the manual that hw/registers.yaml describes.
package main

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"path/filepath"
)

const source = "hw/registers.yaml"

func main() {
	root := flag.String("root", ".", "the repository's top directory")
	check := flag.Bool("check", false, "write nothing, and fail if a file is out of date")
	flag.Parse()
	if err := run(*root, *check); err != nil {
		fmt.Fprintln(os.Stderr, "regsgen:", err)
		os.Exit(1)
	}
}

func run(root string, check bool) error {
	text, err := os.ReadFile(filepath.Join(root, source))
	if err != nil {
		return fmt.Errorf("%w: give the repository's top directory with -root", err)
	}
	m, err := parse(text)
	if err != nil {
		return fmt.Errorf("%s: %w", source, err)
	}
	for _, name := range outputs {
		want, err := render(name, m)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		path := filepath.Join(root, name)
		if have, err := os.ReadFile(path); err == nil && bytes.Equal(have, want) {
			continue
		}
		if check {
			return fmt.Errorf("%s does not match %s: run `make generate`", name, source)
		}
		if err := os.WriteFile(path, want, 0o644); err != nil {
			return err
		}
	}
	return nil
}
