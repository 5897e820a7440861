package nic

import (
	"context"
	"errors"
	"net/netip"

	"github.com/sluice-rdma/sluice/host/verbs"
)

func (d *domain) Allocate(int) ([]byte, error) { return nil, errors.ErrUnsupported }

func (d *domain) NewDestination(context.Context, netip.Addr, uint32, uint32) (verbs.Destination, error) {
	return nil, errors.ErrUnsupported
}

func (q *qp) Pair(context.Context, verbs.Path, verbs.ConnConfig) error { return errors.ErrUnsupported }
