package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"time"

	"github.com/sluice-rdma/sluice/cosim"
	"github.com/sluice-rdma/sluice/host/verbs/soft"
	"github.com/sluice-rdma/sluice/internal/regs"
)

const roundTrip = 5 * time.Microsecond

var boardIP = netip.MustParseAddr("198.18.0.2")

// trueTime is a stream100 board whose slow timers, and its hosts', are not sped up to help it.
func trueTime() cosim.Config {
	return cosim.Config{Preset: "stream100", RoundTrip: roundTrip, SpeedUp: 1}
}

// withBoard runs measure on a simulated board that is cabled to a soft provider.
func withBoard(ctx context.Context, preset string, params map[string]string, measure func(*cosim.Sim, *soft.Provider) error) error {
	return withSim(ctx, cosim.Config{Preset: preset, Params: params, RoundTrip: roundTrip}, measure)
}

func withSim(ctx context.Context, c cosim.Config, measure func(*cosim.Sim, *soft.Provider) error) error {
	c.Seed, c.TimeLimit, c.Log = 1, time.Second, os.Stderr
	sim, err := cosim.Start(ctx, c)
	if err != nil {
		return err
	}
	provider, err := newHost(sim.Link())
	if err == nil {
		err = measure(sim, provider)
	}
	return errors.Join(err, sim.Close())
}

func newHost(link *cosim.Link) (*soft.Provider, error) {
	provider, _, err := newHostAt(link, 1)
	return provider, err
}

// newHostAt plugs in a host at 198.18.0.n.
func newHostAt(link *cosim.Link, n byte) (*soft.Provider, *cosim.Port, error) {
	mac := net.HardwareAddr{2, 0, 198, 18, 0, n}
	port := link.NewPort(mac)
	provider, err := soft.New(port, soft.Config{IP: netip.AddrFrom4([4]byte(mac[2:])), MAC: mac, Seed: 1})
	return provider, port, err
}

// set writes a setting by its name in the register manual.
func set(sim *cosim.Sim, name string, value int) error {
	r, ok := regs.Lookup(name)
	if !ok {
		return fmt.Errorf("there is no register %q", name)
	}
	return sim.Board().WriteRegister(r.Address, uint32(value))
}
