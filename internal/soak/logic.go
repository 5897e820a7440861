package soak

import "github.com/sluice-rdma/sluice/internal/rig"

// maxUsers is how many of the native API's QPs are in use at once.
const maxUsers = 6

// logic shares the native API among its users.
type logic struct {
	*rig.Native
	users  map[int]*user // by QP
	faulty *user         // who has the memory's one faulty range

	completions, arrivals, receives int // how many of each log have been dealt
	lastRequest, lastPayload        int // their numbers, or -1
}

// A tray holds what the core has told one user.
type tray struct {
	completions    []rig.Completion
	arrivals       []rig.Arrival
	sends, results []rig.Receive
}

func (w *world) startUsers() {
	l := &logic{Native: w.pins.Native, users: map[int]*user{}, lastRequest: -1, lastPayload: -1}
	l.OnEvent(func(e rig.Event) { l.users[e.QP].hear(e) })
	n := min(l.QPs, maxUsers)
	for i := range n {
		u := w.newUser(l, i*(l.QPs-1)/max(1, n-1))
		l.users[u.index] = u
		u.start(u.run)
	}
}

func (l *logic) post(r rig.Request) {
	if l.lastRequest = l.Post(r); len(r.Payload) > 0 {
		l.lastPayload = l.lastRequest
	}
}

// deal hands out what is new in the logs, and empties them when no request waits for the core.
func (l *logic) deal() {
	for _, c := range news(l.Completions(), &l.completions) {
		u := l.users[c.QP]
		u.completions = append(u.completions, c)
	}
	for _, a := range news(l.Arrivals(), &l.arrivals) {
		u := l.users[a.QP]
		u.arrivals = append(u.arrivals, a)
	}
	for _, r := range news(l.Receives(), &l.receives) {
		u := l.users[r.QP]
		if r.Read {
			u.results = append(u.results, r)
			continue
		}
		if u.sends = append(u.sends, r); !u.world.verbs {
			u.arrivals = append(u.arrivals, rig.Arrival{Length: uint32(len(r.Data)), HasImmediate: r.HasImmediate, Immediate: r.Immediate})
		}
	}
	if (l.lastRequest < 0 || l.Timing(l.lastRequest).Accepted != 0) && (l.lastPayload < 0 || l.Timing(l.lastPayload).PayloadAccepted != 0) {
		l.Forget()
		l.completions, l.arrivals, l.receives, l.lastRequest, l.lastPayload = 0, 0, 0, -1, -1
	}
}

func news[T any](log []T, seen *int) (fresh []T) {
	fresh, *seen = log[*seen:], len(log)
	return fresh
}
