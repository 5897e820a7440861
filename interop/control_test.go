package interop

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sluice-rdma/sluice/internal/guest"
)

func TestABoardOnAWrongSubnetIsFoundAndSet(t *testing.T) {
	startFpgactlSim(t, "--preset", "stream10", "--ip", "10.9.8.7/24", "--vlan", "7", "--serial", "0x2a", "--frame-size", "10000")
	change(t, "sysctl -w net.ipv4.conf.all.rp_filter=1", "sysctl -w net.ipv4.conf.all.rp_filter=0")
	change(t, addSpare, deleteSpare)
	fpgactl := func(line string) string {
		t.Helper()
		out := guest.Command(t, "fpgactl "+line+" --timeout 3s") // the guest is slow
		t.Logf("fpgactl %s\n%s", line, out)
		return out
	}

	assert.Regexp(t, `0x2a +10.9.8.7/24 +7 .* eth0\n.*no subnet of eth0 \(198.18.0.1/15\).*\n.*VLAN is 7.*\n$`, fpgactl("discover"))
	fpgactl("set --serial 0x2a --ip 198.18.0.2/15 --vlan none")
	assert.Regexp(t, `0x2a +198.18.0.2/15 +none .* eth0\n$`, fpgactl("discover --interface eth0"))
	assert.Regexp(t, `(?s)serial +0x2a\n.*address +198.18.0.2/15\n`, fpgactl("info "+boardIP))

	guest.Command(t, "fpgactl recv "+boardIP+" --frames 2")
	assert.Regexp(t, `(?s)BOARD +NIC eth0 \(rxe0\)\n.*rcvd_pkts +[1-9]`, fpgactl("stats "+boardIP))

	// The filter drops the reply from the new address, so only a broadcast can learn the outcome.
	fpgactl("set " + boardIP + " --ip 10.1.1.1/24")
	assert.Regexp(t, `address +10.1.1.1/24\n`, fpgactl("info --serial 0x2a"))
}
