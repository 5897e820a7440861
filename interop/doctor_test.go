package interop

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/sluice-rdma/sluice/cosim"
	"github.com/sluice-rdma/sluice/host"
	"github.com/sluice-rdma/sluice/internal/boardbench"
	"github.com/sluice-rdma/sluice/internal/doctor"
	"github.com/sluice-rdma/sluice/internal/guest"
)

var blockRoCE = guest.Do(func(any) error {
	return setFault(func(p *cosim.Packet, _ packet) { p.Drop = true })
})

// addRival makes another device answer ARP just after the board, too late for Linux's table.
var addRival = guest.Do(func(any) error {
	port := sim.Link().NewPort(nil)
	var rival []byte
	later := port.NewTimer(func() { cable.Inject(rival) })
	sim.Link().SetFilter(func(p *cosim.Packet) {
		if p.Direction == cosim.FromBoard && p.Data[13] == 6 {
			rival = bytes.Clone(p.Data)
			rival[11], rival[27] = 0x66, 0x66
			later.Reset(time.Microsecond)
		}
	})
	return nil
})

// diagnose runs doctor, and checks that it finds exactly those faults.
func diagnose(t *testing.T, want ...string) (r doctor.Report) {
	t.Helper()
	require.True(t, guest.Inside())
	cmd := exec.CommandContext(limited(t), "fpgactl", "doctor", boardIP, "--json")
	out, _ := cmd.Output() // the status is checked below
	require.NoError(t, json.Unmarshal(out, &r))
	t.Logf("after %v:\n%v", r.Elapsed, &r)
	var found []string
	for _, s := range r.Steps {
		if s.Verdict == doctor.Failed {
			found = append(found, s.Fault)
		}
	}
	assert.Equal(t, want, found)
	assert.Equal(t, len(want), cmd.ProcessState.ExitCode())
	return r
}

func TestDoctorPassesAHealthyBoard(t *testing.T) {
	useJumboFrames(t)
	board{FrameSize: frameSize, Live: true}.start(t)
	r := diagnose(t)
	for _, s := range r.Steps {
		if s.Name != "GPU memory" && s.Name != "hand-over" {
			assert.Equal(t, doctor.Passed, s.Verdict, s.Name)
		}
	}
	assert.Contains(t, r.Steps[7].Evidence, "provider nic")
	assert.Zero(t, register(t, "control_writes"))
	assert.Zero(t, register(t, "stream0.connected"))

	var bench boardbench.Result
	require.NoError(t, json.Unmarshal([]byte(guest.Command(t, "fpgactl bench --json --time 500ms "+boardIP)), &bench))
	assert.Equal(t, "nic", bench.Provider)
	assert.Positive(t, bench.Verified)
	assert.True(t, bench.Simulated, "the board's slow clock gives it away")
}

func TestDoctorNamesEachFault(t *testing.T) {
	for fault, inject := range map[string]func(*testing.T){
		"roce-blocked": func(t *testing.T) { blockRoCE(t, nil) },
		"loss":         func(t *testing.T) { setLoss(t, 0.05) },
		"no-slots":     func(t *testing.T) { dial(t, host.Config{Slots: 1}); awaitRegister(t, "stream0.frames_delivered", 1) },
		"two-ports": func(t *testing.T) {
			change(t, "ip link add spare up type dummy; ip address add 198.18.0.5/15 dev spare", deleteSpare)
		},
		"path-mtu": func(t *testing.T) {
			useJumboFrames(t)
			setSwitchMTU(t, 1500)
		},
		"link-down": func(t *testing.T) {
			setLinkUp(t, false)
			t.Cleanup(func() { setLinkUp(t, true) })
		},
		"wrong-subnet": func(t *testing.T) {
			change(t, "ip address del 198.18.0.1/15 dev eth0; ip address add 192.0.2.1/24 dev eth0",
				"ip address del 192.0.2.1/24 dev eth0; ip address add 198.18.0.1/15 dev eth0")
		},
		"duplicate-address": func(t *testing.T) { addRival(t, nil) },
		"no-gid": func(t *testing.T) {
			claim := filepath.Join(t.TempDir(), "type")
			require.NoError(t, os.WriteFile(claim, []byte("IB/RoCE v1\n"), 0o644))
			target := "/sys/class/infiniband/" + guest.Device + "/ports/1/gid_attrs/types/" + gidIndex(t)
			change(t, "mount --bind "+claim+" "+target, "umount "+target)
		},
	} {
		t.Run(fault, func(t *testing.T) {
			board{FrameSize: frameSize}.start(t)
			inject(t)
			diagnose(t, fault)
		})
	}
	t.Run("wrong-vlan", func(t *testing.T) {
		board{FrameSize: frameSize, VLAN: 7}.start(t)
		diagnose(t, "wrong-vlan")
	})
	t.Run("memlock", func(t *testing.T) {
		guest.AsNobody(t, func() {
			require.NoError(t, unix.Setrlimit(unix.RLIMIT_MEMLOCK, &unix.Rlimit{Cur: 8 << 20, Max: 8 << 20}))
			board{FrameSize: 1 << 20}.start(t)
			assert.Contains(t, diagnose(t, "memlock").Steps[2].Evidence, "needs root")
		})
	})
}

func TestDoctorOnAPlainNIC(t *testing.T) {
	withoutSoftRoCE(t)
	board{FrameSize: frameSize}.start(t)
	r := diagnose(t)
	assert.Equal(t, doctor.NotApplicable, r.Steps[5].Verdict)
	assert.Equal(t, doctor.Passed, r.Steps[10].Verdict)
}
