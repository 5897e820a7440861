package soak

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/sluice-rdma/sluice/cosim"
	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/host/verbs"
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
				if cell := verb.cell(verbs.RC, "the board"); verb.basic {
					assert.NotZero(t, result.Tally[cell], cell)
				}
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

// verbsSeed is one of those that take the small core with VERBS.
func verbsSeed() uint64 { return 3 + (firstSeed()-1)*uint64(len(kinds)) }

func TestAShortRunWithVERBSMeetsEveryCellInBothRoles(t *testing.T) {
	result, err := Run(t.Context(), Config{Seed: verbsSeed(), Packets: 10_000})
	require.NoError(t, err)
	want := []string{"output frames", "faults of memory", "regions removed in mid-round"}
	for _, trouble := range slices.Concat(troubles, verbsTroubles) {
		want = append(want, trouble.name)
	}
	for _, way := range ways {
		want = append(want, way.name)
	}
	for _, verb := range verbTable {
		for transport := range verb.least + 1 {
			want = append(want, verb.cell(transport, "the board"), verb.cell(transport, "the host"))
		}
	}
	for _, name := range want {
		assert.NotZero(t, result.Tally[name], name)
	}
}

// tampering changes the packets that it picks from the nth on, and repairs the ICRC.
func tampering(direction cosim.Direction, n int, pick func(*roce.Packet) bool, change func(*roce.Packet)) func(*cosim.Packet) {
	return func(on *cosim.Packet) {
		var p roce.Packet
		if on.Direction == direction && p.Parse(on.Data) == nil && pick(&p) {
			if n--; n <= 0 {
				change(&p)
				on.Data = p.Append(nil)
			}
		}
	}
}

func TestFaultsOfEveryVerbAreCaught(t *testing.T) {
	for _, c := range []struct {
		want      string
		direction cosim.Direction
		opcode    roce.Opcode
		change    func(*roce.Packet)
	}{
		{"of the host's memory wrong", cosim.FromBoard, roce.ReadResponseFirst, func(p *roce.Packet) { p.Payload[9]++ }},
		{"of the host's memory wrong", cosim.FromBoard, roce.AtomicAcknowledge, func(p *roce.Packet) { p.AtomicAck++ }},
		{"of 8 bytes, succeeded with byte|the word is", cosim.ToBoard, roce.FetchAdd, func(p *roce.Packet) { p.AtomicETH.SwapOrAdd *= 2 }},
		{"of the board's memory", cosim.ToBoard, roce.UC | roce.WriteOnly, func(p *roce.Packet) { p.RETH.Address++ }},
		{"is no whole message", cosim.ToBoard, roce.UD | roce.SendOnlyImm, func(p *roce.Packet) { p.Immediate++ }},
		{"is missing", cosim.FromBoard, roce.UD | roce.SendOnly, func(p *roce.Packet) { p.DETH.QKey++ }},
	} {
		t.Run(c.opcode.String(), func(t *testing.T) {
			pick := func(p *roce.Packet) bool { return p.Opcode == c.opcode }
			_, err := Run(t.Context(), Config{Seed: 3, Packets: 3000, tamper: tampering(c.direction, 1, pick, c.change)})
			require.Error(t, err)
			require.Regexp(t, c.want, err.Error())
		})
	}
}

// Each case stands for a fault in the core.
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
				_, err := Run(t.Context(), Config{Seed: 1, Packets: 100_000, tamper: tampering(cosim.FromBoard, 5, c.pick, c.change)})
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
	for _, config := range []Config{{Seed: firstSeed(), Packets: 3000}, {Seed: verbsSeed(), Packets: 1000}} {
		var results [2]Result
		for i := range results {
			var err error
			results[i], err = Run(t.Context(), config)
			require.NoError(t, err)
			results[i].Early, results[i].Late = Memory{}, Memory{}
		}
		require.Equal(t, results[0], results[1])
	}
}
