package interop

import (
	"context"
	"log/slog"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/sluice-rdma/sluice/host"
	"github.com/sluice-rdma/sluice/host/verbs/nic"
	"github.com/sluice-rdma/sluice/internal/guest"
	"github.com/sluice-rdma/sluice/internal/pattern"
)

func newNIC(t *testing.T, config nic.Config) *nic.Provider {
	t.Helper()
	provider, err := nic.New(config)
	require.NoError(t, err)
	return provider
}

// patience limits each wait. It is long, because the guest and the board may share a busy core.
const patience = time.Minute

func limited(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	return ctx
}

// change runs commands, which are separated by "; ", and others at the end of the test.
func change(t *testing.T, do, undo string) {
	t.Helper()
	run := func(lines string) {
		for line := range strings.SplitSeq(lines, "; ") {
			guest.Command(t, line)
		}
	}
	run(do)
	t.Cleanup(func() { run(undo) })
}

func useJumboFrames(t *testing.T) {
	change(t, "ip link set eth0 mtu 9000", "ip link set eth0 mtu 1500")
}

// dial connects to the board until the test ends. By default Dial chooses the provider.
func dial(t *testing.T, config host.Config) *host.Stream {
	t.Helper()
	if config.Logger == nil {
		config.Logger = slog.New(slog.NewTextHandler(t.Output(), nil))
	}
	s, err := host.Dial(limited(t), boardIP, config)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, s.Close()) })
	return s
}

// nextExact returns the next frame, released, if it is a whole frame of the test pattern.
func nextExact(t *testing.T, s *host.Stream) host.Frame {
	t.Helper()
	f, err := s.Next(limited(t))
	require.NoError(t, err)
	defer f.Release()
	id := pattern.FromMetadata(f.Metadata)
	require.True(t, f.Good(), f.Flags)
	require.Equal(t, s.Info().FrameSize, f.Len())
	require.EqualValues(t, s.Info().Stream, id.Stream)
	require.NoError(t, pattern.Verify(f.Bytes(), id))
	return f
}

// receiveExact checks that count frames follow one another without a gap, and returns the last.
func receiveExact(t *testing.T, s *host.Stream, count int) host.Frame {
	t.Helper()
	last := nextExact(t, s)
	for range count - 1 {
		f := nextExact(t, s)
		require.Equal(t, last.Sequence+1, f.Sequence)
		require.Equal(t, pattern.FromMetadata(last.Metadata).Frame+1, pattern.FromMetadata(f.Metadata).Frame)
		last = f
	}
	return last
}

// awaitRegister waits until a register of the board holds want.
func awaitRegister(t *testing.T, name string, want uint64) {
	t.Helper()
	for deadline := time.Now().Add(patience); register(t, name) != want; time.Sleep(10 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "%s never became %d", name, want)
	}
}

// holdings are what a process can leak.
type holdings struct {
	descriptors int
	pinned      string
	objects     string // the kernel's count of domains, CQs, QPs, IDs and regions
}

func takeStock(t *testing.T) holdings {
	descriptors, err := os.ReadDir("/proc/self/fd")
	require.NoError(t, err)
	status, err := os.ReadFile("/proc/self/status")
	require.NoError(t, err)
	return holdings{len(descriptors), string(regexp.MustCompile(`VmPin:.*`).Find(status)), guest.Command(t, "rdma resource show")}
}

// checkLeaks fails a test that ends with more descriptors, goroutines, pinned pages or RDMA objects
// than it has now.
func checkLeaks(t *testing.T) {
	t.Helper()
	// librdmacm keeps a device open from its first use on.
	domain, err := newNIC(t, nic.Config{}).Open(t.Context(), guestIP)
	require.NoError(t, err)
	require.NoError(t, domain.Close())

	before, goroutines := takeStock(t), goleak.IgnoreCurrent()
	t.Cleanup(func() {
		goleak.VerifyNone(t, goroutines)
		assert.Equal(t, before, takeStock(t))
	})
}
