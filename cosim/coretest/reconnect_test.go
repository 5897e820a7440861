package coretest

import (
	"bytes"
	"context"
	"log/slog"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/sluice-rdma/sluice/cosim"
	"github.com/sluice-rdma/sluice/host"
	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/host/verbs/soft"
	"github.com/sluice-rdma/sluice/internal/pattern"
	"github.com/sluice-rdma/sluice/internal/rig"
)

const (
	// The slow timers run this many times as fast, so a second of theirs takes 200 µs.
	reconnectSpeedUp = 5000
	slowSecond       = time.Second / reconnectSpeedUp
	filmFrame        = 3001
)

// A viewer watches a sensor that sends numbered frames for ever, and cannot stall.
type viewer struct {
	*bench
	*host.Stream
	provider *soft.Provider
	port     *tappedPort
	log      strings.Builder
	slots    verbs.Region // of the latest connection
}

func (b *bench) film(bitsPerSecond float64) {
	b.SetSpeedUp(reconnectSpeedUp)
	var id pattern.ID
	data := make([]byte, filmFrame)
	b.pins.Sensors[0].SetRate(bitsPerSecond)
	b.pins.Sensors[0].Feed(func() (rig.SensorFrame, bool) {
		id.Frame++
		pattern.Fill(data, id)
		return rig.SensorFrame{Data: data, Metadata: id.Metadata()}, true
	})
}

// view starts a host, with the same addresses each time.
func (b *bench) view(mtu int, config host.Config) *viewer {
	v := &viewer{bench: b, port: &tappedPort{Port: b.Link().NewPort(nil)}}
	var err error
	v.provider, err = soft.New(v.port, soft.Config{IP: netip.MustParseAddr("198.18.1.1"), Seed: b.rand.Uint64(), PathMTU: mtu})
	require.NoError(b.t, err)
	config.Provider, config.Logger = slotSpy{v.provider, v}, slog.New(slog.NewTextHandler(&v.log, nil))
	config.Slots, config.SlotSize = 4, filmFrame
	v.Stream = b.dial(config)
	return v
}

type slotSpy struct {
	verbs.Provider
	v *viewer
}

type slotSpyDomain struct {
	verbs.Domain
	v *viewer
}

func (s slotSpy) Open(ctx context.Context, addr netip.Addr) (verbs.Domain, error) {
	domain, err := s.Provider.Open(ctx, addr)
	return slotSpyDomain{domain, s.v}, err
}

func (d slotSpyDomain) Register(memory []byte, access verbs.Access) (verbs.Region, error) {
	region, err := d.Domain.Register(memory, access)
	if access&verbs.RemoteWrite != 0 {
		d.v.slots = region
	}
	return region, err
}

func filmNumber(f host.Frame) uint64 { return uint64(pattern.FromMetadata(f.Metadata).Frame) }

func (v *viewer) requireExact(f host.Frame) {
	v.t.Helper()
	require.True(v.t, f.Good(), "flags: %v", f.Flags)
	require.Len(v.t, f.Bytes(), filmFrame)
	require.NoError(v.t, pattern.Verify(f.Bytes(), pattern.FromMetadata(f.Metadata)))
}

// see returns the next frame, which is exact, and released.
func (v *viewer) see() host.Frame {
	v.t.Helper()
	f := v.next(v.Stream)
	v.requireExact(f)
	f.Release()
	return f
}

// seeGap returns the two frames around the next reconnect, given one before it.
func (v *viewer) seeGap(from host.Frame) (before, after host.Frame) {
	v.t.Helper()
	for after = from; after.Epoch == from.Epoch; {
		before, after = after, v.see()
	}
	return before, after
}

func (v *viewer) requireExactGap(before, after host.Frame) {
	v.t.Helper()
	require.False(v.t, after.GapUnknown)
	require.Equal(v.t, filmNumber(after)-filmNumber(before)-1, after.Dropped)
}

func (v *viewer) seeEnd() error {
	for {
		f, err := v.Next(v.t.Context())
		if err != nil {
			return err
		}
		v.requireExact(f)
		f.Release()
	}
}

func (v *viewer) after(d time.Duration, do func()) { v.port.NewTimer(do).Reset(d) }

// sniff shows each RoCE packet on the link to look, which may change its fate.
func (b *bench) sniff(look func(*roce.Packet, *cosim.Packet)) {
	b.Link().SetFilter(func(on *cosim.Packet) {
		if p := new(roce.Packet); p.Parse(on.Data) == nil {
			look(p, on)
		}
	})
}

func carried[M roce.Message](p *roce.Packet) (M, bool) {
	_, message, _ := p.CMMessage()
	m, ok := message.(M)
	return m, ok
}

func TestAFatalNAKEndsTheConnectionButNotTheBoard(t *testing.T) {
	each(t, []design{stream10}, func(t *testing.T, b *bench) {
		b.film(2e9)
		for _, c := range []struct {
			forged roce.Syndrome // 0: the host revokes its key
			status verbs.Status
		}{
			{0, verbs.StatusRemoteAccess},
			{roce.NAKInvalidRequest, verbs.StatusRemoteInvalidRequest},
			{roce.NAKAccess, verbs.StatusRemoteAccess},
			{roce.NAKOperation, verbs.StatusRemoteOperation},
		} {
			for _, reconnect := range []bool{false, true} {
				v := b.view(1024, host.Config{Reconnect: reconnect})
				first := v.see()
				var refused []uint32
				struck, replays := false, b.register("tx_replays")
				b.sniff(func(p *roce.Packet, on *cosim.Packet) {
					answer := on.Direction == cosim.ToBoard && p.Opcode == roce.Acknowledge
					switch {
					case !struck && c.forged == 0 && p.Opcode == roce.WriteOnly && p.RETH.Address%4096 == 2048:
						struck = true // in mid-frame
						require.NoError(t, v.slots.Close())
					case !struck && c.forged != 0 && answer:
						struck, p.AETH.Syndrome = true, c.forged
						on.Data = p.Append(nil)
					}
					if answer && !p.AETH.Syndrome.IsACK() {
						refused = append(refused, p.PSN)
					}
				})
				switch {
				case reconnect:
					v.requireExactGap(v.seeGap(first))
				case c.forged == 0:
					require.ErrorIs(t, v.seeEnd(), c.status)
				default:
					require.ErrorIs(t, v.seeEnd(), host.ErrDisconnected)
				}
				require.NoError(t, v.Close())
				v.port.Unplug()
				assert.EqualValues(t, c.status, b.register("error_status"))
				assert.Equal(t, []uint32{uint32(b.register("error_psn"))}, refused)
				assert.Equal(t, replays, b.register("tx_replays"))
			}
		}
		assert.EqualValues(t, 8, b.register("qp_errors"))
	})
}

// There are 100 connections, a tenth of the 1,000 to run on hardware. Half follow a killed host, and
// the others a revoked key, which the stream recovers from by itself. It runs alone, to count leaks.
func TestEveryConnectionStartsAfresh(t *testing.T) {
	const rounds = 50
	b := start(t, stream10, func(c *cosim.Config) { c.TimeLimit = time.Second })
	b.film(1e9)
	countFiles := func() int {
		files, err := os.ReadDir("/proc/self/fd")
		require.NoError(t, err)
		return len(files)
	}
	files, goroutines := countFiles(), goleak.IgnoreCurrent()

	var (
		psns, rkeys, epochs []uint32
		recent              []cosim.Packet
	)
	b.sniff(func(p *roce.Packet, on *cosim.Packet) {
		if p.DestQP != roce.CMQP {
			recent = append(recent[max(0, len(recent)-15):], cosim.Packet{Direction: on.Direction, Data: slices.Clone(on.Data)})
		} else if rep, ok := carried[*roce.REP](p); ok {
			psns = append(psns, rep.StartingPSN)
		}
	})
	// Each connection gets the last packets of the one before, in both directions.
	haunt := func(v *viewer, f host.Frame, ghosts []cosim.Packet) host.Frame {
		rkeys, epochs = append(rkeys, v.slots.Remote(0).RKey), append(epochs, f.Epoch)
		require.EqualValues(t, f.Epoch, b.register("stream0.epoch"))
		for _, ghost := range ghosts {
			if ghost.Direction == cosim.ToBoard {
				b.pins.Inject(ghost.Data, false)
			} else {
				v.after(0, func() { v.port.receive(ghost.Data) })
			}
		}
		for range 2 {
			next := v.see()
			require.Equal(t, []uint64{f.Sequence + 1, uint64(f.Epoch)}, []uint64{next.Sequence, uint64(next.Epoch)})
			f = next
		}
		return f
	}

	var ghosts []cosim.Packet
	for range rounds {
		v := b.view(1024, host.Config{Reconnect: true})
		last := haunt(v, v.see(), ghosts)

		ghosts = slices.Clone(recent)
		require.NoError(t, v.slots.Close())
		before, after := v.seeGap(last)
		v.requireExactGap(before, after)
		haunt(v, after, ghosts)
		require.NotZero(t, v.provider.Counters().Dropped.UnknownQP)

		ghosts = slices.Clone(recent)
		v.port.Unplug()
		require.NoError(t, v.Close())
	}
	for _, values := range [][]uint32{psns, rkeys, epochs} {
		require.Len(t, slices.Compact(slices.Sorted(slices.Values(values))), 2*rounds)
	}
	assert.EqualValues(t, rounds-1, b.register("stream0.liveness_timeouts"))
	assert.Zero(t, b.register("stream0.protocol_errors"))
	assert.EqualValues(t, 1, b.register("link_up"))
	assert.Equal(t, files, countFiles())
	goleak.VerifyNone(t, goroutines)
}

// A tappedPort lets a test hand frames to its host.
type tappedPort struct {
	*cosim.Port
	receive func([]byte)
}

func (p *tappedPort) Attach(receive func([]byte), fail func(error)) {
	p.receive = receive
	p.Port.Attach(receive, fail)
}

func TestTheHostOutlivesABoardsReset(t *testing.T) {
	each(t, []design{stream10}, func(t *testing.T, b *bench) {
		b.film(1e9)
		v := b.view(4096, host.Config{Reconnect: true})
		held := b.next(v.Stream)
		last := v.see()

		stale := 2
		b.sniff(func(p *roce.Packet, on *cosim.Packet) {
			if req, ok := carried[*roce.REQ](p); ok && stale > 0 {
				stale--
				id, _, _ := p.CMMessage()
				rej := p.Reverse().CMPacket(id, &roce.REJ{RemoteID: req.LocalID, Reason: uint16(verbs.ReasonStale)})
				on.Drop = true
				v.after(roundTrip, func() { v.port.receive(rej.Append(nil)) })
			}
		})
		require.NoError(t, b.Board().Reset())
		before, after := v.seeGap(last)
		assert.Zero(t, stale)
		assert.Greater(t, after.Sequence, before.Sequence, "only the board's boot number gives the reset away")
		assert.True(t, after.GapUnknown)
		assert.Zero(t, after.Dropped)
		assert.False(t, v.see().GapUnknown)
		v.requireExact(held)
	})
}

func TestAnIdleHostNoticesAResetWithinItsTimeout(t *testing.T) {
	each(t, []design{stream10}, func(t *testing.T, b *bench) {
		b.SetSpeedUp(reconnectSpeedUp)
		v := b.view(4096, host.Config{})
		b.run(slowSecond / 2)
		require.NoError(t, b.Board().Reset())
		reset := b.Now()
		require.ErrorIs(t, v.seeEnd(), host.ErrTimeout)
		assert.LessOrEqual(t, b.Now()-reset, 4*slowSecond)
	})
}

func TestAShortOutageIsReplayedAndALongOneReconnects(t *testing.T) {
	each(t, []design{stream10}, func(t *testing.T, b *bench) {
		b.pins.SetTimeValid(false)
		b.film(1e9)
		v := b.view(1024, host.Config{Reconnect: true})
		last := v.see()
		for point := range 12 { // all through a frame's 24 µs
			b.run(time.Duration(point) * 2 * time.Microsecond)
			b.Link().SetUp(false)
			v.after(10*time.Microsecond, func() { b.Link().SetUp(true) })
			for range 3 {
				last = v.see()
			}
		}
		assert.NotZero(t, b.register("tx_replays"))
		assert.Zero(t, v.Stats().Dropped+v.Stats().Disconnects)

		moved := b.Board().Identity()
		moved.MAC = net.HardwareAddr{2, 1, 2, 3, 4, 5}
		b.Link().SetUp(false)
		fell := b.Now()
		v.after(10*slowSecond, func() {
			require.NoError(t, b.Board().SetIdentity(moved))
			b.Link().SetUp(true)
		})
		before, after := v.seeGap(last)
		v.requireExactGap(before, after)
		assert.Less(t, b.Now()-fell, 11*slowSecond)
		assert.EqualValues(t, 1, v.Stats().Disconnects)
		assert.Equal(t, 1, strings.Count(v.log.String(), "lost the connection"))
	})
}

func TestReconnectingRepeatsWithItsSeed(t *testing.T) {
	t.Parallel()
	var pcaps [2]bytes.Buffer
	for i := range pcaps {
		b := start(t, stream10, func(c *cosim.Config) { c.Pcap = &pcaps[i] })
		b.film(1e9)
		v := b.view(1024, host.Config{Reconnect: true})
		b.Link().SetFaults(cosim.ToBoard, cosim.Faults{Loss: 0.1})
		for range 3 {
			last := v.see()
			require.NoError(t, v.slots.Close())
			v.requireExactGap(v.seeGap(last))
		}
		require.NoError(t, v.Close())
		require.NoError(t, b.Close())
	}
	require.True(t, bytes.Equal(pcaps[0].Bytes(), pcaps[1].Bytes()))
}

func TestANarrowSwitchIsFoundBeforeStreaming(t *testing.T) {
	each(t, []design{stream10}, func(t *testing.T, b *bench) {
		b.film(1e9)
		longest, lostWrites := 14+1500, 0
		b.sniff(func(p *roce.Packet, on *cosim.Packet) {
			if on.Drop = len(on.Data) > longest; on.Drop && p.Opcode == roce.WriteOnly {
				lostWrites++
			}
		})
		v := b.view(4096, host.Config{Reconnect: true})
		assert.Equal(t, []int{1024, 2048}, []int{v.Info().PayloadSize, v.Info().StalledPayloadSize})
		assert.Contains(t, v.log.String(), "dropped_payload=2048 payload=1024")
		last := v.see()
		assert.Zero(t, lostWrites)

		longest = 9000
		require.NoError(t, v.slots.Close())
		v.seeGap(last)
		assert.Equal(t, []int{4096, 0}, []int{v.Info().PayloadSize, v.Info().StalledPayloadSize}, "a reconnect tries the full size")
	})
}
