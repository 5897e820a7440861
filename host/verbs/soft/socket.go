package soft

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"syscall"
	"time"

	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/internal/netdev"
)

// ErrLinkDown means that a SocketLink has lost its peer.
var ErrLinkDown = errors.New("the link is down")

var errBacklog = errors.New("the link's peer is not reading")

const (
	socketPatience = 4
	socketBacklog  = 4 << 20 // bytes
	socketLinger   = time.Second
)

// SocketLink is a Link in real time over a Unix socket, in the framing of QEMU's "-netdev stream".
// Its peer is a simulator or an emulator, so its Slow makes timeouts four times as long.
type SocketLink struct {
	clock   verbs.RealClock
	path    string
	conn    net.Conn
	queued  chan struct{}
	down    context.Context // its cause says why
	setDown context.CancelCauseFunc
	reader  sync.WaitGroup
	writer  sync.WaitGroup

	mu      sync.Mutex
	backlog []byte
}

// DialSocket connects to the Unix socket at path. Close the link after the provider's last use.
func DialSocket(ctx context.Context, path string) (*SocketLink, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", path)
	if errors.Is(err, syscall.ENOENT) || errors.Is(err, syscall.ECONNREFUSED) {
		return nil, fmt.Errorf("%w: start a peer there first, such as fpgactl sim --listen %s", err, path)
	} else if err != nil {
		return nil, err
	}
	l := &SocketLink{path: path, conn: conn, queued: make(chan struct{}, 1)}
	l.down, l.setDown = context.WithCancelCause(context.Background())
	l.writer.Go(l.write)
	return l, nil
}

// Now returns the real time.
func (l *SocketLink) Now() time.Duration { return l.clock.Now() }

// Slow returns four times d.
func (l *SocketLink) Slow(d time.Duration) time.Duration { return socketPatience * d }

// NewTimer returns a stopped timer that calls f in a goroutine of its own.
func (l *SocketLink) NewTimer(f func()) verbs.Timer { return l.clock.NewTimer(f) }

// Wait blocks until it has received from wake, ctx is done or the link is down.
func (l *SocketLink) Wait(ctx context.Context, wake <-chan struct{}) error {
	select {
	case <-wake:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-l.down.Done():
		return context.Cause(l.down)
	}
}

// Attach starts delivery, from one goroutine.
func (l *SocketLink) Attach(receive func(frame []byte), fail func(error)) {
	l.reader.Go(func() {
		frames := netdev.NewReader(l.conn)
		frame, err := frames.ReadFrame()
		for ; err == nil; frame, err = frames.ReadFrame() {
			receive(frame)
		}
		if err == io.EOF || err == io.ErrUnexpectedEOF || errors.Is(err, syscall.ECONNRESET) {
			err = fmt.Errorf("the peer on %s went away: check that it is still running", l.path)
		}
		l.setDown(fmt.Errorf("%w: %w", ErrLinkDown, err))
		fail(context.Cause(l.down))
	})
}

// Send queues a copy of frame. It fails if the link is down or 4 MiB are waiting.
func (l *SocketLink) Send(frame []byte) error {
	if l.down.Err() != nil {
		return context.Cause(l.down)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.backlog) >= socketBacklog {
		return errBacklog
	}
	l.backlog = netdev.Append(l.backlog, frame)
	poke(l.queued)
	return nil
}

// write leaves its errors to the reader, which first delivers what the peer sent before it left.
func (l *SocketLink) write() {
	var batch []byte
	for last := false; !last; {
		last = l.Wait(context.Background(), l.queued) != nil
		l.mu.Lock()
		batch, l.backlog = l.backlog, batch[:0]
		l.mu.Unlock()
		if _, err := l.conn.Write(batch); err != nil {
			return
		}
	}
}

// Close sends what is queued, for at most a second, and takes the link down.
func (l *SocketLink) Close() error {
	l.setDown(fmt.Errorf("link on %s: %w", l.path, verbs.ErrClosed))
	_ = l.conn.SetWriteDeadline(time.Now().Add(socketLinger)) // fails only if closed already
	l.writer.Wait()
	err := l.conn.Close()
	l.reader.Wait()
	if errors.Is(err, net.ErrClosed) {
		return nil
	}
	return err
}
