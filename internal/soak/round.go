package soak

import (
	"bytes"
	"slices"

	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/internal/rig"
)

const (
	roundMessages = 64
	roundBytes    = 64 << 10
	maxGuard      = 16
	blank         = 0xa5
)

// A round is messages that are posted together, and judged together.
type round struct {
	*user
	used int // of the user's memory

	requests    []rig.Request // the board posts these
	receives    []verbs.ReceiveRequest
	sends       []verbs.SendRequest
	wantAtHost  []verbs.Completion // of the receives
	wantAtBoard []rig.Receive
	gotAtHost   []verbs.Completion
	sent        int // of sends, how many have succeeded
}

// plan makes a round that fits the QP's space, as docs/native-api.md asks.
func (u *user) plan() *round {
	r := &round{user: u}
	space, longest := min(u.native.Space(0), roundBytes), 1024<<u.IntN(5)
	for range roundMessages {
		size := length(u.Rand, longest)
		if space -= max(256, (size+255)&^255); space < 256 {
			break
		}
		v := u.pickVerb()
		v.plan(r, u.world.noise[u.IntN(len(u.world.noise)-size):][:size])
		u.count(v.name)
	}
	// This one completes last, whatever happens.
	r.requests = append(r.requests, rig.Request{ID: uint16(len(r.requests)), Signaled: true})
	return r
}

// place finds room in the host's memory, after a guard, and notes that it must come to hold data.
func (r *round) place(data []byte) verbs.Span {
	offset := r.used + r.IntN(maxGuard)
	r.used = offset + copy(r.want[offset:], data)
	return verbs.Span{Region: r.region, Offset: offset, Length: len(data)}
}

// post starts the round. Now and then one end is late with its receives, which draws RNR NAKs.
func (r *round) post() {
	hostLate, boardLate := oneIn(r.Rand, 40), oneIn(r.Rand, 20)
	r.native.SetRecvPosted(0, !boardLate)
	for _, request := range r.requests {
		r.native.Post(request)
	}
	// A QP that has ended refuses these, and the caller learns of that from the QP.
	for _, send := range r.sends {
		_ = r.qp.PostSend(send)
	}
	if hostLate {
		r.sleep(between(r.Rand, 0, slowSecond/10))
	}
	for _, receive := range r.receives {
		_ = r.qp.PostReceive(receive)
	}
	if boardLate {
		r.sleep(between(r.Rand, 0, slowSecond/10))
		r.native.SetRecvPosted(0, true)
	}
}

func (r *round) pollHost() {
	for {
		var batch [16]verbs.Completion
		n, err := r.cq.Poll(batch[:])
		if r.must(err); n == 0 {
			return
		}
		for _, c := range batch[:n] {
			switch {
			case c.Status != verbs.StatusSuccess:
			case c.Op == verbs.OpSend:
				r.sent++
			default:
				r.gotAtHost = append(r.gotAtHost, c)
			}
		}
	}
}

func (r *round) boardDone() bool {
	got := r.native.Completions()
	return len(got) > 0 && got[len(got)-1].ID == r.requests[len(r.requests)-1].ID
}

func (r *round) succeeded() bool {
	r.pollHost()
	got := r.native.Completions()
	return r.boardDone() && got[len(got)-1].Status == 0 && r.sent == len(r.sends) && len(r.native.Receives()) >= len(r.sends)
}

// judge checks all that happened. In a round that was cut short, that must be the start of what was planned.
func (r *round) judge(whole bool) {
	r.pollHost()
	got, want := r.gotAtHost, r.wantAtHost
	r.check(len(got) <= len(want) && slices.Equal(got, want[:len(got)]) && (!whole || len(got) == len(want)),
		"the host's receives completed as %+v, not %+v", got, want)
	received := r.native.Receives()
	r.check(len(received) <= len(r.wantAtBoard), "the board received %d SENDs of %d", len(received), len(r.wantAtBoard))
	for i, got := range received {
		want := r.wantAtBoard[i]
		r.check(bytes.Equal(got.Data, want.Data) && got.HasImmediate == want.HasImmediate && got.Immediate == want.Immediate,
			"the board received SEND %d wrongly", i)
	}
	r.judgeMemory(whole, r.judgeCompletions())
	r.native.Forget()
}

// judgeCompletions returns how many requests are known to have succeeded.
func (r *round) judgeCompletions() (succeeded int) {
	next, failed := 0, false
	for _, c := range r.native.Completions() {
		id := int(c.ID)
		r.check(id >= next && id < len(r.requests), "request %d completed out of order", id)
		skipped := slices.ContainsFunc(r.requests[next:id], func(q rig.Request) bool { return q.Signaled || failed })
		r.check(!skipped, "a request from %d to %d never completed", next, id-1)
		r.check(!failed || verbs.Status(c.Status) == verbs.StatusFlushed, "request %d has status %d after a failure", id, c.Status)
		if next, failed = id+1, c.Status != 0; !failed {
			r.check(r.requests[id].Signaled, "request %d completed, though it is not signaled", id)
			succeeded = next
		}
	}
	return succeeded
}

func (r *round) judgeMemory(whole bool, succeeded int) {
	got, want := r.memory[:r.used+maxGuard], r.want[:r.used+maxGuard]
	if !bytes.Equal(got, want) {
		certain := 0 // the board was told that all before this has arrived
		for _, q := range r.requests[:min(succeeded, len(r.requests)-1)] {
			certain = int(q.Address-r.region.Remote(0).Address) + len(q.Payload)
		}
		for i := range got {
			if got[i] != want[i] && (got[i] != blank || whole || i < certain) {
				r.check(false, "byte %d of the host's memory is %#02x, not %#02x", i, got[i], want[i])
			}
		}
	}
	copy(got, r.blanks)
	copy(want, r.blanks)
}
