package coretest

import (
	"encoding/binary"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/cosim"
	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/internal/rig"
)

const (
	boardGUID = uint64(0x0000c6fffe120002)
	// pastARepeat is long enough for a repeat that should not come, after shortCMTimeout.
	pastARepeat = 25 * time.Microsecond
)

func TestConnectSendsTheREQThatLinuxWould(t *testing.T) {
	each(t, full, func(t *testing.T, b *bench) {
		s, qp, board := b.newServer(1), b.pins.Native.QPs-1, netip.MustParseAddr(boardIP)
		s.path.TrafficClass, s.path.AckTimeout, s.path.Retries, s.path.CMTimeout, s.path.CMRetries = 0x68, 19, 5, 21, 9
		b.setDepths(qp, 1, 3, 6, 11)
		numbers := map[uint32]bool{}
		for round, size := range []int{56, 4, 300, 0} {
			question := b.bytes(size)
			s.path.MTU = 4096 >> round
			req := s.dial(qp, question).heard
			number := b.takeEvents(rig.Created)[0].Word
			want := roce.REQ{
				LocalID: req.LocalID, ServiceID: roce.TCPServiceID + serverPort, GUID: boardGUID, QPN: number, StartingPSN: req.StartingPSN,
				ResponderResources: 11, InitiatorDepth: 6, RemoteCMTimeout: 21, LocalCMTimeout: 21, MaxCMRetries: 9,
				ACKTimeout: 19, RetryCount: 5, RNRRetryCount: 3, PKey: roce.DefaultPKey, MTU: roce.MTUFor(s.path.MTU),
				LocalLID: 0xffff, RemoteLID: 0xffff, LocalGID: board, RemoteGID: s.path.Peer, TrafficClass: 0x68, HopLimit: 64,
			}
			want.SetIPHeader(roce.IPHeader{Src: netip.AddrPortFrom(board, 0xc000|uint16(number)), Dst: s.path.Peer}, question)
			require.Equal(t, roce.NewMAD(0, &want).Data, roce.NewMAD(0, req).Data)
			numbers[number] = true

			copy(s.accepted.PrivateData[:], b.bytes(196))
			s.accepted.ResponderResources = []uint8{200, 6, 2, 0}[round]
			s.accept()
			established := b.takeEvents(rig.Established)[0]
			require.Equal(t, []any{qp, []uint32{6, 6, 2, 0}[round], s.accepted.PrivateData[:]},
				[]any{established.QP, established.Word, established.Private})
			s.disconnect()
			b.requireClosing(byPeer)
		}
		require.Len(t, numbers, 4)
		require.Equal(t, []uint64{4, 4, 0}, []uint64{b.register("cm_connects"), b.register("cm_disconnects"), b.register("rx_drop_arp")})
	})
}

func TestConnectSurvivesEachMessageLostOrRepeated(t *testing.T) {
	each(t, []design{fullNarrow}, func(t *testing.T, b *bench) {
		s := b.newServer(1)
		s.path.CMTimeout, s.arpDeaf = uint8(shortCMTimeout), 1
		s.dial(0, b.bytes(56))
		require.Len(t, s.questions, 2)
		s.answerARP(s.mac())
		awaitCM[*roce.REQ](s.peer)
		awaitCM[*roce.REQ](s.peer)
		s.requireSpacing(s.seen, shortCMTimeout)
		s.accept().accept().forget()
		b.run(pastARepeat)
		require.Empty(t, s.seen)
		b.takeEvents(rig.Created, rig.Established)

		b.pins.Native.Command(rig.Disconnect, 0, nil)
		awaitCM[*roce.DREQ](s.peer)
		dreq := awaitCM[*roce.DREQ](s.peer)
		require.Equal(t, []uint32{s.heard.LocalID, s.req.LocalID, s.req.QPN}, []uint32{dreq.LocalID, dreq.RemoteID, dreq.RemoteQPN})
		s.sendCM(s.drep())
		s.sendCM(s.drep())
		b.run(pastARepeat)
		require.Len(t, s.seen, 2)
		b.requireClosing(byUser)
		require.EqualValues(t, 3, b.register("cm_retries"))
	})
}

// requireGivingUp checks the REJ by which Linux finds a request that it has not answered yet.
func (s *server) requireGivingUp() {
	s.b.t.Helper()
	rej := awaitCM[*roce.REJ](s.peer)
	want := roce.REJ{LocalID: s.heard.LocalID, Subject: roce.SubjectOther, Reason: 4, InfoLength: 8}
	binary.BigEndian.PutUint64(want.Info[:], boardGUID)
	require.Equal(s.b.t, roce.NewMAD(0, &want).Data, roce.NewMAD(0, rej).Data)
}

func TestMRAPutsOffOneREQAndSilenceEndsInAREJ(t *testing.T) {
	each(t, []design{fullNarrow}, func(t *testing.T, b *bench) {
		const longer = shortCMTimeout + 2
		s := b.newServer(1)
		s.path.CMTimeout, s.path.CMRetries = uint8(shortCMTimeout), 2
		s.dial(0, b.bytes(56)).forget()
		s.sendCM(&roce.MRA{RemoteID: s.heard.LocalID, ServiceTimeout: longer})
		sent := b.Now()
		awaitCM[*roce.REQ](s.peer)
		require.InEpsilon(t, s.port.Slow(longer.Duration())+roundTrip, s.seen[0].at-sent, 0.1)
		awaitCM[*roce.REQ](s.peer)
		s.requireSpacing(s.seen, shortCMTimeout)
		s.requireGivingUp()
		b.requireClosing(byTimeout, rig.Created)

		s.sendCM(&s.accepted) // as if the REJ had been lost
		rej := awaitCM[*roce.REJ](s.peer)
		require.Equal(t, []any{s.heard.LocalID, s.req.LocalID, roce.SubjectREP, uint16(6)}, []any{rej.LocalID, rej.RemoteID, rej.Subject, rej.Reason})
		require.Empty(t, b.pins.Native.Events())
		require.Zero(t, b.register("cm_rejects"))
	})
}

func TestRejectedConnectGivesTheReasonAndPrivateData(t *testing.T) {
	each(t, []design{fullNarrow}, func(t *testing.T, b *bench) {
		s, stranger := b.newServer(1), b.newPeer(2)
		for _, reason := range []uint16{8, 10, 28, 0xfedc} {
			s.dial(1, nil)
			rej := &roce.REJ{RemoteID: s.heard.LocalID, Reason: reason, PrivateData: [148]byte(b.bytes(148))}
			stranger.sendCM(&roce.REJ{RemoteID: s.heard.LocalID, Reason: 1})
			s.sendCM(&roce.REJ{RemoteID: s.heard.LocalID ^ 1<<31, Reason: 2})
			s.sendCM(&roce.REJ{Reason: 3})
			s.sendCM(rej)
			s.sendCM(rej)
			require.Equal(t, rej.PrivateData[:], b.requireClosing(uint32(reason)<<16|byRejection, rig.Created).Private)
		}
		s.dial(1, nil).accept()
		s.sendCM(&roce.REJ{RemoteID: s.heard.LocalID, Reason: 1}) // a late answer to a copy of the REQ
		s.disconnect()
		b.requireClosing(byPeer, rig.Created, rig.Established)
		require.EqualValues(t, 4*4+1, b.register("rx_drop_mad"))
	})
}

func TestDisconnectWorksAtEachStageOfAConnect(t *testing.T) {
	each(t, []design{fullNarrow}, func(t *testing.T, b *bench) {
		native, s := b.pins.Native, b.newServer(1)
		s.path.CMTimeout = uint8(shortCMTimeout)
		leave := func() { native.Command(rig.Disconnect, 0, nil) }
		requireNoMore := func(messages int) {
			t.Helper()
			b.run(pastARepeat)
			require.Len(t, s.seen, messages)
			s.forget()
		}

		native.Create(0, rig.RC)
		leave()
		b.requireClosing(byUser, rig.Created)
		native.Create(0, rig.RC)
		native.Connect(0, s.path, nil)
		leave() // before ARP's answer
		b.requireClosing(byUser, rig.Created)
		requireNoMore(0)

		s.dial(0, b.bytes(56))
		leave()
		s.requireGivingUp()
		b.requireClosing(byUser, rig.Created)
		requireNoMore(2)

		s.dial(0, nil).disconnect() // its REP was lost
		b.requireClosing(byPeer, rig.Created)
		requireNoMore(2)

		s.dial(0, nil).accept()
		leave()
		s.sendCM(s.dreq())
		awaitCM[*roce.DREQ](s.peer)
		awaitCM[*roce.DREP](s.peer)
		b.requireClosing(byUser, rig.Created, rig.Established)
		requireNoMore(4)

		s.dial(0, nil).accept()
		leave()
		native.Create(0, rig.UC)
		require.NotZero(t, b.takeEvents(rig.Created, rig.Established, rig.Closed, rig.Created)[3].Word)
	})
}

func TestConnectedQPUsesThePathThatWasAgreed(t *testing.T) {
	each(t, []design{fullNarrow}, func(t *testing.T, b *bench) {
		s := b.newServer(1)
		s.path.MTU, s.path.TrafficClass = 512, 0x68
		b.pins.Native.SetRecvPosted(0, true)
		s.dial(0, nil)
		requests := b.post(b.work(rig.Write, 2000))
		b.run(roundTrip)
		s.accepted.RNRRetryCount = 0
		s.accept().send([]byte("hello")) // the RTU goes before the WRITE that waited
		require.Equal(t, "hello", string(b.awaitReceives(1)[0].Data))
		b.requireSuccess(requests)
		s.requireCarried(requests)
		require.EqualValues(t, 0x68, s.taken[0].TrafficClass&^3)

		s.autoACK = false
		b.post(b.work(rig.Send, 1))
		s.awaitTaken(len(s.taken) + 1)
		s.respond(roce.RNRNAK+1, psnAfter(s.expected, -1))
		awaitCM[*roce.DREQ](s.peer)
		b.requireClosing(statusRNRRetryExceeded<<8|byTransport, rig.Created, rig.Established)
	})
}

func TestConnectGivesUpWithoutARP(t *testing.T) {
	each(t, []design{fullNarrow}, func(t *testing.T, b *bench) {
		s, other := b.newServer(1), b.newServer(2)
		s.path.CMTimeout, s.path.CMRetries, s.arpDeaf = uint8(shortCMTimeout), 2, 3
		b.pins.Native.Create(0, rig.RC)
		b.pins.Native.Connect(0, s.path, nil)
		b.run(roundTrip)
		other.answerARP(other.mac())
		s.answerARP([]byte{0xff, 0xff, 0xff, 0xff, 0xff, 0xff})
		b.requireClosing(byTimeout, rig.Created)
		require.Len(t, s.questions, 3)
		require.InEpsilon(t, s.port.Slow(shortCMTimeout.Duration()), s.questions[2].at-s.questions[1].at, 0.1)
		require.Empty(t, append(s.seen, other.seen...))
	})
}

func TestConnectLeavesTheSubnetByTheGateway(t *testing.T) {
	each(t, []design{fullNarrow}, func(t *testing.T, b *bench) {
		gateway := netip.MustParseAddr("198.18.0.1")
		s := b.newServer(1)
		for _, c := range []struct {
			subnet       string
			gateway, hop netip.Addr
		}{{"/24", gateway, gateway}, {"/22", gateway, s.path.Peer}, {"/24", netip.Addr{}, s.path.Peer}} {
			require.NoError(t, b.Board().SetIdentity(cosim.Identity{Address: netip.MustParsePrefix(boardIP + c.subnet), Gateway: c.gateway}))
			b.run(roundTrip)
			s.arpIP, s.questions = c.hop, nil
			s.dial(0, nil).accept().disconnect()
			b.requireClosing(byPeer, rig.Created, rig.Established)
			require.Len(t, s.questions, 1)
		}
		for _, got := range s.seen {
			require.Equal(t, []any{s.route.SrcMAC, s.path.Peer}, []any{got.DstMAC, got.DstIP})
		}
	})
}

func TestEveryQPConnectsOutAtOnce(t *testing.T) {
	each(t, []design{full100}, func(t *testing.T, b *bench) {
		native := b.pins.Native
		var servers []*server
		for qp := range native.QPs {
			servers = append(servers, b.newServer(byte(qp)))
			native.Create(qp, rig.RC)
			native.Connect(qp, servers[qp].path, []byte{byte(qp)})
		}
		for qp, s := range servers {
			s.expectREQ()
			require.EqualValues(t, qp, s.heard.PrivateData[privateOffset])
		}
		for qp, s := range servers {
			s.accepted.PrivateData[195] = byte(qp)
			s.sendCM(&s.accepted)
		}
		established := map[int]byte{}
		for _, e := range awaitLog(b, "all are connected", 2*native.QPs, native.Events) {
			if e.Kind == rig.Established {
				established[e.QP] = e.Private[195]
			}
		}
		require.Len(t, established, native.QPs)
		for qp, s := range servers {
			require.EqualValues(t, qp, established[qp])
			awaitCM[*roce.RTU](s.peer)
		}
		require.Len(t, servers[0].questions, native.QPs, "no answer of ARP was lost")
	})
}
