package verbs

import (
	"context"
	"time"
)

// Clock is a provider's source of time. Code above the provider takes every timer from it, so
// that it behaves the same in a lockstep simulation, where time passes only inside Wait.
// Its methods are safe for concurrent use.
type Clock interface {
	// Now returns the time since an arbitrary start. It never goes back.
	Now() time.Duration
	// Slow returns how long a protocol timeout of nominal length d lasts on this clock.
	// A simulation shortens them; a real clock returns d.
	Slow(d time.Duration) time.Duration
	// NewTimer returns a stopped timer that calls f, which must not call Wait.
	NewTimer(f func()) Timer
	// Wait blocks until it has received from wake, ctx is done or the clock has failed.
	Wait(ctx context.Context, wake <-chan struct{}) error
}

// Timer calls a function once, some time after each Reset. A *time.Timer is one.
type Timer interface {
	// Reset schedules the call d from now, in place of any that is pending.
	Reset(d time.Duration) bool
	// Stop cancels the pending call, and reports whether there was one.
	Stop() bool
}
