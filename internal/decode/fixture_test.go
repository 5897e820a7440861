package decode

import (
	"bytes"
	"encoding/json"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/layers"
	"github.com/gopacket/gopacket/pcapgo"
	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/host/roce"
)

var route = roce.Route{SrcIP: netip.MustParseAddr("198.18.0.2"), DstIP: netip.MustParseAddr("198.18.0.1")}

func packet(opcode roce.Opcode, psn uint32, payload []byte) []byte {
	p := route.Packet(opcode, 0x11, psn)
	p.RETH, p.Payload = roce.RETH{Address: 0x1000, RKey: 0x77, Length: uint32(len(payload))}, payload
	return p.Append(nil)
}

func cm(m roce.Message) []byte {
	p := route.CMPacket(1, m)
	return p.Append(nil)
}

func overIP(t testing.TB, protocol layers.IPProtocol, rest ...gopacket.SerializableLayer) []byte {
	mac, buffer := make([]byte, 6), gopacket.NewSerializeBuffer()
	all := append([]gopacket.SerializableLayer{
		&layers.Ethernet{SrcMAC: mac, DstMAC: mac, EthernetType: layers.EthernetTypeIPv4},
		&layers.IPv4{Version: 4, Protocol: protocol, SrcIP: route.SrcIP.AsSlice(), DstIP: route.DstIP.AsSlice()},
	}, rest...)
	require.NoError(t, gopacket.SerializeLayers(buffer, gopacket.SerializeOptions{FixLengths: true}, all...))
	return buffer.Bytes()
}

func infoOf(frame []byte, snap int) gopacket.CaptureInfo {
	return gopacket.CaptureInfo{Timestamp: time.Unix(1, 0), CaptureLength: min(len(frame), snap), Length: len(frame)}
}

func pcap(t testing.TB, link layers.LinkType, snap int, frames ...[]byte) []byte {
	var file bytes.Buffer
	w := pcapgo.NewWriterNanos(&file)
	require.NoError(t, w.WriteFileHeader(uint32(snap), link))
	for _, frame := range frames {
		require.NoError(t, w.WritePacket(infoOf(frame, snap), frame[:min(len(frame), snap)]))
	}
	return file.Bytes()
}

func ethernet(t testing.TB, frames ...[]byte) []byte {
	return pcap(t, layers.LinkTypeEthernet, maxSnapLength, frames...)
}

func pcapng(t testing.TB, frames ...[]byte) []byte {
	var file bytes.Buffer
	w, err := pcapgo.NewNgWriter(&file, layers.LinkTypeEthernet)
	require.NoError(t, err)
	for _, frame := range frames {
		require.NoError(t, w.WritePacket(infoOf(frame, maxSnapLength), frame))
	}
	require.NoError(t, w.Flush())
	return file.Bytes()
}

func inWords(t testing.TB, file []byte) string {
	var out strings.Builder
	_, err := Run(bytes.NewReader(file), &out, false)
	require.NoError(t, err)
	return out.String()
}

func packets(t testing.TB, file []byte) (all []Packet) {
	var out bytes.Buffer
	_, err := Run(bytes.NewReader(file), &out, true)
	require.NoError(t, err)
	for line := range bytes.Lines(out.Bytes()) {
		var p Packet
		require.NoError(t, json.Unmarshal(line, &p))
		all = append(all, p)
	}
	return all
}
