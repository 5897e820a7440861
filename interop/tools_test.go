package interop

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/internal/guest"
	"github.com/sluice-rdma/sluice/internal/pattern"
)

// Nothing of ours runs in the guest here but the example, which was written from the docs.
func TestLinuxToolsAgainstFpgactlSim(t *testing.T) {
	const frames, size = 8, 50_001
	startFpgactlSim(t, "--frame-size", "50001")

	t.Run("ping", func(t *testing.T) {
		for _, size := range []string{"56", "1472"} {
			assert.Contains(t, guest.Command(t, "ping -A -c 3 -w 20 -s "+size+" "+boardIP), "3 packets received")
		}
	})
	t.Run("receive-c", func(t *testing.T) {
		file := filepath.Join(t.TempDir(), "frames")
		guest.Command(t, "receive "+boardIP+" 8 "+file)
		data, err := os.ReadFile(file)
		require.NoError(t, err)
		require.Len(t, data, frames*size)
		for n := range frames {
			require.NoError(t, pattern.Verify(data[n*size:][:size], pattern.ID{Frame: uint32(n)}))
		}
	})
}

func TestBoardAnswersAUserWhoIsNotRoot(t *testing.T) {
	guest.AsNobody(t, func() {
		require.NotZero(t, os.Geteuid())
		board{FrameSize: 4096}.start(t)
		guest.Command(t, "receive "+boardIP+" 2")
		assert.EqualValues(t, 1, register(t, "cm_connects"))
	})
}
