package interop

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"net/netip"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/host/verbs/nic"
	"github.com/sluice-rdma/sluice/host/verbs/soft"
	"github.com/sluice-rdma/sluice/internal/conformance"
	"github.com/sluice-rdma/sluice/internal/guest"
)

type cabling struct {
	Loss     float64 // each way
	Overhear bool    // the guest's RoCE frames go to overheard, and the provider only answers ARP
}

// cableLink is a soft.Link on the guest's cable.
type cableLink struct {
	*soft.SocketLink
	cabling
	in, out *rand.Rand
}

func (l cableLink) Attach(receive func([]byte), fail func(error)) {
	l.SocketLink.Attach(func(frame []byte) {
		var p roce.Packet
		if l.Overhear && p.Parse(frame) == nil {
			overheard <- bytes.Clone(frame)
		} else if l.in.Float64() >= l.Loss {
			receive(frame)
		}
	}, fail)
}

func (l cableLink) Send(frame []byte) error {
	if l.out.Float64() < l.Loss {
		return nil
	}
	return l.SocketLink.Send(frame)
}

// Outside the guest.
var (
	softPeer  *soft.Provider
	softAgent *conformance.Agent
	overheard chan []byte
)

// cableSocket returns a socket that leads to the guest. Both the cable and a SocketLink dial, so it
// joins the two.
func cableSocket() (string, error) {
	socket := filepath.Join(folder, "soft.sock")
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return "", err
	}
	go func() {
		a, errA := listener.Accept()
		b, errB := listener.Accept()
		if errors.Join(errA, errB, listener.Close()) == nil {
			go forward(a, b)
			forward(b, a)
		}
	}()
	return socket, cable.Plug(socket)
}

func forward(from, to net.Conn) {
	_, _ = io.Copy(to, from) // either end hangs up
	_ = to.Close()
}

var (
	plugSoft = guest.Do(func(c cabling) error {
		socket, err := cableSocket()
		if err != nil {
			return err
		}
		link, err := soft.DialSocket(context.Background(), socket)
		if err != nil {
			return err
		}
		stop, overheard = link.Close, make(chan []byte, 1024)
		addr := netip.MustParseAddr(boardIP)
		softPeer, err = soft.New(cableLink{link, c, rand.New(rand.NewPCG(1, 1)), rand.New(rand.NewPCG(1, 2))},
			soft.Config{IP: addr, PathMTU: 1024, MinResend: 25 * time.Millisecond})
		softAgent = conformance.NewAgent(conformance.Host{Provider: softPeer, Addr: addr})
		return err
	})
	softEnd      = guest.Outside(func(request []byte) ([]byte, error) { return softAgent.Do(request) })
	softCounters = guest.Outside(func(any) (soft.Counters, error) { return softPeer.Counters(), nil })

	injectFrame = guest.Do(func(frame []byte) error {
		cable.Inject(frame)
		return nil
	})
	overhear = guest.Outside(func(any) ([]byte, error) {
		select {
		case frame := <-overheard:
			return frame, nil
		case <-time.After(20 * time.Second):
			return nil, errors.New("the guest sent no answer")
		}
	})
)

func runAgainstSoft(t *testing.T, loss float64, cases conformance.Cases) soft.Counters {
	checkLeaks(t)
	plugSoft(t, cabling{Loss: loss})
	t.Cleanup(func() { unplug(t) })
	linux := conformance.Host{Provider: newNIC(t, nic.Config{}), Addr: guestIP, ACKTimeout: 60 * time.Millisecond}
	conformance.RunVerbs(t, conformance.Local(linux), softEnd, cases)
	return softCounters(t, nil)
}

func TestSoftAndLinux(t *testing.T) {
	dropped := runAgainstSoft(t, 0, conformance.Table|conformance.Large).Dropped
	require.Zero(t, dropped.Malformed+dropped.BadICRC+dropped.Unsupported)
}

func TestSoftAndLinuxUnderLoss(t *testing.T) {
	counters := runAgainstSoft(t, 0.02, conformance.RC)
	require.NotZero(t, counters.Resent)
	require.NotZero(t, counters.Dropped.Duplicate)
}

// This holds the suite's expectations of a responder against Linux.
func TestLinuxAnswersForgedPackets(t *testing.T) {
	checkLeaks(t)
	plugSoft(t, cabling{Overhear: true})
	t.Cleanup(func() { unplug(t) })
	mac, err := net.ParseMAC(guest.MAC)
	require.NoError(t, err)
	conformance.RunForged(t, conformance.Local(conformance.Host{Provider: newNIC(t, nic.Config{}), Addr: guestIP}), conformance.Wire{
		Route:   roce.Route{SrcMAC: [6]byte{2, 0, 198, 18, 0, 2}, DstMAC: [6]byte(mac), SrcIP: netip.MustParseAddr(boardIP), DstIP: guestIP, SrcPort: 0xc000},
		Send:    injectFrame,
		Receive: func(t testing.TB) []byte { return overhear(t, nil) },
	})
}
