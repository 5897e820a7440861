package interop

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sluice-rdma/sluice/internal/guest"
)

func TestRpingAgainstFpgactlSim(t *testing.T) {
	const pings = 3
	startFpgactlSim(t, "--preset", "full100")
	rping := func(t *testing.T, sizes ...int) {
		for _, size := range sizes {
			// rping exits 0 after some failures, but prints only the pings that it has validated.
			said := guest.Command(t, fmt.Sprintf("rping -c -V -v -a %s -C %d -S %d", boardIP, pings, size))
			assert.Equal(t, pings, strings.Count(said, "ping data: rdma-ping-"), "at %d bytes: %.500s", size, said)
		}
	}
	t.Run("path MTU 1024", func(t *testing.T) { rping(t, 26, 64, 1023, 1024, 1025, 16384, 16385, 65535) })
	t.Run("path MTU 4096", func(t *testing.T) {
		useJumboFrames(t)
		rping(t, 27, 4095, 4096, 4097, 65535)
	})
}
