package cosim

// switchPort is the switch's end of a link. The switch's mutex guards it.
type switchPort struct {
	sw       *Switch
	out      *transmitter
	held     [priorities]int // bytes that came in here and have yet to leave the switch
	pausing  uint16
	counters SwitchCounters
}

func (p *switchPort) receive(frame []byte, bad bool) {
	if bad || len(frame) < ethernetBytes {
		p.counters.Corrupt++
		return
	}
	destination, source := [macBytes]byte(frame), [macBytes]byte(frame[macBytes:])
	if !isGroup(source[:]) {
		p.sw.learned[source] = p
	}
	if to, known := p.sw.learned[destination]; known {
		to.forward(frame, p)
		return
	}
	for _, to := range p.sw.ports {
		to.forward(frame, p)
	}
}

func (p *switchPort) forward(frame []byte, from *switchPort) {
	if p == from {
		return
	}
	priority := priorityOf(frame)
	ahead := p.out.queues[priority].bytes
	if ahead+len(frame) > p.sw.config.QueueBytes {
		p.counters.Dropped++
		return
	}
	queued := p.out.add(frame, priority, from)
	if p.sw.dice.chance(p.sw.config.Marking.chance(ahead)) && markCongested(queued) {
		p.counters.Marked++
	}
	p.counters.Forwarded++
	p.counters.QueuePeak = max(p.counters.QueuePeak, ahead+len(frame))
	from.charge(priority, len(frame))
}

// charge counts bytes against the port that they came in at, and pauses or resumes its sender.
func (p *switchPort) charge(priority, bytes int) {
	p.held[priority] += bytes
	limit, bit := p.sw.config.PauseBytes, uint16(1)<<priority
	switch held, pausing := p.held[priority], p.pausing&bit != 0; {
	case !pausing && limit > 0 && held > limit:
		p.counters.Pauses++
	case pausing && held <= limit/2:
	default:
		return
	}
	p.pausing ^= bit
	p.out.link.sendPause(p.out.direction, p.sw.group.Loop.Now(), p.pausing)
}
