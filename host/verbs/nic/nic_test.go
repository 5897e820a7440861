package nic

import (
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/Mellanox/rdmamap"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"golang.org/x/sys/unix"

	"github.com/sluice-rdma/sluice/host/verbs"
)

// These tests need no device. Those of package interop have one.
func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestMissingLibrary(t *testing.T) {
	for library, cause := range map[string]string{"libabsent.so.1": "libabsent.so.1", "libc.so.6": "libc.so.6 lacks ibv_"} {
		_, err := load(library, library)
		assert.ErrorIs(t, err, verbs.ErrNoLibrary)
		assert.ErrorContains(t, err, cause)
		assert.ErrorContains(t, err, "apt install")
	}
}

func TestOpenWithoutADevice(t *testing.T) {
	p, err := New(Config{})
	missing(t, err, "libibverbs1 and librdmacm1")
	_, err = p.Open(t.Context(), netip.MustParseAddr("127.0.0.1"))
	assert.ErrorIs(t, err, verbs.ErrNoDevice)
	assert.ErrorContains(t, err, "interface lo (127.0.0.1)")

	for _, addr := range []netip.Addr{{}, netip.IPv4Unspecified()} {
		_, err = p.Open(t.Context(), addr)
		assert.ErrorIs(t, err, verbs.ErrInvalid)
	}
}

var connectX = verbs.Device{Name: "mlx5_0", Port: 1}

// fakeSysfs stands in for connectX's folder, and for the connection manager's under "config".
func fakeSysfs(t *testing.T, files map[string]string) {
	root, classDir, configDir := t.TempDir(), rdmamap.RdmaClassDir, cmConfigDir
	rdmamap.RdmaClassDir, cmConfigDir = root, filepath.Join(root, connectX.Name, "config")
	t.Cleanup(func() { rdmamap.RdmaClassDir, cmConfigDir = classDir, configDir })
	for name, text := range files {
		path := filepath.Join(root, connectX.Name, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, []byte(text+"\n"), 0o644))
	}
}

func TestRoCEVersion(t *testing.T) {
	const ours, other = "0000:0000:0000:0000:0000:ffff:c000:0201", "0000:0000:0000:0000:0000:ffff:c000:0209"
	for name, c := range map[string]struct{ gid, mode, says string }{
		"v2 after v1 and a hole": {gid: ours},
		"v2 by configuration":    {gid: ours, mode: "RoCE v2"},
		"v2 for another address": {gid: other, says: "only as IB/RoCE v1"},
		"v1 by configuration":    {gid: ours, mode: "IB/RoCE v1", says: "default_roce_mode"},
	} {
		t.Run(name, func(t *testing.T) {
			fakeSysfs(t, map[string]string{
				"ports/1/gids/2": ours, "ports/1/gid_attrs/types/2": "IB/RoCE v1",
				"ports/1/gids/5": c.gid, "ports/1/gid_attrs/types/5": "RoCE v2",
				"config/mlx5_0/ports/1/default_roce_mode": c.mode,
			})
			err := checkVersion(connectX, 255, netip.MustParseAddr("192.0.2.1"))
			if c.says == "" {
				assert.NoError(t, err)
				return
			}
			assert.ErrorIs(t, err, verbs.ErrRoCEVersion)
			assert.ErrorContains(t, err, c.says)
		})
	}
}

func TestCountersAndNUMANode(t *testing.T) {
	fakeSysfs(t, map[string]string{
		"ports/1/counters/port_rcv_packets": "7", "ports/1/hw_counters/out_of_sequence": "3",
		"ports/1/hw_counters/lifespan": "10", "device/numa_node": "1",
	})
	counters, err := Counters(connectX)
	require.NoError(t, err)
	assert.Equal(t, map[string]uint64{"port_rcv_packets": 7, "out_of_sequence": 3}, counters)
	assert.Equal(t, 1, numaNode(connectX.Name))

	_, err = Counters(verbs.Device{Name: "soft"})
	assert.ErrorIs(t, err, os.ErrNotExist)
	assert.Equal(t, -1, numaNode("soft"))
}

func TestOnlyTheLimitIsBlamedOnTheLimit(t *testing.T) {
	var was unix.Rlimit
	require.NoError(t, unix.Getrlimit(unix.RLIMIT_MEMLOCK, &was))
	limit := min(was.Max, 64<<10)
	require.NoError(t, unix.Setrlimit(unix.RLIMIT_MEMLOCK, &unix.Rlimit{Cur: limit, Max: was.Max}))
	defer func() { require.NoError(t, unix.Setrlimit(unix.RLIMIT_MEMLOCK, &was)) }()

	noMemory := fmt.Errorf("register: %w", syscall.ENOMEM)
	assert.Equal(t, &verbs.MemlockError{Needed: 1 << 20, Limit: limit}, explainPinning(noMemory, 1<<20-1))
	assert.Equal(t, noMemory, explainPinning(noMemory, limit))
	assert.Equal(t, syscall.EFAULT, explainPinning(syscall.EFAULT, 1<<20))
	assert.NoError(t, explainPinning(nil, 1<<20))
}

func TestRNRCode(t *testing.T) {
	for delay, code := range map[time.Duration]uint8{1: 1, defaultRNRDelay: 12, defaultRNRDelay + 1: 13, 491 * time.Millisecond: 31, time.Second: 0} {
		assert.Equal(t, code, rnrCode(verbs.ConnConfig{RNRDelay: delay}), delay)
	}
}

func TestSockaddr(t *testing.T) {
	for _, text := range []string{"192.0.2.1:18600", "[2001:db8::1]:7"} {
		assert.Equal(t, text, toSockaddr(netip.MustParseAddrPort(text)).addrPort().String())
	}
}
