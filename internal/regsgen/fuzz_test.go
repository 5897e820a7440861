package main

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzRegisterMap(f *testing.F) {
	f.Add(example)
	f.Add(`{blocks: [{name: a, size: 32, settings: [{name: b, doc: c, bits: 9, fields: [{name: d, bits: 4}], value: 0x1ff}]}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		m, err := parse([]byte(text))
		if err != nil {
			return
		}
		owners := map[int]string{}
		for _, b := range m.Blocks {
			for _, r := range b.Registers {
				for word := range b.Most * len(r.Words()) {
					address := r.Address() + word/len(r.Words())*b.Size + word%len(r.Words())*4
					require.True(t, address%4 == 0 && 0 <= address && address < userWindow, "%s is at %#x", r.Name, address)
					require.Empty(t, owners[address], "%s shares %#x", r.Name, address)
					owners[address] = r.Name
				}
			}
		}
		for _, name := range outputs {
			_, err := render(name, m)
			require.NoError(t, err, name)
		}
	})
}
