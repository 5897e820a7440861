package host_test

import (
	"context"
	"fmt"
	"net/netip"
	"os"
	"regexp"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/sluice-rdma/sluice/host"
	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/internal/pattern"
)

// device is a provider on NUMA node 0 that takes any file for a dma-buf, and can be made to fail.
type device struct {
	verbs.Provider
	t           testing.TB
	registerErr error
	rkeys       []uint32 // of the slots
	domains     int      // that are open
}

type deviceDomain struct {
	verbs.Domain
	*device
}

func (b *board) useDevice() *device {
	b.device = &device{Provider: b.provider, t: b.t}
	return b.device
}

func (d *device) Open(ctx context.Context, addr netip.Addr) (verbs.Domain, error) {
	require.Zero(d.t, d.domains, "the last QP is destroyed first")
	d.domains++
	return deviceDomain{must(d.Provider.Open(ctx, addr)), d}, nil
}

func (d deviceDomain) Close() error {
	d.domains--
	return d.Domain.Close()
}

func (deviceDomain) Device() verbs.Device { return verbs.Device{Name: "test0"} }

func (d deviceDomain) Register(memory []byte, access verbs.Access) (verbs.Region, error) {
	if access&verbs.RemoteWrite == 0 {
		return d.Domain.Register(memory, access)
	}
	if d.registerErr != nil {
		return nil, d.registerErr
	}
	region := must(d.Domain.Register(memory, access))
	d.rkeys = append(d.rkeys, region.Remote(0).RKey)
	return region, nil
}

func (d deviceDomain) RegisterDMABuf(fd int, offset uint64, length int, access verbs.Access) (verbs.Region, error) {
	memory := must(unix.Mmap(fd, int64(offset), length, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED))
	d.t.Cleanup(func() { check(unix.Munmap(memory)) })
	return d.Register(memory, access)
}

func openFiles() int { return len(must(os.ReadDir("/proc/self/fd"))) }

func TestOwnMemoryAsksForHugePagesAndTheNICsNode(t *testing.T) {
	b := newBoard(t, 1)
	b.useDevice()
	s := b.dial(host.Config{SlotSize: 1 << 20})
	require.Equal(t, "test0", s.Info().Device)
	f := next(t, s)
	defer f.Release()
	require.Zero(t, f.DevicePointer())
	start := fmt.Sprintf("%x", uintptr(unsafe.Pointer(&f.Bytes()[0])))
	for _, c := range []struct{ needs, file, shows string }{
		{"/sys/kernel/mm/transparent_hugepage", "smaps", start + `-(?:.*\n)+?VmFlags:(.*)`},
		{"/sys/devices/system/node/node0", "numa_maps", start + ` (\S+)`},
	} {
		t.Run(c.file, func(t *testing.T) {
			if _, err := os.Stat(c.needs); err != nil {
				t.Skipf("this kernel has no %s", c.needs)
			}
			if _, _, errno := unix.Syscall6(unix.SYS_MBIND, 0, 0, 0, 0, 0, 0); errno != 0 && c.file == "numa_maps" {
				t.Skipf("mbind is not allowed here: %v", errno)
			}
			match := regexp.MustCompile(c.shows).FindSubmatch(must(os.ReadFile("/proc/self/" + c.file)))
			require.Regexp(t, ` hg\b|^prefer:0`, string(match[1]))
		})
	}
}

func TestCallerMemory(t *testing.T) {
	const stride = 3 * 4096
	b, buffer := newBoard(t, 1), make([]byte, 3*stride)
	memory := host.CallerMemory(buffer[:2*stride+b.frameSize])
	_, err := b.tryDial(host.Config{Memory: memory, Slots: 4})
	require.ErrorIs(t, err, host.ErrConfig)
	require.ErrorContains(t, err, "need 46865 bytes, and the memory has 34577")
	_, err = b.tryDial(host.Config{Memory: host.CallerMemory(nil)})
	require.ErrorIs(t, err, host.ErrConfig)

	s := b.dial(host.Config{Memory: memory})
	require.Equal(t, 3, s.Info().Slots)
	for i := range 9 {
		f := next(t, s)
		require.Equal(t, i%3*stride, f.MemoryOffset())
		require.Same(t, &buffer[f.MemoryOffset()], &f.Bytes()[0])
		f.Release()
	}
	require.Equal(t, make([]byte, stride-b.frameSize), buffer[2*stride+b.frameSize:])

	held := next(t, s)
	require.NoError(t, s.Close())
	_, err = b.tryDial(host.Config{Memory: memory})
	require.ErrorContains(t, err, "another stream has this memory")
	held.Release()
	next(t, b.dial(host.Config{Memory: memory}))
}

func TestDMABufOutlivesItsDescriptorAndAConnection(t *testing.T) {
	const offset, size = 1 << 16, 1 << 20
	b, file := newBoard(t, 1), must(os.Create(t.TempDir()+"/buffer"))
	defer func() { check(file.Close()) }()
	check(file.Truncate(offset + size))
	before, fd := openFiles(), must(unix.Dup(int(file.Fd())))
	config := host.Config{Memory: host.DMABuf(fd, offset, size), Slots: 2, Reconnect: true}
	_, err := b.tryDial(config)
	require.ErrorIs(t, err, verbs.ErrNoDMABuf, "soft does not settle for host memory")

	b.useDevice()
	s := b.dial(config)
	check(unix.Close(fd))
	require.Equal(t, "dma-buf", s.Info().Memory)
	for i := range 8 {
		if i == 3 {
			b.qp.Disconnect()
		}
		f, data := must(s.Next(t.Context())), make([]byte, b.frameSize)
		require.Nil(t, f.Bytes())
		must(file.ReadAt(data, offset+int64(f.MemoryOffset())))
		require.NoError(t, pattern.Verify(data, pattern.FromMetadata(f.Metadata)))
		f.Release()
	}
	require.EqualValues(t, 1, s.Stats().Reconnects)
	require.NoError(t, s.Close())
	require.Equal(t, before, openFiles())

	_, err = b.tryDial(host.Config{Memory: host.DMABuf(-1, 0, size)})
	require.ErrorIs(t, err, unix.EBADF)
}

func TestFailedRegistrationLeaksNothing(t *testing.T) {
	b := newBoard(t, 1)
	d := b.useDevice()
	d.registerErr = &verbs.MemlockError{Needed: 1 << 30, Limit: 8 << 20}
	mapped := func() (pages int) {
		must(fmt.Sscan(string(must(os.ReadFile("/proc/self/statm"))), &pages))
		return pages * os.Getpagesize()
	}
	before := mapped()
	for range 8 {
		_, err := b.tryDial(host.Config{Slots: 1, SlotSize: 1 << 30})
		require.ErrorIs(t, err, verbs.ErrMemlock)
	}
	require.Less(t, mapped()-before, 1<<30)
	require.Zero(t, d.domains)
	require.False(t, b.connected())
}
