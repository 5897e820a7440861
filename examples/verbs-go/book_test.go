package main

import (
	"context"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/cosim"
	"github.com/sluice-rdma/sluice/driver"
	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/host/verbs/soft"
)

func TestTheBookIsSignedBetweenSoftwareAndTheCore(t *testing.T) {
	sim, err := cosim.Start(t.Context(), cosim.Config{
		Preset: "stream10", Params: map[string]string{"VERBS": "1", "USER_QPS": "4", "OUTPUTS": "1", "BUFFER_BYTES": "262144"},
		RoundTrip: 5 * time.Microsecond, TimeLimit: 20 * time.Millisecond,
	})
	require.NoError(t, err)
	defer func() { require.NoError(t, sim.Close()) }()

	board, err := driver.Open(t.Context(), sim.Board())
	require.NoError(t, err)
	memory, address := sim.Board().Memory()
	fpga, err := board.Verbs(driver.VerbsConfig{Memory: memory, Address: address})
	require.NoError(t, err)
	hostIP := netip.MustParseAddr("198.18.0.1")
	software, err := soft.New(sim.Link().NewPort(nil), soft.Config{IP: hostIP, PathMTU: 1024})
	require.NoError(t, err)

	visit(t, software, fpga, sim.Board().Identity().Address.Addr())
	visit(t, fpga, software, hostIP)
}

func visit(t *testing.T, visitor, server verbs.Provider, addr netip.Addr) {
	ctx, stop := context.WithCancel(t.Context())
	listening, served := make(chan struct{}), make(chan error, 1)
	go func() { served <- serve(ctx, server, addr, func() { close(listening) }) }()
	select {
	case <-listening:
	case err := <-served:
		t.Fatal(err)
	}
	defer func() {
		stop()
		require.ErrorIs(t, <-served, context.Canceled)
	}()

	last := ""
	for i, name := range []string{"Augusta", "Bob"} {
		number, previous, err := sign(ctx, visitor, addr, name)
		require.NoError(t, err)
		t.Logf("%s on %s is visitor %d of the book on %s, after %q", name, visitor.Name(), number, server.Name(), previous)
		require.Equal(t, []any{uint64(i + 1), last}, []any{number, previous})
		last = name
	}
}
