package main

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"os"
	"time"

	"github.com/sluice-rdma/sluice/cosim"
	"github.com/sluice-rdma/sluice/host/verbs/soft"
)

var (
	boardIP = netip.MustParseAddr("198.18.0.2")
	hostIP  = netip.MustParseAddr("198.18.0.1")
)

// withBoard runs measure on a simulated board that is cabled to a soft provider.
func withBoard(ctx context.Context, preset string, params map[string]string, measure func(*cosim.Sim, *soft.Provider) error) error {
	sim, err := cosim.Start(ctx, cosim.Config{
		Preset: preset, Params: params, Seed: 1, RoundTrip: 5 * time.Microsecond, TimeLimit: time.Second, Log: os.Stderr,
	})
	if err != nil {
		return err
	}
	mac := net.HardwareAddr{2, 0, 198, 18, 0, 1}
	provider, err := soft.New(sim.Link().NewPort(mac), soft.Config{IP: hostIP, MAC: mac, Seed: 1})
	if err == nil {
		err = measure(sim, provider)
	}
	return errors.Join(err, sim.Close())
}
