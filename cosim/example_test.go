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

func ExampleSwitch() {
	check := func(err error) {
		if err != nil {
			panic(err)
		}
	}
	ctx := context.Background()
	sw, err := cosim.NewSwitch(cosim.SwitchConfig{Marking: cosim.Marking{MinBytes: 50 << 10, MaxBytes: 200 << 10, Chance: 0.2}})
	check(err)
	defer func() { check(sw.Close()) }()

	link := sw.NewLink(10e9, 2*time.Microsecond)
	provider, err := soft.New(link.NewPort(nil), soft.Config{IP: netip.MustParseAddr("198.18.0.1"), Seed: 1})
	check(err)

	for _, picture := range []string{"left eye", "right eye"} {
		sim, err := sw.Start(ctx, cosim.Config{Preset: "stream10", RoundTrip: 2 * time.Microsecond})
		check(err)
		address := sim.Board().Identity().Address.Addr()
		stream, err := host.Dial(ctx, address.String(), host.Config{Provider: provider})
		check(err)
		defer func() { check(stream.Close()) }()

		sim.Board().Sensor(0).SetStallable(true)
		sim.Board().Sensor(0).Queue(cosim.Frame{Data: []byte(picture)})
		frame, err := stream.Next(ctx) // time passes for all boards
		check(err)
		fmt.Printf("%v: %s\n", address, frame.Bytes())
		frame.Release()
	}
	fmt.Println("dropped:", sw.Counters(link).Dropped)
	// Output:
	// 198.18.0.2: left eye
	// 198.18.0.3: right eye
	// dropped: 0
}
