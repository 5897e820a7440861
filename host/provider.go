package host

import (
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"sync"

	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/host/verbs/nic"
	"github.com/sluice-rdma/sluice/host/verbs/soft"
	"github.com/sluice-rdma/sluice/internal/route"
)

// Tests replace these.
var (
	sysfs  fs.FS = os.DirFS("/sys")
	newNIC       = func() (verbs.Provider, error) { return nic.New(nic.Config{}) }
)

// sharedUDP serves all of the process's streams, because an address has only one port 4791.
var sharedUDP = sync.OnceValues(func() (verbs.Provider, error) { return soft.NewUDP(soft.Config{}) })

// chooseProvider goes by whether there is an RDMA device, never by whether it works.
func chooseProvider(board netip.Addr) (verbs.Provider, error) {
	r, err := route.Lookup(netip.Addr{}, board)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnreachable, err)
	}
	device := route.RDMADevice(sysfs, r.Interface)
	switch {
	case device == "" && board.Is6():
		return nil, fmt.Errorf("%w: %s has no RDMA device, and provider soft speaks only IPv4", ErrNoProvider, r.Interface)
	case device == "":
		return sharedUDP()
	}
	provider, err := newNIC()
	if err != nil {
		return nil, fmt.Errorf("%s has the RDMA device %s, but %w", r.Interface, device, err)
	}
	return provider, nil
}
