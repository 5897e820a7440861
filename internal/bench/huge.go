package main

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"time"
)

const (
	hugeBytes  = 1 << 31
	guardBytes = 4096 + 5 // before and after, so that a message is unaligned too
)

func huge(ctx context.Context) ([]figure, error) { return writeEachWay(ctx, hugeBytes) }

func writeEachWay(ctx context.Context, size int) (figures []figure, err error) {
	err = withEndpoint(ctx, func(e *endpoint) (err error) {
		t := transfer{onBoard: e.allocate(size + 2*guardBytes)}
		if t.onHost, err = e.host.allocate(size + 2*guardBytes); err != nil {
			return err
		}
		if t.connection, err = e.connect(ctx, e.host, 0); err != nil {
			return err
		}
		for i, name := range []string{"From the board", "To the board"} {
			t.role = []role{boardWrites, hostWrites}[i]
			gbps, err := writeOnce(e, t, size, byte(i))
			if err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			figures = append(figures, figure{name + ", every byte checked", gbps, 2, "Gb/s", atLeast(verbsGbps)})
		}
		return nil
	})
	return figures, err
}

func writeOnce(e *endpoint, t transfer, size int, seed byte) (gbps float64, err error) {
	const reportEvery = 20 * time.Millisecond
	source, destination := t.ends()
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(source)
	clear(destination)

	start, end := e.sim.Now(), time.Duration(0)
	reported := start
	e.post(t, 0, guardBytes, guardBytes, size)
	limit := time.Millisecond + 2*time.Duration(8e9*float64(size)/e.pins.LineRate)
	err = e.run(limit, func(_ int, at time.Duration) { end = at }, func() bool {
		if e.sim.Now() >= reported+reportEvery {
			reported += reportEvery
			fmt.Fprintf(os.Stderr, "%v of about %v simulated\n", reported-start, (limit / 2).Round(time.Millisecond))
		}
		return end != 0
	})
	if err != nil {
		return 0, err
	}
	guard := make([]byte, guardBytes)
	if !bytes.Equal(destination[:guardBytes], guard) || !bytes.Equal(destination[guardBytes+size:], guard) {
		return 0, fmt.Errorf("a WRITE of %d bytes touched others", size)
	}
	if !bytes.Equal(destination[guardBytes:][:size], source[guardBytes:][:size]) {
		return 0, fmt.Errorf("a WRITE of %d bytes delivered others than were sent", size)
	}
	return 8 * float64(size) / float64(end-start), nil
}
