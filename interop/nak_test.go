package interop

import (
	"context"
	"errors"
	"net/netip"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/cosim"
	"github.com/sluice-rdma/sluice/host"
	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/host/verbs/nic"
	"github.com/sluice-rdma/sluice/internal/guest"
)

// spy is a provider that shows the test a stream's regions.
type spy struct {
	verbs.Provider
	regions map[verbs.Access]verbs.Region
}

func (s spy) Open(ctx context.Context, addr netip.Addr) (verbs.Domain, error) {
	domain, err := s.Provider.Open(ctx, addr)
	return spiedDomain{domain, s.regions}, err
}

type spiedDomain struct {
	verbs.Domain
	regions map[verbs.Access]verbs.Region
}

func (d spiedDomain) Register(memory []byte, access verbs.Access) (region verbs.Region, err error) {
	region, err = d.Domain.Register(memory, access)
	d.regions[access&verbs.RemoteWrite] = region
	return region, err
}

// spoilPayload makes each payload packet claim to end a WRITE that never began.
var spoilPayload = guest.Do(func(any) error {
	return setFault(func(p *cosim.Packet, seen packet) {
		var in roce.Packet
		if seen.isPayload() && in.Parse(p.Data) == nil {
			in.Opcode = roce.WriteLast
			p.Data = in.Append(nil)
		}
	})
})

// Linux itself sends each NAK, while a frame is half delivered.
func TestFatalNAKs(t *testing.T) {
	revoke := func(access verbs.Access) func(*testing.T, spy) {
		return func(t *testing.T, s spy) {
			require.NoError(t, s.regions[access].Close())
			passPayload(t, -1)
		}
	}
	for _, c := range []struct {
		name     string
		provoke  func(*testing.T, spy)
		syndrome roce.Syndrome
		status   verbs.Status
	}{
		{"revoked rkey", revoke(verbs.RemoteWrite), roce.NAKAccess, verbs.StatusRemoteAccess},
		{"revoked receive buffer", revoke(0), roce.NAKOperation, verbs.StatusRemoteOperation},
		{"invalid request", func(t *testing.T, _ spy) { spoilPayload(t, nil) }, roce.NAKInvalidRequest, verbs.StatusRemoteInvalidRequest},
	} {
		t.Run(c.name, func(t *testing.T) {
			checkLeaks(t)
			board{FrameSize: frameSize}.start(t)
			passPayload(t, 10)
			provider := spy{newNIC(t, nic.Config{}), map[verbs.Access]verbs.Region{}}
			s := dial(t, host.Config{Provider: provider, Slots: 1, Timeout: patience})
			for seen, ctx := 0, limited(t); seen <= 10; require.NoError(t, ctx.Err()) {
				seen += len(capturedWhere(t, packet.isPayload))
			}

			c.provoke(t, provider)
			_, err := s.Next(limited(t))
			t.Log(err)
			_, isStatus := errors.AsType[verbs.Status](err)
			require.True(t, isStatus || errors.Is(err, host.ErrDisconnected), err)
			awaitRegister(t, "stream0.connected", 0)
			assert.EqualValues(t, c.status, register(t, "error_status"))
			assert.EqualValues(t, 1, register(t, "qp_errors"))

			packets := captured(t, nil)
			nak := slices.IndexFunc(packets, func(p packet) bool { return p.Syndrome == c.syndrome })
			require.GreaterOrEqual(t, nak, 0, "Linux sent no %v", c.syndrome)
			assert.EqualValues(t, packets[nak].PSN, register(t, "error_psn"))
			sent := register(t, "tx_packets")
			require.NoError(t, s.Close())
			assert.Equal(t, sent, register(t, "tx_packets"), "the board must not retry")

			passPayload(t, -1)
			receiveExact(t, dial(t, host.Config{Slots: 2}), 3)
		})
	}
}
