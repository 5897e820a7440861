package decode

import (
	"bytes"
	"fmt"
	"sync"

	"github.com/sluice-rdma/sluice/internal/regs"
)

// The control protocol of docs/control.md.
const (
	controlPort    = 18600
	controlMagic   = "SLCC"
	controlVersion = 1
	controlHeader  = 24

	controlRead  = 1
	controlWrite = 2
	controlReply = 0x80
	takeOver     = 1
)

var statusWords = []string{
	"done", "the next access failed", "unknown version", "unknown operation, or a bad address or length",
	"the core is read-only", "the sender is not on the allow-list", "another host owns the stream",
	"another write has used that sequence", "the sequence is too old or too new",
}

var registerNames = sync.OnceValue(func() map[uint32]string {
	const maxStreams = 8
	names := map[uint32]string{}
	for _, r := range regs.All(maxStreams) {
		names[uint32(r.Address)] = r.Name
		if r.Bits > 32 {
			names[uint32(r.Address)+4] = r.Name + "[63:32]"
		}
	}
	return names
})

func registerName(b []byte) string {
	if name, ok := registerNames()[le.Uint32(b)]; ok {
		return name
	}
	return fmt.Sprintf("%#04x", le.Uint32(b))
}

func isControl(b []byte) bool { return bytes.HasPrefix(b, []byte(controlMagic)) }

// control describes a datagram of size bytes, of which b was captured.
func (d *decoder) control(b []byte, size int) {
	d.say("control")
	if len(b) < controlHeader {
		d.endsEarly()
		return
	}
	version, operation, status, serial := b[4], b[5], b[6], le.Uint64(b[16:])
	body, size := b[controlHeader:], size-controlHeader
	if version != controlVersion {
		d.say(" version %d", version)
	}
	if operation&controlReply != 0 {
		d.say(" reply %#x from serial %#x, sequence %d: ", le.Uint32(b[8:]), serial, le.Uint16(b[12:]))
		d.say("%d done", le.Uint16(b[14:]))
		d.list(body, size, 4, func(b []byte) { d.say("%#x", le.Uint32(b)) })
		if int(status) >= len(statusWords) {
			d.say(" [FAILED: status %d]", status)
		} else if status != 0 {
			d.say(" [FAILED: %s]", statusWords[status])
		}
		return
	}
	if d.say(" request %#x", le.Uint32(b[8:])); serial != 0 {
		d.say(" for serial %#x", serial)
	}
	switch {
	case version == controlVersion && operation == controlRead:
		d.say(": %s", count(size/4, "read"))
		d.list(body, size, 4, func(b []byte) { d.say("%s", registerName(b)) })
	case version == controlVersion && operation == controlWrite:
		d.say(", sequence %d: %s", le.Uint16(b[12:]), count(size/8, "write"))
		d.list(body, size, 8, func(b []byte) { d.say("%s = %#x", registerName(b), le.Uint32(b[4:])) })
	default:
		d.say(": operation %d", operation)
	}
	if status&takeOver != 0 {
		d.say(" [takes over]")
	}
}

// list shows the first few items in size bytes, of which b was captured.
func (d *decoder) list(b []byte, size, itemSize int, show func([]byte)) {
	listed := min(len(b)/itemSize, maxListed)
	for i := range listed {
		if i == 0 {
			d.say(": ")
		} else {
			d.say(", ")
		}
		show(b[i*itemSize:])
	}
	if 0 < listed && listed < size/itemSize {
		d.say(", ...")
	}
}
