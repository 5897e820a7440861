package soft

import (
	"bytes"
	"net/netip"
	"reflect"
	"testing"

	"github.com/gopacket/gopacket"
	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/host/roce"
)

// FuzzDatagram covers the way in from a UDP socket, and FuzzReceive that from a link.
func FuzzDatagram(f *testing.F) {
	route := roce.Route{SrcIP: netip.MustParseAddr("198.18.0.2"), DstIP: netip.MustParseAddr("198.18.0.1"), SrcPort: 0xc000}
	seeds := []roce.Packet{route.CMPacket(1, new(roce.RTU)), route.Packet(roce.CNP, 9, 0)}
	for opcode := range roce.CNP {
		if opcode.IsKnown() {
			seeds = append(seeds, route.Packet(opcode, 9, 1))
		}
	}
	for _, packet := range seeds {
		f.Add(packet.Append(nil)[framePrefix:], uint16(7))
	}
	f.Fuzz(func(t *testing.T, datagram []byte, id uint16) {
		receive := func(datagram []byte) Counters {
			p, err := NewUDP(Config{Seed: 1}) // with no port open, it sends nothing
			require.NoError(t, err)
			buffer := append(make([]byte, headroom), datagram[:min(len(datagram), datagramRoom)]...)
			p.receiveDatagram(buffer, netip.AddrPortFrom(route.SrcIP, route.SrcPort), route.DstIP, 0)
			drops, total := reflect.ValueOf(p.counters.Dropped), uint64(0)
			for i := range drops.NumField() {
				total += drops.Field(i).Uint()
			}
			require.NotZero(t, total, "with no QP and no listener, each is dropped or goes unanswered")
			return p.counters
		}
		if receive(datagram).Dropped.Malformed > 0 {
			return
		}

		// With the right ICRC for any IP ID it passes, and is counted as partly checked unless that is 0.
		packet := route.Packet(0, 0, 0)
		require.NoError(t, packet.DecodeFromBytes(bytes.Clone(datagram), gopacket.NilDecodeFeedback))
		packet.ID = id
		counters := receive(packet.Append(nil)[framePrefix:])
		require.Zero(t, counters.Dropped.BadICRC)
		require.EqualValues(t, min(id, 1), counters.PartlyChecked)
	})
}
