package soft_test

import (
	"math/rand/v2"
	"net"
	"net/netip"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/host/verbs/soft"
	"github.com/sluice-rdma/sluice/internal/loopback"
)

const (
	patience    = 30 * time.Second
	framePrefix = 14 + 20 + 8
)

func newUDPEnd(t *testing.T, config soft.Config) (*end, netip.Addr) {
	config.IP = loopback.Addr()
	return openEnd(t, must(soft.NewUDP(config)), config.IP), config.IP
}

func TestUDPCarriesEveryKindOfMessage(t *testing.T) {
	for configured, want := range map[int]int{0: 4096, 1024: 1024} {
		client, _ := newUDPEnd(t, soft.Config{PathMTU: configured})
		server, ip := newUDPEnd(t, soft.Config{})
		listener := must(server.domain.Listen(port))
		var accepting sync.WaitGroup
		accepting.Go(func() {
			request := must(listener.Next(t.Context()))
			assert.Equal(t, want, request.PathMTU())
			assert.NoError(t, request.Accept(server.qp, verbs.ConnConfig{}))
		})
		must(client.qp.Connect(t.Context(), netip.AddrPortFrom(ip, port), verbs.ConnConfig{TrafficClass: 0x68}))
		accepting.Wait()
		exchange(t, client, server, want)
		exchange(t, server, client, want)
		for _, c := range []soft.Counters{client.Counters(), server.Counters()} {
			require.Zero(t, c.PartlyChecked)
			require.Zero(t, c.Dropped.BadICRC)
		}
		require.NoError(t, client.domain.Close())
	}
}

func TestUDPPortIsHeldWhileADomainIsOpen(t *testing.T) {
	ip := loopback.Addr()
	ours, theirs := must(soft.NewUDP(soft.Config{IP: ip})), must(soft.NewUDP(soft.Config{IP: ip}))
	for _, d := range []verbs.Domain{must(ours.Open(t.Context(), ip)), must(ours.Open(t.Context(), ip.Next()))} {
		_, err := theirs.Open(t.Context(), ip)
		require.ErrorIs(t, err, soft.ErrPortTaken)
		require.ErrorContains(t, err, ip.String())
		require.NoError(t, d.Close())
		require.NoError(t, d.Close())
	}
	require.NoError(t, must(theirs.Open(t.Context(), ip)).Close())
}

func TestUDPRefusesWhatIsTheKernels(t *testing.T) {
	for _, config := range []soft.Config{
		{IP: netip.IPv6Loopback()}, {IP: netip.IPv4Unspecified()}, {VLAN: 1}, {MAC: make([]byte, 6)}, {PathMTU: 1500},
	} {
		_, err := soft.NewUDP(config)
		require.ErrorIs(t, err, verbs.ErrInvalid)
	}
}

func TestUDPSilenceNamesTheFirewall(t *testing.T) {
	client, _ := newUDPEnd(t, soft.Config{})
	_, err := client.qp.Connect(t.Context(), netip.AddrPortFrom(loopback.Addr(), port), verbs.ConnConfig{Timeout: 20 * time.Millisecond})
	require.ErrorIs(t, err, verbs.ErrUnreachable)
	require.ErrorContains(t, err, "firewall")
}

// stranger is a peer on a plain socket, whose packets claim any IP ID.
type stranger struct {
	t      *testing.T
	conn   *net.UDPConn
	route  roce.Route
	server *end
	psn    uint32
}

func connectStranger(t *testing.T) *stranger {
	server, to := newUDPEnd(t, soft.Config{StartingPSN: new(uint32(0))})
	from, listener := loopback.Addr(), must(server.domain.Listen(port))
	s := &stranger{t: t, server: server, route: roce.Route{SrcIP: from, DstIP: to, SrcPort: roce.UDPPort}}
	s.conn = must(net.ListenUDP("udp4", net.UDPAddrFromAddrPort(netip.AddrPortFrom(from, roce.UDPPort))))
	require.NoError(t, s.conn.SetDeadline(time.Now().Add(patience)))
	require.NoError(t, must(s.conn.SyscallConn()).Control(func(fd uintptr) {
		require.NoError(t, unix.SetsockoptInt(int(fd), unix.IPPROTO_IP, unix.IP_RECVTOS, 1))
	}))
	req := &roce.REQ{
		LocalID: 1, QPN: 2, ServiceID: roce.TCPServiceID + port, MTU: roce.MTU4096, RemoteGID: to, TrafficClass: 0x68,
	}
	req.SetIPHeader(roce.IPHeader{Src: netip.AddrPortFrom(from, 1), Dst: to}, nil)
	packet := s.route.CMPacket(1, req)
	packet.ID = 0x1234
	s.send(packet.Append(nil))
	require.NoError(t, must(listener.Next(t.Context())).Accept(server.qp, verbs.ConnConfig{}))
	t.Cleanup(func() { require.NoError(t, s.conn.Close()) })
	return s
}

// send returns once the server has dealt with the frame's datagram.
func (s *stranger) send(frame []byte) {
	before := s.server.Counters().Received
	must(s.conn.WriteToUDPAddrPort(frame[framePrefix:], netip.AddrPortFrom(s.route.DstIP, roce.UDPPort)))
	require.Eventually(s.t, func() bool { return s.server.Counters().Received > before }, patience, 100*time.Microsecond)
}

// await returns the server's next datagram with that opcode, and its TOS byte.
func (s *stranger) await(opcode roce.Opcode) ([]byte, uint8) {
	for datagram, control := make([]byte, 512), make([]byte, 64); ; {
		n, controls, _, _, err := s.conn.ReadMsgUDPAddrPort(datagram, control)
		require.NoError(s.t, err)
		if datagram[0] == byte(opcode) {
			return datagram[:n], must(unix.ParseSocketControlMessage(control[:controls]))[0].Data[0]
		}
	}
}

// write reports whether a WRITE with that IP ID, and bit flip changed unless it is 0, reaches memory.
func (s *stranger) write(id uint16, size, flip int) bool {
	at := s.server.region.Remote(int(s.psn))
	packet := s.route.Packet(roce.WriteOnly, s.server.qp.Number(), s.psn)
	packet.ID, packet.AckReq, packet.Payload = id, true, make([]byte, size)
	packet.RETH = roce.RETH{Address: at.Address, RKey: at.RKey, Length: uint32(size)}
	packet.Payload[0] = 1
	frame := packet.Append(nil)
	if flip != 0 {
		frame[len(frame)-1-flip/8] ^= 1 << (flip % 8)
	}
	s.send(frame)
	written := s.server.memory[s.psn]
	s.psn += uint32(written)
	return written == 1
}

func TestUDPChecksWhatItCanOfAStrangersICRC(t *testing.T) {
	s, random := connectStranger(t), rand.New(rand.NewPCG(1, 0))
	for range 40 {
		id, size := uint16(1+random.IntN(0xffff)), 1+random.IntN(4096)
		require.False(t, s.write(id, size, 1+random.IntN(8*size)))
		require.True(t, s.write(id, size, 0))
	}
	require.True(t, s.write(0, 4096, 0), "a counter passes through 0")
	require.True(t, s.write(1, 4096, 0))
	c := s.server.Counters()
	require.EqualValues(t, 42, c.PartlyChecked, "with the REQ")
	require.Equal(t, soft.Drops{BadICRC: 40}, c.Dropped)

	require.True(t, s.write(0, 8, 0))
	require.True(t, s.write(0, 8, 0))
	require.False(t, s.write(1, 8, 0), "a peer that sends ID 0 gets the full check")
}

func TestUDPDropsWhatIsNoPacket(t *testing.T) {
	s := connectStranger(t)
	for _, size := range []int{0, 11, 15, 4160, 9000} {
		s.send(make([]byte, framePrefix+size))
	}
	require.Equal(t, soft.Drops{Malformed: 5}, s.server.Counters().Dropped)
	require.True(t, s.write(0, 8, 0))
}

func TestUDPSendsTheTrafficClassAndAnICRCForIDZero(t *testing.T) {
	s := connectStranger(t)
	require.True(t, s.write(0, 8, 0))
	datagram, tos := s.await(roce.Acknowledge)
	want := s.route.Reverse().Packet(roce.Acknowledge, 2, 0)
	want.AETH = roce.AETH{Syndrome: roce.ACK, MSN: 1}
	require.Equal(t, want.Append(nil)[framePrefix:], datagram)
	require.EqualValues(t, 0x68, tos)
}
