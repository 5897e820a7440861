package bridge

import (
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func shell(t *testing.T, script string) *Process {
	p, err := Start("/bin/sh", []string{"-c", script}, io.Discard)
	require.NoError(t, err)
	return p
}

func TestMessagesSurviveTheSocket(t *testing.T) {
	p := shell(t, "exec cat <&3 >&3")
	sent := Message{Channel: 9, Time: 5, Cycle: 6, Args: Args{1, 2, 3, 4, 5, 6, 7, 1 << 63}, Data: []byte("odd")}
	batch := Append(Append(nil, sent), sent)
	count := 0
	require.NoError(t, p.Begin(&batch, time.Second, 0))
	progress, err := p.Finish(func(m Message) {
		assert.Equal(t, sent, m)
		count++
	})
	require.NoError(t, err)
	assert.Equal(t, 2, count)
	assert.Equal(t, time.Second, progress.Time)
	assert.Empty(t, batch)
	assert.NoError(t, p.Close())
}

func TestABrokenSimulatorGivesOneLine(t *testing.T) {
	for script, want := range map[string]string{
		"kill -KILL $$": "the simulator died (signal: killed)",
		"echo noise; echo '%Error: a.sv:3: stop'; echo Aborting; exit 4": "the simulator died (exit status 4): %Error: a.sv:3: stop",
		"exec sleep 60": "the simulator hung for 500ms",
	} {
		p := shell(t, script)
		p.Timeout = 500 * time.Millisecond
		err := p.Begin(new([]byte), 1, 0)
		if err == nil {
			_, err = p.Finish(func(Message) {})
		}
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "\n")
		assert.Error(t, p.Close())
	}
	_, err := Start("/no/such/simulator", nil, io.Discard)
	assert.ErrorContains(t, err, "start the simulator")
}
