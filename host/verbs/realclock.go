package verbs

import (
	"context"
	"time"
)

// RealClock is the Clock of the real world. Its zero value is ready to use.
type RealClock struct{}

var processStart = time.Now()

// Now returns the monotonic time since the program started.
func (RealClock) Now() time.Duration { return time.Since(processStart) }

// Slow returns d.
func (RealClock) Slow(d time.Duration) time.Duration { return d }

// NewTimer returns a stopped timer that calls f in a goroutine of its own.
func (RealClock) NewTimer(f func()) Timer {
	t := time.AfterFunc(time.Hour, f)
	t.Stop()
	return t
}

// Wait blocks until it has received from wake or ctx is done.
func (RealClock) Wait(ctx context.Context, wake <-chan struct{}) error {
	select {
	case <-wake:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
