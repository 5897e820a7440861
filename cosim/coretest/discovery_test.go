package coretest

import (
	"net"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/cosim"
	"github.com/sluice-rdma/sluice/driver"
	"github.com/sluice-rdma/sluice/host"
)

func TestALostBoardIsFoundAndSetByItsSerial(t *testing.T) {
	each(t, presets, func(t *testing.T, b *bench) {
		ctx := t.Context()
		lost := driver.Network{Address: netip.MustParsePrefix("10.9.8.7/24"), Gateway: netip.MustParseAddr("10.9.8.1"), VLAN: 77}
		require.NoError(t, b.Board().SetIdentity(cosim.Identity{Address: lost.Address, Gateway: lost.Gateway, VLAN: 77, Serial: 1 << 40}))
		quick := func(vlan uint16) driver.Config {
			config := b.controlHost(1)
			config.Timeout, config.VLAN = 200*time.Millisecond, vlan
			return config
		}
		_, err := driver.Dial(ctx, "10.9.8.7", quick(0))
		require.ErrorIs(t, err, driver.ErrNoAnswer)
		for _, vlan := range []uint16{0, 5, 77} {
			found, err := driver.Discover(ctx, quick(vlan))
			require.NoError(t, err)
			require.Len(t, found, 1)
			f := found[0]
			assert.Equal(t, []any{uint64(1 << 40), lost, true, vlan != 77, false},
				[]any{f.Info.Serial, f.Network, f.WrongSubnet, f.WrongVLAN, f.DuplicateSerial})
		}
		for _, other := range []uint64{1<<40 + 1, 1 << 41} {
			_, err = driver.DialSerial(ctx, other, quick(0))
			require.ErrorIs(t, err, driver.ErrNoAnswer)
		}

		board, err := driver.DialSerial(ctx, 1<<40, quick(0))
		require.NoError(t, err)
		home := driver.Network{Address: netip.MustParsePrefix(boardIP + "/15")}
		b.loseWriteReplies(1)
		require.NoError(t, board.SetNetwork(ctx, home))
		now, err := b.openBoard(quick(0)).Network(ctx)
		require.NoError(t, err)
		assert.Equal(t, home, now)
		require.NoError(t, b.dial(host.Config{SlotSize: 4096}).Close())

		require.NoError(t, b.Board().Reset())
		now, err = board.Network(ctx)
		require.NoError(t, err)
		assert.Equal(t, lost, now)
	})
}

func TestAWriteThatMovesTheBoardStillGetsItsAnswer(t *testing.T) {
	each(t, []design{stream10}, func(t *testing.T, b *bench) {
		ctx, moved := t.Context(), driver.Network{Address: netip.MustParsePrefix("198.18.0.9/15")}
		board := b.openBoard(b.controlHost(1)) // with no serial number, so not by broadcast
		b.loseWriteReplies(1)
		require.NoError(t, board.SetNetwork(ctx, moved))
		now, err := board.Network(ctx)
		require.NoError(t, err)
		assert.Equal(t, moved, now)

		require.NoError(t, b.Board().SetIdentity(cosim.Identity{Serial: 7}))
		require.NoError(t, b.Board().Reset())
		moved.VLAN = 12
		require.NoError(t, b.openBoard(b.controlHost(1)).SetNetwork(ctx, moved))
		assert.Equal(t, []uint64{12, 1}, []uint64{b.register("vlan_id"), b.register("control_writes")})
	})
}

// twoBoards is a link that also leads to a second simulation, which runs whenever the first waits.
type twoBoards struct {
	driver.Link
	second driver.Link
}

func (l twoBoards) Attach(receive func([]byte), fail func(error)) {
	l.Link.Attach(receive, fail)
	l.second.Attach(receive, fail)
}

func (l twoBoards) Send(frame []byte) error {
	if err := l.second.Send(frame); err != nil {
		return err
	}
	return l.Link.Send(frame)
}

func TestDiscoveryNoticesDuplicates(t *testing.T) {
	t.Parallel()
	b, twin := start(t, stream10), start(t, stream10)
	twin.run(1234 * time.Nanosecond) // no two boards leave reset together
	b.Link().SetFaults(cosim.FromBoard, cosim.Faults{Duplicate: 1})
	both := func() driver.Config {
		config := b.controlHost(1)
		config.Link = &interrupted{twoBoards{config.Link, twin.controlHost(1).Link}, func() { twin.run(3 * roundTrip) }}
		config.Timeout = 300 * time.Millisecond
		return config
	}
	own := cosim.Identity{Serial: 1, MAC: net.HardwareAddr{2, 0, 0, 0, 0, 1}}
	require.NoError(t, b.Board().SetIdentity(own))
	elsewhere := netip.MustParsePrefix("198.18.0.3/15")
	for _, c := range []struct {
		twin cosim.Identity
		want []bool // address, MAC, serial
	}{
		{cosim.Identity{Serial: 2, Address: elsewhere}, []bool{false, false, false}},
		{cosim.Identity{Serial: 2}, []bool{true, false, false}},
		{cosim.Identity{Serial: 2, Address: elsewhere, MAC: own.MAC}, []bool{false, true, false}},
		{cosim.Identity{Serial: 1, Address: elsewhere}, []bool{false, false, true}},
		{own, []bool{true, true, true}},
	} {
		require.NoError(t, twin.Board().SetIdentity(c.twin))
		found, err := driver.Discover(t.Context(), both())
		require.NoError(t, err)
		require.Len(t, found, 2)
		for _, f := range found {
			assert.Equal(t, c.want, []bool{f.DuplicateAddress, f.DuplicateMAC, f.DuplicateSerial})
		}
	}
	_, err := driver.DialSerial(t.Context(), 1, both())
	assert.ErrorIs(t, err, driver.ErrAmbiguous)
}
