package interop

import (
	"context"
	"fmt"
	"log/slog"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/host"
	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/host/verbs/nic"
	"github.com/sluice-rdma/sluice/internal/guest"
	"github.com/sluice-rdma/sluice/internal/wire"
)

const frameSize = 100_003

func TestFramesAreExact(t *testing.T) {
	for _, c := range []struct {
		name, preset   string
		jumbo, polling bool
	}{
		{name: "MTU 1500"},
		{name: "MTU 9000", jumbo: true},
		{name: "busy polling", jumbo: true, polling: true},
		{name: "stream10", preset: "stream10", jumbo: true},
	} {
		t.Run(c.name, func(t *testing.T) {
			checkLeaks(t)
			payload, config := 1024, host.Config{Slots: 4}
			if c.jumbo {
				useJumboFrames(t)
				payload = 4096
			}
			if c.polling {
				config.Provider = newNIC(t, nic.Config{BusyPoll: true})
			}
			board{Preset: c.preset, FrameSize: frameSize}.start(t)
			s := dial(t, config)
			receiveExact(t, s, 20)
			assert.Equal(t, "nic", s.Info().Provider)
			assert.Equal(t, guest.Device, s.Info().Device)
			assert.Equal(t, payload, s.Info().PayloadSize)
			for _, counter := range []string{"rx_rnr_naks", "rx_drop_icrc", "qp_errors"} {
				assert.Zero(t, register(t, counter), counter)
			}
		})
	}
}

func TestFramesAreExactOnAVLAN(t *testing.T) {
	change(t, "ip link add link eth0 name eth0.100 up type vlan id 100; ip address add 198.18.0.3/24 dev eth0.100", "ip link delete eth0.100")
	board{FrameSize: frameSize, VLAN: 100}.start(t)
	receiveExact(t, dial(t, host.Config{Slots: 4}), 10)
	assert.Empty(t, capturedWhere(t, func(p packet) bool { return p.VLAN != 100 }))
}

func TestFramesAreExactWithLoss(t *testing.T) {
	board{FrameSize: frameSize}.start(t)
	setLoss(t, 0.01)
	receiveExact(t, dial(t, host.Config{Slots: 4}), 30)
	assert.NotZero(t, register(t, "rx_naks"))
	assert.NotZero(t, register(t, "tx_replays"))
	assert.Zero(t, register(t, "qp_errors"))
}

func TestFourStreamsAtOnce(t *testing.T) {
	checkLeaks(t)
	useJumboFrames(t)
	startFpgactlSim(t, "--frame-size", fmt.Sprint(frameSize))
	var streams [4]*host.Stream
	for n := range streams {
		streams[n] = dial(t, host.Config{Stream: n, Slots: 4})
	}
	for round := range uint64(12) {
		for _, s := range streams {
			require.Equal(t, round, nextExact(t, s).Sequence)
		}
	}
}

func TestSwitchThatPassesOnly1500Bytes(t *testing.T) {
	checkLeaks(t)
	useJumboFrames(t)
	board{FrameSize: frameSize}.start(t)
	setSwitchMTU(t, 1500)
	var log strings.Builder
	s := dial(t, host.Config{Slots: 4, Logger: slog.New(slog.NewTextHandler(&log, nil))})
	receiveExact(t, s, 5)
	assert.Equal(t, 1024, s.Info().PayloadSize)
	assert.Equal(t, 2048, s.Info().StalledPayloadSize)
	assert.Contains(t, log.String(), " payload=1024")
	assert.Empty(t, capturedWhere(t, func(p packet) bool { return p.isPayload() && p.Payload > 1024 }), "only probes may be too large")
}

func TestSettingsReachTheWire(t *testing.T) {
	const tos = 26 << 2
	board{FrameSize: frameSize}.start(t)
	domain, _, qp := openQP(t, netip.MustParseAddr(boardIP))
	before, err := nic.Counters(domain.Device())
	require.NoError(t, err)
	_, err = qp.Connect(limited(t), netip.AddrPortFrom(netip.MustParseAddr(boardIP), wire.BasePort), verbs.ConnConfig{
		PrivateData:  wire.Request{Slots: 1}.Append(nil),
		TrafficClass: tos, ACKTimeout: 2 * time.Second, RNRDelay: 10 * time.Millisecond, Retries: 5, RNRRetries: 3,
	})
	require.NoError(t, err)
	awaitRegister(t, "error_status", uint64(verbs.StatusRNRRetryExceeded)) // the probe finds no receive

	packets := captured(t, nil)
	req := packets[0].REQ
	require.NotNil(t, req)
	assert.Equal(t, roce.TimeoutFor(2*time.Second), req.ACKTimeout)
	assert.EqualValues(t, []uint8{tos, 5, 3}, []uint8{req.TrafficClass, req.RetryCount, req.RNRRetryCount})
	naks := 0
	for _, p := range packets {
		if p.Opcode == roce.Acknowledge && p.Syndrome.IsRNR() {
			assert.Equal(t, 10240*time.Microsecond, p.Syndrome.RNRDelay())
			assert.EqualValues(t, tos, p.TrafficClass&^3)
			naks++
		}
	}
	assert.GreaterOrEqual(t, naks, 4)

	after, err := nic.Counters(domain.Device())
	require.NoError(t, err)
	assert.GreaterOrEqual(t, after["rcvd_pkts"], before["rcvd_pkts"]+4)
}

func TestDialExplainsItself(t *testing.T) {
	checkLeaks(t)
	board{FrameSize: frameSize}.start(t)
	try := func(addr string, config host.Config) error {
		_, err := host.Dial(limited(t), addr, config)
		return err
	}
	assert.ErrorIs(t, try("198.18.0.77", host.Config{Timeout: 300 * time.Millisecond}), host.ErrUnreachable)
	assert.ErrorIs(t, try(boardIP, host.Config{Stream: 9}), host.ErrNoStream)
	assert.ErrorIs(t, try(boardIP, host.Config{Slots: 4000}), host.ErrSlots)
	s := dial(t, host.Config{Slots: 2})
	assert.ErrorIs(t, try(boardIP, host.Config{BusyTimeout: -1}), host.ErrBusy)
	receiveExact(t, s, 3)

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := host.Dial(ctx, boardIP, host.Config{Stream: 1})
	assert.ErrorIs(t, err, context.Canceled)
}

// openQP returns a QP that has one CQ, in a domain that lasts as long as the test.
func openQP(t *testing.T, addr netip.Addr) (verbs.Domain, verbs.CQ, verbs.QP) {
	t.Helper()
	domain, err := newNIC(t, nic.Config{}).Open(t.Context(), addr)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, domain.Close()) })
	cq, err := domain.NewCQ(8)
	require.NoError(t, err)
	qp, err := domain.NewQP(verbs.QPConfig{SendCQ: cq, ReceiveCQ: cq, SendDepth: 4, ReceiveDepth: 4})
	require.NoError(t, err)
	return domain, cq, qp
}
