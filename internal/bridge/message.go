package bridge

import (
	"encoding/binary"
	"time"
)

// Channel names one queue of messages in each direction. hw/sim has the same numbers.
type Channel uint32

// The bridge's own channels. The models' follow.
const (
	run     Channel = iota
	Setting         // sets setting Args[0] to Args[1]
	Clock           // gives clock Args[0] the frequency Args[1] and the phase Args[2], in picoseconds
	Fail            // a model saw a broken rule, named in Data
)

// Args are a message's arguments.
type Args [8]uint64

// Message is what Go and the models exchange.
type Message struct {
	Channel Channel
	Time    time.Duration // when a model may take it, or when it sent it
	Cycle   uint64        // of the core's clock, when a model sent it
	Args    Args
	Data    []byte
}

const headerSize = 24 + 8*len(Args{})

var order = binary.NativeEndian

// Append adds m to a batch.
func Append(batch []byte, m Message) []byte {
	batch = order.AppendUint32(batch, uint32(m.Channel))
	batch = order.AppendUint32(batch, uint32(len(m.Data)))
	batch = order.AppendUint64(batch, uint64(m.Time))
	batch = order.AppendUint64(batch, m.Cycle)
	for _, arg := range m.Args {
		batch = order.AppendUint64(batch, arg)
	}
	return append(batch, m.Data...)
}

// parseHeader returns a message without its data, and the data's length.
func parseHeader(header []byte) (Message, int) {
	m := Message{
		Channel: Channel(order.Uint32(header)),
		Time:    time.Duration(order.Uint64(header[8:])),
		Cycle:   order.Uint64(header[16:]),
	}
	for i := range m.Args {
		m.Args[i] = order.Uint64(header[24+8*i:])
	}
	return m, int(order.Uint32(header[4:]))
}
