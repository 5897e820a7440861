package coretest

import (
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/cosim"
	"github.com/sluice-rdma/sluice/host"
	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/host/verbs/soft"
	"github.com/sluice-rdma/sluice/internal/regs"
	"github.com/sluice-rdma/sluice/internal/wire"
)

// A rawHost is a verbs program with one QP and one region, which knows none of our protocols.
type rawHost struct {
	b      *bench
	port   *cosim.Port
	cq     verbs.CQ
	qp     verbs.QP
	memory []byte
	region verbs.Region
	posted int // bytes of memory
}

func (b *bench) rawHost(n byte, size int, access verbs.Access) *rawHost {
	provider, port := b.newHost(n, soft.Config{PathMTU: 1024})
	r := &rawHost{b: b, port: port, memory: make([]byte, size)}
	domain, err := provider.Open(b.t.Context(), netip.MustParseAddr(boardIP))
	require.NoError(b.t, err)
	b.t.Cleanup(func() { _ = domain.Close() })
	r.region, err = domain.Register(r.memory, access)
	require.NoError(b.t, err)
	r.cq, err = domain.NewCQ(512)
	require.NoError(b.t, err)
	r.qp, err = domain.NewQP(verbs.QPConfig{SendCQ: r.cq, ReceiveCQ: r.cq, SendDepth: 1, ReceiveDepth: 256})
	require.NoError(b.t, err)
	return r
}

func (r *rawHost) connect(port uint16, config verbs.ConnConfig) ([]byte, error) {
	return r.qp.Connect(r.b.t.Context(), netip.AddrPortFrom(netip.MustParseAddr(boardIP), port), config)
}

func (r *rawHost) send(size int) {
	require.NoError(r.b.t, r.qp.PostSend(verbs.SendRequest{Op: verbs.OpSend, Local: verbs.Span{Region: r.region, Length: size}}))
}

func (r *rawHost) post(sizes ...int) {
	for _, size := range sizes {
		span := verbs.Span{Region: r.region, Offset: r.posted, Length: size}
		require.NoError(r.b.t, r.qp.PostReceive(verbs.ReceiveRequest{ID: uint64(r.posted), Local: span}))
		r.posted += size
	}
}

func (r *rawHost) completion() verbs.Completion {
	r.b.t.Helper()
	var done [1]verbs.Completion
	r.b.until("a completion comes", 2*time.Millisecond, func() bool { n, _ := r.cq.Poll(done[:]); return n == 1 })
	return done[0]
}

// frame requires that the next message is the start of the frame that its tag names, and all of that
// unless the tag says otherwise.
func (r *rawHost) frame(c *camera) (n int, faults uint8) {
	t := r.b.t
	t.Helper()
	done := r.completion()
	require.Equal(t, []any{verbs.StatusSuccess, verbs.OpReceive, true}, []any{done.Status, done.Op, done.HasImmediate})
	tag := wire.Tag(done.Immediate)
	want := c.sent[tag.Sequence()].Data
	if tag.Faults()&wire.FlagOverflow != 0 {
		want = want[:done.Length]
	}
	require.True(t, string(want) == string(r.memory[done.ID:][:done.Length]), "bytes of frame %d", tag.Sequence())
	return int(tag.Sequence()), tag.Faults()
}

func (r *rawHost) whole(c *camera, want int) {
	r.b.t.Helper()
	n, faults := r.frame(c)
	require.Equal(r.b.t, []int{want, 0}, []int{n, int(faults)})
}

// plainHost connects host n to stream 0, which it sets to plain SENDs.
func (b *bench) plainHost(n byte, config verbs.ConnConfig) *rawHost {
	b.t.Helper()
	b.set(regs.StreamPlain, 1)
	r := b.rawHost(n, 1<<20, verbs.LocalWrite)
	data, err := r.connect(wire.BasePort, config)
	require.NoError(b.t, err)
	reply, err := wire.ParseReply(data)
	require.NoError(b.t, err)
	require.Equal(b.t, []uint32{wire.ReplyPlain, 1024, 0}, []uint32{reply.Flags &^ wire.ReplyStallable, reply.PayloadSize, reply.Features})
	b.run(roundTrip)
	return r
}

func TestPlainSendsCarryOneExactFrameEach(t *testing.T) {
	each(t, full, func(t *testing.T, b *bench) {
		c, r := b.camera(0, true), b.plainHost(1, verbs.ConnConfig{PrivateData: b.bytes(verbs.MaxConnectData)})
		r.send(7) // which is no message of the stream protocol
		require.Equal(t, verbs.OpSend, r.completion().Op)
		b.Link().SetFaults(cosim.FromBoard, cosim.Faults{Loss: 0.02})
		b.Link().SetFilter(func(frame *cosim.Packet) {
			var p roce.Packet
			if p.Parse(frame.Data) == nil && p.Opcode == roce.SendLastImm {
				assert.NotEmpty(t, p.Payload, "a NIC may refuse an empty last packet")
			}
		})

		c.shoot(1, 2, 63, 64, 65, 1023, 1024, 1025, 2047, 2048, 2049, 16*1024, 17*1024+1, 100_003)
		for _, size := range []int{0, 1024, 2048} {
			f := c.frame(size)
			f.EmptyLast = true
			c.send(f)
		}
		whole, bad := len(c.sent), c.frame(3000)
		bad.Error = true
		c.send(bad)
		for _, f := range c.sent {
			r.post(len(f.Data))
		}
		for n := range whole {
			r.whole(c, n)
		}
		n, faults := r.frame(c)
		assert.Equal(t, []int{whole, wire.FlagSensorError}, []int{n, int(faults)})
		assert.Equal(t, map[string]int{"frames_delivered": whole, "frames_errored": 1}, c.account())
	})
}

func TestAPlainReceiverWithoutBuffersSeesEveryGap(t *testing.T) {
	each(t, narrowOnly, func(t *testing.T, b *bench) {
		const frames, size = 60, 5000
		c, r := b.camera(0, false), b.plainHost(1, verbs.ConnConfig{RNRDelay: 10 * time.Millisecond})
		c.SetRate(0.8 * b.pins.LineRate)
		c.shoot(slices.Repeat([]int{size}, frames)...)
		b.until("the sensor is done", time.Millisecond, func() bool { return c.count("sensor_frames") == frames })
		require.NotZero(t, b.register("rx_rnr_naks"))

		r.post(slices.Repeat([]int{size}, frames)...)
		b.run(4 * soon)
		c.shoot(size)
		seen := map[string]int{}
		for last := -1; last < frames; {
			n, faults := r.frame(c)
			require.Greater(t, n, last)
			seen["dropped_overflow"] += n - last - 1
			seen[map[uint8]string{0: "frames_delivered", wire.FlagOverflow: "frames_overflowed"}[faults]]++
			last = n
		}
		assert.NotZero(t, seen["dropped_overflow"])
		assert.Equal(t, seen, c.account())
	})
}

func TestAPlainReceiverThatFailsLosesOnlyCountedFrames(t *testing.T) {
	each(t, narrowOnly, func(t *testing.T, b *bench) {
		c := b.camera(0, true)
		r := b.plainHost(1, verbs.ConnConfig{})
		r.post(5000, 5000)
		c.shoot(5000, 200_000) // which is still coming in when the connection ends
		r.whole(c, 0)
		assert.Equal(t, verbs.StatusLocalLength, r.completion().Status)
		assert.Equal(t, map[string]int{"frames_delivered": 1, "frames_lost": 1}, c.account())

		b.plainHost(2, verbs.ConnConfig{RNRRetries: -1})
		c.shoot(3000)
		assert.Equal(t, map[string]int{"frames_delivered": 1, "frames_lost": 2}, c.account())
		assert.EqualValues(t, verbs.StatusRNRRetryExceeded, b.register("error_status"))

		r = b.plainHost(3, verbs.ConnConfig{})
		r.post(3000)
		c.shoot(3000)
		r.whole(c, 3)
	})
}

// The slow timers run 20,000 times as fast, so 4 s of silence take 200 µs.
func TestNoProbeComesInsideAPlainSend(t *testing.T) {
	each(t, narrowOnly, func(t *testing.T, b *bench) {
		b.SetSpeedUp(20_000)
		c, r := b.camera(0, true), b.plainHost(1, verbs.ConnConfig{})
		r.post(9000)
		c.sent, c.total = append(c.sent, c.frame(9000)), 9000
		head, tail := c.sent[0], c.sent[0]
		head.Data, head.NoLast, tail.Data = head.Data[:4096], true, tail.Data[4096:]
		c.Queue(head)
		b.run(3 * soon)
		c.Queue(tail)
		r.whole(c, 0)

		b.run(3 * soon)
		assert.NotZero(t, c.count("probes"))
		require.NoError(t, r.qp.Err())
		r.port.Unplug()
		b.until("the dead host is dropped", 3*soon, func() bool { return c.count("liveness_timeouts") == 1 })
	})
}

func TestPlainCountsFromTheNextConnection(t *testing.T) {
	each(t, []design{fullNarrow, stream10}, func(t *testing.T, b *bench) {
		provider, _ := b.newHost(1, soft.Config{})
		c, config := b.camera(0, true), host.Config{Provider: provider, SlotSize: 5000}
		stream := b.dial(config)
		b.set(regs.StreamPlain, 1)
		c.shoot(5000)
		c.whole(0, delivered(b.next(stream)))
		require.NoError(t, stream.Close())

		if b.pins.Memory != nil { // without VERBS the register does nothing
			_, err := host.Dial(t.Context(), boardIP, config)
			require.ErrorIs(t, err, host.ErrRefused)
			require.ErrorContains(t, err, "plain")
			b.set(regs.StreamPlain, 0)
		}
		stream = b.dial(config)
		c.shoot(5000)
		c.whole(1, delivered(b.next(stream)))
	})
}
