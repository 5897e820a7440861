package boardverbs

import (
	"net/netip"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/internal/regbus"
	"github.com/sluice-rdma/sluice/internal/ring"
)

// Whatever the board reports, each request completes at most once, and no slot is free twice.
func FuzzReports(f *testing.F) {
	const last, completion, receive = 1 << 12, fromCompletions << 14, fromReceives << 14
	for _, seed := range [][]uint32{
		{completion, receive, 8, 0, 0, 0},
		{completion | 5<<8, last | eventClosed<<8, closedByPeer, receive | 5<<8, 0, 0, 0, 0},
		{last | eventRequest<<8 | 1, 0, last | eventCreated<<8 | 2, 9, last | eventEstablished<<8, 16},
		{3 << 14},
	} {
		f.Add(bytesOf(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		s := newSession(&provider{bus: regbus.Bus{Clock: verbs.RealClock{}}, config: Config{PathMTU: 1024}})
		s.ip = netip.MustParseAddr("198.18.0.2")
		for index := range 3 {
			s.slots[index] = &slot{s: s, index: index}
		}
		d := &domain{s: s}
		c := &cq{owned: d.own(), queue: ring.New[verbs.Completion](2)}
		q := &qp{owned: d.own(), slot: s.slots[0], state: connected}
		q.sends, q.receives = queue{cq: c, requests: ring.New[work](1)}, queue{cq: c, requests: ring.New[work](1)}
		q.slot.qp, q.slot.inUse, s.qps = q, true, []*qp{q}
		s.listeners, s.free = []*listener{{owned: d.own()}}, []*slot{s.slots[1], s.slots[2]}
		s.shareSlots()
		require.NoError(t, q.PostSend(verbs.SendRequest{Op: verbs.OpSend}))
		require.NoError(t, q.PostReceive(verbs.ReceiveRequest{}))

		s.polled(wordsOf(data), []uint32{s.token, 0, 0, uint32(len(wordsOf(data)))}, true)
		s.stop(errSessionOver)
		require.NoError(t, c.err)
		require.Equal(t, 2, c.queue.Len())
		for i, l := range s.free {
			require.NotContains(t, s.free[:i], l)
		}
	})
}
