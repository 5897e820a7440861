package backing

import (
	"golang.org/x/sys/unix"

	"github.com/sluice-rdma/sluice/host/verbs"
)

// Or returns s, or in place of the zero Source one whose blocks last as long as a domain. That suits
// a device with memory of its own too.
func (s Source) Or(domain verbs.Domain) Source {
	if s.open != nil {
		return s
	}
	return Allocated(func(size int, nic verbs.Device) (Block, error) {
		memory, err := domain.Allocate(size)
		if err != nil {
			return nil, err
		}
		_, _ = unix.Madvise(memory, unix.MADV_HUGEPAGE), preferNode(memory, nic.NUMANode) // advice, as in openHost
		return Slice(memory), nil
	})
}
