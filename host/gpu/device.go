package gpu

import (
	"cmp"
	"fmt"
	"runtime"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/sluice-rdma/sluice/host"
	"github.com/sluice-rdma/sluice/host/verbs"
)

// Device is a GPU, with its primary context.
type Device struct {
	cuda    *driver
	index   int
	name    string
	handle  uintptr
	context uintptr

	mu     sync.Mutex
	closed bool
	users  int // the caller, each stream's slots, and each call that is under way
}

// Open loads the driver, and opens the GPU that CUDA numbers index.
func Open(index int) (*Device, error) { return open("libcuda.so.1", index) }

func open(library string, index int) (*Device, error) {
	cuda, err := loadDriver(library)
	if err != nil {
		return nil, err
	}
	var count uintptr
	if err = cuda.init.call(0); err == nil {
		count, err = cuda.deviceCount.get()
	}
	if err != nil && !hasCode(err, errorNoDevice) {
		return nil, fmt.Errorf("%w: %w: check it with nvidia-smi", ErrNoDriver, err)
	}
	if index < 0 || index >= int(count) {
		return nil, fmt.Errorf("%w: asked for number %d, and CUDA sees %d: check nvidia-smi -L and CUDA_VISIBLE_DEVICES",
			ErrNoDevice, index, count)
	}
	d := &Device{cuda: cuda, index: index, users: 1}
	if d.handle, err = cuda.device.get(uintptr(index)); err != nil {
		return nil, err
	}
	name := make([]byte, 256)
	if err := pinned(name, func(at uintptr) error { return cuda.deviceName.call(at, uintptr(len(name)), d.handle) }); err != nil {
		return nil, err
	}
	d.name = unix.ByteSliceToString(name)
	if d.context, err = cuda.retain.get(d.handle); err != nil {
		return nil, err
	}
	return d, nil
}

// pinned calls use with the address of b, which stays good until that returns.
func pinned(b []byte, use func(address uintptr) error) error {
	var pinner runtime.Pinner
	defer pinner.Unpin()
	pinner.Pin(&b[0])
	return use(uintptr(unsafe.Pointer(&b[0])))
}

// Name returns the GPU's model.
func (d *Device) Name() string { return d.name }

// Close lets go of the primary context, once no stream's slots need it. No stream can be dialled
// with the device's Memory after that. A second Close does nothing.
func (d *Device) Close() error {
	d.mu.Lock()
	again := d.closed
	d.closed = true
	d.mu.Unlock()
	if again {
		return nil
	}
	return d.drop()
}

// hold keeps the context until the matching drop.
func (d *Device) hold(evenIfClosed bool) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.users == 0 || d.closed && !evenIfClosed {
		return fmt.Errorf("GPU %d is %w", d.index, verbs.ErrClosed)
	}
	d.users++
	return nil
}

func (d *Device) drop() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.users--; d.users > 0 {
		return nil
	}
	return d.cuda.release.call(d.handle)
}

// current runs work with the context current, which CUDA keeps for each thread.
func (d *Device) current(work func() error) error {
	if err := d.hold(true); err != nil {
		return err
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	err := d.cuda.push.call(d.context)
	if err == nil {
		err = work()
		_, popErr := d.cuda.pop.get()
		err = cmp.Or(err, popErr)
	}
	return cmp.Or(err, d.drop())
}

// has returns one of the device's attributes, or 0 if the driver is too old to know it.
func (d *Device) has(attribute uintptr) uintptr {
	value, err := d.cuda.attribute.get(attribute, d.handle)
	if err != nil {
		return 0
	}
	return value
}

var errNotOnGPU = fmt.Errorf("%w: the frame is released already, or is not on a GPU", verbs.ErrInvalid)

// ReleaseAfter releases a frame once the work that is now queued on a CUDA stream has finished or
// failed. The stream is a CUstream or cudaStream_t of this device, and 0 is the default one. Until
// then a goroutine sleeps in the driver. After an error, the frame is still the caller's.
func (d *Device) ReleaseAfter(frame host.Frame, stream uintptr) error {
	if frame.DevicePointer() == 0 {
		return errNotOnGPU
	}
	queued := false
	err := d.current(func() error {
		event, err := d.cuda.newEvent.get(eventBlockingSync | eventDisableTiming)
		if err != nil {
			return err
		}
		if err := d.cuda.recordEvent.call(event, stream); err != nil {
			_ = d.cuda.destroyEvent.call(event) // the first error is the one to report
			return err
		}
		go func() {
			defer frame.Release()
			// The application hears of a failed kernel from its own next call.
			_ = d.current(func() error { return cmp.Or(d.cuda.awaitEvent.call(event), d.cuda.destroyEvent.call(event)) })
		}()
		queued = true
		return nil
	})
	if queued {
		return nil // the frame is no longer the caller's, whatever came after
	}
	return err
}

// Read copies as much of a held frame as fits in b, and returns how many bytes that is. It does not
// wait for work on other CUDA streams.
func (d *Device) Read(frame host.Frame, b []byte) (int, error) {
	from, n := frame.DevicePointer(), min(len(b), frame.Len())
	if from == 0 {
		return 0, errNotOnGPU
	}
	if n == 0 {
		return 0, nil
	}
	err := d.current(func() error {
		stream, err := d.cuda.newStream.get(streamNonBlocking)
		if err != nil {
			return err
		}
		return cmp.Or(d.read(b[:n], from, stream), d.cuda.destroyStream.call(stream))
	})
	if err != nil {
		return 0, err
	}
	return n, nil
}

func (d *Device) read(b []byte, from, stream uintptr) error {
	return pinned(b, func(to uintptr) error {
		return cmp.Or(d.cuda.toHost.call(to, from, uintptr(len(b)), stream), d.cuda.awaitStream.call(stream))
	})
}
