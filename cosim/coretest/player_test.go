package coretest

import (
	"bytes"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/host"
	"github.com/sluice-rdma/sluice/host/verbs/soft"
	"github.com/sluice-rdma/sluice/internal/rig"
)

// A player sends frames to output 0, and remembers them so that it can judge what comes out.
type player struct {
	*rig.Output
	b      *bench
	sender *host.Sender
	noise  []byte
	sent   []rig.OutputFrame
	played func() []rig.OutputFrame
	judged int
}

func (b *bench) player() *player {
	output := b.pins.Outputs[0]
	return &player{Output: output, b: b, played: output.Record()}
}

// dial connects from host 1, unless config has a provider.
func (p *player) dial(config host.OutputConfig) *player {
	b := p.b
	b.t.Helper()
	if config.Provider == nil {
		config.Provider, _ = b.newHost(1, soft.Config{})
	}
	sender, err := host.DialOutput(b.t.Context(), b.Board().Identity().Address.Addr().String(), config)
	require.NoError(b.t, err)
	b.t.Cleanup(func() { _ = sender.Close() })
	p.sender, p.noise = sender, b.bytes(config.SlotSize+4096)
	return p
}

func (p *player) count(name string) int { return int(p.b.register("output0." + name)) }

// put sends frames of these sizes, of which no two are likely to be alike.
func (p *player) put(sizes ...int) {
	t, random := p.b.t, p.b.rand
	t.Helper()
	for _, size := range sizes {
		f := rig.OutputFrame{
			Data: p.noise[random.IntN(4096):][:size], Width: uint16(random.Uint32()), Height: uint16(random.Uint32()),
			Stride: random.Uint32(), Format: random.Uint32(), Metadata: [16]byte(p.b.bytes(16)),
		}
		buffer, err := p.sender.Get(t.Context())
		require.NoError(t, err)
		require.NoError(t, p.sender.Put(buffer, copy(buffer.Bytes(), f.Data), host.Description{
			Width: int(f.Width), Height: int(f.Height), Stride: int(f.Stride), Format: f.Format, Metadata: f.Metadata,
		}))
		p.sent = append(p.sent, f)
	}
}

// next requires that the next frame out is the start of the next that was sent, and is flagged unless
// it is all of that. It reports which.
func (p *player) next() (whole bool) {
	t := p.b.t
	t.Helper()
	p.b.until("a frame is played", 20*time.Millisecond, func() bool { return len(p.played()) > p.judged })
	got, want := p.played()[p.judged], p.sent[0]
	require.True(t, bytes.HasPrefix(want.Data, got.Data), "bytes of frame %d", p.judged)
	require.Equal(t, len(got.Data) < len(want.Data), got.Error, "frame %d has %d of %d bytes", p.judged, len(got.Data), len(want.Data))
	got.Data, want.Data, want.Error, want.Start, want.End = nil, nil, got.Error, got.Start, got.End
	require.Equal(t, want, got, "description of frame %d", p.judged)
	p.sent, p.judged = p.sent[1:], p.judged+1
	return !got.Error
}

// finish requires that every frame that was sent comes out whole, and no other.
func (p *player) finish() {
	t := p.b.t
	t.Helper()
	require.NoError(t, p.sender.Flush(t.Context()))
	for len(p.sent) > 0 {
		require.True(t, p.next(), "frame %d was cut short", p.judged-1)
	}
	p.b.run(2 * roundTrip)
	require.Len(t, p.played(), p.judged)
}

// fifoBytes returns the default of OUTPUT_FIFO_BYTES.
func (p *player) fifoBytes() int { return 256 * p.b.pins.DataBits }
