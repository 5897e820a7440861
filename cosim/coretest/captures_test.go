package coretest

import (
	"bytes"
	"errors"
	"io"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/gopacket/gopacket/layers"
	"github.com/gopacket/gopacket/pcapgo"
	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/cosim"
	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/internal/rig"
)

const etherTypeRoCEv1 = 0x8915

// eachCapture runs test on each design, with the frames from Linux and then those from real NICs.
func eachCapture(t *testing.T, test func(t *testing.T, b *bench, frames [][]byte)) {
	t.Parallel()
	run := func(t *testing.T, folder string) {
		frames := readFrames(t, folder)
		each(t, designs, func(t *testing.T, b *bench) { test(t, b, frames) })
	}
	t.Run("Linux", func(t *testing.T) { run(t, "../../host/roce/testdata") })
	t.Run("NICs", func(t *testing.T) {
		folder := os.Getenv("SLUICE_CAPTURES")
		if folder == "" {
			t.Skip("captures of real NICs are not in the repository: set SLUICE_CAPTURES to a folder that holds public/")
		}
		run(t, filepath.Join(folder, "public"))
	})
}

func readFrames(t *testing.T, folder string) (frames [][]byte) {
	paths, err := filepath.Glob(filepath.Join(folder, "*.pcap"))
	require.NoError(t, err)
	for _, path := range paths {
		file, err := os.ReadFile(path)
		require.NoError(t, err)
		reader, err := pcapgo.NewReader(bytes.NewReader(file))
		require.NoError(t, err)
		for {
			frame, _, err := reader.ReadPacketData()
			if errors.Is(err, io.EOF) {
				break
			}
			require.NoError(t, err)
			frames = append(frames, frame)
		}
	}
	return frames
}

func isRoCEv2Over(network layers.EthernetType, frame []byte) bool {
	udp, ok := dissect(frame).TransportLayer().(*layers.UDP)
	return ok && udp.DstPort == roce.UDPPort && etherType(frame) == network
}

func etherType(frame []byte) layers.EthernetType {
	at := ipOffset(frame)
	return layers.EthernetType(frame[at-2])<<8 | layers.EthernetType(frame[at-1])
}

// playAs makes the board the destination of frame, and injects the variants back to back.
func (b *bench) playAs(frame []byte, variants ...[]byte) {
	identity := cosim.Identity{MAC: frame[:6]}
	decoded := dissect(frame)
	if ip, ok := decoded.NetworkLayer().(*layers.IPv4); ok {
		identity.Address = netip.PrefixFrom(netip.AddrFrom4([4]byte(ip.DstIP)), 24)
	}
	if tag, ok := decoded.Layer(layers.LayerTypeDot1Q).(*layers.Dot1Q); ok {
		identity.VLAN = tag.VLANIdentifier
	}
	require.NoError(b.t, b.Board().SetIdentity(identity))
	received := b.watch("rx_frames")
	for _, variant := range variants {
		b.pins.Inject(variant, false)
	}
	b.until("the frames are in", 10*soon, func() bool { return received() == len(variants) })
}

// eachIPv4Packet lets the board finish any answer before the next call changes its identity.
func (b *bench) eachIPv4Packet(frames [][]byte, do func(frame []byte)) (packets int) {
	for _, frame := range frames {
		if isRoCEv2Over(layers.EthernetTypeIPv4, frame) {
			packets++
			do(frame)
			b.run(b.pins.Duration(uint64(min(2*len(frame), 700+len(frame)/2))))
		}
	}
	require.NotZero(b.t, packets)
	return packets
}

// uncovered has the bytes that the ICRC leaves out, from the start of the IP header.
var uncovered = []int{1, 8, 10, 11, 26, 27, 32}

func TestCapturedPacketsPassTheICRCWhateverTheUncoveredBits(t *testing.T) {
	eachCapture(t, func(t *testing.T, b *bench, frames [][]byte) {
		passed := b.watch("rx_roce")
		packets := b.eachIPv4Packet(frames, func(frame []byte) {
			changed, ip := slices.Clone(frame), ipOffset(frame)
			for _, at := range uncovered {
				changed[ip+at] ^= 0xff
			}
			changed[11] ^= 0xff // the source MAC address
			b.playAs(frame, frame, withIPChecksum(changed, ip))
		})
		require.Equal(t, 2*packets, passed())
		t.Logf("%d packets", packets)
	})
}

func TestNoCapturedPacketPassesWithACoveredBitFlipped(t *testing.T) {
	eachCapture(t, func(t *testing.T, b *bench, frames [][]byte) {
		const inFull, short, samples = 3, 80, 3
		passed, badICRC := b.watch("rx_roce"), b.watch("rx_drop_icrc")
		done, flips, pastUDP := 0, 0, 0
		b.eachIPv4Packet(frames, func(frame []byte) {
			ip := ipOffset(frame)
			bits := b.rand.Perm(8 * (int(frame[ip+2])<<8 | int(frame[ip+3])))
			bits = slices.DeleteFunc(bits, func(bit int) bool { return slices.Contains(uncovered, bit/8) })
			if len(frame) <= short && done < inFull {
				done++
			} else {
				bits = bits[:samples]
			}
			var variants [][]byte
			for _, bit := range bits {
				variants = append(variants, withIPChecksum(flipped(frame, ip+bit/8, 1<<(bit%8)), ip))
				if bit/8 >= 28 {
					pastUDP++
				}
			}
			flips += len(variants)
			b.playAs(frame, variants...)
		})
		require.Equal(t, inFull, done)
		require.Zero(t, passed())
		require.GreaterOrEqual(t, badICRC(), pastUDP, "only the ICRC guards what follows the UDP header")
		t.Logf("%d flips", flips)
	})
}

func TestCapturedRoCEv1AndIPv6AreCountedAsForeign(t *testing.T) {
	eachCapture(t, func(t *testing.T, b *bench, frames [][]byte) {
		var foreign uint64
		got := b.counted(func() {
			for _, frame := range frames {
				if etherType(frame) == etherTypeRoCEv1 || isRoCEv2Over(layers.EthernetTypeIPv6, frame) {
					foreign++
					b.playAs(frame, frame)
				}
			}
		})
		require.Equal(t, map[string]uint64{"rx_frames": foreign, "rx_drop_protocol": foreign}, got)
	})
}

func TestEachBadACKRaisesOneCounterAndFreesNothing(t *testing.T) {
	each(t, designs, func(t *testing.T, b *bench) {
		p := b.newPeer(1).aimAtQP(0).connect()
		requests := b.postWrites(1)
		b.requireSuccess(requests)
		p.autoACK = false
		requests = append(requests, b.postWrites(3)...)
		p.awaitTaken(4)
		space := b.pins.Native.Space(0)

		changed := func(change func(*roce.Packet)) []byte {
			ack := p.response(roce.ACK, p.sentPSN(3))
			change(&ack)
			return ack.Append(nil)
		}
		good := changed(func(*roce.Packet) {})
		answer := func(syndrome roce.Syndrome, n int) []byte {
			return changed(func(ack *roce.Packet) { ack.AETH.Syndrome, ack.PSN = syndrome, p.sentPSN(n) })
		}
		qpn := func(mask uint32) []byte { return changed(func(ack *roce.Packet) { ack.DestQP ^= mask }) }
		b.requireDrops([]drop{
			{what: "a bad FCS", counter: "rx_drop_mac", frame: good, badFCS: true},
			{what: "a bad ICRC", counter: "rx_drop_icrc", frame: flipped(good, len(good)-1, 0x80)},
			{what: "a missing byte", counter: "rx_drop_truncated", frame: good[:len(good)-1]},
			{what: "a wrong UDP length", counter: "rx_drop_truncated", frame: flipped(good, 39, 4)},
			{what: "another version", counter: "rx_drop_header", frame: changed(func(ack *roce.Packet) { ack.Version = 1 })},
			{what: "another partition", counter: "rx_drop_header", frame: changed(func(ack *roce.Packet) { ack.PKey = 0x8001 })},
			{what: "a payload", counter: "rx_drop_header", frame: changed(func(ack *roce.Packet) { ack.Payload = b.bytes(4) })},
			{what: "a READ response", counter: "rx_drop_opcode", frame: changed(func(ack *roce.Packet) { ack.Opcode = roce.ReadResponseOnly })},
			{what: "a reserved opcode", counter: "rx_drop_opcode", frame: changed(func(ack *roce.Packet) { ack.Opcode = roce.CNP + 1 })},
			{what: "a closed QP", counter: "rx_drop_ack_qp", frame: qpn(p.rep.QPN & 0xff)},
			{what: "a QP past the last", counter: "rx_drop_ack_qp", frame: qpn(0x80)},
			{what: "an earlier connection", counter: "rx_drop_ack_qp", frame: qpn(0x100)},
			{what: "another peer", counter: "rx_drop_ack_qp", frame: changed(func(ack *roce.Packet) { ack.SrcIP = ack.SrcIP.Next() })},
			{what: "a repeated ACK", counter: "rx_drop_ack_psn", frame: answer(roce.ACK, 0)},
			{what: "an old fatal NAK", counter: "rx_drop_ack_psn", frame: answer(roce.NAKAccess, 0)},
			{what: "an unsent PSN", counter: "rx_drop_ack_psn", frame: answer(roce.ACK, 4)},
			{what: "a NAK for an unsent PSN", counter: "rx_drop_ack_psn", frame: answer(roce.NAKSequence, 4)},
			{what: "a PSN that is right in its low bits", counter: "rx_drop_ack_psn", frame: answer(roce.ACK, 3+1<<16)},
			{what: "the opposite PSN", counter: "rx_drop_ack_psn", frame: answer(roce.ACK, 3+1<<23)},
			{what: "a reserved class", counter: "rx_drop_ack_psn", frame: answer(0x40, 3)},
			{what: "a reserved NAK code", counter: "rx_drop_ack_psn", frame: answer(0x65, 3)},
		})
		require.Len(t, b.pins.Native.Completions(), 1)
		require.Equal(t, space, b.pins.Native.Space(0))

		p.taken, p.expected, p.autoACK = p.taken[:1], p.sentPSN(1), true
		p.respond(roce.NAKSequence, p.expected)
		b.requireSuccess(requests)
		p.requireCarried(requests)
	})
}

func TestEveryCreditCountIsAnACK(t *testing.T) {
	each(t, presets, func(t *testing.T, b *bench) {
		p := b.newPeer(1).aimAtQP(0).connect()
		p.autoACK = false
		var requests []rig.Request
		for i, syndrome := range []roce.Syndrome{0x00, 0x05, 0x06, 0x1f} {
			requests = append(requests, b.postWrites(2)...)
			p.awaitTaken(len(requests))
			ack := p.response(syndrome, p.sentPSN(len(requests)-1))
			ack.MigReq, ack.SrcPort, ack.ID, ack.PKey = i%2 == 0, uint16(69*i), uint16(i), uint16(0x7fff|i<<15)
			p.transmit(ack)
			b.requireSuccess(requests)
		}
	})
}
