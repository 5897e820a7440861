package host_test

import (
	"context"
	"log/slog"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/host"
	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/internal/wire"
)

func always() bool { return true }

func TestInfo(t *testing.T) {
	b := newBoard(t, 1)
	s := b.dial(host.Config{MaxPayload: 1500})
	require.Equal(t, host.Info{
		Provider: "soft", Device: "soft", Memory: "host",
		Addr: netip.MustParseAddr(boardAddr), Serial: 77, Epoch: b.requests[0].Epoch,
		Streams: 1, Stallable: true, Pattern: true, FrameSize: 10_001, MaxSlots: maxLoans,
		Slots: 16, SlotSize: 10_001, PayloadSize: 1024,
	}, s.Info())
	require.NoError(t, s.Close())
	require.NotEqual(t, s.Info().Epoch, b.dial(host.Config{}).Info().Epoch)
}

func TestBadConfigSendsNothing(t *testing.T) {
	b := newBoard(t, 1)
	for _, config := range []host.Config{
		{Stream: -1}, {Stream: 65536}, {BasePort: 70000}, {Slots: -1}, {Slots: 1 << 20}, {SlotSize: -1},
		{MaxPayload: 255}, {Timeout: -1},
	} {
		_, err := b.tryDial(config)
		require.ErrorIs(t, err, host.ErrConfig)
	}
	for _, addr := range []string{"camera", "0.0.0.0", "224.0.0.1"} {
		_, err := host.Dial(t.Context(), addr, host.Config{Provider: b.provider})
		require.ErrorIs(t, err, host.ErrConfig)
	}
	require.Zero(t, b.provider.Counters().Sent)
}

func TestUnknownFrameSizeNeedsASlotSize(t *testing.T) {
	b := newBoard(t, 1)
	b.editReply = func(r *wire.Reply) { r.FrameSize = 0 }
	_, err := b.tryDial(host.Config{})
	require.ErrorIs(t, err, host.ErrConfig)
	require.False(t, b.connected())
	require.True(t, next(t, b.dial(host.Config{SlotSize: 20_000})).Good())
}

func TestRefusalsInWords(t *testing.T) {
	cause := func(c wire.Cause, limit uint32) []byte { return wire.Refusal{Cause: c, Limit: limit}.Append(nil) }
	for _, c := range []struct {
		reason verbs.Reason
		data   []byte
		want   error
		words  string
	}{
		{1, nil, host.ErrBusy, "close that host"},
		{10, nil, host.ErrBusy, "earlier connection"},
		{8, nil, host.ErrNoStream, "port 18600"},
		{9, nil, host.ErrRefused, "transport"},
		{26, nil, host.ErrPathMTU, "MTU"},
		{12, nil, host.ErrRefused, "allow-list"},
		{99, nil, host.ErrRefused, "REJ 99"},
		{28, nil, host.ErrRefused, "Sluice"},
		{28, cause(wire.CauseMagic, 0), host.ErrRefused, "Sluice"},
		{28, cause(wire.CauseVersion, 2), host.ErrVersion, "version 2"},
		{28, cause(wire.CauseSlots, 4), host.ErrSlots, "at most 4"},
		{28, cause(wire.CausePayloadCap, 512), host.ErrPathMTU, "at least 512"},
		{28, cause(wire.CauseShort, 32), host.ErrVersion, "32 bytes"},
		{28, cause(wire.CauseBusy, 0), host.ErrBusy, "close that host"},
		{28, cause(9, 0), host.ErrRefused, "cause 9"},
	} {
		b := newBoard(t, 1)
		b.refuseIf(always, c.reason, c.data)
		_, err := b.tryDial(host.Config{Slots: 8, BusyTimeout: -1})
		require.ErrorIs(t, err, c.want)
		require.ErrorIs(t, err, c.reason)
		require.ErrorContains(t, err, c.words)
		require.Less(t, b.Now(), b.Slow(50*time.Millisecond), "one attempt")
	}
}

func TestDefaultSlotsFitTheBoard(t *testing.T) {
	b := newBoard(t, 1)
	b.maxLoans = 4
	require.Equal(t, 4, b.dial(host.Config{}).Info().Slots)
}

func TestBusyAndStaleAreRetried(t *testing.T) {
	for _, reason := range []verbs.Reason{verbs.ReasonNoQP, verbs.ReasonStale} {
		b := newBoard(t, 1)
		b.refuseIf(func() bool { return b.Now() < b.Slow(14*time.Second) }, reason, nil)
		_, err := b.tryDial(host.Config{})
		require.ErrorIs(t, err, host.ErrBusy)
		require.InEpsilon(t, b.Slow(8*time.Second), b.Now(), 0.1)
		next(t, b.dial(host.Config{}))
	}
}

func TestDialObeysItsContext(t *testing.T) {
	b := newBoard(t, 1)
	b.refuseIf(always, verbs.ReasonNoQP, nil)
	ctx, cancel := context.WithCancel(t.Context())
	b.NewTimer(cancel).Reset(b.Slow(time.Second))
	_, err := host.Dial(ctx, boardAddr, host.Config{Provider: b.provider})
	require.ErrorIs(t, err, context.Canceled)
	require.Equal(t, b.Slow(time.Second), b.Now())
}

func TestStalledProbeLowersTheCap(t *testing.T) {
	b := newBoard(t, 1)
	b.frameSize = 1000
	b.dropIf(func(p *roce.Packet) bool { return len(p.Payload) > 1400 })
	var log strings.Builder
	s := b.dial(host.Config{Logger: slog.New(slog.NewTextHandler(&log, nil))})
	require.Equal(t, 1024, s.Info().PayloadSize)
	require.Equal(t, 2048, s.Info().StalledPayloadSize)
	require.Contains(t, log.String(), "dropped_payload=2048 payload=1024")
	next(t, s)
}

func TestDialTellsANarrowPathFromADeadOne(t *testing.T) {
	for want, match := range map[error]func(*roce.Packet) bool{
		host.ErrUnreachable: func(*roce.Packet) bool { return true },
		host.ErrTimeout:     func(p *roce.Packet) bool { return p.DestQP != roce.CMQP },
		host.ErrPathMTU:     func(p *roce.Packet) bool { return p.DestQP != roce.CMQP && len(p.Payload) > 100 },
	} {
		b := newBoard(t, 1)
		b.dropIf(match)
		_, err := b.tryDial(host.Config{})
		require.ErrorIs(t, err, want)
		require.False(t, b.connected())
	}
}

func TestImpossibleReplies(t *testing.T) {
	for i, edit := range []func(*wire.Reply){
		func(r *wire.Reply) { r.Epoch++ },
		func(r *wire.Reply) { r.Features = 1 },
		func(r *wire.Reply) { r.PayloadSize = 0 },
		func(r *wire.Reply) { r.PayloadSize = 8192 },
		func(r *wire.Reply) { r.PayloadSize = 1024 }, // unlike the probe
		func(r *wire.Reply) { r.MaxLoans = 1 },
	} {
		b := newBoard(t, 1)
		b.editReply = edit
		_, err := b.tryDial(host.Config{})
		require.ErrorIs(t, err, host.ErrProtocol, i)
		require.False(t, b.connected())
	}
}
