package doctor

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/sluice-rdma/sluice/host"
	"github.com/sluice-rdma/sluice/host/verbs"
)

const (
	// Loss is heavy from this many recoveries, at this rate. Each resends all that was in flight.
	heavyRecoveries = 3
	heavyPerPacket  = 0.001
)

// nicCounters are those of a NIC's port that tell of loss and congestion. Drivers differ in their names.
var nicCounters = []string{"out_of_sequence", "packet_seq_err", "out_of_seq_request", "out_of_buffer", "np_cnp_sent", "np_ecn_marked_roce_packets"}

func (e *exam) readNIC() map[string]uint64 {
	values := map[string]uint64{}
	if e.device == "" {
		return values
	}
	for _, name := range nicCounters {
		for _, file := range e.glob(rdmaClass, e.device, "ports/*/hw_counters", name) {
			n, _ := strconv.ParseUint(e.line(file), 10, 64)
			values[name] += n
		}
	}
	return values
}

// watchLoad judges the traffic of the streams that run, and adds none.
func (e *exam) watchLoad(ctx context.Context) Step {
	for began := e.elapsed(); e.elapsed()-began < loadTime && e.lost == nil && ctx.Err() == nil; {
		e.sleep(ctx, sensorSample)
		e.sampleRates(ctx)
	}
	s := e.judgeLoad(e.first)
	if s.Verdict == Passed && e.rise("timeouts") >= 2 && e.rise("rx_acks") == 0 {
		e.excuseSensor()
		return failed("deaf-owner", "%s, but nothing was acknowledged: %s", strings.Join(e.last.owners(), " and "), s.Evidence).
			fix("check that the program still runs, and that each switch on the way has an MTU of %d or more; the board drops a silent host by itself", jumboAdvice)
	}
	if s.Verdict == Passed {
		return unchecked("no load was added, because %s; of that traffic, %s", strings.Join(e.last.owners(), " and "), s.Evidence)
	}
	return s
}

func (e *exam) checkLoad(ctx context.Context) Step {
	if err := e.refresh(ctx); err != nil {
		return unchecked("the board stopped answering: %v", err)
	}
	for n := range int(e.last["streams"]) {
		if n != e.Stream && e.last[ofStream(n, "connected")] != 0 {
			return e.watchLoad(ctx)
		}
	}
	config := e.config()
	config.Slots, config.PatternSize, config.MaxPayload, config.BusyTimeout = 0, loadFrame, e.payload, config.Timeout
	if e.device != "" {
		config.PatternSize = int(max(gentleFrame, min(loadFrame, e.Host.Memlock()/(2*defaultSlots))))
	}
	before, nicBefore := e.last, e.readNIC()
	frames, err := e.pull(ctx, config)
	_ = e.refresh(ctx) // the registers as last read will do

	s := e.judgeLoad(before)
	switch {
	case errors.Is(err, errCorrupt):
		return e.corrupt(err)
	case s.Verdict == Failed:
	case errors.Is(err, verbs.ErrMemlock), errors.Is(err, host.ErrBusy), errors.Is(err, context.Canceled):
		return unchecked("the load test did not finish: %v", err)
	case errors.Is(err, host.ErrUnreachable) && e.lost == nil:
		s = failed("loss", "the board accepted a connection and still answers, but %d tries at another got no answer: %v", attempts, err).
			fix("check the switch's drop counters and the cables, and watch the requests with fpgactl capture %v", e.Address)
		e.excuseSensor()
	case errors.Is(err, host.ErrTimeout) && e.last["tx_naks"] > before["tx_naks"]:
		s = failed("loss", "the board sent %d NAKs for packets from this host that it missed, until the connection failed: %v", e.last["tx_naks"]-before["tx_naks"], err).
			fix("check the drop counters and the cables on the way to the board, and watch its NAKs with fpgactl capture %v", e.Address)
		e.excuseSensor()
	case err != nil:
		s = failed(faultNoData, "the connection failed under load: %v", err).fix("watch fpgactl stats %v during fpgactl bench %[1]v", e.Address)
	default:
		s.Evidence = fmt.Sprintf("%d frames of %d bytes were verified; %s", frames, config.PatternSize, s.Evidence)
	}
	nicAfter := e.readNIC()
	for _, name := range nicCounters {
		if n, known := nicAfter[name]; known {
			s.Evidence += fmt.Sprintf("; %s %s +%d", e.device, name, n-nicBefore[name])
		}
	}
	return s
}

// pull takes the test pattern as fast as it comes.
func (e *exam) pull(ctx context.Context, config host.Config) (frames int, err error) {
	stream, err := e.dial(ctx, config)
	if err != nil {
		return 0, err
	}
	defer func() { _ = stream.Close() }() // the verdict stands, whether or not the board confirms
	began := e.elapsed()
	for sampled := began; e.elapsed()-began < loadTime; frames++ {
		err := e.receive(ctx, stream, nil)
		if e.elapsed()-sampled >= sensorSample {
			e.sampleRates(ctx)
			sampled = e.elapsed()
		}
		if err != nil {
			return frames, err
		}
	}
	return frames, nil
}

func (e *exam) judgeLoad(before registers) Step {
	rise := func(name string) uint64 { return e.last[name] - before[name] }
	packets, recoveries := rise("tx_packets"), rise("rx_naks")+rise("timeouts")
	pause := e.judgePause(before)
	marking := "the DSCP that the host asks for"
	if dscp := e.last["set_dscp"]; dscp&0x40 != 0 {
		marking = fmt.Sprint("DSCP ", dscp&0x3f)
	}
	facts := fmt.Sprintf("%d packets met %d NAKs and %d timeouts, and %d were sent again; %d CNPs made %d rate cuts; %s; it sends with %s",
		packets, rise("rx_naks"), rise("timeouts"), rise("tx_replays"), rise("rx_cnps"), rise("rate_cuts"), pause.Evidence, marking)
	cuts := e.judgeCuts(facts)

	// A late ACK also makes a timeout, so only NAKs prove loss.
	lossy := rise("rx_naks") > 0 && recoveries >= heavyRecoveries && float64(recoveries) >= heavyPerPacket*float64(packets)
	width, widest := e.netNumber("device/current_link_width"), e.netNumber("device/max_link_width")
	var s Step
	switch {
	case width < widest && e.pcieGbps() < float64(e.netNumber("speed"))/1000:
		s = failed("narrow-pcie", "%s has %d of its %d PCIe lanes, which carry %.0f Gb/s, less than its link", e.Port.Interface, width, widest, e.pcieGbps()).
			fix("move the NIC to a slot with %d lanes, and check LnkSta in lspci -vv", widest)
	case pause.Verdict == Failed:
		s = failed(pause.Fault, "%s", facts).fix("%s", pause.Fix)
	case lossy && (e.rise("rx_drop_mac") > 0 || e.netNumber("statistics/rx_crc_errors") > e.crcErrors):
		s = unchecked("packets were lost, which the bad frames of step %d explain: %s", stepLink, facts)
	case lossy && e.Host != nil && e.device == "":
		s = failed("loss", "%s", facts).fix("a UDP socket may not keep up: sysctl -w net.core.rmem_max=268435456, or use an RDMA NIC; then check the switch's drop counters")
	case cuts.Verdict == Failed:
		s = cuts
	case lossy:
		s = e.explainLoss(facts)
	case e.Host != nil:
		return passed("%s; the PFC priority was not read (dcb pfc show dev %s)", facts, e.Port.Interface)
	default:
		return passed("%s", facts)
	}
	e.excuseSensor()
	return s
}

// excuseSensor withdraws a fault of the sensor's step that trouble on the link would also cause.
func (e *exam) excuseSensor() {
	if sensor := e.step(stepSensor); sensor.comesOfABacklog() {
		e.set(stepSensor, unchecked("%s, which step %d may explain", sensor.Evidence, stepLoad))
	}
}

// pcieGbps returns what the NIC's PCIe link carries, before the overhead of its packets.
func (e *exam) pcieGbps() float64 {
	text, _, _ := strings.Cut(e.netLine("device/current_link_speed"), " ")
	transfers, _ := strconv.ParseFloat(text, 64)
	coding := 128.0 / 130
	if transfers < 8 {
		coding = 0.8
	}
	return transfers * coding * float64(e.netNumber("device/current_link_width"))
}
