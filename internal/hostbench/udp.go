package hostbench

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"slices"
	"sync/atomic"
	"time"

	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/host/verbs/soft"
	"github.com/sluice-rdma/sluice/internal/backing"
	"github.com/sluice-rdma/sluice/internal/loopback"
	"github.com/sluice-rdma/sluice/internal/udpbatch"
)

// One sender feeds both receivers the same packets, and both put the payloads in a ring of the same
// size. The bare one reads straight into that, checks nothing and answers nothing.

const (
	ringBytes = 32 << 20 // 16 frames of 1080p
	rounds    = 21
	testPort  = 1
)

// A receiver is ready for the sender's WRITEs.
type receiver struct {
	addr     netip.Addr
	qp       uint32
	ring     verbs.Remote
	received func() uint64
	close    func() error
}

// cost is the CPU time of a packet in nanoseconds. Loopback charges all of the kernel's network
// stack to the sender, even what a real receiver would run.
type cost struct{ both, receiver float64 }

func udp(ctx context.Context, scale float64) (figures []Figure, err error) {
	block, free, err := backing.Source{}.Open(ringBytes, verbs.Device{NUMANode: -1})
	if err != nil {
		return nil, err
	}
	defer free()
	ring := block.Bytes()
	clear(ring)
	for _, payload := range []int{4096, 1024} {
		// In turns, so that each pair meets the same load from the rest of the machine.
		var pairs [rounds][2]cost
		for round := range pairs {
			for i, start := range []func(context.Context, *sender, []byte) (*receiver, error){startSoft, startBare} {
				if pairs[round][i], err = measure(ctx, start, ring, payload, scaled(512, scale)); err != nil {
					return nil, err
				}
			}
		}
		slices.SortFunc(pairs[:], func(a, b [2]cost) int { return cmp.Compare(a[1].both/a[0].both, b[1].both/b[0].both) })
		ours, bare, bits := pairs[rounds/2][0], pairs[rounds/2][1], 8*float64(payload)
		figures = append(figures,
			Figure{fmt.Sprintf("soft over loopback UDP, %d B packets", payload), 100 * bare.both / ours.both, "% of bare", ">=", 80,
				fmt.Sprintf("%.1f Gb/s against %.1f, for a core's worth of CPU at both ends", bits/ours.both, bits/bare.both)},
			Figure{Name: "The same, without the sender's CPU", Value: 100 * bare.receiver / ours.receiver, Unit: "% of bare",
				Baseline: fmt.Sprintf("%.0f ns a packet against %.0f", ours.receiver, bare.receiver)})
	}
	return figures, nil
}

func measure(ctx context.Context, start func(context.Context, *sender, []byte) (*receiver, error), ring []byte, payload, batches int) (cost, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	s, err := newSender(payload)
	if err != nil {
		return cost{}, err
	}
	defer func() { _ = s.socket.Close() }()
	r, err := start(ctx, s, ring)
	if err != nil {
		return cost{}, err
	}
	c, err := s.feed(ctx, r, batches)
	return c, cmp.Or(err, r.close())
}

func startBare(_ context.Context, s *sender, ring []byte) (*receiver, error) {
	addr := loopback.Addr()
	socket, err := udpbatch.Listen(netip.AddrPortFrom(addr, roce.UDPPort))
	if err != nil {
		return nil, err
	}
	var received atomic.Uint64
	done := make(chan struct{})
	go func() {
		defer close(done)
		reader, size := socket.NewReader(), s.datagramSize()
		for next := 0; ; {
			if (next+udpbatch.Size)*size > len(ring) {
				next = 0
			}
			for i := range udpbatch.Size {
				reader.SetBuffer(i, ring[(next+i)*size:][:size])
			}
			n, err := reader.Read()
			if err != nil {
				return
			}
			next += n
			received.Add(uint64(n))
		}
	}()
	return &receiver{addr: addr, received: received.Load, close: func() error {
		defer func() { <-done }()
		return socket.Close()
	}}, nil
}

func startSoft(ctx context.Context, s *sender, ring []byte) (_ *receiver, err error) {
	addr := loopback.Addr()
	provider, err := soft.NewUDP(soft.Config{IP: addr, StartingPSN: new(uint32(0))})
	if err != nil {
		return nil, err
	}
	domain, err := provider.Open(ctx, addr)
	if err != nil {
		return nil, err
	}
	qp, region, err := accept(ctx, domain, ring, func() error { return s.request(addr) })
	if err != nil {
		return nil, cmp.Or(err, domain.Close())
	}
	before := provider.Counters().Received
	return &receiver{
		addr: addr, qp: qp.Number(), ring: region.Remote(0),
		received: func() uint64 { return provider.Counters().Received - before },
		close: func() error {
			if dropped := provider.Counters().Dropped; dropped != (soft.Drops{}) || qp.Err() != nil {
				err = fmt.Errorf("soft did not take every packet: %+v, %v", dropped, qp.Err())
			}
			return cmp.Or(err, s.hangUp(addr, qp.Number()), domain.Close())
		},
	}, nil
}

func accept(ctx context.Context, domain verbs.Domain, ring []byte, ask func() error) (verbs.QP, verbs.Region, error) {
	listener, listenErr := domain.Listen(testPort)
	region, regionErr := domain.Register(ring, verbs.RemoteWrite)
	cq, cqErr := domain.NewCQ(1)
	qp, qpErr := domain.NewQP(verbs.QPConfig{SendCQ: cq, ReceiveCQ: cq})
	if err := cmp.Or(listenErr, regionErr, cqErr, qpErr, ask()); err != nil {
		return nil, nil, err
	}
	request, err := listener.Next(ctx)
	if err != nil {
		return nil, nil, err
	}
	return qp, region, request.Accept(qp, verbs.ConnConfig{})
}
