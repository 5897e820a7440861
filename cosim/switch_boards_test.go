package cosim

import (
	"bytes"
	"net"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/internal/rig"
)

func startOn(t *testing.T, sw *Switch, c Config) *Sim {
	c.Preset = "stream10"
	sim, err := sw.Start(t.Context(), c)
	require.NoError(t, err)
	return sim
}

// whoHas is an ARP request for a board's address.
func whoHas(sim *Sim, from net.HardwareAddr) []byte {
	question := (&linkAsker{mac: from}).question(0)
	copy(question[38:], sim.Board().Identity().Address.Addr().AsSlice())
	return question
}

func (s *station) ask(t *testing.T, sim *Sim) {
	mac := stationMAC(s.id)
	require.NoError(t, s.port.Send(whoHas(sim, mac[:])))
}

func counter(t *testing.T, sim *Sim, name string) int {
	value, err := sim.Board().Counter(name)
	require.NoError(t, err)
	return int(value)
}

func TestBoardsOnASwitchKeepExactTime(t *testing.T) {
	sw, s := newStations(t, SwitchConfig{}, 1)
	var rest time.Duration
	for i, roundTrip := range []time.Duration{30 * us, 3 * us, 0} {
		sim := startOn(t, sw, Config{RoundTrip: roundTrip})
		began := sw.Now()
		s[0].ask(t, sim)
		require.NoError(t, sw.Run(50*us))
		require.Len(t, s[0].frames, i+1)
		assert.Equal(t, []byte{198, 18, 0, byte(2 + i)}, s[0].frames[i][28:32])
		took := s[0].times[i] - began - max(roundTrip, 200)
		if i == 0 {
			rest = took
		}
		assert.InDelta(t, rest, took, 14, "to within a cycle of each clock")
	}
}

func TestBoardsReachEachOtherAndRepeatWithTheSeed(t *testing.T) {
	run := func(seed uint64) []byte {
		var pcap bytes.Buffer
		sw, _ := newStations(t, SwitchConfig{Seed: seed}, 0)
		a, b := startOn(t, sw, Config{RoundTrip: us}), startOn(t, sw, Config{RoundTrip: 3 * us, Pcap: &pcap})
		a.Link().SetFaults(FromBoard, Faults{Reorder: 0.5})
		b.Link().SetFaults(ToBoard, Faults{Corrupt: 0.5})
		for range 20 { // a takes the questions for b's
			rig.Of(a).Inject(whoHas(a, b.Board().Identity().MAC), false)
			require.NoError(t, a.Run(us))
		}
		require.NoError(t, b.Run(10*us))
		flagged := counter(t, b, "rx_drop_mac")
		assert.InDelta(t, 10, flagged, 8)
		assert.Equal(t, 20-flagged, counter(t, b, "rx_drop_arp"))
		require.NoError(t, sw.Close())
		return pcap.Bytes()
	}
	first := run(1)
	assert.Equal(t, first, run(1))
	assert.NotEqual(t, first, run(2))
}

func TestSwitchObeysABoardsPauseUntilItsLinkFalls(t *testing.T) {
	sw, s := newStations(t, SwitchConfig{}, 1)
	sim := startOn(t, sw, Config{RoundTrip: 2 * us})
	queued := func(request uint16) int {
		rig.Of(sim).OnPauseRequest(sw.Now(), request)
		s[0].send(t, broadcast, 0, 1)
		s[0].send(t, broadcast, 3<<5, 2)
		require.NoError(t, sw.Run(20*us))
		return sw.Counters(sim.Link()).Queued / stationBytes
	}
	assert.Equal(t, []int{2, 1, 0, 3}, []int{queued(1 << 3), queued(1), queued(0), queued(pauseAll)})
	assert.Equal(t, 9, counter(t, sim, "rx_frames"))
	sim.Link().SetUp(false)
	assert.Zero(t, queued(pauseAll))
}

func TestAFlapTakesTheMACsLinkDown(t *testing.T) {
	s := startLink(t, Config{})
	a := newLinkAsker(s, 1)
	s.Link().SetFaults(FromBoard, Faults{Flap: 1, FlapTime: 50 * us})
	a.ask(t, s, 1)
	s.Link().SetFaults(FromBoard, Faults{})
	a.ask(t, s, 2)
	assert.Equal(t, []int{0, 1}, a.numbers)
	assert.Equal(t, 1, counter(t, s, "link_losses"))
}

func TestASwitchOutlivesAClosedBoardButNotADeadSimulator(t *testing.T) {
	sw, err := NewSwitch(SwitchConfig{})
	require.NoError(t, err)
	sims := []*Sim{startOn(t, sw, Config{}), startOn(t, sw, Config{}), startOn(t, sw, Config{})}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	assert.ErrorContains(t, sims[0].Serve(t.Context(), listener), "cannot run freely")

	require.NoError(t, sims[0].Close())
	assert.Zero(t, counter(t, sims[1], "rx_frames"))
	require.NoError(t, syscall.Kill(rig.Of(sims[2]).PID(), syscall.SIGKILL))
	err = sw.Run(us)
	assert.ErrorContains(t, err, "board 198.18.0.4: the simulator died")
	assert.Equal(t, err, sw.Close())
	assert.False(t, slices.ContainsFunc(sims, func(sim *Sim) bool { return syscall.Kill(rig.Of(sim).PID(), 0) == nil }))
}
