package guest

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const (
	nobody         = 65534
	commandTimeout = 2 * time.Minute
	aloneVariable  = "SLUICE_GUEST_ALONE"
	childVariable  = "SLUICE_GUEST_CHILD"
)

// RunTests is m.Run for the guest, but gives each test a process of its own. A process that has used
// librdmacm keeps the device open, and Soft-RoCE cannot be unloaded until it ends.
func RunTests(m *testing.M) (status int) {
	if err := gatherCounters(); err != nil {
		fmt.Println("FAIL: gather the coverage counters:", err)
		return 1
	}
	if os.Getenv(aloneVariable) != "" {
		return m.Run()
	}
	again := func(arg string) *exec.Cmd {
		cmd := exec.Command(os.Args[0], append(os.Args[1:], arg)...)
		cmd.Env, cmd.Stderr = append(os.Environ(), aloneVariable+"=1"), os.Stderr
		return cmd
	}
	tests, subtests, _ := strings.Cut(flag.Lookup("test.run").Value.String(), "/")
	names, err := again("-test.list=" + cmp.Or(tests, ".")).Output()
	if err != nil || len(names) == 0 {
		fmt.Printf("no test matches %q\n", tests)
		return 1
	}
	for name := range strings.FieldsSeq(string(names)) {
		cmd := again("-test.run=^" + name + "$/" + subtests)
		cmd.Stdout = os.Stdout
		if err := cmd.Run(); err != nil {
			status = 1
			defer fmt.Printf("FAIL: %s: %v\n", name, err)
		}
	}
	if err := sendCounters(); err != nil {
		fmt.Println("FAIL: send the coverage counters:", err)
		return 1
	}
	return status
}

// Command runs a program in the guest and returns its output. A failure ends the test. line is cut
// at spaces, without a shell. It may be used in a cleanup.
func Command(t testing.TB, line string) string {
	t.Helper()
	require.True(t, Inside(), "commands are for the guest only")
	ctx, cancel := context.WithTimeout(context.Background(), commandTimeout)
	defer cancel()
	words := strings.Fields(line)
	out, err := exec.CommandContext(ctx, words[0], words[1:]...).CombinedOutput()
	require.NoError(t, err, "%s\n%s", line, out)
	return string(out)
}

// IsChild reports whether InChild or AsNobody started this process.
func IsChild() bool { return os.Getenv(childVariable) != "" }

// InChild runs body in a process of its own. That process runs the test from its start, so call
// InChild first, or keep what comes before under !IsChild.
func InChild(t *testing.T, body func()) {
	t.Helper()
	inChild(t, nil, body)
}

// AsNobody is InChild for a user without privileges.
func AsNobody(t *testing.T, body func()) {
	t.Helper()
	if !IsChild() {
		require.NoError(t, os.Chmod(callPort(), 0o666))
	}
	inChild(t, &syscall.Credential{Uid: nobody, Gid: nobody}, body)
}

func inChild(t *testing.T, user *syscall.Credential, body func()) {
	t.Helper()
	if IsChild() {
		body()
		return
	}
	only := "^" + strings.ReplaceAll(regexp.QuoteMeta(t.Name()), "/", "$/^") + "$"
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run="+only, "-test.timeout="+commandTimeout.String())
	cmd.Env = append(os.Environ(), childVariable+"=1")
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: user}
	out, err := cmd.CombinedOutput()
	// Indented, the child's verdicts are not taken for this process's.
	report := "| " + strings.ReplaceAll(strings.TrimSpace(string(out)), "\n", "\n| ")
	require.NoError(t, err, report)
	require.Contains(t, report, "--- PASS: "+t.Name())
	t.Log("in a process of its own:\n" + report)
}
