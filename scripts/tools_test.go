package scripts

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// machine is what tools.sh finds. Its PATH has only testdata/fake.sh and a few harmless commands.
type machine struct {
	installed string // such as "verilator=5.006 g++=12"
	commands  string // which of sudo, apt-get and the conda clients it has
	env       string // changes from an ordinary user whose apt offers Verilator 5.006
	dirs      string
}

// run returns what the script said, the commands that it ran to change the machine, and its status.
func (m machine) run(t *testing.T, tools string) (said, ran string, status int) {
	home := t.TempDir()
	for dir := range strings.FieldsSeq("bin installed verilator-5.052/include/fstcpp " + m.dirs) {
		require.NoError(t, os.MkdirAll(filepath.Join(home, dir), 0o755))
	}
	for entry := range strings.FieldsSeq(m.installed) {
		name, version, _ := strings.Cut(entry, "=")
		require.NoError(t, os.WriteFile(filepath.Join(home, "installed", name), []byte(version+"\n"), 0o644))
	}
	fake, err := filepath.Abs("testdata/fake.sh")
	require.NoError(t, err)
	for name := range strings.FieldsSeq("id verilator g++ yosys apt-cache " + m.commands) {
		require.NoError(t, os.Symlink(fake, filepath.Join(home, "bin", name)))
	}
	for name := range strings.FieldsSeq("cat env paste sed sort") {
		path, err := exec.LookPath(name)
		require.NoError(t, err)
		require.NoError(t, os.Symlink(path, filepath.Join(home, "bin", name)))
	}
	log := filepath.Join(home, "log")
	require.NoError(t, os.WriteFile(log, nil, 0o644))

	// Reading the script here also lets go test's cache see that it changed.
	script, err := os.ReadFile("tools.sh")
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", string(script), "tools.sh", tools)
	cmd.Env = append([]string{"HOME=" + home, "PATH=" + home + "/bin", "FAKE_UID=1000", "FAKE_APT_VERILATOR=5.006"},
		strings.Fields(m.env)...)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	require.NotNil(t, cmd.ProcessState, err)
	assert.Empty(t, stdout)

	changes, err := os.ReadFile(log)
	require.NoError(t, err)
	shorten := strings.NewReplacer(home, "~").Replace
	return shorten(stderr.String()), shorten(string(changes)), cmd.ProcessState.ExitCode()
}

func TestTools(t *testing.T) {
	const (
		compiler   = " g++=12 zlib1g-dev=1"
		everything = "verilator g++ zlib1g-dev liblz4-dev"
		update     = "apt-get update -qq\n"
		install    = "apt-get install -y -qq --no-install-recommends "
		conda      = " -y -q -p ~/.cache/sluice/tools --override-channels -c conda-forge "
		condaSim   = conda + "verilator=5.052 gxx zlib lz4-c\n"
		oldApt     = "FAKE_APT_VERILATOR=4.038"
	)
	for name, c := range map[string]struct {
		tools string
		machine
		said, ran string
		status    int
	}{
		"nothing is missing": {
			tools: "sim", machine: machine{installed: "verilator=5.006" + compiler, commands: "sudo apt-get"},
		},
		"root uses apt": {
			tools: "sim", machine: machine{commands: "apt-get micromamba", env: "FAKE_UID=0"},
			said: "Installing with apt.", ran: update + install + everything + "\n",
		},
		"a user is told about sudo": {
			tools: "sim", machine: machine{installed: "verilator=4.228" + compiler, commands: "sudo apt-get"},
			said: "through sudo", ran: "sudo apt-get\n" + update + "sudo env\n" + install + "verilator\n",
		},
		"a new Verilator needs LZ4, and an old compiler is replaced": {
			tools: "sim", machine: machine{installed: "verilator=5.052 g++=7.5.0 zlib1g-dev=1", commands: "apt-get", env: "FAKE_UID=0"},
			said: "Missing or too old: g++ liblz4-dev.", ran: update + install + "g++ liblz4-dev\n",
		},
		"apt is too old": {
			tools: "sim", machine: machine{commands: "sudo apt-get conda micromamba", env: oldApt},
			said: "apt has only Verilator 4.038", ran: "micromamba create" + condaSim,
		},
		"apt turns out to be too old": {
			tools: "sim", machine: machine{commands: "apt-get mamba", env: oldApt + " FAKE_UID=0 FAKE_NO_LISTS=1"},
			said: "apt has only Verilator 4.038", ran: update + "mamba create" + condaSim,
		},
		"sudo refuses": {
			tools: "sim", machine: machine{commands: "sudo apt-get conda", env: "FAKE_DENIED=1"},
			said: "from conda-forge into ~/.cache/sluice/tools", ran: "sudo apt-get\nconda create" + condaSim,
		},
		"no root and no conda": {
			tools: "sim", machine: machine{commands: "apt-get"},
			said: "\n  sudo sh -c 'apt-get update && apt-get install -y " + everything + "'\n", status: 1,
		},
		"an old apt and no conda": {
			tools: "sim", machine: machine{commands: "sudo apt-get", env: oldApt},
			said: "Install micromamba or conda. Run this, then try again:\n  micromamba create", status: 1,
		},
		"no apt, and conda fails": {
			tools: "sim", machine: machine{commands: "conda", env: "FAKE_OFFLINE=1"},
			said: "Run this, then try again:\n  conda create", ran: "conda create" + condaSim, status: 1,
		},
		"a newer Yosys will do": {
			tools: "yosys", machine: machine{installed: "yosys=0.100", commands: "micromamba"},
		},
		"Yosys joins the tools already installed": {
			tools: "yosys", machine: machine{installed: "yosys=0.9", commands: "sudo apt-get micromamba", dirs: ".cache/sluice/tools/conda-meta"},
			said: "Missing or too old: yosys.", ran: "micromamba install" + conda + "yosys=0.69\n",
		},
		"tshark comes only from apt": {
			tools: "tshark", machine: machine{commands: "apt-get micromamba"},
			said: "apt-get install -y tshark", status: 1,
		},
		"an unknown set": {tools: "vivado", said: "usage:", status: 2},
	} {
		t.Run(name, func(t *testing.T) {
			said, ran, status := c.run(t, c.tools)
			assert.Equal(t, c.status, status, said)
			assert.Equal(t, c.ran, ran)
			assert.Contains(t, said, c.said)
			assert.Equal(t, c.said == "", said == "", "it is silent just when nothing is missing")
		})
	}
}
