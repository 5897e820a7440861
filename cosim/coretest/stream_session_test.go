package coretest

import (
	"encoding/binary"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/cosim"
	"github.com/sluice-rdma/sluice/host"
	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/host/verbs/soft"
	"github.com/sluice-rdma/sluice/internal/pattern"
	"github.com/sluice-rdma/sluice/internal/regs"
	"github.com/sluice-rdma/sluice/internal/rig"
	"github.com/sluice-rdma/sluice/internal/wire"
)

func message(kind, length uint16, body ...byte) []byte {
	return append(binary.LittleEndian.AppendUint16(binary.LittleEndian.AppendUint16(nil, kind), length), body...)
}

func TestUnknownMessagesAndTailsAreIgnored(t *testing.T) {
	each(t, designs, func(t *testing.T, b *bench) {
		c, l := b.camera(0, true), b.lender(0, 256)
		l.loans = []wire.Loan{{Slot: 1, Address: 1 << 40, RKey: 2, Size: 300}, {Slot: 3, Address: 99, RKey: 4, Size: 400}}
		// The second loan spans two packets.
		l.send(slices.Concat(
			message(77, 4),
			message(1, 32, l.loans[0].Append(nil)[4:]...), b.bytes(8),
			message(78, 212, b.bytes(208)...),
			l.loans[1].Append(nil),
		))
		l.send(nil)
		c.shoot(300, 400)
		c.whole(0, l.await())
		c.whole(1, l.await())
		assert.Zero(t, c.count("protocol_errors"))
	})
}

func TestAHostThatBreaksTheProtocolIsDropped(t *testing.T) {
	each(t, []design{unusual}, func(t *testing.T, b *bench) {
		c, l := b.camera(0, true), &lender{peer: b.newPeer(1)}
		loan := wire.Loan{Size: 100}.Append(nil)
		for n, bad := range [][]byte{
			loan[:20],
			loan[:4],
			append(slices.Clone(loan), 1),
			wire.Loan{Size: 0}.Append(nil),
			message(1, 20, loan[4:20]...),
			message(9, 0),
			message(9, 6, 0, 0, 0, 0),
			slices.Repeat(loan, 17),
		} {
			l.open(0, 1024, wire.Request{Slots: 16})
			l.send(bad)
			awaitCM[*roce.DREQ](l.peer)
			l.sendCM(l.drep())
			require.Equal(t, n+1, c.count("protocol_errors"), "message %d", n)
		}
		l.open(0, 1024, wire.Request{Slots: 16})
		l.offer(slices.Repeat([]int{100}, 16)...)
		c.shoot(100)
		c.whole(0, l.await())
	})
}

// The slow timers run 10,000 times as fast, so 4 s of silence take 400 µs.
func TestAnIdleHostIsProbedAndASilentOneDropped(t *testing.T) {
	each(t, []design{stream100}, func(t *testing.T, b *bench) {
		b.SetSpeedUp(10_000)
		c, l := b.camera(0, true), b.lender(0, 1024)
		b.run(600 * time.Microsecond)
		assert.Equal(t, 5, c.count("probes"))
		assert.EqualValues(t, 1, c.register("connected"))

		l.send(nil)
		l.autoACK = false
		fell := b.Now()
		awaitCM[*roce.DREQ](l.peer)
		assert.InDelta(t, 400*time.Microsecond, b.Now()-fell, float64(20*time.Microsecond))
		assert.Equal(t, 1, c.count("liveness_timeouts"))
		assert.Zero(t, c.register("connected"))
	})
}

func TestARivalReplacesADeadHostButNotALiveOne(t *testing.T) {
	each(t, []design{stream10}, func(t *testing.T, b *bench) {
		b.SetSpeedUp(4000)
		c := b.camera(0, true)
		owner, port := b.newHost(1, soft.Config{})
		rival, _ := b.newHost(2, soft.Config{})
		first := b.dial(host.Config{Provider: owner, SlotSize: 100})

		_, err := host.Dial(t.Context(), boardIP, host.Config{Provider: rival, BusyTimeout: 2 * time.Second})
		require.ErrorIs(t, err, host.ErrBusy)
		c.shoot(100)
		c.whole(0, delivered(b.next(first)))

		b.run(2 * roundTrip)
		port.Unplug()
		died := b.Now()
		second := b.dial(host.Config{Provider: rival, SlotSize: 100})
		assert.Less(t, b.Now()-died, 2*time.Second/4000, "a rival shortens the wait from 4 s to 1 s")
		c.shoot(100)
		c.whole(1, delivered(b.next(second)))
	})
}

func TestCloseEndsABlockedNextAndLeavesHeldFramesReadable(t *testing.T) {
	each(t, []design{stream10}, func(t *testing.T, b *bench) {
		c := b.camera(0, true)
		stream := b.dial(host.Config{Slots: 3, SlotSize: 1000})
		c.shoot(1000, 999, 998, 997, 996)
		held := []host.Frame{b.next(stream), b.next(stream), b.next(stream)}

		held[0].Release()
		held[0].Release()
		again := held[0]
		held[0] = b.next(stream)
		again.Release()
		b.run(soon)
		require.Equal(t, 4, c.count("frames_in"), "a second release lent a slot")

		blocked := make(chan error)
		before := b.Now()
		go func() {
			_, err := stream.Next(t.Context())
			blocked <- err
		}()
		require.Eventually(t, func() bool { return b.Now() > before }, time.Minute, time.Millisecond, "time passes only while Next waits")
		require.NoError(t, stream.Close())
		require.ErrorIs(t, <-blocked, host.ErrClosed)
		require.Zero(t, c.register("connected"))

		held[1].Release()
		b.run(soon)
		c.whole(3, delivered(held[0]))
		c.whole(2, delivered(held[2]))
		require.Equal(t, 4, c.count("frames_in"))
		held[0].Release()
		held[2].Release()
	})
}

func TestTheProbeDoesNotWaitForTheSensor(t *testing.T) {
	each(t, designs, func(t *testing.T, b *bench) {
		c := b.camera(0, false)
		stuck := c.frame(4096)
		stuck.NoLast = true
		c.Queue(stuck)
		b.run(soon)
		assert.Equal(t, 4096, b.dial(host.Config{}).Info().PayloadSize)
	})
}

func TestALoanThatPrecedesTheProbeGetsAWholeFrame(t *testing.T) {
	each(t, designs, func(t *testing.T, b *bench) {
		b.pins.SetStalls(rig.Stalls{})
		c, l := b.camera(0, false), &lender{peer: b.newPeer(1)}
		c.SetRate(0.9 * b.pins.LineRate)
		want := c.Repeat(60_000)
		l.aimAtStream(0, wire.Request{Slots: 1}).req.MTU = roce.MTU4096
		l.request()
		l.offer(60_000) // which counts as the RTU
		l.reply.PayloadSize, l.read = 4096, 1
		d := l.await()
		require.Zero(t, d.Flags)
		require.Equal(t, want, d.data)
	})
}

func TestTheNextHostDoesNotWaitForThePatternsFrameToEnd(t *testing.T) {
	each(t, designs, func(t *testing.T, b *bench) {
		require.NoError(t, b.pins.Write(regs.StreamPattern, 1))
		require.NoError(t, b.pins.Write(regs.StreamFrameBytes, 1<<30))
		l := b.lender(0, 1024)
		l.offer(1 << 30)
		l.awaitTaken(3)
		l.disconnect()
		require.NoError(t, b.pins.Write(regs.StreamFrameBytes, 100))
		b.run(soon)
		l.open(0, 1024, wire.Request{Slots: 1})
		l.offer(100)
		d := l.await()
		require.Len(t, d.data, 100)
		require.NoError(t, pattern.Verify(d.data, pattern.ID{Frame: 1}))
	})
}

func TestASourceThatRestartsForEachHostCanStall(t *testing.T) {
	each(t, designs, func(t *testing.T, b *bench) {
		provider, _ := b.newHost(1, soft.Config{})
		b.Board().Sensor(0).FeedEachHost(func() cosim.Source {
			n := byte(0)
			return func() (cosim.Frame, bool) { n++; return cosim.Frame{Data: []byte{n}}, true }
		})
		for range 3 {
			b.run(2 * roundTrip)
			stream := b.dial(host.Config{Provider: provider, Slots: 2, SlotSize: 1})
			assert.True(t, stream.Info().Stallable)
			assert.Equal(t, []byte{1}, b.next(stream).Bytes())
			require.NoError(t, stream.Close())
		}
	})
}
