package route

import (
	"net/netip"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"
)

func TestLookupOnLoopback(t *testing.T) {
	peer := netip.MustParseAddr("127.0.0.9")
	r, err := Lookup(netip.Addr{}, peer)
	require.NoError(t, err)
	require.Equal(t, "127.0.0.1", r.Source.String())
	require.Equal(t, "lo", r.Interface)
	require.Greater(t, r.MTU, 1000)

	r, err = Lookup(peer.Next(), peer)
	require.NoError(t, err)
	require.Equal(t, peer.Next(), r.Source)
}

func TestRDMADevice(t *testing.T) {
	sysfs := fstest.MapFS{
		"class/infiniband/rxe0/ports/1/gid_attrs/ndevs/1":                        {Data: []byte("eth1\n")},
		"class/net/eth2/device/infiniband/irdma0/node_type":                      {},
		"class/net/vlan5/lower_bond0/lower_eth3/device/infiniband/mlx5_0/fw_ver": {},
		"class/net/vlan6/lower_eth10/device/vendor":                              {},
	}
	for netdev, want := range map[string]string{
		"eth1": "rxe0", "eth2": "irdma0", "vlan5": "mlx5_0", "vlan6": "", "eth10": "", "eth": "",
	} {
		require.Equal(t, want, RDMADevice(sysfs, netdev), netdev)
	}
}
