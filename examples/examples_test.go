package examples

import (
	"bufio"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/internal/fakeboard"
	"github.com/sluice-rdma/sluice/internal/fakecuda"
	"github.com/sluice-rdma/sluice/internal/loopback"
)

func TestGoExamplesReceiveAndStopOnSIGTERM(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	bin := filepath.Dir(fakecuda.Build(t))
	out, err := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-o", bin, "./receive-go", "./receive-gpu").CombinedOutput()
	require.NoError(t, err, "%s", out)
	loopback.ClaimDefault(t)

	for _, words := range [][]string{{"receive-go"}, {"receive-gpu", "-staged"}} {
		board, err := fakeboard.Start(fakeboard.Config{FrameSize: 5000, Frames: 40})
		require.NoError(t, err)
		t.Cleanup(func() { require.NoError(t, board.Close()) })
		cmd := exec.CommandContext(ctx, filepath.Join(bin, words[0]), append(words[1:], board.Addr.String())...)
		cmd.Env, cmd.Stderr = append(cmd.Environ(), "LD_LIBRARY_PATH="+bin), os.Stderr
		stdout, err := cmd.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, cmd.Start())
		for lines := bufio.NewScanner(stdout); !strings.HasPrefix(lines.Text(), "frame 39: 5000 bytes"); {
			require.True(t, lines.Scan(), "%s ended early", words[0])
		}
		require.NoError(t, cmd.Process.Signal(syscall.SIGTERM))
		require.NoError(t, cmd.Wait())
		require.Eventually(t, func() bool { return board.Farewells.Load() == 1 }, time.Minute, time.Millisecond)
	}
}
