// Package soak is the randomised test of the core and the host together. See docs/faults.md.
//
// A run is a set of actors around one simulated board: a viewer for each stream, a player for each
// output, users of the native API, a monitor, and one for each kind of trouble. Each checks what it sees as it goes. They take
// turns in a fixed order, so a seed repeats a run exactly.
package soak

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/netip"
	"time"

	"github.com/sluice-rdma/sluice/cosim"
	"github.com/sluice-rdma/sluice/internal/rig"
)

const (
	boardIP = "198.18.0.2"
	speedUp = 5000
	// slowSecond is a second of the slow timers.
	slowSecond = time.Second / speedUp
	// timeout is the silence, on the slow timers, after which either end of a stream gives up.
	timeout = 2 * time.Second
	// meanPayload is what the choice of MTUs steers towards.
	meanPayload = 256
)

var boardAddr = netip.MustParseAddr(boardIP)

// narrowVerbs is the tests' small core with VERBS.
const narrowVerbs = "fullNarrow"

// kinds are the boards that the seeds take in turn. Most are the kind that simulates a packet most
// cheaply: the wide core, with one clock for everything and a MAC that takes a beat in nearly every cycle.
var kinds = [40]struct {
	design    string
	lineRate  float64
	oddClocks bool
}{
	1: {"stream10", 10e9, false}, 2: {"stream100", 100e9, true},
	12: {"stream100", 100e9, false}, 21: {"stream10", 10e9, true}, 32: {"stream100", 100e9, false},
	3: {narrowVerbs, 10e9, false}, 13: {narrowVerbs, 10e9, true}, 23: {narrowVerbs, 10e9, false}, 33: {narrowVerbs, 10e9, false},
	4: {"full100", 100e9, false}, 24: {"full100", 100e9, true},
}

// Config describes a run. Seed and Packets decide all that happens in it.
type Config struct {
	Seed    uint64
	Packets int       // at least this many arrive
	Log     io.Writer // unless nil, gets a line for each connection and each trouble
	Pcap    io.Writer

	tamper func(*cosim.Packet) // lets a test show that the checks can fail
}

// Command returns the command that repeats the run.
func (c Config) Command() string {
	return fmt.Sprintf("go run ./internal/soak/run -seed %d -packets %d", c.Seed, c.Packets)
}

// Result is what a run did.
type Result struct {
	Preset string // or narrowVerbs
	// Packets counts those of the streams that reached a live host, and those of the other messages and
	// frames that arrived whole, each once however often it was sent. Payload is the bytes in them.
	Packets, Payload int
	// Tally counts all else that happened, by name.
	Tally     map[string]int
	Simulated time.Duration
	// Digest covers the time and the content of each RoCE packet at each host.
	Digest uint64
	// Early is taken a quarter of the way through, and Late at the end.
	Early, Late Memory
}

// Names in a Tally that a whole soak is judged by.
const (
	Reconnections = "stream reconnections"
	AfterKill     = "stream reconnections after a killed host"
)

// world is what the actors share.
type world struct {
	config Config
	Result
	stage
	sim     *cosim.Sim
	pins    *rig.Board
	seeds   *rand.Rand
	noise   []byte // all payload is cut from this
	viewers []*viewer
	marks   marks

	verbs     bool // the core has VERBS
	oddClocks bool
	rxClock   rig.Clock

	spellsBegun, spellsEnded int // of faults on the link

	ending    bool          // no new trouble starts
	striking  int           // troubles under way
	garbled   int           // rises as each spell of silent corruption begins, and as it ends
	resets    int           // rises as each reset of the core begins, and as it ends
	resetEnd  time.Duration // of the latest reset, which may be to come
	outageEnd time.Duration // of the latest outage, which may be to come
}

// Run makes one run. Its error names the broken invariant, and the command that repeats the run.
func Run(ctx context.Context, c Config) (Result, error) {
	w := &world{config: c, seeds: rand.New(rand.NewPCG(c.Seed, 0x50a4)), outageEnd: -1}
	if err := w.run(ctx); err != nil {
		return w.Result, fmt.Errorf("seed %d, on %s: %w\nreplay it with: %s", c.Seed, w.Preset, err, c.Command())
	}
	return w.Result, nil
}

func (w *world) run(ctx context.Context) (err error) {
	kind := kinds[w.config.Seed%uint64(len(kinds))]
	w.Preset, w.oddClocks, w.Tally = cmp.Or(kind.design, "stream100"), kind.oddClocks, map[string]int{}
	config := cosim.Config{
		Preset: w.Preset, LineRate: cmp.Or(kind.lineRate, 160e9), Seed: w.config.Seed, SpeedUp: speedUp, Pcap: w.config.Pcap,
		RoundTrip: between(w.seeds, 2*time.Microsecond, 6*time.Microsecond),
	}
	if w.Preset == narrowVerbs {
		config.Preset, config.Params = "stream10", map[string]string{"VERBS": "1", "USER_QPS": "4", "OUTPUTS": "1", "BUFFER_BYTES": "262144"}
	}
	if w.sim, err = cosim.Start(ctx, config); err != nil {
		return err
	}
	w.pins = rig.Of(w.sim)
	w.loop, w.verbs = w.pins.Loop, w.pins.Memory != nil
	defer context.AfterFunc(ctx, func() { w.loop.Fail(ctx.Err()) })()

	w.noise = make([]byte, 1<<20)
	_, _ = rand.NewChaCha8([32]byte{byte(w.config.Seed), byte(w.config.Seed >> 8)}).Read(w.noise) // it never fails
	w.sim.Link().SetFilter(w.filter)
	w.rxClock = w.clock(w.pins.ClockHz, w.pins.ClockHz+w.pins.ClockHz/1000)
	w.pins.SetRxClock(w.rxClock)
	for stream := range w.pins.Sensors {
		v := w.newViewer(stream)
		w.viewers = append(w.viewers, v)
		v.start(v.run)
	}
	w.startUsers()
	for output := range w.pins.Outputs {
		p := w.newPlayer(output)
		p.start(p.run)
	}
	m := monitor{w.newMachine(w.newActor("the monitor"))}
	m.start(m.run)
	for _, t := range w.troubles() {
		a := w.newActor(t.name)
		a.start(func() { t.run(a) })
	}
	director := w.newActor("the director")
	director.start(func() { direct(director) })

	w.play()
	w.Simulated = w.sim.Now()
	return w.sim.Close()
}

// direct measures the memory, and ends the run.
func direct(a *actor) {
	w := a.world
	a.tune()
	for _, share := range []struct {
		packets int
		memory  *Memory
	}{{w.config.Packets / 4, &w.Early}, {w.config.Packets, &w.Late}} {
		a.until(func() bool { return w.Packets >= share.packets })
		var err error
		*share.memory, err = Measure(w.pins.PID())
		a.must(err)
	}
	w.ending = true
	a.check(w.Late.flatSince(w.Early), "memory grew from %v to %v", w.Early, w.Late)
	a.until(w.calm)
	a.tallyEffects()
}

// clock returns the core's clock, or in a run with odd clocks any in a range.
func (w *world) clock(slowest, fastest int) rig.Clock {
	if !w.oddClocks {
		return rig.Clock{Hz: w.pins.ClockHz}
	}
	return rig.Clock{Hz: between(w.seeds, slowest, fastest), PhasePs: w.seeds.IntN(2000)}
}

// pathMTU is random while the mean payload is short, and otherwise the smallest.
func (a *actor) pathMTU() int {
	if a.world.Payload > meanPayload*a.world.Packets {
		return 256
	}
	return 256 << min(a.IntN(6), a.IntN(5))
}

// length returns a size up to limit: of any magnitude, or next to a packet's end.
func length(r *rand.Rand, limit int) int {
	switch r.IntN(8) {
	case 0:
		return r.IntN(1 + limit>>r.IntN(12))
	case 1:
		return min(limit, max(0, r.IntN(1+limit)&^255+r.IntN(9)-4))
	}
	return r.IntN(1 + limit)
}

func between[T ~int | ~int64](r *rand.Rand, least, most T) T {
	return least + T(r.Int64N(int64(most-least+1)))
}

func oneIn(r *rand.Rand, n int) bool { return r.IntN(n) == 0 }
