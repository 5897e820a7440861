package main

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
)

// A span is a line of RTL, or a block of Go statements that starts at line.
type span struct {
	file       string
	line, size int
	covered    bool
}

type tally struct{ covered, all int }

func total(spans []span) (t tally) {
	for _, s := range spans {
		t.all += s.size
		if s.covered {
			t.covered += s.size
		}
	}
	return t
}

// percent rounds down, so that a figure that fails never reads as one that passes.
func (t tally) percent() float64 { return float64(1000*t.covered/max(t.all, 1)) / 10 }

func (t tally) row(name string) string {
	return fmt.Sprintf("%5.1f%% %6d of %-6d %s\n", t.percent(), t.covered, t.all, name)
}

func (t tally) reach(least float64, name, missed string) error {
	if t.percent() < least {
		return fmt.Errorf("the coverage of %s is %.1f%%, under %g%%: add tests for what %s lists", name, t.percent(), least, missed)
	}
	return nil
}

// table has a row for each name that group gives to the spans' files.
func table(spans []span, group func(file string) string) string {
	groups := map[string][]span{}
	for _, s := range spans {
		groups[group(s.file)] = append(groups[group(s.file)], s)
	}
	var rows strings.Builder
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		rows.WriteString(total(groups[name]).row(name))
	}
	return rows.String()
}

// writeUncovered quotes the first line of each span that is not covered.
func writeUncovered(name string, spans []span) error {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Or(strings.Compare(a.file, b.file), a.line-b.line) })
	sources := map[string][]string{}
	var text []byte
	for _, s := range spans {
		if s.covered || s.size == 0 {
			continue
		}
		if sources[s.file] == nil {
			source, _ := os.ReadFile(s.file) // a file that has gone has too few lines
			sources[s.file] = strings.Split(string(source), "\n")
		}
		if s.line < 1 || s.line >= len(sources[s.file]) {
			return fmt.Errorf("%s has changed since the tests ran: run make coverage again", s.file)
		}
		text = fmt.Appendf(text, "%s:%d: %s\n", s.file, s.line, strings.TrimSpace(sources[s.file][s.line-1]))
	}
	return os.WriteFile(name, text, 0o644)
}
