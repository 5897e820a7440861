package soak

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"net/netip"
	"slices"
	"time"

	"github.com/sluice-rdma/sluice/host"
	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/host/verbs"
)

const (
	maxSlots   = 24
	slotStride = 4096 // slots start at its multiples
	// connectionBytes is the mean of what a connection carries before the viewer ends it.
	connectionBytes = 1 << 20
)

// A viewer is the hosts of one stream, one after another. It holds frames and releases them in any order.
type viewer struct {
	*machine
	camera *camera
	ledger ledger
	index  int
	memory []byte

	slotSize int
	region   verbs.Region // the slots, on the latest connection
	held     []host.Frame
	last     host.Frame // the fields of the latest frame
	lastBoot uint32     // its Info.Boot
	seen     bool       // there has been one
	killed   bool       // the last host was
	fresh    [3]uint32  // the latest connection's PSN, epoch and rkey
	psn      uint32
}

func (w *world) newViewer(index int) *viewer {
	a := w.newActor(fmt.Sprintf("stream %d", index))
	v := &viewer{machine: w.newMachine(a), camera: w.newCamera(index), ledger: ledger{actor: a}, index: index}
	v.memory = make([]byte, maxSlots*(v.camera.largest+slotStride))
	v.onSend, v.onRequest = v.ledger.lent, v.ledger.received
	v.onConnect = func(rep *roce.REP) {
		v.ledger.open()
		v.psn = rep.StartingPSN
	}
	return v
}

func (v *viewer) run() {
	v.progress()
	for !v.session() {
	}
}

// session is the life of one host process. It reports whether the run is over.
func (v *viewer) session() (over bool) {
	v.slotSize = v.camera.largest + v.IntN(64)
	if oneIn(v.Rand, 8) {
		v.slotSize = 1 + length(v.Rand, v.camera.largest)
	}
	config := host.Config{
		Provider: spy{v.boot(), v}, Stream: v.index, Memory: host.CallerMemory(v.memory), Reconnect: true, Timeout: timeout,
		Slots: 1 + max(v.IntN(maxSlots), v.IntN(maxSlots)), SlotSize: v.slotSize, Logger: slog.New(slog.DiscardHandler),
	}
	if oneIn(v.Rand, 16) {
		config.MaxPayload = between(v.Rand, 256, 5000)
	}
	v.guards(config.Slots, func(guard []byte) { copy(guard, v.world.noise) })
	began := v.Now()
	stream, err := host.Dial(context.Background(), boardIP, config)
	if err != nil {
		v.excuse(began, err)
		return false
	}
	defer func() { _ = stream.Close() }() // for a run that fails

	for revoked := false; ; revoked = true {
		began = v.watch(stream, began, revoked)
		if over = v.world.calm(); over || !oneIn(v.Rand, 5) {
			break
		}
		v.log("revokes its key")
		v.must(v.region.Close())
	}
	if over {
		v.finish(stream)
	} else if v.killed = v.IntN(3) > 0; v.killed {
		v.log("is killed")
		v.kill()
	}
	v.must(stream.Close())
	for len(v.held) > 0 {
		v.release()
	}
	v.guards(config.Slots, func(guard []byte) {
		v.check(bytes.HasPrefix(v.world.noise, guard), "the bytes after a slot have changed")
	})
	return over
}

// guards visits the bytes between each slot and the next.
func (v *viewer) guards(slots int, visit func([]byte)) {
	stride := (v.slotSize + slotStride - 1) / slotStride * slotStride
	for slot := range slots {
		visit(v.memory[slot*stride+v.slotSize : (slot+1)*stride])
	}
}

// watch takes frames for a while, and returns when the connection began that it ends on.
func (v *viewer) watch(stream *host.Stream, began time.Duration, revoked bool) time.Duration {
	info := stream.Info()
	budget := int(v.ExpFloat64() * float64(min(connectionBytes, v.world.config.Packets*meanPayload/32)))
	for first := true; first || revoked || budget > 0 && !v.world.calm(); first = false {
		f, at := v.take(stream), v.Now()
		if f.Epoch != info.Epoch {
			if !revoked {
				v.excuse(began, "it reconnected")
			}
			// The dial took no longer than this.
			info, began, revoked = stream.Info(), max(began, at-patience), false
		}
		v.judge(f, stream)
		// Small slots and few of them carry little in much time.
		budget -= max(f.Len(), v.camera.largest/4) * max(1, 8/info.Slots)
		v.held = append(v.held, f)
		if oneIn(v.Rand, 200) {
			v.sleep(between(v.Rand, 0, slowSecond/4))
		}
		for len(v.held) > 0 && (len(v.held) > info.Slots/2 || !oneIn(v.Rand, 3)) {
			v.release()
		}
	}
	return began
}

func (v *viewer) take(stream *host.Stream) host.Frame {
	f, err := stream.Next(context.Background())
	v.must(err)
	v.progress()
	return f
}

// judge checks a frame, and how it follows the last.
func (v *viewer) judge(f host.Frame, stream *host.Stream) {
	v.inspect(&f, "on arrival")
	last, now, before := v.last, shotOf(f.Metadata), shotOf(v.last.Metadata)
	boot := stream.Info().Boot
	if f.Epoch != stream.Info().Epoch {
		boot = v.lastBoot
	}
	if v.seen {
		v.check(now.number > before.number, "frame %d came after frame %d", now.number, before.number)
		v.check(f.Dropped == 0 || !v.camera.stallable || f.Epoch != last.Epoch,
			"%d frames were dropped before frame %d, though the source can stall", f.Dropped, now.number)
		v.check(f.GapUnknown || f.Dropped == 0 || f.Dropped == f.Sequence-last.Sequence-1, "frame %d reports a wrong gap", now.number)
	}
	if v.seen && boot == v.lastBoot && before.number >= v.camera.settled {
		v.check(uint32(f.Sequence-last.Sequence) == now.number-before.number && uint32(f.Offset-last.Offset) == now.offset-before.offset,
			"the sensor went from %+v to %+v, and the core counted %d frames and %d bytes", before, now, f.Sequence-last.Sequence, f.Offset-last.Offset)
		v.count("gaps checked")
	}
	if !v.seen || f.Epoch != last.Epoch {
		v.connected(f.Epoch)
	}
	v.last, v.lastBoot, v.seen = f, boot, true
	if v.count("frames"); !f.Good() {
		v.count("frames flagged")
	}
	if oneIn(v.Rand, 200) {
		v.haunt()
	}
}

// connected is called for a connection's first frame.
func (v *viewer) connected(epoch uint32) {
	fresh := [3]uint32{v.psn, epoch, v.region.Remote(0).RKey}
	for i, name := range []string{"PSN", "epoch", "rkey"} {
		v.check(fresh[i] != v.fresh[i], "the %s %#x is the last connection's", name, fresh[i])
	}
	if v.seen {
		v.count(Reconnections)
	}
	if v.killed {
		v.count(AfterKill)
	}
	v.fresh, v.killed = fresh, false
	v.haunt()
}

func (v *viewer) inspect(f *host.Frame, when string) {
	if flaw := v.camera.flaw(f, v.slotSize); flaw != "" {
		v.check(false, "%s, frame %+v, of %d bytes and flagged %q: %s", when, shotOf(f.Metadata), f.Len(), f.Flags, flaw)
	}
}

func (v *viewer) release() {
	i := v.IntN(len(v.held))
	v.inspect(&v.held[i], "after it was held")
	v.held[i].Release()
	v.held = slices.Delete(v.held, i, i+1)
}

// finish stops the sensor, takes what is left, and requires that the books balance exactly.
func (v *viewer) finish(stream *host.Stream) {
	for len(v.held) > 0 {
		v.release()
	}
	take := func() {
		f := v.take(stream)
		v.judge(f, stream)
		f.Release()
	}
	// The core's count is tied to the sensor's by a frame that is later than any reset.
	for settled := max(v.camera.settled, v.camera.next.number); shotOf(v.last.Metadata).number < settled; {
		take()
	}
	v.camera.Feed(nil)
	sent := v.last.Sequence + uint64(v.camera.next.number-shotOf(v.last.Metadata).number)
	var b books
	for b.in < sent || b.settled() < b.in {
		for stream.Stats().Queued > 0 {
			take()
		}
		if v.sleep(slowSecond / 20); v.camera.Drained() {
			b = readBooks(v.index, func(name string) uint64 {
				value, err := v.world.pins.Register(name)
				v.must(err)
				return value
			})
		}
	}
	records := uint64(v.ledger.records)
	v.check(b.in == sent && b.settled() == sent && b.delivered <= records && records <= b.delivered+b.lost,
		"the sensor sent %d frames and the hosts got %d, but the core counts %+v", sent, records, b)
}

// spy is a provider that notes where the slots are registered, so that their key can be revoked.
type spy struct {
	verbs.Provider
	v *viewer
}

type spyDomain struct {
	verbs.Domain
	v *viewer
}

func (s spy) Open(ctx context.Context, addr netip.Addr) (verbs.Domain, error) {
	domain, err := s.Provider.Open(ctx, addr)
	return spyDomain{domain, s.v}, err
}

func (d spyDomain) Register(memory []byte, access verbs.Access) (verbs.Region, error) {
	region, err := d.Domain.Register(memory, access)
	if access&verbs.RemoteWrite != 0 {
		d.v.region = region
	}
	return region, err
}
