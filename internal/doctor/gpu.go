package doctor

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/sluice-rdma/sluice/host/gpu"
)

const pciDevices = "sys/bus/pci/devices"

// checkGPU receives a frame into the GPU, and reads it back.
func (e *exam) checkGPU(ctx context.Context) Step {
	if e.GPU == nil {
		return Step{}
	}
	device, err := gpu.Open(*e.GPU)
	if err != nil {
		return failed("no-gpu", "%v", err).fix("install NVIDIA's driver, and give --gpu an index from nvidia-smi -L")
	}
	defer func() { _ = device.Close() }()

	config := e.config()
	config.Memory = device.Memory(gpu.Config{Staged: e.provider.Name() == "soft"})
	config.MaxPayload, config.BusyTimeout = e.payload, config.Timeout
	stream, err := e.dial(ctx, config)
	if err == nil {
		defer func() { _ = stream.Close() }() // the verdict stands, whether or not the board confirms
		err = e.receive(ctx, stream, device.Read)
	}
	switch {
	case err == nil:
		return passed("a frame reached %s as %s, and was read back exactly%s", device.Name(), stream.Info().Memory, e.describePCIe())
	case errors.Is(err, gpu.ErrNoGPUDirect):
		return failed("no-gpudirect", "%v%s", err, e.describePCIe()).
			fix("use NVIDIA's open kernel modules, or modprobe nvidia-peermem; fpgactl recv --staged needs neither")
	case ctx.Err() != nil:
		return unchecked("the time ran out")
	}
	return failed("gpu-writes", "frames reach host memory, but not the GPU: %v%s", err, e.describePCIe()).
		fix("boot with iommu=pt, and turn ACS off on the bridges between the NIC and the GPU: setpci -s BRIDGE ECAP_ACS+6.w=0")
}

// describePCIe lists what stands between the NIC and the GPUs.
func (e *exam) describePCIe() string {
	if e.device == "" {
		return ""
	}
	facts := []string{"", "nvidia-peermem is not loaded", "the IOMMU is off"}
	if e.exists("sys/module/nvidia_peermem") {
		facts[1] = "nvidia-peermem is loaded"
	}
	if mode := e.netLine("device/iommu_group/type"); mode != "" {
		facts[2] = "the NIC's IOMMU group is of type " + mode
	}
	nic := e.pciPath(path.Join(rdmaClass, e.device))
	for _, dir := range e.glob(pciDevices, "*") {
		if e.line(dir, "vendor") != "0x10de" || !strings.HasPrefix(e.line(dir, "class"), "0x03") {
			continue
		}
		var start, end uint64
		if bars := strings.Split(e.line(dir, "resource"), "\n"); len(bars) > 1 {
			_, _ = fmt.Sscan(bars[1], &start, &end) // 0 if it cannot be read
		}
		shared, bridges := "no PCIe bridge", e.pciPath(dir)
		for i := 0; i < min(len(nic), len(bridges)) && nic[i] == bridges[i]; i++ {
			shared = "bridge " + bridges[i]
		}
		facts = append(facts, fmt.Sprintf("GPU %s has a BAR1 of %d MiB and shares %s with the NIC; %s",
			path.Base(dir), (end-start+1)>>20, shared, e.describeACS(bridges)))
	}
	return strings.Join(facts, "; ")
}

// pciPath returns the PCI functions from the root down to what a link in sysfs points at.
func (e *exam) pciPath(link string) (functions []string) {
	target, _ := fs.ReadLink(e.Host.Root(), link)
	for part := range strings.SplitSeq(target, "/") {
		if strings.Count(part, ":") == 2 {
			functions = append(functions, part)
		}
	}
	return functions
}

func (e *exam) describeACS(functions []string) string {
	const firstExtended, capabilityACS, redirects = 0x100, 0x000d, 0x000c
	for _, name := range functions[:max(len(functions)-1, 0)] {
		config, _ := fs.ReadFile(e.Host.Root(), path.Join(pciDevices, name, "config"))
		if len(config) < firstExtended {
			return "ACS could not be checked, which needs root"
		}
		for at, hops := firstExtended, 0; at >= firstExtended && at+8 <= len(config) && hops < 64; hops++ {
			header := binary.LittleEndian.Uint32(config[at:])
			if header&0xffff == capabilityACS && config[at+6]&redirects != 0 {
				return "ACS on " + name + " sends its peer traffic through the root"
			}
			at = int(header >> 20)
		}
	}
	return "no bridge above it has ACS redirection on"
}
