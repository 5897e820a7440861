package hostbench

import (
	"context"
	"fmt"
	"net/netip"
	"runtime"
	"time"

	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/internal/loopback"
	"github.com/sluice-rdma/sluice/internal/udpbatch"
)

const (
	framePrefix = 14 + 20 + 8
	headerSize  = 12 + 16
	icrcSize    = 4
	ackEvery    = 4096 // bytes, as the core asks
)

// sender stands for a board. It makes its packets beforehand, so that it spends its time in the kernel.
type sender struct {
	addr    netip.Addr
	payload int
	socket  *udpbatch.Socket
	writer  *udpbatch.Writer
}

func newSender(payload int) (s *sender, err error) {
	s = &sender{addr: loopback.Addr(), payload: payload}
	if s.socket, err = udpbatch.Listen(netip.AddrPortFrom(s.addr, roce.UDPPort)); err != nil {
		return nil, err
	}
	s.writer = s.socket.NewWriter()
	return s, nil
}

func (s *sender) datagramSize() int { return headerSize + s.payload + icrcSize }

func (s *sender) route(to netip.Addr) roce.Route {
	return roce.Route{SrcIP: s.addr, DstIP: to, SrcPort: roce.UDPPort}
}

func (s *sender) sendCM(to netip.Addr, message roce.Message) error {
	packet := s.route(to).CMPacket(1, message)
	s.writer.Add(packet.Append(nil)[framePrefix:], netip.AddrPortFrom(to, roce.UDPPort), 0)
	_, err := s.writer.Flush()
	return err
}

func (s *sender) request(to netip.Addr) error {
	req := &roce.REQ{LocalID: 1, QPN: 2, ServiceID: roce.TCPServiceID + testPort, MTU: roce.MTUFor(s.payload), RemoteGID: to}
	req.SetIPHeader(roce.IPHeader{Src: netip.AddrPortFrom(s.addr, 1), Dst: to}, nil)
	return s.sendCM(to, req)
}

func (s *sender) hangUp(to netip.Addr, qp uint32) error {
	return s.sendCM(to, &roce.DREQ{LocalID: 1, RemoteQPN: qp})
}

// ends is what differs from one packet to the next.
type ends struct {
	header [headerSize]byte
	icrc   [icrcSize]byte
}

func (s *sender) prepare(r *receiver, packets int) []ends {
	all, payload := make([]ends, packets), make([]byte, s.payload)
	var frame []byte
	for i := range all {
		p := s.route(r.addr).Packet(roce.WriteOnly, r.qp, uint32(i))
		p.AckReq, p.Payload = (i+1)*s.payload%ackEvery == 0, payload
		p.RETH = roce.RETH{Address: r.ring.Address + uint64(i*s.payload%ringBytes), RKey: r.ring.RKey, Length: uint32(s.payload)}
		frame = p.Append(frame[:0])
		all[i] = ends{[headerSize]byte(frame[framePrefix:]), [icrcSize]byte(frame[len(frame)-icrcSize:])}
	}
	return all
}

// feed takes turns with the receiver on one core. So nothing is lost, and the receiver reads full
// batches, as it does at its peak rate. Otherwise its wake-ups would hide all else that it spends.
func (s *sender) feed(ctx context.Context, r *receiver, batches int) (cost, error) {
	packets, size := s.prepare(r, batches*udpbatch.Size), s.datagramSize()
	buffers, to := make([]byte, udpbatch.Size*size), netip.AddrPortFrom(r.addr, roce.UDPPort)
	runtime.GC()
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))

	began, sending := processCPU(), time.Duration(0)
	for batch := range batches {
		before := threadCPU()
		for i, p := range packets[batch*udpbatch.Size:][:udpbatch.Size] {
			b := buffers[i*size:][:size]
			copy(b, p.header[:])
			copy(b[size-icrcSize:], p.icrc[:])
			s.writer.Add(b, to, 0)
		}
		if _, err := s.writer.Flush(); err != nil {
			return cost{}, err
		}
		sending += threadCPU() - before
		for int(r.received()) < (batch+1)*udpbatch.Size {
			if time.Sleep(5 * time.Microsecond); ctx.Err() != nil {
				return cost{}, fmt.Errorf("%d of %d packets arrived: %w", r.received(), len(packets), ctx.Err())
			}
		}
	}
	spent := processCPU() - began
	return cost{float64(spent) / float64(len(packets)), float64(spent-sending) / float64(len(packets))}, nil
}
