// Command writebw boots a guest, and prints as JSON how fast provider nic and ib_write_bw WRITE there.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/signal"
	"time"

	"github.com/sluice-rdma/sluice/internal/guest"
	"github.com/sluice-rdma/sluice/internal/writebw"
)

const rounds = 3

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "writebw:", err)
		os.Exit(1)
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	ctx, cancel := context.WithTimeout(ctx, 10*time.Minute)
	defer cancel()
	if guest.Inside() {
		result, err := writebw.Measure(ctx, rounds)
		if err != nil {
			return err
		}
		return json.NewEncoder(os.Stdout).Encode(result)
	}
	status, err := guest.Run(ctx, guest.Config{Output: os.Stdout, OwnTime: true})
	if status != 0 {
		return fmt.Errorf("the guest ended with status %d", status)
	}
	return err
}
