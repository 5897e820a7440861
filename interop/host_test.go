package interop

import (
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/sluice-rdma/sluice/host/verbs/nic"
	"github.com/sluice-rdma/sluice/internal/guest"
)

func newNIC(t *testing.T, config nic.Config) *nic.Provider {
	t.Helper()
	provider, err := nic.New(config)
	require.NoError(t, err)
	return provider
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
