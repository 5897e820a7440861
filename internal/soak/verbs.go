package soak

import (
	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/internal/rig"
)

// A verb is one kind of message on the native API. Its plan adds one to a round: what each end
// posts, and what each must then see. A new verb needs a line in the table, and its plan.
type verb struct {
	name   string
	weight int
	plan   func(r *round, payload []byte)
}

var verbTable = []verb{
	{"WRITEs", 6, fromBoard(rig.Write)},
	{"WRITEs with immediate", 3, fromBoard(rig.WriteWithImmediate)},
	{"SENDs", 3, fromBoard(rig.Send)},
	{"SENDs with immediate", 3, fromBoard(rig.SendWithImmediate)},
	{"SENDs from the host", 1, fromHost},
}

func (u *user) pickVerb() verb {
	total := 0
	for _, v := range verbTable {
		total += v.weight
	}
	i := 0
	for n := u.IntN(total); n >= verbTable[i].weight; i++ {
		n -= verbTable[i].weight
	}
	return verbTable[i]
}

func fromBoard(opcode rig.Opcode) func(*round, []byte) {
	writes := opcode == rig.Write || opcode == rig.WriteWithImmediate
	immediate := opcode == rig.WriteWithImmediate || opcode == rig.SendWithImmediate
	return func(r *round, payload []byte) {
		target := r.place(payload)
		at := r.region.Remote(target.Offset)
		request := rig.Request{
			Opcode: opcode, Payload: payload, Address: at.Address, RKey: at.RKey, Immediate: r.Uint32(),
			ID: uint16(len(r.requests)), Signaled: oneIn(r.Rand, 2), Solicited: oneIn(r.Rand, 2), More: oneIn(r.Rand, 2),
		}
		r.requests = append(r.requests, request)
		if opcode == rig.Write {
			return
		}
		want := verbs.Completion{ID: r.Uint64(), QP: r.qp.Number(), Op: verbs.OpReceive, Length: len(payload), HasImmediate: immediate}
		if immediate {
			want.Immediate = request.Immediate
		}
		if writes {
			want.Op, target = verbs.OpReceiveWrite, verbs.Span{}
		}
		r.receives = append(r.receives, verbs.ReceiveRequest{ID: want.ID, Local: target})
		r.wantAtHost = append(r.wantAtHost, want)
	}
}

func fromHost(r *round, payload []byte) {
	payload = payload[:len(payload)/8] // the board takes them at 4 bytes a cycle
	source := r.place(payload)
	copy(r.memory[source.Offset:], payload)
	send := verbs.SendRequest{Op: verbs.OpSend, Local: source, HasImmediate: oneIn(r.Rand, 2)}
	if send.HasImmediate {
		send.Immediate = r.Uint32()
	}
	r.sends = append(r.sends, send)
	r.wantAtBoard = append(r.wantAtBoard, rig.Receive{Data: payload, HasImmediate: send.HasImmediate, Immediate: send.Immediate})
}
