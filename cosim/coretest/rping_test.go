package coretest

import (
	"encoding/binary"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/cosim"
	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/host/verbs/soft"
	"github.com/sluice-rdma/sluice/internal/rig"
)

// An rpingClient does what `rping -c -V` does.
type rpingClient struct {
	b      *bench
	port   *cosim.Port
	domain verbs.Domain
	cq     verbs.CQ
	qp     verbs.QP
}

func eachRping(t *testing.T, designs []design, test func(*testing.T, *bench)) {
	each(t, designs, func(t *testing.T, b *bench) {
		b.pins.StartRping()
		b.run(5 * time.Microsecond)
		test(t, b)
	})
}

func (b *bench) newRpingClient(n byte) *rpingClient {
	provider, port := b.newHost(n, soft.Config{PathMTU: 1024})
	domain, err := provider.Open(b.t.Context(), netip.MustParseAddr(boardIP))
	require.NoError(b.t, err)
	return &rpingClient{b: b, port: port, domain: domain}
}

func (c *rpingClient) connect() (err error) {
	c.cq, err = c.domain.NewCQ(8)
	require.NoError(c.b.t, err)
	c.qp, err = c.domain.NewQP(verbs.QPConfig{SendCQ: c.cq, ReceiveCQ: c.cq, SendDepth: 4, ReceiveDepth: 2})
	require.NoError(c.b.t, err)
	server := netip.AddrPortFrom(netip.MustParseAddr(boardIP), rig.RpingPort)
	_, err = c.qp.Connect(c.b.t.Context(), server, verbs.ConnConfig{Reads: 1, PeerReads: 1})
	return err
}

func (c *rpingClient) register(memory []byte) verbs.Span {
	region, err := c.domain.Register(memory, verbs.RemoteRead|verbs.RemoteWrite)
	require.NoError(c.b.t, err)
	return verbs.Span{Region: region, Length: len(memory)}
}

func (c *rpingClient) advert(buffer []byte) []byte {
	remote, be := c.register(buffer).Region.Remote(0), binary.BigEndian
	return be.AppendUint32(be.AppendUint32(be.AppendUint64(nil, remote.Address), remote.RKey), uint32(len(buffer)))
}

// tell sends a message and waits for the go-ahead. Its error is why the connection ended instead.
func (c *rpingClient) tell(message []byte) error {
	t := c.b.t
	require.NoError(t, c.qp.PostReceive(verbs.ReceiveRequest{Local: c.register(make([]byte, 16))}))
	require.NoError(t, c.qp.PostSend(verbs.SendRequest{Op: verbs.OpSend, Local: c.register(message)}))
	for done := make([]verbs.Completion, 1); done[0].Op != verbs.OpReceive; {
		require.NoError(t, c.cq.Wait(t.Context()))
		_, err := c.cq.Poll(done)
		require.NoError(t, err)
		if done[0].Status != verbs.StatusSuccess {
			return c.qp.Err()
		}
		require.True(t, done[0].Op != verbs.OpReceive || done[0].Length == 16, "rping wants a go-ahead of 16 bytes")
	}
	return nil
}

func (c *rpingClient) ping(sizes ...int) {
	for _, size := range sizes {
		source, sink := c.b.bytes(size), make([]byte, size)
		want := string(source)
		require.NoError(c.b.t, c.tell(c.advert(source)))
		clear(source) // the go-ahead says that it has been read
		require.NoError(c.b.t, c.tell(c.advert(sink)))
		require.True(c.b.t, want == string(sink), "the pong of %d bytes is not the ping", size)
	}
}

func TestRpingServesOneClientAfterAnother(t *testing.T) {
	eachRping(t, full, func(t *testing.T, b *bench) {
		for n, sizes := range [][]int{{26, 1023, 1024, 1025}, {65535, 16385, 64}} {
			c := b.newRpingClient(byte(1 + n))
			require.NoError(t, c.connect())
			c.ping(sizes...)
			require.NoError(t, c.tell(c.advert(b.bytes(100))), "the next client must not start with a pong")
			require.NoError(t, c.qp.Close())
		}
	})
}

func TestRpingSurvivesLoss(t *testing.T) {
	eachRping(t, []design{fullNarrow}, func(t *testing.T, b *bench) {
		c := b.newRpingClient(1)
		require.NoError(t, c.connect())
		b.Link().SetFaults(cosim.ToBoard, cosim.Faults{Loss: 0.05})
		b.Link().SetFaults(cosim.FromBoard, cosim.Faults{Loss: 0.05})
		c.ping(26, 20000, 5000, 100, 20001)
	})
}

func TestRpingDropsABadClientAndServesTheNext(t *testing.T) {
	eachRping(t, full, func(t *testing.T, b *bench) {
		c := b.newRpingClient(1)
		good := c.advert(b.bytes(100))
		wrongKey := append([]byte(nil), good...)
		wrongKey[8] ^= 0x80
		for i, message := range [][]byte{good[:8], good[:15], append(good[:16:16], good...), c.advert(make([]byte, 65537)), wrongKey} {
			require.NoError(t, c.connect(), "message %d", i)
			require.Error(t, c.tell(message), "message %d", i)
			require.NoError(t, c.qp.Close())
			b.run(2 * roundTrip)
		}
		require.NoError(t, c.connect())
		c.ping(100)
	})
}

func TestRpingKeepsALiveClientAndGivesUpADeadOne(t *testing.T) {
	eachRping(t, []design{fullNarrow}, func(t *testing.T, b *bench) {
		first, second := b.newRpingClient(1), b.newRpingClient(2)
		require.NoError(t, first.connect())
		first.ping(64)
		require.Error(t, second.connect())
		first.ping(64)

		first.port.Unplug()
		b.SetSpeedUp(10_000)
		require.Error(t, second.connect())
		b.until("the probe has failed", 5*time.Millisecond, func() bool { b.run(soon); return b.register("qp_errors") != 0 })
		b.SetSpeedUp(1000)
		b.run(soon)
		require.NoError(t, second.connect())
		second.ping(64)
	})
}
