package cosim

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/gopacket/gopacket/pcapgo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/internal/netdev"
	"github.com/sluice-rdma/sluice/internal/rig"
)

// linkAsker is a host that asks for the board's MAC address. The answer repeats the question's number.
type linkAsker struct {
	port    *Port
	mac     net.HardwareAddr
	numbers []int
	times   []time.Duration
}

func newLinkAsker(s *Sim, id byte) *linkAsker {
	a := &linkAsker{mac: net.HardwareAddr{2, 0, 0, 0, 0, id}}
	a.port = s.Link().NewPort(a.mac)
	a.port.Attach(func(frame []byte) {
		a.numbers, a.times = append(a.numbers, int(binary.BigEndian.Uint16(frame[40:]))), append(a.times, s.Now())
	}, nil)
	return a
}

func (a *linkAsker) question(number int) []byte {
	return slices.Concat(bytes.Repeat([]byte{0xff}, 6), a.mac, []byte{8, 6, 0, 1, 8, 0, 6, 4, 0, 1},
		a.mac, []byte{198, 19, byte(number >> 8), byte(number)}, make([]byte, 6), []byte{198, 18, 0, 2})
}

// ask puts count questions, slowly enough for the board, and waits for the answers.
func (a *linkAsker) ask(t *testing.T, s *Sim, count int) {
	for number := range count {
		require.NoError(t, a.port.Send(a.question(number)))
		require.NoError(t, s.Run(time.Microsecond))
	}
	require.NoError(t, s.Run(100*time.Microsecond))
}

func startLink(t *testing.T, c Config) *Sim {
	c.Preset = "stream10"
	s, err := Start(t.Context(), c)
	require.NoError(t, err)
	t.Cleanup(func() { _ = s.Close() }) // the tests see a failure as it happens
	return s
}

func TestLinkAddsItsRoundTrip(t *testing.T) {
	var board time.Duration
	for _, roundTrip := range []time.Duration{0, 2, 5 * time.Microsecond, 80 * time.Microsecond} {
		s := startLink(t, Config{RoundTrip: roundTrip})
		a, began := newLinkAsker(s, 1), s.Now()
		a.ask(t, s, 1)
		require.Len(t, a.times, 1)
		if roundTrip == 0 {
			board = a.times[0] - began
		}
		assert.InDelta(t, board+roundTrip, a.times[0]-began, 14, "to within a cycle of each clock")
	}
}

func TestLinkChoosesPortsByAddress(t *testing.T) {
	s := startLink(t, Config{})
	a, b, seen := newLinkAsker(s, 1), newLinkAsker(s, 2), 0
	s.Link().NewPort(nil).Attach(func([]byte) { seen++ }, nil)
	a.ask(t, s, 2)
	b.ask(t, s, 1)
	b.port.Unplug()
	b.ask(t, s, 1)
	s.Link().SetUp(false)
	a.ask(t, s, 1)
	s.Link().SetUp(true)
	a.ask(t, s, 1)
	assert.Equal(t, []int{0, 1, 0}, a.numbers)
	assert.Equal(t, []int{0}, b.numbers)
	assert.Equal(t, 4, seen)
}

func TestLinkFilter(t *testing.T) {
	for direction, offset := range map[Direction]int{ToBoard: 31, FromBoard: 41} {
		s := startLink(t, Config{RoundTrip: 5 * time.Microsecond})
		s.Link().SetFilter(func(p *Packet) {
			if p.Direction != direction {
				return
			}
			switch number := &p.Data[offset]; *number {
			case 0:
				p.Drop = true
			case 1:
				p.Delay = 20 * time.Microsecond
			case 2:
				*number = 9
			case 3:
				p.Duplicates = 1
			}
		})
		a := newLinkAsker(s, 1)
		a.ask(t, s, 5)
		assert.Equal(t, []int{9, 3, 3, 4, 1}, a.numbers)
	}
}

func TestLinkFaultsRepeatWithTheSeed(t *testing.T) {
	const count = 400
	run := func(seed uint64, d Direction, f Faults) ([]int, []byte) {
		var pcap bytes.Buffer
		s := startLink(t, Config{Seed: seed, Pcap: &pcap})
		s.Link().SetFaults(d, f)
		a := newLinkAsker(s, 1)
		a.ask(t, s, count)
		require.NoError(t, s.Close())
		return a.numbers, pcap.Bytes()
	}
	for _, d := range []Direction{ToBoard, FromBoard} {
		lossy, pcap := run(1, d, Faults{Loss: 0.25})
		assert.InDelta(t, 0.75*count, len(lossy), 30)
		assert.IsIncreasing(t, lossy)
		_, again := run(1, d, Faults{Loss: 0.25})
		assert.Equal(t, pcap, again)
		other, _ := run(2, d, Faults{Loss: 0.25})
		assert.NotEqual(t, lossy, other)

		doubled, _ := run(1, d, Faults{Duplicate: 0.25})
		assert.InDelta(t, 1.25*count, len(doubled), 30)
		shuffled, _ := run(1, d, Faults{Reorder: 0.25})
		assert.Len(t, shuffled, count)
		assert.False(t, slices.IsSorted(shuffled))
	}
}

func TestLinkPcapHoldsTheBoardsPort(t *testing.T) {
	const roundTrip = 10 * time.Microsecond
	var pcap bytes.Buffer
	s := startLink(t, Config{RoundTrip: roundTrip, Pcap: &pcap})
	a, began := newLinkAsker(s, 1), s.Now()
	a.ask(t, s, 1)
	require.NoError(t, s.Close())

	r, err := pcapgo.NewReader(&pcap)
	require.NoError(t, err)
	question, info, err := r.ReadPacketData()
	require.NoError(t, err)
	assert.Equal(t, append(a.question(0), make([]byte, 18)...), question)
	assert.InDelta(t, began+roundTrip/2, info.Timestamp.UnixNano(), 60, "its 8 beats take 51 ns")
	answer, info, err := r.ReadPacketData()
	require.NoError(t, err)
	assert.EqualValues(t, a.mac, answer[:6])
	assert.EqualValues(t, a.times[0]-roundTrip/2, info.Timestamp.UnixNano())
	_, _, err = r.ReadPacketData()
	assert.ErrorIs(t, err, io.EOF)
}

func TestLinkAllocatesNothing(t *testing.T) {
	s := startLink(t, Config{RoundTrip: 5 * time.Microsecond})
	port, question := s.Link().NewPort(nil), new(linkAsker{mac: net.HardwareAddr{2, 0, 0, 0, 0, 1}}).question(0)
	ctx, wake := t.Context(), make(chan struct{}, 1)
	port.Attach(func([]byte) { wake <- struct{}{} }, nil)
	assert.Zero(t, testing.AllocsPerRun(50, func() {
		if err := errors.Join(port.Send(question), port.Wait(ctx, wake)); err != nil {
			t.Fatal(err)
		}
	}))
}

func TestLinkFailsWhenTheSimulatorDies(t *testing.T) {
	s := startLink(t, Config{})
	port := s.Link().NewPort(nil)
	var heard error
	port.Attach(func([]byte) {}, func(err error) { heard = err })
	require.NoError(t, syscall.Kill(rig.Of(s).PID(), syscall.SIGKILL))
	err := port.Wait(t.Context(), nil)
	require.ErrorContains(t, err, "the simulator died (signal: killed)")
	assert.Equal(t, err, heard)
	assert.Equal(t, err, port.Send(nil))
	assert.Equal(t, err, s.Close())
}

func TestLinkCloseEndsAWait(t *testing.T) {
	s := startLink(t, Config{})
	port, waited := s.Link().NewPort(nil), make(chan error)
	go func() { waited <- port.Wait(t.Context(), nil) }()
	require.NoError(t, s.Close())
	assert.ErrorIs(t, <-waited, ErrClosed)
	assert.ErrorIs(t, syscall.Kill(rig.Of(s).PID(), 0), syscall.ESRCH)
}

func TestLinkServesOnePeerAfterAnother(t *testing.T) {
	s := startLink(t, Config{})
	dir, err := os.MkdirTemp("", "") // t.TempDir can be too long for a socket
	require.NoError(t, err)
	defer func() { assert.NoError(t, os.RemoveAll(dir)) }()
	listener, err := net.Listen("unix", filepath.Join(dir, "s"))
	require.NoError(t, err)
	ctx, stop := context.WithCancel(t.Context())
	served := make(chan error, 1)
	go func() { served <- s.Serve(ctx, listener) }()

	a := &linkAsker{mac: net.HardwareAddr{2, 0, 0, 0, 0, 1}}
	for number, farewell := range []string{"", "\x00\x00\x00\x40cut short", "no framing at all", ""} {
		conn, err := net.Dial("unix", listener.Addr().String())
		require.NoError(t, err)
		require.NoError(t, conn.SetDeadline(time.Now().Add(time.Minute)))
		_, err = conn.Write(netdev.Append(netdev.Append(nil, nil), a.question(number)))
		require.NoError(t, err)
		answer, err := netdev.NewReader(conn).ReadFrame()
		require.NoError(t, err)
		assert.EqualValues(t, number, answer[41])
		_, err = conn.Write([]byte(farewell))
		require.NoError(t, errors.Join(err, conn.Close()))
	}
	stop()
	assert.NoError(t, <-served)
}

func TestLinkQueuesLittleForASlowPeer(t *testing.T) {
	c, frame := new(cable), make([]byte, 4096)
	c.queue(frame)
	assert.Empty(t, c.out, "there is no peer")
	c.plug(true)
	for range 2 * maxQueued / len(frame) {
		c.queue(frame)
	}
	assert.InDelta(t, maxQueued, len(c.out), 4100)
}
