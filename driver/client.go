package driver

import (
	"cmp"
	"context"
	"math/rand/v2"
	"net"
	"net/netip"
	"time"

	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/internal/control"
)

const (
	defaultTimeout = time.Second
	retryInterval  = 50 * time.Millisecond
	inboxSize      = 1024
)

var everyone = netip.AddrPortFrom(netip.AddrFrom4([4]byte{255, 255, 255, 255}), control.Port)

// Config says how to reach boards over UDP. The zero Config uses the kernel's sockets.
type Config struct {
	// Timeout is how long a request is repeated, every 50 ms, before it fails. Discovery listens for
	// half of it. The default is 1 s. On a Link, these times pass through its Slow.
	Timeout time.Duration
	// TakeOver lets writes through while another host owns a stream.
	TakeOver bool
	// Interface, unless empty, is the only one of the kernel's interfaces to broadcast on.
	Interface string

	// Link, unless nil, takes the place of the kernel's network. It serves one call of Dial,
	// DialSerial or Discover, and is the caller's to close.
	Link Link
	// Address is the host's on Link, which requires one.
	Address netip.Prefix
	// MAC is the host's on Link. Nil means 02:00 and the four bytes of its address.
	MAC net.HardwareAddr
	// VLAN tags every frame on Link, unless it is 0.
	VLAN uint16
}

// port is one of the host's Ethernet ports.
type port struct {
	name    string
	index   int
	subnets []netip.Prefix
	vlan    uint16
}

// destination is a board's address, or everyone on one port.
type destination struct {
	addr netip.AddrPort
	port port
}

// carrier moves datagrams. It hands those that it receives to the client's receive.
type carrier interface {
	send(datagram []byte, to destination) error
	// ports lists those that can broadcast. Given an address, it lists only the one that leads there.
	ports(toward netip.Addr) ([]port, error)
	close() error
}

// client sends requests and waits for replies, for one caller at a time.
type client struct {
	carrier
	clock   verbs.Clock
	timeout time.Duration
	lastID  uint32
	inbox   chan control.Message
	wake    chan struct{}
	timer   verbs.Timer
}

func newClient(config Config) (c *client, err error) {
	if config.Timeout < 0 {
		return nil, invalid("the timeout cannot be negative")
	}
	c = &client{
		clock: verbs.RealClock{}, timeout: cmp.Or(config.Timeout, defaultTimeout), lastID: rand.Uint32(),
		inbox: make(chan control.Message, inboxSize), wake: make(chan struct{}, 1),
	}
	if config.Link != nil {
		c.clock = config.Link
		c.carrier, err = newStack(config, c.receive)
	} else {
		c.carrier, err = newSocket(config.Interface, c.receive)
	}
	c.timer = c.clock.NewTimer(c.poke)
	return c, err
}

func (c *client) receive(datagram []byte) {
	if m, ok := control.Parse(datagram); ok && m.Operation&control.Reply != 0 {
		select {
		case c.inbox <- m:
		default:
		}
		c.poke()
	}
}

func (c *client) poke() {
	select {
	case c.wake <- struct{}{}:
	default:
	}
}

func (c *client) newRequest(operation uint8, serial uint64, words []uint32) control.Message {
	c.lastID++
	return control.Message{Version: control.Version, Operation: operation, ID: c.lastID, Serial: serial, Words: words}
}

// listen offers replies to take, until it returns true or a nominal time d has passed.
func (c *client) listen(ctx context.Context, d time.Duration, take func(control.Message) bool) (taken bool, err error) {
	defer c.timer.Stop()
	for end := c.clock.Now() + c.clock.Slow(d); ; {
		for range len(c.inbox) {
			if take(<-c.inbox) {
				return true, nil
			}
		}
		left := end - c.clock.Now()
		if left <= 0 {
			return false, nil
		}
		c.timer.Reset(left)
		if err := c.clock.Wait(ctx, c.wake); err != nil {
			return false, err
		}
	}
}

// exchange repeats a request, to each destination in turn, until it is answered. Patience is spent
// by tries, not by the clock, so that a process that was suspended still gets them all.
func (c *client) exchange(ctx context.Context, request control.Message, to ...destination) (reply control.Message, err error) {
	datagram := request.Append(nil)
	for try := 0; time.Duration(try)*retryInterval < c.timeout; try++ {
		// Once a copy has left, only the board can say what became of the request.
		if err := c.send(datagram, to[try%len(to)]); err != nil && try == 0 {
			return reply, unsent{err}
		}
		answered, err := c.listen(ctx, retryInterval, func(m control.Message) bool {
			reply = m
			return answers(m, request)
		})
		if answered || err != nil {
			return reply, err
		}
	}
	return reply, ErrNoAnswer
}

// unsent is the error of a request that never left this host.
type unsent struct{ error }

func (e unsent) Unwrap() error { return e.error }

// answers reports whether reply belongs to request, and is consistent with it.
func answers(reply, request control.Message) bool {
	if reply.ID != request.ID || reply.Operation != request.Operation|control.Reply ||
		request.Serial != 0 && reply.Serial != request.Serial {
		return false
	}
	asked, done := len(request.Words), int(reply.Done)
	switch {
	case reply.Status > control.AccessFailed:
		return true
	case request.Operation == control.Write:
		asked /= 2
	case len(reply.Words) != done:
		return false
	}
	return done <= asked && (done == asked) == (reply.Status == control.Done)
}
