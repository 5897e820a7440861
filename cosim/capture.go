package cosim

import (
	"bufio"
	"fmt"
	"io"
	"time"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/layers"
	"github.com/gopacket/gopacket/pcapgo"
)

// capture writes a pcap. A nil capture writes nothing.
type capture struct {
	buffer *bufio.Writer
	pcap   *pcapgo.Writer
}

func newCapture(w io.Writer) *capture {
	if w == nil {
		return nil
	}
	const snapLength = 1 << 18
	buffer := bufio.NewWriterSize(w, 1<<16)
	c := &capture{buffer, pcapgo.NewWriterNanos(buffer)}
	_ = c.pcap.WriteFileHeader(snapLength, layers.LinkTypeEthernet) // it fits the buffer
	return c
}

func (c *capture) write(at time.Duration, frame []byte) error {
	if c == nil {
		return nil
	}
	info := gopacket.CaptureInfo{Timestamp: time.Unix(0, int64(at)), CaptureLength: len(frame), Length: len(frame)}
	return pcapError(c.pcap.WritePacket(info, frame))
}

func (c *capture) flush() error {
	if c == nil {
		return nil
	}
	return pcapError(c.buffer.Flush())
}

func pcapError(err error) error {
	if err != nil {
		return fmt.Errorf("pcap: %w", err)
	}
	return nil
}
