package coretest

import (
	"context"
	"net"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/layers"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/cosim"
	"github.com/sluice-rdma/sluice/driver"
	"github.com/sluice-rdma/sluice/host"
	"github.com/sluice-rdma/sluice/host/verbs/soft"
	"github.com/sluice-rdma/sluice/internal/control"
	"github.com/sluice-rdma/sluice/internal/reach"
	"github.com/sluice-rdma/sluice/internal/regs"
	"github.com/sluice-rdma/sluice/internal/rig"
)

// Registers of the simulated user's logic.
const (
	userSum   = 0x8040 // adds what is written
	userDelay = 0x8044 // answers a write that many cycles late
)

var readOnly = design{name: "read-only", preset: "stream10", params: map[string]string{
	"CONTROL": "1", "CAPTURE": "0", "USER_REGISTERS": "0", "USER_QPS": "0",
}}

// controlHost plugs in a host at 198.18.1.n.
func (b *bench) controlHost(n byte) driver.Config {
	return driver.Config{
		Link:    b.Link().NewPort(net.HardwareAddr{2, 0, 198, 18, 1, n}),
		Address: netip.PrefixFrom(netip.AddrFrom4([4]byte{198, 18, 1, n}), 15),
	}
}

func (b *bench) openBoard(config driver.Config) *driver.Board {
	b.t.Helper()
	board, err := driver.Dial(b.t.Context(), boardIP, config)
	require.NoError(b.t, err)
	return board
}

func (b *bench) word(address uint16) uint32 {
	b.t.Helper()
	value, err := b.pins.Read(address)
	require.NoError(b.t, err)
	return value
}

// interrupted is a link on which something else happens whenever its user waits.
type interrupted struct {
	driver.Link
	meanwhile func()
}

func (l *interrupted) Wait(ctx context.Context, wake <-chan struct{}) error {
	if l.meanwhile != nil {
		l.meanwhile()
	}
	return l.Link.Wait(ctx, wake)
}

func controlMessage(frame []byte) (control.Message, bool) {
	if udp, ok := dissect(frame).Layer(layers.LayerTypeUDP).(*layers.UDP); ok {
		return control.Parse(udp.Payload)
	}
	return control.Message{}, false
}

// loseWriteReplies drops the next n replies to a write.
func (b *bench) loseWriteReplies(n int) {
	b.Link().SetFilter(func(p *cosim.Packet) {
		if m, _ := controlMessage(p.Data); m.Operation == control.Write|control.Reply && n > 0 {
			n, p.Drop = n-1, true
		}
	})
}

func TestTheDriverIsTheSameOverUDPAndAXI(t *testing.T) {
	each(t, designs, func(t *testing.T, b *bench) {
		ctx := t.Context()
		remote := b.openBoard(b.controlHost(1))
		local, err := driver.Open(ctx, b.Board())
		require.NoError(t, err)
		info := remote.Info()
		require.Equal(t, info, local.Info())
		assert.Equal(t, []any{b.Board().Identity().MAC, b.pins.ClockHz, b.pins.DataBits, b.Board().Streams(), 2, true, true},
			[]any{info.MAC, info.ClockHz, info.DataBits, info.Streams, info.Control, info.Capture, info.UserRegisters})

		for _, pair := range [][2]*driver.Board{{remote, local}, {local, remote}} {
			value := b.rand.Uint32()
			require.NoError(t, pair[0].Set(ctx, "SCRATCH", uint64(value)))
			require.NoError(t, pair[0].WriteUser(ctx, 0x3c, ^value))
			all, err := pair[1].Registers(ctx)
			require.NoError(t, err)
			assert.Len(t, all, len(regs.All(info.Streams)))
			assert.EqualValues(t, value, all["scratch"])
			assert.EqualValues(t, 0x0200c6120002, all["mac_address"])
			user, err := pair[1].ReadUser(ctx, 0x3c)
			require.NoError(t, err)
			assert.Equal(t, ^value, user)
		}
	})
}

func TestControlWritesHappenOnceOnABadLink(t *testing.T) {
	each(t, []design{stream10}, func(t *testing.T, b *bench) {
		first, second := b.controlHost(1), b.controlHost(2)
		link := &interrupted{Link: first.Link}
		first.Link = link
		boards := []*driver.Board{b.openBoard(first), b.openBoard(second)}

		statuses, copies := map[uint8]int{}, 0
		b.Link().SetFilter(func(p *cosim.Packet) {
			if m, _ := controlMessage(p.Data); m.Operation == control.Write|control.Reply {
				statuses[m.Status]++
			} else if m.Operation == control.Write {
				copies++
			}
		})
		faults := cosim.Faults{Loss: 0.2, Duplicate: 0.2, Reorder: 0.2, ReorderDelay: 150 * time.Microsecond}
		b.Link().SetFaults(cosim.ToBoard, faults)
		b.Link().SetFaults(cosim.FromBoard, faults)

		var sum uint32
		writes := 0
		add := func(board *driver.Board) {
			batch := make([]driver.Write, 1+b.rand.IntN(3))
			for i := range batch {
				batch[i] = driver.Write{Address: userSum, Value: b.rand.Uint32()}
				sum += batch[i].Value
			}
			writes++
			require.NoError(t, board.Write(t.Context(), batch...))
		}
		link.meanwhile = func() {
			if b.rand.IntN(4) == 0 {
				add(boards[1])
			}
		}
		for writes < 80 {
			add(boards[0])
			require.Equal(t, sum, b.word(userSum))
		}
		b.run(faults.ReorderDelay)
		assert.Equal(t, sum, b.word(userSum), "a late copy was applied")
		assert.EqualValues(t, writes, b.register("control_writes"))
		assert.Greater(t, statuses[control.Done], writes, "no copy was answered from memory")
		assert.NotZero(t, statuses[control.Conflict])
		t.Logf("%d writes in %d copies; replies by status: %v", writes, copies, statuses)
	})
}

func TestAWriteThatTheBoardHasForgottenIsUncertainAndNotRepeated(t *testing.T) {
	each(t, []design{stream10}, func(t *testing.T, b *bench) {
		config, rival := b.controlHost(1), b.openBoard(b.controlHost(2))
		link := &interrupted{Link: config.Link}
		config.Link = link
		board := b.openBoard(config)
		for extra, want := range []error{nil, driver.ErrUncertain} {
			before := b.word(userSum)
			b.loseWriteReplies(1)
			link.meanwhile = func() {
				if b.run(2 * roundTrip); b.word(userSum) == before {
					return
				}
				link.meanwhile = nil
				for range 15 + extra { // the board remembers 16
					require.NoError(t, rival.Set(t.Context(), "scratch", 1))
				}
			}
			assert.ErrorIs(t, board.Write(t.Context(), driver.Write{Address: userSum, Value: 1}), want)
			assert.Equal(t, before+1, b.word(userSum))
		}

		b.loseWriteReplies(1000)
		err := board.Write(t.Context(), driver.Write{Address: userSum, Value: 1})
		assert.ErrorIs(t, err, driver.ErrUncertain)
		assert.ErrorIs(t, err, driver.ErrNoAnswer)
		assert.EqualValues(t, 3, b.word(userSum))
	})
}

func TestLongBatchesStopAtTheAccessThatFails(t *testing.T) {
	each(t, []design{stream100}, func(t *testing.T, b *bench) {
		ctx, board := t.Context(), b.openBoard(b.controlHost(1))
		writes := slices.Repeat([]driver.Write{{Address: userSum, Value: 1}}, 300)
		require.NoError(t, board.Write(ctx, writes...))
		writes[200].Address = regs.Magic
		b.loseWriteReplies(3)
		assert.Equal(t, &driver.AccessError{Address: regs.Magic, Write: true, Index: 200}, board.Write(ctx, writes...))

		addresses := slices.Repeat([]uint16{userSum}, 600)
		words, err := board.Read(ctx, addresses...)
		require.NoError(t, err)
		assert.Equal(t, slices.Repeat([]uint32{500}, 600), words)
		addresses[513] = 0x1ffc
		_, err = board.Read(ctx, addresses...)
		assert.Equal(t, &driver.AccessError{Address: 0x1ffc, Index: 513}, err)
	})
}

func TestTheUsersWindowReportsErrorsAndTimesOut(t *testing.T) {
	each(t, []design{stream10}, func(t *testing.T, b *bench) {
		ctx := t.Context()
		local, err := driver.Open(ctx, b.Board())
		require.NoError(t, err)
		for _, board := range []*driver.Board{b.openBoard(b.controlHost(1)), local} {
			failed := new(*driver.AccessError)
			_, err := board.ReadUser(ctx, 0x48)
			assert.ErrorAs(t, err, failed)
			assert.ErrorAs(t, board.WriteUser(ctx, 0x7ffc, 0), failed)
			assert.ErrorIs(t, board.WriteUser(ctx, 0x8000, 0), driver.ErrInvalid)

			assert.NoError(t, board.Write(ctx, driver.Write{Address: userDelay, Value: 4000}))
			assert.ErrorAs(t, board.Write(ctx, driver.Write{Address: userDelay, Value: 20000}), failed)
			_, err = board.ReadUser(ctx, 0)
			assert.ErrorAs(t, err, failed, "the slave has yet to answer")
			assert.NoError(t, board.Set(ctx, "scratch", 1), "the core's own registers still work")
			b.run(b.pins.Duration(20000))
			_, err = board.ReadUser(ctx, 0)
			assert.NoError(t, err)
		}
	})
}

func TestRegistersAnswerWhileAFrameIsStuckAndTheBufferIsFull(t *testing.T) {
	each(t, designs, func(t *testing.T, b *bench) {
		board, l := b.openBoard(b.controlHost(1)), b.lender(0, 4096)
		l.autoACK = false
		l.offer(1 << 24)
		b.camera(0, true).Repeat(1 << 20)
		b.awaitStall("buffer")
		b.newPeer(9).aimAtQP(0).connect()
		b.pins.Native.Post(rig.Request{Length: 5000, Payload: b.bytes(1536)}) // the rest never comes

		counters, err := board.Counters(t.Context())
		require.NoError(t, err)
		assert.Equal(t, b.register("stream0.bytes_in"), counters["stream0.bytes_in"])
		stall, err := board.Get(t.Context(), "stream0.stall")
		require.NoError(t, err)
		assert.EqualValues(t, 5, stall)
	})
}

func TestAnOwnedStreamIsWrittenOnlyByItsHostOrByTakingOver(t *testing.T) {
	each(t, []design{unusual}, func(t *testing.T, b *bench) {
		ctx := t.Context()
		path, err := reach.Open(ctx, reach.Options{Board: netip.MustParseAddr(boardIP), Link: b.Link().NewPort(nil)})
		require.NoError(t, err)
		provider, err := path.Soft(soft.Config{Seed: 1})
		require.NoError(t, err)
		stream := b.dial(host.Config{Provider: provider, Stream: 1, SlotSize: 4096})
		owner, err := path.Dial(ctx)
		require.NoError(t, err)
		forceful := b.controlHost(3)
		forceful.TakeOver = true
		other, taker := b.openBoard(b.controlHost(2)), b.openBoard(forceful)

		address, err := other.Get(ctx, "stream1.owner")
		require.NoError(t, err)
		assert.Equal(t, path.Host.Addr(), regs.Addr(address))
		for _, name := range []string{"scratch", "stream1.pattern_width"} {
			require.NoError(t, owner.Set(ctx, name, 1))
			assert.ErrorIs(t, other.Set(ctx, name, 2), driver.ErrOwned)
			assert.EqualValues(t, 1, b.register(name))
			require.NoError(t, taker.Set(ctx, name, 3))
			assert.EqualValues(t, 3, b.register(name))
		}
		free := driver.Write{Address: regs.Stream(2, regs.StreamPatternWidth), Value: 7}
		assert.ErrorIs(t, other.Write(ctx, free, driver.Write{Address: userSum, Value: 1}), driver.ErrOwned)
		assert.Equal(t, []uint32{1920, 0}, []uint32{b.word(free.Address), b.word(userSum)}, "part of a refused batch was written")
		assert.NoError(t, other.Write(ctx, free))
		assert.EqualValues(t, countFrom+3, b.register("control_refusals"))
		assert.EqualValues(t, 1, b.register("stream1.connected"), "taking over ended the stream")

		require.NoError(t, stream.Close())
		assert.NoError(t, other.Set(ctx, "scratch", 4))
	})
}

func TestTheAllowListLimitsWritesAndConnections(t *testing.T) {
	each(t, []design{stream10}, func(t *testing.T, b *bench) {
		ctx, forceful := t.Context(), b.controlHost(8)
		forceful.TakeOver = true
		inside, outside := b.openBoard(b.controlHost(7)), b.openBoard(forceful)
		stranger, _ := b.newHost(3, soft.Config{})
		member, _ := b.newHost(4, soft.Config{})
		for entry := range uint16(4) {
			address, mask := regs.Allow0Address+8*entry, regs.Allow0Mask+8*entry
			b.loseWriteReplies(1) // the copy comes from a host that is no longer allowed
			require.NoError(t, outside.Write(ctx, driver.Write{Address: address, Value: 0xc6120104}, driver.Write{Address: mask, Value: 0xfffffffc}))
			assert.ErrorIs(t, outside.Set(ctx, "scratch", 1), driver.ErrNotAllowed)
			scratch, err := outside.Get(ctx, "scratch")
			require.NoError(t, err)
			assert.Zero(t, scratch)

			_, err = host.Dial(ctx, boardIP, host.Config{Provider: stranger})
			assert.ErrorIs(t, err, host.ErrRefused)
			assert.ErrorContains(t, err, "allow-list")
			require.NoError(t, b.dial(host.Config{Provider: member, SlotSize: 4096}).Close())
			require.NoError(t, inside.Write(ctx, driver.Write{Address: mask}))
		}
		assert.NoError(t, outside.Set(ctx, "scratch", 1))
	})
}

func TestAReadOnlyCoreRefusesWritesOverUDPAlone(t *testing.T) {
	each(t, []design{readOnly}, func(t *testing.T, b *bench) {
		ctx, config := t.Context(), b.controlHost(1)
		config.TakeOver = true
		board := b.openBoard(config)
		assert.Equal(t, 1, board.Info().Control)
		require.NoError(t, b.pins.Write(regs.Scratch, 5))
		assert.ErrorIs(t, board.Set(ctx, "scratch", 6), driver.ErrReadOnly)
		scratch, err := board.Get(ctx, "scratch")
		require.NoError(t, err)
		assert.EqualValues(t, 5, scratch)

		_, err = board.Capture(ctx, nil)
		assert.ErrorIs(t, err, driver.ErrNoFeature)
		_, err = board.ReadUser(ctx, 0)
		assert.ErrorIs(t, err, driver.ErrNoFeature)
		for _, address := range []uint16{0x1400, 0x8000} {
			_, err = board.Read(ctx, address)
			assert.Equal(t, &driver.AccessError{Address: address}, err)
		}
	})
}

func (n *neighbour) datagram(to net.IP, payload []byte) []byte {
	ip := &layers.IPv4{Version: 4, TTL: 9, Protocol: layers.IPProtocolUDP, SrcIP: n.ip, DstIP: to}
	udp := &layers.UDP{SrcPort: 40000, DstPort: control.Port}
	require.NoError(n.b.t, udp.SetNetworkLayerForChecksum(ip))
	return n.frame(n.b.Board().Identity().MAC, layers.EthernetTypeIPv4, ip, udp, gopacket.Payload(payload))
}

func TestBadControlRequestsChangeNothingAndAreCounted(t *testing.T) {
	each(t, designs, func(t *testing.T, b *bench) {
		n, to := b.newNeighbour(), net.ParseIP(boardIP)
		ask := func(m control.Message) control.Message {
			reply, ok := controlMessage(n.ask(n.datagram(to, m.Append(nil))))
			require.True(t, ok)
			return reply
		}
		good := control.Message{Version: control.Version, Operation: control.Write, ID: 1, Words: []uint32{userSum, 1, userSum, 2}}
		good.Sequence = ask(control.Message{Version: control.Version, Operation: control.Read}).Sequence
		with := func(change func(*control.Message)) control.Message {
			m := good
			change(&m)
			return m
		}
		payload := good.Append(nil)
		frame := n.datagram(to, payload)
		const dropped, udp = "rx_drop_control", 34
		drops := []drop{
			{what: "bad FCS", counter: "rx_drop_mac", frame: frame, badFCS: true},
			{what: "wrong magic", counter: dropped, frame: n.datagram(to, flipped(payload, 3, 1))},
			{what: "a reply", counter: dropped, frame: n.datagram(to, flipped(payload, 5, control.Reply))},
			{what: "another serial", counter: dropped, frame: n.datagram(to, flipped(payload, 23, 0x80))},
			{what: "a write to all", counter: dropped, frame: n.datagram(net.IPv4bcast, payload)},
			{what: "part of a word", counter: "rx_drop_protocol", frame: n.datagram(to, payload[:len(payload)-1])},
			{what: "cut on the way", counter: "rx_drop_truncated", frame: frame[:len(frame)-8]},
			{what: "a jumbo frame", counter: "rx_drop_protocol", frame: n.datagram(to, slices.Concat(payload, make([]byte, 2000)))},
		}
		for size := 0; size < control.HeaderSize; size += 4 {
			drops = append(drops, drop{what: "part of a header", counter: dropped, frame: n.datagram(to, payload[:size])})
		}
		for at := udp + 6; at < len(frame); at++ {
			drops = append(drops, drop{what: "a flipped bit", counter: dropped, frame: flipped(frame, at, 1<<b.rand.IntN(8))})
		}
		b.requireDrops(drops)

		refused := []struct {
			status  uint8
			request control.Message
		}{
			{control.UnknownVersion, with(func(m *control.Message) { m.Version = 2 })},
			{control.Malformed, with(func(m *control.Message) { m.Operation = 3 })},
			{control.Malformed, with(func(m *control.Message) { m.Words = m.Words[:3] })},
			{control.Malformed, with(func(m *control.Message) { m.Words = []uint32{userSum, 1, userSum + 2, 1} })},
			{control.Malformed, with(func(m *control.Message) { m.Words = []uint32{userSum, 1, userSum + 1<<16, 1} })},
			{control.Malformed, with(func(m *control.Message) { m.Words = slices.Repeat(m.Words[:2], control.MaxWrites+1) })},
			{control.Malformed, with(func(m *control.Message) { m.Operation, m.Words = control.Read, make([]uint32, control.MaxReads+1) })},
			{control.Malformed, with(func(m *control.Message) { m.Operation, m.Words = control.Read, make([]uint32, 362) })},
			{control.Forgotten, with(func(m *control.Message) { m.Sequence++ })},
			{control.Forgotten, with(func(m *control.Message) { m.Sequence-- })},
		}
		risen := b.counted(func() {
			for i, c := range refused {
				assert.Equal(t, control.Message{
					Version: control.Version, Operation: c.request.Operation | control.Reply, Status: c.status, ID: 1, Sequence: good.Sequence,
				}, ask(c.request), "case %d", i)
			}
		})
		assert.EqualValues(t, len(refused), risen["control_refusals"])
		assert.Zero(t, risen["control_writes"]+uint64(b.word(userSum)))

		assert.EqualValues(t, control.Done, ask(good).Status)
		assert.EqualValues(t, 3, b.word(userSum))
	})
}
