package main

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/sluice-rdma/sluice/cosim"
	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/host/verbs/soft"
)

func pacing(ctx context.Context) ([]figure, error) {
	var figures []figure
	for _, c := range []struct {
		name  string
		paces []int // Mb/s
	}{{"One of four streams", []int{500, 10_000, 25_000, 50_000}}, {"One stream", []int{95_000}}} {
		err := withSim(ctx, trueTime(), func(sim *cosim.Sim, provider *soft.Provider) error {
			rates, err := pace(ctx, sim, provider, c.paces)
			for i, rate := range rates {
				name := fmt.Sprintf("%s at %d Mb/s sends %.1f: error", c.name, c.paces[i], rate)
				figures = append(figures, figure{name, 100 * math.Abs(rate/float64(c.paces[i])-1), 3, "%", atMost(1)})
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return figures, nil
}

// A meter adds up the time on the line of one QP's packets.
type meter struct {
	first, last time.Duration
	bits, next  int // before the last packet, and in it
}

func (m *meter) add(p *cosim.Packet) {
	const overhead = 24 // preamble, FCS and gap
	if m.first == 0 {
		m.first = p.Time
	}
	m.last, m.bits, m.next = p.Time, m.bits+m.next, 8*(len(p.Data)+overhead)
}

// pace returns the Mb/s that each stream's requests take on the wire.
func pace(ctx context.Context, sim *cosim.Sim, provider *soft.Provider, paces []int) ([]float64, error) {
	const warmUp, length = 200 * time.Microsecond, 3 * time.Millisecond
	var flows []*flow
	meters, byQP := make([]meter, len(paces)), map[uint32]*meter{}
	sim.Link().SetFilter(func(frame *cosim.Packet) {
		var p roce.Packet
		if frame.Direction != cosim.FromBoard || p.Parse(frame.Data) != nil || p.Opcode != roce.WriteOnly && p.Opcode != roce.SendOnly {
			return
		}
		if byQP[p.DestQP] == nil { // each sends its probe while it is dialled
			byQP[p.DestQP] = &meters[len(byQP)]
		}
		byQP[p.DestQP].add(frame)
	})
	for i, mbps := range paces {
		f, err := dialFlow(ctx, sim, provider, i, 64<<10)
		if err != nil {
			return nil, err
		}
		defer func() { _ = f.Close() }()
		if err := set(sim, fmt.Sprintf("stream%d.pace", i), mbps); err != nil {
			return nil, err
		}
		f.sensor.Feed(f.shoot)
		flows = append(flows, f)
	}
	if err := takeUntil(ctx, flows, sim.Now()+warmUp); err != nil {
		return nil, err
	}
	clear(meters)
	if err := takeUntil(ctx, flows, sim.Now()+length); err != nil {
		return nil, err
	}
	var rates []float64
	for _, m := range meters {
		rates = append(rates, 1e3*float64(m.bits)/float64(m.last-m.first))
	}
	return rates, nil
}
