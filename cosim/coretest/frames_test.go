package coretest

import (
	"encoding/binary"
	"maps"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/layers"
	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/cosim"
	"github.com/sluice-rdma/sluice/host/roce"
)

// A neighbour is a host that speaks ARP and ICMP, straight to the board's MAC.
type neighbour struct {
	b       *bench
	mac     net.HardwareAddr
	ip      net.IP
	tag     *layers.Dot1Q
	replies [][]byte
}

func (b *bench) newNeighbour() *neighbour {
	n := &neighbour{b: b, mac: net.HardwareAddr{2, 0, 198, 18, 3, 1}, ip: net.IP{198, 18, 3, 1}}
	b.Link().NewPort(n.mac).Attach(func(frame []byte) { n.replies = append(n.replies, slices.Clone(frame)) }, nil)
	return n
}

func (n *neighbour) frame(to net.HardwareAddr, kind layers.EthernetType, body ...gopacket.SerializableLayer) []byte {
	head := []gopacket.SerializableLayer{&layers.Ethernet{SrcMAC: n.mac, DstMAC: to, EthernetType: kind}}
	if n.tag != nil {
		n.tag.Type, head[0].(*layers.Ethernet).EthernetType = kind, layers.EthernetTypeDot1Q
		head = append(head, n.tag)
	}
	buffer, options := gopacket.NewSerializeBuffer(), gopacket.SerializeOptions{FixLengths: true, ComputeChecksums: true}
	require.NoError(n.b.t, gopacket.SerializeLayers(buffer, options, append(head, body...)...))
	return buffer.Bytes()
}

func (n *neighbour) arp() []byte {
	return n.frame(layers.EthernetBroadcast, layers.EthernetTypeARP, &layers.ARP{
		AddrType: layers.LinkTypeEthernet, Protocol: layers.EthernetTypeIPv4, Operation: layers.ARPRequest,
		SourceHwAddress: n.mac, SourceProtAddress: n.ip, DstHwAddress: make([]byte, 6), DstProtAddress: net.ParseIP(boardIP).To4(),
	})
}

func (n *neighbour) ping(sequence int, data []byte) []byte {
	return n.frame(n.b.Board().Identity().MAC, layers.EthernetTypeIPv4,
		&layers.IPv4{Version: 4, TTL: 9, Id: uint16(sequence), Protocol: layers.IPProtocolICMPv4, SrcIP: n.ip, DstIP: net.ParseIP(boardIP)},
		&layers.ICMPv4{TypeCode: layers.CreateICMPv4TypeCode(layers.ICMPv4TypeEchoRequest, 0), Seq: uint16(sequence)},
		gopacket.Payload(data))
}

// ask returns the answer to a frame.
func (n *neighbour) ask(frame []byte) []byte {
	n.b.t.Helper()
	before := len(n.replies)
	n.b.pins.Inject(frame, false)
	n.b.until("the board answers", soon, func() bool { return len(n.replies) > before })
	return n.replies[before]
}

// echoed returns the sequence number and data of an echo reply, whose checksums the bench has checked.
func (n *neighbour) echoed(reply []byte) (int, []byte) {
	n.b.t.Helper()
	decoded := dissect(reply)
	icmp, ok := decoded.Layer(layers.LayerTypeICMPv4).(*layers.ICMPv4)
	require.True(n.b.t, ok, "not ICMP: % x", reply)
	require.Equal(n.b.t, "EchoReply", icmp.TypeCode.String())
	require.Equal(n.b.t, boardIP+"->"+n.ip.String(), decoded.NetworkLayer().NetworkFlow().String())
	return int(icmp.Seq), icmp.Payload
}

func (n *neighbour) requireEcho(data, reply []byte) {
	n.b.t.Helper()
	_, got := n.echoed(reply)
	require.Equal(n.b.t, string(data), string(got))
}

func dissect(frame []byte) gopacket.Packet {
	return gopacket.NewPacket(frame, layers.LayerTypeEthernet, gopacket.Default)
}

func ipOffset(frame []byte) int {
	if layers.EthernetType(binary.BigEndian.Uint16(frame[12:])) == layers.EthernetTypeDot1Q {
		return 18
	}
	return 14
}

// flipped returns a copy of frame with the bits of mask inverted in one byte.
func flipped(frame []byte, at int, mask byte) []byte {
	frame = slices.Clone(frame)
	frame[at] ^= mask
	return frame
}

// withIPChecksum sets the checksum of the IPv4 header that starts at ip.
func withIPChecksum(frame []byte, ip int) []byte {
	header, sum := frame[ip:ip+20], 0
	clear(header[10:12])
	for half := range slices.Chunk(header, 2) {
		sum += int(binary.BigEndian.Uint16(half))
	}
	binary.BigEndian.PutUint16(header[10:], ^uint16(sum%0xffff))
	return frame
}

// A drop is a frame that must raise one counter of the receiver.
type drop struct {
	what, counter string
	frame         []byte // as it stands, without padding
	badFCS        bool
}

func (b *bench) requireDrops(drops []drop) {
	b.t.Helper()
	want := map[string]uint64{"rx_frames": uint64(len(drops))}
	got := b.counted(func() {
		for _, d := range drops {
			before := b.register(d.counter)
			if d.badFCS {
				b.pins.Inject(d.frame, true)
			} else {
				b.pins.InjectRunt(d.frame)
			}
			b.run(b.pins.Duration(uint64(200 + len(d.frame)/2)))
			require.Equal(b.t, before+1, b.register(d.counter), "%s must raise %s", d.what, d.counter)
			want[d.counter]++
		}
	})
	maps.DeleteFunc(got, func(name string, _ uint64) bool { return !strings.HasPrefix(name, "rx_") || name == "rx_roce" })
	require.Equal(b.t, want, got)
}

// watch returns a function that tells how far a counter has risen since now.
func (b *bench) watch(counter string) func() int {
	before := b.register(counter)
	return func() int { return int(b.register(counter) - before) }
}

// A passage is a RoCE packet as it entered the link, in either direction.
type passage struct {
	packet
	fromBoard bool
	started   time.Duration // when the board's first beat left
}

func (p passage) isData() bool { return p.fromBoard && p.isRequest() }

func (p passage) isNAK() bool {
	return !p.fromBoard && p.Opcode == roce.Acknowledge && p.AETH.Syndrome == roce.NAKSequence
}

// A wiretap records the RoCE packets on the link, and loses those that lose picks.
type wiretap struct {
	passages []passage
	lose     func(passage) bool
}

func (b *bench) tapLink() *wiretap {
	tap := new(wiretap)
	b.Link().SetFilter(func(on *cosim.Packet) {
		p := passage{
			packet:    packet{at: on.Time, frame: slices.Clone(on.Data)},
			fromBoard: on.Direction == cosim.FromBoard, started: on.Time - b.pins.Duration(on.LastCycle-on.FirstCycle),
		}
		if p.Parse(p.frame) != nil {
			return
		}
		p.transaction, p.message, _ = p.CMMessage()
		tap.passages = append(tap.passages, p)
		on.Drop = tap.lose != nil && tap.lose(p)
	})
	return tap
}

func (w *wiretap) those(wanted func(passage) bool) []passage {
	return slices.DeleteFunc(slices.Clone(w.passages), func(p passage) bool { return !wanted(p) })
}
