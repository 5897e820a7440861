package budget

import (
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/cosim"
	"github.com/sluice-rdma/sluice/host"
	"github.com/sluice-rdma/sluice/host/verbs/soft"
)

// arrivesWhole sends a frame at the peak rate from a sensor that cannot stall, and loses a packet of it.
func arrivesWhole(t *testing.T, s Setup, p Plan) bool {
	sim, err := cosim.Start(t.Context(), cosim.Config{Preset: "stream10", RoundTrip: s.RoundTrip, TimeLimit: time.Second})
	require.NoError(t, err)
	defer func() { require.NoError(t, sim.Close()) }()
	provider, err := soft.New(sim.Link().NewPort(nil), soft.Config{IP: netip.MustParseAddr("198.18.0.1"), Seed: 1})
	require.NoError(t, err)
	stream, err := host.Dial(t.Context(), "198.18.0.2", host.Config{Provider: provider, Slots: 2, SlotSize: p.FrameBytes})
	require.NoError(t, err)
	defer func() { require.NoError(t, stream.Close()) }()
	require.NoError(t, sim.Run(2*s.RoundTrip)) // for the loans

	payloads := 0
	sim.Link().SetFilter(func(packet *cosim.Packet) {
		if len(packet.Data) > s.MTU {
			payloads++
			packet.Drop = payloads == 20
		}
	})
	sensor := sim.Board().Sensor(0)
	sensor.SetRate(p.PeakRate)
	sensor.Queue(cosim.Frame{Data: make([]byte, p.FrameBytes)})
	frame, err := stream.Next(t.Context())
	require.NoError(t, err)
	defer frame.Release()
	return frame.Good()
}

func TestAdviceHoldsOnTheCore(t *testing.T) {
	s := setup(Bits(9e9, 1<<20), 10e9)
	s.RoundTrip = 7 * time.Microsecond
	p := plan(t, s)
	require.Equal(t, []int{65536, 16384}, []int{p.BufferBytes, p.SensorFIFOBytes}, "the sizes of stream10")
	require.True(t, arrivesWhole(t, s, p))

	s.RoundTrip = 40 * time.Microsecond
	p = plan(t, s)
	require.Greater(t, p.BufferBytes, 65536)
	require.False(t, arrivesWhole(t, s, p))
}
