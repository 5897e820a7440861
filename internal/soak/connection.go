package soak

import (
	"cmp"
	"context"
	"errors"
	"net/netip"
	"time"

	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/internal/rig"
	"github.com/sluice-rdma/sluice/internal/wire"
)

const hostPort = 7471

// A connection is what a user has set up at both ends.
type connection struct {
	transport verbs.Transport
	mtu       int
	qkey      uint32

	domain            verbs.Domain
	region            verbs.Region
	sendCQ, receiveCQ verbs.CQ
	qp                verbs.QP
	destination       verbs.Destination

	settings             rig.Settings
	opened               time.Duration // the time of the board's request or created event, or 0 after its closed event
	created, established bool
	number, closed       uint32 // the words of those events
}

// A way is how a connection is made. The users take them in turn, and without VERBS only the first.
type way struct {
	name      string
	transport verbs.Transport
	connect   func(*user) error
}

var ways = []way{
	{"RC connections accepted", verbs.RC, (*user).accept},
	{"RC connections made outward", verbs.RC, (*user).dial},
	{"UC pairs", verbs.UC, (*user).pair},
	{"RC pairs", verbs.RC, (*user).pair},
	{"UD pairs", verbs.UD, (*user).pair},
}

func (u *user) hear(e rig.Event) {
	switch e.Kind {
	case rig.Requested:
		if u.opened = e.Time; u.world.verbs {
			u.logic.Configure(u.index, u.settings)
		}
		u.logic.Command(rig.Accept, u.index, nil)
	case rig.Created:
		if u.created, u.number = true, e.Word; e.Word != 0 {
			u.opened = e.Time
		}
	case rig.Established:
		u.established = true
	case rig.Closed:
		u.opened, u.closed = 0, e.Word
	}
}

// open reports whether the board has a connection. A reset ends one without an event, but a dial
// that began before the reset may connect after it.
func (u *user) open() bool { return u.opened > u.world.resetEnd }

// leave has the board end its connection, if it still has one.
func (u *user) leave() {
	for u.logic.Listen(u.index, false); u.open(); u.sleep(5 * glance) {
		u.logic.Command(rig.Disconnect, u.index, nil)
	}
}

// settle waits until the core has taken the buffers and regions.
func (u *user) settle() { u.until(func() bool { return u.logic.Settled() || u.wasReset() }) }

func (u *user) setRegion(access rig.Rights) {
	if base := u.boardArena.base; !u.wasReset() {
		u.logic.SetRegion(rig.Region{Key: base.RKey, Domain: u.settings.Domain, Access: access, Start: base.Address, Length: arenaBytes, Address: u.address})
		u.settle()
	}
}

func (u *user) connect() (err error) {
	way := ways[0]
	if u.world.verbs {
		way = ways[u.sessions%len(ways)]
	}
	u.log("makes one of the %s", way.name)
	u.bury()
	u.connection = connection{transport: way.transport, opened: u.opened, settings: rig.Settings{
		Port: uint16(wire.BasePort + len(u.world.viewers) + u.index), Domain: uint8(u.Uint32()), RNRDelay: 12, RNRRetries: 7, Reads: u.depth(), PeerReads: u.depth(),
	}}
	if u.transport == verbs.UD {
		u.qkey = u.Uint32() >> 1
	}
	u.domain, err = u.boot().Open(context.Background(), boardAddr)
	u.must(err)
	u.mtu = u.domain.Device().PathMTU
	u.region, err = u.domain.Register(u.hostArena.memory, verbs.RemoteWrite|verbs.RemoteRead|verbs.RemoteAtomic)
	u.must(err)
	u.hostArena.base = u.region.Remote(0)
	for _, cq := range []*verbs.CQ{&u.sendCQ, &u.receiveCQ} {
		*cq, err = u.domain.NewCQ(roundMessages)
		u.must(err)
	}
	u.newQP()
	if u.world.verbs {
		u.boardArena.base = verbs.Remote{Address: u.Uint64()>>u.IntN(2)>>4<<3 | u.address%8, RKey: u.Uint32()<<12 | uint32(u.index)}
		u.setRegion(rig.AllowAll)
	}
	if err = way.connect(u); err == nil {
		u.count(way.name)
	}
	return err
}

// depth is a number of READs and atomics to have outstanding.
func (u *user) depth() uint8 { return uint8(min(queueDepth, 1+u.IntN(2*queueDepth))) }

func (u *user) newQP() {
	var err error
	u.qp, err = u.domain.NewQP(verbs.QPConfig{
		Transport: u.transport, QKey: u.qkey, SendCQ: u.sendCQ, ReceiveCQ: u.receiveCQ, SendDepth: roundMessages, ReceiveDepth: roundMessages,
	})
	u.must(err)
}

func (u *user) accept() error {
	u.logic.Listen(u.index, true)
	for deadline := u.Now() + patience/2; ; u.sleep(slowSecond / 20) {
		_, err := u.qp.Connect(context.Background(), netip.AddrPortFrom(boardAddr, u.settings.Port), verbs.ConnConfig{})
		// The QP is busy until the last connection's DREQ is answered or given up.
		if !errors.Is(err, verbs.ReasonNoQP) || u.Now() > deadline {
			return err
		}
		u.must(u.qp.Close())
		u.newQP()
	}
}

// create takes the board's QP, and returns the path to the host's.
func (u *user) create() rig.Path {
	for u.number == 0 && !u.wasReset() {
		u.created = false
		u.logic.Configure(u.index, u.settings)
		u.logic.Create(u.index, [...]rig.Transport{verbs.RC: rig.RC, verbs.UC: rig.UC, verbs.UD: rig.UD}[u.transport])
		u.until(func() bool { return u.created || u.wasReset() })
	}
	return rig.Path{
		Peer: u.ip, Port: hostPort, MTU: u.mtu, AckTimeout: 18, Retries: 7, CMTimeout: 16, CMRetries: 15,
		PeerQP: u.qp.Number(), SendPSN: u.psn(), ReceivePSN: u.psn(), QKey: u.qkey,
	}
}

// psn is one that wraps soon, half of the time.
func (u *user) psn() uint32 { return roce.PSNMask - u.Uint32N([]uint32{200, roce.PSNMask}[u.IntN(2)]) }

var errClosed = errors.New("the board gave up connecting")

func (u *user) awaitEstablished() error {
	if u.until(func() bool { return u.established || u.broken() }); u.broken() {
		return cmp.Or(u.qp.Err(), errClosed)
	}
	return nil
}

func (u *user) dial() error {
	listener, err := u.domain.Listen(hostPort)
	u.must(err)
	if path := u.create(); !u.wasReset() {
		u.logic.Connect(u.index, path, nil)
	}
	over, cancel := context.WithCancel(context.Background())
	cancel()
	var request verbs.Request
	u.until(func() bool {
		request, err = listener.Next(over)
		return err == nil || u.broken()
	})
	if err != nil {
		return errClosed
	}
	if err := request.Accept(u.qp, verbs.ConnConfig{}); err != nil {
		return err
	}
	return u.awaitEstablished()
}

func (u *user) pair() (err error) {
	path := u.create()
	if u.wasReset() {
		return errClosed
	}
	u.logic.Pair(u.index, path)
	if u.transport == verbs.UD {
		u.destination, err = u.domain.NewDestination(context.Background(), boardAddr, u.number, u.qkey)
	} else {
		err = u.qp.Pair(context.Background(), verbs.Path{Peer: boardAddr, PeerQP: u.number, SendPSN: path.ReceivePSN, ReceivePSN: path.SendPSN}, verbs.ConnConfig{})
	}
	if err != nil {
		return err
	}
	return u.awaitEstablished()
}
