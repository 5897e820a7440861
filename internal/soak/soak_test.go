package soak

import (
	"fmt"
	"os"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/sluice-rdma/sluice/cosim"
	"github.com/sluice-rdma/sluice/host/roce"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// firstSeed follows SLUICE_SEED, like the tests of the RTL.
func firstSeed() uint64 {
	seed, _ := strconv.ParseUint(os.Getenv("SLUICE_SEED"), 0, 64)
	return max(seed, 1)
}

func TestAShortRunMeetsEveryTroubleAndKeepsEveryInvariant(t *testing.T) {
	effects := map[string]int{"tx_replays": 0, "timeouts": 0, "rx_cnps": 0, "rate_cuts": 0}
	for seed := firstSeed(); seed < firstSeed()+2; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			result, err := Run(t.Context(), Config{Seed: seed, Packets: 8000})
			require.NoError(t, err)
			for _, trouble := range troubles {
				assert.NotZero(t, result.Tally[trouble.name], trouble.name)
			}
			for _, verb := range verbTable {
				assert.NotZero(t, result.Tally[verb.name], verb.name)
			}
			assert.NotZero(t, result.Tally[Reconnections])
			assert.NotZero(t, result.Tally["gaps checked"])
			for counter := range effects {
				effects[counter] += result.Tally[counter]
			}
		})
	}
	for counter, rise := range effects {
		assert.NotZero(t, rise, counter)
	}
}

// Each case stands for a fault in the core, by changing one of its packets and repairing the ICRC.
func TestEachKindOfFaultIsCaughtAndItsSeedReplaysIt(t *testing.T) {
	fromStream := func(p *roce.Packet) bool { return p.DstIP.As4()[3] == 1 }
	isWrite := func(p *roce.Packet) bool { return fromStream(p) && p.Opcode == roce.WriteOnly && len(p.Payload) > 0 }
	isRecord := func(p *roce.Packet) bool { return fromStream(p) && p.Opcode == roce.SendOnly && len(p.Payload) == 80 }
	for _, c := range []struct {
		want   string
		pick   func(*roce.Packet) bool
		change func(*roce.Packet)
	}{
		{"it has a wrong byte", isWrite, func(p *roce.Packet) { p.Payload[0]++ }},
		{"does not continue the loan", isWrite, func(p *roce.Packet) { p.RETH.Address++ }},
		{"the core counted", isRecord, func(p *roce.Packet) { p.Payload[16]++ }},
		{"of the host's memory", func(p *roce.Packet) bool { return p.Opcode == roce.WriteMiddle }, func(p *roce.Packet) { p.Payload[9]++ }},
	} {
		t.Run(c.want, func(t *testing.T) {
			run := func() error {
				picked := 0
				_, err := Run(t.Context(), Config{Seed: 1, Packets: 100_000, tamper: func(on *cosim.Packet) {
					var p roce.Packet
					if on.Direction == cosim.FromBoard && p.Parse(on.Data) == nil && c.pick(&p) {
						if picked++; picked == 5 {
							c.change(&p)
							on.Data = p.Append(nil)
						}
					}
				}})
				return err
			}
			err := run()
			require.ErrorContains(t, err, c.want)
			require.ErrorContains(t, err, "go run ./internal/soak/run -seed 1 -packets 100000")
			require.EqualError(t, run(), err.Error())
		})
	}
}

func TestAHangIsCaught(t *testing.T) {
	_, err := Run(t.Context(), Config{Seed: 1, Packets: 100_000, tamper: func(on *cosim.Packet) {
		// The stream's host keeps hearing from the board, so its connection lasts, but it never lends a slot.
		var p roce.Packet
		if on.Direction == cosim.ToBoard && p.Parse(on.Data) == nil && p.Opcode == roce.SendOnly && p.SrcIP.As4()[3] == 1 {
			p.Payload = nil
			on.Data = p.Append(nil)
		}
	}})
	require.ErrorContains(t, err, "stream 0: it hangs")
}

func TestASeedRepeatsAWholeRun(t *testing.T) {
	var results [2]Result
	for i := range results {
		var err error
		results[i], err = Run(t.Context(), Config{Seed: firstSeed(), Packets: 3000})
		require.NoError(t, err)
		results[i].Early, results[i].Late = Memory{}, Memory{}
	}
	require.Equal(t, results[0], results[1])
}
