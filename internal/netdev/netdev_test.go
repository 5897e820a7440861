package netdev

import (
	"bytes"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
)

func TestRoundTrip(t *testing.T) {
	frames := [][]byte{[]byte("abc"), {}, bytes.Repeat([]byte{7}, MaxFrame)}
	var stream bytes.Buffer
	w := NewWriter(&stream)
	for _, frame := range frames {
		require.NoError(t, w.WriteFrame(frame))
	}
	require.Error(t, w.WriteFrame(make([]byte, MaxFrame+1)))
	require.NoError(t, w.Flush())
	require.Equal(t, "\x00\x00\x00\x03abc", stream.String()[:7])

	r := NewReader(iotest.OneByteReader(&stream))
	for _, want := range frames {
		got, err := r.ReadFrame()
		require.NoError(t, err)
		require.Equal(t, want, got)
	}
	_, err := r.ReadFrame()
	require.Equal(t, io.EOF, err)
}

func TestBrokenStreams(t *testing.T) {
	for stream, want := range map[string]string{
		"\x00\x00":           "unexpected EOF",
		"\x00\x00\x00\x03ab": "unexpected EOF",
		"GET / HTTP/1.1":     "framing",
	} {
		_, err := NewReader(strings.NewReader(stream)).ReadFrame()
		require.ErrorContains(t, err, want)
	}
}
