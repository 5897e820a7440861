package boardverbs

import (
	"encoding/binary"
	"slices"
)

// This file is the formats of docs/software-port.md and docs/connections.md.

// A post is a header and the words that it announces.
type post []uint32

type channel uint32

const (
	toCommands channel = iota
	toWork
	toReceives
	toRegions
	toListen
)

const (
	flagSignaled = 1 << 22
	flagFence    = 1 << 24
)

func newPost(to channel, qp int, code uint32, words ...uint32) post {
	// The core takes the words that are left out for zeros. Only a command's length means something.
	for to != toCommands && len(words) > 0 && words[len(words)-1] == 0 {
		words = words[:len(words)-1]
	}
	return slices.Concat(post{uint32(len(words))<<16 | uint32(to)<<12 | code<<8 | uint32(qp)}, words)
}

const (
	commandAccept = iota
	commandReject
	commandDisconnect
	commandCreate
	commandConnect
	commandPair
	commandConfigure
	commandResolve
)

const (
	eventRequest = iota
	eventEstablished
	eventClosed
	_ // contested, which the port leaves out
	eventCreated
	eventResolved
)

const (
	closedByPeer = 1 + iota
	_            // by software
	closedByReject
	closedByTimeout
	closedByError
)

// A report is a header and the words that its source gives it.
type report []uint32

const (
	fromEvents = iota
	fromCompletions
	fromReceives
)

// reportWords goes by the source. It is 0 for one that does not exist.
var reportWords = [4]int{fromEvents: 2, fromCompletions: 1, fromReceives: 5}

func (r report) qp() int            { return int(r[0] & 0xff) }
func (r report) code() uint32       { return r[0] >> 8 & 0xf }
func (r report) source() uint32     { return r[0] >> 14 & 3 }
func (r report) id() uint16         { return uint16(r[0] >> 16) }
func (r report) lastBeat() bool     { return r[0]&(1<<12) != 0 }
func (r report) written() bool      { return r[0]&(1<<12) != 0 }
func (r report) hasImmediate() bool { return r[0]&(1<<13) != 0 }

// settings are those of the configure command.
type settings struct {
	port                                          uint16
	domain, rnrCode, rnrRetries, reads, peerReads uint8
}

func (s settings) words() []uint32 {
	return []uint32{
		uint32(s.domain)<<16 | uint32(s.port),
		uint32(s.peerReads)<<24 | uint32(s.reads)<<16 | uint32(s.rnrRetries)<<8 | uint32(s.rnrCode),
	}
}

func low(n uint64) uint32  { return uint32(n) }
func high(n uint64) uint32 { return uint32(n >> 32) }

// wordsOf pads private data to whole words.
func wordsOf(data []byte) (words []uint32) {
	for part := range slices.Chunk(data, 4) {
		var word [4]byte
		copy(word[:], part)
		words = append(words, binary.LittleEndian.Uint32(word[:]))
	}
	return words
}

func bytesOf(words []uint32) (data []byte) {
	for _, word := range words {
		data = binary.LittleEndian.AppendUint32(data, word)
	}
	return data
}
