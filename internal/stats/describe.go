package stats

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/sluice-rdma/sluice/internal/text"
	"github.com/sluice-rdma/sluice/internal/units"
)

// Describe lays the sample out for a terminal. Given an earlier sample, it adds rates. It leaves
// out the counters that are 0, unless all.
func (s *Sample) Describe(earlier *Sample, all bool) string {
	link := "up"
	if !s.LinkUp {
		link = "down"
	} else if s.Paused {
		link = "paused"
	}
	firstError := "none"
	if e := s.FirstError; e != nil {
		firstError = fmt.Sprintf("on %s at uptime %v, PSN %d: %s", e.Where, e.Uptime.Round(time.Millisecond), e.PSN, e.Text)
	}
	rows := [][]string{
		{"board", fmt.Sprintf("%v, serial %s, uptime %v, link %s", s.Address, s.Serial, s.Uptime.Round(time.Millisecond), link)},
		{"first error", firstError},
		{"high water", fmt.Sprintf("send buffer %s, receive buffer %d bytes", fullness(s.BufferHigh, s.BufferBytes), s.RxBufferHigh)},
		{"pause", fmt.Sprintf("paused %.1f%% of the time; %d pauses asked for; %d replies discarded",
			100*s.PausedShare, s.Counters["pause_requests"], s.Counters["tx_drop_paused"])},
		{"congestion", fmt.Sprintf("%d CNPs received, %d rate cuts; %d marked requests received, %d CNPs sent",
			s.Counters["rx_cnps"], s.Counters["rate_cuts"], s.Counters["rx_marked"], s.Counters["tx_cnps"])},
	}
	if counts := s.NIC.congestion(); counts != "" {
		rows = append(rows, []string{"  at the NIC", counts})
	}
	for n, stream := range s.Streams {
		state := stream.Text
		if stream.Owner.IsValid() {
			state += fmt.Sprintf("; host %v; loans %d", stream.Owner, stream.Loans)
		}
		rows = append(rows, []string{fmt.Sprint("stream ", n), state + s.describeRate(stream) + "; FIFO high water " + fullness(stream.FIFOHigh, stream.FIFOBytes)})
	}
	for n, output := range s.Outputs {
		state := "waits for a host to connect"
		if output.Connected {
			state = "connected"
		}
		rows = append(rows, []string{fmt.Sprint("output ", n), state})
	}
	if s.NIC != nil && s.NIC.Error != "" {
		rows = append(rows, []string{"NIC", s.NIC.Error})
	}
	return text.Table(rows) + "\n" + text.Table(s.sideBySide(cmp.Or(earlier, &Sample{}), all))
}

func (s *Sample) describeRate(stream Stream) (words string) {
	if stream.Pace != 0 {
		words = fmt.Sprint("; paced to ", stream.Pace)
	}
	switch {
	case stream.Rate == 0:
	case stream.Rate < cmp.Or(stream.Pace, units.Mbps(s.values["line_rate"])):
		words += fmt.Sprint("; cut by DCQCN to ", stream.Rate)
	case stream.Pace == 0:
		words += fmt.Sprint("; allowed ", stream.Rate)
	}
	return words
}

// congestion lists the counters of CNPs and ECN marks, which each driver names in its own way.
func (n *NIC) congestion() string {
	if n == nil {
		return ""
	}
	var counts []string
	for _, name := range slices.Sorted(maps.Keys(n.Counters)) {
		if lower := strings.ToLower(name); strings.Contains(lower, "cnp") || strings.Contains(lower, "ecn") {
			counts = append(counts, fmt.Sprint(name, " ", n.Counters[name]))
		}
	}
	return strings.Join(counts, ", ")
}

func fullness(high, size uint64) string {
	return fmt.Sprintf("%d of %d bytes (%d%%)", high, size, 100*high/max(size, 1))
}

func (s *Sample) sideBySide(earlier *Sample, all bool) [][]string {
	column := func(title string, names []string, now, before map[string]uint64) [][]string {
		rows := [][]string{{title, "", ""}}
		for _, name := range names {
			rate := ""
			if old, known := before[name]; known && now[name] > old {
				rate = fmt.Sprintf("+%.4g/s", float64(now[name]-old)/s.Time.Sub(earlier.Time).Seconds())
			}
			if all || now[name] != 0 {
				rows = append(rows, []string{name, fmt.Sprint(now[name]), rate})
			}
		}
		return rows
	}
	var names []string
	for _, r := range s.shape.Counters() {
		names = append(names, r.Name)
	}
	rows := column("BOARD", names, s.Counters, earlier.Counters)
	if s.NIC == nil {
		return rows
	}
	title := fmt.Sprintf("NIC %s (%s)", s.NIC.Interface, cmp.Or(s.NIC.Device, "no RDMA device"))
	for i, row := range column(title, slices.Sorted(maps.Keys(s.NIC.Counters)), s.NIC.Counters, cmp.Or(earlier.NIC, &NIC{}).Counters) {
		if i == len(rows) {
			rows = append(rows, make([]string, len(row)))
		}
		rows[i] = append(rows[i], row...)
	}
	return rows
}
