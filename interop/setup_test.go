package interop

import (
	"errors"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/sluice-rdma/sluice/host"
	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/host/verbs/nic"
	"github.com/sluice-rdma/sluice/internal/guest"
)

// A second interface, which leads nowhere.
const (
	addSpare    = "ip link add spare up type dummy; ip address add 192.0.2.1/24 dev spare"
	deleteSpare = "ip link delete spare"
)

var spareIP = netip.MustParseAddr("192.0.2.1")

func dialError(t *testing.T, config host.Config) error {
	t.Helper()
	s, err := host.Dial(limited(t), boardIP, config)
	require.Nil(t, s)
	t.Log(err)
	return err
}

func openError(t *testing.T, addr netip.Addr) error {
	t.Helper()
	domain, err := newNIC(t, nic.Config{}).Open(t.Context(), addr)
	require.Nil(t, domain)
	t.Log(err)
	return err
}

// With an RDMA device on the way, Dial must not turn to provider soft.
func TestNoLibrary(t *testing.T) {
	for _, library := range []string{"libibverbs.so.1", "librdmacm.so.1", "librxe-rdmav*.so"} {
		t.Run(library, func(t *testing.T) {
			if !guest.IsChild() {
				for _, folder := range []string{"/lib/*", "/usr/lib/*", "/usr/lib/*/libibverbs"} {
					files, _ := filepath.Glob(filepath.Join(folder, library))
					for _, file := range files {
						change(t, "mv "+file+" "+file+".hidden", "mv "+file+".hidden "+file)
					}
				}
			}
			guest.InChild(t, func() {
				err := dialError(t, host.Config{})
				assert.ErrorIs(t, err, verbs.ErrNoLibrary)
				assert.ErrorContains(t, err, "apt install")
			})
		})
	}
}

func TestNoDevice(t *testing.T) {
	checkLeaks(t)
	change(t, addSpare, deleteSpare)
	for addr, text := range map[string]string{"192.0.2.2": "netdev spare", "127.0.0.1": "interface lo", "203.0.113.1": "unreachable"} {
		err := openError(t, netip.MustParseAddr(addr))
		assert.ErrorIs(t, err, verbs.ErrNoDevice)
		assert.ErrorContains(t, err, text)
	}
}

// Soft-RoCE speaks only v2, so a file mounted over sysfs claims otherwise.
func TestWrongRoCEVersion(t *testing.T) {
	checkLeaks(t)
	claim := filepath.Join(t.TempDir(), "type")
	require.NoError(t, os.WriteFile(claim, []byte("IB/RoCE v1\n"), 0o644))
	target := "/sys/class/infiniband/" + guest.Device + "/ports/1/gid_attrs/types/" + gidIndex(t)
	change(t, "mount --bind "+claim+" "+target, "umount "+target)
	assert.ErrorIs(t, dialError(t, host.Config{}), verbs.ErrRoCEVersion)
}

func TestMemlockTooLow(t *testing.T) {
	guest.AsNobody(t, func() {
		const limit, slot = 8 << 20, 1 << 20
		require.NoError(t, unix.Setrlimit(unix.RLIMIT_MEMLOCK, &unix.Rlimit{Cur: limit, Max: limit}))
		checkLeaks(t)
		board{FrameSize: frameSize}.start(t)
		err := dialError(t, host.Config{Slots: 16, SlotSize: slot})
		require.ErrorIs(t, err, verbs.ErrMemlock)
		memlock, _ := errors.AsType[*verbs.MemlockError](err)
		assert.EqualValues(t, limit, memlock.Limit)
		assert.InDelta(t, 16*slot+32<<10, memlock.Needed, 32<<10)
		assert.ErrorContains(t, err, fmt.Sprint("ulimit -l ", memlock.Needed>>10))
		receiveExact(t, dial(t, host.Config{Slots: 7, SlotSize: slot}), 3)
	})
}

func TestNoDeviceMemory(t *testing.T) {
	checkLeaks(t)
	board{FrameSize: frameSize}.start(t)
	// Soft-RoCE refuses before it looks at the descriptor.
	fd, err := unix.MemfdCreate("slots", unix.MFD_CLOEXEC)
	require.NoError(t, err)
	defer func() { assert.NoError(t, unix.Close(fd)) }()
	assert.ErrorIs(t, dialError(t, host.Config{Memory: host.DMABuf(fd, 0, 1<<20)}), verbs.ErrNoDMABuf)

	domain, _, _ := openQP(t, guestIP)
	_, err = domain.RegisterPeerMemory(0x7f0000000000, 1<<20, verbs.RemoteWrite)
	assert.ErrorIs(t, err, verbs.ErrNoPeerMem)
	assert.ErrorContains(t, err, "modprobe nvidia-peermem")
}

// Each limit makes a later step of the set-up fail.
func TestTooFewDescriptors(t *testing.T) {
	guest.InChild(t, func() {
		checkLeaks(t)
		provider := newNIC(t, nic.Config{})
		var plenty unix.Rlimit
		require.NoError(t, unix.Getrlimit(unix.RLIMIT_NOFILE, &plenty))
		setUp := func(limit uint64) error {
			require.NoError(t, unix.Setrlimit(unix.RLIMIT_NOFILE, &unix.Rlimit{Cur: limit, Max: plenty.Max}))
			defer func() { require.NoError(t, unix.Setrlimit(unix.RLIMIT_NOFILE, &plenty)) }()
			domain, err := provider.Open(t.Context(), guestIP)
			if err != nil {
				return err
			}
			_, err = domain.NewCQ(1)
			return errors.Join(err, domain.Close())
		}
		for limit := uint64(3); ; limit++ {
			err := setUp(limit)
			if err == nil {
				return
			}
			for _, wrong := range []error{verbs.ErrNoLibrary, verbs.ErrNoDevice, verbs.ErrRoCEVersion} {
				assert.NotErrorIs(t, err, wrong, "with %d descriptors", limit)
			}
			require.Less(t, limit, uint64(100))
		}
	})
}

// The removal ends only with the process, because librdmacm never closes a device of Soft-RoCE.
func TestDeviceIsRemoved(t *testing.T) {
	if !guest.IsChild() {
		change(t, addSpare+"; rdma link add rxe1 type rxe netdev spare", deleteSpare)
	}
	guest.InChild(t, func() {
		domain, cq, qp := openQP(t, spareIP)
		require.Equal(t, "rxe1", domain.Device().Name)
		require.NoError(t, exec.Command("rdma", "link", "delete", "rxe1").Start())
		assert.ErrorIs(t, cq.Wait(limited(t)), verbs.ErrDeviceRemoved)
		assert.ErrorIs(t, qp.Err(), verbs.ErrDeviceRemoved)
		_, err := domain.NewCQ(1)
		assert.ErrorIs(t, err, verbs.ErrDeviceRemoved)
	})
}
