package cosim_test

import (
	"context"
	"fmt"
	"net/netip"
	"time"

	"github.com/sluice-rdma/sluice/cosim"
	"github.com/sluice-rdma/sluice/host"
	"github.com/sluice-rdma/sluice/host/verbs/soft"
)

func Example() {
	check := func(err error) {
		if err != nil {
			panic(err)
		}
	}
	ctx := context.Background()
	sim, err := cosim.Start(ctx, cosim.Config{Preset: "stream100", RoundTrip: 5 * time.Microsecond})
	check(err)
	defer func() { check(sim.Close()) }()

	provider, err := soft.New(sim.Link().NewPort(nil), soft.Config{IP: netip.MustParseAddr("198.18.0.1"), Seed: 1})
	check(err)
	stream, err := host.Dial(ctx, "198.18.0.2", host.Config{Provider: provider})
	check(err)
	defer func() { check(stream.Close()) }()

	sensor := sim.Board().Sensor(0)
	sensor.SetStallable(true)
	sensor.Queue(cosim.Frame{Data: []byte("a very small picture")})
	frame, err := stream.Next(ctx) // simulated time passes here
	check(err)
	fmt.Printf("%s\n", frame.Bytes())
	frame.Release()
	// Output: a very small picture
}
