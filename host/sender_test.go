package host_test

import (
	"context"
	"net/netip"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/host"
	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/host/verbs/soft"
	"github.com/sluice-rdma/sluice/internal/memlink"
	"github.com/sluice-rdma/sluice/internal/pattern"
	"github.com/sluice-rdma/sluice/internal/ring"
	"github.com/sluice-rdma/sluice/internal/wire"
)

// output is the far end of the output protocol, run by the hub's events. It reads one frame at a
// time, and expects the test pattern.
type output struct {
	*memlink.Hub
	t        testing.TB
	provider *soft.Provider // the host's

	stalled    bool
	editReturn func(count uint32) uint32

	listener verbs.Listener
	cq       verbs.CQ
	qp       verbs.QP
	memory   []byte // a frame, then the receives
	region   verbs.Region
	noWait   context.Context
	done     [1]verbs.Completion

	offers  ring.Queue[wire.Offer]
	reading bool
	last    wire.Offer
	played  uint32
}

const outputReceives = 64

func newOutput(t testing.TB) *output {
	o := &output{Hub: memlink.New(1), t: t, offers: ring.New[wire.Offer](64), memory: make([]byte, (1+outputReceives)*bufferSize)}
	ip := netip.MustParseAddr(boardAddr)
	o.provider = must(soft.New(o.NewPort(), soft.Config{IP: ip.Prev(), Seed: 1}))
	domain := must(must(soft.New(o.NewPort(), soft.Config{IP: ip, Seed: 1})).Open(t.Context(), ip))
	o.listener, o.region = must(domain.Listen(wire.BasePort+wire.OutputPorts)), must(domain.Register(o.memory, verbs.LocalWrite))
	o.cq = must(domain.NewCQ(512))
	o.qp = must(domain.NewQP(verbs.QPConfig{SendCQ: o.cq, ReceiveCQ: o.cq, SendDepth: 256, ReceiveDepth: outputReceives}))
	for i := range outputReceives {
		o.postReceive((1 + i) * bufferSize)
	}
	var cancel func()
	o.noWait, cancel = context.WithCancel(t.Context())
	cancel()
	o.AfterEvent = o.step
	return o
}

func (o *output) postReceive(offset int) {
	check(o.qp.PostReceive(verbs.ReceiveRequest{ID: uint64(offset), Local: verbs.Span{Region: o.region, Offset: offset, Length: bufferSize}}))
}

func (o *output) step() {
	if r, err := o.listener.Next(o.noWait); err == nil {
		reply := wire.Reply{Epoch: must(wire.Output.ParseRequest(r.PrivateData())).Epoch, PayloadSize: uint32(r.PathMTU()), MaxLoans: 64}
		check(r.Accept(o.qp, verbs.ConnConfig{PrivateData: wire.Output.AppendReply(nil, reply)}))
	}
	for o.qp.Err() == nil && must(o.cq.Poll(o.done[:])) == 1 {
		if c := o.done[0]; c.Op == verbs.OpRead {
			o.play()
		} else if c.Op == verbs.OpReceive {
			if kind, message, _, _ := wire.Split(o.memory[c.ID:][:c.Length]); kind == wire.TypeOffer {
				o.offers.Push(must(wire.ParseOffer(message)))
			}
			o.postReceive(int(c.ID))
		}
	}
	if o.qp.Err() == nil && !o.stalled && !o.reading && o.offers.Len() > 0 {
		o.reading, o.last = true, o.offers.Pop()
		check(o.qp.PostSend(verbs.SendRequest{
			Op: verbs.OpRead, Local: verbs.Span{Region: o.region, Length: int(o.last.Size)},
			Remote: verbs.Remote{Address: o.last.Address, RKey: o.last.RKey},
		}))
	}
}

func (o *output) play() {
	check(pattern.Verify(o.memory[:o.last.Size], pattern.FromMetadata(o.last.Metadata)))
	o.reading = false
	o.played++
	count := o.played
	if o.editReturn != nil {
		count = o.editReturn(count)
	}
	check(o.qp.PostSend(verbs.SendRequest{Op: verbs.OpSend, HasImmediate: true, Immediate: count}))
}

func (o *output) dial(config host.OutputConfig) *host.Sender {
	config.Provider = o.provider
	s, err := host.DialOutput(context.Background(), boardAddr, config)
	require.NoError(o.t, err)
	o.t.Cleanup(func() { require.NoError(o.t, s.Close()) })
	return s
}

// put sends frame n of the test pattern.
func put(s *host.Sender, n, size int) error {
	b, err := s.Get(context.Background())
	if err != nil {
		return err
	}
	id := pattern.ID{Frame: uint32(n)}
	pattern.Fill(b.Bytes()[:size], id)
	return s.Put(b, size, host.Description{Width: 1, Height: 2, Stride: 3, Format: 4, Metadata: id.Metadata()})
}

func TestASenderIsExactDespiteLoss(t *testing.T) {
	o := newOutput(t)
	s := o.dial(host.OutputConfig{Slots: 64, SlotSize: 10_001})
	o.Loss = 0.02
	for n := range 300 {
		require.NoError(t, put(s, n, 10_001))
	}
	require.NoError(t, s.Flush(t.Context()))
	o.Loss = 0
	assert.Equal(t, host.SenderStats{Frames: 300, Bytes: 300 * 10_001}, s.Stats())
	assert.Equal(t, wire.Offer{
		Size: 10_001, Address: o.last.Address, RKey: o.last.RKey, Width: 1, Height: 2, Stride: 3, Format: 4,
		Metadata: pattern.ID{Frame: 299}.Metadata(),
	}, o.last)
}

func TestFramesThatWerePutLeaveWithNoFurtherCall(t *testing.T) {
	o := newOutput(t)
	s := o.dial(host.OutputConfig{Slots: 64, SlotSize: 8})
	for n := range 64 {
		require.NoError(t, put(s, n, 8))
	}
	o.Run(o.Slow(time.Second))
	assert.EqualValues(t, 64, o.played)
}

func TestAContextEndsTheWaitButNotTheSender(t *testing.T) {
	o := newOutput(t)
	s := o.dial(host.OutputConfig{Slots: 1, SlotSize: 100})
	o.stalled = true
	require.NoError(t, put(s, 0, 100))
	for _, wait := range []func(context.Context) error{s.Flush, func(ctx context.Context) error { _, err := s.Get(ctx); return err }} {
		ctx, cancel := context.WithCancel(t.Context())
		o.NewTimer(cancel).Reset(o.Slow(10 * time.Second))
		require.ErrorIs(t, wait(ctx), context.Canceled)
	}
	assert.Equal(t, host.SenderStats{Pending: 1}, s.Stats())
	o.stalled = false
	require.NoError(t, s.Flush(t.Context()))
}

func TestPutRefusesWhatItCannotSend(t *testing.T) {
	s := newOutput(t).dial(host.OutputConfig{Slots: 1, SlotSize: 100})
	stale := must(s.Get(t.Context()))
	stale.Release()
	b := must(s.Get(t.Context()))
	stale.Release()
	foreign := must(newOutput(t).dial(host.OutputConfig{SlotSize: 100}).Get(t.Context()))
	defer foreign.Release()
	for n, err := range []error{
		s.Put(b, 0, host.Description{}), s.Put(b, 101, host.Description{}),
		s.Put(b, 1, host.Description{Width: 1 << 16}), s.Put(b, 1, host.Description{Height: -1}), s.Put(b, 1, host.Description{Stride: -1}),
		s.Put(stale, 1, host.Description{}), s.Put(host.Buffer{}, 1, host.Description{}), s.Put(foreign, 1, host.Description{}),
	} {
		assert.ErrorIs(t, err, host.ErrBuffer, n)
	}
	assert.Nil(t, stale.Bytes())
	assert.Len(t, b.Bytes(), 100)
	assert.Equal(t, host.SenderStats{Held: 1}, s.Stats())
	b.Release()
}

func TestDialOutputChecksItsConfiguration(t *testing.T) {
	for n, config := range []host.OutputConfig{
		{}, {SlotSize: -1}, {SlotSize: 1, Output: -1}, {SlotSize: 1, BasePort: 65500}, {SlotSize: 1, MaxPayload: 255},
		{SlotSize: 4097, Memory: host.CallerMemory(make([]byte, 4096))}, {SlotSize: 1, Memory: host.DMABuf(0, 0, 4096)},
	} {
		config.Provider = newOutput(t).provider
		_, err := host.DialOutput(t.Context(), boardAddr, config)
		assert.ErrorIs(t, err, host.ErrConfig, n)
	}
}

func TestABoardMayOnlyReadASendersMemory(t *testing.T) {
	o, memory := newOutput(t), make([]byte, 100)
	s := o.dial(host.OutputConfig{SlotSize: 100, Memory: host.CallerMemory(memory)})
	require.NoError(t, put(s, 1, 100))
	require.NoError(t, s.Flush(t.Context()))
	clear(o.memory[:100])
	check(o.qp.PostSend(verbs.SendRequest{
		Op: verbs.OpWrite, Local: verbs.Span{Region: o.region, Length: 100}, Remote: verbs.Remote{Address: o.last.Address, RKey: o.last.RKey},
	}))
	o.Run(4 * memlink.Delay)
	require.ErrorIs(t, o.qp.Err(), verbs.StatusRemoteAccess)
	require.NoError(t, pattern.Verify(memory, pattern.ID{Frame: 1}))
}

func TestASenderTellsWhyItEnded(t *testing.T) {
	for want, end := range map[error]func(*output){
		host.ErrDisconnected: func(o *output) { o.qp.Disconnect() },
		host.ErrTimeout: func(o *output) {
			o.Filter = func(frame []byte) bool { var p roce.Packet; return p.Parse(frame) != nil }
		},
	} {
		o := newOutput(t)
		s := o.dial(host.OutputConfig{SlotSize: 100})
		held := must(s.Get(t.Context()))
		end(o)
		o.Run(o.Slow(5 * time.Second)) // with no one waiting
		require.ErrorIs(t, s.Put(held, 1, host.Description{}), want)
		require.ErrorIs(t, put(s, 0, 1), want)
		require.ErrorIs(t, s.Flush(t.Context()), want)
		assert.Equal(t, host.SenderStats{Pending: 1}, s.Stats())
	}
}

func TestCloseEndsEveryWaitAndLeavesHeldBuffersUsable(t *testing.T) {
	o := newOutput(t)
	memory := host.CallerMemory(make([]byte, 8192))
	s := o.dial(host.OutputConfig{SlotSize: 100, Memory: memory})
	o.stalled = true
	held := must(s.Get(t.Context()))
	require.NoError(t, put(s, 0, 100))
	before := o.Now()
	var waiters sync.WaitGroup
	waiters.Go(func() { assert.ErrorIs(t, s.Flush(t.Context()), host.ErrClosed) })
	waiters.Go(func() { assert.ErrorIs(t, put(s, 1, 100), host.ErrClosed) })
	require.Eventually(t, func() bool { return o.Now() > before }, time.Minute, 10*time.Microsecond)
	require.NoError(t, s.Close())
	waiters.Wait()

	assert.Len(t, held.Bytes(), 100)
	config := host.OutputConfig{Provider: newOutput(t).provider, SlotSize: 100, Memory: memory}
	_, err := host.DialOutput(t.Context(), boardAddr, config)
	require.ErrorIs(t, err, host.ErrConfig, "the memory is still the first sender's")
	require.ErrorIs(t, s.Put(held, 1, host.Description{}), host.ErrClosed)
	newOutput(t).dial(config)
}

func TestManyGoroutinesShareASender(t *testing.T) {
	o := newOutput(t)
	s := o.dial(host.OutputConfig{Slots: 3, SlotSize: 64})
	var workers sync.WaitGroup
	for range 5 {
		workers.Go(func() {
			for n := range 100 {
				if assert.NoError(t, put(s, n, 64)); n%7 == 1 {
					assert.NoError(t, s.Flush(t.Context()))
				}
			}
		})
	}
	workers.Wait()
	assert.Equal(t, host.SenderStats{Frames: 500, Bytes: 500 * 64}, s.Stats())
}

func TestGetAndPutAllocateNothing(t *testing.T) {
	s := newOutput(t).dial(host.OutputConfig{SlotSize: 64})
	require.Zero(t, testing.AllocsPerRun(2, func() {
		for n := range 2000 {
			check(put(s, n, 64))
		}
	}))
}

// Whatever count a board returns, no more slots come free than were offered.
func FuzzReturnedSlots(f *testing.F) {
	for _, count := range []uint32{0, 1, 2, 4, 5, 1 << 31, 1<<32 - 1} {
		f.Add(count)
	}
	f.Fuzz(func(t *testing.T, second uint32) {
		o := newOutput(t)
		o.editReturn = func(count uint32) uint32 { return []uint32{1, second, 4, 4}[count-1] }
		s := o.dial(host.OutputConfig{Slots: 4, SlotSize: 8})
		for n := range 4 {
			require.NoError(t, put(s, n, 8))
		}
		if err := s.Flush(t.Context()); 1 <= second && second <= 4 {
			require.NoError(t, err)
			require.Equal(t, host.SenderStats{Frames: 4, Bytes: 32}, s.Stats())
		} else {
			require.ErrorIs(t, err, host.ErrProtocol)
			require.Equal(t, host.SenderStats{Frames: 1, Bytes: 8, Pending: 3}, s.Stats())
		}
	})
}
