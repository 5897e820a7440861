package soak

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"time"

	"github.com/sluice-rdma/sluice/driver"
)

// books are a stream's frames by their fate.
type books struct{ in, delivered, lost, dropped uint64 }

func readBooks(stream int, counter func(name string) uint64) books {
	sum := func(names ...string) (total uint64) {
		for _, name := range names {
			total += counter(fmt.Sprintf("stream%d.%s", stream, name))
		}
		return total
	}
	return books{
		in:        sum("frames_in"),
		delivered: sum("frames_delivered", "frames_truncated", "frames_overflowed", "frames_errored"),
		lost:      sum("frames_lost"),
		dropped:   sum("dropped_no_host", "dropped_no_slot", "dropped_overflow"),
	}
}

func (b books) settled() uint64 { return b.delivered + b.lost + b.dropped }

// A monitor reads every counter over the network, again and again.
type monitor struct{ *machine }

// Slow lets a reading, which takes 40 µs, end before the driver repeats it. Otherwise the copies
// crowd out ARP, as they never would at true time.
func (m *monitor) Slow(d time.Duration) time.Duration { return 8 * m.machine.Slow(d) }

func (m *monitor) run() {
	m.progress()
	w := m.world
	board, err := driver.Dial(context.Background(), boardIP, driver.Config{Link: m, Address: netip.PrefixFrom(m.ip, 15), Timeout: time.Second / 2})
	m.must(err)
	defer func() { _ = board.Close() }() // a link needs no closing

	var before map[string]uint64
	for resets := w.resets; !w.calm(); m.sleep(between(m.Rand, 0, slowSecond)) {
		if resets != w.resets {
			before, resets = nil, w.resets
		}
		began, garbled := m.Now(), w.garbled
		now, err := board.Counters(context.Background())
		if errors.Is(err, driver.ErrNoAnswer) {
			m.excuse(began, err)
			continue
		}
		m.must(err)
		m.progress()
		m.count("readings of the counters")
		// Nothing but the FCS protects the control protocol's replies.
		if resets != w.resets || garbled != w.garbled || garbled%2 == 1 {
			before = nil
			continue
		}
		if before != nil {
			m.compare(before, now)
		}
		before = now
	}
}

// compare takes two readings, because the counters of one are not of the same instant.
func (m *monitor) compare(before, now map[string]uint64) {
	for name, value := range now {
		m.check(value >= before[name] && value-before[name] < 1<<31, "%s went from %d to %d", name, before[name], value)
	}
	for i, v := range m.world.viewers {
		was := readBooks(i, func(name string) uint64 { return before[name] })
		is := readBooks(i, func(name string) uint64 { return now[name] })
		// A frame in flight has a slot, unless its connection has ended or its ACK is on the way.
		m.check(was.settled() <= is.in && was.in <= is.settled()+2*maxSlots, "the books of stream %d went from %+v to %+v", i, was, is)
		m.check(v.ledger.resets != m.world.resets || is.delivered <= uint64(v.ledger.records),
			"stream %d counts %d frames as delivered, and its hosts got %d", i, is.delivered, v.ledger.records)
		m.check(now[fmt.Sprintf("stream%d.protocol_errors", i)] == 0, "stream %d dropped a host for breaking the protocol", i)
	}
}
