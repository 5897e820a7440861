package coretest

import (
	"encoding/hex"
	"fmt"
	"slices"
	"testing"

	"github.com/gopacket/gopacket/layers"
	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/cosim"
	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/internal/regs"
	"github.com/sluice-rdma/sluice/internal/rig"
)

func TestFirstARPReplyAfterPowerUpIsExact(t *testing.T) {
	t.Parallel()
	const reply = "0200c6120301" + "0200c6120002" + "0806" + "0001080006040002" + "0200c6120002c6120002" + "0200c6120301c6120301"
	for _, d := range designs {
		for powerUp := range 3 {
			t.Run(fmt.Sprint(d.name, "/", powerUp), func(t *testing.T) {
				t.Parallel()
				b := start(t, d)
				want := make([]byte, 60)
				if d.name == unusual.name {
					want = make([]byte, 64)
				}
				_, err := hex.Decode(want, []byte(reply))
				require.NoError(t, err)
				n := b.newNeighbour()
				require.Equal(t, want, n.ask(n.arp()))
			})
		}
	}
}

func TestPingIsEchoedAtEverySize(t *testing.T) {
	each(t, designs, func(t *testing.T, b *bench) {
		b.Link().SetRoundTrip(0)
		n := b.newNeighbour()
		sizes := []int{1469, 1470, 1471, 1472}
		for size := range 140 {
			sizes = append(sizes, size)
		}
		for range 16 {
			sizes = append(sizes, b.rand.IntN(1473))
		}
		for _, size := range sizes {
			data := b.bytes(size)
			n.requireEcho(data, n.ask(n.ping(size, data)))
		}
		// These make the checksum all ones, zero and one, on the way in or out.
		for _, sequence := range []int{0, 1, 0xf7fe, 0xf7ff, 0xf800, 0xfffe, 0xffff} {
			got, _ := n.echoed(n.ask(n.ping(sequence, nil)))
			require.Equal(t, sequence, got)
		}
		n.requireEcho(slices.Repeat([]byte{0xff}, 1472), n.ask(n.ping(0xffff, slices.Repeat([]byte{0xff}, 1472))))
	})
}

func TestEachUnwantedFrameRaisesOneCounter(t *testing.T) {
	each(t, designs, func(t *testing.T, b *bench) {
		n := b.newNeighbour()
		arp, ping := n.arp(), n.ping(1, b.bytes(100))
		header := func(at int, mask byte) []byte { return withIPChecksum(flipped(ping, 14+at, mask), 14) }
		n.tag = &layers.Dot1Q{VLANIdentifier: 7}
		tagged := n.ping(1, nil)
		n.tag = nil
		b.requireDrops([]drop{
			{what: "a bad FCS", counter: "rx_drop_mac", frame: ping, badFCS: true},
			{what: "one byte", counter: "rx_drop_truncated", frame: ping[:1]},
			{what: "a short ARP", counter: "rx_drop_truncated", frame: arp[:41]},
			{what: "a missing byte", counter: "rx_drop_truncated", frame: ping[:len(ping)-1]},
			{what: "an IP length of 0", counter: "rx_drop_truncated", frame: header(3, 128)},
			{what: "another VLAN", counter: "rx_drop_vlan", frame: tagged},
			{what: "another MAC address", counter: "rx_drop_address", frame: flipped(ping, 5, 1)},
			{what: "a broadcast ping", counter: "rx_drop_address", frame: slices.Concat(layers.EthernetBroadcast, ping[6:])},
			{what: "another IP address", counter: "rx_drop_address", frame: header(19, 1)},
			{what: "a multicast source", counter: "rx_drop_address", frame: header(12, 0x20)},
			{what: "another EtherType", counter: "rx_drop_protocol", frame: flipped(ping, 13, 1)},
			{what: "IP options", counter: "rx_drop_protocol", frame: header(0, 3)},
			{what: "a first fragment", counter: "rx_drop_protocol", frame: header(6, 0x20)},
			{what: "a later fragment", counter: "rx_drop_protocol", frame: header(7, 1)},
			{what: "TCP", counter: "rx_drop_protocol", frame: header(9, 1^6)},
			{what: "another UDP port", counter: "rx_drop_protocol", frame: header(9, 1^17)},
			{what: "a ping of 1473 bytes", counter: "rx_drop_protocol", frame: n.ping(1, b.bytes(1473))},
			{what: "a jumbo frame", counter: "rx_drop_protocol", frame: n.ping(1, b.bytes(8972))},
			{what: "a bad IP checksum", counter: "rx_drop_checksum", frame: flipped(ping, 25, 1)},
			{what: "a bad ICMP checksum", counter: "rx_drop_icmp", frame: flipped(ping, len(ping)-1, 1)},
			{what: "an echo reply", counter: "rx_drop_icmp", frame: flipped(flipped(n.ping(0, nil), 34, 8), 36, 8)},
			{what: "ARP for another host", counter: "rx_drop_arp", frame: flipped(arp, 41, 1)},
			{what: "an ARP reply", counter: "rx_drop_arp", frame: flipped(arp, 21, 3)},
			{what: "ARP for another protocol", counter: "rx_drop_arp", frame: flipped(arp, 16, 1)},
		})
		require.Empty(t, n.replies)
		n.requireEcho([]byte("alive"), n.ask(n.ping(1, []byte("alive"))))
	})
}

func TestEveryBitOfTheIPChecksumIsChecked(t *testing.T) {
	each(t, designs, func(t *testing.T, b *bench) {
		ping := b.newNeighbour().ping(1, b.bytes(100))
		var drops []drop
		for bit := range 16 {
			drops = append(drops, drop{what: fmt.Sprint("bit ", bit), counter: "rx_drop_checksum", frame: flipped(ping, 24+bit/8, 1<<(bit%8))})
		}
		b.requireDrops(drops)
	})
}

func TestVLANTagsAreCheckedAndSent(t *testing.T) {
	each(t, designs, func(t *testing.T, b *bench) {
		n := b.newNeighbour()
		untagged := n.ping(1, nil)
		n.tag = &layers.Dot1Q{Priority: 3}
		priorityOnly := n.ping(1, []byte("priority"))
		reply := n.ask(priorityOnly)
		n.requireEcho([]byte("priority"), reply)
		require.Nil(t, dissect(reply).Layer(layers.LayerTypeDot1Q))

		require.NoError(t, b.Board().SetIdentity(cosim.Identity{VLAN: 0xabc}))
		require.NoError(t, b.pins.Write(regs.ControlPCP, 5))
		n.tag.VLANIdentifier = 0x2bc
		b.requireDrops([]drop{
			{what: "no tag", counter: "rx_drop_vlan", frame: untagged},
			{what: "a priority tag", counter: "rx_drop_vlan", frame: priorityOnly},
			{what: "another VLAN", counter: "rx_drop_vlan", frame: n.arp()},
		})
		n.tag.VLANIdentifier = 0xabc
		whole := n.ping(1, b.bytes(100))
		b.requireDrops([]drop{
			{what: "a missing byte", counter: "rx_drop_truncated", frame: whole[:len(whole)-1]},
			{what: "a short ARP", counter: "rx_drop_truncated", frame: n.arp()[:45]},
		})
		require.Equal(t, []byte{0x81, 0x00, 5<<5 | 0xa, 0xbc, 0x08, 0x06, 0, 1, 8, 0, 6, 4, 0, 2}, n.ask(n.arp())[12:26])
		for _, size := range []int{0, 13, 14, 15, 18, 19, 1472} {
			data := b.bytes(size)
			reply := n.ask(n.ping(size, data))
			n.requireEcho(data, reply)
			require.Equal(t, []byte{0x81, 0x00, 5<<5 | 0xa, 0xbc}, reply[12:16])
		}
	})
}

func TestBytesAfterThePacketAreIgnored(t *testing.T) {
	each(t, designs, func(t *testing.T, b *bench) {
		n, p := b.newNeighbour(), b.newPeer(1).aimAtQP(0).connect()
		b.Link().SetRoundTrip(0)
		plain := n.ask(n.arp())
		for i, extra := range []int{1, 2, 3, 4, 7, 30, 64, 65, 200} {
			require.Equal(t, plain, n.ask(slices.Concat(n.arp()[:42], b.bytes(18+extra))))
			data := b.bytes(18 + b.rand.IntN(64))
			n.requireEcho(data, n.ask(slices.Concat(n.ping(i, data), b.bytes(extra))))

			send := p.next(roce.SendOnly, data)
			b.pins.Inject(slices.Concat(send.Append(nil), b.bytes(extra)), false)
			require.Equal(t, data, b.awaitReceives(i + 1)[i].Data)
		}
	})
}

func TestBurstIsAnsweredOrCountedAsOverflow(t *testing.T) {
	each(t, designs, func(t *testing.T, b *bench) {
		n := b.newNeighbour()
		for _, burst := range []struct {
			frames, size int
			fits         bool
		}{{30, 18, true}, {8, 1472, true}, {800, 18, false}, {80, 1472, false}} {
			n.replies = nil
			data, overflowed := b.bytes(burst.frames+burst.size), b.watch("rx_drop_overflow")
			for i := range burst.frames {
				b.pins.Inject(n.ping(i, data[i:i+burst.size]), false)
			}
			b.until("each ping is accounted for", 5*soon, func() bool { return len(n.replies)+overflowed() == burst.frames })
			require.Equal(t, burst.fits, len(n.replies) == burst.frames, "%+v: %d replies", burst, len(n.replies))
			previous := -1
			for _, reply := range n.replies {
				i, got := n.echoed(reply)
				require.Greater(t, i, previous)
				require.Equal(t, data[i:i+burst.size], got)
				previous = i
			}
		}
	})
}

func TestFramesThatOutrunTheClockCrossingAreCutAndCounted(t *testing.T) {
	t.Parallel()
	b := start(t, stream10, func(c *cosim.Config) { c.LineRate = 20e9 })
	b.pins.SetRxClock(rig.Clock{Hz: 3 * b.pins.ClockHz / 2})
	n, overflowed := b.newNeighbour(), b.watch("rx_drop_overflow")
	for i := range 10 {
		b.pins.Inject(n.ping(i, b.bytes(1472)), false)
	}
	b.run(soon / 4)
	require.Empty(t, n.replies)
	require.Equal(t, 10, overflowed())
	n.requireEcho([]byte("short"), n.ask(n.ping(1, []byte("short"))))
}

func TestControlAnswersWhileTheDataPathIsStuck(t *testing.T) {
	each(t, designs, func(t *testing.T, b *bench) {
		n, p := b.newNeighbour(), b.newPeer(1).aimAtQP(0).connect()
		b.pins.Native.Post(rig.Request{Length: 5000, Payload: b.bytes(1536)}) // the rest never comes
		p.awaitTaken(1)

		require.NotNil(t, dissect(n.ask(n.arp())).Layer(layers.LayerTypeARP))
		n.requireEcho([]byte("alive"), n.ask(n.ping(1, []byte("alive"))))
		p.send([]byte("hello"))
		require.Equal(t, "hello", string(b.awaitReceives(1)[0].Data))
		b.newPeer(2).aimAtStream(0, oneSlot).request()
		p.disconnect()
		require.Len(t, p.taken, 1)
	})
}
