// Package decode puts a packet capture into words. docs/decode.md describes its output.
package decode

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/netip"
	"time"
)

const bufferSize = 1 << 16

// Packet is a line of the JSON output.
type Packet struct {
	Number  int        `json:"number"`
	Time    int64      `json:"time_ns"`
	Src     netip.Addr `json:"src"`
	Dst     netip.Addr `json:"dst"`
	VLAN    uint16     `json:"vlan"`
	Length  int        `json:"length"`
	Version int        `json:"roce_version"`
	Opcode  uint8      `json:"opcode"`
	Name    string     `json:"name"`
	QP      uint32     `json:"qp"`
	PSN     uint32     `json:"psn"`
	ICRCOK  *bool      `json:"icrc_ok"` // nil if it could not be checked
	Resent  bool       `json:"resent"`
	Text    string     `json:"text"`
}

// Summary counts what a capture held.
type Summary struct {
	Packets   int
	OtherLink int // frames of a link type that is not understood
	RoCE      int
	// Of the RoCE packets. A headless one ends before its BTH does.
	Version1, Malformed, Headless, WrongICRC, Unchecked, Resent, NAKs int
}

func (s Summary) String() string {
	text := fmt.Sprintf("%s, %d of them RoCE", count(s.Packets, "packet"), s.RoCE)
	for _, part := range []struct {
		n    int
		what string
	}{
		{s.Version1, "RoCE v1"}, {s.Malformed, "malformed"}, {s.WrongICRC, "wrong ICRC"},
		{s.Unchecked, "ICRC not checked"}, {s.Resent, "resent"}, {s.NAKs, "NAKs"},
	} {
		if part.n > 0 {
			text += fmt.Sprintf("; %s: %d", part.what, part.n)
		}
	}
	return text
}

// decoder describes one frame after another.
type decoder struct {
	Summary
	packet   Packet // its Version is 0 unless the frame is RoCE, with a BTH
	src, dst fmt.Stringer
	snapped  bool // the capture kept only the start of the frame
	words    []byte
	scratch  []byte
	flows    flows
}

// Run writes a line for each frame of a capture, or a line of JSON for each RoCE packet. Its memory
// does not grow with the capture. After an error, the output and the summary cover what came before.
func Run(file io.Reader, w io.Writer, asJSON bool) (Summary, error) {
	out := bufio.NewWriterSize(w, bufferSize)
	d := decoder{flows: flows{}}
	err := d.run(bufio.NewReaderSize(flushingReader{file, out}, bufferSize), out, asJSON)
	if err := out.Flush(); err != nil {
		return d.Summary, fmt.Errorf("cannot write the output: %w", err)
	}
	if err != nil && d.Packets > 0 {
		err = fmt.Errorf("%w after packet %d", err, d.Packets)
	}
	return d.Summary, err
}

func (d *decoder) run(file io.Reader, out io.Writer, asJSON bool) error {
	c, err := openCapture(file)
	if err != nil {
		return err
	}
	encoder := json.NewEncoder(out)
	var start time.Time
	for {
		frame, info, err := c.next()
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
		if d.Packets++; d.Packets == 1 {
			start = info.Timestamp
		}
		d.packet = Packet{Number: d.Packets, Length: info.Length}
		if !info.Timestamp.IsZero() {
			d.packet.Time = info.Timestamp.UnixNano()
		}
		d.words, d.src, d.dst, d.snapped = d.words[:0], nobody{}, nobody{}, len(frame) < info.Length
		d.link(c.link, frame)

		if !asJSON {
			err = d.print(out, info.Timestamp.Sub(start))
		} else if d.packet.Version != 0 {
			d.packet.Text = string(d.words)
			err = encoder.Encode(&d.packet)
		}
		if err != nil {
			return err
		}
	}
}

func (d *decoder) print(out io.Writer, at time.Duration) error {
	if d.packet.VLAN != 0 {
		d.say(" [VLAN %d]", d.packet.VLAN)
	}
	_, err := fmt.Fprintf(out, "%6d %12.9f  %v > %v  %s\n", d.Packets, at.Seconds(), d.src, d.dst, d.words)
	return err
}

// say adds to the frame's description. Bytes of a packet must go through %+q or %x.
func (d *decoder) say(format string, args ...any) { d.words = fmt.Appendf(d.words, format, args...) }

// endsEarly says that the frame stops before the end of a header.
func (d *decoder) endsEarly() {
	if d.snapped {
		d.say(" (the rest was not captured)")
	} else {
		d.say(" [MALFORMED: too short]")
	}
}

type nobody struct{}

func (nobody) String() string { return "?" }

func count[T int | uint16 | uint32](n T, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
