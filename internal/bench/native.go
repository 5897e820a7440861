package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"time"

	"github.com/sluice-rdma/sluice/cosim"
	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/host/verbs/soft"
	"github.com/sluice-rdma/sluice/internal/rig"
	"github.com/sluice-rdma/sluice/internal/wire"
)

// Several times what the send buffer holds, so that ACKs and completions must keep up too.
const writes = 4000

func native(ctx context.Context) ([]figure, error) {
	var figures []figure
	for _, c := range []struct {
		size            int
		period, latency float64
	}{{64, 4, 24}, {4096, 67, 90}} {
		err := withBoard(ctx, "stream100", nil, func(sim *cosim.Sim, provider *soft.Provider) error {
			period, latency, err := write(ctx, sim, provider, c.size)
			figures = append(figures,
				figure{fmt.Sprintf("%d B: one WRITE to the next", c.size), period, 2, "cycles", atMost(c.period)},
				figure{fmt.Sprintf("%d B: first payload beat offered to first beat out", c.size), latency, 0, "cycles", atMost(c.latency)})
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return figures, nil
}

// write posts WRITEs back to back on an idle core. Each asks for an ACK and a completion.
func write(ctx context.Context, sim *cosim.Sim, provider *soft.Provider, size int) (period, latency float64, err error) {
	pins := rig.Of(sim)
	pins.SetAlwaysReady(true)
	domain, err := provider.Open(ctx, boardIP)
	if err != nil {
		return 0, 0, err
	}
	defer func() { _ = domain.Close() }()
	want, got := make([]byte, size*writes), make([]byte, size*writes)
	_, _ = rand.NewChaCha8([32]byte{}).Read(want)
	region, err := domain.Register(got, verbs.RemoteWrite)
	if err != nil {
		return 0, 0, err
	}
	if err := connectUserQP(ctx, sim, domain); err != nil {
		return 0, 0, err
	}

	var starts []uint64
	var packet roce.Packet
	sim.Link().SetFilter(func(p *cosim.Packet) {
		if p.Direction == cosim.FromBoard && packet.Parse(p.Data) == nil && packet.Opcode == roce.WriteOnly {
			starts = append(starts, p.FirstCycle)
		}
	})
	for i := range writes {
		remote := region.Remote(i * size)
		pins.Native.Post(rig.Request{Payload: want[i*size : (i+1)*size], Address: remote.Address, RKey: remote.RKey, Signaled: true})
	}
	if err := sim.RunUntil(func() bool { return pins.Native.Timing(writes-1).Accepted != 0 }, 10*time.Millisecond); err != nil {
		return 0, 0, err
	}
	if err := sim.Run(50 * time.Microsecond); err != nil {
		return 0, 0, err
	}
	if len(starts) != writes || len(pins.Native.Completions()) != writes || !bytes.Equal(got, want) {
		return 0, 0, errors.New("the WRITEs did not all arrive once and complete")
	}
	return float64(starts[writes-1]-starts[0]) / (writes - 1), float64(starts[0] - pins.Native.Timing(0).PayloadPresented), nil
}

func connectUserQP(ctx context.Context, sim *cosim.Sim, domain verbs.Domain) error {
	user := rig.Of(sim).Native
	user.Listen(0, true)
	user.OnEvent(func(e rig.Event) {
		if e.Kind == rig.Requested {
			user.Command(rig.Accept, 0, nil)
		}
	})
	cq, err := domain.NewCQ(2)
	if err != nil {
		return err
	}
	qp, err := domain.NewQP(verbs.QPConfig{SendCQ: cq, ReceiveCQ: cq, SendDepth: 1, ReceiveDepth: 1})
	if err != nil {
		return err
	}
	port := uint16(wire.BasePort + sim.Board().Streams())
	if _, err := qp.Connect(ctx, netip.AddrPortFrom(boardIP, port), verbs.ConnConfig{}); err != nil {
		return err
	}
	return sim.Run(10 * time.Microsecond) // for the RTU
}
