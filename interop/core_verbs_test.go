package interop

import (
	"context"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/sluice-rdma/sluice/driver"
	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/host/verbs/nic"
	"github.com/sluice-rdma/sluice/internal/conformance"
	"github.com/sluice-rdma/sluice/internal/guest"
	"github.com/sluice-rdma/sluice/internal/regbus"
)

// servedBus is that of a board which runs freely, so that those who poll it keep real time.
type servedBus struct {
	driver.Bus
	regbus.Handle
}

var (
	coreAgent *conformance.Agent

	openCoreVerbs = guest.Do(func(any) error {
		polled, _ := regbus.Of(sim.Board())
		polled.Clock = verbs.RealClock{}
		board, err := driver.Open(context.Background(), servedBus{sim.Board(), polled.Handle()})
		if err != nil {
			return err
		}
		memory, address := sim.Board().Memory()
		provider, err := board.Verbs(driver.VerbsConfig{Memory: memory, Address: address, QPs: 0xf << 30})
		coreAgent = conformance.NewAgent(conformance.Host{Provider: provider, Addr: netip.MustParseAddr(boardIP)})
		return err
	})
	coreEnd = guest.Outside(func(request []byte) ([]byte, error) { return coreAgent.Do(request) })
)

func coreConformsWithLinux(t *testing.T, cases conformance.Cases, loss float64) {
	board{Preset: "full100", FrameSize: frameSize}.start(t)
	setLoss(t, loss)
	openCoreVerbs(t, nil)
	linux := conformance.Host{Provider: newNIC(t, nic.Config{}), Addr: guestIP, ACKTimeout: 130 * time.Millisecond}
	conformance.RunVerbs(t, conformance.Local(linux), coreEnd, cases)
}

func TestCoreConformsWithLinux(t *testing.T) { coreConformsWithLinux(t, conformance.Table, 0) }

func TestCoreConformsWithLinuxUnderLoss(t *testing.T) {
	coreConformsWithLinux(t, conformance.RC, 0.02)
	assert.NotZero(t, register(t, "tx_replays"))
	assert.NotZero(t, register(t, "rx_duplicates"))
}
