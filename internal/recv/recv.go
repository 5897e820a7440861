// Package recv receives a board's stream.
package recv

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/netip"
	"slices"
	"time"

	"github.com/sluice-rdma/sluice/host"
	"github.com/sluice-rdma/sluice/host/gpu"
	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/host/verbs/nic"
	"github.com/sluice-rdma/sluice/host/verbs/soft"
	"github.com/sluice-rdma/sluice/internal/files"
	"github.com/sluice-rdma/sluice/internal/pattern"
	"github.com/sluice-rdma/sluice/internal/reach"
)

// Options say what to receive.
type Options struct {
	Board    netip.Addr
	Stream   int
	Provider string // auto, nic or soft
	Link     string
	Frames   int // 0 is until ctx is done
	Output   string

	Slots, SlotSize int
	DSCP            uint8
	Reconnect       bool
	GPU             *int // nil is host memory
	Staged          bool

	Log       io.Writer
	Connected func(host.Info)
	Progress  func(frames int)
}

// Result is what arrived.
type Result struct {
	Provider string `json:"provider"`
	Device   string `json:"device"`
	Memory   string `json:"memory"`
	Frames   int    `json:"frames"`
	Bytes    int64  `json:"bytes"`
	Verified int    `json:"verified"` // whole frames of the test pattern, all exact
	Faulty   int    `json:"faulty"`   // frames that the board flagged
	Dropped  uint64 `json:"dropped"`  // frames that the board lost whole

	Reconnects  uint64 `json:"reconnects"`
	UnknownGaps int    `json:"unknown_gaps"` // reconnects to a board that was reset

	// Elapsed is wall time, from connecting to the last frame.
	Elapsed time.Duration `json:"elapsed_ns"`
	Gbps    float64       `json:"gbps"`
}

// Run returns a result once it has connected, even with an error.
func Run(ctx context.Context, o Options) (result *Result, err error) {
	defer func() {
		if errors.Is(err, context.Canceled) {
			err = context.Cause(ctx)
		}
	}()
	config := host.Config{
		Stream: o.Stream, Slots: o.Slots, SlotSize: o.SlotSize, Reconnect: o.Reconnect, TrafficClass: o.DSCP << 2,
		Logger: slog.New(slog.NewTextHandler(o.Log, nil)),
	}
	var hangUp func()
	if config.Provider, hangUp, err = o.provider(ctx); err != nil {
		return nil, err
	}
	defer hangUp()
	r := receiver{Options: o}
	if o.GPU != nil {
		if r.gpu, err = gpu.Open(*o.GPU); err != nil {
			return nil, err
		}
		defer func() { _ = r.gpu.Close() }()
		config.Memory = r.gpu.Memory(gpu.Config{Staged: o.Staged})
	}
	if r.output, err = files.Reserve(o.Output); err != nil {
		return nil, err
	}
	defer func() { err = cmp.Or(err, r.output.Close()) }()
	stream, err := host.Dial(ctx, o.Board.String(), config)
	if errors.Is(err, gpu.ErrNoGPUDirect) {
		return nil, fmt.Errorf("%w (--staged)", err)
	} else if errors.Is(err, host.ErrUnreachable) && o.Link != "" {
		return nil, fmt.Errorf("%w, and that no other peer is on %s, which serves one at a time", err, o.Link)
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = stream.Close() }() // the frames are in, whether or not the board confirms
	if err := r.output.Empty(); err != nil {
		return nil, err
	}

	info := stream.Info()
	o.Connected(info)
	err = r.receive(ctx, stream)
	r.result.Provider, r.result.Device, r.result.Memory = info.Provider, info.Device, info.Memory
	r.result.Reconnects = stream.Stats().Reconnects
	if o.Frames == 0 && errors.Is(err, context.Canceled) {
		err = nil
	}
	if err == nil && r.result.Faulty > 0 {
		err = fmt.Errorf("the board flagged %d frames, which are not in the output: check the sensor and the frame size", r.result.Faulty)
	}
	return &r.result, err
}

// provider returns nil to let Dial choose.
func (o Options) provider(ctx context.Context) (p verbs.Provider, hangUp func(), err error) {
	switch {
	case o.Link != "":
		link, err := soft.DialSocket(ctx, o.Link)
		if err != nil {
			return nil, nil, err
		}
		hangUp = func() { _ = link.Close() }
		if p, err = soft.New(link, soft.Config{IP: reach.HostAddress(o.Board).Addr()}); err != nil {
			hangUp()
		}
		return p, hangUp, err
	case o.Provider == "nic":
		p, err = nic.New(nic.Config{})
	case o.Provider == "soft":
		p, err = soft.NewUDP(soft.Config{})
	}
	return p, func() {}, err
}

type receiver struct {
	Options
	result Result
	output *files.Output
	gpu    *gpu.Device
	copied []byte // from the GPU
}

func (r *receiver) receive(ctx context.Context, stream *host.Stream) error {
	began, batch, result := time.Now(), make([]host.Frame, 16), &r.result
	for r.Frames == 0 || result.Frames < r.Frames {
		if left := r.Frames - result.Frames; left > 0 {
			batch = batch[:min(len(batch), left)]
		}
		n, err := stream.Receive(ctx, batch)
		for _, f := range batch[:n] {
			if err == nil {
				err = r.take(f)
			}
			f.Release()
		}
		if err != nil {
			return err
		}
		result.Elapsed = time.Since(began)
		result.Gbps = 8 * float64(result.Bytes) / float64(max(result.Elapsed, 1))
		r.Progress(result.Frames)
		if err := cmp.Or(r.output.Flush(), ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

func (r *receiver) take(f host.Frame) error {
	data, isPattern := f.Bytes(), f.Flags&host.FlagPattern != 0
	if r.gpu != nil && (isPattern || r.Output != "") {
		r.copied = slices.Grow(r.copied[:0], f.Len())
		data = r.copied[:f.Len()]
		if _, err := r.gpu.Read(f, data); err != nil {
			return err
		}
	}
	if isPattern {
		if err := pattern.Verify(data, pattern.FromMetadata(f.Metadata)); err != nil {
			return fmt.Errorf("the frame with sequence number %d is wrong: %w", f.Sequence, err)
		}
		if f.Good() {
			r.result.Verified++
		}
	}
	r.result.Frames++
	r.result.Bytes += int64(f.Len())
	r.result.Dropped += f.Dropped
	if f.GapUnknown {
		r.result.UnknownGaps++
	}
	if !f.Good() {
		r.result.Faulty++
		return nil
	}
	_, err := r.output.Write(data)
	return err
}
