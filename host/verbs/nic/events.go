package nic

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/sluice-rdma/sluice/host/verbs"
)

// watcher is a goroutine that sleeps on a descriptor of the libraries.
type watcher struct {
	file *os.File
	done chan struct{}
}

// watch calls drain, under the mutex, whenever fd may have news. drain must take all of it, because
// Go's poller reports only edges.
func (d *domain) watch(fd int32, drain func()) (*watcher, error) {
	if err := unix.SetNonblock(int(fd), true); err != nil {
		return nil, fmt.Errorf("watch for events: %w", err)
	}
	own, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, fmt.Errorf("watch for events: %w", err)
	}
	w := &watcher{os.NewFile(uintptr(own), "rdma events"), make(chan struct{})}
	raw, _ := w.file.SyscallConn() // fails only for a nil file
	go func() {
		defer close(w.done)
		err := raw.Read(func(uintptr) bool {
			d.mu.Lock()
			defer d.mu.Unlock()
			drain()
			return false
		})
		if _, statErr := w.file.Stat(); !errors.Is(statErr, os.ErrClosed) {
			d.mu.Lock()
			defer d.mu.Unlock()
			d.fail(fmt.Errorf("%w (%w)", d.removed(), err))
		}
	}()
	return w, nil
}

// Close must be called without the mutex.
func (w *watcher) Close() error {
	err := w.file.Close()
	<-w.done
	return err
}

// fail ends the domain and all that it made, short of freeing anything.
func (d *domain) fail(cause error) {
	if d.err != nil {
		return
	}
	d.err = cause
	d.endQPs(cause)
	d.endLookups()
	for _, c := range d.cqs {
		c.fail(cause)
	}
	for _, l := range d.listeners {
		l.changed.signal()
	}
}

func (d *domain) endQPs(cause error) {
	for _, q := range d.qps {
		q.end(cause)
		q.finish() // no answer can come
	}
}

func (d *domain) drainAsync() {
	for event := new(ibvAsyncEvent); d.getAsyncEvent(d.context, event) == 0; {
		d.ackAsyncEvent(event)
		d.handleAsync(event)
	}
}

var errQPFatal = errors.New("the device stopped the QP for a fault of its own: see dmesg")

func (d *domain) handleAsync(event *ibvAsyncEvent) {
	switch event.kind {
	case asyncDeviceFatal:
		d.fail(d.removed())
	case asyncPortError:
		if port := *(*int32)(unsafe.Pointer(&event.element)); int(port) == d.device.Port {
			d.endQPs(d.portDown())
		}
	case asyncCQError:
		for _, c := range d.cqs {
			if c.handle == event.element {
				c.fail(verbs.ErrOverrun)
			}
		}
	default:
		for _, q := range d.qps {
			if addressOf(q.handle) == event.element {
				q.handleAsync(event.kind)
			}
		}
	}
}

func (q *qp) handleAsync(kind int32) {
	switch kind {
	case asyncQPFatal:
		q.end(errQPFatal)
	case asyncQPRequestError:
		q.end(verbs.StatusRemoteInvalidRequest)
	case asyncQPAccessError:
		q.end(verbs.StatusRemoteAccess)
	case asyncEstablished:
		if q.state == accepted { // data has overtaken the RTU
			q.d.notify(q.id, kind)
		}
	}
}

// cmNotice is a copy of an event of the connection manager. The event itself is acknowledged at
// once, since destroying its ID would wait for that.
type cmNotice struct {
	kind, status int32
	id           *cmID
	data         []byte
}

func (d *domain) drainCM() {
	for event := new(*cmEvent); d.getCMEvent(d.events, event) == 0; {
		e := *event
		notice := &cmNotice{e.kind, e.status, e.id, bytes.Clone(unsafe.Slice(e.param.data, e.param.dataLength))}
		owner := e.id
		if e.kind == cmRequest {
			owner = e.listener
		}
		d.ackCMEvent(e)
		if notice.kind == cmDeviceRemoval {
			d.fail(d.removed())
		} else if handle := d.ids[owner]; handle != nil {
			handle(notice)
		}
	}
}

func (d *domain) newID(handle func(*cmNotice)) (id *cmID, err error) {
	if err := d.try("make a connection ID", func() int32 { return d.createID(d.events, &id, 0, portSpaceTCP) }); err != nil {
		return nil, err
	}
	d.ids[id] = handle
	return id, nil
}

// dropID frees *id, if there is one. The kernel tells any peer.
func (d *domain) dropID(id **cmID) {
	if *id != nil {
		delete(d.ids, *id)
		d.destroyID(*id) // it fails only if the kernel has done so already
		*id = nil
	}
}

// condition is a sync.Cond that waits on a clock. The domain's mutex guards it.
type condition struct {
	wake    chan struct{}
	waiters int
}

func newCondition() condition { return condition{wake: make(chan struct{}, 1)} }

func (c *condition) signal() {
	if c.waiters > 0 {
		poke(c.wake)
	}
}

func poke(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}

// await returns nil once ready does. It lets go of the mutex while it blocks.
func (d *domain) await(ctx context.Context, clock verbs.Clock, c *condition, ready func() bool) error {
	for !ready() {
		c.waiters++
		d.mu.Unlock()
		err := clock.Wait(ctx, c.wake)
		d.mu.Lock()
		c.waiters--
		if err != nil && !ready() {
			return err
		}
	}
	c.signal() // the next waiter may be ready too
	return nil
}
