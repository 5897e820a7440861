package main

import (
	"context"
	"fmt"
	"net/netip"
	"time"

	"github.com/sluice-rdma/sluice/cosim"
	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/host/verbs/soft"
	"github.com/sluice-rdma/sluice/internal/rig"
	"github.com/sluice-rdma/sluice/internal/wire"
)

const (
	queueDepth = 16
	boardKey   = 0x51a1ce00 // of one region over all of the board's memory
)

// An endpoint is a full100 board in true time, whose user logic accepts every connection.
type endpoint struct {
	sim   *cosim.Sim
	pins  *rig.Board
	host  *peer
	used  uint64 // bytes of the board's memory
	lanes []*lane
	err   error // the first that a lane met
}

// A peer is a host with one CQ for all its QPs.
type peer struct {
	domain verbs.Domain
	cq     verbs.CQ
}

// A connection joins one of the board's QPs to one of a peer's.
type connection struct {
	*peer
	boardQP int
	qp      verbs.QP
}

func withEndpoint(ctx context.Context, measure func(*endpoint) error) error {
	config := trueTime()
	config.Preset = "full100"
	return withSim(ctx, config, func(sim *cosim.Sim, provider *soft.Provider) (err error) {
		e := &endpoint{sim: sim, pins: rig.Of(sim)}
		user := e.pins.Native
		user.SetRegion(rig.Region{Key: boardKey, Access: rig.AllowAll, Start: rig.MemoryBase, Length: rig.MemoryBytes, Address: rig.MemoryBase})
		user.OnEvent(func(event rig.Event) {
			switch event.Kind {
			case rig.Requested:
				user.Command(rig.Accept, event.QP, nil)
			case rig.Closed:
				e.fail(fmt.Errorf("QP %d closed, with reason %#x", event.QP, event.Word))
			}
		})
		if err := sim.RunUntil(user.Settled, time.Millisecond); err != nil {
			return err
		}
		if e.host, err = openPeer(ctx, provider); err != nil {
			return err
		}
		return measure(e)
	})
}

func openPeer(ctx context.Context, provider *soft.Provider) (*peer, error) {
	domain, err := provider.Open(ctx, boardIP)
	if err != nil {
		return nil, err
	}
	cq, err := domain.NewCQ(64 * queueDepth)
	return &peer{domain, cq}, err
}

func (e *endpoint) fail(err error) {
	if e.err == nil {
		e.err = err
	}
}

func (e *endpoint) connect(ctx context.Context, p *peer, boardQP int) (connection, error) {
	e.pins.Native.Listen(boardQP, true)
	qp, err := p.domain.NewQP(verbs.QPConfig{SendCQ: p.cq, ReceiveCQ: p.cq, SendDepth: queueDepth, ReceiveDepth: 1})
	if err != nil {
		return connection{}, err
	}
	port := uint16(wire.BasePort + len(e.pins.Sensors) + boardQP)
	_, err = qp.Connect(ctx, netip.AddrPortFrom(boardIP, port), verbs.ConnConfig{})
	return connection{p, boardQP, qp}, err
}

// A buffer is bytes that both ends can name.
type buffer struct {
	bytes  []byte
	remote verbs.Remote // its address is also the board's own name for its memory
	region verbs.Region // nil on the board
}

func (e *endpoint) allocate(size int) buffer {
	address := rig.MemoryBase + e.used
	e.used += uint64(size)
	return buffer{bytes: e.pins.Memory.At(address, size), remote: verbs.Remote{Address: address, RKey: boardKey}}
}

func (p *peer) allocate(size int) (buffer, error) {
	bytes := make([]byte, size)
	region, err := p.domain.Register(bytes, verbs.RemoteWrite|verbs.RemoteRead)
	if err != nil {
		return buffer{}, err
	}
	return buffer{bytes, region.Remote(0), region}, nil
}

// A role says which end makes the requests, and of what kind.
type role struct {
	byBoard bool
	op      verbs.Op
}

var (
	boardWrites = role{true, verbs.OpWrite}
	boardReads  = role{true, verbs.OpRead}
	hostWrites  = role{false, verbs.OpWrite}
	hostReads   = role{false, verbs.OpRead}
)

func (r role) toBoard() bool { return r.byBoard == (r.op == verbs.OpRead) }

// A transfer moves bytes between the same two buffers, one way or the other as its role says.
type transfer struct {
	connection
	role
	onBoard, onHost buffer
}

func (t transfer) ends() (source, destination []byte) {
	if t.toBoard() {
		return t.onHost.bytes, t.onBoard.bytes
	}
	return t.onBoard.bytes, t.onHost.bytes
}

// post requests size bytes, from an offset in the source to one in the destination.
func (e *endpoint) post(t transfer, id, from, to, size int) {
	onBoard, onHost := from, to
	if t.toBoard() {
		onBoard, onHost = to, from
	}
	board, host := t.onBoard.remote, t.onHost.remote
	board.Address, host.Address = board.Address+uint64(onBoard), host.Address+uint64(onHost)
	if !t.byBoard {
		local := verbs.Span{Region: t.onHost.region, Offset: onHost, Length: size}
		e.fail(t.qp.PostSend(verbs.SendRequest{ID: uint64(id), Op: t.op, Local: local, Remote: board}))
		return
	}
	opcode := rig.Write
	if t.op == verbs.OpRead {
		opcode = rig.Read
	}
	e.pins.Native.Post(rig.Request{
		QP: t.boardQP, ID: uint16(id), Opcode: opcode, Length: uint32(size), Signaled: true,
		Memory: true, LocalAddress: board.Address, Address: host.Address, RKey: host.RKey,
	})
}

// run lets time pass until done, and passes completed the ID and time of each request of either end.
func (e *endpoint) run(limit time.Duration, completed func(id int, at time.Duration), done func() bool) error {
	report := func(id int, status verbs.Status, at time.Duration) {
		if status != verbs.StatusSuccess {
			e.fail(fmt.Errorf("request %d: %w", id, status))
		} else {
			completed(id, at)
		}
	}
	e.pins.Native.OnCompletion(func(c rig.Completion) { report(int(c.ID), verbs.Status(c.Status), c.Time) })
	batch := make([]verbs.Completion, queueDepth)
	err := e.sim.RunUntil(func() bool {
		n, err := e.host.cq.Poll(batch)
		e.fail(err)
		for _, c := range batch[:n] {
			report(int(c.ID), c.Status, e.sim.Now())
		}
		return e.err != nil || done()
	}, limit)
	e.fail(err)
	return e.err
}
