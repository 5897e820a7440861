package decode

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"os"
	"runtime"
	"slices"
	"testing"
	"unicode"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/layers"
	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/internal/control"
	"github.com/sluice-rdma/sluice/internal/wire"
)

func sampleFrames(t testing.TB) [][]byte {
	req, rep, rej := &roce.REQ{ServiceID: roce.TCPServiceID + wire.BasePort, MTU: roce.MTU1024}, new(roce.REP), &roce.REJ{Reason: 28}
	req.SetIPHeader(roce.IPHeader{Dst: route.DstIP}, wire.Request{Slots: 4, Features: wire.FeaturePattern}.Append(nil))
	copy(rep.PrivateData[:], wire.Reply{PayloadSize: 1024}.Append(nil))
	copy(rej.PrivateData[:], wire.Refusal{Cause: wire.CauseSlots}.Append(nil))
	overUDP := func(m control.Message) []byte {
		return overIP(t, layers.IPProtocolUDP, &layers.UDP{SrcPort: control.Port, DstPort: control.Port}, gopacket.Payload(m.Append(nil)))
	}
	return [][]byte{
		cm(req), cm(rep), cm(rej), cm(new(roce.DREQ)),
		packet(roce.WriteOnly, 1, []byte("payload")), packet(roce.Acknowledge, 1, nil), packet(roce.CNP, 0, make([]byte, 16)),
		packet(roce.SendOnly, 2, wire.Record{Size: 7}.Append(nil)), packet(roce.SendOnly, 3, wire.Loan{Size: 9}.Append(nil)),
		overUDP(control.Message{Version: control.Version, Operation: control.Write, Words: []uint32{0x400, 1}}),
		overUDP(control.Message{Version: control.Version, Operation: control.Read | control.Reply, Done: 1, Words: []uint32{5}}),
		overIP(t, layers.IPProtocolICMPv4, &layers.ICMPv4{TypeCode: 8 << 8}),
		append(make([]byte, 12), append([]byte{8, 6, 0, 1, 8, 0, 6, 4, 0, 1}, make([]byte, 20)...)...),
		append(make([]byte, 12), append([]byte{0x88, 8, 1, 1, 0, 9}, make([]byte, 16)...)...),
		append(make([]byte, 12), append([]byte{0x89, 0x15}, make([]byte, 60)...)...),
	}
}

// requireSane decodes a file both ways. Whatever it holds, there is one line for each packet, and
// nothing that a terminal would act on.
func requireSane(t *testing.T, file []byte) (Summary, error) {
	var words, lines bytes.Buffer
	summary, err := Run(bytes.NewReader(file), &words, false)
	require.Equal(t, summary.Packets, bytes.Count(words.Bytes(), []byte("\n")))
	require.False(t, bytes.ContainsFunc(words.Bytes(), func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }), "%q", &words)
	require.NotContains(t, words.String(), "(PANIC=")

	again, _ := Run(bytes.NewReader(file), &lines, true)
	require.Equal(t, summary, again)
	require.Equal(t, summary.RoCE-summary.Headless, bytes.Count(lines.Bytes(), []byte("\n")))
	for line := range bytes.Lines(lines.Bytes()) {
		require.True(t, json.Valid(line), "%q", line)
	}
	return summary, err
}

func FuzzFrame(f *testing.F) {
	for _, frame := range sampleFrames(f) {
		f.Add(frame, uint16(len(frame)), uint16(layers.LinkTypeEthernet))
	}
	for opcode := range roce.CNP {
		if opcode.IsKnown() {
			f.Add(verb(opcode), uint16(999), uint16(layers.LinkTypeEthernet))
		}
	}
	f.Add(packet(roce.SendOnly, 1, wire.Offer{Size: 7}.Append(nil)), uint16(999), uint16(layers.LinkTypeEthernet))
	f.Add(packet(roce.SendOnly, 1, nil)[14:], uint16(50), uint16(layers.LinkTypeRaw))
	f.Add(append([]byte{0, 0}, packet(roce.SendOnly, 1, nil)...), uint16(99), uint16(layers.LinkTypeLinuxSLL))
	f.Fuzz(func(t *testing.T, frame []byte, snap, link uint16) {
		frame = bytes.Clone(frame)
		whole := roce.SetICRC(frame) == nil && int(snap) >= len(frame) && layers.LinkType(link) == layers.LinkTypeEthernet
		summary, err := requireSane(t, pcap(t, layers.LinkType(link), int(snap), frame, frame))
		require.NoError(t, err)
		require.Equal(t, 2, summary.Packets)
		if whole && new(roce.Packet).Parse(frame) == nil {
			require.Equal(t, []int{2, 0}, []int{summary.RoCE, summary.WrongICRC}, "package roce takes it")
		}
	})
}

func FuzzCaptureFile(f *testing.F) {
	frames := sampleFrames(f)[4:6]
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	_, _ = w.Write(pcapng(f, frames...))
	require.NoError(f, w.Close())
	linux, err := os.ReadFile("../../host/roce/testdata/cm-rej-no-listener.pcap")
	require.NoError(f, err)
	for _, file := range [][]byte{ethernet(f, frames...), pcapng(f, frames...), zipped.Bytes(), linux} {
		f.Add(file)
	}
	// Random changes seldom hit a length, so each word in turn is made huge.
	for _, file := range [][]byte{ethernet(f, frames[1]), pcapng(f, frames[1])} {
		for at := 0; at+4 <= len(file); at += 4 {
			f.Add(slices.Concat(file[:at], []byte{0xf0, 0xff, 0xff, 0x7f}, file[at+4:]))
		}
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		summary, _ := requireSane(t, file)
		runtime.ReadMemStats(&after)
		require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(16*maxRecord+summary.Packets<<14), "a length in the file decides what is allocated")
	})
}
