package hostbench

import (
	"context"
	"net/netip"

	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/internal/ring"
	"github.com/sluice-rdma/sluice/internal/wire"
)

// instant is a provider and a board that cost next to nothing. A frame arrives only when the host
// has asked to be woken, and each SEND is acknowledged at once. So every frame takes the host's
// longest path: an empty poll, a wait, a record, and a SEND for its loan.
type instant struct {
	verbs.Provider
	loans       ring.Queue[uint32]
	receives    ring.Queue[verbs.ReceiveRequest]
	completions ring.Queue[verbs.Completion]
	sequence    uint64
}

const instantDepth = 1024

func newInstant() *instant {
	return &instant{
		loans:       ring.New[uint32](instantDepth),
		receives:    ring.New[verbs.ReceiveRequest](instantDepth),
		completions: ring.New[verbs.Completion](instantDepth),
	}
}

// The embedded interfaces are nil, and stand for the methods that the host does not call.
type (
	instantDomain struct {
		verbs.Domain
		*instant
	}
	instantCQ struct {
		verbs.CQ
		*instant
	}
	instantQP struct {
		verbs.QP
		*instant
	}
	instantRegion struct {
		verbs.Region
		memory []byte
	}
)

func (*instant) Name() string       { return "instant" }
func (*instant) Clock() verbs.Clock { return verbs.RealClock{} }

func (p *instant) Open(context.Context, netip.Addr) (verbs.Domain, error) {
	return instantDomain{instant: p}, nil
}

// deliver completes the oldest receive, and returns its buffer.
func (p *instant) deliver(length int) []byte {
	r := p.receives.Pop()
	p.completions.Push(verbs.Completion{ID: r.ID, Op: verbs.OpReceive, Length: length})
	return bytesOf(r.Local)[:0]
}

func bytesOf(s verbs.Span) []byte { return s.Region.(*instantRegion).memory[s.Offset:][:s.Length] }

func (instantDomain) Device() verbs.Device              { return verbs.Device{NUMANode: -1} }
func (instantDomain) Close() error                      { return nil }
func (instantDomain) Allocate(size int) ([]byte, error) { return make([]byte, size), nil }
func (d instantDomain) NewCQ(int) (verbs.CQ, error)     { return &instantCQ{instant: d.instant}, nil }
func (d instantDomain) NewQP(verbs.QPConfig) (verbs.QP, error) {
	return &instantQP{instant: d.instant}, nil
}

func (instantDomain) Register(memory []byte, _ verbs.Access) (verbs.Region, error) {
	return &instantRegion{memory: memory}, nil
}

func (*instantRegion) Remote(offset int) verbs.Remote { return verbs.Remote{Address: uint64(offset)} }

func (c *instantCQ) Poll(batch []verbs.Completion) (int, error) {
	n := min(len(batch), c.completions.Len())
	for i := range n {
		batch[i] = c.completions.Pop()
	}
	return n, nil
}

func (c *instantCQ) Notify(wake chan<- struct{}) {
	if c.loans.Len() > 0 {
		wire.Record{Slot: c.loans.Pop(), Sequence: c.sequence, Size: 1}.Append(c.deliver(wire.RecordSize))
		c.sequence++
	}
	select {
	case wake <- struct{}{}:
	default:
	}
}

func (*instantQP) Number() uint32 { return 2 }
func (*instantQP) Err() error     { return nil }
func (*instantQP) Disconnect()    {}

func (q *instantQP) Connect(_ context.Context, _ netip.AddrPort, config verbs.ConnConfig) ([]byte, error) {
	request, err := wire.ParseRequest(config.PrivateData)
	wire.AppendProbe(q.deliver(wire.MaxPayload), wire.MaxPayload)
	return wire.Reply{Epoch: request.Epoch, PayloadSize: wire.MaxPayload, MaxLoans: instantDepth, FrameSize: 1}.Append(nil), err
}

func (q *instantQP) PostReceive(r verbs.ReceiveRequest) error {
	q.receives.Push(r)
	return nil
}

func (q *instantQP) PostSend(r verbs.SendRequest) error {
	for b := bytesOf(r.Local); len(b) > 0; b = b[wire.LoanSize:] {
		loan, err := wire.ParseLoan(b)
		if err != nil {
			return err
		}
		q.loans.Push(loan.Slot)
	}
	q.completions.Push(verbs.Completion{ID: r.ID, Op: verbs.OpSend})
	return nil
}
