package soak

import (
	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/internal/wire"
)

// A ledger holds the board to its loans, on the wire. Every WRITE must continue the oldest loan and
// stay inside it, so no byte is written twice or outside a lent slot.
type ledger struct {
	*actor
	loans   []wire.Loan
	written uint32 // of the oldest
	probed  bool

	resets  int // of the core, when the connection began
	records int // since the last of those
}

func (l *ledger) open() { l.loans, l.written, l.probed = nil, 0, false }

func (l *ledger) lent(p *roce.Packet) {
	for rest := p.Payload; len(rest) >= wire.LoanSize; rest = rest[wire.LoanSize:] {
		loan, _ := wire.ParseLoan(rest)
		l.loans = append(l.loans, loan)
	}
}

func (l *ledger) received(p *roce.Packet) {
	size := uint32(len(p.Payload))
	switch {
	case !l.probed:
		if l.probed = true; l.resets != l.world.resets {
			l.resets, l.records = l.world.resets, 0
		}
	case p.Opcode == roce.WriteOnly && size == 0: // a check that the host is alive
	case len(l.loans) == 0:
		l.fail("a %v came with no slot lent", p.Opcode)
	case p.Opcode == roce.WriteOnly:
		loan := l.loans[0]
		if p.RETH != (roce.RETH{Address: loan.Address + uint64(l.written), RKey: loan.RKey, Length: size}) || l.written+size > loan.Size {
			l.fail("a WRITE to %+v does not continue the loan %+v from byte %d", p.RETH, loan, l.written)
		}
		l.written += size
	default:
		record, err := wire.ParseRecord(p.Payload)
		if err != nil || record.Slot != l.loans[0].Slot || record.Size != l.written {
			l.fail("the record %+v does not end the loan %+v after %d bytes", record, l.loans[0], l.written)
		}
		l.loans, l.written = l.loans[1:], 0
		l.records++
	}
}
