package coretest

import (
	"net/netip"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/cosim"
	"github.com/sluice-rdma/sluice/driver"
	"github.com/sluice-rdma/sluice/host/verbs/soft"
	"github.com/sluice-rdma/sluice/internal/conformance"
	"github.com/sluice-rdma/sluice/internal/rig"
)

// fpga is the board as a provider of verbs, over AXI4-Lite.
func (b *bench) fpga(config driver.VerbsConfig) conformance.Host {
	b.t.Helper()
	board, err := driver.Open(b.t.Context(), b.Board())
	require.NoError(b.t, err)
	return b.fpgaOn(board, config)
}

func (b *bench) fpgaOn(board *driver.Board, config driver.VerbsConfig) conformance.Host {
	b.t.Helper()
	if config.Memory == nil {
		// The first block straddles the addresses' carry.
		const skipped = rig.MemoryCarry - rig.MemoryBase - 24<<10
		memory, address := b.Board().Memory()
		config.Memory, config.Address = memory[skipped:], address+skipped
	}
	provider, err := board.Verbs(config)
	require.NoError(b.t, err)
	return conformance.Host{Provider: provider, Addr: b.Board().Identity().Address.Addr(), Allocates: true}
}

func (b *bench) software(mtu int) conformance.Host {
	provider, _ := b.newHost(1, soft.Config{PathMTU: mtu})
	return conformance.Host{Provider: provider, Addr: netip.MustParseAddr("198.18.1.1")}
}

func (b *bench) loseBothWays(loss float64) {
	b.Link().SetFaults(cosim.ToBoard, cosim.Faults{Loss: loss})
	b.Link().SetFaults(cosim.FromBoard, cosim.Faults{Loss: loss})
}

// conformanceMTU is small where each byte costs more cycles. The cells' sizes follow it.
func conformanceMTU(d design) int {
	if d.name == full100.name {
		return 4096
	}
	return 512
}

// fewQPs spares full100 the claiming of all 64 for each group of cells.
func fewQPs(d design) uint64 {
	if d.name == full100.name {
		return 1<<63 | 1<<32 | 1<<31 | 1
	}
	return 0
}

func conformsWithSoft(t *testing.T, d design, cases conformance.Cases, loss float64) {
	for _, role := range []string{"requester", "responder"} {
		t.Run(d.name+" as "+role, func(t *testing.T) {
			t.Parallel()
			b, mtu := start(t, d), conformanceMTU(d)
			b.loseBothWays(loss)
			from, to := b.fpga(driver.VerbsConfig{PathMTU: mtu, QPs: fewQPs(d)}), b.software(mtu)
			if role == "responder" {
				from, to = to, from
			}
			conformance.RunOneWay(t, conformance.Local(from), conformance.Local(to), cases)
			if loss > 0 {
				require.NotZero(t, b.register("tx_replays")+b.register("tx_naks"), "nothing was lost")
			}
			t.Log("simulated", b.Now())
		})
	}
}

func TestEveryVerbConformsWithSoft(t *testing.T) {
	t.Parallel()
	for _, d := range full {
		conformsWithSoft(t, d, conformance.Table, 0)
	}
}

func TestMessagesOf16MiBConformWithSoft(t *testing.T) {
	t.Parallel()
	conformsWithSoft(t, full100, conformance.Large, 0)
}

func TestRCConformsWithSoftUnderLoss(t *testing.T) {
	t.Parallel()
	conformsWithSoft(t, fullNarrow, conformance.RC, 0.02)
}

// The core is at both ends, so each message tries it as the requester and as the responder.
func TestEveryVerbConformsBetweenTwoCores(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name   string
		design design
		cases  conformance.Cases
		loss   float64
	}{
		{"every cell", fullNarrow, conformance.Table, 0},
		{"RC under loss", fullNarrow, conformance.RC, 0.02},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			from, to := twoCores(t, c.design)
			from.loseBothWays(c.loss)
			config := driver.VerbsConfig{PathMTU: conformanceMTU(c.design), QPs: fewQPs(c.design)}
			conformance.RunOneWay(t, conformance.Local(from.fpga(config)), conformance.Local(to.fpga(config)), c.cases)
			if c.loss > 0 {
				require.NotZero(t, from.register("tx_replays"), "nothing was lost")
			}
			t.Log("simulated", from.Now())
		})
	}
}

// twoCores are on a switch that pauses, as UC and UD need.
func twoCores(t *testing.T, d design) (*bench, *bench) {
	seed, _ := strconv.ParseUint(os.Getenv("SLUICE_SEED"), 0, 64)
	sw, err := cosim.NewSwitch(cosim.SwitchConfig{Seed: seed, PauseBytes: 64 << 10, TimeLimit: 50 * time.Millisecond})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, sw.Close()) })
	plug := func() *bench {
		sim, err := sw.Start(t.Context(), cosim.Config{Preset: d.preset, Params: d.params, RoundTrip: roundTrip / 2})
		require.NoError(t, err)
		b := &bench{Sim: sim, t: t, pins: rig.Of(sim)}
		b.pins.SetStalls(rig.Stalls{TX: 0.1, Registers: 0.3, Memory: 0.1})
		return b
	}
	return plug(), plug()
}
