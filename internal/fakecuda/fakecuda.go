// Package fakecuda builds a stand-in for the CUDA driver, for tests.
package fakecuda

import (
	_ "embed"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

//go:embed testdata/cuda.c
var source string

// Build returns the path of a new libcuda.so.1. The flags go to the C compiler.
func Build(t testing.TB, flags ...string) string {
	path := filepath.Join(t.TempDir(), "libcuda.so.1")
	cc := exec.CommandContext(t.Context(), "cc",
		append([]string{"-Wall", "-Werror", "-shared", "-fPIC", "-pthread", "-o", path, "-xc", "-"}, flags...)...)
	cc.Stdin = strings.NewReader(source)
	output, err := cc.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return path
}
