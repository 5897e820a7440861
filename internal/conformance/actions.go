package conformance

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"net/netip"
	"slices"
	"time"

	"github.com/sluice-rdma/sluice/host/verbs"
)

// This file is all that an agent can do. Objects go by their index, and memory by its offset in the
// domain's block.

type none struct{}

type identity struct {
	Name    string
	Addr    netip.Addr
	PathMTU int
}

var identify = action("identify", func(a *Agent, _ none) (identity, error) {
	domain, err := a.host.Provider.Open(a.ctx, a.host.Addr)
	if err != nil {
		return identity{}, err
	}
	return identity{a.host.Provider.Name(), a.host.Addr, domain.Device().PathMTU}, domain.Close()
})

// openDomain adds a domain with a block of that size. QPs are made in the first.
var openDomain = action("open a domain", func(a *Agent, size int) (none, error) {
	domain, err := a.host.Provider.Open(a.ctx, a.host.Addr)
	if err != nil {
		return none{}, err
	}
	a.domains = append(a.domains, domain)
	block, err := domain.Allocate(size)
	a.memory = append(a.memory, block)
	a.patience = max(a.patience, timeLimit*time.Duration(1+size>>22))
	return none{}, err
})

var closeAll = action("close", func(a *Agent, _ none) (_ none, err error) {
	for _, domain := range a.domains {
		err = errors.Join(err, domain.Close())
	}
	*a = *NewAgent(a.host)
	return none{}, err
})

var fillMemory = action("fill memory", func(a *Agent, seed uint64) (none, error) {
	scramble(a.memory, seed)
	return none{}, nil
})

var sumMemory = action("sum memory", func(a *Agent, _ none) (uint32, error) { return checksum(a.memory), nil })

var readMemory = action("read memory", func(a *Agent, _ none) ([]byte, error) { return slices.Concat(a.memory...), nil })

func checksum(blocks [][]byte) (sum uint32) {
	for _, block := range blocks {
		sum = crc32.Update(sum, crc32.IEEETable, block)
	}
	return sum
}

// scramble fills blocks, whose sizes are multiples of 8. It is quick even on an emulated CPU.
func scramble(blocks [][]byte, state uint64) {
	for _, b := range blocks {
		for ; len(b) > 0; b = b[8:] {
			state = state*6364136223846793005 + 1442695040888963407
			le.PutUint64(b, state^state>>32)
		}
	}
}

// window is a region: all of a domain's block but for a guard at each end.
type window struct {
	Domain int
	Access verbs.Access

	Index int
	Base  verbs.Remote
}

// at returns the remote name of an offset in the block.
func (w window) at(offset int) verbs.Remote {
	return verbs.Remote{Address: w.Base.Address + uint64(offset-guard), RKey: w.Base.RKey}
}

var register = action("register", func(a *Agent, w window) (window, error) {
	block := a.memory[w.Domain]
	region, err := a.domains[w.Domain].Register(block[guard:len(block)-guard], w.Access)
	if err != nil {
		return w, err
	}
	w.Index, w.Base, a.regions = len(a.regions), region.Remote(0), append(a.regions, region)
	return w, nil
})

var revoke = action("close a region", func(a *Agent, w window) (none, error) { return none{}, a.regions[w.Index].Close() })

type agentQP struct {
	verbs.QP
	cqs [2]verbs.CQ // by queue
	to  map[address]verbs.Destination
}

type queue int

const (
	sendQueue queue = iota
	receiveQueue
)

type qpName struct {
	Index  int
	Number uint32
}

var makeQP = action("make a QP", func(a *Agent, transport verbs.Transport) (_ qpName, err error) {
	domain, q := a.domains[0], &agentQP{to: map[address]verbs.Destination{}}
	for i := range q.cqs {
		if q.cqs[i], err = domain.NewCQ(batch); err != nil {
			return qpName{}, err
		}
	}
	q.QP, err = domain.NewQP(verbs.QPConfig{
		Transport: transport, QKey: qkey, SendCQ: q.cqs[sendQueue], ReceiveCQ: q.cqs[receiveQueue], SendDepth: batch, ReceiveDepth: batch,
	})
	if err != nil {
		return qpName{}, err
	}
	a.qps = append(a.qps, q)
	return qpName{len(a.qps) - 1, q.Number()}, nil
})

var closeQP = action("close a QP", func(a *Agent, name qpName) (none, error) {
	q := a.qps[name.Index]
	return none{}, errors.Join(q.Close(), q.cqs[sendQueue].Close(), q.cqs[receiveQueue].Close())
})

var hasEnded = action("ask a QP", func(a *Agent, name qpName) (bool, error) { return a.qps[name.Index].Err() != nil, nil })

type joining struct {
	QP     qpName
	Path   verbs.Path
	Config verbs.ConnConfig
}

var pairQP = action("pair", func(a *Agent, j joining) (none, error) {
	j.Config.ACKTimeout = a.host.ACKTimeout
	return none{}, a.qps[j.QP.Index].Pair(a.ctx, j.Path, j.Config)
})

var connectQP = action("connect", func(a *Agent, j joining) (none, error) {
	return none{}, errOf(a.qps[j.QP.Index].Connect(a.ctx, netip.AddrPortFrom(j.Path.Peer, port), j.Config))
})

// beginAccept listens, and accepts in the background. endAccept must follow.
var beginAccept = action("listen", func(a *Agent, j joining) (none, error) {
	listener, err := a.domains[0].Listen(port)
	if err != nil {
		return none{}, err
	}
	q, accepted := a.qps[j.QP.Index], make(chan error, 1)
	ctx, cancel := context.WithTimeout(context.Background(), a.patience)
	a.accepted = accepted
	go func() {
		defer cancel()
		r, err := listener.Next(ctx)
		if err == nil {
			err = r.Accept(q.QP, j.Config)
		}
		accepted <- errors.Join(err, listener.Close())
	}()
	return none{}, nil
})

var endAccept = action("accept", func(a *Agent, _ none) (none, error) { return none{}, <-a.accepted })

// work is a send or a receive. Its local bytes are in the first region.
type work struct {
	verbs.SendRequest
	Offset, Length int
	Address        address // for UD
}

type address struct {
	IP       netip.Addr
	QP, QKey uint32
}

type posting struct {
	QP    qpName
	Queue queue
	Work  []work
}

type posted struct {
	Count   int
	Invalid bool // the next was refused with ErrInvalid; otherwise the QP has ended, or there is none
}

var postWork = action("post", func(a *Agent, p posting) (posted, error) {
	q := a.qps[p.QP.Index]
	for i, w := range p.Work {
		switch err := a.post(q, p.Queue, w); {
		case errors.Is(err, verbs.ErrInvalid), err != nil && q.Err() != nil:
			return posted{i, errors.Is(err, verbs.ErrInvalid)}, nil
		case err != nil:
			return posted{}, err
		}
	}
	return posted{Count: len(p.Work)}, nil
})

func (a *Agent) post(q *agentQP, to queue, w work) (err error) {
	w.Local = verbs.Span{Region: a.regions[0], Offset: w.Offset - guard, Length: w.Length}
	if to == receiveQueue {
		return q.PostReceive(verbs.ReceiveRequest{ID: w.ID, Local: w.Local})
	}
	if at := w.Address; at.IP.IsValid() && q.to[at] == nil {
		if q.to[at], err = a.domains[0].NewDestination(a.ctx, at.IP, at.QP, at.QKey); err != nil {
			return err
		}
	}
	w.To = q.to[w.Address]
	return q.PostSend(w.SendRequest)
}

type collecting struct {
	QP    qpName
	Queue queue
	Count int
}

// collect waits for completions, and clears what is not valid in them.
var collect = action("wait for completions", func(a *Agent, c collecting) ([]verbs.Completion, error) {
	cq, done := a.qps[c.QP.Index].cqs[c.Queue], make([]verbs.Completion, c.Count)
	for have := 0; have < c.Count; {
		waitErr := cq.Wait(a.ctx)
		n, err := cq.Poll(done[have:])
		if have += n; cmp.Or(waitErr, err) != nil {
			return nil, fmt.Errorf("only %d of %d came: %w", have, c.Count, cmp.Or(waitErr, err))
		}
	}
	for i := range done {
		done[i] = valid(done[i])
	}
	return done, nil
})
