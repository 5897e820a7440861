package gpu_test

import (
	"context"
	"encoding/binary"
	"fmt"
	"log/slog"
	"net/netip"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"

	"github.com/ebitengine/purego"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"golang.org/x/sys/unix"

	"github.com/sluice-rdma/sluice/host"
	"github.com/sluice-rdma/sluice/host/gpu"
	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/host/verbs/soft"
	"github.com/sluice-rdma/sluice/internal/fakeboard"
	"github.com/sluice-rdma/sluice/internal/fakecuda"
	"github.com/sluice-rdma/sluice/internal/loopback"
	"github.com/sluice-rdma/sluice/internal/pattern"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	frameSize = 10_001
	patience  = 30 * time.Second

	// The fake's attributes, and its kinds of write.
	gpuDirect, flushOptions, ordering, dmaBuf = 116, 117, 118, 124
	late, vanishing                           = 1, 2
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// bench is a board, a NIC and a fake driver. It fails the test if anything leaks.
type bench struct {
	verbs.Provider
	t                     *testing.T
	board                 *fakeboard.Board
	path                  string
	library               uintptr
	dmaBufErr, peerMemErr error
}

var images sync.Map // of the library, by flags

func newBench(t *testing.T, flags ...string) *bench {
	image, ok := images.Load(fmt.Sprint(flags))
	if !ok {
		image = must(os.ReadFile(fakecuda.Build(t, flags...)))
		images.Store(fmt.Sprint(flags), image)
	}
	b := &bench{t: t, path: t.TempDir() + "/libcuda.so.1"} // a copy has variables of its own
	require.NoError(t, os.WriteFile(b.path, image.([]byte), 0o755))
	b.library = must(purego.Dlopen(b.path, purego.RTLD_NOW|purego.RTLD_LOCAL))
	b.start(fakeboard.Config{FrameSize: frameSize})
	files := len(must(os.ReadDir("/proc/self/fd")))
	t.Cleanup(func() {
		b.eventually("all is freed", func() bool { return b.variable("live").Load() == 0 })
		require.Len(t, must(os.ReadDir("/proc/self/fd")), files)
	})
	return b
}

func (b *bench) start(config fakeboard.Config) {
	board := must(fakeboard.Start(config))
	b.board, b.Provider = board, must(soft.NewUDP(soft.Config{IP: loopback.Addr()}))
	b.t.Cleanup(func() { require.NoError(b.t, board.Close()) })
}

func (b *bench) eventually(what string, done func() bool) {
	b.t.Helper()
	require.Eventually(b.t, done, patience, time.Millisecond, what)
}

func pointer(address uintptr) unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(&address)) }

func (b *bench) symbol(name string) uintptr { return must(purego.Dlsym(b.library, "fake_"+name)) }

func (b *bench) variable(name string) *atomic.Int32 { return (*atomic.Int32)(pointer(b.symbol(name))) }

func (b *bench) setAttribute(attribute int, value int32) {
	(*[128]int32)(pointer(b.symbol("attribute")))[attribute] = value
}

// fail makes each call of a function fail.
func (b *bench) fail(function string, code int32) {
	b.variable("fail_code").Store(code)
	copy((*[64]byte)(pointer(b.symbol("fail_name")))[:], function+"\x00")
}

func (b *bench) call(name string, args ...uintptr) uintptr {
	result, _, _ := purego.SyscallN(b.symbol(name), args...)
	return result
}

func (b *bench) open() *gpu.Device {
	d := must(gpu.OpenLibrary(b.path, 1))
	b.t.Cleanup(func() { require.NoError(b.t, d.Close()) })
	return d
}

func (b *bench) tryDial(memory host.Memory) (*host.Stream, error) {
	return host.Dial(b.t.Context(), b.board.Addr.String(), host.Config{
		Provider: b, Memory: memory, Slots: 4, Reconnect: true, Logger: slog.New(slog.DiscardHandler),
	})
}

func (b *bench) dial(memory host.Memory) *host.Stream {
	s, err := b.tryDial(memory)
	require.NoError(b.t, err)
	b.t.Cleanup(func() { require.NoError(b.t, s.Close()) })
	return s
}

func (b *bench) Open(ctx context.Context, addr netip.Addr) (verbs.Domain, error) {
	return nicDomain{must(b.Provider.Open(ctx, addr)), b}, nil
}

// nicDomain reaches the fake's memory, as an RDMA NIC would a GPU's.
type nicDomain struct {
	verbs.Domain
	b *bench
}

func (d nicDomain) register(address uintptr, length int, access verbs.Access) (verbs.Region, error) {
	return d.Register(unsafe.Slice((*byte)(pointer(d.b.call("nic_view", address, uintptr(length)))), length), access)
}

func (d nicDomain) RegisterDMABuf(fd int, offset uint64, length int, access verbs.Access) (verbs.Region, error) {
	if d.b.dmaBufErr != nil {
		return nil, d.b.dmaBufErr
	}
	exported := make([]byte, 16)
	must(unix.Pread(fd, exported, 0))
	require.LessOrEqual(d.b.t, offset+uint64(length), binary.NativeEndian.Uint64(exported[8:]))
	return d.register(uintptr(binary.NativeEndian.Uint64(exported)+offset), length, access)
}

func (d nicDomain) RegisterPeerMemory(address uintptr, length int, access verbs.Access) (verbs.Region, error) {
	if d.b.peerMemErr != nil {
		return nil, d.b.peerMemErr
	}
	return d.register(address, length, access)
}

// verify reads a frame back as the GPU sees it.
func verify(d *gpu.Device, f host.Frame) error {
	data := make([]byte, f.Len()+1)
	n, err := d.Read(f, data)
	if err != nil {
		return err
	}
	if n != f.Len() || f.Bytes() != nil {
		return fmt.Errorf("read %d of %d bytes, and the frame has %d in host memory", n, f.Len(), len(f.Bytes()))
	}
	return pattern.Verify(data[:n], pattern.FromMetadata(f.Metadata))
}

func receive(t *testing.T, d *gpu.Device, s *host.Stream, frames int) {
	for batch := make([]host.Frame, 3); frames > 0; {
		n, err := s.Receive(t.Context(), batch)
		require.NoError(t, err)
		for _, f := range batch[:n] {
			require.NoError(t, verify(d, f))
			f.Release()
			require.Zero(t, f.DevicePointer())
		}
		frames -= n
	}
}
