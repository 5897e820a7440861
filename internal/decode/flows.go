package decode

import (
	"net/netip"

	"github.com/sluice-rdma/sluice/host/roce"
)

const maxFlows = 1 << 14

// flow is one direction of a connection.
type flow struct {
	src, dst netip.Addr
	qp       uint32
}

// flows holds the newest PSN of each flow's requests. When full, it forgets them all.
type flows map[flow]uint32

// goesBack notes a request, and reports whether its flow had come as far before.
func (f flows) goesBack(key flow, psn uint32) bool {
	newest, known := f[key]
	if known && (newest-psn)&roce.PSNMask <= roce.PSNMask/2 {
		return true
	}
	if !known && len(f) == maxFlows {
		clear(f)
	}
	f[key] = psn
	return false
}
