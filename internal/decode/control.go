package decode

import (
	"bytes"
	"fmt"
	"sync"

	"github.com/sluice-rdma/sluice/internal/control"
	"github.com/sluice-rdma/sluice/internal/regs"
)

var statusWords = map[uint8]string{
	control.AccessFailed:   "the next access failed",
	control.UnknownVersion: "unknown version",
	control.Malformed:      "unknown operation, or a bad address or length",
	control.ReadOnly:       "the core is read-only",
	control.NotAllowed:     "the sender is not on the allow-list",
	control.Owned:          "another host owns the stream",
	control.Conflict:       "another write has used that sequence",
	control.Forgotten:      "the sequence is too old or too new",
}

var registerNames = sync.OnceValue(func() map[uint32]string {
	names := map[uint32]string{}
	for _, r := range regs.Largest.All() {
		names[uint32(r.Address)] = r.Name
		if r.Bits > 32 {
			names[uint32(r.Address)+4] = r.Name + "[63:32]"
		}
	}
	return names
})

func registerName(address uint32) string {
	if name, ok := registerNames()[address]; ok {
		return name
	}
	return fmt.Sprintf("%#04x", address)
}

func isControl(b []byte) bool { return bytes.HasPrefix(b, []byte(control.Magic)) }

// control describes a datagram of size bytes, of which b was captured.
func (d *decoder) control(b []byte, size int) {
	d.say("control")
	m, ok := control.Parse(b[:len(b)&^3])
	if !ok {
		d.endsEarly()
		return
	}
	if m.Version != control.Version {
		d.say(" version %d", m.Version)
	}
	if words := (size - control.HeaderSize) / 4; m.Operation&control.Reply != 0 {
		d.controlReply(m, words)
	} else {
		d.controlRequest(m, words)
	}
}

func (d *decoder) controlRequest(m control.Message, words int) {
	if d.say(" request %#x", m.ID); m.Serial != 0 {
		d.say(" for serial %#x", m.Serial)
	}
	switch known := m.Version == control.Version; {
	case known && m.Operation == control.Read:
		d.say(": %s", count(words, "read"))
		d.list(len(m.Words), words, func(i int) { d.say("%s", registerName(m.Words[i])) })
	case known && m.Operation == control.Write:
		d.say(", sequence %d: %s", m.Sequence, count(words/2, "write"))
		d.list(len(m.Words)/2, words/2, func(i int) { d.say("%s = %#x", registerName(m.Words[2*i]), m.Words[2*i+1]) })
	default:
		d.say(": operation %d", m.Operation)
	}
	if m.Status&control.TakeOver != 0 {
		d.say(" [takes over]")
	}
}

func (d *decoder) controlReply(m control.Message, words int) {
	d.say(" reply %#x from serial %#x, sequence %d: %d done", m.ID, m.Serial, m.Sequence, m.Done)
	d.list(len(m.Words), words, func(i int) { d.say("%#x", m.Words[i]) })
	if why, known := statusWords[m.Status]; known {
		d.say(" [FAILED: %s]", why)
	} else if m.Status != control.Done {
		d.say(" [FAILED: status %d]", m.Status)
	}
}

// list shows the first few of the items that were captured.
func (d *decoder) list(captured, total int, show func(i int)) {
	listed, separator := min(captured, maxListed), ":"
	for i := range listed {
		d.say("%s ", separator)
		show(i)
		separator = ","
	}
	if 0 < listed && listed < total {
		d.say(", ...")
	}
}
