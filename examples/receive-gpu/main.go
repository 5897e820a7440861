// Receive-gpu receives a board's frames into the memory of CUDA device 0, until it is interrupted.
//
//	go run ./examples/receive-gpu [-staged] 198.18.0.2
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"syscall"

	"github.com/sluice-rdma/sluice/host"
	"github.com/sluice-rdma/sluice/host/gpu"
)

func main() {
	staged := flag.Bool("staged", false, "copy through host memory, in place of GPUDirect")
	flag.Parse()
	if flag.NArg() != 1 {
		log.Fatal("usage: receive-gpu [-staged] ADDR")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := receive(ctx, flag.Arg(0), *staged); ctx.Err() == nil {
		log.Fatal(err)
	}
}

func receive(ctx context.Context, addr string, staged bool) error {
	device, err := gpu.Open(0)
	if err != nil {
		return err
	}
	defer func() { _ = device.Close() }()
	stream, err := host.Dial(ctx, addr, host.Config{Memory: device.Memory(gpu.Config{Staged: staged})})
	if err != nil {
		return err
	}
	defer func() { _ = stream.Close() }()
	fmt.Printf("%s, by %s\n", device.Name(), stream.Info().Memory)

	const cudaStream = 0 // the default one
	for {
		frame, err := stream.Next(ctx)
		if err != nil {
			return err
		}
		// Launch kernels on the pointer here. The slot is lent again once they have finished.
		fmt.Printf("frame %d: %d bytes at %#x\n", frame.Sequence, frame.Len(), frame.DevicePointer())
		if err := device.ReleaseAfter(frame, cudaStream); err != nil {
			frame.Release()
			return err
		}
	}
}
