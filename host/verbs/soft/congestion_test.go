package soft_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/host/verbs/soft"
)

const congested = 3

func TestAMarkedPacketDrawsAConnectXsCNP(t *testing.T) {
	for vlan, priority := range map[uint16]uint8{0: 0, 7: 6} {
		p := connected(t, soft.Config{VLAN: vlan, StartingPSN: new(uint32(0))}, verbs.ConnConfig{})
		packet := p.forged(roce.WriteOnly, 0)
		packet.VLAN = vlan
		for packet.TrafficClass = 0; packet.TrafficClass < congested; packet.TrafficClass++ {
			require.Empty(t, p.inject(packet))
			packet.PSN++
		}
		answers := p.inject(packet)
		require.Len(t, answers, 1)
		want := packet.Reverse().Packet(roce.CNP, p.client.qp.Number(), 0)
		want.TrafficClass, want.Priority, want.BECN, want.Payload = 48<<2, priority, true, make([]byte, 16)
		require.Equal(t, want.Append(nil), answers[0].Append(nil))

		p.Run(rtt)
		require.EqualValues(t, 1, p.client.Counters().CNPsReceived)
		require.Equal(t, soft.Drops{Foreign: 4}, p.client.Counters().Dropped, "the hub shows it the forged packets")
		packet.SrcIP = serverIP.Next()
		require.Empty(t, p.inject(packet), "not from the peer")
		cnp := p.forged(roce.CNP, 0)
		cnp.VLAN, cnp.TrafficClass = vlan, congested
		require.Empty(t, p.inject(cnp), "a CNP draws none")
	}
}

func TestCNPsAreFourMicrosecondsApartAndAllocateNothing(t *testing.T) {
	p := connected(t, soft.Config{}, verbs.ConnConfig{})
	p.Filter, p.AfterEvent = nil, nil
	packet := p.forged(roce.Acknowledge, 0)
	packet.TrafficClass = congested
	frame, wake := packet.Append(nil), make(chan struct{}, 1)
	timer := p.NewTimer(func() { wake <- struct{}{} })
	require.Zero(t, testing.AllocsPerRun(1, func() { // which runs it twice
		for range 20 {
			p.Inject(frame)
			timer.Reset(time.Microsecond)
			_ = p.Wait(t.Context(), wake)
		}
	}))
	p.Run(rtt)
	require.EqualValues(t, 40, p.server.Counters().Marked)
	require.EqualValues(t, 10, p.server.Counters().CNPsSent)
}

func TestPacketsAreNeverECNCapable(t *testing.T) {
	p := connected(t, soft.Config{}, verbs.ConnConfig{TrafficClass: 0x68 | 2})
	p.client.send(verbs.SendRequest{Op: verbs.OpWrite})
	p.client.next()
	require.Len(t, p.wire, 2)
	for _, packet := range p.wire {
		require.EqualValues(t, 0x68, packet.TrafficClass)
	}
}

func TestUDPAnswersAMarkWithACNP(t *testing.T) {
	s := connectStranger(t)
	for _, tos := range []int{2, congested, 0} {
		require.NoError(t, must(s.conn.SyscallConn()).Control(func(fd uintptr) {
			require.NoError(t, unix.SetsockoptInt(int(fd), unix.IPPROTO_IP, unix.IP_TOS, tos))
		}))
		require.True(t, s.write(0, 8, 0))
	}
	require.EqualValues(t, 1, s.server.Counters().Marked)
	datagram, tos := s.await(roce.CNP)
	want := s.route.Reverse().Packet(roce.CNP, 2, 0)
	want.BECN, want.Payload = true, make([]byte, 16)
	require.Equal(t, want.Append(nil)[framePrefix:], datagram)
	require.EqualValues(t, 48<<2, tos)
}

func TestMinResendMakesTheTimerAsSlowAsANICs(t *testing.T) {
	const floor = 270 * time.Millisecond
	p := connected(t, soft.Config{MinResend: floor}, verbs.ConnConfig{ACKTimeout: time.Millisecond, Retries: 3})
	start := p.Now()
	var times []time.Duration
	p.drop = func(*roce.Packet) bool { times = append(times, p.Now()-start); return true }
	p.client.send(verbs.SendRequest{Op: verbs.OpWrite})
	require.Equal(t, verbs.StatusRetryExceeded, p.client.next().Status)
	require.Equal(t, []time.Duration{0, p.Slow(floor), p.Slow(2 * floor), p.Slow(3 * floor)}, times)
}
