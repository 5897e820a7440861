package boardbench

import (
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/cosim"
	"github.com/sluice-rdma/sluice/host"
	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/host/verbs/soft"
)

const roundTrip = 10 * time.Microsecond

func start(t *testing.T) (*cosim.Sim, Options) {
	sim, err := cosim.Start(t.Context(), cosim.Config{Preset: "stream10", RoundTrip: roundTrip, TimeLimit: 10 * time.Millisecond})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, sim.Close()) })
	provider, err := soft.New(sim.Link().NewPort(nil), soft.Config{IP: netip.MustParseAddr("198.18.0.1"), Seed: 1})
	require.NoError(t, err)
	return sim, Options{
		Board: "198.18.0.2", Config: host.Config{Provider: provider, PatternSize: 32 << 10}, Clock: provider.Clock(),
		Time: 500 * time.Microsecond, VerifyEvery: 1,
	}
}

// In lockstep the true figures are known: the line rate, and the round trip plus a frame's time on the wire.
func TestFiguresMatchTheLink(t *testing.T) {
	_, o := start(t)
	o.VerifyEvery = 2
	r, err := Run(t.Context(), o)
	require.NoError(t, err)
	assert.InDelta(t, 9.7, r.Gbps, 0.15)
	assert.InDelta(t, 9.7, r.BoardGbps, 1, "the send buffer fills at first")
	assert.Equal(t, (r.Frames+1)/2, r.Verified)
	assert.Greater(t, r.Latency.Samples, 10)
	const onTheWire = LatencyFrame * 8 / 10 * time.Nanosecond
	assert.Greater(t, r.Latency.Min, roundTrip+onTheWire)
	assert.Less(t, r.Latency.Max, roundTrip+4*onTheWire, "a packet is stored whole before it is sent")
	assert.Positive(t, r.CPUCores)
}

func TestAWrongByteFailsTheRun(t *testing.T) {
	sim, o := start(t)
	sim.Link().SetFilter(func(p *cosim.Packet) {
		var packet roce.Packet
		if packet.Parse(p.Data) == nil && packet.Opcode == roce.WriteOnly && len(packet.Payload) > 0 {
			packet.Payload[9] ^= 1
			p.Data = packet.Append(nil)
		}
	})
	_, err := Run(t.Context(), o)
	assert.ErrorContains(t, err, "byte 9 of pattern frame")
}

func TestPercentiles(t *testing.T) {
	var samples []time.Duration
	for n := range time.Duration(2000) {
		samples = append(samples, 2000-n)
	}
	assert.Equal(t, Percentiles{2000, 1, 1000, 1980, 1998, 2000}, percentiles(samples))
	assert.Equal(t, Percentiles{1, 7, 7, 7, 7, 7}, percentiles([]time.Duration{7}))
}
