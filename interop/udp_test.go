package interop

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/host"
	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/host/verbs/soft"
	"github.com/sluice-rdma/sluice/internal/guest"
	"github.com/sluice-rdma/sluice/internal/pattern"
)

// withoutSoftRoCE makes the guest's port a plain NIC. The module holds UDP port 4791 while it is loaded.
func withoutSoftRoCE(t *testing.T) {
	guest.Command(t, "rdma link delete "+guest.Device)
	guest.Command(t, "rmmod rdma_rxe")
	t.Cleanup(func() {
		guest.Command(t, "insmod /modules/rdma_rxe.ko")
		guest.Command(t, "rdma link add "+guest.Device+" type rxe netdev "+guest.Interface)
		require.Eventually(t, func() bool {
			gid, _ := os.ReadFile("/sys/class/infiniband/" + guest.Device + "/ports/1/gid_attrs/ndevs/1")
			return len(gid) > 0
		}, time.Minute, 20*time.Millisecond)
	})
}

func requireExactPattern(ctx context.Context, t *testing.T, s *host.Stream, frames, size int) {
	for range frames {
		f, err := s.Next(ctx)
		require.NoError(t, err)
		require.True(t, f.Good())
		require.Len(t, f.Bytes(), size)
		require.NoError(t, pattern.Verify(f.Bytes(), pattern.FromMetadata(f.Metadata)))
		require.Zero(t, f.Dropped)
		f.Release()
	}
}

func TestPlainNICWithoutRoot(t *testing.T) {
	const size = 100_001
	if !guest.IsChild() {
		withoutSoftRoCE(t)
	}
	for _, c := range []struct{ mtu, payload int }{{9000, 4096}, {1500, 1024}} {
		t.Run(fmt.Sprint(c.mtu), func(t *testing.T) {
			if !guest.IsChild() {
				guest.Command(t, fmt.Sprintf("ip link set %s mtu %d", guest.Interface, c.mtu))
			}
			guest.AsNobody(t, func() {
				require.NotZero(t, os.Geteuid())
				board{FrameSize: size}.start(t)
				ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
				defer cancel()
				assert.Contains(t, guest.Command(t, "fpgactl recv --frames 4 "+boardIP), "provider soft on a UDP socket")

				provider, err := soft.NewUDP(soft.Config{})
				require.NoError(t, err)
				s, err := host.Dial(ctx, boardIP, host.Config{Provider: provider, Slots: 4})
				require.NoError(t, err)
				assert.Equal(t, c.payload, s.Info().PayloadSize)
				requireExactPattern(ctx, t, s, 20, size)
				require.NoError(t, s.Close())
				assert.Zero(t, provider.Counters().PartlyChecked+provider.Counters().Dropped.BadICRC)
				assert.Zero(t, register(t, "rx_drop_icrc"))
				assert.EqualValues(t, 2, register(t, "cm_disconnects"))
			})
		})
	}
}

func TestDialChoosesByTheRoute(t *testing.T) {
	board{FrameSize: 20_001}.start(t)
	s, err := host.Dial(t.Context(), boardIP, host.Config{})
	require.NoError(t, err)
	assert.Equal(t, []string{"nic", guest.Device}, []string{s.Info().Provider, s.Info().Device})
	requireExactPattern(t.Context(), t, s, 4, 20_001)
	require.NoError(t, s.Close())
	for _, provider := range []string{"auto", "nic"} {
		assert.Contains(t, guest.Command(t, "fpgactl recv --frames 2 --provider "+provider+" "+boardIP), "provider nic on rxe0")
	}

	out, err := exec.CommandContext(t.Context(), "fpgactl", "recv", "--provider", "soft", boardIP).CombinedOutput()
	require.Error(t, err)
	assert.Contains(t, string(out), "unload Soft-RoCE")

	_, err = host.Dial(t.Context(), "198.51.100.1", host.Config{})
	assert.ErrorIs(t, err, host.ErrUnreachable, "the guest has no such route")
}

func TestAnUnusableDeviceIsNoReasonForSoft(t *testing.T) {
	if !guest.IsChild() {
		require.NoError(t, os.Rename("/dev/infiniband", "/dev/hidden"))
		t.Cleanup(func() { require.NoError(t, os.Rename("/dev/hidden", "/dev/infiniband")) })
	}
	guest.AsNobody(t, func() {
		_, err := host.Dial(t.Context(), boardIP, host.Config{})
		require.ErrorIs(t, err, verbs.ErrNoLibrary)
		require.ErrorContains(t, err, "/dev/infiniband")
	})
}
