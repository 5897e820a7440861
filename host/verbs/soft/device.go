package soft

import (
	"fmt"

	"github.com/sluice-rdma/sluice/host/verbs"
)

func (d *domain) Device() verbs.Device { return verbs.Device{Name: d.p.Name(), NUMANode: -1} }

const hostMemoryOnly = "provider soft reaches only host memory: use that, or an RDMA NIC"

func (d *domain) RegisterDMABuf(int, uint64, int, verbs.Access) (verbs.Region, error) {
	return nil, fmt.Errorf("%w: %s", verbs.ErrNoDMABuf, hostMemoryOnly)
}

func (d *domain) RegisterPeerMemory(uintptr, int, verbs.Access) (verbs.Region, error) {
	return nil, fmt.Errorf("%w: %s", verbs.ErrNoPeerMem, hostMemoryOnly)
}
