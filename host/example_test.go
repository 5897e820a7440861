package host_test

import (
	"context"
	"io"
	"log"
	"net/netip"
	"os"

	"github.com/sluice-rdma/sluice/host"
	"github.com/sluice-rdma/sluice/host/verbs/soft"
)

// This copies the good frames of "fpgactl sim --listen board.sock" to standard output.
func Example() {
	log.Print(record(context.Background(), "board.sock", os.Stdout))
}

func record(ctx context.Context, socket string, w io.Writer) error {
	link, err := soft.DialSocket(ctx, socket)
	if err != nil {
		return err
	}
	defer func() { _ = link.Close() }()
	provider, err := soft.New(link, soft.Config{IP: netip.MustParseAddr("198.18.0.1")})
	if err != nil {
		return err
	}
	stream, err := host.Dial(ctx, "198.18.0.2", host.Config{Provider: provider})
	if err != nil {
		return err
	}
	defer func() { _ = stream.Close() }()

	batch := make([]host.Frame, 16)
	for err == nil {
		var n int
		n, err = stream.Receive(ctx, batch)
		for _, frame := range batch[:n] {
			if err == nil && frame.Good() {
				_, err = w.Write(frame.Bytes())
			}
			frame.Release()
		}
	}
	return err
}
