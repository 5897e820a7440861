// Package boardbench measures a board and this host together, with the test pattern of one connection.
package boardbench

import (
	"context"
	"fmt"
	"slices"
	"syscall"
	"time"

	"github.com/sluice-rdma/sluice/host"
	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/internal/pattern"
)

const (
	// LatencyFrame is the bytes in a frame of the latency run.
	LatencyFrame = 4096
	maxSamples   = 1 << 20
)

// Options say what to measure.
type Options struct {
	Board  string
	Config host.Config // of the goodput run, with PatternSize as its frame size
	Clock  verbs.Clock // the provider's
	// Time is the least that the goodput run lasts. The latency run takes half of that.
	Time        time.Duration
	VerifyEvery int // in the goodput run, from 1
}

// Result is what was measured. Times are on the host's clock unless they say otherwise.
type Result struct {
	Provider    string `json:"provider"`
	Device      string `json:"device"`
	PayloadSize int    `json:"payload_size"`
	FrameSize   int    `json:"frame_size"`
	Slots       int    `json:"slots"`

	Frames   int           `json:"frames"`
	Verified int           `json:"verified"`
	Bytes    int64         `json:"bytes"`
	Elapsed  time.Duration `json:"elapsed_ns"`
	Gbps     float64       `json:"gbps"`
	// BoardGbps has the same bytes over the time between the frames' own timestamps.
	BoardGbps float64 `json:"board_gbps"`
	// Simulated means that the board's clock ran at under half the speed of the host's.
	Simulated bool `json:"simulated"`

	CPUCores    float64 `json:"cpu_cores"`    // of the whole process
	VerifyShare float64 `json:"verify_share"` // of the wall time

	// Latency is from the release of the only slot to the delivery of the next frame in it.
	Latency Percentiles `json:"release_to_frame_ns"`
}

// Percentiles sum up samples, by nearest rank.
type Percentiles struct {
	Samples int           `json:"samples"`
	Min     time.Duration `json:"min"`
	P50     time.Duration `json:"p50"`
	P99     time.Duration `json:"p99"`
	P999    time.Duration `json:"p99_9"`
	Max     time.Duration `json:"max"`
}

func percentiles(samples []time.Duration) Percentiles {
	slices.Sort(samples)
	n := len(samples)
	rank := func(perMille int) time.Duration { return samples[(n*perMille+999)/1000-1] }
	return Percentiles{n, samples[0], rank(500), rank(990), rank(999), samples[n-1]}
}

// Run makes one connection for goodput and CPU, and then one for latency.
func Run(ctx context.Context, o Options) (*Result, error) {
	r := new(Result)
	o.Config.Pattern = true
	if err := o.connected(ctx, r, o.goodput); err != nil {
		return nil, err
	}
	o.Config.Slots, o.Config.PatternSize, o.Config.MaxPayload, o.Config.BusyTimeout = 1, LatencyFrame, r.PayloadSize, 0
	if err := o.connected(ctx, r, o.latency); err != nil {
		return nil, err
	}
	return r, nil
}

func (o Options) connected(ctx context.Context, r *Result, measure func(context.Context, *host.Stream, *Result) error) error {
	stream, err := host.Dial(ctx, o.Board, o.Config)
	if err != nil {
		return err
	}
	defer func() { _ = stream.Close() }() // the figures stand, whether or not the board confirms
	return measure(ctx, stream, r)
}

// next returns a whole frame that follows the one before.
func next(ctx context.Context, stream *host.Stream, size int) (host.Frame, error) {
	f, err := stream.Next(ctx)
	if err == nil && (f.Flags != host.FlagPattern || f.Len() != size || f.Dropped != 0) {
		f.Release()
		err = fmt.Errorf("frame %d has %d of %d bytes and the flags %v, after %d dropped: run fpgactl doctor",
			f.Sequence, f.Len(), size, f.Flags, f.Dropped)
	}
	return f, err
}

func verify(f host.Frame) error { return pattern.Verify(f.Bytes(), pattern.FromMetadata(f.Metadata)) }

func (o Options) goodput(ctx context.Context, stream *host.Stream, r *Result) error {
	info := stream.Info()
	r.Provider, r.Device, r.PayloadSize, r.FrameSize, r.Slots = info.Provider, info.Device, info.PayloadSize, info.FrameSize, info.Slots

	// The clocks start at a frame that had to be waited for, so that none counts that came before them.
	var first host.Frame
	for range info.Slots + 1 {
		waits := stream.Stats().Queued == 0
		f, err := next(ctx, stream, r.FrameSize)
		if err != nil {
			return err
		}
		f.Release()
		if first = f; waits {
			break
		}
	}
	began, wallBegan, cpuBegan := o.Clock.Now(), time.Now(), cpuTime()
	var verifying, onBoard time.Duration
	for r.Elapsed < o.Time {
		f, err := next(ctx, stream, r.FrameSize)
		if err != nil {
			return err
		}
		r.Elapsed, onBoard = o.Clock.Now()-began, time.Duration(f.LastTime-first.LastTime)
		if r.Frames%o.VerifyEvery == 0 {
			start := time.Now()
			err = verify(f)
			verifying += time.Since(start)
			r.Verified++
		}
		f.Release()
		if err != nil {
			return err
		}
		r.Frames++
	}
	wall := time.Since(wallBegan)
	r.Bytes = int64(r.Frames) * int64(r.FrameSize)
	r.Gbps, r.Simulated = 8*float64(r.Bytes)/float64(r.Elapsed), 0 < onBoard && onBoard < wall/2
	if onBoard > 0 {
		r.BoardGbps = 8 * float64(r.Bytes) / float64(onBoard)
	}
	r.CPUCores, r.VerifyShare = float64(cpuTime()-cpuBegan)/float64(wall), min(1, float64(verifying)/float64(wall))
	return nil
}

func (o Options) latency(ctx context.Context, stream *host.Stream, r *Result) error {
	f, err := next(ctx, stream, LatencyFrame)
	if err != nil {
		return err
	}
	defer func() { f.Release() }()
	samples := make([]time.Duration, 0, maxSamples)
	for end := o.Clock.Now() + o.Time/2; len(samples) == 0 || len(samples) < maxSamples && o.Clock.Now() < end; {
		released := o.Clock.Now()
		f.Release()
		if f, err = next(ctx, stream, LatencyFrame); err != nil {
			return err
		}
		samples = append(samples, o.Clock.Now()-released)
		if err := verify(f); err != nil {
			return err
		}
	}
	r.Latency = percentiles(samples)
	return nil
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only for a wrong argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
