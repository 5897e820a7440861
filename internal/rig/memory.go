package rig

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

const (
	// MemoryBase is the AXI address of the memory's first byte.
	MemoryBase uint64 = MemoryCarry - 1<<20
	// MemoryCarry is where a count of addresses carries from the lower 32 bits far into the upper.
	MemoryCarry uint64 = 0xa5c3_8000_0000_0000
	// MemoryBytes is the memory's size. Only the pages that are touched take room.
	MemoryBytes = 8 << 30

	defaultLatency = 100
)

// Memory is the AXI4 memory behind m_axi. Addresses outside it get DECERR.
type Memory struct {
	// Bytes start as zeros at MemoryBase, and last until the board is closed. A write of the core's
	// shows here once it has been answered.
	Bytes []byte

	board *Board
}

// MemoryStalls are the fractions of cycles in which each channel holds back at random.
type MemoryStalls struct{ AW, W, B, AR, R float64 }

func (m *Memory) open(file *os.File) (err error) {
	if err = file.Truncate(MemoryBytes); err == nil {
		m.Bytes, err = unix.Mmap(int(file.Fd()), 0, MemoryBytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED|unix.MAP_NORESERVE)
	}
	if err != nil {
		return fmt.Errorf("map the board's %d GiB of sparse memory (%w): raise ulimit -v and ulimit -f", MemoryBytes>>30, err)
	}
	m.board.set(setMemoryBase, MemoryBase)
	m.board.set(setMemoryBytes, MemoryBytes)
	m.SetLatency(defaultLatency, defaultLatency)
	return nil
}

func (m *Memory) close() { _ = unix.Munmap(m.Bytes) } // fails only if it was never mapped

// At returns the n bytes at an AXI address.
func (m *Memory) At(address uint64, n int) []byte { return m.Bytes[address-MemoryBase:][:n:n] }

// SetLatency sets the cycles from a read's address to its first beat, and from a write's last beat
// to its response. Both are 100 at first, and at least 1.
func (m *Memory) SetLatency(read, write int) {
	m.board.set(setReadLatency, uint64(max(read, 1)))
	m.board.set(setWriteLatency, uint64(max(write, 1)))
}

// SetStalls changes the stalls of each channel.
func (m *Memory) SetStalls(s MemoryStalls) {
	for i, fraction := range []float64{s.AW, s.W, s.B, s.AR, s.R} {
		m.board.set(setAWStall+setting(i), fixed(fraction))
	}
}

// SetFaulty has every beat that overlaps these n bytes answered with SLVERR, in place of any earlier
// range. Such a beat reads junk and writes nothing.
func (m *Memory) SetFaulty(address uint64, n int) {
	m.board.set(setFaultyStart, address)
	m.board.set(setFaultyBytes, uint64(n))
}

func newMemoryFile() (*os.File, error) {
	const name = "sluice-memory"
	fd, err := unix.MemfdCreate(name, unix.MFD_CLOEXEC)
	if err != nil {
		return nil, fmt.Errorf("make the board's memory: %w", err)
	}
	return os.NewFile(uintptr(fd), name), nil
}
