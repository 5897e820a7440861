package soft_test

import (
	"io"
	"net"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/host/verbs/soft"
)

func TestSocketLink(t *testing.T) {
	path := filepath.Join(t.TempDir(), "s")
	_, err := soft.DialSocket(t.Context(), path)
	require.ErrorContains(t, err, "start a peer")

	var running sync.WaitGroup
	defer running.Wait()
	cable := must(net.Listen("unix", path))
	clientLink, left := must(soft.DialSocket(t.Context(), path)), must(cable.Accept())
	serverLink, right := must(soft.DialSocket(t.Context(), path)), must(cable.Accept())
	defer func() {
		for _, c := range []io.Closer{clientLink, clientLink, serverLink, right, cable} {
			assert.NoError(t, c.Close())
		}
	}()
	running.Go(func() { _, _ = io.Copy(left, right) })
	running.Go(func() { _, _ = io.Copy(right, left) })

	client, server := newEnd(t, clientLink, soft.Config{IP: clientIP}), newEnd(t, serverLink, soft.Config{IP: serverIP})
	listener := must(server.domain.Listen(port))
	running.Go(func() { assert.NoError(t, must(listener.Next(t.Context())).Accept(server.qp, verbs.ConnConfig{})) })
	must(client.qp.Connect(t.Context(), serverAddr, verbs.ConnConfig{}))
	exchange(t, client, server, 4096)

	client.receive(0, 1)
	require.NoError(t, left.Close())
	require.ErrorIs(t, clientLink.Wait(t.Context(), nil), soft.ErrLinkDown)
	require.NoError(t, clientLink.Close())
	require.Equal(t, verbs.StatusFlushed, client.next().Status)
	require.ErrorContains(t, client.qp.Err(), "went away")
}
