package stats

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"
)

const httpTimeout = 30 * time.Second

// Serve answers Prometheus at /metrics until ctx is done. Each scrape reads the board afresh, and
// warn hears of each that fails.
func (s Source) Serve(ctx context.Context, listener net.Listener, warn func(error)) error {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /metrics", func(w http.ResponseWriter, r *http.Request) {
		sample, err := s.Sample(r.Context(), nil)
		if err != nil && r.Context().Err() == nil {
			warn(err)
		}
		w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
		_, _ = io.WriteString(w, metricsOf(fmt.Sprintf("%#x", s.Board.Info().Serial), sample)) // the scraper has gone
	})
	server := &http.Server{Handler: mux, ReadTimeout: httpTimeout, WriteTimeout: httpTimeout}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); ctx.Err() == nil {
		return err
	}
	return nil
}

// exposition is Prometheus's text format, which wants each family's lines together.
type exposition struct {
	serial   string
	families map[string]string
}

var (
	labelEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	helpEscapes  = strings.NewReplacer(`\`, `\\`, "\n", `\n`)
)

// add takes labels as names and values in turn. A name that ends in _total is a counter's.
func (e exposition) add(name, help string, value any, labels ...string) {
	name, kind := "sluice_"+name, "gauge"
	if strings.HasSuffix(name, "_total") {
		kind = "counter"
	}
	if e.families[name] == "" {
		e.families[name] = fmt.Sprintf("# HELP %s %s\n# TYPE %[1]s %[3]s\n", name, helpEscapes.Replace(help), kind)
	}
	pairs := `serial="` + e.serial + `"`
	for pair := range slices.Chunk(labels, 2) {
		pairs += fmt.Sprintf(`,%s="%s"`, pair[0], labelEscapes.Replace(strings.ToValidUTF8(pair[1], "?")))
	}
	if on, ok := value.(bool); ok {
		value = map[bool]int{true: 1}[on]
	}
	e.families[name] += fmt.Sprintf("%s{%s} %v\n", name, pairs, value)
}

// metricsOf takes nil for a board that did not answer.
func metricsOf(serial string, s *Sample) (page string) {
	e := exposition{serial, map[string]string{}}
	if e.add("up", "The board answered", s != nil); s != nil {
		e.addBoard(s)
	}
	if s != nil && s.NIC != nil {
		for _, name := range slices.Sorted(maps.Keys(s.NIC.Counters)) {
			e.add("nic_counter_total", "A counter of the host's port, by the kernel's name", s.NIC.Counters[name],
				"interface", s.NIC.Interface, "device", s.NIC.Device, "counter", name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(e.families)) {
		page += e.families[name]
	}
	return page
}

func (e exposition) addBoard(s *Sample) {
	e.add("info", "The board's address", 1, "address", s.Address.String())
	e.add("uptime_seconds", "Time since the core's reset", s.Uptime.Seconds())
	e.add("link_up", "The MAC reports a link", s.LinkUp)
	e.add("paused", "The MAC asks the core to pause its data", s.Paused)
	e.add("paused_seconds_total", "Time for which it did. Its rate is the share of time paused", s.PausedTime.Seconds())
	e.add("buffer_bytes", "Size of the send buffer", s.BufferBytes)
	e.add("buffer_high_bytes", "High-water mark of the send buffer", s.BufferHigh)
	e.add("rx_buffer_high_bytes", "High-water mark of the receive buffer", s.RxBufferHigh)
	var status uint64
	if s.FirstError != nil {
		status = s.FirstError.Status
	}
	e.add("first_error_status", "Completion status of the first transport error, or 0", status)

	for _, r := range s.shape.Counters() {
		if port, name, ok := strings.Cut(r.Name, "."); ok {
			block := strings.TrimRight(port, "0123456789")
			e.add(block+"_"+name+"_total", r.Description, s.Counters[r.Name], block, port[len(block):])
		} else {
			e.add(r.Name+"_total", r.Description, s.Counters[r.Name])
		}
	}
	for i, output := range s.Outputs {
		e.add("output_connected", "A host owns the output", output.Connected, "output", fmt.Sprint(i))
	}
	for i, stream := range s.Streams {
		n := fmt.Sprint(i)
		e.add("stream_connected", "A host owns the stream", stream.Owner.IsValid(), "stream", n)
		e.add("stream_loans", "Unused loans held", stream.Loans, "stream", n)
		e.add("stream_fifo_bytes", "Size of the sensor's FIFO", stream.FIFOBytes, "stream", n)
		e.add("stream_fifo_high_bytes", "High-water mark of the sensor's FIFO", stream.FIFOHigh, "stream", n)
		if stream.Rate != 0 {
			e.add("stream_pace_bits_per_second", "The most that the stream takes of the wire, or 0 for no limit", 1e6*uint64(stream.Pace), "stream", n)
			e.add("stream_rate_bits_per_second", "The rate that its pace and DCQCN allow", 1e6*uint64(stream.Rate), "stream", n)
		}
		for _, stall := range stalls {
			e.add("stream_stall", "1 for what the stream waits for", stall == stream.Stall, "stream", n, "reason", stall.Name)
		}
	}
}
