package host_test

import (
	"context"
	"log/slog"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/sluice-rdma/sluice/host"
	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/host/verbs/soft"
	"github.com/sluice-rdma/sluice/internal/memlink"
	"github.com/sluice-rdma/sluice/internal/pattern"
	"github.com/sluice-rdma/sluice/internal/wire"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	boardAddr  = "198.18.0.2"
	maxLoans   = 512
	bufferSize = 16 << 10
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// board is the far end of the stream protocol, run by the hub's events. Its source is the test
// pattern, and can stall.
type board struct {
	*memlink.Hub
	t        testing.TB
	provider *soft.Provider // the host's
	device   *device        // in its place, if set

	frameSize  int
	frames     int // still to send
	maxLoans   uint32
	editReply  func(*wire.Reply)
	editRecord func(record wire.Record) []byte

	domain   verbs.Domain
	listener verbs.Listener
	cq       verbs.CQ
	qp       verbs.QP
	memory   []byte
	region   verbs.Region
	noWait   context.Context
	done     [1]verbs.Completion

	requests []wire.Request
	loans    []wire.Loan
	sequence uint64
	buffers  int // used so far
	inFlight int
}

func newBoard(t testing.TB, seed uint64) *board {
	b := &board{Hub: memlink.New(seed), t: t, frameSize: 10_001, frames: 1 << 30, maxLoans: maxLoans}
	ip := netip.MustParseAddr(boardAddr)
	b.provider = must(soft.New(b.NewPort(), soft.Config{IP: ip.Prev(), Seed: seed}))
	b.domain = must(must(soft.New(b.NewPort(), soft.Config{IP: ip, Seed: seed})).Open(t.Context(), ip))
	b.listener = must(b.domain.Listen(wire.BasePort))
	b.memory = make([]byte, 128*bufferSize)
	b.region = must(b.domain.Register(b.memory, verbs.LocalWrite))
	var cancel func()
	b.noWait, cancel = context.WithCancel(t.Context())
	cancel()
	b.AfterEvent = b.step
	return b
}

func (b *board) tryDial(config host.Config) (*host.Stream, error) {
	if config.Provider = b.provider; b.device != nil {
		config.Provider = b.device
	}
	if config.Logger == nil {
		config.Logger = slog.New(slog.DiscardHandler)
	}
	return host.Dial(context.Background(), boardAddr, config)
}

func (b *board) dial(config host.Config) *host.Stream {
	s, err := b.tryDial(config)
	require.NoError(b.t, err)
	b.t.Cleanup(func() { require.NoError(b.t, s.Close()) })
	return s
}

// runSlow lets a nominal time pass.
func (b *board) runSlow(d time.Duration) { b.Run(b.Slow(d)) }

func (b *board) connected() bool { return b.qp != nil && b.qp.Err() == nil }

// dropIf loses the RoCE packets that match.
func (b *board) dropIf(match func(*roce.Packet) bool) {
	b.Filter = func(frame []byte) bool {
		var p roce.Packet
		return p.Parse(frame) != nil || !match(&p)
	}
}

// refuseIf has each REQ refused while when says so. Verbs can give no reason but the consumer's.
func (b *board) refuseIf(when func() bool, reason verbs.Reason, data []byte) {
	b.dropIf(func(p *roce.Packet) bool {
		id, message, _ := p.CMMessage()
		req, ok := message.(*roce.REQ)
		if !ok || !when() {
			return false
		}
		rej := &roce.REJ{RemoteID: req.LocalID, Reason: uint16(reason)}
		copy(rej.PrivateData[:], data)
		answer := p.Reverse().CMPacket(id, rej)
		b.Inject(answer.Append(nil))
		return true
	})
}

func (b *board) step() {
	if r, err := b.listener.Next(b.noWait); err == nil {
		b.answer(r)
	}
	for b.connected() && must(b.cq.Poll(b.done[:])) == 1 {
		if c := b.done[0]; c.Op == verbs.OpReceive {
			b.takeLoans(b.memory[c.ID:][:c.Length])
			b.postReceive(int(c.ID))
		} else {
			b.inFlight--
		}
	}
	for b.connected() && b.frames > 0 && len(b.loans) > 0 && b.inFlight < 32 {
		b.sendFrame()
	}
}

func (b *board) answer(r verbs.Request) {
	request := must(wire.ParseRequest(r.PrivateData()))
	b.requests = append(b.requests, request)
	if request.Slots > b.maxLoans {
		check(r.Reject(wire.Refusal{Cause: wire.CauseSlots, Limit: b.maxLoans}.Append(nil)))
		return
	}
	size := r.PathMTU()
	for request.PayloadCap != 0 && size > int(request.PayloadCap) {
		size /= 2
	}
	reply := wire.Reply{
		Epoch: request.Epoch, PayloadSize: uint32(size), MaxLoans: b.maxLoans, FrameSize: uint32(b.frameSize),
		Flags: wire.ReplyStallable | wire.ReplyPattern, Serial: 77, Streams: 1,
	}
	if b.editReply != nil {
		b.editReply(&reply)
	}
	b.loans, b.inFlight, b.cq = make([]wire.Loan, 0, b.maxLoans), 0, must(b.domain.NewCQ(256))
	b.qp = must(b.domain.NewQP(verbs.QPConfig{SendCQ: b.cq, ReceiveCQ: b.cq, SendDepth: 64, ReceiveDepth: 8}))
	for i := range 8 {
		b.postReceive(i * wire.MaxMessage)
	}
	check(r.Accept(b.qp, verbs.ConnConfig{PrivateData: reply.Append(nil)}))
	b.sendMessage(wire.AppendProbe(nil, size))
}

func (b *board) postReceive(offset int) {
	span := verbs.Span{Region: b.region, Offset: offset, Length: wire.MaxMessage}
	check(b.qp.PostReceive(verbs.ReceiveRequest{ID: uint64(offset), Local: span}))
}

func (b *board) takeLoans(send []byte) {
	for len(send) > 0 {
		kind, message, rest, err := wire.Split(send)
		if check(err); kind != wire.TypeLoan || len(b.loans) == int(b.maxLoans) {
			b.t.Fatalf("the host sent a message of type %d on top of %d loans", kind, len(b.loans))
		}
		b.loans, send = append(b.loans, must(wire.ParseLoan(message))), rest
	}
}

// nextBuffer returns the memory for one more request.
func (b *board) nextBuffer(size int) (verbs.Span, []byte) {
	b.buffers++
	b.inFlight++
	offset := (1 + b.buffers%127) * bufferSize
	return verbs.Span{Region: b.region, Offset: offset, Length: size}, b.memory[offset:][:size]
}

func (b *board) sendMessage(message []byte) {
	span, buffer := b.nextBuffer(len(message))
	copy(buffer, message)
	check(b.qp.PostSend(verbs.SendRequest{Op: verbs.OpSend, Local: span}))
}

func (b *board) sendFrame() {
	loan, id := b.loans[0], pattern.ID{Frame: uint32(b.sequence)}
	b.loans = append(b.loans[:0], b.loans[1:]...)
	record := wire.Record{
		Slot: loan.Slot, Sequence: b.sequence, Offset: b.sequence * uint64(b.frameSize),
		Size: min(uint32(b.frameSize), loan.Size), Flags: wire.FlagPattern, Metadata: id.Metadata(),
	}
	if b.frameSize > int(loan.Size) {
		record.Flags |= wire.FlagTruncated
	}
	b.sequence++
	b.frames--
	span, buffer := b.nextBuffer(int(record.Size))
	pattern.Fill(buffer, id)
	check(b.qp.PostSend(verbs.SendRequest{Op: verbs.OpWrite, Local: span, Remote: verbs.Remote{Address: loan.Address, RKey: loan.RKey}}))
	if b.editRecord != nil {
		b.sendMessage(b.editRecord(record))
		return
	}
	b.sendMessage(record.Append(make([]byte, 0, wire.RecordSize)))
}

func verify(f host.Frame) error { return pattern.Verify(f.Bytes(), pattern.FromMetadata(f.Metadata)) }

func next(t *testing.T, s *host.Stream) host.Frame {
	f, err := s.Next(context.Background())
	require.NoError(t, err)
	require.Len(t, f.Bytes(), f.Len())
	require.NoError(t, verify(f))
	return f
}

func nextError(s *host.Stream) error {
	_, err := s.Next(context.Background())
	return err
}
