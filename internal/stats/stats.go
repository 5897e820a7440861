// Package stats puts a board's instruments beside the counters of the host's NIC.
package stats

import (
	"context"
	"fmt"
	"net/netip"
	"time"

	"github.com/sluice-rdma/sluice/driver"
	"github.com/sluice-rdma/sluice/host/verbs"
	"github.com/sluice-rdma/sluice/internal/regs"
	"github.com/sluice-rdma/sluice/internal/units"
)

// Sample is one reading of both ends.
type Sample struct {
	Time    time.Time     `json:"time"`
	Address netip.Addr    `json:"address"`
	Serial  string        `json:"serial"`
	Uptime  time.Duration `json:"uptime_ns"`
	LinkUp  bool          `json:"link_up"`
	Paused  bool          `json:"paused"`

	PausedTime  time.Duration `json:"paused_ns"`    // since the core's reset
	PausedShare float64       `json:"paused_share"` // of the time since the earlier sample, or else since the reset

	BufferHigh   uint64 `json:"buffer_high"`
	BufferBytes  uint64 `json:"buffer_bytes"`
	RxBufferHigh uint64 `json:"rx_buffer_high"`

	FirstError *Error            `json:"first_error"`
	Streams    []Stream          `json:"streams"`
	Outputs    []Output          `json:"outputs,omitempty"`
	Counters   map[string]uint64 `json:"counters"`
	NIC        *NIC              `json:"nic"`

	values map[string]uint64
	shape  regs.Shape
}

// Output is the state of one output port.
type Output struct {
	Connected bool `json:"connected"`
}

// Stream is the state of one sensor port.
type Stream struct {
	Owner netip.Addr `json:"owner"`
	Stall
	Loans     uint64 `json:"loans"`
	FIFOHigh  uint64 `json:"fifo_high"`
	FIFOBytes uint64 `json:"fifo_bytes"`
	// Pace is 0 for none. Rate is what that and DCQCN allow. Both are 0 on a core without rate control.
	Pace units.Mbps `json:"pace_mbps"`
	Rate units.Mbps `json:"rate_mbps"`
}

// Error is a transport error that stopped a QP.
type Error struct {
	Status uint64        `json:"status"`
	Text   string        `json:"text"`
	Where  string        `json:"where"`
	PSN    uint64        `json:"psn"`
	Uptime time.Duration `json:"uptime_ns"`
}

// Stall is what a stream waits for.
type Stall struct {
	Name string `json:"stall"`
	Text string `json:"stall_text"`
}

var stalls = []Stall{
	{"none", "flowing"},
	{"host", "waits for a host to connect"},
	{"loan", "waits for the host to lend a slot"},
	{"link", "waits for the link, which is paused or down"},
	{"rnr", "waits because the host had no receive posted (RNR)"},
	{"buffer", "waits for room in the send buffer: the link is full, or ACKs are missing"},
	{"source", "waits for data from its sensor"},
	{"rate", "waits for its rate, which its pace or congestion limits"},
}

// StallOf explains a stall register.
func StallOf(value uint64) Stall {
	if value >= uint64(len(stalls)) {
		return Stall{"unknown", fmt.Sprintf("waits for reason %d, which is newer than this program", value)}
	}
	return stalls[value]
}

// ErrorText explains an error_status register.
func ErrorText(status uint64) string { return verbs.Status(status).Error() }

// Uptime converts an uptime register.
func Uptime(value uint64) time.Duration { return time.Duration(value << 20) }

// Elapsed returns the board's time between two readings of its registers. A nil before is its reset.
func Elapsed(before, after map[string]uint64) time.Duration {
	exact := func(v map[string]uint64) time.Duration {
		coarse := Uptime(v["uptime"])
		return coarse + time.Duration(int32(uint32(v["nanoseconds"])-uint32(coarse)))
	}
	return exact(after) - exact(before)
}

// PausedShare returns for how much of that time the board's data was paused.
func PausedShare(before, after map[string]uint64) float64 {
	cycles := Elapsed(before, after).Seconds() * float64(after["clk_hz"])
	return min(1, float64(after["paused_cycles"]-before["paused_cycles"])/max(cycles, 1))
}

// Source takes samples.
type Source struct {
	Board *driver.Board
	NIC   func() *NIC // nil, or returns nil, if there is none
}

// Sample reads both ends. earlier may be nil.
func (s Source) Sample(ctx context.Context, earlier *Sample) (*Sample, error) {
	values, err := s.Board.Registers(ctx)
	if err != nil {
		return nil, err
	}
	info := s.Board.Info()
	sample := sampleOf(values, regs.Shape{Streams: info.Streams, Outputs: info.Outputs, Verbs: info.Verbs})
	if earlier != nil && Elapsed(earlier.values, values) > 0 { // or it has been reset
		sample.PausedShare = PausedShare(earlier.values, values)
	}
	if sample.Time = time.Now(); s.NIC != nil {
		sample.NIC = s.NIC()
	}
	return sample, nil
}

func sampleOf(v map[string]uint64, shape regs.Shape) *Sample {
	s := &Sample{
		Address: regs.Addr(v["ip_address"]), Serial: fmt.Sprintf("%#x", v["serial_number"]), Uptime: Uptime(v["uptime"]),
		LinkUp: v["link_up"] != 0, Paused: v["paused"] != 0, PausedShare: PausedShare(nil, v),
		PausedTime: time.Duration(1e9 * float64(v["paused_cycles"]) / float64(max(v["clk_hz"], 1))),
		BufferHigh: v["buffer_high"], BufferBytes: v["buffer_bytes"], RxBufferHigh: v["rx_buffer_high"],
		Streams: make([]Stream, shape.Streams), Counters: map[string]uint64{}, values: v, shape: shape,
	}
	for n := range shape.Outputs {
		s.Outputs = append(s.Outputs, Output{Connected: v[fmt.Sprintf("output%d.connected", n)] != 0})
	}
	for _, r := range shape.Counters() {
		s.Counters[r.Name] = v[r.Name]
	}
	for n := range s.Streams {
		own := func(name string) uint64 { return v[fmt.Sprintf("stream%d.%s", n, name)] }
		s.Streams[n] = Stream{Stall: StallOf(own("stall")), Loans: own("loans"), FIFOHigh: own("fifo_high"), FIFOBytes: v["sensor_fifo_bytes"]}
		if rate := own("rate"); rate != 0 {
			s.Streams[n].Pace, s.Streams[n].Rate = units.Mbps(own("pace")), units.Mbps(rate)
		}
		if own("connected") != 0 {
			s.Streams[n].Owner = regs.Addr(own("owner"))
		}
	}
	if status, qp := v["first_error_status"], int(v["first_error_qp"]); status != 0 {
		s.FirstError = &Error{status, ErrorText(status), fmt.Sprint("stream ", qp), v["first_error_psn"], Uptime(v["first_error_uptime"])}
		if output := qp - shape.Streams - int(v["user_qps"]); shape.Outputs > 0 && output >= 0 {
			s.FirstError.Where = fmt.Sprint("output ", output)
		} else if qp >= shape.Streams {
			s.FirstError.Where = fmt.Sprint("user QP ", qp-shape.Streams)
		}
	}
	return s
}
