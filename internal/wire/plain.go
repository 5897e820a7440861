package wire

// Tag is the immediate of a frame that is sent as a plain SEND.
type Tag uint32

// Faults returns the frame's faults, as the flags of a Record.
func (t Tag) Faults() uint8 { return uint8(t >> 24) }

// Sequence returns the low 24 bits of the frame's sequence number.
func (t Tag) Sequence() uint32 { return uint32(t) & (1<<24 - 1) }
