package host_test

import (
	"context"
	"log/slog"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/host"
	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/host/verbs/soft"
	"github.com/sluice-rdma/sluice/internal/loopback"
	"github.com/sluice-rdma/sluice/internal/wire"
)

// firstAfter returns the first frame of the next connection.
func firstAfter(t *testing.T, s *host.Stream, epoch uint32) host.Frame {
	for {
		f := next(t, s)
		if f.Epoch != epoch {
			return f
		}
		f.Release()
	}
}

func TestReconnectKeepsSlotsAndHeldFrames(t *testing.T) {
	b := newBoard(t, 1)
	d := b.useDevice()
	s := b.dial(host.Config{Slots: 3, Reconnect: true})
	held, places := next(t, s), map[*byte]bool{}
	for range 20 {
		epoch := s.Info().Epoch
		b.qp.Disconnect()
		f := firstAfter(t, s, epoch)
		require.Equal(t, epoch+1, f.Epoch)
		require.Equal(t, f.Epoch, s.Info().Epoch)
		require.NotEqual(t, held.MemoryOffset(), f.MemoryOffset())
		places[&f.Bytes()[0]] = true
		f.Release()
	}
	require.LessOrEqual(t, len(places), 2)
	require.Len(t, held.Bytes(), b.frameSize)
	require.NoError(t, verify(held))
	require.Len(t, slices.Compact(slices.Sorted(slices.Values(d.rkeys))), 21)

	held.Release()
	b.runSlow(time.Second)
	stats := s.Stats()
	require.Equal(t, 3, stats.Lent+stats.Queued)
	require.Equal(t, [2]uint64{20, 20}, [2]uint64{stats.Disconnects, stats.Reconnects})
}

func TestGapAcrossAReconnect(t *testing.T) {
	const before = 100
	for name, c := range map[string]struct {
		sequence uint64
		boot     uint32
		serial   uint64
		unknown  bool
	}{
		"no loss":                 {sequence: before + 1},
		"loss":                    {sequence: before + 8},
		"reset":                   {sequence: 2, boot: 1, unknown: true},
		"reset, to the same boot": {sequence: before, unknown: true},
		"reset, and counted past": {sequence: before + 8, boot: 1, unknown: true},
		"another board":           {sequence: before + 8, serial: 1, unknown: true},
	} {
		b := newBoard(t, 1)
		b.sequence, b.frames = before, 1
		b.runSlow(time.Second)
		s := b.dial(host.Config{Reconnect: true})
		require.False(t, next(t, s).GapUnknown)

		b.qp.Disconnect()
		b.sequence, b.frames, b.editReply = c.sequence, 2, func(r *wire.Reply) { r.Serial, r.Boot = r.Serial+c.serial, c.boot }
		f, want := next(t, s), c.sequence-before-1
		if c.unknown {
			want = 0
		}
		require.Equal(t, c.unknown, f.GapUnknown, name)
		require.Equal(t, want, f.Dropped, name)
		require.False(t, next(t, s).GapUnknown)
		require.Equal(t, want, s.Stats().Dropped)
	}
}

func TestReconnectOutlastsAnOutageAndRepeatsWithItsSeed(t *testing.T) {
	run := func() time.Duration {
		b := newBoard(t, 3)
		var log strings.Builder
		s := b.dial(host.Config{Reconnect: true, Logger: slog.New(slog.NewTextHandler(&log, nil))})
		b.Loss = 1
		b.NewTimer(func() { b.Loss = 0.1 }).Reset(b.Slow(time.Minute))
		ctx, cancel := context.WithCancel(t.Context())
		b.NewTimer(cancel).Reset(b.Slow(30 * time.Second))
		_, err := s.Next(ctx)
		require.Equal(t, context.Canceled, err)
		require.Equal(t, b.Slow(30*time.Second), b.Now().Truncate(b.Slow(time.Second)))

		next(t, s)
		require.Less(t, b.Now(), b.Slow(62*time.Second))
		for _, event := range []string{"lost the connection", "cannot reconnect", "reconnected"} {
			require.Equal(t, 1, strings.Count(log.String(), event), log.String())
		}
		return b.Now()
	}
	require.Equal(t, run(), run())
}

func TestLastingErrorsEndAReconnectingStream(t *testing.T) {
	for want, spoil := range map[error]func(*board){
		verbs.ErrMemlock: func(b *board) { b.device.registerErr = &verbs.MemlockError{} },
		host.ErrSlots:    func(b *board) { b.maxLoans = 4 },
		host.ErrProtocol: func(b *board) { b.editRecord = func(wire.Record) []byte { return []byte{2, 0, 4, 0} } },
		host.ErrVersion: func(b *board) {
			b.refuseIf(always, verbs.ReasonConsumer, wire.Refusal{Cause: wire.CauseVersion, Limit: 2}.Append(nil))
		},
	} {
		b := newBoard(t, 1)
		b.useDevice()
		s := b.dial(host.Config{Reconnect: true})
		b.qp.Disconnect()
		spoil(b)
		require.ErrorIs(t, nextError(s), want)
		require.ErrorIs(t, nextError(s), want)
	}
}

func TestCloseDuringAReconnect(t *testing.T) {
	for _, after := range []time.Duration{4100 * time.Millisecond, 6 * time.Second, 8520 * time.Millisecond} {
		b := newBoard(t, 1)
		d := b.useDevice()
		s := b.dial(host.Config{Slots: 1, Reconnect: true})
		held := next(t, s)
		memory, reached := held.Bytes(), make(chan struct{})
		b.Loss = 1
		b.NewTimer(func() { close(reached) }).Reset(b.Slow(after))
		var waiters sync.WaitGroup
		for range 3 {
			waiters.Go(func() { assert.ErrorIs(t, nextError(s), host.ErrClosed) })
		}
		<-reached
		require.NoError(t, s.Close())
		waiters.Wait()
		require.Zero(t, d.domains)
		require.NoError(t, verify(held))
		held.Release()
		require.False(t, isMapped(memory))
	}
}

// slowProvider takes longer to connect than its caller waits.
type slowProvider struct{ verbs.Provider }

func (p slowProvider) Open(ctx context.Context, addr netip.Addr) (verbs.Domain, error) {
	time.Sleep(20 * time.Millisecond)
	return p.Provider.Open(ctx, addr)
}

func TestShortDeadlinesDoNotStarveAReconnect(t *testing.T) {
	b := udpBoard(t)
	s := must(host.Dial(t.Context(), b.Addr.String(), host.Config{
		Provider:  slowProvider{must(soft.NewUDP(soft.Config{IP: loopback.Addr()}))},
		Reconnect: true, Logger: slog.New(slog.DiscardHandler),
	}))
	defer func() { require.NoError(t, s.Close()) }()
	epoch := s.Info().Epoch
	b.Disconnect()
	require.Eventually(t, func() bool {
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		f, err := s.Next(ctx)
		defer f.Release()
		assert.True(t, err == nil || err == context.DeadlineExceeded, err)
		return err == nil && f.Epoch != epoch
	}, 30*time.Second, time.Millisecond)
}
