package conformance

import (
	"bytes"
	"math/rand/v2"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/host/verbs/soft"
	"github.com/sluice-rdma/sluice/internal/loopback"
	"github.com/sluice-rdma/sluice/internal/memlink"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// wire is one end of a link in memory and in real time.
type wire struct {
	verbs.RealClock
	t            *testing.T
	in, out      chan []byte
	spareBuffers chan []byte
	loss         float64
	random       *rand.Rand
}

func (w wire) Attach(receive func([]byte), _ func(error)) {
	go func() {
		for {
			select {
			case frame := <-w.in:
				receive(frame)
				w.spareBuffers <- frame
			case <-w.t.Context().Done():
				return
			}
		}
	}()
}

func (w wire) Send(frame []byte) error {
	if w.random.Float64() < w.loss {
		return nil
	}
	select {
	case buffer := <-w.spareBuffers:
		w.out <- append(buffer[:0], frame...)
	default: // lost
	}
	return nil
}

func softHosts(t *testing.T, loss float64, config soft.Config) (a, b Host) {
	const frames = 1024
	there, back, buffers := make(chan []byte, frames), make(chan []byte, frames), make(chan []byte, frames)
	for range frames {
		buffers <- make([]byte, 4200)
	}
	host := func(ip string, in, out chan []byte) Host {
		config.IP = netip.MustParseAddr(ip)
		config.Seed++
		link := wire{t: t, in: in, out: out, spareBuffers: buffers, loss: loss, random: rand.New(rand.NewPCG(config.Seed, 0))}
		return Host{Provider: must(soft.New(link, config))(t), Addr: config.IP}
	}
	return host("198.18.0.1", back, there), host("198.18.0.2", there, back)
}

func TestSoft(t *testing.T) {
	client, server := softHosts(t, 0, soft.Config{})
	Run(t, client, server)
}

func TestSoftVerbs(t *testing.T) {
	a, b := softHosts(t, 0, soft.Config{})
	RunOneWay(t, Local(a), Local(b), Table|Large)
}

func TestSoftVerbsOverUDP(t *testing.T) {
	end := func() End {
		addr := loopback.Addr()
		return Local(Host{Provider: must(soft.NewUDP(soft.Config{IP: addr, PathMTU: 1024}))(t), Addr: addr})
	}
	RunOneWay(t, end(), end(), Table)
}

func TestSoftVerbsUnderLoss(t *testing.T) {
	a, b := softHosts(t, 0.02, soft.Config{PathMTU: 1024, MinResend: time.Millisecond})
	RunVerbs(t, Local(a), Local(b), RC)
	for _, h := range []Host{a, b} {
		require.NotZero(t, h.Provider.(*soft.Provider).Counters().Resent)
	}
}

func TestSoftAnswersForgedPackets(t *testing.T) {
	hub := memlink.New(1)
	route := roce.Route{DstMAC: [6]byte{2, 0, 198, 18, 0, 2}, SrcIP: netip.MustParseAddr("198.18.0.1"), DstIP: netip.MustParseAddr("198.18.0.2")}
	must(soft.New(hub.NewPort(), soft.Config{IP: route.SrcIP}))(t) // to answer ARP
	responder := Host{Provider: must(soft.New(hub.NewPort(), soft.Config{IP: route.DstIP, Seed: 1}))(t), Addr: route.DstIP}
	var answers [][]byte
	hub.Filter = func(frame []byte) bool {
		if new(roce.Packet).Parse(frame) == nil {
			answers = append(answers, bytes.Clone(frame))
		}
		return true
	}
	RunForged(t, Local(responder), Wire{
		Route: route,
		Send:  func(_ testing.TB, frame []byte) { hub.Inject(frame) },
		Receive: func(t testing.TB) (frame []byte) {
			hub.Run(4 * memlink.Delay)
			require.NotEmpty(t, answers)
			frame, answers = answers[0], answers[1:]
			return frame
		},
	})
	require.Empty(t, answers)
}
