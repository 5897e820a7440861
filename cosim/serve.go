package cosim

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/sluice-rdma/sluice/internal/netdev"
	"github.com/sluice-rdma/sluice/internal/rig"
)

const (
	busySlice    = 2 * time.Microsecond  // simulated between looks at the peer
	idleAfter    = 20 * time.Microsecond // of simulated silence
	idleSleep    = 10 * time.Millisecond
	maxCatchUp   = 100 * time.Millisecond // of wall time, after this process was held up
	maxQueued    = 4 << 20                // bytes that wait for a slow peer
	writeTimeout = time.Minute
)

// Serve runs the board freely, for one peer of listener after another, until ctx is done or the
// simulation fails. It closes listener, and returns nil if ctx ended it.
//
// Frames travel as in QEMU's "-netdev stream": a 4-byte big-endian length, then the frame without
// its FCS. The slow timers follow wall time. Frames that an absent or slow peer cannot take are
// lost, and an idle board sleeps. A board on a [Switch] cannot be served.
func (s *Sim) Serve(ctx context.Context, listener net.Listener) error {
	if s.link.switchPort != nil {
		_ = listener.Close()
		return errors.New("a board on a switch cannot run freely: start it with cosim.Start")
	}
	peering, stop := context.WithCancelCause(ctx)
	context.AfterFunc(peering, func() { _ = listener.Close() })
	c := &cable{in: make(chan []byte, 64), filled: make(chan struct{}, 1)}
	var wg sync.WaitGroup
	wg.Go(func() { stop(c.acceptPeers(peering, listener)) })

	port := s.link.NewPort(nil)
	port.Attach(c.queue, nil)
	err := s.runFreely(peering, port, c.in)
	port.Unplug()
	stop(nil)
	wg.Wait()
	if ctx.Err() != nil {
		return nil
	}
	return err
}

func (s *Sim) runFreely(ctx context.Context, port *Port, in <-chan []byte) error {
	board := s.board.rig
	defer s.SetSpeedUp(board.SpeedUp())
	sleep := time.NewTimer(idleSleep)
	defer sleep.Stop()

	var lineFree, owed time.Duration // owed is wall time that the slow timers have yet to count
	send := func(frame []byte) {
		lineFree = max(lineFree, s.Now()) + time.Duration(lineBits(len(frame))*1e9/board.LineRate) + 1
		_ = port.Send(frame) // Run reports a failure
	}
	wall, activity, active := time.Now(), board.Activity(), s.Now()
	for ctx.Err() == nil {
		if s.Now() > max(active, lineFree)+idleAfter {
			sleep.Reset(idleSleep)
			select {
			case frame := <-in:
				send(frame)
			case <-sleep.C:
			case <-ctx.Done():
			}
		}
		for len(in) > 0 && lineFree < s.Now()+busySlice { // the rest waits in the socket
			send(<-in)
		}

		now := time.Now()
		owed, wall = min(owed+now.Sub(wall), maxCatchUp), now
		slice := busySlice
		if s.Now() > max(active, lineFree)+idleAfter {
			slice = board.Duration(uint64(max(owed/rig.Tick, 1))) // a tick each cycle
		}
		cycles := slice.Seconds() * float64(board.ClockHz)
		ticks := min(max(float64(owed-slice)/float64(rig.Tick), 0), cycles)
		board.SetTickRate(ticks / cycles)
		owed -= slice + time.Duration(ticks*float64(rig.Tick))
		if err := s.Run(slice); err != nil {
			return err
		}
		if latest := board.Activity(); latest != activity {
			activity, active = latest, s.Now()
		}
	}
	return context.Cause(ctx)
}

// cable carries frames between the simulation and the present peer.
type cable struct {
	in     chan []byte
	filled chan struct{}

	mu      sync.Mutex
	plugged bool
	out     []byte
}

func (c *cable) acceptPeers(ctx context.Context, listener net.Listener) error {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return fmt.Errorf("accept a peer: %w", err)
		}
		c.serve(ctx, conn)
	}
}

// serve returns when the peer leaves, breaks the framing or stops reading.
func (c *cable) serve(ctx context.Context, conn net.Conn) {
	ctx, hangUp := context.WithCancel(ctx)
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	c.plug(true)
	defer c.plug(false)

	var wg sync.WaitGroup
	wg.Go(func() {
		// What a departed peer sent last, such as a disconnect, is still to be read.
		if c.write(ctx, conn) != nil {
			_ = conn.SetReadDeadline(time.Now().Add(time.Second))
		}
	})
	c.read(ctx, conn)
	hangUp()
	wg.Wait()
}

func (c *cable) plug(plugged bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.plugged, c.out = plugged, c.out[:0]
}

func (c *cable) read(ctx context.Context, conn net.Conn) {
	for r := netdev.NewReader(conn); ; {
		frame, err := r.ReadFrame()
		if err != nil {
			return
		}
		select {
		case c.in <- slices.Clone(frame):
		case <-ctx.Done():
			return
		}
	}
}

func (c *cable) queue(frame []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.plugged || len(c.out) > maxQueued {
		return
	}
	c.out = netdev.Append(c.out, frame)
	select {
	case c.filled <- struct{}{}:
	default:
	}
}

func (c *cable) write(ctx context.Context, conn net.Conn) error {
	var sending []byte
	for {
		select {
		case <-c.filled:
		case <-ctx.Done():
			return nil
		}
		c.mu.Lock()
		sending, c.out = c.out, sending[:0]
		c.mu.Unlock()
		_ = conn.SetWriteDeadline(time.Now().Add(writeTimeout)) // Write reports a closed connection
		if _, err := conn.Write(sending); err != nil {
			return err
		}
	}
}
