package driver_test

import (
	"context"
	"fmt"
	"log"

	"github.com/sluice-rdma/sluice/cosim"
	"github.com/sluice-rdma/sluice/driver"
)

// The simulated core's AXI4-Lite port stands in for a board here. Dial and Map give the same Board.
func ExampleOpen() {
	ctx := context.Background()
	sim, err := cosim.Start(ctx, cosim.Config{Preset: "stream10"})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = sim.Close() }()

	board, err := driver.Open(ctx, sim.Board())
	if err != nil {
		log.Fatal(err)
	}
	if err := board.Set(ctx, "stream0.frame_bytes", 4096); err != nil {
		log.Fatal(err)
	}
	size, err := board.Get(ctx, "stream0.frame_bytes")
	fmt.Println(board.Info().DataBits, size, err)
	// Output: 64 4096 <nil>
}
