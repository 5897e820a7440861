package soft

import (
	"net/netip"
	"os"
	"testing"

	"github.com/gopacket/gopacket/pcapgo"
	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/host/roce"
)

func TestLinuxsICRCsPassWithoutTheirIPIDs(t *testing.T) {
	file, err := os.Open("../../roce/testdata/mtu4096-write.pcap")
	require.NoError(t, err)
	defer func() { require.NoError(t, file.Close()) }()
	capture, err := pcapgo.NewReader(file)
	require.NoError(t, err)
	p, err := NewUDP(Config{}) // with no port open, it answers nothing
	require.NoError(t, err)

	var packets uint64
	for frame, _, err := capture.ReadPacketData(); err == nil; frame, _, err = capture.ReadPacketData() {
		var in roce.Packet
		if in.Parse(frame) != nil {
			continue
		}
		packets++
		for _, port := range []uint16{in.SrcPort, in.SrcPort + 1} {
			p.receiveDatagram(append(make([]byte, headroom), frame[framePrefix:]...), netip.AddrPortFrom(in.SrcIP, port), in.DstIP, 0)
		}
	}
	require.NotZero(t, packets)
	require.Equal(t, []uint64{packets, packets}, []uint64{p.counters.PartlyChecked, p.counters.Dropped.BadICRC})
}
