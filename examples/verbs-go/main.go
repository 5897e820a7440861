// Verbs-go is one verbs program that runs unchanged on an RDMA NIC, in software or on the FPGA.
// One end serves a guest book, and the other signs it with one-sided verbs.
//
//	go run ./examples/verbs-go -on nic serve 198.18.0.1
//	go run ./examples/verbs-go -on fpga -board 198.18.0.2 -memory /dev/udmabuf0 -size 0x100000 -address 0x80000000 sign 198.18.0.1
//
// With no hardware, run both ends with "-on soft" and the address 127.0.0.2. "go test -v ./examples/verbs-go"
// runs it between software and the simulated core.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"net/netip"
	"os"
	"os/signal"
	"syscall"

	"github.com/sluice-rdma/sluice/driver"
	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/host/verbs/nic"
	"github.com/sluice-rdma/sluice/host/verbs/soft"
)

var (
	on      = flag.String("on", "nic", "where the verbs run: nic, soft or fpga")
	board   = flag.String("board", "198.18.0.2", "for fpga: the board's IP `address`")
	memory  = flag.String("memory", "", "for fpga: the `file` that maps the board's memory")
	size    = flag.Int("size", 1<<20, "for fpga: how many `bytes` of it to use")
	address = flag.Uint64("address", 0, "for fpga: where they start on the core's m_axi port")
)

func main() {
	flag.Parse()
	server, err := netip.ParseAddr(flag.Arg(1))
	if err != nil || flag.Arg(0) != "serve" && flag.Arg(0) != "sign" {
		log.Fatal("usage: verbs-go [flags] serve|sign SERVER_ADDRESS")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := run(ctx, flag.Arg(0), server); err != nil && ctx.Err() == nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, role string, server netip.Addr) error {
	var own netip.Addr // a visitor's follows from the route
	if role == "serve" {
		own = server
	}
	provider, err := newProvider(ctx, own)
	if err != nil {
		return err
	}
	if role == "serve" {
		return serve(ctx, provider, server, func() { fmt.Println("serving on", provider.Name()) })
	}
	visitor, previous, err := sign(ctx, provider, server, "a program on "+provider.Name())
	if err == nil {
		fmt.Printf("visitor %d, after %q\n", visitor, previous)
	}
	return err
}

// newProvider is all that depends on where the verbs run.
func newProvider(ctx context.Context, own netip.Addr) (verbs.Provider, error) {
	switch *on {
	case "nic":
		return nic.New(nic.Config{})
	case "soft":
		return soft.NewUDP(soft.Config{IP: own})
	case "fpga":
		file, err := os.OpenFile(*memory, os.O_RDWR|os.O_SYNC, 0)
		if err != nil {
			return nil, fmt.Errorf("%w: name the board's memory with -memory", err)
		}
		defer func() { _ = file.Close() }() // the mapping outlives it
		mapping, err := syscall.Mmap(int(file.Fd()), 0, *size, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_SHARED)
		if err != nil {
			return nil, fmt.Errorf("map %s: %w: check -size", *memory, err)
		}
		b, err := driver.Dial(ctx, *board, driver.Config{})
		if err != nil {
			return nil, err
		}
		return b.Verbs(driver.VerbsConfig{Memory: mapping, Address: *address})
	}
	return nil, errors.New("-on takes nic, soft or fpga")
}
