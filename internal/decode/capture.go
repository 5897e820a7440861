package decode

import (
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"io"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/layers"
	"github.com/gopacket/gopacket/pcapgo"
)

const (
	maxSnapLength = 1 << 18 // libpcap's
	// maxRecord stops pcapgo from reading the rest of the file into memory when a length is damaged.
	maxRecord = 4 << 20
)

// ErrCut means that the capture ends in the middle of a record.
var ErrCut = errors.New("the capture is cut short")

var errTooLong = errors.New("a record has an impossible length")

// capture reads a pcap or pcapng file, which may be gzipped.
type capture struct {
	input   *meter
	packets gopacket.ZeroCopyPacketDataSource
	link    layers.LinkType
}

// meter limits the bytes of one record, and remembers the errors that pcapgo rewords or hides.
type meter struct {
	io.Reader
	used int
	err  error
}

func (m *meter) Read(b []byte) (n int, err error) {
	if m.used > maxRecord {
		m.err = errTooLong
	}
	if m.err == nil {
		n, m.err = m.Reader.Read(b)
		m.used += n
	}
	if n > 0 {
		return n, nil
	}
	return 0, m.err
}

func openCapture(file io.Reader) (c *capture, err error) {
	r := bufio.NewReader(file)
	if magic, _ := r.Peek(2); string(magic) == "\x1f\x8b" {
		unzipped, err := gzip.NewReader(r)
		if err != nil {
			return nil, fmt.Errorf("cannot unzip it: %w", err)
		}
		r = bufio.NewReader(unzipped)
	}
	magic, err := r.Peek(4)
	switch {
	case err != nil && err != io.EOF:
		return nil, err
	case len(magic) == 0:
		return nil, errors.New("it is empty: check that the program that captured it has written it out")
	}
	c = &capture{input: &meter{Reader: r}}
	switch string(magic) {
	case "\x0a\x0d\x0d\x0a":
		c.packets, err = pcapgo.NewNgReader(c.input, pcapgo.NgReaderOptions{WantMixedLinkType: true})
	case "\xd4\xc3\xb2\xa1", "\xa1\xb2\xc3\xd4", "\x4d\x3c\xb2\xa1", "\xa1\xb2\x3c\x4d":
		var pcap *pcapgo.Reader
		if pcap, err = pcapgo.NewReader(c.input); err == nil {
			pcap.SetSnaplen(maxSnapLength)
			c.packets, c.link = pcap, pcap.LinkType()
		}
	default:
		return nil, fmt.Errorf("it is not pcap or pcapng, as it opens with %+q: capture with tcpdump -w FILE, or convert it with editcap", magic)
	}
	if err != nil {
		return nil, c.explain(err)
	}
	return c, nil
}

// next returns a frame, which lasts until the next call, or io.EOF after the last.
func (c *capture) next() ([]byte, gopacket.CaptureInfo, error) {
	c.input.used = 0
	frame, info, err := c.packets.ZeroCopyReadPacketData()
	switch {
	case err == io.EOF && c.input.err == io.EOF && info.CaptureLength == 0:
		return nil, info, io.EOF
	case err != nil:
		return nil, info, c.explain(err)
	case len(info.AncillaryData) > 0:
		c.link, _ = info.AncillaryData[0].(layers.LinkType)
	}
	return frame, info, nil
}

func (c *capture) explain(err error) error {
	if c.input.err != nil && c.input.err != io.EOF {
		err = c.input.err
	}
	switch _, unreadable := errors.AsType[readError](err); {
	case unreadable:
		return err
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return ErrCut
	}
	return fmt.Errorf("the capture is damaged (%w)", err)
}

// readError is a failure of the file, as opposed to a fault in its contents.
type readError struct{ error }

func (e readError) Unwrap() error { return e.error }

// flushingReader writes out what has been decoded before it waits, so a live pipe is not held up.
type flushingReader struct {
	file io.Reader
	out  *bufio.Writer
}

func (f flushingReader) Read(b []byte) (n int, err error) {
	if err = f.out.Flush(); err == nil {
		n, err = f.file.Read(b)
	}
	if err != nil && err != io.EOF {
		err = readError{err}
	}
	return n, err
}
