package roce_test

import (
	"bytes"
	"net/netip"
	"testing"
	"time"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/layers"
	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/host/roce"
)

var route = roce.Route{
	SrcMAC: [6]byte{2, 0, 0, 0, 0, 1}, DstMAC: [6]byte{2, 0, 0, 0, 0, 2}, VLAN: 5, Priority: 3,
	SrcIP: netip.MustParseAddr("198.18.0.1"), DstIP: netip.MustParseAddr("198.18.0.2"), SrcPort: 0xc001,
}

func writeFrame(size int) []byte {
	p := route.Packet(roce.WriteOnlyImm, 0x123456, 1<<24+9)
	p.RETH, p.Immediate, p.Payload = roce.RETH{Address: 1 << 40, RKey: 7, Length: uint32(size)}, 0xabcd, make([]byte, size)
	return p.Append(nil)
}

func TestBuildThenParse(t *testing.T) {
	for size := range 9 {
		var p roce.Packet
		require.NoError(t, p.Parse(append(writeFrame(size), "trailing bytes"...)))
		require.Equal(t, route, p.Reverse().Reverse())
		require.Equal(t, roce.BTH{Opcode: roce.WriteOnlyImm, MigReq: true, PKey: 0xffff, DestQP: 0x123456, PSN: 9}, p.BTH)
		require.EqualValues(t, 0xabcd, p.Immediate)
		require.Len(t, p.Payload, size)
	}
}

func TestParseNamesTheFault(t *testing.T) {
	const ip = 18
	for name, c := range map[string]struct {
		at   int
		with []byte
		want error
	}{
		"RoCE v1":    {16, []byte{0x89, 0x15}, roce.ErrVersion},
		"ARP":        {16, []byte{0x08, 0x06}, roce.ErrNotRoCE},
		"fragment":   {ip + 6, []byte{0x20}, roce.ErrNotRoCE},
		"TTL":        {ip + 8, []byte{1}, roce.ErrChecksum},
		"other port": {ip + 22, []byte{0, 53}, roce.ErrNotRoCE},
		"UDP length": {ip + 24, []byte{0, 24}, roce.ErrMalformed},
		"payload":    {ip + 60, []byte{1}, roce.ErrICRC},
	} {
		frame := writeFrame(8)
		copy(frame[c.at:], c.with)
		require.Equal(t, c.want, new(roce.Packet).Parse(frame), name)
	}
	frame := writeFrame(0)
	frame[ip+28] = byte(roce.FetchAdd)
	require.NoError(t, roce.SetICRC(frame))
	require.Equal(t, roce.ErrMalformed, new(roce.Packet).Parse(frame), "no room for the opcode's headers")
}

func TestNothingAllocates(t *testing.T) {
	cm := route.CMPacket(1, &roce.REQ{QPN: 5})
	frame := cm.Append(nil)
	var (
		p       roce.Packet
		mad     roce.MAD
		req     roce.REQ
		decoded []gopacket.LayerType
	)
	parser := gopacket.NewDecodingLayerParser(layers.LayerTypeEthernet,
		new(layers.Ethernet), new(layers.Dot1Q), new(layers.IPv4), new(layers.UDP), new(roce.Transport), &mad)
	out := make([]byte, 0, len(frame))
	require.Zero(t, testing.AllocsPerRun(10, func() {
		if p.Parse(frame) != nil || !bytes.Equal(p.Append(out), frame) ||
			parser.DecodeLayers(frame, &decoded) != nil || mad.Decode(&req) != nil {
			t.Fatal("the frame did not survive")
		}
	}))
	require.EqualValues(t, 5, req.QPN)
	require.ErrorIs(t, mad.Decode(new(roce.REP)), roce.ErrNotCM)
}

func TestCodes(t *testing.T) {
	for code, want := range map[roce.Syndrome]time.Duration{0: 655360, 1: 10, 2: 20, 3: 30, 12: 640, 31: 491520} {
		require.Equal(t, want*time.Microsecond, (roce.RNRNAK + code).RNRDelay())
	}
	for _, s := range []roce.Syndrome{0x00, 0x05, 0x06, 0x1f} {
		require.True(t, s.IsACK())
	}
	require.Equal(t, "NAK (access)", roce.NAKAccess.String())
	require.EqualValues(t, 18, roce.TimeoutFor(time.Second))
	require.Equal(t, roce.MTU1024, roce.MTUFor(1024))
	require.Zero(t, roce.MTUFor(1500))
	require.Equal(t, "UD SEND Only", (roce.UD | roce.SendOnly).String())
	require.Equal(t, "opcode 0x2c", (roce.UC | roce.ReadRequest).String())
}

func FuzzParse(f *testing.F) {
	for _, name := range []string{"rc-atomic", "ipv6-write", "vlan-write", "ud-pingpong"} {
		for _, frame := range roceFrames(f, "testdata/"+name+".pcap") {
			f.Add(frame)
		}
	}
	f.Fuzz(func(t *testing.T, frame []byte) {
		frame = bytes.Clone(frame)
		_ = roce.SetICRC(frame) // or nearly every mutation would stop at the ICRC
		var p, again roce.Packet
		if p.Parse(frame) != nil {
			return
		}
		built := p.Append(nil)
		require.NoError(t, again.Parse(built))
		require.Equal(t, built, again.Append(nil))
	})
}

func FuzzMAD(f *testing.F) {
	for _, message := range []roce.Message{
		new(roce.REQ), new(roce.MRA), new(roce.REJ), new(roce.REP), new(roce.RTU), new(roce.DREQ), new(roce.DREP),
	} {
		mad := roce.NewMAD(1, message)
		for i := range mad.Data {
			mad.Data[i] = byte(i*151 + 77)
		}
		f.Add(mad.Append(nil))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var mad roce.MAD
		if mad.DecodeFromBytes(data, gopacket.NilDecodeFeedback) != nil {
			return
		}
		if message, err := mad.Message(); err == nil {
			require.Equal(t, mad.Data, roce.NewMAD(1, message).Data)
		}
	})
}

func BenchmarkParse4096(b *testing.B) {
	frame := writeFrame(4096)
	b.SetBytes(4096)
	b.ReportAllocs()
	var p roce.Packet
	for b.Loop() {
		if err := p.Parse(frame); err != nil {
			b.Fatal(err)
		}
	}
}
