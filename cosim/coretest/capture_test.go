package coretest

import (
	"bufio"
	"bytes"
	"io"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/gopacket/gopacket/pcapgo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/cosim"
	"github.com/sluice-rdma/sluice/driver"
	"github.com/sluice-rdma/sluice/internal/capture"
	"github.com/sluice-rdma/sluice/internal/reach"
	"github.com/sluice-rdma/sluice/internal/rig"
)

// crossings are the frames at the board's MAC, less those of the control protocol.
type crossings struct{ frames []driver.Frame }

func (b *bench) recordCrossings() *crossings {
	c, next := new(crossings), b.pins.OnFrame
	b.pins.OnFrame = func(f rig.Frame) {
		if _, isControl := controlMessage(f.Data); !isControl {
			head := slices.Clone(f.Data[:min(len(f.Data), driver.SnapLength)])
			c.frames = append(c.frames, driver.Frame{Sent: !f.Received, Time: f.Time, Length: len(f.Data), Data: head})
		}
		next(f)
	}
	return c
}

func going(sent bool, frames []driver.Frame) []driver.Frame {
	return slices.DeleteFunc(slices.Clone(frames), func(f driver.Frame) bool { return f.Sent != sent })
}

// requireRings checks that got is the last 63 frames of want in each direction, and counts the rest.
func requireRings(t *testing.T, want []driver.Frame, got *driver.Capture) {
	t.Helper()
	require.True(t, slices.IsSortedFunc(got.Frames, func(a, b driver.Frame) int { return int(a.Time - b.Time) }))
	for _, sent := range []bool{false, true} {
		want, got := going(sent, want), going(sent, got.Frames)
		want = want[max(len(want)-63, 0):]
		require.Len(t, got, len(want))
		for i, f := range got {
			// The core's clock starts at the end of its reset, and its pipeline lies between the ring and the MAC.
			require.InDelta(t, want[i].Time, f.Time, float64(3*time.Microsecond))
			f.Time = want[i].Time
			require.Equal(t, want[i], f)
		}
	}
	require.EqualValues(t, len(want)-len(got.Frames), got.Missed)
}

func TestTheCaptureRingsHoldWhatCrossedTheLink(t *testing.T) {
	each(t, designs, func(t *testing.T, b *bench) {
		link, n := b.recordCrossings(), b.newNeighbour()
		board := b.openBoard(b.controlHost(1))
		for size := 76; size < 96; size++ { // around the snap length
			n.ask(n.ping(size, b.bytes(size)))
		}
		b.pins.Inject(b.bytes(9000), false)
		b.pins.Inject(n.arp(), true)
		b.pins.InjectRunt(b.bytes(17))
		b.run(2 * roundTrip)
		first, err := board.Capture(t.Context(), nil)
		require.NoError(t, err)
		requireRings(t, link.frames, first)

		link.frames = nil
		l := b.lender(0, 1024)
		l.offer(100_000)
		b.camera(0, true).shoot(90_001)
		l.await()
		l.disconnect()
		b.Link().SetFaults(cosim.FromBoard, cosim.Faults{Loss: 0.2})
		second, err := board.Capture(t.Context(), first)
		require.NoError(t, err)
		requireRings(t, link.frames, second)
		require.NotZero(t, second.Missed)
	})
}

func TestTheCaptureRingsRestartIfTheirReaderDies(t *testing.T) {
	each(t, []design{stream10}, func(t *testing.T, b *bench) {
		const count = 0x1400
		n := b.newNeighbour()
		require.Zero(t, b.word(count))
		b.run(250 * time.Microsecond) // of the 268 that they stand still at this speed-up
		n.ask(n.arp())
		b.run(20 * time.Microsecond)
		n.ask(n.arp())
		assert.EqualValues(t, 1, b.word(count))
	})
}

func TestALongCaptureHasOrCountsEveryFrame(t *testing.T) {
	each(t, []design{stream10}, func(t *testing.T, b *bench) {
		path, err := reach.Open(t.Context(), reach.Options{Board: netip.MustParseAddr(boardIP), Link: b.Link().NewPort(nil)})
		require.NoError(t, err)
		board, err := path.Dial(t.Context())
		require.NoError(t, err)
		const pings, size = 150, 242
		n := b.newNeighbour()
		for i := range pings {
			b.pins.InjectAt(b.Now()+soon+time.Duration(i)*3*time.Microsecond, n.ping(i, make([]byte, size-42)), false)
		}
		var file bytes.Buffer
		result, err := capture.Run(t.Context(), path, board, bufio.NewWriter(&file), capture.Options{SnapLength: 50, Duration: 7 * soon})
		require.NoError(t, err)
		assert.EqualValues(t, 2*pings, uint64(result.Frames)+result.Missed)
		assert.NotZero(t, result.Missed)
		assert.Greater(t, min(result.Sent, result.Received), 10)

		pcap, err := pcapgo.NewReader(&file)
		require.NoError(t, err)
		assert.EqualValues(t, 50, pcap.Snaplen())
		var last time.Time
		seen := map[string]bool{}
		for range result.Frames {
			data, info, err := pcap.ReadPacketData()
			require.NoError(t, err)
			require.Equal(t, []int{50, size}, []int{len(data), info.Length})
			require.False(t, info.Timestamp.Before(last) || seen[string(data)])
			last, seen[string(data)] = info.Timestamp, true
		}
		_, _, err = pcap.ReadPacketData()
		assert.Equal(t, io.EOF, err)

		for i := range 20 {
			b.pins.InjectAt(b.Now()+soon+time.Duration(i)*47*time.Microsecond, n.arp(), false)
		}
		result, err = capture.Run(t.Context(), path, board, bufio.NewWriter(io.Discard), capture.Options{SnapLength: 50, Count: 3})
		require.NoError(t, err)
		assert.Equal(t, 3, result.Frames)
	})
}
