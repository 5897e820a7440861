package interop

import (
	"context"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/host"
	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/internal/guest"
)

// killReceiver starts a host in another process, and kills it once frames are flowing.
func killReceiver(t *testing.T) {
	output := filepath.Join(t.TempDir(), "frames")
	victim := exec.CommandContext(limited(t), "receive", boardIP, "1000000", output)
	victim.Stderr = t.Output()
	require.NoError(t, victim.Start())
	require.Eventually(t, func() bool {
		info, err := os.Stat(output)
		return err == nil && info.Size() > 0
	}, patience, 5*time.Millisecond)
	require.NoError(t, victim.Process.Kill())
	require.EqualError(t, victim.Wait(), "signal: killed")
}

func TestManyReconnects(t *testing.T) {
	const connections = 100 // a tenth of the 1000 that are asked of a board, to save time
	checkLeaks(t)
	board{FrameSize: 5000, Live: true}.start(t)
	psns, rkeys, epochs := map[uint32]bool{}, map[uint32]bool{}, map[uint32]bool{}
	for n := range connections / 2 {
		killReceiver(t)
		awaitRegister(t, "stream0.connected", 0)
		// Linux may free a dead process's regions before its QP, and then NAKs.
		errorsSoFar := register(t, "qp_errors")
		holdBack(t, nil)
		old := capturedWhere(t, func(p packet) bool { return p.REQ != nil })
		psns[old[len(old)-1].REQ.StartingPSN] = true

		s := dial(t, host.Config{Slots: 4})
		first := nextExact(t, s)
		packets := captured(t, nil)
		for _, p := range packets {
			if p.REQ != nil {
				psns[p.REQ.StartingPSN] = true
			} else if p.isPayload() {
				rkeys[p.RKey] = true
			}
		}
		require.NotZero(t, replayHeld(t, nil))
		for range 5 { // more than were on their way before the old packets
			require.Equal(t, first.Epoch, nextExact(t, s).Epoch)
		}
		epochs[first.Epoch] = true
		require.NoError(t, s.Close())
		awaitRegister(t, "stream0.connected", 0)
		require.EqualValues(t, 2*(n+1), register(t, "cm_connects"), "an old REQ must connect nothing")
		require.Equal(t, errorsSoFar, register(t, "qp_errors"))
		captured(t, nil)
	}
	// Linux draws PSNs and the low byte of an rkey at random, so one may repeat.
	assert.GreaterOrEqual(t, len(psns), connections-1)
	assert.GreaterOrEqual(t, len(rkeys), connections/2-1)
	assert.Len(t, epochs, connections/2)
	assert.NotZero(t, register(t, "stream0.dropped_no_host"), "the sensor ran all along")
	assert.EqualValues(t, 1, register(t, "link_up"))
}

// Soft-RoCE resends for only the first NAK of a gap, and each later one restarts its ACK timer.
func TestALoanIsLostAgainAndAgain(t *testing.T) {
	const losses = 3
	board{FrameSize: frameSize}.start(t)
	s := dial(t, host.Config{Slots: 1})
	held, err := s.Next(limited(t))
	require.NoError(t, err)
	loseLoans(t, losses)
	captured(t, nil)
	held.Release()
	nextExact(t, s)
	assert.Greater(t, len(capturedWhere(t, packet.isLoan)), losses)
}

// nextEpoch returns the first frame of a later connection than last's.
func nextEpoch(t *testing.T, s *host.Stream, last host.Frame) host.Frame {
	t.Helper()
	for range 2 * s.Info().Slots {
		if f := nextExact(t, s); f.Epoch != last.Epoch {
			return f
		}
	}
	require.FailNow(t, "the old connection goes on")
	return last
}

func TestBoardLosesPower(t *testing.T) {
	b := board{FrameSize: frameSize}

	t.Run("an idle host notices", func(t *testing.T) {
		const timeout = 2 * time.Second
		b.start(t)
		s := dial(t, host.Config{Slots: 1, Timeout: timeout})
		held, err := s.Next(limited(t))
		require.NoError(t, err)
		defer held.Release()
		cyclePower(t, b)
		start := time.Now()
		_, err = s.Next(limited(t))
		assert.ErrorIs(t, err, host.ErrTimeout)
		t.Logf("noticed after %v, with a timeout of %v", time.Since(start), timeout)
		assert.Less(t, time.Since(start), 2*timeout)
	})

	t.Run("the stream reconnects", func(t *testing.T) {
		checkLeaks(t)
		b.start(t)
		s := dial(t, host.Config{Slots: 2, Reconnect: true, Timeout: 2 * time.Second})
		last := receiveExact(t, s, 5)
		cyclePower(t, b)
		first := nextEpoch(t, s, last)
		assert.Zero(t, first.Sequence)
		assert.True(t, first.GapUnknown)
		receiveExact(t, s, 5)
		assert.EqualValues(t, 1, s.Stats().Reconnects)
	})

	// Linux still has the old connection. A board all but never offers the same QP again, so the link does.
	t.Run("a new host dials at once", func(t *testing.T) {
		b.start(t)
		repeatQPN(t, nil)
		old := dial(t, host.Config{Slots: 2})
		receiveExact(t, old, 2)
		cyclePower(t, b)
		start := time.Now()
		s := dial(t, host.Config{Slots: 2})
		t.Logf("connected after %v", time.Since(start))
		assert.NotEqual(t, old.Info().Epoch, s.Info().Epoch)
		assert.EqualValues(t, 1, staleRejects(t, nil))
		receiveExact(t, s, 3)
	})
}

func TestLinkDropsFor10Microseconds(t *testing.T) {
	board{FrameSize: frameSize}.start(t)
	s := dial(t, host.Config{Slots: 2})
	last := receiveExact(t, s, 3)
	blinkLink(t, 10*time.Microsecond)
	assert.Equal(t, last.Sequence+8, receiveExact(t, s, 8).Sequence)
	assert.NotZero(t, register(t, "tx_replays"))
	assert.Zero(t, register(t, "cm_disconnects"))
}

func gidIndex(t *testing.T) string {
	files, err := filepath.Glob("/sys/class/infiniband/" + guest.Device + "/ports/1/gids/?")
	require.NoError(t, err)
	for _, file := range files {
		if gid, _ := os.ReadFile(file); strings.HasSuffix(string(gid), ":ffff:c612:0001\n") {
			return filepath.Base(file)
		}
	}
	return "none"
}

// pullCable takes the link down, at the most until the test ends.
func pullCable(t *testing.T) {
	setLinkUp(t, false)
	t.Cleanup(func() {
		setLinkUp(t, true)
		require.Eventually(t, func() bool {
			state, _ := os.ReadFile("/sys/class/infiniband/" + guest.Device + "/ports/1/state")
			return strings.Contains(string(state), "ACTIVE")
		}, patience, 20*time.Millisecond)
	})
}

func TestLinkDropsFor10Seconds(t *testing.T) {
	checkLeaks(t)
	board{FrameSize: frameSize}.start(t)
	s := dial(t, host.Config{Slots: 2, Reconnect: true})
	last, oldIndex := receiveExact(t, s, 3), gidIndex(t)

	pullCable(t)
	outage, cancel := context.WithTimeout(t.Context(), 10*time.Second)
	defer cancel()
	for {
		f, err := s.Next(outage)
		if f.Release(); err != nil {
			require.ErrorIs(t, err, context.DeadlineExceeded)
			break
		}
	}
	setBoardMAC(t, net.HardwareAddr{2, 0, 0, 0, 0, 0x22})
	change(t, "ip address flush dev eth0; ip link set eth0 address 02:00:00:00:00:11; ip address add 192.0.2.1/32 dev eth0; "+
		"ip address add "+guest.Address+"/15 dev eth0",
		"ip address delete 192.0.2.1/32 dev eth0; ip link set eth0 address "+guest.MAC+"; ip neighbour flush dev eth0")
	setLinkUp(t, true)

	first := nextEpoch(t, s, last)
	assert.False(t, first.GapUnknown)
	receiveExact(t, s, 3)
	assert.NotEqual(t, oldIndex, gidIndex(t))
	assert.EqualValues(t, 1, s.Stats().Disconnects)
	assert.EqualValues(t, 1, register(t, "cm_disconnects"))
}

func TestPortGoesDown(t *testing.T) {
	checkLeaks(t)
	board{FrameSize: frameSize}.start(t)
	s := dial(t, host.Config{Slots: 1, Timeout: patience})
	held, err := s.Next(limited(t))
	require.NoError(t, err)
	defer held.Release()
	pullCable(t)
	_, err = s.Next(limited(t))
	assert.ErrorIs(t, err, verbs.ErrPortDown)
	assert.ErrorIs(t, openError(t, guestIP), verbs.ErrPortDown)
}
