package cosim

import (
	"bytes"
	"errors"
	"math/bits"
	"net"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/host/roce"
)

const (
	us        = time.Microsecond
	broadcast = 0xff
	ect       = 2
	// A station's frames take 1 µs at 10G.
	stationBytes = 1250 - lineOverhead
)

// A station is a host on a 10G port of its own, 1 µs from the switch. It needs no RTL.
type station struct {
	*Link
	port   *Port
	id     byte
	vlan   uint16 // the whole tag
	frames [][]byte
	times  []time.Duration
}

func stationMAC(id byte) [6]byte {
	if id == broadcast {
		return [6]byte(bytes.Repeat([]byte{0xff}, 6))
	}
	return [6]byte{2, 0, 0, 0, 0, id}
}

// newStations returns a switch that has learned where they are.
func newStations(t *testing.T, c SwitchConfig, count int) (*Switch, []*station) {
	sw, err := NewSwitch(c)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, sw.Close()) })
	stations := make([]*station, count)
	for i := range stations {
		s := &station{Link: sw.NewLink(10e9, 2*us), id: byte(i)}
		s.port = s.NewPort(nil)
		s.send(t, s.id, 0, 1) // to itself, so it goes no further
		s.port.Attach(func(frame []byte) {
			s.frames, s.times = append(s.frames, slices.Clone(frame)), append(s.times, sw.Now())
		}, nil)
		stations[i] = s
	}
	require.NoError(t, sw.Run(10*us))
	return sw, stations
}

func (s *station) frame(to, tos byte, psn int) []byte {
	p := roce.Packet{}
	p.SrcMAC, p.DstMAC, p.TrafficClass = stationMAC(s.id), stationMAC(to), tos
	p.VLAN, p.Priority = s.vlan&0xfff, uint8(s.vlan>>13)
	p.SrcIP, p.DstIP = netip.AddrFrom4([4]byte{198, 18, 1, s.id}), netip.AddrFrom4([4]byte{198, 18, 1, to})
	p.Opcode, p.PSN, p.ID = roce.SendOnly, uint32(psn), uint16(psn)
	p.Payload = make([]byte, stationBytes-len(p.Append(nil)))
	return p.Append(nil)
}

func (s *station) send(t *testing.T, to, tos byte, count int) {
	for psn := range count {
		require.NoError(t, s.port.Send(s.frame(to, tos, psn)))
	}
}

// packets requires that all that came has good checksums.
func (s *station) packets(t *testing.T) []roce.Packet {
	packets := make([]roce.Packet, len(s.frames))
	for i, frame := range s.frames {
		require.NoError(t, packets[i].Parse(frame))
	}
	return packets
}

func TestSwitchLearnsAndFloods(t *testing.T) {
	sw, s := newStations(t, SwitchConfig{}, 3)
	heard := func(from *station, to byte) (counts []int) {
		from.send(t, to, 0, 1)
		require.NoError(t, sw.Run(10*us))
		for _, station := range s {
			counts, station.frames = append(counts, len(station.frames)), nil
		}
		return counts
	}
	assert.Equal(t, []int{0, 1, 0}, heard(s[0], 1))
	assert.Equal(t, []int{0, 1, 1}, heard(s[0], 9), "unknown")
	assert.Equal(t, []int{0, 0, 0}, heard(s[0], 0), "on the sender's own port")
	s[2].id = 1
	assert.Equal(t, []int{1, 1, 0}, heard(s[2], broadcast))
	assert.Equal(t, []int{0, 0, 1}, heard(s[0], 1), "it has moved")
	s[2].id = broadcast
	heard(s[2], 0)
	assert.Equal(t, []int{0, 1, 1}, heard(s[0], broadcast), "a group address is never learned")

	for length := range ethernetBytes + tagBytes + ipBytes {
		s[0].vlan = uint16(length % 2)
		require.NoError(t, s[0].port.Send(s[0].frame(1, ect, 0)[:length]))
	}
	require.NoError(t, sw.Run(10*us))
	assert.EqualValues(t, ethernetBytes, sw.Counters(s[0].Link).Corrupt)
	assert.Len(t, s[2].frames, tagBytes+ipBytes)
}

func TestSwitchStoresAndForwardsAtEachPortsRate(t *testing.T) {
	sw, s := newStations(t, SwitchConfig{}, 2)
	began := sw.Now()
	s[0].send(t, 1, 0, 3)
	require.NoError(t, sw.Run(10*us))
	assert.Equal(t, []time.Duration{began + 4*us, began + 5*us, began + 6*us}, s[1].times)

	// These take 6.72 ns each, so rounding would show.
	var last time.Duration
	sw.NewLink(0, 0).NewPort(nil).Attach(func([]byte) { last = sw.Now() }, nil)
	fast, began := sw.NewLink(100e9, 0).NewPort(nil), sw.Now()
	for range 999 {
		require.NoError(t, fast.Send(s[0].frame(broadcast, 0, 0)[:42]))
	}
	require.NoError(t, sw.Run(10*us))
	assert.InDelta(t, 6720, last-began, 2)
}

func TestSwitchDropsWhatAQueueCannotHold(t *testing.T) {
	sw, s := newStations(t, SwitchConfig{QueueBytes: 10 * stationBytes}, 3)
	s[1].send(t, 0, 0, 100)
	s[2].send(t, 0, 0, 100)
	require.NoError(t, sw.Run(50*us+us/2))
	assert.Equal(t, 9*stationBytes, sw.Counters(s[0].Link).Queued, "one has just left")
	require.NoError(t, sw.Run(100*us))
	assert.Len(t, s[0].frames, 109)
	assert.Equal(t, SwitchCounters{Forwarded: 109, Dropped: 91, QueuePeak: 10 * stationBytes}, sw.Counters(s[0].Link))
}

func TestSwitchServesTheHighestPriorityFirst(t *testing.T) {
	const dscp48, pcp6 = 48 << 2, 6 << 13
	for name, c := range map[string]struct {
		vlan      uint16
		tos       byte
		overtakes bool
	}{"DSCP": {0, dscp48, true}, "PCP": {pcp6 | 5, 0, true}, "PCP over DSCP": {5, dscp48, false}} {
		sw, s := newStations(t, SwitchConfig{}, 4)
		s[1].send(t, 0, 0, 20)
		s[2].send(t, 0, 0, 20)
		require.NoError(t, sw.Run(20*us-us/2))
		s[3].vlan = c.vlan
		s[3].send(t, 0, c.tos, 1)
		require.NoError(t, sw.Run(30*us))
		place := slices.IndexFunc(s[0].packets(t), func(p roce.Packet) bool { return p.SrcMAC == stationMAC(3) })
		assert.Equal(t, map[bool]int{true: 20, false: 40}[c.overtakes], place, name)
	}
}

func TestSwitchMarksByTheQueuesLength(t *testing.T) {
	const count = 2000
	marking := Marking{MinBytes: 10 * stationBytes, MaxBytes: 30 * stationBytes, Chance: 0.2}
	for _, c := range []struct {
		standing int
		vlan     uint16
		tos      byte
		share    float64
	}{{9, 0, ect, 0}, {20, 0, ect, 0.1}, {29, 0, ect, 0.2}, {31, 0, ect, 1}, {31, 7, 1, 1}, {31, 0, 0, 0}} {
		sw, s := newStations(t, SwitchConfig{Marking: marking}, 3)
		s[1].send(t, 0, 0, c.standing)
		s[2].send(t, 0, 0, c.standing)
		s[2].vlan = c.vlan
		s[2].send(t, 0, c.tos, count)
		require.NoError(t, sw.Run(2*count*us))
		marked := 0
		for _, p := range s[0].packets(t) {
			if p.TrafficClass == ecnMask {
				marked++
			}
		}
		assert.InDelta(t, c.share*count, marked, 200*c.share*(1-c.share)+0.5, "%+v", c)
		assert.EqualValues(t, marked, sw.Counters(s[0].Link).Marked)
	}
}

func TestMarkingKeepsEveryChecksumRight(t *testing.T) {
	var p roce.Packet
	for id := range 1 << 16 {
		frame := new(station).frame(1, byte(1+id%2), id)
		require.True(t, markCongested(frame))
		require.False(t, markCongested(frame), "marked already")
		require.NoError(t, p.Parse(frame))
	}
}

func TestSwitchPausesOnePriorityOfItsSenders(t *testing.T) {
	sw, s := newStations(t, SwitchConfig{QueueBytes: 40 * stationBytes, PauseBytes: 8 * stationBytes}, 5)
	began := sw.Now()
	for _, sender := range s[1:4] {
		sender.send(t, 0, 0, 100)
	}
	require.NoError(t, sw.RunUntil(func() bool { return sw.Counters(s[1].Link).Pauses > 0 }, 100*us))
	require.NoError(t, sw.Run(2*us))
	sent := sw.Now()
	s[1].send(t, 4, 1<<5, 1)
	require.NoError(t, sw.Run(400*us))

	assert.Equal(t, []time.Duration{sent + 4*us}, s[4].times, "another priority carries on")
	require.Len(t, s[0].frames, 300)
	assert.Equal(t, began+303*us, s[0].times[299], "the port never idles")
	assert.Greater(t, sw.Counters(s[3].Link).Pauses, uint64(5))
	assert.Zero(t, sw.Counters(s[4].Link).Pauses)
}

func TestLinkFaultsOnASwitch(t *testing.T) {
	const count = 2000
	for _, d := range []Direction{ToBoard, FromBoard} {
		run := func(seed uint64, f Faults) (receiver *station, corrupt uint64) {
			sw, s := newStations(t, SwitchConfig{Seed: seed}, 2)
			s[d].SetFaults(d, f)
			s[0].send(t, 1, 0, count)
			require.NoError(t, sw.Run(2*count*us))
			return s[1], sw.Counters(s[0].Link).Corrupt
		}
		gaps := func(f Faults) (lengths []int) {
			receiver, _ := run(1, f)
			next := 0
			for _, p := range receiver.packets(t) {
				if int(p.PSN) > next {
					lengths = append(lengths, int(p.PSN)-next)
				}
				next = int(p.PSN) + 1
			}
			return lengths
		}
		for _, f := range []Faults{{Burst: 0.02, BurstLength: 9}, {Flap: 0.02, FlapTime: 9 * us}} {
			lengths := gaps(f)
			assert.InDelta(t, 36, len(lengths), 18, "%+v", f)
			slices.Sort(lengths)
			assert.InDelta(t, 5, lengths[len(lengths)/2], 2, "the median of %+v", f)
		}

		receiver, corrupt := run(1, Faults{Corrupt: 0.25})
		assert.InDelta(t, 0.75*count, len(receiver.packets(t)), 70)
		if d == ToBoard {
			assert.EqualValues(t, count-len(receiver.frames), corrupt)
		}

		receiver, _ = run(1, Faults{CorruptSilently: 0.25})
		require.InDelta(t, count, len(receiver.frames), 2, "unless it is now for the sender's port")
		flipped := 0
		for psn, frame := range receiver.frames[:400] {
			for i, want := range new(station).frame(1, 0, psn) {
				flipped += bits.OnesCount8(frame[i] ^ want)
			}
		}
		assert.InDelta(t, 100, flipped, 30)

		all := Faults{Loss: 0.1, Duplicate: 0.1, Reorder: 0.1, Burst: 0.01, Corrupt: 0.1, CorruptSilently: 0.1, Flap: 0.01}
		first, _ := run(1, all)
		again, _ := run(1, all)
		other, _ := run(2, all)
		assert.True(t, slices.Equal(first.times, again.times) && slices.EqualFunc(first.frames, again.frames, bytes.Equal))
		assert.NotEqual(t, first.times, other.times)
	}
}

func TestSwitchAllocatesNothing(t *testing.T) {
	sw, s := newStations(t, SwitchConfig{PauseBytes: stationBytes, Marking: Marking{Chance: 1}}, 3)
	s[0].port.Unplug()
	one, two := s[1].frame(0, ect, 0), s[2].frame(0, ect, 0)
	assert.Zero(t, testing.AllocsPerRun(50, func() {
		for range 8 {
			if err := errors.Join(s[1].port.Send(one), s[2].port.Send(two)); err != nil {
				t.Fatal(err)
			}
		}
		if err := sw.Run(50 * us); err != nil {
			t.Fatal(err)
		}
	}))
	assert.NotZero(t, sw.Counters(s[1].Link).Pauses)
}

func TestSwitchRefusesWhatCannotWork(t *testing.T) {
	for _, c := range []SwitchConfig{
		{QueueBytes: -1}, {PauseBytes: -1}, {SpeedUp: -1}, {TimeLimit: -1},
		{Marking: Marking{MinBytes: 2, MaxBytes: 1}}, {Marking: Marking{Chance: 20}},
	} {
		_, err := NewSwitch(c)
		assert.Error(t, err, "%+v", c)
	}
	sw, err := NewSwitch(SwitchConfig{TimeLimit: 100 * us})
	require.NoError(t, err)
	_, err = sw.Start(t.Context(), Config{SpeedUp: 1})
	assert.ErrorContains(t, err, "set them in SwitchConfig")
	other, _ := newStations(t, SwitchConfig{}, 0)
	assert.Panics(t, func() { sw.Counters(other.NewLink(0, 0)) })
	assert.ErrorIs(t, sw.NewLink(0, 0).NewPort(nil).Wait(t.Context(), nil), ErrTimeout)
	assert.ErrorIs(t, sw.Close(), ErrTimeout)
}

func TestClosingASwitchEndsAWait(t *testing.T) {
	sw, _ := newStations(t, SwitchConfig{}, 0)
	port, waited := sw.NewLink(0, 0).NewPort(net.HardwareAddr{2, 0, 0, 0, 0, 1}), make(chan error)
	go func() { waited <- port.Wait(t.Context(), nil) }()
	require.NoError(t, sw.Close())
	assert.ErrorIs(t, <-waited, ErrClosed)
}
