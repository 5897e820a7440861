package nic

import (
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"github.com/ebitengine/purego"

	"github.com/sluice-rdma/sluice/host/verbs"
)

// library holds the functions of libibverbs, librdmacm and libc. A call through one of its func
// fields allocates, so the data path calls by address instead.
type library struct {
	errnoLocation func() *int32

	getDevices     func(count *int32) **ibvDevice
	freeDevices    func(**ibvDevice)
	openDevice     func(*ibvDevice) *ibvContext
	closeDevice    func(*ibvContext) int32
	queryDevice    func(*ibvContext, *ibvDeviceAttr) int32
	queryPort      func(*ibvContext, uint8, *ibvPortAttr) int32
	getAsyncEvent  func(*ibvContext, *ibvAsyncEvent) int32
	ackAsyncEvent  func(*ibvAsyncEvent)
	allocPD        func(*ibvContext) uintptr
	freePD         func(pd uintptr) int32
	register       func(pd, address uintptr, length int, iova uint64, access uint32) *ibvMR
	registerDMABuf func(pd uintptr, offset uint64, length int, iova uint64, fd int32, access uint32) *ibvMR // may be nil
	deregister     func(*ibvMR) int32
	createChannel  func(*ibvContext) *ibvCompChannel
	destroyChannel func(*ibvCompChannel) int32
	createCQ       func(c *ibvContext, depth int32, tag uintptr, channel *ibvCompChannel, vector int32) uintptr
	destroyCQ      func(cq uintptr) int32
	createQP       func(pd uintptr, attr *ibvQPInitAttr) *ibvQP
	modifyQP       func(qp *ibvQP, attr *ibvQPAttr, mask int32) int32
	destroyQP      func(*ibvQP) int32
	createAH       func(pd uintptr, attr *ibvAHAttr) uintptr
	destroyAH      func(ah uintptr) int32
	getCQEvent     uintptr
	ackCQEvents    uintptr

	createCMChannel  func() *cmChannel
	destroyCMChannel func(*cmChannel)
	getCMEvent       func(*cmChannel, **cmEvent) int32
	ackCMEvent       func(*cmEvent) int32
	createID         func(channel *cmChannel, id **cmID, tag uintptr, portSpace int32) int32
	destroyID        func(*cmID) int32
	setOption        func(id *cmID, level, name int32, value *uint8, size int) int32
	bind             func(*cmID, *sockaddr) int32
	resolveAddress   func(id *cmID, from, to *sockaddr, milliseconds int32) int32
	resolveRoute     func(id *cmID, milliseconds int32) int32
	initQPAttr       func(id *cmID, attr *ibvQPAttr, mask *int32) int32
	connect          func(*cmID, *cmParam) int32
	establish        func(*cmID) int32
	listen           func(id *cmID, backlog int32) int32
	accept           func(*cmID, *cmParam) int32
	reject           func(id *cmID, data *byte, length uint8) int32
	notify           func(id *cmID, event int32) int32
	disconnect       func(*cmID) int32
}

var loadLibrary = sync.OnceValues(func() (*library, error) { return load("libibverbs.so.1", "librdmacm.so.1") })

const installAdvice = "install rdma-core 28 or later (on Debian and Ubuntu: apt install ibverbs-providers librdmacm1)"

func load(ibverbs, rdmacm string) (*library, error) {
	if runtime.GOOS != "linux" || strconv.IntSize != 64 {
		return nil, fmt.Errorf("%w: provider nic needs 64-bit Linux", verbs.ErrNoLibrary)
	}
	l := new(library)
	var dlvsym func(handle uintptr, name, version string) uintptr
	purego.RegisterLibFunc(&dlvsym, purego.RTLD_DEFAULT, "dlvsym")
	purego.RegisterLibFunc(&l.errnoLocation, purego.RTLD_DEFAULT, "__errno_location")

	// By version, because libibverbs keeps an older ABI under the same names.
	for _, file := range []struct {
		name    string
		symbols map[string]any
	}{{ibverbs, l.verbsSymbols()}, {rdmacm, l.cmSymbols()}} {
		handle, err := purego.Dlopen(file.name, purego.RTLD_NOW)
		if err != nil {
			return nil, fmt.Errorf("%w (%v): %s", verbs.ErrNoLibrary, err, installAdvice)
		}
		for symbol, target := range file.symbols {
			name, version, _ := strings.Cut(symbol, "@")
			address := dlvsym(handle, name, version)
			switch raw, isRaw := target.(*uintptr); {
			case address == 0 && target == any(&l.registerDMABuf):
			case address == 0:
				return nil, fmt.Errorf("%w (%s lacks %s): %s", verbs.ErrNoLibrary, file.name, symbol, installAdvice)
			case isRaw:
				*raw = address
			default:
				purego.RegisterFunc(target, address)
			}
		}
	}
	return l, nil
}

func (l *library) verbsSymbols() map[string]any {
	return map[string]any{
		"ibv_get_device_list@IBVERBS_1.1":      &l.getDevices,
		"ibv_free_device_list@IBVERBS_1.1":     &l.freeDevices,
		"ibv_open_device@IBVERBS_1.1":          &l.openDevice,
		"ibv_close_device@IBVERBS_1.1":         &l.closeDevice,
		"ibv_query_device@IBVERBS_1.1":         &l.queryDevice,
		"ibv_query_port@IBVERBS_1.1":           &l.queryPort,
		"ibv_get_async_event@IBVERBS_1.1":      &l.getAsyncEvent,
		"ibv_ack_async_event@IBVERBS_1.1":      &l.ackAsyncEvent,
		"ibv_alloc_pd@IBVERBS_1.1":             &l.allocPD,
		"ibv_dealloc_pd@IBVERBS_1.1":           &l.freePD,
		"ibv_reg_mr_iova2@IBVERBS_1.8":         &l.register,
		"ibv_reg_dmabuf_mr@IBVERBS_1.12":       &l.registerDMABuf,
		"ibv_dereg_mr@IBVERBS_1.1":             &l.deregister,
		"ibv_create_comp_channel@IBVERBS_1.0":  &l.createChannel,
		"ibv_destroy_comp_channel@IBVERBS_1.0": &l.destroyChannel,
		"ibv_create_cq@IBVERBS_1.1":            &l.createCQ,
		"ibv_destroy_cq@IBVERBS_1.1":           &l.destroyCQ,
		"ibv_create_qp@IBVERBS_1.1":            &l.createQP,
		"ibv_modify_qp@IBVERBS_1.1":            &l.modifyQP,
		"ibv_destroy_qp@IBVERBS_1.1":           &l.destroyQP,
		"ibv_create_ah@IBVERBS_1.1":            &l.createAH,
		"ibv_destroy_ah@IBVERBS_1.1":           &l.destroyAH,
		"ibv_get_cq_event@IBVERBS_1.1":         &l.getCQEvent,
		"ibv_ack_cq_events@IBVERBS_1.1":        &l.ackCQEvents,
	}
}

func (l *library) cmSymbols() map[string]any {
	return map[string]any{
		"rdma_create_event_channel@RDMACM_1.0":  &l.createCMChannel,
		"rdma_destroy_event_channel@RDMACM_1.0": &l.destroyCMChannel,
		"rdma_get_cm_event@RDMACM_1.0":          &l.getCMEvent,
		"rdma_ack_cm_event@RDMACM_1.0":          &l.ackCMEvent,
		"rdma_create_id@RDMACM_1.0":             &l.createID,
		"rdma_destroy_id@RDMACM_1.0":            &l.destroyID,
		"rdma_set_option@RDMACM_1.0":            &l.setOption,
		"rdma_bind_addr@RDMACM_1.0":             &l.bind,
		"rdma_resolve_addr@RDMACM_1.0":          &l.resolveAddress,
		"rdma_resolve_route@RDMACM_1.0":         &l.resolveRoute,
		"rdma_init_qp_attr@RDMACM_1.2":          &l.initQPAttr,
		"rdma_connect@RDMACM_1.0":               &l.connect,
		"rdma_establish@RDMACM_1.2":             &l.establish,
		"rdma_listen@RDMACM_1.0":                &l.listen,
		"rdma_accept@RDMACM_1.0":                &l.accept,
		"rdma_reject@RDMACM_1.0":                &l.reject,
		"rdma_notify@RDMACM_1.0":                &l.notify,
		"rdma_disconnect@RDMACM_1.0":            &l.disconnect,
	}
}

// try calls a function that fails with -1 and errno, or with the error's number.
func (l *library) try(what string, call func() int32) error {
	runtime.LockOSThread() // errno is the thread's
	defer runtime.UnlockOSThread()
	errno := l.errnoLocation()
	switch result := call(); result {
	case 0:
		return nil
	case -1:
		return fmt.Errorf("%s: %w", what, syscall.Errno(*errno))
	default:
		return fmt.Errorf("%s: %w", what, errnoOf(result))
	}
}

// create calls a function that fails with NULL and errno.
func create[T comparable](l *library, what string, call func() T) (made T, err error) {
	err = l.try(what, func() int32 {
		var null T
		if made = call(); made == null {
			return -1
		}
		return 0
	})
	return made, err
}

// errnoOf reads the result of an inline verb, whose sign differs from driver to driver.
func errnoOf(result int32) syscall.Errno { return syscall.Errno(max(result, -result)) }
