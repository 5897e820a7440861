package driver

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime/debug"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"
)

const addressSpace = 1 << 16

// Bus is the core's AXI4-Lite port, a word at a time. A *cosim.Board is one.
type Bus interface {
	ReadRegister(address uint16) (uint32, error)
	WriteRegister(address uint16, value uint32) error
}

// Open opens the core behind a bus. Its counters can tear if anyone else reads them on that bus.
func Open(ctx context.Context, bus Bus) (*Board, error) {
	return open(ctx, busAccess{bus, func() error { return nil }})
}

type busAccess struct {
	bus     Bus
	release func() error
}

func (a busAccess) read(_ context.Context, addresses []uint16) (words []uint32, err error) {
	words = make([]uint32, len(addresses))
	for i, address := range addresses {
		if words[i], err = a.bus.ReadRegister(address); err != nil {
			return nil, &AccessError{Address: address, Index: i, Err: err}
		}
	}
	return words, nil
}

func (a busAccess) write(_ context.Context, writes []Write) error {
	for i, w := range writes {
		if err := a.bus.WriteRegister(w.Address, w.Value); err != nil {
			return &AccessError{Address: w.Address, Write: true, Index: i, Err: err}
		}
	}
	return nil
}

func (a busAccess) close() error { return a.release() }

// Map opens the core whose registers start offset bytes into a PCIe BAR, such as
// /sys/bus/pci/devices/0000:01:00.0/resource0, or into the first map of a device such as /dev/uio0.
// Most bridges hide the core's errors: a refused read gives all ones, and a refused write nothing.
func Map(ctx context.Context, path string, offset int) (*Board, error) {
	if offset < 0 || offset%4 != 0 {
		return nil, invalid("offset %#x is negative or not a multiple of 4", offset)
	}
	f, err := os.OpenFile(path, os.O_RDWR|os.O_SYNC, 0)
	if errors.Is(err, fs.ErrPermission) {
		return nil, fmt.Errorf("%w: run as root, or give this user access with a udev rule", err)
	} else if err != nil {
		return nil, fmt.Errorf("%w: name a BAR's resource file under /sys/bus/pci/devices, or a /dev/uio device", err)
	}
	defer func() { _ = f.Close() }() // the mapping outlives it

	size := offset + addressSpace
	if info, err := f.Stat(); err == nil && info.Mode().IsRegular() {
		if size = min(size, int(info.Size())); size-offset < userBase {
			return nil, invalid("%s has %d bytes, too few for a core at offset %#x: check the BAR's number", path, info.Size(), offset)
		}
	}
	// From the start, because UIO takes mmap's offset for the number of a map.
	memory, err := unix.Mmap(int(f.Fd()), 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return nil, fmt.Errorf("map %d bytes of %s: %w: check its size, and that no kernel driver or lockdown keeps it", size, path, err)
	}
	return open(ctx, busAccess{mapping(memory[offset:]), func() error { return unix.Munmap(memory) }})
}

// mapping makes each access one 32-bit load or store.
type mapping []byte

func (m mapping) ReadRegister(address uint16) (value uint32, err error) {
	err = m.touch(address, func(word *uint32) { value = atomic.LoadUint32(word) })
	return value, err
}

func (m mapping) WriteRegister(address uint16, value uint32) error {
	// Not an atomic store, which on x86 is an exchange, and so also reads the register.
	return m.touch(address, func(word *uint32) { *word = value })
}

func (m mapping) touch(address uint16, f func(*uint32)) (err error) {
	if int(address)+4 > len(m) {
		return errors.New("it lies past the end of the mapping: give the core 64 KiB")
	}
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if recover() != nil {
			err = errors.New("bus error: check the address, and that the device is still there")
		}
	}()
	f((*uint32)(unsafe.Pointer(&m[address])))
	return nil
}
