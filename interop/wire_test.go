package interop

import (
	"bytes"
	"cmp"
	"net"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/sluice-rdma/sluice/cosim"
	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/internal/guest"
)

// packet is a RoCE packet that entered the board's link.
type packet struct {
	FromBoard    bool
	Opcode       roce.Opcode
	PSN, RKey    uint32
	Syndrome     roce.Syndrome
	VLAN         uint16
	TrafficClass uint8
	Payload      int
	REQ          *roce.REQ `json:",omitempty"`

	frame []byte
}

// tap is outside the guest, on the link of a board from board.start.
var tap struct {
	sync.Mutex
	packets []packet
	fault   func(*cosim.Packet, packet) // sees each RoCE packet, if set
}

func tapLink() {
	tap.packets, tap.fault = nil, nil
	sim.Link().SetFilter(func(p *cosim.Packet) {
		var in roce.Packet
		if in.Parse(p.Data) != nil {
			return
		}
		seen := packet{
			FromBoard: p.Direction == cosim.FromBoard, Opcode: in.Opcode, PSN: in.PSN, RKey: in.RETH.RKey, Syndrome: in.AETH.Syndrome,
			VLAN: in.VLAN, TrafficClass: in.TrafficClass, Payload: len(in.Payload), frame: bytes.Clone(p.Data),
		}
		_, message, _ := in.CMMessage()
		seen.REQ, _ = message.(*roce.REQ)
		tap.Lock()
		defer tap.Unlock()
		if tap.packets = append(tap.packets, seen); tap.fault != nil {
			tap.fault(p, seen)
		}
	})
}

func setFault(fault func(*cosim.Packet, packet)) error {
	tap.Lock()
	defer tap.Unlock()
	tap.fault = fault
	return nil
}

func takePackets() (packets []packet) {
	tap.Lock()
	defer tap.Unlock()
	packets, tap.packets = tap.packets, nil
	return packets
}

func (p packet) isPayload() bool { return p.FromBoard && p.Opcode == roce.WriteOnly && p.Payload > 0 }
func (p packet) isLoan() bool    { return !p.FromBoard && p.Opcode == roce.SendOnly && p.Payload > 0 }

var (
	// captured returns the packets since the last call.
	captured = guest.Outside(func(any) ([]packet, error) { return takePackets(), nil })

	setLoss = guest.Do(func(loss float64) error {
		sim.Link().SetFaults(cosim.ToBoard, cosim.Faults{Loss: loss})
		sim.Link().SetFaults(cosim.FromBoard, cosim.Faults{Loss: loss})
		return nil
	})

	setSwitchMTU = guest.Do(func(mtu int) error {
		const ethernetHeader = 14
		return setFault(func(p *cosim.Packet, _ packet) { p.Drop = len(p.Data) > ethernetHeader+mtu })
	})

	// passPayload lets that many more payload packets through. A negative number lets all.
	passPayload = guest.Do(func(count int) error {
		return setFault(func(p *cosim.Packet, seen packet) {
			if p.Drop = seen.isPayload() && count == 0; seen.isPayload() && count > 0 {
				count--
			}
		})
	})

	// loseLoans drops that many of the next SENDs of loans, replays among them.
	loseLoans = guest.Do(func(count int) error {
		return setFault(func(p *cosim.Packet, seen packet) {
			if p.Drop = seen.isLoan() && count > 0; p.Drop {
				count--
			}
		})
	})

	// setLinkUp plugs or pulls the cable, at both ends.
	setLinkUp = guest.Do(func(up bool) error {
		sim.Link().SetUp(up)
		return cable.SetCarrier(up)
	})

	// blinkLink pulls the cable at the next payload packet, for that long in the board's time.
	blinkLink = guest.Do(func(outage time.Duration) error {
		link := sim.Link()
		replug := link.NewPort(nil).NewTimer(func() { link.SetUp(true) })
		return setFault(func(_ *cosim.Packet, seen packet) {
			if seen.isPayload() {
				tap.fault = nil
				link.SetUp(false)
				replug.Reset(outage)
			}
		})
	})

	setBoardMAC = guest.Do(func(mac net.HardwareAddr) error { return sim.Board().SetIdentity(cosim.Identity{MAC: mac}) })

	// cyclePower resets the board without a word to its host, and sets it up as b.
	cyclePower = guest.Do(func(b board) error {
		if err := cmp.Or(pause(), sim.Board().Reset()); err != nil {
			return err
		}
		return b.powerUp()
	})

	// holdBack keeps a copy of the packets that captured would return, and replayHeld delivers them again.
	held     []packet
	holdBack = guest.Do(func(any) error {
		tap.Lock()
		defer tap.Unlock()
		held = slices.Clone(tap.packets)
		return nil
	})
	replayHeld = guest.Outside(func(any) (count int, err error) {
		port := sim.Link().NewPort(nil)
		for _, p := range held {
			if p.FromBoard {
				cable.Inject(p.frame)
			} else if err := port.Send(p.frame); err != nil {
				return 0, err
			}
		}
		return len(held), nil
	})
)

func capturedWhere(t *testing.T, keep func(packet) bool) []packet {
	t.Helper()
	return slices.DeleteFunc(captured(t, nil), func(p packet) bool { return !keep(p) })
}
