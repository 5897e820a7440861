package netdev

import (
	"bytes"
	"io"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
)

func FuzzReadFrame(f *testing.F) {
	f.Add(Append(Append(Append(nil, []byte("one")), nil), []byte("three")))
	f.Add([]byte{0, 0, 0, 9, 1})
	f.Add([]byte{0xff, 0xff, 0xff, 0xff})
	f.Fuzz(func(t *testing.T, stream []byte) {
		r, again := NewReader(iotest.HalfReader(bytes.NewReader(stream))), []byte{}
		frame, err := r.ReadFrame()
		for ; err == nil; frame, err = r.ReadFrame() {
			require.LessOrEqual(t, len(frame), MaxFrame)
			again = Append(again, frame)
		}
		require.True(t, bytes.HasPrefix(stream, again))
		require.Equal(t, len(again) == len(stream), err == io.EOF, "only a stream that ends between frames ends cleanly: %v", err)
		_, repeated := r.ReadFrame()
		require.Equal(t, err, repeated, "an error consumes nothing")
	})
}
