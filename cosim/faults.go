package cosim

import (
	"math/rand/v2"
	"time"
)

// Faults are the chances, from 0 to 1, of what happens to each frame in one direction.
type Faults struct {
	Loss, Duplicate, Reorder float64
	// ReorderDelay is the longest that a reordered frame is held back. The default is 2 µs.
	ReorderDelay time.Duration

	// Burst loses the frame and those that follow it: from 1 to BurstLength in all, by default 16.
	Burst       float64
	BurstLength int

	// Corrupt flips a bit, and the FCS shows it: a board's MAC flags the frame, and a host or a
	// switch discards it. CorruptSilently flips a bit and leaves the FCS good.
	Corrupt, CorruptSilently float64

	// Flap loses the frame, and takes the link down in both directions for up to FlapTime, by
	// default 10 µs.
	Flap     float64
	FlapTime time.Duration
}

// dice decide what happens to the frames of one direction.
type dice struct {
	Faults
	random    *rand.Rand
	burstLeft int
}

func (d *dice) set(f Faults) {
	if f.ReorderDelay <= 0 {
		f.ReorderDelay = 2 * time.Microsecond
	}
	if f.BurstLength <= 0 {
		f.BurstLength = 16
	}
	if f.FlapTime <= 0 {
		f.FlapTime = 10 * time.Microsecond
	}
	d.Faults, d.burstLeft = f, 0
}

func (d *dice) chance(p float64) bool { return p > 0 && d.random.Float64() < p }

// maybe returns a time up to longest with chance p, and otherwise 0.
func (d *dice) maybe(p float64, longest time.Duration) time.Duration {
	if !d.chance(p) {
		return 0
	}
	return 1 + time.Duration(d.random.Int64N(int64(longest)))
}

func (d *dice) lose() bool {
	if d.burstLeft == 0 && d.chance(d.Burst) {
		d.burstLeft = 1 + d.random.IntN(d.BurstLength)
	}
	if d.burstLeft > 0 {
		d.burstLeft--
		return true
	}
	return d.chance(d.Loss)
}

// corrupt may flip a bit of frame, and reports whether its FCS is then bad.
func (d *dice) corrupt(frame []byte) (bad bool) {
	bad = d.chance(d.Corrupt)
	if (bad || d.chance(d.CorruptSilently)) && len(frame) > 0 {
		bit := d.random.IntN(8 * len(frame))
		frame[bit/8] ^= 1 << (bit % 8)
	}
	return bad
}
