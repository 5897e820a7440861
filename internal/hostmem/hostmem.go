// Package hostmem is Domain.Allocate for the providers whose device reaches host memory.
package hostmem

import (
	"errors"
	"fmt"

	"golang.org/x/sys/unix"

	"github.com/sluice-rdma/sluice/internal/verbsrules"
)

// Blocks is memory outside Go's heap that is freed all at once. It is not safe for concurrent use.
type Blocks [][]byte

// Allocate adds a block of zeros that starts on a page.
func (b *Blocks) Allocate(size int) ([]byte, error) {
	if size <= 0 {
		return nil, verbsrules.Invalid("cannot allocate %d bytes", size)
	}
	block, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return nil, fmt.Errorf("allocate %d bytes: %w", size, err)
	}
	*b = append(*b, block)
	return block, nil
}

// Free unmaps every block.
func (b *Blocks) Free() (err error) {
	for _, block := range *b {
		err = errors.Join(err, unix.Munmap(block))
	}
	*b = nil
	return err
}
