package interop

import (
	"net/netip"
	"testing"

	"github.com/sluice-rdma/sluice/host/verbs/nic"
	"github.com/sluice-rdma/sluice/internal/conformance"
	"github.com/sluice-rdma/sluice/internal/guest"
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
