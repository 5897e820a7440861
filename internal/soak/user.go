package soak

import (
	"bytes"
	"context"
	"errors"
	"net/netip"
	"time"

	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/internal/lockstep"
	"github.com/sluice-rdma/sluice/internal/rig"
	"github.com/sluice-rdma/sluice/internal/wire"
)

// A user is both ends of the native API's first QP: the logic on the board, and a verbs program.
type user struct {
	*machine
	native    *rig.Native
	requested time.Duration // the time of the board's request event, or 0 after its closed event

	memory, want, blanks []byte // the host's, what it must come to hold, and what it starts as
	region               verbs.Region
	cq                   verbs.CQ
	qp                   verbs.QP
}

func (w *world) newUser() *user {
	u := &user{machine: w.newMachine(w.newActor("the native QP")), native: w.pins.Native}
	u.blanks = bytes.Repeat([]byte{blank}, roundBytes+(roundMessages+1)*maxGuard)
	u.memory, u.want = bytes.Clone(u.blanks), bytes.Clone(u.blanks)
	u.native.Listen(0, true)
	u.native.OnEvent(func(e rig.Event) {
		switch e.Kind {
		case rig.Requested:
			u.requested = e.Time
			u.native.Command(rig.Accept, e.QP, nil)
		case rig.Closed:
			u.requested = 0
		}
	})
	return u
}

// open reports whether the board has a connection. A reset ends one without an event, but a dial
// that began before the reset may connect after it.
func (u *user) open() bool { return u.requested > u.world.resetEnd }

func (u *user) run() {
	for u.progress(); !u.world.calm(); {
		u.session()
	}
}

// session is the life of one host process, with one connection.
func (u *user) session() {
	w := u.world
	u.until(func() bool { return w.resets%2 == 0 })
	began, resets := u.Now(), w.resets
	reset := func() bool { return w.resets != resets }
	domain, err := u.connect()
	defer func() { _ = domain.Close() }() // soft's never fails
	if err != nil {
		u.excuse(began, err)
	}

	var cut *round // the one under way when the connection ends
	for rounds := 1 + u.IntN(min(100, w.config.Packets/1000+1)); err == nil && rounds > 0 && !reset(); rounds-- {
		cut = u.plan()
		cut.post()
		if rounds == 1 {
			u.sleep(between(u.Rand, 0, 10*time.Microsecond))
			break
		}
		u.until(func() bool { return cut.succeeded() || !u.open() || u.qp.Err() != nil || reset() })
		if !cut.succeeded() {
			u.excuse(began, u.qp.Err())
			break
		}
		cut.judge(true)
		u.progress()
		if cut = nil; oneIn(u.Rand, 10) {
			u.haunt()
		}
	}

	switch u.count("native connections"); u.IntN(3) {
	case 0:
		u.log("is killed")
		u.kill()
		u.sleep(between(u.Rand, 0, slowSecond/4))
	case 1:
		u.log("is closed by the host")
		u.qp.Disconnect()
		u.sleep(between(u.Rand, 0, slowSecond/10))
	}
	u.leave()
	u.until(func() bool { return cut == nil || cut.boardDone() || reset() })
	u.qp.Disconnect()
	if reset() {
		u.until(func() bool { return w.resets%2 == 0 })
		u.sleep(lockstep.MaxBatch) // for the last of what the core reported before
		u.leave()
	}
	if cut != nil {
		cut.judge(false)
	}
}

// leave has the board end its connection, if it still has one.
func (u *user) leave() {
	for u.open() {
		u.native.Command(rig.Disconnect, 0, nil)
		u.sleep(5 * glance)
	}
}

func (u *user) connect() (verbs.Domain, error) {
	ctx, board := context.Background(), netip.MustParseAddr(boardIP)
	domain, err := u.boot().Open(ctx, board)
	u.must(err)
	u.region, err = domain.Register(u.memory, verbs.RemoteWrite)
	u.must(err)
	u.cq, err = domain.NewCQ(2 * roundMessages)
	u.must(err)
	for deadline := u.Now() + patience/2; ; u.sleep(slowSecond / 20) {
		u.qp, err = domain.NewQP(verbs.QPConfig{SendCQ: u.cq, ReceiveCQ: u.cq, SendDepth: roundMessages, ReceiveDepth: roundMessages})
		u.must(err)
		_, err = u.qp.Connect(ctx, netip.AddrPortFrom(board, uint16(wire.BasePort+len(u.world.viewers))), verbs.ConnConfig{})
		// The QP is busy until the last connection's DREQ is answered or given up.
		if !errors.Is(err, verbs.ReasonNoQP) || u.Now() > deadline {
			return domain, err
		}
		u.must(u.qp.Close())
	}
}
