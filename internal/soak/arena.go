package soak

import (
	"bytes"
	"math/rand/v2"

	"github.com/sluice-rdma/sluice/host/verbs"
)

const (
	arenaBytes = 192 << 10
	maxGuard   = 80
	blank      = 0xa5
)

var blanks = bytes.Repeat([]byte{blank}, arenaBytes)

// An arena is one end's memory. At a round's end each byte must be what it was, or what was wanted there.
type arena struct {
	memory, was, want []byte
	used              int
	base              verbs.Remote // its first byte, as the peer names it
}

// A span is part of an arena. The zero span stands for a stream.
type span struct {
	arena          *arena
	offset, length int
}

func newArena(memory []byte) *arena {
	copy(memory, blanks)
	return &arena{memory: memory, was: bytes.Clone(blanks), want: bytes.Clone(blanks)}
}

// place finds room after a guard.
func (a *arena) place(r *rand.Rand, length int) span {
	s := span{a, a.used + r.IntN(maxGuard), length}
	a.used = s.offset + length
	return s
}

// flaw returns the offset of the first wrong byte, or -1.
func (a *arena) flaw() int {
	got := a.memory[:a.used+maxGuard]
	if !bytes.HasPrefix(a.want, got) {
		for i, b := range got {
			if b != a.want[i] && b != a.was[i] {
				return i
			}
		}
	}
	return -1
}

func (a *arena) clear() {
	span{a, 0, a.used}.fill(blanks)
	a.used = 0
}

func (s span) bytes() []byte { return s.arena.memory[s.offset:][:s.length] }

func (s span) remote() verbs.Remote {
	if s.arena == nil {
		return verbs.Remote{}
	}
	return verbs.Remote{Address: s.arena.base.Address + uint64(s.offset), RKey: s.arena.base.RKey}
}

// fill gives the span bytes that it must keep.
func (s span) fill(data []byte) span {
	if s.arena != nil {
		copy(s.bytes(), data)
		copy(s.arena.was[s.offset:][:s.length], data)
		s.allow(data)
	}
	return s
}

// allow lets the peer write data to the span.
func (s span) allow(data []byte) span {
	copy(s.arena.want[s.offset:][:s.length], data)
	return s
}
