package roce_test

import (
	"bytes"
	"io"
	"net/netip"
	"os"
	"path/filepath"
	"testing"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/layers"
	"github.com/gopacket/gopacket/pcapgo"
	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/host/roce"
)

func readCapture(t testing.TB, path string) (frames [][]byte) {
	file, err := os.ReadFile(path)
	require.NoError(t, err)
	r, err := pcapgo.NewReader(bytes.NewReader(file))
	require.NoError(t, err)
	for {
		frame, _, err := r.ReadPacketData()
		if err == io.EOF {
			return frames
		}
		require.NoError(t, err)
		frames = append(frames, frame)
	}
}

func dissect(frame []byte) gopacket.Packet {
	return gopacket.NewPacket(frame, layers.LayerTypeEthernet, gopacket.Default)
}

// roceFrames lets gopacket pick the frames, so that the code under test cannot excuse any.
func roceFrames(t testing.TB, pattern string) (frames [][]byte) {
	paths, err := filepath.Glob(pattern)
	require.NoError(t, err)
	for _, path := range paths {
		for _, frame := range readCapture(t, path) {
			if udp, ok := dissect(frame).TransportLayer().(*layers.UDP); ok && udp.DstPort == 4791 {
				frames = append(frames, frame)
			}
		}
	}
	require.NotEmpty(t, frames, "no RoCEv2 packet in %s", pattern)
	return frames
}

func fromNICs(t *testing.T, name string) string {
	dir := os.Getenv("SLUICE_CAPTURES")
	if dir == "" {
		t.Skip("captures of real NICs are not in the repository: set SLUICE_CAPTURES to a folder that holds public/")
	}
	return filepath.Join(dir, "public", name)
}

func eachCapturedFrame(t *testing.T, check func(t *testing.T, frame []byte)) {
	run := func(t *testing.T, pattern string) {
		frames := roceFrames(t, pattern)
		for _, frame := range frames {
			check(t, frame)
		}
		t.Logf("%d packets", len(frames))
	}
	t.Run("Linux", func(t *testing.T) { run(t, "testdata/*.pcap") })
	t.Run("NICs", func(t *testing.T) { run(t, fromNICs(t, "*.pcap")) })
}

func TestICRCCoversExactlyTheInvariantBits(t *testing.T) {
	eachCapturedFrame(t, func(t *testing.T, frame []byte) {
		require.NoError(t, roce.CheckICRC(frame))
		packet := dissect(frame)
		header := packet.NetworkLayer().LayerContents()
		ip := bytes.Index(frame, header)
		udp := ip + len(header)
		variant := map[int]byte{ip + 1: 0xff, ip + 8: 0xff, ip + 10: 0xff, ip + 11: 0xff}
		if packet.Layer(layers.LayerTypeIPv6) != nil {
			variant = map[int]byte{ip: 0x0f, ip + 1: 0xff, ip + 2: 0xff, ip + 3: 0xff, ip + 7: 0xff}
		}
		variant[udp+6], variant[udp+7], variant[udp+8+4] = 0xff, 0xff, 0xff
		for i := range 12 { // the MAC addresses
			variant[i] = 0xff
		}
		for i := range udp + int(packet.TransportLayer().(*layers.UDP).Length) {
			if 12 <= i && i < ip {
				continue // EtherType and tag
			}
			for mask := byte(1); mask != 0; mask <<= 1 {
				frame[i] ^= mask
				if err := roce.CheckICRC(frame); (err == nil) != (variant[i]&mask != 0) {
					t.Fatalf("bit %#02x of byte %d flipped: %v", mask, i, err)
				}
				frame[i] ^= mask
			}
		}
	})
}

func TestCapturesRoundTrip(t *testing.T) {
	eachCapturedFrame(t, func(t *testing.T, frame []byte) {
		var p roce.Packet
		require.NoError(t, p.Parse(frame))
		require.Equal(t, frame, p.Append(nil))

		if id, message, err := p.CMMessage(); err == nil {
			require.Equal(t, p.Payload[24:], roce.NewMAD(id, message).Data[:])
		}

		packet := dissect(frame)
		require.Nil(t, packet.ErrorLayer())
		require.Equal(t, &p.Transport, packet.Layer(roce.LayerTypeTransport))
		require.Equal(t, p.DestQP == roce.CMQP, packet.Layer(roce.LayerTypeMAD) != nil)
		buffer := gopacket.NewSerializeBuffer()
		require.NoError(t, gopacket.SerializePacket(buffer, gopacket.SerializeOptions{}, packet))
		require.Equal(t, frame, buffer.Bytes()[:len(frame)]) // gopacket pads to 60 bytes
	})
}

func TestEveryTruncationIsAnError(t *testing.T) {
	eachCapturedFrame(t, func(t *testing.T, frame []byte) {
		var p roce.Packet
		for n := range len(frame) {
			if err := p.Parse(frame[:n]); err != roce.ErrMalformed {
				t.Fatalf("%d of %d bytes: %v", n, len(frame), err)
			}
		}
	})
}

func TestRoCEv1IsTheWrongVersion(t *testing.T) {
	frames := readCapture(t, fromNICs(t, "mellanox_rocev1_write_ack.pcap"))
	require.NotEmpty(t, frames)
	for _, frame := range frames {
		require.ErrorIs(t, new(roce.Packet).Parse(frame), roce.ErrVersion)
	}
}

func parseCapture(t *testing.T, path string) (packets []roce.Packet) {
	for _, frame := range roceFrames(t, path) {
		var p roce.Packet
		require.NoError(t, p.Parse(frame))
		packets = append(packets, p)
	}
	return packets
}

func firstMessage[M roce.Message](t *testing.T, path string) (found M) {
	for _, p := range parseCapture(t, path) {
		_, message, _ := p.CMMessage()
		if m, ok := message.(M); ok {
			return m
		}
	}
	t.Fatalf("no %T in %s", found, path)
	return found
}

func TestFieldsOfLinuxCM(t *testing.T) {
	const path = "testdata/cm-private-data.pcap"
	client, server := netip.MustParseAddr("198.18.0.3"), netip.MustParseAddr("198.18.0.2")
	req := firstMessage[*roce.REQ](t, path)
	header, data, err := req.IPHeader()
	require.NoError(t, err)
	require.Equal(t, roce.IPHeader{Src: netip.AddrPortFrom(client, 0xb144), Dst: server}, header)
	require.Contains(t, string(data), "hello from client")
	want := &roce.REQ{
		LocalID: 0xad1e57ec, ServiceID: roce.TCPServiceID + 7471, GUID: 0xc6fffe120003, QPN: 0x11,
		ResponderResources: 4, InitiatorDepth: 4, RemoteCMTimeout: 20, StartingPSN: 0xba8241,
		LocalCMTimeout: 20, RetryCount: 7, PKey: 0xffff, MTU: roce.MTU1024, RNRRetryCount: 7,
		MaxCMRetries: 15, LocalLID: 0xffff, RemoteLID: 0xffff, LocalGID: client, RemoteGID: server,
		FlowLabel: 0x5946b, HopLimit: 64, ACKTimeout: 17,
	}
	want.SetIPHeader(header, data)
	require.Equal(t, want, req)

	rep := firstMessage[*roce.REP](t, path)
	require.Equal(t, &roce.REP{
		LocalID: 0x7f23fb52, RemoteID: req.LocalID, QPN: 0x11, StartingPSN: 0x153cc3, ResponderResources: 4,
		InitiatorDepth: 4, TargetACKDelay: 15, RNRRetryCount: 7, GUID: 0xc6fffe120002, PrivateData: rep.PrivateData,
	}, rep)
	require.Contains(t, string(rep.PrivateData[:]), "hello from server")
	require.Equal(t, &roce.RTU{LocalID: req.LocalID, RemoteID: rep.LocalID}, firstMessage[*roce.RTU](t, path))
	require.Equal(t, &roce.DREQ{LocalID: req.LocalID, RemoteID: rep.LocalID, RemoteQPN: 0x11}, firstMessage[*roce.DREQ](t, path))
	require.Equal(t, &roce.DREP{LocalID: rep.LocalID, RemoteID: req.LocalID}, firstMessage[*roce.DREP](t, path))
	require.EqualValues(t, 24, firstMessage[*roce.MRA](t, "testdata/cm-mra.pcap").ServiceTimeout)
	require.EqualValues(t, 8, firstMessage[*roce.REJ](t, "testdata/cm-rej-no-listener.pcap").Reason)

	header, _, err = firstMessage[*roce.REQ](t, "testdata/ipv6-write.pcap").IPHeader()
	require.NoError(t, err)
	require.True(t, header.Dst.Is6())
}

func TestFieldsOfLinuxTransport(t *testing.T) {
	byOpcode := func(name string) map[roce.Opcode]roce.Packet {
		packets := map[roce.Opcode]roce.Packet{}
		for _, p := range parseCapture(t, "testdata/"+name) {
			packets[p.Opcode] = p
		}
		return packets
	}
	write := byOpcode("rc-write-2501.pcap")
	require.EqualValues(t, 2501, write[roce.WriteFirst].RETH.Length)
	require.Len(t, write[roce.WriteLast].Payload, 2501-2048)
	require.Equal(t, roce.AETH{Syndrome: roce.ACK, MSN: 1}, write[roce.Acknowledge].AETH)
	require.Equal(t, write[roce.WriteLast].PSN, write[roce.Acknowledge].PSN)
	require.Len(t, byOpcode("rc-send.pcap")[roce.SendOnlyImm].Payload, 7)
	require.Equal(t, roce.NAKAccess, byOpcode("rc-access-nak.pcap")[roce.Acknowledge].AETH.Syndrome)
	require.EqualValues(t, 100, byOpcode("vlan-write.pcap")[roce.Acknowledge].VLAN)
	atomic := byOpcode("rc-atomic.pcap")
	require.Equal(t, atomic[roce.ReadRequest].RETH.Address, atomic[roce.FetchAdd].AtomicETH.Address)
	require.Equal(t, atomic[roce.ReadRequest].RETH.RKey, atomic[roce.CompareSwap].AtomicETH.RKey)
}

func TestFieldsOfConnectX(t *testing.T) {
	req := firstMessage[*roce.REQ](t, fromNICs(t, "connectx_cm_req_rtu_send_ack_vlan.pcap"))
	require.EqualValues(t, 0x5ba59, req.FlowLabel)
	require.EqualValues(t, 18, req.ACKTimeout)
	cnp := parseCapture(t, fromNICs(t, "connectx4lx_cnp.pcap"))[0]
	require.Equal(t, roce.CNP, cnp.Opcode)
	require.True(t, cnp.BECN)
	require.Equal(t, make([]byte, 16), cnp.Payload)
}
