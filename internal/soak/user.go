package soak

import (
	"bytes"
	"fmt"
	"time"

	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/internal/lockstep"
	"github.com/sluice-rdma/sluice/internal/rig"
)

// A user is both ends of one QP of the native API: the logic on the board, and a verbs program.
type user struct {
	*machine
	logic *logic
	index int
	tray

	boardArena, hostArena *arena
	address               uint64 // of the board's

	connection
	began    time.Duration  // this session
	resets   int            // of the core, by then
	spells   int            // of faults that had ended when this round began
	causes   []verbs.Status // that may end the connection
	sessions int
}

func (w *world) newUser(l *logic, index int) *user {
	u := &user{machine: w.newMachine(w.newActor(fmt.Sprintf("native QP %d", index))), logic: l, index: index, sessions: len(l.users)}
	u.hostArena = newArena(make([]byte, arenaBytes))
	if w.verbs {
		// The first lies across the carry.
		u.address = rig.MemoryCarry - 4096 - u.Uint64N(4096) + uint64(index)<<20
		u.boardArena = newArena(w.pins.Memory.At(u.address, arenaBytes))
	}
	return u
}

func (u *user) wasReset() bool { return u.world.resets != u.resets }

func (u *user) linkWasBad() bool {
	return u.world.spellsBegun != u.spells || u.world.outageEnd >= u.began
}

func (u *user) noise(size int) []byte { return u.world.noise[u.IntN(len(u.world.noise)-size):][:size] }

func (u *user) run() {
	for u.progress(); !u.world.calm(); u.sessions++ {
		u.session()
	}
}

// session is the life of one host process, with one connection.
func (u *user) session() {
	w := u.world
	u.until(func() bool { return w.resets%2 == 0 })
	u.began, u.resets, u.causes = u.Now(), w.resets, []verbs.Status{verbs.StatusRetryExceeded}
	err := u.connect()
	defer func() { _ = u.domain.Close() }() // soft's never fails

	var cut *round // the one under way when the connection ends
	if err != nil {
		u.excuse(u.began, err)
	} else {
		cut = u.work()
	}
	u.leave()
	if cut != nil {
		u.drain(cut)
	}
	u.qp.Disconnect()
	if u.wasReset() {
		u.until(func() bool { return w.resets%2 == 0 })
		u.sleep(lockstep.MaxBatch) // for the last of what the core reported before
		u.leave()
	}
	if cut != nil {
		cut.judge()
	}
	if u.tray = (tray{}); u.logic.faulty == u {
		w.pins.Memory.SetFaulty(0, 0)
		u.logic.faulty = nil
	}
}

// work runs rounds, and returns the last, which is cut short.
func (u *user) work() *round {
	most := min(100, u.world.config.Packets/1000+1)
	if u.world.verbs {
		most = min(most/8+1, 8)
	}
	for rounds := u.IntN(most + 1); ; rounds-- {
		u.spells = u.world.spellsEnded
		r := u.plan()
		if r.post(); rounds == 0 {
			u.interrupt(r)
			return r
		}
		if !u.await(r) {
			return r
		}
		r.judge()
		if u.progress(); oneIn(u.Rand, 10) {
			u.haunt()
		}
	}
}

func (u *user) broken() bool { return !u.open() || u.qp.Err() != nil || u.wasReset() }

// await reports whether the round was whole, and has left nothing on the link.
func (u *user) await(r *round) bool {
	u.until(func() bool { return r.whole() || u.broken() || u.transport != verbs.RC && r.sent() })
	if u.transport != verbs.RC {
		u.watch(r, slowSecond/2)
	}
	switch {
	case u.broken():
		u.excuse(u.began, fmt.Sprintf("the host says %v, and the board %#x", u.qp.Err(), u.closed))
		return false
	case u.transport == verbs.RC:
		return true
	}
	// A busy core may drop what the host sends.
	u.check(u.linkWasBad() || r.board.landed(), "a message from the board is missing, though the link lost nothing")
	u.progress()
	return r.whole() && !u.linkWasBad()
}

// watch lets a round run for a while.
func (u *user) watch(r *round, limit time.Duration) {
	deadline := u.Now() + limit
	u.until(func() bool { return r.whole() || u.broken() || u.Now() >= deadline })
}

// interrupt brings the connection's end about in mid-round.
func (u *user) interrupt(r *round) {
	endings := 3
	if u.world.verbs {
		endings = 5
	}
	u.watch(r, between(u.Rand, 0, time.Duration(8*roundBytes*1e9/u.world.pins.LineRate)+5*time.Microsecond))
	switch u.count("native connections"); u.IntN(endings) {
	case 0:
		u.log("is killed")
		u.kill()
		u.sleep(between(u.Rand, 0, slowSecond/4))
	case 1:
		u.log("is closed by the host")
		u.qp.Disconnect()
		u.sleep(between(u.Rand, 0, slowSecond/10))
	case 3:
		u.revoke(r)
	case 4:
		u.breakMemory(r)
	}
}

// breakMemory has part of the board's arena answer with errors, until the session ends.
func (u *user) breakMemory(r *round) {
	if u.logic.faulty != nil {
		return
	}
	u.log("meets faulty memory")
	u.count("faults of memory")
	u.logic.faulty = u
	u.causes = append(u.causes, verbs.StatusLocalOperation, verbs.StatusLocalProtection, verbs.StatusRemoteAccess, verbs.StatusRemoteOperation)
	u.world.pins.Memory.SetFaulty(u.address+u.Uint64N(uint64(u.boardArena.used+1)), 1+length(u.Rand, 4096))
	u.watch(r, slowSecond/2)
}

// revoke removes the board's region, and requires that the host change nothing in it from then on.
func (u *user) revoke(r *round) {
	u.log("loses its region")
	u.count("regions removed in mid-round")
	u.causes = append(u.causes, verbs.StatusRemoteAccess)
	u.setRegion(0)
	before := bytes.Clone(u.boardArena.memory)
	u.watch(r, slowSecond/2)
	for i, m := range r.host.requests {
		u.check(m.remote.arena == nil || u.wasReset() || bytes.HasPrefix(before[m.remote.offset:], m.remote.bytes()), "the host's request %d outlived its region", i)
	}
}

// drain waits until the closed QP has completed everything. One more request shows that, even if the
// round has none left.
func (u *user) drain(r *round) {
	if u.wasReset() {
		return
	}
	e := r.board
	e.requests = append(e.requests, &message{SendRequest: verbs.SendRequest{Op: verbs.OpSend}})
	u.logic.post(rig.Request{QP: u.index, Opcode: rig.Send, ID: uint16(len(e.requests) - 1)})
	u.until(func() bool {
		r.poll()
		return e.completed == len(e.requests) && e.filled == len(e.buffers) || u.wasReset()
	})
}
