package soft_test

import (
	"bytes"
	"context"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/host/verbs/soft"
	"github.com/sluice-rdma/sluice/internal/memlink"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	port  = 7471
	depth = 64
	rtt   = 2 * memlink.Delay
)

var (
	clientIP   = netip.MustParseAddr("198.18.0.1")
	serverIP   = netip.MustParseAddr("198.18.0.2")
	serverAddr = netip.AddrPortFrom(serverIP, port)
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// end is one side of a connection.
type end struct {
	*soft.Provider
	t      testing.TB
	ip     netip.Addr
	domain verbs.Domain
	cq     verbs.CQ
	qp     verbs.QP
	memory []byte
	region verbs.Region
}

func newEnd(t testing.TB, link soft.Link, config soft.Config) *end {
	return openEnd(t, must(soft.New(link, config)), config.IP)
}

func openEnd(t testing.TB, provider *soft.Provider, ip netip.Addr) *end {
	e := &end{Provider: provider, t: t, ip: ip, memory: make([]byte, 1<<20)}
	e.domain = must(e.Open(t.Context(), ip))
	t.Cleanup(func() { require.NoError(t, e.domain.Close()) })
	e.region = must(e.domain.Register(e.memory, verbs.RemoteWrite|verbs.RemoteRead|verbs.RemoteAtomic))
	e.cq = must(e.domain.NewCQ(2 * depth))
	e.qp = e.newQP()
	return e
}

func (e *end) newQP() verbs.QP { return e.newQPOf(verbs.RC) }

func (e *end) newQPOf(transport verbs.Transport) verbs.QP {
	return must(e.domain.NewQP(verbs.QPConfig{Transport: transport, SendCQ: e.cq, ReceiveCQ: e.cq, SendDepth: depth, ReceiveDepth: depth}))
}

func (e *end) span(offset, length int) verbs.Span {
	return verbs.Span{Region: e.region, Offset: offset, Length: length}
}

func (e *end) send(r verbs.SendRequest) { require.NoError(e.t, e.qp.PostSend(r)) }

func (e *end) receive(offset, length int) {
	require.NoError(e.t, e.qp.PostReceive(verbs.ReceiveRequest{ID: uint64(offset), Local: e.span(offset, length)}))
}

func (e *end) next() verbs.Completion {
	var batch [1]verbs.Completion
	require.NoError(e.t, e.cq.Wait(context.Background()))
	require.Equal(e.t, 1, must(e.cq.Poll(batch[:])))
	return batch[0]
}

// pair is a client and a server on a hub.
type pair struct {
	*memlink.Hub
	client, server *end
	listener       verbs.Listener
	answer         func(verbs.Request)
	wire           []roce.Packet // what the ports sent, dropped or not
	drop           func(*roce.Packet) bool
}

func newPair(t testing.TB, config soft.Config) *pair {
	config.Seed++
	p := &pair{Hub: memlink.New(config.Seed)}
	config.IP = clientIP
	p.client = newEnd(t, p.NewPort(), config)
	config.IP = serverIP
	p.server = newEnd(t, p.NewPort(), config)
	p.listener = must(p.server.domain.Listen(port))
	p.answer = func(r verbs.Request) { require.NoError(t, r.Accept(p.server.qp, verbs.ConnConfig{})) }

	noWait, cancel := context.WithCancel(context.Background())
	cancel()
	p.AfterEvent = func() {
		if r, err := p.listener.Next(noWait); err == nil {
			p.answer(r)
		}
	}
	p.Filter = func(frame []byte) bool {
		var packet roce.Packet
		if packet.Parse(bytes.Clone(frame)) != nil {
			return true
		}
		p.wire = append(p.wire, packet)
		return p.drop == nil || !p.drop(&packet)
	}
	return p
}

func (p *pair) dial(config verbs.ConnConfig) ([]byte, error) {
	return p.client.qp.Connect(context.Background(), serverAddr, config)
}

func connected(t testing.TB, config soft.Config, conn verbs.ConnConfig) *pair {
	p := newPair(t, config)
	must(p.dial(conn))
	p.Run(rtt)
	p.wire = nil
	return p
}

// runSlow lets a nominal time pass.
func (p *pair) runSlow(d time.Duration) { p.Run(p.Slow(d)) }

// forged returns a packet that seems to come from the client.
func (p *pair) forged(opcode roce.Opcode, psn uint32) roce.Packet {
	route := roce.Route{SrcMAC: [6]byte{2, 0, 198, 18, 0, 1}, DstMAC: [6]byte{2, 0, 198, 18, 0, 2}, SrcIP: clientIP, DstIP: serverIP}
	return route.Packet(opcode, p.server.qp.Number(), psn)
}

// inject delivers a packet, and returns what was sent in answer.
func (p *pair) inject(packet roce.Packet) []roce.Packet {
	p.wire = nil
	p.Inject(packet.Append(nil))
	p.Run(memlink.Delay)
	return p.wire
}

func messages[M roce.Message](packets []roce.Packet) (found []M) {
	for _, packet := range packets {
		_, message, _ := packet.CMMessage()
		if m, ok := message.(M); ok {
			found = append(found, m)
		}
	}
	return found
}

func is[M roce.Message](p *roce.Packet) bool { return len(messages[M]([]roce.Packet{*p})) == 1 }
