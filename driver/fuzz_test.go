package driver_test

import (
	"bytes"
	"encoding/binary"
	"net/netip"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/driver"
	"github.com/sluice-rdma/sluice/internal/control"
	"github.com/sluice-rdma/sluice/internal/memlink"
	"github.com/sluice-rdma/sluice/internal/regs"
)

const udpPayload = 42 // where it starts in a frame

// answer returns what a board with these registers would send back: its headers are the request's, reversed.
func answer(core map[uint16]uint32, frame []byte) []byte {
	mac := []byte{2, 0, 198, 18, 0, 2}
	if frame[13] == 6 {
		return slices.Concat(frame[6:12], mac, frame[12:21], []byte{2}, mac, frame[38:42], frame[22:32])
	}
	m, _ := control.Parse(frame[udpPayload : 14+binary.BigEndian.Uint16(frame[16:])])
	if m.Done = uint16(len(m.Words)); m.Operation == control.Write {
		m.Done, m.Words = m.Done/2, nil
	}
	for i, address := range m.Words {
		m.Words[i] = core[uint16(address)]
	}
	m.Operation, m.Status, m.Serial = m.Operation|control.Reply, control.Done, 42
	reply := m.Append(slices.Concat(frame[6:12], mac, frame[12:26], mac[2:], frame[26:30], frame[36:38], frame[34:36], frame[38:42]))
	binary.BigEndian.PutUint16(reply[16:], uint16(len(reply)-14))
	binary.BigEndian.PutUint16(reply[38:], uint16(len(reply)-34))
	return reply
}

// One reply is changed. Each call must end, and a success must be whole.
func FuzzReplies(f *testing.F) {
	for victim := range uint8(9) {
		f.Add(victim, uint16(udpPayload+6), []byte{control.AccessFailed, 8: 1}, uint8(4))
		f.Add(victim, uint16(udpPayload+control.HeaderSize), []byte{0xff, 0xff}, uint8(0))
	}
	f.Fuzz(func(t *testing.T, victim uint8, at uint16, changes []byte, cut uint8) {
		hub, core, replies := memlink.New(1), newCore(), uint8(0)
		hub.Filter = func(frame []byte) bool {
			reply := answer(core, frame)
			if replies++; replies-1 == victim {
				for i, change := range changes {
					reply[(int(at)+i)%len(reply)] ^= change
				}
				reply = reply[:max(0, len(reply)-int(cut))]
			}
			hub.Inject(reply)
			return false
		}
		ctx := t.Context()
		config := func() driver.Config {
			return driver.Config{Link: hub.NewPort(), Address: netip.MustParsePrefix("198.18.0.1/15")}
		}
		board, err := driver.Dial(ctx, "198.18.0.2", config())
		if err != nil {
			require.Less(t, victim, replies, "with every reply right: %v", err)
			return
		}
		defer func() { require.NoError(t, board.Close()) }()
		if counters, err := board.Counters(ctx); err == nil {
			require.Len(t, counters, len(regs.Shape{Streams: board.Info().Streams, Outputs: board.Info().Outputs, Verbs: board.Info().Verbs}.Counters()))
		}
		err = board.Write(ctx, driver.Write{Address: regs.Scratch, Value: 1}, driver.Write{Address: regs.PCP, Value: 1})
		require.NotErrorIs(t, err, memlink.ErrStuck)
		found, err := driver.Discover(ctx, config())
		require.NoError(t, err)
		require.LessOrEqual(t, len(found), 2)
	})
}

// noisyBus is a core whose capture rings and counters read as any bytes at all.
type noisyBus []byte

func (b noisyBus) ReadRegister(address uint16) (uint32, error) {
	if address <= regs.BuildID {
		return newCore()[address], nil
	}
	var word [4]byte
	copy(word[:], b[int(address)%len(b):])
	return binary.LittleEndian.Uint32(word[:]), nil
}

func (noisyBus) WriteRegister(uint16, uint32) error { return nil }

func FuzzCaptureRings(f *testing.F) {
	f.Add([]byte{3, 0, 0, 0, 60, 0, 0, 0})
	f.Add(bytes.Repeat([]byte{0xff}, 7))
	f.Fuzz(func(t *testing.T, noise []byte) {
		board, err := driver.Open(t.Context(), noisyBus(append(bytes.Clone(noise), 0)))
		require.NoError(t, err)
		capture, err := board.Capture(t.Context(), nil)
		require.NoError(t, err)
		require.LessOrEqual(t, len(capture.Frames), 2*63)
		for i, frame := range capture.Frames {
			require.Len(t, frame.Data, min(frame.Length, driver.SnapLength))
			require.True(t, i == 0 || capture.Frames[i-1].Time <= frame.Time)
		}
		next, err := board.Capture(t.Context(), capture)
		require.NoError(t, err)
		require.Empty(t, next.Frames, "the rings have not moved")
	})
}
