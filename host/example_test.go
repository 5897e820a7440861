package host_test

import (
	"context"
	"io"
	"log"
	"net/netip"
	"os"
	"syscall"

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

// This rides out pulled cables and resets of the board, and accounts for what they cost.
func ExampleConfig_reconnect() {
	ctx := context.Background()
	stream, err := host.Dial(ctx, os.Args[1], host.Config{Reconnect: true})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = stream.Close() }()
	for {
		frame, err := stream.Next(ctx)
		switch {
		case err != nil:
			log.Print(err) // no new connection would cure it
			return
		case frame.GapUnknown:
			log.Print("the board was reset")
		case frame.Dropped > 0:
			log.Printf("%d frames were lost", frame.Dropped)
		}
		frame.Release()
	}
}

// This puts the slots in a file that other processes can map.
func ExampleCallerMemory() {
	const size = 64 << 20
	file, err := os.Create("/dev/shm/frames")
	if err != nil {
		log.Fatal(err)
	}
	if err := file.Truncate(size); err != nil {
		log.Fatal(err)
	}
	shared, err := syscall.Mmap(int(file.Fd()), 0, size, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_SHARED)
	if err != nil {
		log.Fatal(err)
	}
	stream, err := host.Dial(context.Background(), os.Args[1], host.Config{Memory: host.CallerMemory(shared)})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = stream.Close() }()
	if frame, err := stream.Next(context.Background()); err == nil {
		log.Printf("%d bytes at offset %d", frame.Len(), frame.MemoryOffset())
		frame.Release()
	}
}

// This plays standard input on a board's first output, in frames of up to 1 MiB.
func ExampleDialOutput() {
	log.Print(play(context.Background(), "198.18.0.2", os.Stdin))
}

func play(ctx context.Context, addr string, r io.Reader) error {
	sender, err := host.DialOutput(ctx, addr, host.OutputConfig{SlotSize: 1 << 20})
	if err != nil {
		return err
	}
	defer func() { _ = sender.Close() }()
	for {
		buffer, err := sender.Get(ctx)
		if err != nil {
			return err
		}
		size, err := io.ReadFull(r, buffer.Bytes())
		if size == 0 {
			if buffer.Release(); err != io.EOF {
				return err
			}
			return sender.Flush(ctx)
		}
		if err := sender.Put(buffer, size, host.Description{}); err != nil {
			return err
		}
	}
}
