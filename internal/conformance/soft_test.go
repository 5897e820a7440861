package conformance

import (
	"net/netip"
	"testing"

	"go.uber.org/goleak"

	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/host/verbs/soft"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// wire is one end of a link in memory and in real time.
type wire struct {
	verbs.RealClock
	t            *testing.T
	in, out      chan []byte
	spareBuffers chan []byte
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
	select {
	case buffer := <-w.spareBuffers:
		w.out <- append(buffer[:0], frame...)
	default: // lost
	}
	return nil
}

func TestSoft(t *testing.T) {
	const frames = 256
	there, back, buffers := make(chan []byte, frames), make(chan []byte, frames), make(chan []byte, frames)
	for range frames {
		buffers <- make([]byte, 4200)
	}
	host := func(ip string, in, out chan []byte) Host {
		addr := netip.MustParseAddr(ip)
		return Host{must(soft.New(wire{t: t, in: in, out: out, spareBuffers: buffers}, soft.Config{IP: addr, Seed: 1}))(t), addr}
	}
	Run(t, host("198.18.0.1", back, there), host("198.18.0.2", there, back))
}
