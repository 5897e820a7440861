package gpu_test

import (
	"cmp"
	"errors"
	"runtime/debug"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/host"
	"github.com/sluice-rdma/sluice/host/gpu"
	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/internal/fakeboard"
)

func TestOpenSaysWhatIsMissing(t *testing.T) {
	b := newBench(t)
	open := func(path string, index int) error {
		_, err := gpu.OpenLibrary(path, index)
		return err
	}
	require.ErrorIs(t, open(b.path+".missing", 0), gpu.ErrNoDriver)
	require.ErrorContains(t, open("libc.so.6", 0), "update the driver")
	require.ErrorIs(t, open(b.path, -1), gpu.ErrNoDevice)
	require.ErrorContains(t, open(b.path, 2), "CUDA sees 2")
	require.Equal(t, "Fake 1", b.open().Name())
	b.fail("cuInit", 100)
	require.ErrorIs(t, open(b.path, 0), gpu.ErrNoDevice)
	b.fail("cuInit", 803)
	require.ErrorIs(t, open(b.path, 0), gpu.ErrNoDriver)
	require.ErrorContains(t, open(b.path, 0), "803 in cuInit")
}

func TestEachMethodDeliversExactFramesAcrossAReconnect(t *testing.T) {
	for name, c := range map[string]struct {
		flags   []string
		prepare func(*bench)
		staged  bool
		method  string
	}{
		"all there":             {method: "cuda dma-buf"},
		"no synchronous memops": {method: "cuda dma-buf", prepare: func(b *bench) { b.fail("cuPointerSetAttribute", 801) }},
		"GPU without dma-buf":   {method: "cuda peermem", prepare: func(b *bench) { b.setAttribute(dmaBuf, 0) }},
		"old driver":            {method: "cuda peermem", flags: []string{"-DOLD_DRIVER"}},
		"export fails":          {method: "cuda peermem", prepare: func(b *bench) { b.fail("cuMemGetHandleForAddressRange", 1) }},
		"NIC without dma-buf":   {method: "cuda peermem", prepare: func(b *bench) { b.dmaBufErr = verbs.ErrNoDMABuf }},
		"staged": {method: "cuda staged", staged: true, prepare: func(b *bench) {
			b.setAttribute(gpuDirect, 0)
			b.variable("writes").Store(vanishing)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, c.flags...)
			if c.prepare != nil {
				c.prepare(b)
			}
			d := b.open()
			s := b.dial(d.Memory(gpu.Config{Staged: c.staged}))
			held := must(s.Next(t.Context()))
			at := held.DevicePointer()
			b.board.Disconnect()
			receive(t, d, s, 20)
			require.Equal(t, c.method, s.Info().Memory)
			require.EqualValues(t, 1, s.Stats().Reconnects)
			require.Zero(t, b.variable("flushes").Load())

			require.NoError(t, cmp.Or(s.Close(), d.Close()))
			require.Equal(t, at, held.DevicePointer())
			require.NoError(t, verify(d, held))
			_, err := b.tryDial(d.Memory(gpu.Config{}))
			require.ErrorIs(t, err, verbs.ErrClosed)
			held.Release()
		})
	}
}

func TestNoGPUDirectIsAnErrorAndNoFallback(t *testing.T) {
	for name, c := range map[string]struct {
		flags   []string
		prepare func(*bench)
		want    []error
	}{
		"GPU without it": {nil, func(b *bench) { b.setAttribute(gpuDirect, 0) }, []error{gpu.ErrNoGPUDirect}},
		"no flush option": {nil, func(b *bench) { b.setAttribute(ordering, 0); b.setAttribute(flushOptions, 2) },
			[]error{gpu.ErrNoGPUDirect}},
		"no flush call": {[]string{"-DOLD_DRIVER"}, func(b *bench) { b.setAttribute(ordering, 0) }, []error{gpu.ErrNoGPUDirect}},
		"neither method": {nil, func(b *bench) { b.setAttribute(dmaBuf, 0); b.peerMemErr = verbs.ErrNoPeerMem },
			[]error{gpu.ErrNoGPUDirect, verbs.ErrNoDMABuf, verbs.ErrNoPeerMem}},
		"dma-buf fails": {nil, func(b *bench) { b.dmaBufErr, b.peerMemErr = verbs.ErrDeviceRemoved, verbs.ErrNoPeerMem },
			[]error{verbs.ErrDeviceRemoved}},
		"peermem fails": {nil, func(b *bench) { b.dmaBufErr, b.peerMemErr = verbs.ErrNoDMABuf, &verbs.MemlockError{} },
			[]error{verbs.ErrMemlock}},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, c.flags...)
			c.prepare(b)
			_, err := b.tryDial(b.open().Memory(gpu.Config{}))
			for _, want := range c.want {
				require.ErrorIs(t, err, want)
			}
			if c.want[0] == gpu.ErrNoGPUDirect {
				require.ErrorContains(t, err, "staged")
			}
		})
	}
}

func TestLateWritesAreFlushedBeforeDelivery(t *testing.T) {
	b := newBench(t)
	b.variable("writes").Store(late)
	b.setAttribute(ordering, 0)
	d := b.open()
	receive(t, d, b.dial(d.Memory(gpu.Config{})), 50)
}

func TestInvisibleWritesAreNeverDelivered(t *testing.T) {
	for name, c := range map[string]struct{ writes, ordering int32 }{
		"vanishing": {vanishing, 100}, "vanishing despite a flush": {vanishing, 0}, "late on a GPU that denies it": {late, 200},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t)
			b.variable("writes").Store(c.writes)
			b.setAttribute(ordering, c.ordering)
			s := b.dial(b.open().Memory(gpu.Config{}))
			for range 2 {
				f, err := s.Next(t.Context())
				require.ErrorIs(t, err, gpu.ErrWritesLost)
				require.ErrorContains(t, err, "ACS")
				require.Zero(t, f)
			}
			require.Zero(t, s.Stats().Held)
		})
	}
}

func TestTinyFrames(t *testing.T) {
	for size := range 6 {
		for _, staged := range []bool{false, true} {
			b := newBench(t)
			b.start(fakeboard.Config{FrameSize: size})
			d := b.open()
			s := must(host.Dial(t.Context(), b.board.Addr.String(), host.Config{
				Provider: b, Memory: d.Memory(gpu.Config{Staged: staged}), SlotSize: max(size, 1),
			}))
			receive(t, d, s, 4)
			require.NoError(t, s.Close())
		}
	}
}

func TestAdoptedMemory(t *testing.T) {
	const size = 1 << 16
	b := newBench(t)
	d, base, others := b.open(), b.call("alloc", size, 1), b.call("alloc", size, 0)
	for _, config := range []gpu.Config{
		{Pointer: base}, {Size: size}, {Pointer: base, Size: 3 * frameSize}, {Pointer: base + 2, Size: size - 2},
		{Pointer: base + size/2, Size: size}, {Pointer: others, Size: size}, {Pointer: 4096, Size: size, Staged: true},
	} {
		_, err := b.tryDial(d.Memory(config))
		require.ErrorIs(t, err, host.ErrConfig, "%+v", config)
	}
	for _, staged := range []bool{false, true} {
		s := b.dial(d.Memory(gpu.Config{Pointer: base + 260, Size: size - 260, Staged: staged}))
		receive(t, d, s, 10)
		f := must(s.Next(t.Context()))
		require.Equal(t, base+260+uintptr(f.MemoryOffset()), f.DevicePointer())
		f.Release()
		require.NoError(t, s.Close())
	}
}

func TestOutOfMemory(t *testing.T) {
	for _, function := range []string{"cuMemAlloc_v2", "cuMemHostAlloc"} {
		b := newBench(t)
		b.fail(function, 2)
		_, err := b.tryDial(b.open().Memory(gpu.Config{Staged: true}))
		require.ErrorIs(t, err, gpu.ErrCUDA)
		require.ErrorContains(t, err, "out of memory: ask for fewer")
	}
}

func TestBrokenContext(t *testing.T) {
	b := newBench(t)
	b.fail("cuCtxPushCurrent_v2", 4)
	_, err := b.tryDial(b.open().Memory(gpu.Config{}))
	require.ErrorIs(t, err, gpu.ErrCUDA)
}

func TestReleaseAfterWaitsForItsOwnStream(t *testing.T) {
	const busy, idle = 7, 8
	b := newBench(t)
	d := b.open()
	s := b.dial(d.Memory(gpu.Config{}))
	first, second := must(s.Next(t.Context())), must(s.Next(t.Context()))
	b.variable("busy").Store(busy)
	require.NoError(t, cmp.Or(d.ReleaseAfter(first, busy), d.ReleaseAfter(second, idle)))
	b.eventually("the second is released", func() bool { return second.DevicePointer() == 0 })
	require.ErrorIs(t, d.ReleaseAfter(second, idle), verbs.ErrInvalid)
	require.ErrorIs(t, verify(d, second), verbs.ErrInvalid)
	receive(t, d, s, 10)

	require.NoError(t, cmp.Or(s.Close(), d.Close()))
	time.Sleep(10 * time.Millisecond)
	require.NoError(t, verify(d, first))
	b.variable("busy").Store(0)
	b.eventually("the first is released", func() bool { return s.Stats().Held == 0 })
}

// Each call that can fail does so in turn. The bench checks that nothing leaks.
func TestAnyCallMayFail(t *testing.T) {
	for _, staged := range []bool{false, true} {
		b := newBench(t)
		b.setAttribute(ordering, 0)
		run := func() error {
			d, err := gpu.OpenLibrary(b.path, 0)
			if err != nil {
				return err
			}
			defer func() { require.NoError(t, d.Close()) }()
			s, err := b.tryDial(d.Memory(gpu.Config{Staged: staged}))
			if err != nil {
				return err
			}
			defer func() { require.NoError(t, s.Close()) }()
			f, err := s.Next(t.Context())
			if err == nil {
				err = cmp.Or(verify(d, f), d.ReleaseAfter(f, 0))
			}
			if err != nil {
				f.Release()
			}
			b.eventually("the frame is released", func() bool { return s.Stats().Held == 0 })
			return err
		}
		require.NoError(t, run())
		calls, failures := b.variable("calls").Load(), 0
		for call := range calls {
			b.variable("calls").Store(0)
			b.variable("fail_at").Store(call + 1)
			if err := run(); err != nil {
				require.True(t, errors.Is(err, gpu.ErrCUDA) || errors.Is(err, gpu.ErrNoGPUDirect), err)
				failures++
			}
		}
		require.Greater(t, failures, 12)
	}
}

func TestRealGPU(t *testing.T) {
	d, err := gpu.Open(0)
	if errors.Is(err, gpu.ErrNoDriver) || errors.Is(err, gpu.ErrNoDevice) {
		t.Skip(err)
	}
	require.NoError(t, err)
	defer func() { require.NoError(t, d.Close()) }()
	b := &bench{t: t}
	b.start(fakeboard.Config{FrameSize: 1<<20 + 1})
	config := host.Config{Provider: b.Provider, Memory: d.Memory(gpu.Config{})}
	_, err = host.Dial(t.Context(), b.board.Addr.String(), config)
	require.ErrorIs(t, err, gpu.ErrNoGPUDirect, "provider soft cannot write to a GPU")
	t.Logf("%s: %v", d.Name(), err)

	config.Memory = d.Memory(gpu.Config{Staged: true})
	s := must(host.Dial(t.Context(), b.board.Addr.String(), config))
	defer func() { require.NoError(t, s.Close()) }()
	receive(t, d, s, 40)
	require.NoError(t, d.ReleaseAfter(must(s.Next(t.Context())), 0))
	b.eventually("the frame is released", func() bool { return s.Stats().Held == 0 })
}

func TestReceivingAllocatesNothing(t *testing.T) {
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("under the race detector, sync.Pool drops items")
	}
	for _, staged := range []bool{false, true} {
		b := newBench(t)
		b.setAttribute(ordering, 0)
		s := b.dial(b.open().Memory(gpu.Config{Staged: staged}))
		require.Zero(t, testing.AllocsPerRun(500, func() { must(s.Next(t.Context())).Release() }))
	}
}
