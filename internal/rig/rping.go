package rig

// RpingPort is the CM port of examples/rping.
const RpingPort = 7174

const rpingBufferBytes = 64 << 10

// StartRping hands the native API of a core with VERBS to examples/rping, in place of Native, which
// must be idle. The example takes QP 0 and the last 64 KiB of the memory.
func (b *Board) StartRping() { b.set(setRping, MemoryBase+MemoryBytes-rpingBufferBytes) }
