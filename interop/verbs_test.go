package interop

import (
	"net/netip"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/host/verbs/nic"
	"github.com/sluice-rdma/sluice/internal/conformance"
	"github.com/sluice-rdma/sluice/internal/guest"
	"github.com/sluice-rdma/sluice/internal/writebw"
)

var guestIP = netip.MustParseAddr(guest.Address)

func TestNICConforms(t *testing.T) {
	for name, config := range map[string]nic.Config{"sleeping": {}, "polling": {BusyPoll: true}} {
		t.Run(name, func(t *testing.T) {
			checkLeaks(t)
			h := conformance.Host{Provider: newNIC(t, config), Addr: guestIP}
			conformance.Run(t, h, h)
		})
	}
}

func TestNICVerbs(t *testing.T) {
	checkLeaks(t)
	h := conformance.Host{Provider: newNIC(t, nic.Config{}), Addr: guestIP}
	conformance.RunOneWay(t, conformance.Local(h), conformance.Local(h), conformance.Table)
}

// make bench judges the figures. This only keeps it working.
func TestWriteBenchmarkRuns(t *testing.T) {
	result, err := writebw.Measure(limited(t), 1)
	require.NoError(t, err)
	require.Positive(t, result.NIC)
	require.Positive(t, result.IBWriteBW)
	t.Logf("%+v MiB/s", result)
}
