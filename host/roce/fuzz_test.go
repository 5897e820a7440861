package roce_test

import (
	"testing"

	"github.com/gopacket/gopacket"
	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/host/roce"
)

func FuzzTransportLayer(f *testing.F) {
	for _, name := range []string{"rc-atomic", "rc-write-imm", "cm-mra"} {
		for _, frame := range roceFrames(f, "testdata/"+name+".pcap") {
			f.Add(dissect(frame).TransportLayer().LayerPayload())
		}
	}
	for opcode := range roce.CNP {
		if opcode.IsKnown() {
			f.Add(append([]byte{byte(opcode)}, make([]byte, 47)...))
		}
	}
	f.Fuzz(func(t *testing.T, datagram []byte) {
		packet := gopacket.NewPacket(datagram, roce.LayerTypeTransport, gopacket.DecodeOptions{SkipDecodeRecovery: true})
		transport, ok := packet.Layer(roce.LayerTypeTransport).(*roce.Transport)
		if !ok {
			return
		}
		buffer := gopacket.NewSerializeBuffer()
		require.NoError(t, gopacket.SerializeLayers(buffer, gopacket.SerializeOptions{}, transport, gopacket.Payload(transport.Payload)))
		require.Len(t, buffer.Bytes(), len(datagram))
		var again roce.Transport
		require.NoError(t, again.DecodeFromBytes(buffer.Bytes(), gopacket.NilDecodeFeedback))
		fields := func(t *roce.Transport) []any {
			return []any{t.BTH, t.DETH, t.RETH, t.AtomicETH, t.AETH, t.AtomicAck, t.Immediate, t.Payload, t.ICRC}
		}
		require.Equal(t, fields(transport), fields(&again))
	})
}

func FuzzIPHeader(f *testing.F) {
	f.Add([]byte{0, 4 << 4, 0x12, 0x34, 19: 1, 35: 2, 36: 'S'})
	f.Add([]byte{0, 6 << 4, 4: 0x20, 20: 0x20})
	f.Fuzz(func(t *testing.T, private []byte) {
		var req, again roce.REQ
		copy(req.PrivateData[:], private)
		header, data, err := req.IPHeader()
		if err != nil {
			return
		}
		again.SetIPHeader(header, data)
		gotHeader, gotData, err := again.IPHeader()
		require.Equal(t, []any{header, data, nil}, []any{gotHeader, gotData, err})
	})
}
