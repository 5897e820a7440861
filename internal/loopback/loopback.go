// Package loopback shares 127.0.0.0/8 among tests and benchmarks that run at the same time, each of
// which needs UDP port 4791.
package loopback

import (
	"net/netip"
	"os"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/internal/udpbatch"
)

var handedOut atomic.Uint32

// Addr returns an address that differs from this process's last 250, and is unlikely to be another's.
func Addr() netip.Addr {
	id := os.Getpid()%0xfe00 + 0x100
	return netip.AddrFrom4([4]byte{127, byte(id >> 8), byte(id), byte(1 + handedOut.Add(1)%254)})
}

// ClaimDefault waits until no other test uses 127.0.0.1, the source of every route on loopback,
// and keeps them off it until the test ends.
func ClaimDefault(t testing.TB) {
	var token *udpbatch.Socket // whoever has this port has the claim, until they exit
	require.Eventually(t, func() bool {
		token, _ = udpbatch.Listen(netip.MustParseAddrPort("127.0.47.91:14791"))
		return token != nil
	}, 2*time.Minute, 20*time.Millisecond, "another test keeps 127.0.0.1")
	t.Cleanup(func() { require.NoError(t, token.Close()) })
}
