package hostbench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/sluice-rdma/sluice/host"
	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/host/verbs/soft"
	"github.com/sluice-rdma/sluice/internal/fakeboard"
	"github.com/sluice-rdma/sluice/internal/loopback"
	"github.com/sluice-rdma/sluice/internal/wire"
)

// perCall returns the CPU time in nanoseconds, and the allocations, of each of n calls.
func perCall(n int, call func() error) (nanoseconds, allocations float64, err error) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	began := processCPU()
	for i := 0; i < n && err == nil; i++ {
		err = call()
	}
	spent := processCPU() - began
	runtime.ReadMemStats(&after)
	// Rounded down, as package testing does, but to a thousandth.
	return float64(spent) / float64(n), float64(1000*(after.Mallocs-before.Mallocs)/uint64(n)) / 1000, err
}

func receiveOne(ctx context.Context, s *host.Stream) error {
	f, err := s.Next(ctx)
	f.Release()
	return err
}

func overhead(ctx context.Context, scale float64) ([]Figure, error) {
	ctx, cancel := context.WithCancel(ctx) // as a real program's is
	defer cancel()
	s, err := host.Dial(ctx, "127.0.0.1", host.Config{Provider: newInstant()})
	if err != nil {
		return nil, err
	}
	frames := scaled(2_000_000, scale)
	with, allocations, err := perCall(frames, func() error { return receiveOne(ctx, s) })
	alone, aloneAllocations, aloneErr := perCall(frames, providerAlone())
	return []Figure{
		{"CPU that host adds to a frame", with - alone, "ns", "<=", 1000,
			fmt.Sprintf("%.0f ns in all, and %.0f ns for the provider alone", with, alone)},
		{"Allocations for a frame", allocations, "", "<=", 0, fmt.Sprintf("%g for the provider alone", aloneAllocations)},
	}, cmp.Or(err, aloneErr, s.Close())
}

// providerAlone returns the fewest calls to the provider that receive a frame.
func providerAlone() func() error {
	p, batch := newInstant(), make([]verbs.Completion, 2)
	cq, qp := verbs.CQ(&instantCQ{instant: p}), verbs.QP(&instantQP{instant: p})
	region := &instantRegion{memory: wire.Loan{}.Append(make([]byte, wire.MaxMessage))}
	return func() error {
		err := cmp.Or(
			qp.PostReceive(verbs.ReceiveRequest{Local: verbs.Span{Region: region, Length: wire.MaxMessage}}),
			qp.PostSend(verbs.SendRequest{Local: verbs.Span{Region: region, Offset: wire.MaxMessage, Length: wire.LoanSize}}))
		cq.Notify(nil)
		_, _ = cq.Poll(batch) // it never fails
		return err
	}
}

// onLoopback runs use on a stream from a board in this process, whose costs count as the stream's.
func onLoopback(ctx context.Context, config fakeboard.Config, use func(*host.Stream) error) error {
	board, err := fakeboard.Start(config)
	if err != nil {
		return err
	}
	defer func() { _ = board.Close() }()
	provider, err := soft.NewUDP(soft.Config{IP: loopback.Addr()})
	if err != nil {
		return err
	}
	s, err := host.Dial(ctx, board.Addr.String(), host.Config{Provider: provider})
	if err != nil {
		return err
	}
	return cmp.Or(use(s), s.Close())
}

// coreShare returns the percentage of a core that the process uses while wait runs out its context.
func coreShare(ctx context.Context, d time.Duration, wait func(context.Context) error) (float64, error) {
	debug.FreeOSMemory() // or the runtime would do so meanwhile
	timed, cancel := context.WithTimeout(ctx, d)
	defer cancel()
	began := processCPU()
	if err := wait(timed); !errors.Is(err, context.DeadlineExceeded) {
		return 0, fmt.Errorf("the idle wait ended early: %v", err)
	}
	return 100 * float64(processCPU()-began) / float64(d), nil
}

func idle(ctx context.Context, scale float64) ([]Figure, error) {
	d := scaled(5*time.Second, scale)
	asleep, err := coreShare(ctx, d, func(ctx context.Context) error {
		<-ctx.Done()
		return ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	var share float64
	err = onLoopback(ctx, fakeboard.Config{FrameSize: 1, Frames: -1}, func(s *host.Stream) (err error) {
		share, err = coreShare(ctx, d, func(ctx context.Context) error { return receiveOne(ctx, s) })
		return err
	})
	return []Figure{{"An idle stream on soft, with its sender", share, "% of a core", "<=", 0.5,
		fmt.Sprintf("%.4f%% for a process that sleeps", asleep)}}, err
}

// resident returns the process's memory in MB.
func resident() (float64, error) {
	text, err := os.ReadFile("/proc/self/statm")
	if err != nil {
		return 0, err
	}
	var mapped, pages int
	_, err = fmt.Sscan(string(text), &mapped, &pages)
	return float64(pages*os.Getpagesize()) / 1e6, err
}

func memory(ctx context.Context, scale float64) ([]Figure, error) {
	const frameSize = 256 << 10
	debug.FreeOSMemory()
	before, err := resident()
	if err != nil {
		return nil, err
	}
	frames := scaled(20_000, scale)
	var ring, early, peak float64
	err = onLoopback(ctx, fakeboard.Config{FrameSize: frameSize}, func(s *host.Stream) (err error) {
		ring = float64(s.Info().Slots*frameSize) / 1e6
		for i := 0; i < frames && err == nil; i++ {
			if err = receiveOne(ctx, s); err == nil && i%20 == 0 {
				var now float64
				now, err = resident()
				peak = max(peak, now)
			}
			if i == frames/10 {
				early = peak
			}
		}
		return err
	})
	return []Figure{{fmt.Sprintf("Memory beyond the ring after %d frames, with the sender's", frames), peak - before - ring, "MB", "<=", 32,
		fmt.Sprintf("%.1f MB after a tenth of them; the ring has %.1f MB, and the process had %.1f MB", early-before-ring, ring, before)}}, err
}
