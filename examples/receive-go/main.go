// Receive-go prints a line for each frame of a board, reconnecting as needed, until it is interrupted.
//
//	go run ./examples/receive-go 198.18.0.2
//
// For a simulated board, run "fpgactl sim --listen board.sock" and add -link board.sock.
package main

import (
	"context"
	"flag"
	"fmt"
	"hash/crc32"
	"log"
	"net/netip"
	"os"
	"os/signal"
	"syscall"

	"github.com/sluice-rdma/sluice/host"
	"github.com/sluice-rdma/sluice/host/verbs/soft"
)

func main() {
	socket := flag.String("link", "", "the `socket` of fpgactl sim")
	flag.Parse()
	if flag.NArg() != 1 {
		log.Fatal("usage: receive-go [-link SOCKET] ADDR")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := receive(ctx, flag.Arg(0), *socket); ctx.Err() == nil {
		log.Fatal(err)
	}
}

func receive(ctx context.Context, addr, socket string) error {
	config := host.Config{Reconnect: true}
	if socket != "" {
		link, err := soft.DialSocket(ctx, socket)
		if err != nil {
			return err
		}
		defer func() { _ = link.Close() }()
		if config.Provider, err = soft.New(link, soft.Config{IP: netip.MustParseAddr("198.18.0.1")}); err != nil {
			return err
		}
	}
	stream, err := host.Dial(ctx, addr, config)
	if err != nil {
		return err
	}
	defer func() { _ = stream.Close() }() // tells the board, which is then free for another host
	fmt.Println("provider", stream.Info().Provider)

	for {
		frame, err := stream.Next(ctx)
		if err != nil {
			return err
		}
		if frame.GapUnknown {
			fmt.Println("the board was reset")
		}
		fmt.Printf("frame %d: %d bytes, CRC %08x, flags: %v, %d dropped before it\n",
			frame.Sequence, frame.Len(), crc32.ChecksumIEEE(frame.Bytes()), frame.Flags, frame.Dropped)
		frame.Release()
	}
}
