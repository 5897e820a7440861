package driver

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"github.com/sluice-rdma/sluice/internal/control"
	"github.com/sluice-rdma/sluice/internal/regs"
)

const maxConflicts = 100

// Dial opens the board at an IPv4 address, which a port may follow. From then on, only a board with
// the same serial number takes its requests.
func Dial(ctx context.Context, address string, config Config) (*Board, error) {
	to, err := netip.ParseAddrPort(address)
	if addr, bareErr := netip.ParseAddr(address); bareErr == nil {
		to, err = netip.AddrPortFrom(addr, control.Port), nil
	}
	if a := to.Addr(); err != nil || !a.Is4() || a.IsMulticast() || a.IsUnspecified() || a == everyone.Addr() {
		return nil, invalid("%q is not a board's IPv4 address, such as 198.18.0.2", address)
	}
	c, err := newClient(config)
	if err != nil {
		return nil, err
	}
	return open(ctx, &remote{client: c, to: destination{addr: to}, takeOver: config.TakeOver})
}

// DialSerial opens the board with that serial number by broadcast, whatever its address and VLAN.
func DialSerial(ctx context.Context, serial uint64, config Config) (*Board, error) {
	if serial == 0 {
		return nil, invalid("serial number 0 stands for any board: drive the core's serial_number port with another")
	}
	c, err := newClient(config)
	if err != nil {
		return nil, err
	}
	found, err := c.discover(ctx, serial)
	switch {
	case err != nil:
	case len(found) == 0:
		err = fmt.Errorf("%w from serial number %#x: fpgactl discover lists the boards on this network", ErrNoAnswer, serial)
	case len(found) > 1:
		err = fmt.Errorf("%w (%#x): give each core its own, or unplug all but one", ErrAmbiguous, serial)
	default:
		return open(ctx, &remote{client: c, to: destination{everyone, found[0].port}, serial: serial, takeOver: config.TakeOver})
	}
	_ = c.close() // err says more
	return nil, err
}

// remote is access by the control protocol.
type remote struct {
	*client
	to       destination
	serial   uint64 // 0 until the first reply
	takeOver bool
}

func (r *remote) ask(ctx context.Context, request control.Message, others ...destination) (control.Message, error) {
	reply, err := r.exchange(ctx, request, append([]destination{r.to}, others...)...)
	if err == nil {
		r.serial = reply.Serial
	} else if _, stayed := errors.AsType[unsent](err); !stayed && errors.Is(err, ErrNoAnswer) {
		name := r.to.addr.Addr().String()
		if r.to.addr == everyone {
			name = fmt.Sprintf("serial number %#x", r.serial)
		}
		err = fmt.Errorf("%w from %s in %v: check the cable, the VLAN and the firewall (UDP %d), or try fpgactl discover",
			err, name, r.clock.Slow(r.timeout), r.to.addr.Port())
	}
	return reply, err
}

func (r *remote) read(ctx context.Context, addresses []uint16) ([]uint32, error) {
	values := make([]uint32, 0, len(addresses))
	for rest := addresses; len(rest) > 0; rest = addresses[len(values):] {
		n := min(len(rest), control.MaxReads)
		if n < len(rest) && rest[n-1]%8 == 0 && rest[n] == rest[n-1]+4 {
			n-- // another host's request could come between a counter's words
		}
		reply, err := r.ask(ctx, r.newRequest(control.Read, r.serial, widen(rest[:n])))
		switch {
		case err != nil:
			return nil, err
		case reply.Status == control.AccessFailed:
			return nil, &AccessError{Address: rest[reply.Done], Index: len(values) + int(reply.Done)}
		case reply.Status != control.Done:
			return nil, refusal(reply)
		}
		values = append(values, reply.Words...)
	}
	return values, nil
}

func widen(addresses []uint16) []uint32 {
	words := make([]uint32, len(addresses))
	for i, address := range addresses {
		words[i] = uint32(address)
	}
	return words
}

func (r *remote) write(ctx context.Context, writes []Write) error {
	done := 0
	for batch := range slices.Chunk(writes, control.MaxWrites) {
		reply, err := r.writeOnce(ctx, batch)
		if err != nil {
			return err
		}
		if reply.Status > control.AccessFailed {
			return refusal(reply)
		}
		r.to = r.after(batch[:reply.Done])
		if done += int(reply.Done); reply.Status == control.AccessFailed {
			return &AccessError{Address: writes[done].Address, Write: true, Index: done}
		}
	}
	return nil
}

// writeOnce uses a new sequence only after a conflict, which proves that no copy was or will be applied.
func (r *remote) writeOnce(ctx context.Context, batch []Write) (control.Message, error) {
	var words []uint32
	for _, w := range batch {
		words = append(words, uint32(w.Address), w.Value)
	}
	// A sequence from an earlier call could be too old for the board to judge.
	reply, err := r.ask(ctx, r.newRequest(control.Read, r.serial, nil))
	if err != nil {
		return reply, err
	}
	for range maxConflicts {
		request := r.newRequest(control.Write, r.serial, words)
		if request.Sequence = reply.Sequence; r.takeOver {
			request.Status = control.TakeOver
		}
		reply, err = r.ask(ctx, request, r.detours(batch)...)
		if _, stayed := errors.AsType[unsent](err); err != nil && !stayed {
			err = fmt.Errorf("%w: %w", ErrUncertain, err)
		}
		if err != nil || reply.Status != control.Conflict {
			return reply, err
		}
	}
	return reply, fmt.Errorf("another host's write came first %d times, so this one was not applied: stop that host's writes", maxConflicts)
}

// after returns where the board is once it has taken the writes.
func (r *remote) after(writes []Write) destination {
	to := r.to
	for _, w := range writes {
		if w.Address == regs.SetIPAddress && w.Value != 0 && to.addr != everyone {
			to.addr = netip.AddrPortFrom(regs.Addr(uint64(w.Value)), to.addr.Port())
		}
	}
	return to
}

// detours lists other ways to hear the outcome of writes that move the board.
func (r *remote) detours(writes []Write) (others []destination) {
	moves := func(w Write) bool { return w.Address == regs.SetIPAddress || w.Address == regs.SetVLAN }
	if r.to.addr == everyone || !slices.ContainsFunc(writes, moves) {
		return nil
	}
	if r.serial != 0 {
		ports, _ := r.ports(r.to.addr.Addr()) // without one, the new address has to do
		for _, p := range ports {
			others = append(others, destination{everyone, p})
		}
	}
	return append(others, r.after(writes))
}
