package main

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// readLines passes add each line of the files in folder that match pattern.
func readLines(folder, pattern string, add func(string) error) error {
	names, _ := fs.Glob(os.DirFS(folder), pattern) // the patterns are well formed
	if len(names) == 0 {
		return fmt.Errorf("%s holds no counters: run make coverage", folder)
	}
	for _, name := range names {
		name = filepath.Join(folder, name)
		text, err := os.ReadFile(name)
		if err != nil {
			return err
		}
		for line := range strings.Lines(string(text)) {
			if err := add(strings.TrimSuffix(line, "\n")); err != nil {
				return fmt.Errorf("%s is damaged (%w in %q): run make coverage again", name, err, line)
			}
		}
	}
	return nil
}

// A point is one of Verilator's counters: a block or a branch, in whichever instance and build.
type point struct{ file, line, column, kind, body string }

// points says whether each was ever reached.
type points map[point]bool

// add takes a line of Verilator's: C '\1key\2value\1key\2value...' count.
func (all points) add(text string) error {
	if strings.HasPrefix(text, "#") {
		return nil
	}
	fields, count, _ := strings.Cut(text, "' ")
	n, err := strconv.ParseUint(count, 10, 64)
	if err != nil {
		return err
	}
	field := func(key string) string {
		_, rest, _ := strings.Cut(fields, "\x01"+key+"\x02")
		value, _, _ := strings.Cut(rest, "\x01")
		return value
	}
	p := point{field("f"), field("l"), field("n"), field("o"), field("S")}
	// Only later Verilators count the arms of ?:, and the figure must not depend on the version.
	if strings.HasPrefix(p.file, "rtl/") && !strings.HasPrefix(p.kind, "cond_") {
		all[p] = all[p] || n > 0
	}
	return nil
}

// lines counts a line as covered only if every point on it was reached.
func (all points) lines() (spans []span) {
	missed := map[span]bool{}
	for p, reached := range all {
		for part := range strings.SplitSeq(p.line+","+p.body, ",") { // as in 7,9-12
			var first, last int
			_, _ = fmt.Sscanf(part, "%d-%d", &first, &last) // either may be missing
			for n := max(first, 1); n <= max(first, last); n++ {
				line := span{file: "hw/" + p.file, line: n, size: 1}
				missed[line] = missed[line] || !reached
			}
		}
	}
	for line, missed := range missed {
		line.covered = !missed
		spans = append(spans, line)
	}
	return spans
}

// blocks says whether each of Go's blocks ever ran. A key is a line of a profile, less its count.
type blocks map[string]bool

func (all blocks) add(text string) error {
	if strings.HasPrefix(text, "mode: ") {
		return nil
	}
	end := strings.LastIndexByte(text, ' ')
	n, err := strconv.ParseUint(text[end+1:], 10, 64)
	block := text[:max(end, 0)]
	if _, known := all[block]; !known && err == nil {
		_, err = parseBlock(block)
	}
	all[block] = all[block] || n > 0
	return err
}

// parseBlock takes file:line.column,line.column statements.
func parseBlock(block string) (s span, err error) {
	file, rest, _ := strings.Cut(strings.TrimPrefix(block, module), ":")
	var unused int
	_, err = fmt.Sscanf(rest, "%d.%d,%d.%d %d", &s.line, &unused, &unused, &unused, &s.size)
	s.file = file
	return s, err
}

func (all blocks) statements() (spans []span) {
	for block, ran := range all {
		s, _ := parseBlock(block) // add has checked it
		s.covered = ran
		spans = append(spans, s)
	}
	return spans
}

// profile is for go tool cover.
func (all blocks) profile() []byte {
	text := []byte("mode: set\n")
	for _, block := range slices.Sorted(maps.Keys(all)) {
		count := 0
		if all[block] {
			count = 1
		}
		text = fmt.Appendln(text, block, count)
	}
	return text
}
