// Package capture writes a board's capture rings to a pcap.
package capture

import (
	"context"
	"io"
	"time"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/layers"
	"github.com/gopacket/gopacket/pcapgo"

	"github.com/sluice-rdma/sluice/driver"
	"github.com/sluice-rdma/sluice/internal/reach"
)

// pause is how long the rings run between read-outs.
const pause = 10 * time.Millisecond

// Options say what to capture. With neither Duration nor Count, it is what the rings hold now.
// With either, it is what comes from now on.
type Options struct {
	SnapLength int
	Duration   time.Duration
	Count      int
}

// Result is what was captured.
type Result struct {
	Frames   int    `json:"frames"`
	Received int    `json:"received"` // by the board
	Sent     int    `json:"sent"`
	Missed   uint64 `json:"missed"`
}

// Output is a buffered file.
type Output interface {
	io.Writer
	Flush() error
}

// Run writes a pcap, stamped with the board's clock as set to the host's at the start. Once it has
// begun, the end of ctx only ends it early.
func Run(ctx context.Context, path *reach.Path, board *driver.Board, out Output, o Options) (Result, error) {
	rings, err := board.Capture(ctx, nil)
	if err != nil {
		return Result{}, err
	}
	w := writer{Options: o, out: out, pcap: pcapgo.NewWriterNanos(out), reset: time.Now().Add(-rings.Time)}
	if err := w.pcap.WriteFileHeader(uint32(o.SnapLength), layers.LinkTypeEthernet); err != nil {
		return Result{}, err
	}
	if o.Duration == 0 && o.Count == 0 {
		err = w.add(rings)
		return w.Result, err
	}
	clock := path.Clock()
	for end := clock.Now() + o.Duration; err == nil && !w.full() && (o.Duration == 0 || clock.Now() < end); {
		if err = path.Sleep(ctx, clock.Slow(pause)); err == nil {
			rings, err = board.Capture(ctx, rings)
		}
		if err == nil {
			err = w.add(rings)
		} else if ctx.Err() != nil {
			return w.Result, out.Flush()
		}
	}
	return w.Result, err
}

type writer struct {
	Options
	Result
	out   Output
	pcap  *pcapgo.Writer
	reset time.Time // of the core
}

func (w *writer) full() bool { return w.Count > 0 && w.Frames >= w.Count }

func (w *writer) add(rings *driver.Capture) error {
	w.Missed += rings.Missed
	for _, f := range rings.Frames {
		if w.full() {
			break
		}
		data := f.Data[:min(len(f.Data), w.SnapLength)]
		info := gopacket.CaptureInfo{Timestamp: w.reset.Add(f.Time), CaptureLength: len(data), Length: f.Length}
		if err := w.pcap.WritePacket(info, data); err != nil {
			return err
		}
		if w.Frames++; f.Sent {
			w.Sent++
		} else {
			w.Received++
		}
	}
	return w.out.Flush()
}
