package pattern

import (
	"encoding/hex"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestGoldenBytes(t *testing.T) {
	id := ID{Frame: 1, Stream: 3} // the key is 0x3c6ef365
	b := make([]byte, 22)
	Fill(b, id)
	require.Equal(t, "65f36e3c"+"64f36e3c"+"67f36e3c"+"66f36e3c"+"61f36e3c"+"60f3", hex.EncodeToString(b))
	require.Equal(t, [16]byte{0: 1, 4: 3}, id.Metadata())
	require.Equal(t, id, FromMetadata(id.Metadata()))
}

func TestVerifyFindsEveryWrongByte(t *testing.T) {
	for size := range 40 {
		b, id := make([]byte, size), ID{Frame: uint32(size)}
		Fill(b, id)
		require.NoError(t, Verify(b, id))
		for i := range b {
			b[i] ^= 0x10
			require.ErrorContains(t, Verify(b, id), fmt.Sprintf("byte %d ", i))
			b[i] ^= 0x10
		}
	}
}

func BenchmarkVerify(b *testing.B) {
	frame := make([]byte, 1920*1080)
	Fill(frame, ID{})
	b.SetBytes(int64(len(frame)))
	for b.Loop() {
		require.NoError(b, Verify(frame, ID{}))
	}
}
