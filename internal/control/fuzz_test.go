package control

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzParse(f *testing.F) {
	f.Add(Message{Version: Version, Operation: Read, ID: 7, Serial: 42, Words: []uint32{0, 4}}.Append(nil))
	f.Add(append(Message{Version: Version + 1, Operation: Write | Reply, Status: UnknownVersion}.Append(nil), 1))
	f.Fuzz(func(t *testing.T, datagram []byte) {
		m, ok := Parse(datagram)
		if !ok {
			return
		}
		// All comes back but the reserved byte, and another version's odd tail.
		want := bytes.Clone(datagram[:len(datagram)&^3])
		want[7] = 0
		require.Equal(t, want, m.Append(nil))
		require.True(t, len(want) == len(datagram) || m.Version != Version)
	})
}
