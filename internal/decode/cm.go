package decode

import (
	"bytes"
	"errors"
	"time"

	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/internal/units"
	"github.com/sluice-rdma/sluice/internal/wire"
)

const (
	madHeaderSize = 24
	maxQuoted     = 32
)

// Where the fields that are shown end, in a CM message. A short capture may stop before any of them.
const (
	endOfReason   = 12 // and of an MRA's timeout and a DREQ's QP
	endOfREPPSN   = 23
	endOfREPReads = 26
	endOfREQQPN   = 35
	endOfREQPath  = 96

	repPrivateData = 36
	rejPrivateData = 84
	reqPrivateData = 140 + 36 // after rdma_cm's header
)

func (d *decoder) management(t *roce.Transport, captured int) {
	if captured -= madHeaderSize; captured < 0 {
		d.say(": a management datagram")
		return
	}
	_, message, err := t.CMMessage()
	if err != nil {
		d.say(": a management datagram of class %#x, attribute %#x", t.Payload[1], be.Uint16(t.Payload[16:]))
		return
	}
	switch m := message.(type) {
	case *roce.REQ:
		d.req(m, captured)
	case *roce.REP:
		d.say(": CM REP, accept")
		if captured >= endOfREPPSN {
			d.say(", with QP %#x from PSN %d", m.QPN, m.StartingPSN)
			d.connects(m.QPN)
		}
		if captured >= endOfREPReads {
			d.readDepths(m.InitiatorDepth, m.ResponderResources)
		}
		d.privateData(m.PrivateData[:], captured-repPrivateData, d.reply)
	case *roce.REJ:
		d.say(": CM REJ, refuse")
		if captured >= endOfReason {
			d.say(": %v", verbs.Reason(m.Reason))
		}
		d.privateData(m.PrivateData[:], captured-rejPrivateData, d.refusal)
	case *roce.MRA:
		d.say(": CM MRA, wait")
		if captured >= endOfReason {
			d.say(" up to %v", units.Duration(m.ServiceTimeout.Duration()))
		}
	case *roce.RTU:
		d.say(": CM RTU, ready to use")
	case *roce.DREQ:
		d.say(": CM DREQ, disconnect")
		if captured >= endOfReason {
			d.say(" QP %#x", m.RemoteQPN)
		}
	case *roce.DREP:
		d.say(": CM DREP, disconnected")
	}
}

func (d *decoder) req(m *roce.REQ, captured int) {
	d.say(": CM REQ, connect")
	if captured < endOfREQQPN {
		return
	}
	if port := m.ServiceID - roce.TCPServiceID; port <= 0xffff {
		d.say(" to port %d", port)
	} else {
		d.say(" to service %#x", m.ServiceID)
	}
	d.say(", with QP %#x", m.QPN)
	d.connects(m.QPN)
	if captured < endOfREQPath {
		return
	}
	d.say(" from PSN %d", m.StartingPSN)
	if m.TransportType != 0 {
		d.say(", not RC")
	}
	if mtu := m.MTU.Bytes(); mtu != 0 {
		d.say(", path MTU %d", mtu)
	} else {
		d.say(", invalid path MTU code %d", m.MTU)
	}
	d.say(", DSCP %d, ACK timeout %v, %d retries", m.TrafficClass>>2,
		units.Duration(m.ACKTimeout.Duration().Round(time.Microsecond)), m.RetryCount)
	d.readDepths(m.InitiatorDepth, m.ResponderResources)
	if _, data, err := m.IPHeader(); err == nil {
		d.privateData(data, captured-reqPrivateData, d.request)
	}
}

func (d *decoder) readDepths(asks, answers uint8) {
	if asks|answers != 0 {
		d.say(", read depth %d out and %d in", asks, answers)
	}
}

// connects notes that the sender's QP starts afresh.
func (d *decoder) connects(qp uint32) { delete(d.flows, flow{d.packet.Dst, d.packet.Src, qp}) }

// privateData has the stream protocol describe what was captured, or else quotes it.
func (d *decoder) privateData(data []byte, captured int, describe func(protocol, []byte) error) {
	whole := captured >= len(data)
	data = data[:min(max(captured, 0), len(data))]
	p := protocol{wire.Sensor, "stream", "loan"}
	if bytes.HasPrefix(data, []byte(wire.Output)) {
		p = protocol{wire.Output, "output", "offer"}
	}
	switch err := describe(p, data); {
	case err == nil:
	case errors.Is(err, wire.ErrVersion):
		d.say("; %s protocol, unknown version %d", p.name, le.Uint16(data[len(wire.Magic):]))
	case bytes.HasPrefix(data, []byte(p.Protocol)):
		d.say("; %s protocol", p.name)
		if whole {
			d.say(", with an impossible length")
		}
	default:
		if data = bytes.TrimRight(data, "\x00"); len(data) > maxQuoted {
			d.say("; private data %+q...", data[:maxQuoted])
		} else if len(data) > 0 {
			d.say("; private data %+q", data)
		}
	}
}
