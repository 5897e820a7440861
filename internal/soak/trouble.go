package soak

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/sluice-rdma/sluice/cosim"
	"github.com/sluice-rdma/sluice/host/roce"
	"github.com/sluice-rdma/sluice/internal/regs"
	"github.com/sluice-rdma/sluice/internal/rig"
)

// A trouble strikes again and again, and undoes its work each time. Different ones overlap freely.
type trouble struct {
	name   string
	every  int // packets, on average
	strike func(a *actor)
}

var troubles = []trouble{
	{"spells of faults towards the board", 4000, func(a *actor) { faults(a, cosim.ToBoard) }},
	{"spells of faults from the board", 6000, func(a *actor) { faults(a, cosim.FromBoard) }},
	{"spells of stalls", 8000, stall},
	{"pauses", 4000, pause},
	{"spells of congestion marks", 10_000, congest},
	{"spells of pacing", 10_000, pace},
	{"sensor resets", 10_000, resetSensor},
	{"stopped clocks", 20_000, stopClock},
	{"pulled cables", 1_000_000, pullCable},
	{"core resets", 300_000, resetCore},
}

// verbsTroubles are for a core with VERBS.
var verbsTroubles = []trouble{
	{"spells of other latencies of memory", 4000, delayMemory},
	{"spells of changing regions", 4000, changeRegions},
}

// troubles come more often with VERBS, where a packet takes longer to simulate.
func (w *world) troubles() []trouble {
	if !w.verbs {
		return troubles
	}
	all := slices.Concat(troubles, verbsTroubles)
	for i := range all {
		all[i].every /= 10
	}
	return all
}

func (t trouble) run(a *actor) {
	w := a.world
	// However short the run, each strikes at least once.
	for due := 1 + a.IntN(min(2*t.every, w.config.Packets/2)); ; due = w.Packets + 1 + a.IntN(2*t.every) {
		for w.Packets < due && !w.ending {
			a.sleep(10 * glance)
		}
		if w.ending {
			return
		}
		w.striking++
		a.log("begin")
		a.count(t.name)
		t.strike(a)
		a.log("end")
		w.striking--
	}
}

// calm reports whether the last trouble is over.
func (w *world) calm() bool { return w.ending && w.striking == 0 }

// spell is how long a trouble lasts that no connection may die of.
func (a *actor) spell() { a.sleep(between(a.Rand, 0, slowSecond/4)) }

// chance is 0 half of the time, and otherwise anything up to most, mostly small.
func (a *actor) chance(most float64) float64 {
	return float64(a.IntN(2)) * most * a.Float64() * a.Float64()
}

func faults(a *actor, direction cosim.Direction) {
	f := cosim.Faults{
		Loss: a.chance(0.1), Duplicate: a.chance(0.1), Reorder: a.chance(0.1), ReorderDelay: between(a.Rand, 1, 10*time.Microsecond),
		Burst: a.chance(0.01), Corrupt: a.chance(0.05), Flap: a.chance(0.005),
	}
	if a.world.garbled%2 == 0 && oneIn(a.Rand, 4) {
		f.CorruptSilently = a.chance(0.1)
		a.world.garbled++
		defer func() {
			a.sleep(f.ReorderDelay + 10*time.Microsecond)
			a.world.garbled++
		}()
	}
	a.log("%+v", f)
	a.world.spellsBegun++
	a.world.sim.Link().SetFaults(direction, f)
	a.spell()
	a.world.sim.Link().SetFaults(direction, cosim.Faults{})
	a.world.spellsEnded++
}

func stall(a *actor) {
	a.world.pins.SetStalls(rig.Stalls{
		TX: a.chance(0.9), RX: a.chance(0.9), Registers: a.chance(0.9), Sensors: a.chance(0.9), Native: a.chance(0.9),
		Receive: a.chance(1), Outputs: a.chance(1),
	})
	if memory := a.world.pins.Memory; memory != nil {
		memory.SetStalls(rig.MemoryStalls{AW: a.chance(1), W: a.chance(1), B: a.chance(1), AR: a.chance(1), R: a.chance(1)})
	}
	a.spell()
	a.world.pins.SetStalls(rig.Stalls{})
}

func delayMemory(a *actor) {
	a.world.pins.Memory.SetLatency(a.IntN(2<<a.IntN(10)), a.IntN(2<<a.IntN(10)))
	a.spell()
	a.world.pins.Memory.SetLatency(a.IntN(128), a.IntN(128))
}

// changeRegions rewrites an entry that no user has. Each change stops every access for a moment.
func changeRegions(a *actor) {
	const spare = 61
	for range 1 + a.IntN(8) {
		if a.world.resets%2 == 0 {
			a.world.pins.Native.SetRegion(rig.Region{Key: a.Uint32()<<12 | spare, Access: rig.Rights(a.IntN(8)), Start: a.Uint64(), Length: 4096})
		}
		a.sleep(between(a.Rand, 0, 10*time.Microsecond))
	}
}

func pause(a *actor) {
	for range 1 + a.IntN(8) {
		a.world.pins.SetPause(uint16(a.Uint32() & a.Uint32() & 0x1ff))
		a.sleep(between(a.Rand, 0, 4*time.Microsecond))
	}
	a.world.pins.SetPause(0)
}

// marks are the chances that a UDP packet gets a congestion mark, even if it is not ECN-capable, in each direction.
type marks struct {
	random *rand.Rand
	chance [2]float64
}

func congest(a *actor) {
	w := a.world
	// It starts by marking all, so that some marks reach a live host.
	w.marks = marks{a.Rand, [2]float64{a.Float64(), 1}}
	enough := w.Packets + 8
	a.until(func() bool { return w.Packets >= enough || w.ending })
	w.marks.chance[cosim.FromBoard] = 0.1 * a.Float64() * a.Float64()
	a.sleep(between(a.Rand, 0, slowSecond/2))
	w.marks = marks{}
}

func (w *world) filter(p *cosim.Packet) {
	const ipv4, congested, udp = 0x0800, 3, 17
	be := binary.BigEndian
	if chance := w.marks.chance[p.Direction]; chance > 0 && be.Uint16(p.Data[12:]) == ipv4 && p.Data[23] == udp && w.marks.random.Float64() < chance {
		header, sum := p.Data[14:34], 0
		header[1] |= congested
		clear(header[10:12])
		for half := range slices.Chunk(header, 2) {
			sum += int(be.Uint16(half))
		}
		be.PutUint16(header[10:], ^uint16(sum%0xffff))
	}
	if w.garbled%2 == 1 && givesAMAC(p.Data) {
		p.Drop = true
	}
	if w.config.tamper != nil {
		w.config.tamper(p)
	}
}

// givesAMAC reports whether a connection takes its peer's MAC address from a frame. Only the FCS
// protects that, so silent corruption would rightly cost the connection.
func givesAMAC(frame []byte) bool {
	const arp = 0x0806
	var p roce.Packet
	if p.Parse(frame) != nil {
		return binary.BigEndian.Uint16(frame[12:]) == arp
	}
	_, message, _ := p.CMMessage()
	_, isREQ := message.(*roce.REQ)
	return isREQ
}

// maxRate is the most that a register of rates holds, in Mb/s.
const maxRate = 1<<17 - 1

// set writes a register, unless the core is in reset.
func (a *actor) set(name string, value uint32) {
	r, ok := regs.Lookup(name)
	a.check(ok, "there is no register %s", name)
	if a.world.resets%2 == 0 {
		a.must(a.world.pins.Write(r.Address, value))
	}
}

// tune makes DCQCN recover within microseconds, or the link would be idle for most of a run.
func (a *actor) tune() {
	a.set("liveness_ticks", uint32(timeout/rig.Tick))
	a.set("line_rate", uint32(min(a.world.pins.LineRate/1e6, maxRate)))
	a.set("dcqcn_timer", uint32(between(a.Rand, 2, 10)))
	a.set("dcqcn_min_rate", uint32(a.world.pins.LineRate/1e6/50))
	a.set("dcqcn_step", uint32(between(a.Rand, 1000, 4000)))
	a.set("dcqcn_hyper_step", 4000)
	a.set("pause_request", uint32(a.IntN(3)))
}

func pace(a *actor) {
	name := fmt.Sprintf("stream%d.pace", a.IntN(len(a.world.viewers)))
	a.set(name, uint32(min(a.world.pins.LineRate/1e6, maxRate)*(0.02+0.9*a.Float64())))
	a.spell()
	a.set(name, 0)
}

func resetSensor(a *actor) {
	c := a.world.viewers[a.IntN(len(a.world.viewers))].camera
	c.SetReset(true)
	c.settled = c.next.number + 1
	a.sleep(between(a.Rand, 50, 3*time.Microsecond))
	c.SetReset(false)
	c.settled = c.next.number + 1
}

func stopClock(a *actor) {
	pins := a.world.pins
	if oneIn(a.Rand, 2) {
		pins.SetRxClock(rig.Clock{})
		defer pins.SetRxClock(a.world.rxClock)
	} else {
		c := a.world.viewers[a.IntN(len(a.world.viewers))].camera
		c.SetClock(rig.Clock{})
		defer c.SetClock(c.clock)
	}
	a.sleep(between(a.Rand, 0, 10*time.Microsecond))
}

// outage lets a trouble cost every connection. That would also end a hang, so it first waits for
// progress from all who owe it.
func (a *actor) outage(strike func()) {
	w := a.world
	asked := a.Now()
	a.until(func() bool {
		return w.outageEnd != forever && !slices.ContainsFunc(w.actors, func(other *actor) bool {
			return other.watchdog != nil && other.progressed <= max(asked, w.outageEnd)
		})
	})
	w.outageEnd = forever
	strike()
	w.outageEnd = a.Now()
}

func pullCable(a *actor) {
	a.outage(func() {
		a.world.sim.Link().SetUp(false)
		a.sleep(between(a.Rand, slowSecond/2, 3*slowSecond))
		a.world.sim.Link().SetUp(true)
	})
}

// tallyEffects adds the core's counts of what the troubles caused, which a reset clears.
func (a *actor) tallyEffects() {
	for _, name := range []string{"tx_replays", "timeouts", "rx_rnr_naks", "tx_rnr_naks", "rx_cnps", "tx_cnps", "rate_cuts"} {
		n, err := a.world.sim.Board().Counter(name)
		a.must(err)
		a.world.Tally[name] += int(n)
	}
}

func resetCore(a *actor) {
	w := a.world
	a.outage(func() {
		a.tallyEffects()
		w.resets++
		w.resetEnd = forever
		w.pins.SetReset(true)
		a.sleep(between(a.Rand, w.pins.Duration(32), 3*time.Microsecond))
		w.pins.SetReset(false)
		w.resetEnd = a.Now()
		a.sleep(w.pins.Duration(32))
		w.resets++
		a.tune()
	})
}
