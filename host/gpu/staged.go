package gpu

import (
	"cmp"
	"unsafe"

	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/internal/backing"
)

// staged is slots with a twin in pinned host memory, to which the NIC writes.
type staged struct {
	*slots
	twin uintptr
}

func (s *staged) prepare(config Config) (err error) {
	if err := s.slots.prepare(config); err != nil {
		return err
	}
	s.twin, err = s.cuda.allocHost.get(uintptr(s.size), 0)
	return adviseOnSize(err)
}

func (s *staged) Register(domain verbs.Domain) (verbs.Region, string, error) {
	twin := unsafe.Slice(*(**byte)(unsafe.Pointer(&s.twin)), s.size) // the driver's memory, not Go's
	region, err := domain.Register(twin, backing.Access)
	return region, "cuda staged", err
}

func (s *staged) Publish(frames []backing.Extent) error {
	return s.current(func() (err error) {
		for _, f := range frames {
			if offset := uintptr(f.Offset); err == nil && f.Size > 0 {
				err = s.cuda.toDevice.call(s.base+offset, s.twin+offset, uintptr(f.Size), s.stream)
			}
		}
		return cmp.Or(err, s.cuda.awaitStream.call(s.stream))
	})
}

func (s *staged) Free() {
	if s.twin != 0 {
		_ = s.current(func() error { return s.cuda.freeHost.call(s.twin) }) // as in slots.Free
	}
	s.slots.Free()
}
