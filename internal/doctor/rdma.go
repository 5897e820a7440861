package doctor

import (
	"context"
	"errors"
	"io/fs"
	"net/netip"
	"path"
	"strings"

	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/host/verbs/nic"
	"github.com/sluice-rdma/sluice/host/verbs/soft"
	"github.com/sluice-rdma/sluice/internal/route"
)

const (
	roceV2       = "RoCE v2"
	rdmaClass    = "sys/class/infiniband"
	nodeTypeRNIC = "4"
	defaultSlots = 16       // as in host.Config
	queueBytes   = 64 << 10 // locked beside the slots
)

// rdmaModules names the RDMA module that goes with a NIC's driver.
var rdmaModules = map[string]string{"mlx5_core": "mlx5_ib", "ice": "irdma", "bnxt_en": "bnxt_re", "qede": "qedr"}

func (e *exam) isSoftRoCE() bool { return e.line(rdmaClass, e.device, "parent") != "" }

// checkDevice also opens the provider that host.Dial would choose.
func (e *exam) checkDevice(ctx context.Context) Step {
	if e.Host == nil {
		return e.open(ctx, "soft", needless("--link bypasses this host's NIC"))
	} else if e.routeErr != nil {
		return unchecked("without a route there is no interface to look at")
	}
	sysfs, _ := fs.Sub(e.Host.Root(), "sys")
	if _, err := fs.ReadDir(sysfs, path.Join("class/net", e.Port.Interface)); err != nil {
		return unchecked("sysfs cannot be read: %v", err)
	}
	if e.device = route.RDMADevice(sysfs, e.Port.Interface); e.device == "" {
		driver, _ := fs.ReadLink(sysfs, path.Join("class/net", e.Port.Interface, "device/driver"))
		if module := rdmaModules[path.Base(driver)]; module != "" {
			return failed("no-rdma-device", "%s has the driver %s, but no RDMA device", e.Port.Interface, path.Base(driver)).
				fix("modprobe %s; if that is loaded, turn RoCE on: devlink dev param set pci/ADDRESS name enable_roce value true cmode driverinit", module)
		}
		return e.open(ctx, "soft", needless("%s has no RDMA device, so frames arrive through provider soft on a UDP socket", e.Port.Interface))
	}
	switch {
	case strings.HasPrefix(e.line(rdmaClass, e.device, "node_type"), nodeTypeRNIC):
		return failed("iwarp", "%s is in iWARP mode", e.device).
			fix("devlink dev param set pci/ADDRESS name enable_iwarp value false cmode runtime, then the same with enable_roce value true")
	case !e.exists("dev/infiniband/rdma_cm"):
		return failed("no-rdma-access", "%s exists, but /dev/infiniband/rdma_cm does not", e.device).
			fix("modprobe rdma_ucm; in a container, add --device /dev/infiniband")
	}
	return e.open(ctx, "nic", passed("%s is behind %s, and can be opened", e.device, e.Port.Interface))
}

func (e *exam) newProvider(name string) (verbs.Provider, error) {
	switch {
	case e.path.OnLink():
		return e.path.Soft(soft.Config{})
	case name == "nic":
		return nic.New(nic.Config{})
	}
	return soft.NewUDP(soft.Config{})
}

// open returns success if the provider can be used, or if what stops it is another step's to tell.
func (e *exam) open(ctx context.Context, name string, success Step) Step {
	provider, err := e.newProvider(name)
	if err == nil {
		var domain verbs.Domain
		if domain, err = provider.Open(ctx, e.Address); err == nil {
			e.provider = provider
			_ = domain.Close() // nothing was made in it
		}
	}
	switch {
	case err == nil:
		return success
	case errors.Is(err, verbs.ErrRoCEVersion):
		return passed("%s is behind %s", e.device, e.Port.Interface)
	case errors.Is(err, fs.ErrPermission):
		return failed("no-rdma-access", "%v", err).fix("chmod a+rw /dev/infiniband/*; in a container, add --device /dev/infiniband")
	case errors.Is(err, verbs.ErrNoLibrary):
		return failed("no-rdma-library", "%v", err).fix("apt install libibverbs1 librdmacm1 ibverbs-providers, or dnf install libibverbs librdmacm")
	}
	return unchecked("provider %s cannot be opened: %v", name, err)
}

func (e *exam) checkGID() Step {
	switch device := e.step(stepDevice); {
	case device.Verdict == NotApplicable:
		return needless("provider soft needs no GID")
	case e.device == "" || device.Verdict == Failed:
		return unchecked("step %d comes first", stepDevice)
	}
	source, readable := e.Port.Address.Addr(), false
	for _, entry := range e.glob(rdmaClass, e.device, "ports/*/gids/*") {
		port, index := path.Dir(path.Dir(entry)), path.Base(entry)
		gid, err := netip.ParseAddr(e.line(entry))
		readable = readable || err == nil
		if gid.Unmap() != source || e.line(port, "gid_attrs/types", index) != roceV2 ||
			e.line(port, "gid_attrs/ndevs", index) != e.Port.Interface {
			continue
		}
		mode := path.Join("sys/kernel/config/rdma_cm", e.device, "ports", path.Base(port), "default_roce_mode")
		if version := e.line(mode); version != "" && version != roceV2 {
			return failed("roce-v1", "the connection manager uses %s on %s", version, e.device).fix("echo %s >/%s", roceV2, mode)
		}
		return passed("entry %s of %s port %s, because it is %s and has the address %v on %s",
			index, e.device, path.Base(port), roceV2, source, e.Port.Interface)
	}
	if !readable {
		return unchecked("the GID table of %s cannot be read", e.device)
	}
	return failed("no-gid", "%s has no %s GID for %v on %s", e.device, roceV2, source, e.Port.Interface).
		fix("turn %s on in the NIC's driver or firmware, then add the address again: ip address del %v dev %s && ip address add %[2]v dev %[3]s",
			roceV2, e.Port.Address, e.Port.Interface)
}

func (e *exam) checkMemlock() Step {
	if e.step(stepDevice).Verdict == NotApplicable {
		return needless("provider soft locks no memory")
	} else if e.device == "" {
		return unchecked("step %d comes first", stepDevice)
	}
	slots, size := min(defaultSlots, e.first["loans"]), e.first[e.own("frame_bytes")]
	needed := slots*size + queueBytes
	if e.GPU != nil {
		slots, needed = 0, queueBytes
	}
	switch limit := e.Host.Memlock(); {
	case limit == unlimited:
		return passed("this process may lock any amount, and the default ring needs %d bytes", needed)
	case limit < needed:
		return memlockTooLow(failed("", "the default ring of %d slots of %d bytes needs %d, and this process may lock %d", slots, size, needed, limit))
	case size == 0:
		return unchecked("this process may lock %d bytes, but the board does not know its frame size", limit)
	default:
		return passed("this process may lock %d bytes, and the default ring needs %d", limit, needed)
	}
}

func memlockTooLow(s Step) Step {
	s.Fault = "memlock"
	return s.fix("ulimit -l unlimited, after memlock is raised in /etc/security/limits.conf; in a systemd unit, LimitMEMLOCK=infinity; in Docker, --ulimit memlock=-1")
}
