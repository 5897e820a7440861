// Package regs is the core's register map, generated from hw/registers.yaml.
package regs

import (
	"fmt"
	"slices"
	"strings"
)

//go:generate go run ../regsgen -root ../..

// Kind says who gives a register its value.
type Kind string

// Only a Setting can be written.
const (
	Constant Kind = "constant"
	Setting  Kind = "setting"
	Status   Kind = "status"
	Counter  Kind = "counter"
)

// Register is a value of up to 64 bits, in one 32-bit word or two, low word first.
type Register struct {
	Name        string // such as "rx_frames" or "stream0.frames_in"
	Address     uint16
	Bits        int
	Kind        Kind
	Description string
	Fields      []Field // empty when the value has no parts
}

// Field is a named part of a register's value.
type Field struct {
	Name        string
	Shift, Bits int
}

// Read fetches r with a function that reads one word, in the order that keeps a counter from tearing.
func (r Register) Read(word func(address uint16) (uint32, error)) (uint64, error) {
	var value uint64
	for i := 0; i*32 < r.Bits; i++ {
		w, err := word(r.Address + uint16(4*i))
		if err != nil {
			return 0, fmt.Errorf("read %s: %w", r.Name, err)
		}
		value |= uint64(w) << (32 * i)
	}
	return value, nil
}

// Stream turns the address of one of stream 0's registers, such as StreamFramesIn, into stream n's.
func Stream(n int, address uint16) uint16 {
	return address + uint16(n)*streamSize
}

// Shape is what decides which registers a core has.
type Shape struct {
	Streams, Outputs int
	Verbs            bool
}

// Largest has every register there is.
var Largest = Shape{Streams: streamMost, Outputs: outputMost, Verbs: true}

// All lists the core's registers, in address order.
func (s Shape) All() []Register {
	all := slices.Clone(globalRegisters)
	if s.Verbs {
		all = append(all, verbsRegisters...)
	}
	all = appendCopies(all, "output", outputRegisters, s.Outputs, outputSize)
	return appendCopies(all, "stream", streamRegisters, s.Streams, streamSize)
}

func appendCopies(all []Register, block string, registers []Register, copies, size int) []Register {
	for n := range copies {
		for _, r := range registers {
			r.Name = fmt.Sprintf("%s%d.%s", block, n, r.Name)
			r.Address += uint16(n * size)
			all = append(all, r)
		}
	}
	return all
}

// Counters lists the counters among All.
func (s Shape) Counters() []Register {
	return slices.DeleteFunc(s.All(), func(r Register) bool { return r.Kind != Counter })
}

// All lists the registers of a core with that many streams and no verbs.
func All(streams int) []Register { return Shape{Streams: streams}.All() }

// Counters lists the counters among All(streams).
func Counters(streams int) []Register { return Shape{Streams: streams}.Counters() }

// Lookup finds a register by its name, in any case.
func Lookup(name string) (Register, bool) {
	for _, r := range Largest.All() {
		if strings.EqualFold(r.Name, name) {
			return r, true
		}
	}
	return Register{}, false
}
