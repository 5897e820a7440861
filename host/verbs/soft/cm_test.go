package soft_test

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"net/netip"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/host/verbs/soft"
	"github.com/sluice-rdma/sluice/internal/memlink"
)

func TestPrivateDataAndDisconnect(t *testing.T) {
	p := newPair(t, soft.Config{VLAN: 7, PathMTU: 1024})
	hello, welcome := bytes.Repeat([]byte{'h'}, verbs.MaxConnectData), bytes.Repeat([]byte{'w'}, verbs.MaxAcceptData)
	p.answer = func(r verbs.Request) {
		require.Equal(t, hello, r.PrivateData())
		require.Equal(t, clientIP, r.Peer().Addr())
		require.Equal(t, 1024, r.PathMTU())
		require.NoError(t, r.Accept(p.server.qp, verbs.ConnConfig{PrivateData: welcome}))
		require.ErrorIs(t, r.Reject(nil), verbs.ErrInvalid)
	}
	p.server.receive(0, 8)
	require.Equal(t, welcome, must(p.dial(verbs.ConnConfig{PrivateData: hello})))
	require.EqualValues(t, 7, p.wire[0].VLAN)

	require.NoError(t, p.client.qp.Close())
	require.ErrorIs(t, p.client.qp.Err(), os.ErrClosed)
	require.Equal(t, verbs.StatusFlushed, p.server.next().Status)
	require.ErrorIs(t, p.server.qp.Err(), verbs.ErrDisconnected)
	require.Len(t, p.wire, 5, "REQ, REP, RTU, DREQ, DREP")
}

func TestEachCMMessageLostOrRepeated(t *testing.T) {
	for i, match := range []func(*roce.Packet) bool{is[*roce.REQ], is[*roce.REP], is[*roce.RTU], is[*roce.DREQ], is[*roce.DREP]} {
		for _, lose := range []bool{true, false} {
			t.Run(fmt.Sprint(i, lose), func(t *testing.T) {
				p, seen := newPair(t, soft.Config{}), 0
				p.drop = func(packet *roce.Packet) bool {
					if !match(packet) || seen == 2 {
						return false
					}
					if seen++; !lose {
						p.Inject(packet.Append(nil))
					}
					return lose
				}
				p.client.receive(0, 8)
				must(p.dial(verbs.ConnConfig{}))
				p.server.send(verbs.SendRequest{Op: verbs.OpSend}) // leaves only once established
				require.Equal(t, verbs.StatusSuccess, p.server.next().Status)
				require.NoError(t, p.client.qp.Close())
				require.ErrorIs(t, p.server.qp.Err(), verbs.ErrDisconnected)
				require.NotZero(t, seen)
				require.Less(t, p.Now(), p.Slow(400*time.Millisecond))
			})
		}
	}
}

func TestRequestStandsInForRTU(t *testing.T) {
	p := newPair(t, soft.Config{})
	p.drop = is[*roce.RTU]
	must(p.dial(verbs.ConnConfig{}))
	p.client.send(verbs.SendRequest{Op: verbs.OpWrite})
	p.runSlow(time.Minute)
	require.NoError(t, p.server.qp.Err())
}

func TestUnconfirmedAcceptEnds(t *testing.T) {
	p := newPair(t, soft.Config{})
	p.drop = is[*roce.RTU]
	must(p.dial(verbs.ConnConfig{}))
	p.runSlow(5 * time.Second)
	require.ErrorIs(t, p.server.qp.Err(), verbs.ErrUnreachable)
	require.ErrorIs(t, p.client.qp.Err(), verbs.ReasonTimeout)
}

func TestBothEndsDisconnectAtOnce(t *testing.T) {
	p := connected(t, soft.Config{}, verbs.ConnConfig{})
	p.server.qp.Disconnect()
	p.client.qp.Disconnect()
	p.runSlow(time.Second)
	require.Len(t, p.wire, 4, "a DREQ and a DREP each way")
}

func TestMRAExtendsTheWait(t *testing.T) {
	p := newPair(t, soft.Config{})
	accept := p.answer
	p.answer = func(r verbs.Request) { p.NewTimer(func() { accept(r) }).Reset(p.Slow(20 * time.Second)) }
	must(p.dial(verbs.ConnConfig{}))
	require.Len(t, messages[*roce.MRA](p.wire), 1)
	require.Len(t, messages[*roce.REQ](p.wire), 2)
}

func TestRefusals(t *testing.T) {
	p := newPair(t, soft.Config{})
	p.answer = func(r verbs.Request) { require.NoError(t, r.Reject([]byte("no"))) }
	_, err := p.dial(verbs.ConnConfig{})
	var reject *verbs.RejectError
	require.ErrorAs(t, err, &reject)
	require.Equal(t, verbs.ReasonConsumer, reject.Reason)
	require.Equal(t, "no\x00", string(reject.PrivateData[:3]))

	good, route := messages[*roce.REQ](p.wire)[0], p.wire[0].Route
	for want, spoil := range map[verbs.Reason]func(*roce.REQ){
		verbs.ReasonInvalidService:   func(r *roce.REQ) { r.ServiceID++ },
		verbs.ReasonInvalidTransport: func(r *roce.REQ) { r.TransportType = 1 },
		verbs.ReasonInvalidGID:       func(r *roce.REQ) { r.RemoteGID = clientIP },
		verbs.ReasonInvalidMTU:       func(r *roce.REQ) { r.MTU = 0 },
		verbs.ReasonConsumer:         func(r *roce.REQ) { r.PrivateData[0] = 1 },
	} {
		req := *good
		spoil(&req)
		rejs := messages[*roce.REJ](p.inject(route.CMPacket(1, &req)))
		require.Equal(t, []*roce.REJ{{RemoteID: req.LocalID, Reason: uint16(want)}}, rejs)
	}
}

func TestRestartedPeerIsStale(t *testing.T) {
	p := newPair(t, soft.Config{})
	must(p.dial(verbs.ConnConfig{}))
	req := messages[*roce.REQ](p.wire)[0]
	req.LocalID++
	answers := p.inject(p.wire[0].CMPacket(1, req))
	require.EqualValues(t, verbs.ReasonStale, messages[*roce.REJ](answers)[0].Reason)
	require.Len(t, messages[*roce.DREQ](answers), 1)
}

func TestNoAnswer(t *testing.T) {
	p := newPair(t, soft.Config{})
	_, err := p.client.newQP().Connect(t.Context(), netip.AddrPortFrom(serverIP.Next(), port), verbs.ConnConfig{})
	require.ErrorIs(t, err, verbs.ErrUnreachable)
	require.ErrorContains(t, err, "to ARP")
	require.Equal(t, p.Slow(4*time.Second), p.Now())

	p.drop = is[*roce.REQ]
	_, err = p.dial(verbs.ConnConfig{})
	require.ErrorIs(t, err, verbs.ErrUnreachable)
	require.ErrorContains(t, err, "RoCEv2")
}

func TestCancelledConnectWithdraws(t *testing.T) {
	p := newPair(t, soft.Config{})
	ctx, cancel := context.WithCancel(t.Context())
	var request verbs.Request
	p.answer = func(r verbs.Request) { request = r; cancel() }
	_, err := p.client.qp.Connect(ctx, serverAddr, verbs.ConnConfig{})
	require.ErrorIs(t, err, context.Canceled)
	p.Run(rtt)
	require.ErrorIs(t, request.Accept(p.server.qp, verbs.ConnConfig{}), verbs.ErrDisconnected)
}

func TestBadArguments(t *testing.T) {
	for _, config := range []soft.Config{
		{}, {IP: netip.IPv6Loopback()}, {IP: clientIP, PathMTU: 1500}, {IP: clientIP, VLAN: 4095}, {IP: clientIP, MAC: net.HardwareAddr{1}},
	} {
		_, err := soft.New(memlink.New(1).NewPort(), config)
		require.ErrorIs(t, err, verbs.ErrInvalid)
	}
	p := newPair(t, soft.Config{})
	c := p.client
	errOf := func(_ any, err error) error { return err }
	readOnly := must(c.domain.Register(c.memory, 0))
	for i, err := range []error{
		errOf(c.domain.Register(nil, 0)),
		errOf(c.domain.NewCQ(0)),
		errOf(c.domain.NewQP(verbs.QPConfig{SendCQ: c.cq, ReceiveCQ: p.server.cq})),
		errOf(p.server.domain.Listen(port)),
		errOf(p.dial(verbs.ConnConfig{PrivateData: make([]byte, verbs.MaxConnectData+1)})),
		errOf(p.dial(verbs.ConnConfig{Retries: 8})),
		c.qp.PostSend(verbs.SendRequest{Op: verbs.OpSend}),
		c.qp.PostReceive(verbs.ReceiveRequest{Local: c.span(len(c.memory), 1)}),
		c.qp.PostReceive(verbs.ReceiveRequest{Local: c.span(-1, 1)}),
		c.qp.PostReceive(verbs.ReceiveRequest{Local: p.server.span(0, 1)}),
		c.qp.PostReceive(verbs.ReceiveRequest{Local: verbs.Span{Region: readOnly, Length: 1}}),
	} {
		require.ErrorIs(t, err, verbs.ErrInvalid, i)
	}
	must(p.dial(verbs.ConnConfig{}))
	require.ErrorIs(t, errOf(p.dial(verbs.ConnConfig{})), verbs.ErrInvalid)
	require.NoError(t, c.domain.Close())
	require.ErrorIs(t, errOf(c.domain.NewCQ(1)), verbs.ErrClosed)
	require.ErrorIs(t, c.cq.Wait(t.Context()), verbs.ErrClosed)
}
