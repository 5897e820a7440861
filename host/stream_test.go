package host_test

import (
	"context"
	"math/rand/v2"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/sluice-rdma/sluice/host"
	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/internal/wire"
)

func TestExactFramesUnderLoss(t *testing.T) {
	for seed := uint64(1); seed <= 30; seed++ {
		b := newBoard(t, seed)
		b.Loss = []float64{0, 0.05, 0.2}[seed%3]
		b.Duplicate, b.Reorder = b.Loss/4, b.Loss/4
		s := b.dial(host.Config{Slots: 8})
		random, batch := rand.New(rand.NewPCG(seed, 0)), make([]host.Frame, 3)
		var held []host.Frame
		for sequence := uint64(0); sequence < 100; {
			n, err := s.Receive(t.Context(), batch)
			require.NoError(t, err, "seed %d", seed)
			for _, f := range batch[:n] {
				require.Equal(t, sequence, f.Sequence)
				require.True(t, f.Good())
				held, sequence = append(held, f), sequence+1
			}
			random.Shuffle(len(held), func(i, j int) { held[i], held[j] = held[j], held[i] })
			for keep := random.IntN(8); len(held) > keep; held = held[1:] {
				require.Len(t, held[0].Bytes(), b.frameSize)
				require.NoError(t, verify(held[0]))
				held[0].Release()
			}
		}
		require.Zero(t, b.provider.Counters().RNRNAKsSent)
		require.Zero(t, s.Info().StalledPayloadSize, "loss is not a narrow path")
	}
}

func TestRecordBecomesFrame(t *testing.T) {
	b := newBoard(t, 1)
	b.sequence, b.frames = 1<<64-2, 2
	b.editRecord = func(r wire.Record) []byte {
		b.sequence += 3
		r.Offset, r.FirstTime, r.LastTime, r.TimeSource = 1, 2, 3, 1
		r.Width, r.Height, r.Stride, r.Format = 4, 5, 6, 7
		r.Flags |= 0x80
		b.sendMessage([]byte{99, 0, 4, 0}) // a type from a newer board
		longer := append(r.Append(nil), "tail"...)
		longer[2] += 4
		return longer
	}
	s := b.dial(host.Config{Slots: 4, SlotSize: 10_000})
	require.Zero(t, next(t, s).Dropped)
	f := next(t, s)
	require.EqualExportedValues(t, host.Frame{
		Sequence: 2, Dropped: 3, Offset: 1, FirstTime: 2, LastTime: 3, TimeSource: host.TimeUser,
		Width: 4, Height: 5, Stride: 6, Format: 7, Metadata: [16]byte{2}, Epoch: s.Info().Epoch, Flags: 0x181,
	}, f)
	require.False(t, f.Good())
	require.Equal(t, "truncated, 0x0080, test pattern", f.Flags.String())
	require.Equal(t, host.Stats{
		Frames: 2, Bytes: 20_000, Faulty: 2, Dropped: 3, Loans: 4, LoanSends: 1, EmptySends: s.Stats().EmptySends, Lent: 2, Held: 2,
	}, s.Stats())
}

func TestImpossibleRecordsEndTheStream(t *testing.T) {
	for name, spoil := range map[string]func(wire.Record) []byte{
		"no such slot":   func(r wire.Record) []byte { r.Slot = 1 << 31; return r.Append(nil) },
		"held slot":      func(r wire.Record) []byte { r.Slot--; return r.Append(nil) },
		"a later loan":   func(r wire.Record) []byte { r.Slot++; return r.Append(nil) },
		"too large":      func(r wire.Record) []byte { r.Size++; return r.Append(nil) },
		"same sequence":  func(r wire.Record) []byte { r.Sequence--; return r.Append(nil) },
		"cut short":      func(r wire.Record) []byte { return r.Append(nil)[:40] },
		"missing fields": func(wire.Record) []byte { return []byte{2, 0, 4, 0} },
	} {
		b := newBoard(t, 1)
		b.editRecord = func(r wire.Record) []byte {
			if r.Sequence == 1 {
				return spoil(r)
			}
			return r.Append(nil)
		}
		s := b.dial(host.Config{})
		next(t, s)
		require.ErrorIs(t, nextError(s), host.ErrProtocol, name)
		b.runSlow(time.Second)
		require.False(t, b.connected())
	}
}

func TestSecondReleaseGrantsNothing(t *testing.T) {
	b := newBoard(t, 1)
	s := b.dial(host.Config{Slots: 1})
	first := next(t, s)
	first.Release()
	first.Release()
	second := next(t, s)
	first.Release()
	host.Frame{}.Release()
	b.runSlow(10 * time.Second)
	require.Nil(t, first.Bytes())
	require.Len(t, second.Bytes(), b.frameSize)
	require.NoError(t, verify(second))
	require.EqualValues(t, 2, s.Stats().Loans)
}

func isMapped(memory []byte) bool { return unix.Msync(memory, unix.MS_ASYNC) == nil }

func TestCloseDuringNextWithFramesHeld(t *testing.T) {
	b := newBoard(t, 1)
	s := b.dial(host.Config{Slots: 2})
	first, second := next(t, s), next(t, s)
	memory := first.Bytes()

	blocked, results := make(chan struct{}), make(chan error)
	b.NewTimer(func() { close(blocked) }).Reset(b.Slow(time.Second)) // time passes only inside Next
	for range 3 {
		go func() { results <- nextError(s) }()
	}
	<-blocked
	require.NoError(t, s.Close())
	for range 3 {
		err := <-results
		require.ErrorIs(t, err, host.ErrClosed)
		require.ErrorIs(t, err, os.ErrClosed)
	}
	require.False(t, b.connected())

	first.Release()
	first.Release()
	require.True(t, isMapped(memory))
	require.NoError(t, verify(second))
	second.Release()
	require.False(t, isMapped(memory))
	require.EqualValues(t, 2, s.Stats().Loans)
}

func TestCloseEndsRemoteAccessFirst(t *testing.T) {
	b := newBoard(t, 1)
	b.frames = 0
	s := b.dial(host.Config{Slots: 2})
	b.runSlow(time.Second)
	b.frames = 1
	b.step() // the WRITEs are on their way
	require.NoError(t, s.Close())
	require.EqualValues(t, 4, b.provider.Counters().Dropped.UnknownQP)
}

func TestFramesBeforeADisconnectAreDelivered(t *testing.T) {
	b := newBoard(t, 1)
	b.frames = 5
	s := b.dial(host.Config{})
	first := next(t, s)
	b.runSlow(100 * time.Millisecond)
	require.NoError(t, b.qp.Close())
	first.Release()
	for range 4 {
		next(t, s).Release()
	}
	require.ErrorIs(t, nextError(s), host.ErrDisconnected)
	require.ErrorIs(t, nextError(s), host.ErrDisconnected)
}

func TestCancelledNextLeavesTheStreamWorking(t *testing.T) {
	b := newBoard(t, 1)
	b.frames = 0
	s := b.dial(host.Config{})
	ctx, cancel := context.WithCancel(t.Context())
	b.NewTimer(cancel).Reset(b.Slow(time.Minute))
	_, err := s.Next(ctx)
	require.Equal(t, context.Canceled, err)
	b.frames = 1
	next(t, s)
}

func TestLivenessOutsideNext(t *testing.T) {
	b := newBoard(t, 1)
	b.frames = 0
	s := b.dial(host.Config{})
	b.runSlow(time.Minute)
	require.InDelta(t, 60, s.Stats().EmptySends, 2)

	b.Loss = 1
	gaveUp := false
	b.dropIf(func(p *roce.Packet) bool {
		gaveUp = gaveUp || p.DestQP == roce.CMQP
		return false
	})
	b.runSlow(2900 * time.Millisecond)
	require.False(t, gaveUp)
	b.runSlow(1200 * time.Millisecond)
	require.True(t, gaveUp)
	require.ErrorIs(t, nextError(s), host.ErrTimeout)
}

func TestLostLoanIsFollowedByEmptySends(t *testing.T) {
	b := newBoard(t, 1)
	s := b.dial(host.Config{Slots: 1})
	f := next(t, s)
	b.Loss = 1
	f.Release()
	b.Loss = 0
	next(t, s)
	require.NotZero(t, s.Stats().EmptySends)
	require.EqualValues(t, 1, b.provider.Counters().NAKsReceived)
	require.Zero(t, b.provider.Counters().Timeouts)
}

func TestEmptySendsLeaveALongWaitToTheTransport(t *testing.T) {
	b := newBoard(t, 1)
	s := b.dial(host.Config{Slots: 1})
	f := next(t, s)
	b.Loss = 1
	f.Release()
	b.runSlow(700 * time.Millisecond)
	require.EqualValues(t, 6, s.Stats().EmptySends)
	b.runSlow(1500 * time.Millisecond)
	require.EqualValues(t, 6, s.Stats().EmptySends)
	b.Loss = 0
	next(t, s)
}

func TestLoansAreBatchedAndNoneIsForgotten(t *testing.T) {
	b := newBoard(t, 1)
	b.frames, b.frameSize = 40, 64
	s := b.dial(host.Config{Slots: maxLoans})
	b.runSlow(time.Second)
	batch := make([]host.Frame, 64)
	require.Equal(t, 40, must(s.Receive(t.Context(), batch)))
	before := s.Stats().LoanSends
	for _, f := range batch {
		f.Release()
	}
	b.runSlow(20 * time.Millisecond)
	require.Len(t, b.loans, maxLoans)
	require.EqualValues(t, 5, s.Stats().LoanSends-before)
}

func TestManyGoroutines(t *testing.T) {
	b := newBoard(t, 1)
	b.frames, b.frameSize = 2000, 100
	s := b.dial(host.Config{})
	var (
		workers  sync.WaitGroup
		received atomic.Int32
	)
	for range 4 {
		workers.Go(func() {
			for {
				f, err := s.Next(t.Context())
				if err != nil {
					assert.ErrorIs(t, err, host.ErrClosed)
					return
				}
				assert.NoError(t, verify(f))
				workers.Go(f.Release)
				f.Release()
				if received.Add(1) == 2000 {
					assert.NoError(t, s.Close())
				}
			}
		})
	}
	workers.Wait()
	require.EqualValues(t, 2000, received.Load())
	require.Zero(t, s.Stats().Held)
}

func receiver(t testing.TB) (receiveAndRelease func()) {
	b := newBoard(t, 1)
	b.frameSize = 64
	s := b.dial(host.Config{Slots: 64})
	return func() { must(s.Next(context.Background())).Release() }
}

func TestReceiveAndReleaseAllocateNothing(t *testing.T) {
	one := receiver(t)
	// AllocsPerRun rounds down, so a run is many frames.
	require.Zero(t, testing.AllocsPerRun(2, func() {
		for range 2000 {
			one()
		}
	}))
}

// BenchmarkReceiveRelease counts the work of the soft provider and the fake board too.
func BenchmarkReceiveRelease(b *testing.B) {
	one := receiver(b)
	b.ReportAllocs()
	for b.Loop() {
		one()
	}
}
