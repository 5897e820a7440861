package interop

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/cosim"
	"github.com/sluice-rdma/sluice/host"
	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/host/verbs/nic"
	"github.com/sluice-rdma/sluice/internal/guest"
)

var stale int // outside the guest, under tap's lock

var (
	dropFirstREQ = guest.Do(func(any) error {
		dropped := false
		return setFault(func(p *cosim.Packet, seen packet) {
			if seen.REQ != nil && !dropped {
				p.Drop, dropped = true, true
			}
		})
	})

	// repeatQPN gives the second connection's REP the QP number of the first's.
	repeatQPN = guest.Do(func(any) error {
		var first *roce.REP
		repeated := false
		stale = 0
		return setFault(func(p *cosim.Packet, _ packet) {
			var parsed roce.Packet
			_ = parsed.Parse(p.Data) // the tap passes on only what parses
			id, message, _ := parsed.CMMessage()
			switch m := message.(type) {
			case *roce.REJ:
				if verbs.Reason(m.Reason) == verbs.ReasonStale {
					stale++
				}
			case *roce.REP:
				if first == nil {
					first = m
				} else if m.RemoteID != first.RemoteID && !repeated {
					m.QPN, repeated = first.QPN, true
					forged := parsed.CMPacket(id, m)
					p.Data = forged.Append(nil)
				}
			}
		})
	})

	staleRejects = guest.Outside(func(any) (int, error) {
		tap.Lock()
		defer tap.Unlock()
		return stale, nil
	})
)

func TestDialOutlastsALostREQ(t *testing.T) {
	board{FrameSize: 5000}.start(t)
	dropFirstREQ(t, nil)
	receiveExact(t, dial(t, host.Config{}), 2)
}

// Stats polls the CQ too. With this timeout, no probe comes to wake a Next that missed its frame.
func TestNextWakesWhenAnotherGoroutineTakesItsCompletion(t *testing.T) {
	board{FrameSize: 5000}.start(t)
	for _, busy := range []bool{false, true} {
		s := dial(t, host.Config{Provider: newNIC(t, nic.Config{BusyPoll: busy}), Slots: 1, Timeout: time.Hour})
		ctx, stop := context.WithTimeout(t.Context(), 30*time.Second)
		go func() {
			for ctx.Err() == nil {
				s.Stats()
			}
		}()
		for range 10 {
			f, err := s.Next(ctx)
			require.NoError(t, err)
			f.Release()
		}
		stop()
		require.NoError(t, s.Close())
	}
}
