package doctor

import (
	"context"
	"fmt"
	"slices"

	"github.com/sluice-rdma/sluice/internal/stats"
	"github.com/sluice-rdma/sluice/internal/units"
	"github.com/sluice-rdma/sluice/internal/wire"
)

const (
	heavyPause    = 0.25 // of the time
	constantPause = 0.9
	heavyCut      = 0.25 // of the rate
	// packetOverhead is what a pace charges a packet besides its payload.
	packetOverhead = 98
)

// judgePause fails if the board's data has been paused for much of the time since before.
func (e *exam) judgePause(before registers) Step {
	share, priority := stats.PausedShare(before, e.last), e.last["pcp"]
	facts := fmt.Sprintf("the board's data, on priority %d, was paused %.0f%% of the time", priority, 100*share)
	find := fmt.Sprintf("find who sends the pause frames: ethtool -S %s | grep pause, and the switch's counters", e.interfaceName())
	switch {
	case share >= constantPause && e.last["paused"] != 0:
		return failed(faultConstantPause, "%s, and still is; control, on priority %d, answers", facts, e.last["control_pcp"]).
			fix("%s; turn on the switch's PFC watchdog, or move the data to another priority: %s", find, e.setting("--pcp N --dscp N"))
	case share >= heavyPause:
		return failed("paused", "%s", facts).fix("%s", find)
	}
	return passed("%s", facts)
}

// blamePause withdraws the faults of the path that a pause since before would also cause. It reports whether there were any.
func (e *exam) blamePause(before registers) (blamed bool) {
	pause := e.judgePause(before)
	if pause.Verdict != Failed {
		return false
	}
	for _, n := range connectedSteps {
		if slices.Contains([]string{faultNoConnection, faultPathMTU, faultNoData}, e.step(n).Fault) {
			e.set(n, unchecked("packets did not arrive, which the pause of step %d may explain", stepLoad))
			blamed = true
		}
	}
	if blamed {
		e.set(stepLoad, pause)
		e.excuseSensor()
	}
	return blamed
}

// sampleRates notes what each connected stream is allowed, which the board forgets with the connection.
func (e *exam) sampleRates(ctx context.Context) {
	if e.refresh(ctx) != nil {
		return
	}
	for n := range int(e.last["streams"]) {
		if rate := e.last[ofStream(n, "rate")]; rate != 0 && e.last[ofStream(n, "connected")] != 0 {
			e.rates[n] = append(e.rates[n], units.Mbps(rate))
		}
	}
}

// judgeCuts fails if DCQCN has left a stream much less than its full rate, or less than its sensor needs.
func (e *exam) judgeCuts(facts string) Step {
	for n := range int(e.last["streams"]) {
		if len(e.rates[n]) == 0 {
			continue
		}
		var sum units.Mbps
		for _, rate := range e.rates[n] {
			sum += rate
		}
		left, full := sum/units.Mbps(len(e.rates[n])), e.last.fullRate(n)
		if left < full && (float64(left) < (1-heavyCut)*float64(full) || left < e.sensorRate(n)) {
			return failed("congestion", "DCQCN left stream %d a mean of %v out of %v; %s", n, left, full, facts).
				fix("find the port that is full in the switch's ECN counters, and give it a faster link or fewer senders; or pace the senders to fit it: %s",
					e.setting(fmt.Sprintf("--stream %d --pace RATE", n)))
		}
	}
	return passed("%s", facts)
}

// explainLoss says why DCQCN has not prevented heavy loss.
func (e *exam) explainLoss(facts string) Step {
	pause := fmt.Sprintf("turn on pause or PFC from end to end: ethtool -A %s rx on tx on, and match the PFC priority with %s",
		e.interfaceName(), e.setting("--pcp N --dscp N"))
	switch {
	case !e.board.Info().RateControl:
		return failed("loss", "%s; the core was built without DCQCN", facts).fix("check the switch's drop counters; build the core with RATE_CONTROL=1, or %s", pause)
	case e.isSoftRoCE():
		return failed("loss", "%s; Soft-RoCE sends no CNPs", facts).fix("check the switch's drop counters, and slow the stream: %s", e.setting("--pace RATE"))
	case e.last["dcqcn"] == 0:
		return failed("dcqcn-off", "DCQCN is bypassed, so the board does not slow down for a full queue; %s", facts).
			fix("%s, and turn on ECN marking in each switch; if no switch counts drops, check the cables and the host's PCIe link", e.setting("--dcqcn on"))
	case e.last["rx_cnps"] == 0:
		return failed("unmarked-loss", "no CNP has arrived since the board's reset, so if a full queue loses these packets, the switch does not mark or the host does not answer marks; %s", facts).
			fix("turn on ECN marking for that DSCP in each switch, and CNPs in the NIC; if no switch counts drops, check the cables and the host's PCIe link")
	}
	return failed("loss", "%s", facts).fix("check the switch's drop counters, and make it mark at a shorter queue; or %s", pause)
}

// sensorRate returns the least that a stream's sensor has needed of the wire, or 0 if it can wait or is ignored.
func (e *exam) sensorRate(n int) units.Mbps {
	if e.last[ofStream(n, "stallable")] != 0 || e.last[ofStream(n, "pattern")] != 0 {
		return 0
	}
	bytes := float64(e.rise(ofStream(n, "sensor_bytes"))) * (wire.MaxPayload + packetOverhead) / wire.MaxPayload
	return units.Mbps(8e3 * bytes / float64(max(stats.Elapsed(e.first, e.last), 1)))
}

// checkPace comes last, to have the sensor's rate over the whole run.
func (e *exam) checkPace() {
	pace, needed, sensor := units.Mbps(e.last[e.own("pace")]), e.sensorRate(e.Stream), e.step(stepSensor)
	raise := fmt.Sprintf("%s, or give a pace above the sensor's peak rate", e.setting(fmt.Sprintf("--stream %d --pace none", e.Stream)))
	switch {
	case pace == 0 || !e.board.Info().RateControl:
	case pace < needed && (sensor.Verdict != Failed || sensor.comesOfABacklog()):
		e.set(stepSensor, failed("slow-pace", "the stream is paced to %v, and its sensor, which cannot stall, needs %v of the wire", pace, needed).fix("%s", raise))
	case sensor.Fault == faultOverflow:
		sensor.Evidence += fmt.Sprintf("; its pace of %v covers the sensor's mean of %v, but perhaps not its peak", pace, needed)
		sensor.Fix = raise + "; or " + sensor.Fix
	}
}

// setting returns the command that changes the board, whoever owns its streams.
func (e *exam) setting(flags string) string {
	if len(e.first.owners()) > 0 {
		flags += " --take-over"
	}
	return fmt.Sprintf("fpgactl set %v %s", e.Address, flags)
}
