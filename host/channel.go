package host

import (
	"context"
	"errors"
	"fmt"
	"net/netip"

	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/internal/wire"
)

const (
	sendDepth = 32
	// Receives beyond one a slot: for messages of a newer board, and to learn of a disconnect.
	spareReceives = 8
	// The ID of a request is the offset of its buffer. The probe's comes first, then the sends'.
	probeID        = 0
	firstSendID    = wire.MaxPayload
	firstReceiveID = firstSendID + sendDepth*wire.MaxMessage
)

// channel carries one connection's messages. It is not safe for concurrent use.
type channel struct {
	domain  verbs.Domain
	cq      verbs.CQ
	qp      verbs.QP
	region  verbs.Region
	buffers []byte

	sent, acked uint64
	batch       [32]verbs.Completion
}

// openChannel makes a QP with all its receives posted, so no record ever meets an RNR NAK.
func openChannel(ctx context.Context, provider verbs.Provider, addr netip.Addr, slots int) (*channel, error) {
	domain, err := provider.Open(ctx, addr)
	if err != nil {
		return nil, err
	}
	c := &channel{domain: domain}
	if err := c.prepare(slots + spareReceives); err != nil {
		return nil, errors.Join(err, c.close())
	}
	return c, nil
}

func (c *channel) prepare(receives int) (err error) {
	if c.buffers, err = c.domain.Allocate(firstReceiveID + receives*wire.MaxMessage); err != nil {
		return fmt.Errorf("allocate message buffers: %w", err)
	}
	if c.region, err = c.domain.Register(c.buffers, verbs.LocalWrite); err != nil {
		return err
	}
	if c.cq, err = c.domain.NewCQ(sendDepth + receives + 1); err != nil {
		return err
	}
	c.qp, err = c.domain.NewQP(verbs.QPConfig{SendCQ: c.cq, ReceiveCQ: c.cq, SendDepth: sendDepth, ReceiveDepth: receives + 1})
	if err != nil {
		return err
	}
	err = c.postReceive(probeID, wire.MaxPayload)
	for id := firstReceiveID; id < len(c.buffers) && err == nil; id += wire.MaxMessage {
		err = c.postReceive(id, wire.MaxMessage)
	}
	return err
}

func (c *channel) span(offset, length int) verbs.Span {
	return verbs.Span{Region: c.region, Offset: offset, Length: length}
}

func (c *channel) postReceive(id, size int) error {
	return c.qp.PostReceive(verbs.ReceiveRequest{ID: uint64(id), Local: c.span(id, size)})
}

// inFlight returns how many SENDs the board has yet to acknowledge.
func (c *channel) inFlight() int { return int(c.sent - c.acked) }

func (c *channel) nextSendID() int { return firstSendID + int(c.sent%sendDepth)*wire.MaxMessage }

// draft returns the empty buffer of the next SEND.
func (c *channel) draft() []byte { return c.buffers[c.nextSendID():][:0:wire.MaxMessage] }

// send posts the first size bytes of the draft. It needs inFlight to be under sendDepth.
func (c *channel) send(size int) error {
	id := c.nextSendID()
	return c.post(verbs.SendRequest{ID: uint64(id), Op: verbs.OpSend, Local: c.span(id, size)})
}

// sendProbe sends a packet as long as a READ response with size bytes. The immediate stands in for the AETH.
func (c *channel) sendProbe(size int) error {
	wire.AppendProbe(c.buffers[probeID:][:0], size)
	return c.post(verbs.SendRequest{ID: probeID, Op: verbs.OpSend, Local: c.span(probeID, size), HasImmediate: true})
}

func (c *channel) post(request verbs.SendRequest) error {
	err := c.qp.PostSend(request)
	if err == nil {
		c.sent++
	}
	return c.unlessEnded(err)
}

// unlessEnded hides the error of a post to a QP that has ended, because poll must first deliver
// what arrived before the end.
func (c *channel) unlessEnded(err error) error {
	if err != nil && c.qp.Err() != nil {
		return nil
	}
	return err
}

// handler takes a SEND from the board.
type handler func(message []byte, done *verbs.Completion) error

// poll passes each SEND from the board to handle, and reports whether the board gave any sign of life.
func (c *channel) poll(handle handler) (heard bool, err error) {
	for n := len(c.batch); n == len(c.batch); {
		if n, err = c.cq.Poll(c.batch[:]); err != nil {
			return heard, err
		}
		for i := range n {
			if err := c.complete(&c.batch[i], handle); err != nil {
				return heard, err
			}
			heard = true
		}
	}
	return heard, nil
}

func (c *channel) complete(done *verbs.Completion, handle handler) error {
	switch {
	case done.Status != verbs.StatusSuccess:
		if err := c.qp.Err(); err != nil {
			return err
		}
		return done.Status
	case done.Op == verbs.OpSend:
		c.acked++
		return nil
	case done.Op != verbs.OpReceive:
		return protocolError("it sent a WRITE with immediate data")
	}
	if err := handle(c.buffers[done.ID:][:done.Length], done); err != nil || done.ID == probeID {
		return err
	}
	return c.unlessEnded(c.postReceive(int(done.ID), wire.MaxMessage))
}

// close blocks while the board is told. Afterwards the device touches no memory of this connection.
func (c *channel) close() error { return c.domain.Close() }
