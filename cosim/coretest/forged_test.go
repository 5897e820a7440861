package coretest

import (
	"bytes"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/driver"
	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/internal/conformance"
)

func TestTheCoreAnswersForgedPacketsAsLinuxDoes(t *testing.T) {
	each(t, full, func(t *testing.T, b *bench) {
		core, absent := b.fpga(driver.VerbsConfig{QPs: 0b11}), b.software(256) // which answers ARP
		var answers [][]byte
		port := b.Link().NewPort(nil)
		port.Attach(func(frame []byte) {
			if new(roce.Packet).Parse(frame) == nil {
				answers = append(answers, bytes.Clone(frame))
			}
		}, nil)
		conformance.RunForged(t, conformance.Local(core), conformance.Wire{
			Route: roce.Route{
				SrcMAC: [6]byte{2, 0, 198, 18, 1, 1}, DstMAC: [6]byte(b.Board().Identity().MAC), SrcIP: absent.Addr, DstIP: core.Addr, SrcPort: 0xc000,
			},
			Send: func(t testing.TB, frame []byte) { require.NoError(t, port.Send(frame)) },
			Receive: func(t testing.TB) (frame []byte) {
				require.NoError(t, b.RunUntil(func() bool { return len(answers) > 0 }, 100*time.Microsecond))
				frame, answers = answers[0], answers[1:]
				return frame
			},
		})
		require.Empty(t, answers)
	})
}
