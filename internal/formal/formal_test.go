package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// edited returns a runner over a copy of hw in which file has new in place of old.
func edited(t *testing.T, file, old, new string) *runner {
	r := &runner{hw: t.TempDir(), out: t.TempDir(), timeout: time.Minute}
	require.NoError(t, os.CopyFS(r.hw, os.DirFS("../../hw")))
	path := filepath.Join(r.hw, file)
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Contains(t, string(text), old)
	require.NoError(t, os.WriteFile(path, bytes.Replace(text, []byte(old), []byte(new), 1), 0o644))
	return r
}

func TestVerdicts(t *testing.T) {
	if _, err := exec.LookPath("yosys-abc"); err != nil {
		t.Skip("Yosys is not on the PATH: make formal installs it, and make test then finds it")
	}
	for _, c := range []struct {
		name, file, old, new, want string
		holds, traced              bool
	}{
		{name: "sound", file: "rtl/lib/sluice_fifo.sv", want: "3 assertions by pdr, 3 cover goals", holds: true},
		{
			name: "a fault", file: "rtl/lib/sluice_fifo.sv", old: "(m_valid ? 2 : 1)", new: "1",
			want: "head_is_offered_on_time: broken", traced: true,
		},
		{
			name: "assumes too much", file: "formal/fifo_proof.sv", old: "assume (!s_valid ||", new: "assume (!s_valid); assume (",
			want: "the assumptions may be too strong",
		},
		{
			name: "true but not inductive", file: "formal/proofs.yaml", old: "fifo_proof, method: pdr", new: "fifo_proof, method: induction",
			want: "broken a step after a state in which every assertion holds", traced: true,
		},
		{name: "bad syntax", file: "rtl/lib/sluice_fifo.sv", old: "endmodule", new: "", want: "design.log"},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := edited(t, c.file, c.old, c.new)
			var output strings.Builder
			err := r.runAll(t.Context(), &output, "^fifo$")
			assert.Equal(t, c.holds, err == nil, err)
			assert.Contains(t, output.String(), c.want)
			if c.traced {
				trace, err := os.ReadFile(filepath.Join(r.out, "fifo", "trace.vcd"))
				require.NoError(t, err)
				assert.Regexp(t, `(?s)\$scope module dut .* level \$end.*#1\nb`, string(trace))
			}
		})
	}
}

func TestAFaultyListOfProofsIsRefused(t *testing.T) {
	for _, c := range []struct{ old, new, run, want string }{
		{"", "", "nothing", `no proof matches "nothing"`},
		{"", "", "(", "-run: "},
		{"method: pdr,", "method: hope,", "", `proof "fifo" needs`},
		{"name: async-fifo", "name: fifo", "", `proof "fifo" needs`},
		{"name: fifo", "name: ../fifo", "", `proof "../fifo" needs`},
		{"parameters: {DEPTH", "sizes: {DEPTH", "", "field sizes not found"},
	} {
		err := edited(t, "formal/proofs.yaml", c.old, c.new).runAll(t.Context(), &strings.Builder{}, c.run)
		assert.ErrorContains(t, err, c.want)
	}
}

func TestShrinkSetsAConstantOrSaysThatItIsGone(t *testing.T) {
	rtl := t.TempDir()
	path := filepath.Join(rtl, "a.sv")
	require.NoError(t, os.WriteFile(path, []byte("localparam int A = 8 * 2;\nlocalparam int AB = 9;\n"), 0o644))

	require.NoError(t, proof{Constants: map[string]map[string]int{"a.sv": {"A": 2}}}.shrink(rtl))
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, "localparam int A = 2;\nlocalparam int AB = 9;\n", string(text))

	assert.ErrorContains(t, proof{Constants: map[string]map[string]int{"a.sv": {"C": 2}}}.shrink(rtl), "update proofs.yaml")
}
