package coretest

import (
	"crypto/sha256"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/cosim"
	"github.com/sluice-rdma/sluice/host"
	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/host/verbs/soft"
)

// A transfer is a stream from a source that can stall, through a link that is tapped.
type transfer struct {
	*wiretap
	b        *bench
	stream   *host.Stream
	provider *soft.Provider
	frames   uint64
}

func (b *bench) newTransfer(mtu, slotSize int) *transfer {
	provider, _ := b.newHost(1, soft.Config{PathMTU: mtu})
	b.Board().Sensor(0).SetStallable(true)
	stream := b.dial(host.Config{Provider: provider, Slots: 16, SlotSize: slotSize})
	b.run(2 * roundTrip)
	return &transfer{wiretap: b.tapLink(), b: b, stream: stream, provider: provider}
}

// carry sends frames of these sizes, and checks that each arrives exactly and once.
func (x *transfer) carry(sizes ...int) {
	t := x.b.t
	t.Helper()
	x.passages = nil
	var frames []cosim.Frame
	for _, size := range sizes {
		frames = append(frames, cosim.Frame{Data: x.b.bytes(size)})
	}
	x.b.Board().Sensor(0).Queue(frames...)
	for _, want := range frames {
		got, err := x.stream.Next(t.Context())
		require.NoError(t, err)
		require.True(t, got.Good() && got.Dropped == 0, "%+v", got)
		require.True(t, slices.Equal(want.Data, got.Bytes()), "frame %d differs", got.Sequence)
		got.Release()
	}
	x.b.run(5 * roundTrip)
	x.frames += uint64(len(frames))
	require.Equal(t, x.frames, x.stream.Stats().Frames)
}

// nth picks the packets of a kind with these numbers, counted from 0.
func nth(kind func(passage) bool, numbers ...int) func(passage) bool {
	n := -1
	return func(p passage) bool {
		if !kind(p) {
			return false
		}
		n++
		return slices.Contains(numbers, n)
	}
}

// copies returns the passages of the nth packet that the board sent, replays too.
func (x *transfer) copies(n int) []passage {
	psn := psnAfter(x.those(passage.isData)[0].PSN, n)
	return x.those(func(p passage) bool { return p.isData() && p.PSN == psn })
}

// replays checks that each replay is identical to its original, and returns them.
func (x *transfer) replays() (replays []passage) {
	originals := map[uint32][]byte{}
	for _, p := range x.those(passage.isData) {
		if original, ok := originals[p.PSN]; ok {
			require.Equal(x.b.t, original, p.frame)
			replays = append(replays, p)
		}
		originals[p.PSN] = p.frame
	}
	return replays
}

func TestEachLostPacketIsReplayedFromItsNAK(t *testing.T) {
	each(t, designs, func(t *testing.T, b *bench) {
		sizes := []int{1, 1024, 1025, 3000, 255, 2048}
		x, delivered := b.newTransfer(1024, 4096), b.watch("stream0.frames_delivered")
		x.carry(sizes...)
		require.Empty(t, x.replays())
		packets := len(x.those(passage.isData))
		require.Equal(t, 10+len(sizes), packets)

		for position := range packets {
			x.lose = nth(passage.isData, position)
			x.carry(sizes...)
			lost, naks := x.copies(position), x.those(passage.isNAK)
			require.Len(t, lost, 2, "position %d", position)
			if position == packets-1 {
				require.Empty(t, naks, "nothing follows the last packet to show the gap")
				continue
			}
			require.Len(t, naks, 1)
			require.Equal(t, lost[0].PSN, naks[0].PSN)
			first := x.replays()[0]
			require.Equal(t, naks[0].PSN, first.PSN)
			require.Less(t, first.started-naks[0].at, roundTrip/2+2*time.Microsecond, "the NAK starts the replay, and no timer")
		}
		require.EqualValues(t, x.frames, delivered())
	})
}

func TestTimerRecoversALostPacketNAKAndReplay(t *testing.T) {
	each(t, designs, func(t *testing.T, b *bench) {
		x, timeouts := b.newTransfer(1024, 8192), b.watch("timeouts")
		data := nth(func(p passage) bool { return p.isData() && p.PSN == x.copies(0)[0].PSN }, 0, 1)
		x.lose = func(p passage) bool { return p.isNAK() || data(p) }
		x.carry(5000, 100)
		require.Len(t, x.those(passage.isNAK), 1)
		require.Len(t, x.copies(0), 3)
		require.NotEmpty(t, x.replays())
		require.Equal(t, 2, timeouts())
	})
}

func TestLostTailIsReplayedWithin16Microseconds(t *testing.T) {
	each(t, designs, func(t *testing.T, b *bench) {
		x := b.newTransfer(4096, 65536)
		for _, size := range []int{1, 4096, 65536, 5000} {
			record := (size + 4095) / 4096
			isLastACK := func(p passage) bool {
				sent := x.those(passage.isData)
				return !p.fromBoard && p.Opcode == roce.Acknowledge && len(sent) > record && p.PSN == sent[record].PSN
			}
			for i, lose := range []func(passage) bool{nth(passage.isData, record), nth(isLastACK, 0)} {
				name := []string{"packet", "ACK"}[i]
				x.lose = nil
				x.carry(size) // each loss makes the round trip seem an eighth longer, until it is measured again
				x.lose = lose
				x.carry(size)
				copies, replay := x.copies(record), x.replays()[0]
				require.Len(t, copies, 2, "%d bytes, lost %s", size, name)
				require.LessOrEqual(t, replay.started-copies[0].at, 16*time.Microsecond, "%d bytes, lost %s", size, name)
			}
		}
	})
}

func TestRandomFaultsLoseNothingAndRepeatWithTheSeed(t *testing.T) {
	t.Parallel()
	for _, d := range designs {
		t.Run(d.name, func(t *testing.T) {
			t.Parallel()
			run := func() []byte {
				traffic := sha256.New()
				b := start(t, d, func(c *cosim.Config) { c.Pcap = traffic })
				x := b.newTransfer(1024, 16384)
				faults := cosim.Faults{Loss: 0.01, Duplicate: 0.01, Reorder: 0.01}
				b.Link().SetFaults(cosim.ToBoard, faults)
				b.Link().SetFaults(cosim.FromBoard, faults)
				sizes := make([]int, 100)
				for i := range sizes {
					sizes[i] = 1 + b.rand.IntN(16384)
				}
				x.carry(sizes...)
				require.NotEmpty(t, x.replays())
				counters := x.provider.Counters()
				require.Zero(t, counters.RNRNAKsSent+counters.RNRNAKsReceived, "normal use meets no RNR NAK")
				return traffic.Sum(nil)
			}
			require.Equal(t, run(), run())
		})
	}
}
