package route

import (
	"io/fs"
	"path"
	"strings"
)

// RDMADevice returns the name of the RDMA device behind an interface, or "". It reads only sysfs,
// given as the tree under /sys, and so also finds a device that libibverbs cannot use.
func RDMADevice(sysfs fs.FS, netdev string) string {
	gids, _ := fs.Glob(sysfs, "class/infiniband/*/ports/*/gid_attrs/ndevs/*")
	for _, gid := range gids {
		// An unused entry cannot be read.
		if name, err := fs.ReadFile(sysfs, gid); err == nil && strings.TrimSpace(string(name)) == netdev {
			return strings.Split(gid, "/")[2]
		}
	}
	return hardwareUnder(sysfs, path.Join("class/net", netdev))
}

// hardwareUnder finds a NIC that has no GID for the interface, below any VLANs and bonds.
func hardwareUnder(sysfs fs.FS, dir string) string {
	if devices, _ := fs.ReadDir(sysfs, path.Join(dir, "device/infiniband")); len(devices) > 0 {
		return devices[0].Name()
	}
	entries, _ := fs.ReadDir(sysfs, dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), "lower_") {
			if name := hardwareUnder(sysfs, path.Join(dir, entry.Name())); name != "" {
				return name
			}
		}
	}
	return ""
}
