package udpbatch

import (
	"cmp"
	"encoding/binary"
	"net/netip"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Size is the most datagrams in a batch.
const Size = 32

// mmsghdr is the kernel's struct.
type mmsghdr struct {
	unix.Msghdr
	length uint32
}

// tosMessage is the control message IP_TOS, the only one that the socket sends or asks for.
type tosMessage struct {
	unix.Cmsghdr
	tos uint8
}

type batch struct {
	socket   *Socket
	headers  [Size]mmsghdr
	vectors  [Size]unix.Iovec
	peers    [Size]unix.RawSockaddrInet4
	controls [Size]tosMessage
	errno    unix.Errno
}

func (b *batch) init(s *Socket) {
	b.socket = s
	for i := range b.headers {
		b.headers[i].Msghdr = unix.Msghdr{
			Name: (*byte)(unsafe.Pointer(&b.peers[i])), Namelen: unix.SizeofSockaddrInet4, Iov: &b.vectors[i], Iovlen: 1,
			Control: (*byte)(unsafe.Pointer(&b.controls[i])),
		}
	}
}

func (b *batch) point(i int, buffer []byte) {
	b.vectors[i].Base = unsafe.SliceData(buffer)
	b.vectors[i].SetLen(len(buffer))
}

// call never blocks, so the scheduler need not hear of it.
func (b *batch) call(trap, fd uintptr, from, to int) int {
	n, _, errno := unix.RawSyscall6(trap, fd, uintptr(unsafe.Pointer(&b.headers[from])), uintptr(to-from), 0, 0, 0)
	if b.errno = errno; errno != 0 {
		return 0
	}
	return int(n)
}

func portBytes(peer *unix.RawSockaddrInet4) []byte { return (*[2]byte)(unsafe.Pointer(&peer.Port))[:] }

// Reader receives batches. It is not safe for concurrent use.
type Reader struct {
	batch
	count int
	try   func(fd uintptr) bool
}

// NewReader returns a reader, which needs all its buffers set.
func (s *Socket) NewReader() *Reader {
	r := new(Reader)
	r.init(s)
	for i := range r.headers {
		r.headers[i].SetControllen(unix.CmsgSpace(1)) // which the kernel sets again for each datagram
	}
	r.try = func(fd uintptr) bool {
		r.count = r.call(unix.SYS_RECVMMSG, fd, 0, Size)
		return r.errno != unix.EAGAIN
	}
	return r
}

// SetBuffer says where each batch's i-th datagram goes. A longer datagram is cut.
func (r *Reader) SetBuffer(i int, buffer []byte) { r.point(i, buffer) }

// Read blocks until it has datagrams, and returns how many.
func (r *Reader) Read() (int, error) {
	if err := r.socket.raw.Read(r.try); err != nil {
		return 0, err
	}
	if r.errno != 0 {
		return 0, os.NewSyscallError("recvmmsg", r.errno)
	}
	return r.count, nil
}

// Datagram returns the length and the sender of the i-th datagram of the last Read.
func (r *Reader) Datagram(i int) (int, netip.AddrPort) {
	peer := &r.peers[i]
	return int(r.headers[i].length), netip.AddrPortFrom(netip.AddrFrom4(peer.Addr), binary.BigEndian.Uint16(portBytes(peer)))
}

// TOS returns the TOS byte of the i-th datagram of the last Read.
func (r *Reader) TOS(i int) uint8 { return r.controls[i].tos }

// Writer sends batches. It is not safe for concurrent use.
type Writer struct {
	batch
	count, sent int
	failure     unix.Errno
	send        func(fd uintptr)
}

// NewWriter returns a writer with an empty batch.
func (s *Socket) NewWriter() *Writer {
	w := new(Writer)
	w.init(s)
	for i := range w.controls {
		c := &w.controls[i]
		c.Level, c.Type = unix.IPPROTO_IP, unix.IP_TOS
		c.SetLen(unix.CmsgLen(1))
	}
	w.send = func(fd uintptr) {
		for next := 0; next < w.count; {
			n := w.call(unix.SYS_SENDMMSG, fd, next, w.count)
			w.sent, w.failure = w.sent+n, cmp.Or(w.errno, w.failure)
			next += max(n, 1)
		}
	}
	return w
}

// Len returns the number of datagrams in the batch.
func (w *Writer) Len() int { return w.count }

// Add adds data to a batch that is not full. It is not copied.
func (w *Writer) Add(data []byte, to netip.AddrPort, tos uint8) {
	i := w.count
	w.point(i, data)
	w.peers[i] = unix.RawSockaddrInet4{Family: unix.AF_INET, Addr: to.Addr().As4()}
	binary.BigEndian.PutUint16(portBytes(&w.peers[i]), to.Port())
	w.controls[i].tos = tos
	w.headers[i].SetControllen(min(int(tos), 1) * unix.CmsgSpace(1))
	w.count++
}

// Flush sends the batch without blocking, and empties it. It returns how many datagrams the kernel
// took, and why it refused the last that it did not.
func (w *Writer) Flush() (int, error) {
	w.sent, w.failure = 0, 0
	err := w.socket.raw.Control(w.send)
	w.count = 0
	if w.failure != 0 {
		err = w.failure
	}
	return w.sent, err
}
