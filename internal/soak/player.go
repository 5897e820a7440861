package soak

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/sluice-rdma/sluice/host"
	"github.com/sluice-rdma/sluice/internal/rig"
)

const playedBytes = 32 << 10 // in the largest frame

// A player is the hosts of one output, one after another, and the sink on its port.
type player struct {
	*machine
	index  int
	memory []byte

	put, played uint32 // the numbers of the latest frames, from 1
	first       uint32 // of the latest connection
	began       time.Duration
	live        bool // its host has not begun to end it
	mtu         int
}

func (w *world) newPlayer(index int) *player {
	p := &player{machine: w.newMachine(w.newActor(fmt.Sprintf("output %d", index))), index: index, memory: make([]byte, maxSlots*playedBytes)}
	w.pins.Outputs[index].SetClock(w.clock(w.pins.ClockHz*3/4, w.pins.ClockHz*3/2))
	w.pins.Outputs[index].OnFrame(p.judge)
	return p
}

func (p *player) run() {
	for p.progress(); !p.world.calm(); {
		p.began = p.Now()
		if err := p.session(); err != nil {
			p.excuse(p.began, err)
		}
	}
}

// session is the life of one host process. It ends in mid-frame, or once all has played.
func (p *player) session() error {
	ctx, w := context.Background(), p.world
	p.bury()
	resets := w.resets
	sender, err := host.DialOutput(ctx, boardIP, host.OutputConfig{
		Provider: p.boot(), Output: p.index, Memory: host.CallerMemory(p.memory), Slots: 1 + p.IntN(maxSlots), SlotSize: playedBytes,
		Timeout: timeout, Logger: slog.New(slog.DiscardHandler),
	})
	if err != nil {
		return err
	}
	defer func() { _ = sender.Close() }() // soft's never fails
	defer func() { p.live = false }()
	p.first, p.live, p.mtu = p.put+1, true, sender.Info().PayloadSize
	for range 1 + p.IntN(40) {
		buffer, err := sender.Get(ctx)
		if err != nil {
			return err
		}
		p.put++
		f := shot{number: p.put, size: 1 + length(p.Rand, playedBytes>>p.IntN(6)-1)}.frame(w.noise)
		description := host.Description{Width: int(f.Width), Height: int(f.Height), Stride: int(f.Stride), Format: f.Format, Metadata: f.Metadata}
		if err := sender.Put(buffer, copy(buffer.Bytes(), f.Data), description); err != nil {
			return err
		}
	}
	p.haunt()
	if oneIn(p.Rand, 2) {
		if err := sender.Flush(ctx); err != nil {
			return err
		}
		p.until(func() bool { return p.played == p.put || w.resets != resets })
		return nil
	}
	if p.sleep(between(p.Rand, 0, 20*time.Microsecond)); oneIn(p.Rand, 2) {
		p.log("is killed")
		p.kill()
	}
	return nil
}

// judge takes a frame from the port. Only a connection's end may cut one short or skip some.
func (p *player) judge(f rig.OutputFrame) {
	s := shotOf(f.Metadata)
	if s.number <= p.played || s.number > p.put || s.size > playedBytes || s.number > max(p.first, p.played+1) {
		p.fail("frame %d played after frame %d", s.number, p.played)
		return
	}
	want := s.frame(p.world.noise)
	switch {
	case !bytes.HasPrefix(want.Data, f.Data):
		p.fail("frame %d has a wrong byte", s.number)
	case len(f.Data) != s.size && !f.Error:
		p.fail("frame %d is short, and not flagged", s.number)
	case f.Width != want.Width || f.Height != want.Height || f.Stride != want.Stride || f.Format != want.Format || f.Metadata != want.Metadata:
		p.fail("frame %d has a wrong description", s.number)
	case f.Error && s.number >= p.first && p.live && p.world.outageEnd < p.began:
		p.fail("frame %d was cut short on a live connection", s.number)
	case f.Error:
		p.count("output frames cut short")
	default:
		p.count("output frames")
		p.world.Packets += 1 + (s.size-1)/p.mtu
		p.world.Payload += s.size
		p.progress()
	}
	p.played = s.number
}
