// Package pattern makes and checks the core's test pattern, as docs/protocol.md defines it.
package pattern

import (
	"encoding/binary"
	"fmt"
)

var le = binary.LittleEndian

// ID names one frame of the pattern.
type ID struct{ Frame, Stream uint32 }

// FromMetadata returns the ID in a frame record's metadata.
func FromMetadata(metadata [16]byte) ID { return ID{le.Uint32(metadata[:]), le.Uint32(metadata[4:])} }

// Metadata returns the metadata that goes with the frame.
func (id ID) Metadata() (metadata [16]byte) {
	le.PutUint32(metadata[:], id.Frame)
	le.PutUint32(metadata[4:], id.Stream)
	return metadata
}

// Fill writes the frame's first len(b) bytes.
func Fill(b []byte, id ID) {
	key, i := id.key(), 0
	for ; i+8 <= len(b); i += 8 {
		le.PutUint64(b[i:i+8], twoWords(key, i))
	}
	for ; i < len(b); i++ {
		b[i] = oneByte(key, i)
	}
}

// Verify returns an error that names the first byte of b that is not the frame's.
func Verify(b []byte, id ID) error {
	key, i := id.key(), 0
	for i+8 <= len(b) && le.Uint64(b[i:i+8]) == twoWords(key, i) {
		i += 8
	}
	for ; i < len(b); i++ {
		if want := oneByte(key, i); b[i] != want {
			return fmt.Errorf("byte %d of pattern frame %d on stream %d is %#02x, not %#02x",
				i, id.Frame, id.Stream, b[i], want)
		}
	}
	return nil
}

func (id ID) key() uint32 { return 0x9e3779b1*(id.Frame+1) + id.Stream }

// twoWords returns the 8 bytes at an offset that is a multiple of 8.
func twoWords(key uint32, offset int) uint64 {
	word := uint64(key ^ uint32(offset>>2))
	return word | (word^1)<<32
}

func oneByte(key uint32, offset int) byte { return byte((key ^ uint32(offset/4)) >> (offset % 4 * 8)) }
