package coretest

import (
	"encoding/binary"
	"fmt"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/host"
	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/internal/rig"
	"github.com/sluice-rdma/sluice/internal/wire"
)

// A camera drives a sensor port, and remembers what it sent so that it can judge what arrives.
type camera struct {
	*rig.Sensor
	b       *bench
	port    int
	origin  uint64 // where the core's counts start
	noise   []byte
	sent    []rig.SensorFrame
	offsets []uint64
	total   uint64
}

func (b *bench) camera(port int, stallable bool) *camera {
	c := &camera{Sensor: b.pins.Sensors[port], b: b, port: port, noise: b.bytes(1 << 18)}
	c.origin = c.register("frames_in")
	c.SetStallable(stallable)
	b.run(time.Microsecond)
	return c
}

func (c *camera) register(name string) uint64 {
	return c.b.register(fmt.Sprintf("stream%d.%s", c.port, name))
}

func (c *camera) count(name string) int { return int(c.register(name) - c.origin) }

// frame returns size bytes, with a description, that no other frame is likely to have.
func (c *camera) frame(size int) rig.SensorFrame {
	random := c.b.rand
	at := random.IntN(len(c.noise) - size)
	f := rig.SensorFrame{
		Data: c.noise[at : at+size], Width: uint16(random.Uint32()), Height: uint16(random.Uint32()),
		Stride: random.Uint32(), Format: random.Uint32(),
	}
	binary.LittleEndian.PutUint64(f.Metadata[:], random.Uint64())
	binary.LittleEndian.PutUint64(f.Metadata[8:], random.Uint64())
	return f
}

func (c *camera) send(frames ...rig.SensorFrame) {
	for _, f := range frames {
		c.sent, c.offsets = append(c.sent, f), append(c.offsets, c.total)
		c.total += uint64(len(f.Data))
	}
	c.Queue(frames...)
}

func (c *camera) shoot(sizes ...int) {
	for _, size := range sizes {
		c.send(c.frame(size))
	}
}

// check requires that a delivery is the frame that it claims to be, and returns that frame's number.
func (c *camera) check(d delivery) int {
	t := c.b.t
	t.Helper()
	n := int(d.Sequence - c.origin)
	require.Less(t, n, len(c.sent))
	want := c.sent[n]
	require.Equal(t, c.origin+c.offsets[n], d.Offset, "offset of frame %d", n)
	if d.Flags&(wire.FlagTruncated|wire.FlagOverflow) == 0 {
		require.Len(t, d.data, len(want.Data), "frame %d", n)
		require.Equal(t, want.Error, d.Flags&wire.FlagSensorError != 0, "error flag of frame %d", n)
	}
	require.LessOrEqual(t, len(d.data), len(want.Data))
	require.True(t, string(want.Data[:len(d.data)]) == string(d.data), "bytes of frame %d", n)
	require.Equal(t,
		[]any{uint32(want.Width), uint32(want.Height), want.Stride, want.Format, want.Metadata},
		[]any{d.Width, d.Height, d.Stride, d.Format, d.Metadata}, "description of frame %d", n)
	require.LessOrEqual(t, d.FirstTime, d.LastTime)
	return n
}

// whole requires that d is frame n, and good.
func (c *camera) whole(n int, d delivery) {
	c.b.t.Helper()
	require.Equal(c.b.t, n, c.check(d))
	require.Zero(c.b.t, d.Flags, "flags of frame %d", n)
}

// account waits until every frame sent has met its fate, and returns the fates that any met.
func (c *camera) account() map[string]int {
	c.b.t.Helper()
	var fates map[string]int
	c.b.until("every frame is accounted for", 5*time.Millisecond, func() bool {
		fates = map[string]int{}
		sum := 0
		for _, name := range []string{
			"frames_delivered", "frames_truncated", "frames_overflowed", "frames_errored", "frames_lost",
			"dropped_no_host", "dropped_no_slot", "dropped_overflow",
		} {
			if n := c.count(name); n > 0 {
				fates[name] = n
				sum += n
			}
		}
		return sum >= len(c.sent) && c.count("bytes_in") >= int(c.total)
	})
	sum := 0
	for _, n := range fates {
		sum += n
	}
	require.Equal(c.b.t, []int{len(c.sent), len(c.sent), int(c.total)}, []int{sum, c.count("frames_in"), c.count("bytes_in")},
		"fates, frames in and bytes in: %v", fates)
	return fates
}

// A delivery is a frame record, and the bytes that came before it.
type delivery struct {
	wire.Record
	data []byte
}

func delivered(f host.Frame) delivery {
	return delivery{data: f.Bytes(), Record: wire.Record{
		Sequence: f.Sequence, Offset: f.Offset, FirstTime: f.FirstTime, LastTime: f.LastTime, Flags: uint16(f.Flags),
		Width: uint32(f.Width), Height: uint32(f.Height), Stride: uint32(f.Stride), Format: f.Format, Metadata: f.Metadata,
	}}
}

func (b *bench) next(stream *host.Stream) host.Frame {
	b.t.Helper()
	frame, err := stream.Next(b.t.Context())
	require.NoError(b.t, err)
	return frame
}

// A lender is a scripted host that holds the board to the stream protocol. It requires that every
// WRITE continues the oldest loan and stays inside it, which is stricter than any guard bytes.
type lender struct {
	*peer
	reply wire.Reply
	loans []wire.Loan
	data  []byte
	read  int // how far in taken
}

func (b *bench) lender(port int, mtu int) *lender {
	b.t.Helper()
	l := &lender{peer: b.newPeer(byte(1 + port))}
	l.open(port, mtu, wire.Request{Slots: 4})
	return l
}

func (l *lender) open(port, mtu int, request wire.Request) {
	t := l.b.t
	t.Helper()
	l.aimAtStream(port, request).req.MTU = roce.MTUFor(mtu)
	l.connect().awaitTaken(1)
	var err error
	l.reply, err = wire.ParseReply(l.rep.PrivateData[:])
	require.NoError(t, err)
	require.Equal(t, wire.AppendProbe(nil, int(l.reply.PayloadSize)), l.taken[0].Payload)
	l.loans, l.data, l.read = nil, nil, 1
}

// offer lends slots of these sizes, at addresses of any alignment.
func (l *lender) offer(sizes ...int) {
	random, first := l.b.rand, len(l.loans)
	for _, size := range sizes {
		l.loans = append(l.loans, wire.Loan{Slot: random.Uint32(), Address: random.Uint64() >> 1, RKey: random.Uint32(), Size: uint32(size)})
	}
	l.lend(l.loans[first:]...)
}

// poll returns the next delivery, if its record has come.
func (l *lender) poll() (delivery, bool) {
	t := l.b.t
	t.Helper()
	for l.read < len(l.taken) {
		p := l.taken[l.read]
		l.read++
		if p.Opcode == roce.WriteOnly && len(p.Payload) == 0 {
			continue // a check that we are alive
		}
		require.NotEmpty(t, l.loans, "a packet came with no slot lent")
		loan := l.loans[0]
		if p.Opcode == roce.WriteOnly {
			require.Equal(t, roce.RETH{Address: loan.Address + uint64(len(l.data)), RKey: loan.RKey, Length: uint32(len(p.Payload))}, p.RETH)
			require.Zero(t, len(l.data)%int(l.reply.PayloadSize), "a short packet was not the frame's last")
			l.data = append(l.data, p.Payload...)
			require.LessOrEqual(t, len(l.data), int(loan.Size), "a WRITE passed the end of its slot")
			continue
		}
		require.Equal(t, roce.SendOnly, p.Opcode)
		record, err := wire.ParseRecord(p.Payload)
		require.NoError(t, err)
		require.Equal(t, []uint32{loan.Slot, uint32(len(l.data))}, []uint32{record.Slot, record.Size})
		d := delivery{record, l.data}
		l.loans, l.data, l.taken, l.read = l.loans[1:], nil, l.taken[l.read:], 0
		l.forget()
		return d, true
	}
	return delivery{}, false
}

func (l *lender) await() (d delivery) {
	l.b.t.Helper()
	l.b.until("a frame record comes", 2*time.Millisecond, func() (ok bool) {
		d, ok = l.poll()
		return ok
	})
	return d
}
