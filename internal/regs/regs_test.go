package regs

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Hosts rely on these addresses. Registers may be added to the file, but never changed in it.
func TestReleasedAddressesStayPut(t *testing.T) {
	text, err := os.ReadFile("testdata/released.txt")
	require.NoError(t, err)
	require.NotEmpty(t, text)
	for line := range strings.Lines(string(text)) {
		var name string
		var address uint16
		_, err := fmt.Sscan(line, &address, &name)
		require.NoError(t, err)
		r, found := Lookup(name)
		require.True(t, found, "%s is gone from hw/registers.yaml", name)
		assert.Equal(t, address, r.Address, "%s moved: in hw/registers.yaml, add only to the end of a list", name)
	}
}

func TestRegistersAreInOrderAndApart(t *testing.T) {
	free := 0
	for _, r := range Largest.All() {
		require.GreaterOrEqual(t, int(r.Address), free, r.Name)
		free = int(r.Address) + (r.Bits+31)/32*4
	}
	assert.LessOrEqual(t, free, 0x8000)
}

func TestLookup(t *testing.T) {
	r, found := Lookup("Stream7.FRAMES_IN")
	require.True(t, found)
	assert.Equal(t, Stream(7, StreamFramesIn), r.Address)
	assert.Contains(t, Counters(8), r)
	assert.NotContains(t, Counters(7), r)

	scratch, found := Lookup("scratch")
	require.True(t, found)
	assert.NotContains(t, Counters(8), scratch)

	_, found = Lookup("stream8.frames_in")
	assert.False(t, found)
}

func TestReadTakesTheLowWordFirst(t *testing.T) {
	var order []uint16
	word := func(address uint16) (uint32, error) {
		order = append(order, address)
		return uint32(len(order)), nil
	}
	value, err := Register{Address: 0x800, Bits: 64}.Read(word)
	require.NoError(t, err)
	assert.Equal(t, uint64(2<<32|1), value)

	_, err = Register{Address: 0x10, Bits: 32}.Read(word)
	require.NoError(t, err)
	assert.Equal(t, []uint16{0x800, 0x804, 0x10}, order)

	_, err = Register{Name: "magic", Bits: 32}.Read(func(uint16) (uint32, error) { return 0, errors.New("SLVERR") })
	assert.EqualError(t, err, "read magic: SLVERR")
}
