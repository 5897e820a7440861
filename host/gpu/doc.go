// Package gpu puts a stream's slots in the memory of a CUDA GPU. It loads the driver at run time, and
// needs neither cgo nor the CUDA toolkit.
//
// This package has not run on a GPU, and GPUDirect has not been run on hardware. Its tests use a C
// library with the driver's signatures.
//
// [Open] a device, and give its [Device.Memory] to host.Dial. The NIC then writes to the GPU, and
// host.Info names the method. A frame has a DevicePointer in the device's primary context, which the
// CUDA runtime also uses, and no Bytes. It is visible to the GPU by the time that Next returns it.
//
// # What blocks
//
// Open and Read block on the driver. So do the stream's Next and Receive, for a flush or a staged
// copy. ReleaseAfter does not wait for the GPU.
//
// # Goroutines
//
// All methods are safe for concurrent use from any goroutine, and leave the thread's current CUDA
// context as it was.
//
// # Memory
//
// A frame's device pointer is good until its release. Work that is only queued has not read it yet,
// so release such a frame with [Device.ReleaseAfter]. The slots are freed when the stream is closed
// and its last frame is released, whether or not the Device is closed by then.
package gpu

import (
	"errors"
)

// Errors to match with errors.Is.
var (
	// ErrNoDriver means that the CUDA driver is missing, too old or not working.
	ErrNoDriver = errors.New("no usable CUDA driver")
	// ErrNoDevice means that there is no GPU with that index.
	ErrNoDevice = errors.New("no such GPU")
	// ErrNoGPUDirect means that the NIC cannot safely write to the GPU. If the host lacks both
	// methods, the error also matches verbs.ErrNoDMABuf and verbs.ErrNoPeerMem.
	ErrNoGPUDirect = errors.New("GPUDirect RDMA is not available")
	// ErrWritesLost means that the NIC completed a frame that did not reach the GPU.
	ErrWritesLost = errors.New("the NIC's writes do not reach the GPU")
	// ErrCUDA means that a call to the driver failed. The message has the call and the code.
	ErrCUDA = errors.New("CUDA error")
)
