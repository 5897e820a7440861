package rig

import (
	"encoding/binary"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const slaveError, decodeError = 2, 3

// A master plays AXI4 through the native channels that testdata/wire.sv borrows.
type master struct{ *Board }

func startMaster(t *testing.T) master {
	b, _ := startWire(t)
	return master{b}
}

func (m master) writeAddress(address uint64, beats int) {
	m.Native.PostReceive(Buffer{Address: address, Length: uint32(beats - 1)})
}

func (m master) writeData(strobes uint32, words ...uint64) {
	for i, w := range words {
		m.Native.SetRegion(Region{Key: strobes, Start: w, Length: bit(i == len(words)-1)})
	}
}

func (m master) read(address uint64, beats int) int {
	return m.Native.Post(Request{Address: address, Immediate: uint32(beats - 1)})
}

func (m master) word(address uint64) uint64 {
	return binary.LittleEndian.Uint64(m.Memory.At(address, 8))
}

func (m master) answers(t *testing.T) (words []uint64, responses []uint8) {
	require.NoError(t, m.Loop.Run(20*time.Microsecond))
	for _, c := range m.Native.Completions() {
		words, responses = append(words, uint64(c.QP)), append(responses, c.Status)
	}
	return words, responses
}

func TestMemoryIsSharedAndAWriteLandsWithItsResponse(t *testing.T) {
	m := startMaster(t)
	m.SetStalls(Stalls{Native: 0.3, Memory: 0.3})
	m.Memory.SetLatency(100, 1000)
	copy(m.Memory.At(MemoryCarry-8, 24), "ABCDEFGHabcdefgh01234567")
	m.writeData(0xff, 1)
	m.writeAddress(MemoryCarry-8, 1)
	m.writeAddress(MemoryCarry, 2)
	m.writeData(0x0f, 2, 3)
	require.NoError(t, m.Loop.Run(m.Duration(900)))
	assert.Equal(t, "ABCDEFGHabcdefgh01234567", string(m.Memory.At(MemoryCarry-8, 24)))
	assert.Empty(t, m.Native.Arrivals())

	require.NoError(t, m.Loop.Run(m.Duration(200)))
	assert.Len(t, m.Native.Arrivals(), 2)
	assert.Equal(t, "\x01\x00\x00\x00\x00\x00\x00\x00\x02\x00\x00\x00efgh\x03\x00\x00\x004567", string(m.Memory.At(MemoryCarry-8, 24)))

	m.read(MemoryCarry-8, 1)
	m.read(MemoryCarry, 2)
	words, _ := m.answers(t)
	assert.Equal(t, []uint64{1, m.word(MemoryCarry), m.word(MemoryCarry + 8)}, words)
}

func TestReadsArePipelinedAfterTheirLatency(t *testing.T) {
	m := startMaster(t)
	for i := range uint64(8) {
		m.read(MemoryBase+32*i, 4)
	}
	m.answers(t)
	require.Len(t, m.Native.Completions(), 32)
	for i, c := range m.Native.Completions() {
		assert.Equal(t, m.Native.Timing(0).Accepted+100+uint64(i), c.Cycle)
		assert.Equal(t, i%4 == 3, c.ID == 1, "rlast")
	}
}

func TestMemoryAnswersErrors(t *testing.T) {
	m := startMaster(t)
	m.Memory.SetFaulty(MemoryBase+15, 2)
	m.read(MemoryBase, 4)
	m.read(MemoryBase-8, 1)
	m.read(MemoryBase+MemoryBytes-8, 1)
	m.read(MemoryBase+MemoryBytes, 1)
	m.writeAddress(MemoryBase, 4)
	m.writeData(0xff, 1, 2, 3, 4)
	m.writeAddress(0, 1)
	m.writeData(0xff, 5)
	_, responses := m.answers(t)
	assert.Equal(t, []uint8{0, slaveError, slaveError, 0, decodeError, 0, decodeError}, responses)
	written := m.Native.Arrivals()
	assert.Equal(t, []uint8{slaveError, decodeError}, []uint8{written[0].Status, written[1].Status})
	for i, want := range []uint64{1, 0, 0, 4} {
		assert.Equal(t, want, m.word(MemoryBase+8*uint64(i)))
	}
}

func TestAReadThatOutlastsAFaultGetsItsBytes(t *testing.T) {
	m := startMaster(t)
	copy(m.Memory.At(MemoryBase, 8), "ABCDEFGH")
	m.Memory.SetFaulty(MemoryBase, 8)
	m.read(MemoryBase, 1)
	m.read(MemoryBase, 1)
	require.NoError(t, m.Loop.Run(m.Duration(50)))
	m.Memory.SetFaulty(0, 0)
	words, responses := m.answers(t)
	assert.Equal(t, []uint64{m.word(MemoryBase), m.word(MemoryBase)}, words)
	assert.Equal(t, []uint8{0, 0}, responses)
}

func TestMemoryEnforcesItsRules(t *testing.T) {
	disturb := func(how uint64) func(master) {
		return func(m master) {
			m.Memory.SetStalls(MemoryStalls{AR: 1})
			_ = m.Loop.Run(time.Microsecond) // an error lasts
			m.read(MemoryBase, 1)
			_ = m.Loop.Run(time.Microsecond)
			m.set(setVLAN, how)
		}
	}
	for rule, act := range map[string]func(master){
		"crosses 4 KiB":   func(m master) { m.read(MemoryBase+4088, 2) },
		"aligned":         func(m master) { m.writeAddress(MemoryBase+4, 1) },
		"wlast disagrees": func(m master) { m.writeAddress(MemoryBase, 2); m.writeData(0xff, 1) },
		"arvalid fell":    disturb(1),
		"payload changed": disturb(2),
	} {
		t.Run(rule, func(t *testing.T) {
			m := startMaster(t)
			act(m)
			assert.ErrorContains(t, m.Loop.Run(time.Microsecond), rule)
		})
	}
}
