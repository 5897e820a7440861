// Package doctor finds out why a board's stream does not arrive. It writes no register, and connects
// only to a stream that has no owner. docs/bring-up.md lists its steps and faults.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"time"

	"github.com/sluice-rdma/sluice/driver"
	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/host/verbs/soft"
	"github.com/sluice-rdma/sluice/internal/reach"
	"github.com/sluice-rdma/sluice/internal/units"
)

// Nominal limits of the waits. Traffic ends at longestTraffic from the start, which leaves time to finish within 10 s.
const (
	knockLimit     = 400 * time.Millisecond
	connectLimit   = 600 * time.Millisecond
	probeLimit     = 300 * time.Millisecond
	sensorLimit    = time.Second
	sensorSample   = 100 * time.Millisecond
	frameLimit     = 1500 * time.Millisecond
	loadTime       = 500 * time.Millisecond
	attempts       = 3 // Linux repeats a lost request only after 4.3 s
	longestTraffic = 6500 * time.Millisecond
)

// Options say what to examine.
type Options struct {
	Stream int
	GPU    *int      // nil leaves that step out
	Bundle io.Writer // nil leaves that step out
	Host   Host      // nil if the board is on a link of its own
}

// Sighting is a board that answered discovery.
type Sighting struct {
	Serial     uint64       `json:"-"`
	SerialText string       `json:"serial"` // not every reader has integers of 64 bits
	MAC        string       `json:"mac"`
	Address    netip.Prefix `json:"address"`
	VLAN       uint16       `json:"vlan"`
	Interface  string       `json:"interface,omitempty"`
}

func (s Sighting) String() string {
	text := fmt.Sprintf("%v (serial %#x, MAC %s, %s", s.Address, s.Serial, s.MAC, describeVLAN(s.VLAN))
	if s.Interface != "" {
		text += ", on " + s.Interface
	}
	return text + ")"
}

type exam struct {
	Options
	Address netip.Addr
	Port    Port // this host's, on the way to the board
	Clock   verbs.Clock
	path    *reach.Path
	report  Report
	began   time.Duration

	routeErr, discoverErr, arpErr error
	silence, lost                 error // why the board gave no answer at first, or later

	board *driver.Board
	// The registers at the start and as last read. They are nil if the board is silent.
	first, last   registers
	claims        claims
	crcErrors     uint64 // the host's, at the start
	device        string // the RDMA device, if any
	provider      verbs.Provider
	payload       int                  // the most that the path carries
	sensorMayWait bool                 // for a host, before it gives any data
	rates         map[int][]units.Mbps // samples under load, by stream
	captures      []attachment
}

// Examine walks every step that it can. It gives the board path.Timeout to answer, even on a link
// whose clock would lengthen that. Its error is the context's, the link's or the bundle's.
func Examine(ctx context.Context, path reach.Path, o Options) (*Report, error) {
	e := &exam{Options: o, Address: path.Board, Clock: path.Clock(), path: &path, began: path.Clock().Now(), rates: map[int][]units.Mbps{}}
	e.report = Report{Address: e.Address.String(), Stream: o.Stream, Steps: make([]Step, len(stepNames))}
	path.Timeout = e.unslowed(cmp.Or(path.Timeout, time.Second))
	defer func() {
		if e.board != nil {
			_ = e.board.Close() // it has answered all there was to ask
		}
	}()
	e.gather(ctx)
	e.set(stepDevice, e.checkDevice(ctx))
	e.set(stepGID, e.checkGID())
	if e.silence != nil {
		e.explainSilence(ctx)
	} else {
		e.examineBoard(ctx)
		e.checkPace()
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	} else if errors.Is(e.discoverErr, soft.ErrLinkDown) {
		return nil, e.discoverErr
	}
	e.set(stepLink, e.checkLink())
	e.fillGaps()
	return &e.report, e.handOver(ctx)
}

func (e *exam) gather(ctx context.Context) {
	if e.path.OnLink() {
		e.Port = Port{Address: e.path.Host, VLAN: e.path.VLAN}
		e.path.Tap().Attach(func(frame []byte) { e.claims.hear(frame, e.Address) }, nil)
	}
	if e.Host != nil {
		e.Port, e.routeErr = e.Host.Route(e.Address)
		e.crcErrors = e.netNumber("statistics/rx_crc_errors")
	}
	if e.silence = e.routeErr; e.silence == nil {
		e.board, e.silence = e.path.Dial(ctx)
	}
	if e.silence == nil {
		e.silence = e.refresh(ctx)
		e.first = e.last
	}
	e.capture(ctx, "before.pcap")
	e.recallClaims(ctx)
	e.discover(ctx)
}

func (e *exam) discover(ctx context.Context) {
	path := *e.path
	if e.silence == nil {
		path.Timeout /= 2 // it only looks for a second holder of the address
	}
	var found []driver.Found
	found, e.discoverErr = path.Discover(ctx)
	e.report.Boards = []Sighting{}
	for _, f := range found {
		if f.Err != nil {
			continue
		}
		s := Sighting{
			Serial: f.Info.Serial, SerialText: fmt.Sprintf("%#x", f.Info.Serial), MAC: f.Info.MAC.String(),
			Address: f.Network.Address, VLAN: f.Network.VLAN,
		}
		if !path.OnLink() {
			s.Interface = f.Interface
		}
		e.report.Boards = append(e.report.Boards, s)
	}
}

func (e *exam) examineBoard(ctx context.Context) {
	e.set(stepBoard, e.checkBoard())
	e.set(stepVLAN, e.checkVLAN())
	if e.broken(stepBoard) {
		return
	}
	e.set(stepSensor, e.checkSensor(ctx)) // first, because the test pattern takes the sensor's place
	e.set(stepRoute, e.checkRoute())
	e.set(stepMemlock, e.checkMemlock())
	if e.broken(stepRoute, stepDevice, stepGID) {
		return
	}
	traffic, cancel := e.within(ctx, longestTraffic-e.elapsed())
	defer cancel()
	e.set(stepFirewall, e.checkFirewall(traffic))
	if e.step(stepFirewall).Verdict == Passed {
		e.examineStream(traffic)
	}
	if err := e.refresh(ctx); err != nil {
		e.set(stepBoard, failed("fell-silent", "the board answered at first, and then stopped: %v", err).
			fix("check the board's power, reset and cable, and the switch for pause frames; fpgactl info %v shows its uptime", e.Address))
		for _, n := range connectedSteps {
			if e.broken(n) {
				e.set(n, unchecked("the board fell silent"))
			}
		}
	}
}

// fillGaps says why the remaining steps were left out.
func (e *exam) fillGaps() {
	e.report.conclude()
	cause := e.report.FirstFailure
	for _, n := range []int{stepDevice, stepFirewall, stepConnect} {
		if cause == nil && e.step(n).Verdict == Unchecked {
			cause = e.step(n)
		}
	}
	if e.GPU == nil {
		e.set(stepGPU, needless("no --gpu was given"))
	}
	if e.step(stepDevice).Verdict == NotApplicable {
		e.set(stepMemlock, e.checkMemlock())
	}
	for i, s := range e.report.Steps {
		if s.Verdict == "" && cause != nil {
			e.set(i+1, unchecked("step %d comes first", cause.Number))
		}
	}
}

func (e *exam) step(n int) *Step { return &e.report.Steps[n-1] }
func (e *exam) set(n int, s Step) {
	s.Number = n
	*e.step(n) = s
}

func (e *exam) broken(steps ...int) bool {
	for _, n := range steps {
		if e.step(n).Verdict == Failed {
			return true
		}
	}
	return false
}

// refresh reads the registers again, even once the time for traffic is up. It waits only once for a
// board that has fallen silent.
func (e *exam) refresh(ctx context.Context) error {
	if e.lost == nil {
		var values registers
		if values, e.lost = e.board.Registers(context.WithoutCancel(ctx)); e.lost == nil {
			e.last = values
		}
	}
	return e.lost
}

// own names a register of the stream under examination.
func (e *exam) own(name string) string { return ofStream(e.Stream, name) }

// rise returns how far a counter has gone since the start.
func (e *exam) rise(name string) uint64 { return e.last[name] - e.first[name] }

// span is how long a nominal time lasts. A clock may shorten it, but not lengthen it.
func (e *exam) span(nominal time.Duration) time.Duration { return min(nominal, e.Clock.Slow(nominal)) }

// unslowed returns the timeout to give to code that applies the clock's Slow itself.
func (e *exam) unslowed(nominal time.Duration) time.Duration {
	return nominal / max(1, e.Clock.Slow(time.Second)/time.Second)
}

// elapsed returns the nominal time since the start.
func (e *exam) elapsed() time.Duration {
	return (e.Clock.Now() - e.began) * (time.Second / cmp.Or(e.span(time.Second), 1))
}

// within is context.WithTimeout on the link's clock.
func (e *exam) within(ctx context.Context, nominal time.Duration) (context.Context, func()) {
	ctx, cancel := context.WithCancel(ctx)
	timer := e.Clock.NewTimer(cancel)
	timer.Reset(e.span(max(nominal, 0)))
	return ctx, func() {
		timer.Stop()
		cancel()
	}
}

func (e *exam) sleep(ctx context.Context, nominal time.Duration) {
	limited, cancel := e.within(ctx, nominal)
	defer cancel()
	_ = e.Clock.Wait(limited, nil) // what comes next meets any real error
}
