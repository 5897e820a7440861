package stats

import (
	"io/fs"
	"path"
	"strconv"
	"strings"

	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/host/verbs/nic"
	"github.com/sluice-rdma/sluice/internal/route"
)

// NIC is the host's end. Its counters count all users of the port.
type NIC struct {
	Interface string `json:"interface"`
	Device    string `json:"device"` // the RDMA device, or ""
	// Counters are the RDMA device's by the kernel's names, and the interface's after "netdev.".
	Counters map[string]uint64 `json:"counters"`
	Error    string            `json:"error,omitempty"` // why the RDMA device's are missing
}

// ReadNIC reads an interface's counters. sysfs is the tree under /sys.
func ReadNIC(sysfs fs.FS, name string) *NIC {
	n := &NIC{Interface: name, Device: route.RDMADevice(sysfs, name), Counters: map[string]uint64{}}
	number := func(file string) (uint64, error) {
		line, _ := fs.ReadFile(sysfs, path.Join("class/net", name, file)) // nothing is no number either
		return strconv.ParseUint(strings.TrimSpace(string(line)), 10, 64)
	}
	if n.Device != "" {
		index, _ := number("dev_port") // 0 on a device with one port
		if counters, err := nic.Counters(verbs.Device{Name: n.Device, Port: int(index) + 1}); err != nil {
			n.Error = err.Error()
		} else {
			n.Counters = counters
		}
	}
	files, _ := fs.ReadDir(sysfs, path.Join("class/net", name, "statistics")) // a container may have no sysfs
	for _, file := range files {
		if value, err := number("statistics/" + file.Name()); err == nil {
			n.Counters["netdev."+file.Name()] = value
		}
	}
	return n
}
