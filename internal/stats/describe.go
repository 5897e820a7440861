package stats

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/sluice-rdma/sluice/internal/regs"
	"github.com/sluice-rdma/sluice/internal/text"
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
	}
	for n, stream := range s.Streams {
		state := stream.Text
		if stream.Owner.IsValid() {
			state += fmt.Sprintf("; host %v; loans %d", stream.Owner, stream.Loans)
		}
		rows = append(rows, []string{fmt.Sprint("stream ", n), state + "; FIFO high water " + fullness(stream.FIFOHigh, stream.FIFOBytes)})
	}
	if s.NIC != nil && s.NIC.Error != "" {
		rows = append(rows, []string{"NIC", s.NIC.Error})
	}
	return text.Table(rows) + "\n" + text.Table(s.sideBySide(cmp.Or(earlier, &Sample{}), all))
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
	for _, r := range regs.Counters(len(s.Streams)) {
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
