// Package netdev carries Ethernet frames over a byte stream in the framing of QEMU's
// "-netdev stream": a 4-byte big-endian length, then the frame without its FCS.
package netdev

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
)

// MaxFrame is the length of the longest frame, which is QEMU's limit too.
const MaxFrame = 4096 + 65536

const (
	prefixSize = 4
	bufferSize = 256 << 10
)

// Reader reads frames. It is not safe for concurrent use.
type Reader struct{ in *bufio.Reader }

// NewReader returns a Reader that buffers r.
func NewReader(r io.Reader) *Reader { return &Reader{bufio.NewReaderSize(r, bufferSize)} }

// ReadFrame returns the next frame, which is valid until the next call. The error is io.EOF if
// the stream ends between frames, and io.ErrUnexpectedEOF if it ends inside one. An error
// consumes nothing, so the call can be repeated after a timeout.
func (r *Reader) ReadFrame() ([]byte, error) {
	prefix, err := r.peek(prefixSize)
	if err != nil {
		return nil, err
	}
	size := binary.BigEndian.Uint32(prefix)
	if size > MaxFrame {
		return nil, fmt.Errorf("the peer announced a frame of %d bytes, and the limit is %d: "+
			"check that it speaks QEMU's -netdev stream framing", size, MaxFrame)
	}
	whole, err := r.peek(prefixSize + int(size))
	if err != nil {
		return nil, err
	}
	_, err = r.in.Discard(len(whole))
	return whole[prefixSize:], err
}

func (r *Reader) peek(n int) ([]byte, error) {
	b, err := r.in.Peek(n)
	if err == io.EOF && len(b) > 0 {
		err = io.ErrUnexpectedEOF
	}
	return b, err
}

// Writer writes frames. It is not safe for concurrent use.
type Writer struct{ out *bufio.Writer }

// NewWriter returns a Writer that buffers w.
func NewWriter(w io.Writer) *Writer { return &Writer{bufio.NewWriterSize(w, bufferSize)} }

// WriteFrame buffers one frame. Call Flush to send it.
func (w *Writer) WriteFrame(frame []byte) error {
	if len(frame) > MaxFrame {
		return fmt.Errorf("a frame of %d bytes is over the limit of %d", len(frame), MaxFrame)
	}
	_, err := w.out.Write(Append(w.out.AvailableBuffer(), frame))
	return err
}

// Flush writes out the buffered frames.
func (w *Writer) Flush() error { return w.out.Flush() }

// Append appends frame, with its length in front, to b.
func Append(b, frame []byte) []byte {
	return append(binary.BigEndian.AppendUint32(b, uint32(len(frame))), frame...)
}
