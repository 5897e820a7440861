package main

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// counter is a line as Verilator writes it.
func counter(file string, line int, kind, body, instance string, count int) string {
	if body != "" {
		body = "\x01S\x02" + body
	}
	return fmt.Sprintf("C '\x01f\x02%s\x01l\x02%d\x01n\x023\x01page\x02v_line/%s\x01o\x02%s%s\x01h\x02TOP.%[3]s' %[6]d\n",
		file, line, instance, kind, body, count)
}

// run reports on files, which lie beside sources whose lines are numbered in words.
func run(t *testing.T, files map[string]string) (string, error) {
	tree := fstest.MapFS{}
	for _, name := range []string{"hw/rtl/a.sv", "host/a.go", "internal/bench/a.go"} {
		tree[name] = &fstest.MapFile{Data: []byte("one\n  two\nthree\nfour\nfive\nsix\nseven\n")}
	}
	for name, text := range files {
		tree["out/"+name] = &fstest.MapFile{Data: []byte(text)}
	}
	t.Chdir(t.TempDir())
	require.NoError(t, os.CopyFS(".", tree))
	var output strings.Builder
	err := report(&output, "out")
	return output.String(), err
}

func read(t *testing.T, name string) string {
	text, err := os.ReadFile(name)
	require.NoError(t, err)
	return string(text)
}

func TestRunsAreMergedAndALineNeedsAllItsBranches(t *testing.T) {
	output, err := run(t, map[string]string{
		"rtl/1.dat": "# SystemC::Coverage-3\n" +
			counter("rtl/a.sv", 1, "block", "1,5-6", "narrow", 9) +
			counter("rtl/a.sv", 2, "if", "2", "narrow", 9) + counter("rtl/a.sv", 2, "else", "", "narrow", 0) +
			counter("rtl/a.sv", 3, "if", "3-4", "narrow", 0) + counter("rtl/a.sv", 3, "else", "", "narrow", 9) +
			counter("rtl/a.sv", 5, "cond_else", "5", "narrow", 0) +
			counter("sim/model.sv", 1, "block", "1", "model", 0),
		"rtl/2.dat":      counter("rtl/a.sv", 3, "if", "3-4", "wide", 1) + counter("rtl/a.sv", 3, "else", "", "wide", 0),
		"rtl/unfinished": "C '\x01f",
		"go/1":           "mode: set\n" + module + "host/a.go:1.2,2.3 2 1\n" + module + "host/a.go:3.2,4.3 1 0\n",
		"go/2": "mode: set\n" + module + "host/a.go:1.2,2.3 2 0\n" + module + "host/a.go:3.2,4.3 1 0\n" +
			module + "internal/bench/a.go:7.2,7.9 5 0\n",
	})
	assert.Equal(t, ` 83.3%      5 of 6      hw/rtl/a.sv

 66.6%      2 of 3      host
  0.0%      0 of 5      internal/bench

 83.3%      5 of 6      RTL lines
 25.0%      2 of 8      Go statements
 66.6%      2 of 3      Go statements, less those of make bench and make soak
`, output)
	assert.ErrorContains(t, err, "the RTL is 83.3%, under 95%")
	assert.ErrorContains(t, err, "Go is 66.6%, under 85%")
	assert.Equal(t, "host/a.go:3: three\nhw/rtl/a.sv:2: two\ninternal/bench/a.go:7: seven\n", read(t, "out/uncovered.txt"))
	assert.Contains(t, read(t, "out/go.out"), "mode: set\n"+module+"host/a.go:1.2,2.3 2 1\n"+module+"host/a.go:3.2,4.3 1 0\n")
}

func TestTheVerdict(t *testing.T) {
	rtl := counter("rtl/a.sv", 1, "block", "1", "a", 1)
	profile := func(covered, missed int) string {
		return fmt.Sprintf("host/a.go:1.1,1.2 %d 1\nhost/a.go:2.1,2.2 %d 0\n", covered, missed)
	}
	_, err := run(t, map[string]string{"rtl/1.dat": rtl, "go/1": profile(85, 15)})
	require.NoError(t, err)

	for want, files := range map[string]map[string]string{
		"Go is 84.9%":               {"rtl/1.dat": rtl, "go/1": profile(8499, 1501)},
		"the RTL is 0.0%":           {"rtl/1.dat": counter("sim/a.sv", 1, "block", "1", "a", 1), "go/1": profile(1, 0)},
		"out/rtl holds no counters": {"go/1": profile(1, 0)},
		"out/rtl/1.dat is damaged":  {"rtl/1.dat": rtl[:20], "go/1": profile(1, 0)},
		"out/go/1 is damaged":       {"rtl/1.dat": rtl, "go/1": "host/a.go:1.1 1\n"},
		"host/gone.go has changed":  {"rtl/1.dat": rtl, "go/1": "host/gone.go:1.1,1.2 1 0\n"},
	} {
		_, err := run(t, files)
		assert.ErrorContains(t, err, want)
	}
}
