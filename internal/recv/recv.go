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
	"time"

	"github.com/sluice-rdma/sluice/host"
	"github.com/sluice-rdma/sluice/host/verbs/soft"
	"github.com/sluice-rdma/sluice/internal/files"
	"github.com/sluice-rdma/sluice/internal/pattern"
)

// Options say what to receive.
type Options struct {
	Board    netip.Addr
	Stream   int
	Provider string // auto, nic or soft
	Link     string
	Frames   int // 0 is until ctx is done
	Output   string

	Log       io.Writer
	Connected func(host.Info)
	Progress  func(frames int)
}

// Result is what arrived.
type Result struct {
	Provider string `json:"provider"`
	Frames   int    `json:"frames"`
	Bytes    int64  `json:"bytes"`
	Verified int    `json:"verified"` // frames of the test pattern, all exact
	Faulty   int    `json:"faulty"`   // frames that the board flagged
	Dropped  uint64 `json:"dropped"`  // frames that the board lost whole
	// Elapsed is wall time, from connecting to the last frame.
	Elapsed time.Duration `json:"elapsed_ns"`
	Gbps    float64       `json:"gbps"`
}

// Run returns a result once it has connected, even with an error.
func Run(ctx context.Context, o Options) (result *Result, err error) {
	if o.Link == "" || o.Provider == "nic" {
		return nil, errors.New("this build has only provider soft, over a simulated link: run fpgactl sim, and give its socket to --link")
	}
	defer func() {
		if errors.Is(err, context.Canceled) {
			err = context.Cause(ctx)
		}
	}()
	link, err := soft.DialSocket(ctx, o.Link)
	if err != nil {
		return nil, err
	}
	defer func() { _ = link.Close() }()
	output, err := files.Create(o.Output)
	if err != nil {
		return nil, err
	}
	defer func() { err = cmp.Or(err, output.Close()) }()
	provider, err := soft.New(link, soft.Config{IP: hostAddress(o.Board)})
	if err != nil {
		return nil, err
	}
	stream, err := host.Dial(ctx, o.Board.String(), host.Config{
		Provider: provider, Stream: o.Stream, Logger: slog.New(slog.NewTextHandler(o.Log, nil)),
	})
	if err != nil {
		return nil, err
	}
	defer func() { _ = stream.Close() }() // the frames are in, whether or not the board confirms

	o.Connected(stream.Info())
	result = &Result{Provider: provider.Name()}
	err = result.receive(ctx, stream, output, o)
	if o.Frames == 0 && errors.Is(err, context.Canceled) {
		err = nil
	}
	if err == nil && result.Faulty > 0 {
		err = fmt.Errorf("the board flagged %d frames, which are not in the output: check the sensor and the frame size", result.Faulty)
	}
	return result, err
}

// hostAddress returns the first address of the board's subnet that is not the board's.
func hostAddress(board netip.Addr) netip.Addr {
	first := Subnet(board).Masked().Addr().Next()
	if first == board {
		return first.Next()
	}
	return first
}

// Subnet returns a simulated board's address with its default prefix length.
func Subnet(board netip.Addr) netip.Prefix {
	if benchmarking := netip.MustParsePrefix("198.18.0.0/15"); benchmarking.Contains(board) {
		return netip.PrefixFrom(board, benchmarking.Bits())
	}
	return netip.PrefixFrom(board, 24)
}

func (r *Result) receive(ctx context.Context, stream *host.Stream, output *files.Output, o Options) error {
	began, batch := time.Now(), make([]host.Frame, 16)
	for o.Frames == 0 || r.Frames < o.Frames {
		if left := o.Frames - r.Frames; left > 0 {
			batch = batch[:min(len(batch), left)]
		}
		n, err := stream.Receive(ctx, batch)
		for _, f := range batch[:n] {
			if err == nil {
				err = r.take(f, output)
			}
			f.Release()
		}
		if err != nil {
			return err
		}
		r.Elapsed = time.Since(began)
		r.Gbps = 8 * float64(r.Bytes) / float64(max(r.Elapsed, 1))
		o.Progress(r.Frames)
		if err := cmp.Or(output.Flush(), ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

func (r *Result) take(f host.Frame, output io.Writer) error {
	if f.Flags&host.FlagPattern != 0 {
		if err := pattern.Verify(f.Bytes(), pattern.FromMetadata(f.Metadata)); err != nil {
			return fmt.Errorf("the frame with sequence number %d is wrong: %w", f.Sequence, err)
		}
		r.Verified++
	}
	r.Frames++
	r.Bytes += int64(f.Len())
	r.Dropped += f.Dropped
	if !f.Good() {
		r.Faulty++
		return nil
	}
	_, err := output.Write(f.Bytes())
	return err
}
