package host

import (
	"io/fs"
	"testing"

	"github.com/sluice-rdma/sluice/host/verbs"
)

// PretendHost replaces sysfs and provider nic until the test ends.
func PretendHost(t *testing.T, sys fs.FS, nic func() (verbs.Provider, error)) {
	realSys, realNIC := sysfs, newNIC
	sysfs, newNIC = sys, nic
	t.Cleanup(func() { sysfs, newNIC = realSys, realNIC })
}
