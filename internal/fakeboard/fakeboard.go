// Package fakeboard serves the test pattern over a loopback UDP socket, in real time, for tests and
// benchmarks of the host. Its source can stall.
package fakeboard

import (
	"cmp"
	"context"
	"errors"
	"net/netip"
	"sync"
	"sync/atomic"

	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/host/verbs/soft"
	"github.com/sluice-rdma/sluice/internal/loopback"
	"github.com/sluice-rdma/sluice/internal/pattern"
	"github.com/sluice-rdma/sluice/internal/ring"
	"github.com/sluice-rdma/sluice/internal/wire"
)

const (
	maxLoans = 512
	receives = 64
	inFlight = 8 // frames
	// The memory holds the receives, the probe, and then a record and a frame for each in flight.
	probeOffset = receives * wire.MaxMessage
	sendOffset  = probeOffset + wire.MaxPayload
)

// Config describes a board.
type Config struct {
	FrameSize int
	// Frames is how many it sends in all. 0 is without end, and a negative number none.
	Frames int
}

// Board serves stream 0 to one host after another.
type Board struct {
	Addr netip.Addr
	// Welcomes counts the connections that brought a loan, and Farewells those that the host ended.
	Welcomes, Farewells atomic.Int64

	config   Config
	domain   verbs.Domain
	memory   []byte
	region   verbs.Region
	sequence uint64
	qp       atomic.Pointer[verbs.QP]
	stop     context.CancelFunc
	serving  sync.WaitGroup
}

// Start starts a board at an address of its own.
func Start(config Config) (*Board, error) {
	b := &Board{Addr: loopback.Addr(), config: config}
	b.memory = make([]byte, sendOffset+inFlight*(wire.RecordSize+config.FrameSize))
	provider, err := soft.NewUDP(soft.Config{IP: b.Addr})
	if err != nil {
		return nil, err
	}
	if b.domain, err = provider.Open(context.Background(), b.Addr); err != nil {
		return nil, err
	}
	listener, listenErr := b.domain.Listen(wire.BasePort)
	if b.region, err = b.domain.Register(b.memory, verbs.LocalWrite); cmp.Or(listenErr, err) != nil {
		return nil, errors.Join(listenErr, err, b.domain.Close())
	}
	ctx, stop := context.WithCancel(context.Background())
	b.stop = stop
	b.serving.Go(func() {
		for request, err := listener.Next(ctx); err == nil; request, err = listener.Next(ctx) {
			if errors.Is(b.serve(ctx, request), verbs.ErrDisconnected) {
				b.Farewells.Add(1)
			}
		}
	})
	return b, nil
}

// Disconnect drops the present host.
func (b *Board) Disconnect() {
	if qp := b.qp.Load(); qp != nil {
		(*qp).Disconnect()
	}
}

// Close stops the board.
func (b *Board) Close() error {
	b.stop()
	b.serving.Wait()
	return b.domain.Close()
}

type connection struct {
	*Board
	cq      verbs.CQ
	qp      verbs.QP
	loans   ring.Queue[wire.Loan]
	batch   [32]verbs.Completion
	sends   int // outstanding
	welcome sync.Once
}

func (b *Board) serve(ctx context.Context, request verbs.Request) (err error) {
	c := connection{Board: b, loans: ring.New[wire.Loan](maxLoans)}
	if c.cq, err = b.domain.NewCQ(receives + 2*inFlight); err != nil {
		return err
	}
	defer func() { _ = c.cq.Close() }()
	c.qp, err = b.domain.NewQP(verbs.QPConfig{SendCQ: c.cq, ReceiveCQ: c.cq, SendDepth: 2 * inFlight, ReceiveDepth: receives})
	if err != nil {
		return err
	}
	defer func() { _ = c.qp.Close() }()
	b.qp.Store(&c.qp)
	for err = c.accept(request); err == nil; {
		err = c.step(ctx)
	}
	return cmp.Or(c.qp.Err(), err)
}

func (c *connection) accept(r verbs.Request) error {
	request, err := wire.ParseRequest(r.PrivateData())
	for i := 0; i < receives && err == nil; i++ {
		err = c.receive(i * wire.MaxMessage)
	}
	if err != nil || request.Slots > maxLoans {
		return errors.Join(verbs.ReasonConsumer, err, r.Reject(nil))
	}
	size := r.PathMTU()
	for request.PayloadCap != 0 && size > int(request.PayloadCap) {
		size /= 2
	}
	reply := wire.Reply{
		Epoch: request.Epoch, PayloadSize: uint32(size), MaxLoans: maxLoans, FrameSize: uint32(c.config.FrameSize),
		Flags: wire.ReplyStallable | wire.ReplyPattern, Streams: 1,
	}
	if err := r.Accept(c.qp, verbs.ConnConfig{PrivateData: reply.Append(nil)}); err != nil {
		return err
	}
	wire.AppendProbe(c.memory[:probeOffset], size)
	return c.send(verbs.OpSend, probeOffset, size, verbs.Remote{})
}

func (c *connection) receive(offset int) error {
	return c.qp.PostReceive(verbs.ReceiveRequest{
		ID: uint64(offset), Local: verbs.Span{Region: c.region, Offset: offset, Length: wire.MaxMessage},
	})
}

func (c *connection) send(op verbs.Op, offset, size int, to verbs.Remote) error {
	c.sends++
	return c.qp.PostSend(verbs.SendRequest{Op: op, Local: verbs.Span{Region: c.region, Offset: offset, Length: size}, Remote: to})
}

func (c *connection) step(ctx context.Context) error {
	if err := cmp.Or(ctx.Err(), c.cq.Wait(ctx)); err != nil {
		return err
	}
	n, err := c.cq.Poll(c.batch[:])
	for _, done := range c.batch[:n] {
		err = cmp.Or(err, c.complete(done))
	}
	for err == nil && c.loans.Len() > 0 && c.sends+2 <= 2*inFlight && (c.config.Frames == 0 || int(c.sequence) < c.config.Frames) {
		err = c.sendFrame(c.loans.Pop())
	}
	return err
}

func (c *connection) complete(done verbs.Completion) error {
	if done.Status != verbs.StatusSuccess {
		return done.Status
	}
	if done.Op != verbs.OpReceive {
		c.sends--
		return nil
	}
	for b := c.memory[done.ID:][:done.Length]; len(b) > 0; b = b[wire.LoanSize:] {
		loan, err := wire.ParseLoan(b)
		if err != nil {
			return err
		}
		c.loans.Push(loan)
		c.welcome.Do(func() { c.Welcomes.Add(1) })
	}
	return c.receive(int(done.ID))
}

func (c *connection) sendFrame(loan wire.Loan) error {
	id, size := pattern.ID{Frame: uint32(c.sequence)}, min(c.config.FrameSize, int(loan.Size))
	record := wire.Record{
		Slot: loan.Slot, Sequence: c.sequence, Offset: c.sequence * uint64(c.config.FrameSize), Size: uint32(size),
		Flags: wire.FlagPattern, TimeSource: 1, Metadata: id.Metadata(),
	}
	if size < c.config.FrameSize {
		record.Flags |= wire.FlagTruncated
	}
	offset := sendOffset + int(c.sequence%inFlight)*(wire.RecordSize+c.config.FrameSize)
	c.sequence++
	record.Append(c.memory[:offset])
	pattern.Fill(c.memory[offset+wire.RecordSize:][:size], id)
	return cmp.Or(
		c.send(verbs.OpWrite, offset+wire.RecordSize, size, verbs.Remote{Address: loan.Address, RKey: loan.RKey}),
		c.send(verbs.OpSend, offset, wire.RecordSize, verbs.Remote{}))
}
