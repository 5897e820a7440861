package lockstep

import (
	"context"
	"errors"
	"math"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const us = time.Microsecond

func idle(until, _ time.Duration) (time.Duration, error) { return until, nil }

func TestTimersRunInOrderAtTheirTimes(t *testing.T) {
	l := New(idle, 0)
	var ran []string
	timer := func(name string, d time.Duration) *Timer {
		timer := l.NewTimer(func() { ran = append(ran, name+" "+l.Now().String()) })
		assert.False(t, timer.Reset(d))
		return timer
	}
	timer("late", 30*us)
	timer("first", 10*us)
	timer("second", 10*us)
	timer("never", math.MaxInt64)
	assert.True(t, timer("moved", us).Reset(20*us))
	stopped := timer("stopped", us)
	assert.True(t, stopped.Stop())
	assert.False(t, stopped.Stop())

	require.NoError(t, l.Run(30*us))
	assert.Equal(t, []string{"first 10µs", "second 10µs", "moved 20µs", "late 30µs"}, ran)
	assert.Equal(t, 30*us, l.Now())
}

func TestMessagesArriveOnTimeAtAnyDelay(t *testing.T) {
	for _, delay := range []time.Duration{0, 1, 2500, 100 * us} {
		const period, count = 700, 100
		var l *Loop
		var next time.Duration = period
		arrived := 0
		l = New(func(until, lookahead time.Duration) (time.Duration, error) {
			for ; next <= until && next <= count*period; next += period {
				until = min(until, next+lookahead)
				due := next + delay
				l.NewTimer(func() {
					assert.Equal(t, due, l.Now())
					arrived++
				}).ResetAt(due)
			}
			return until, nil
		}, 0)
		l.SetDelay(delay)
		require.NoError(t, l.RunUntil(func() bool { return arrived == count }, time.Millisecond))
		assert.Equal(t, count*period+delay, l.Now())
	}
}

func TestLimits(t *testing.T) {
	l := New(idle, time.Millisecond)
	require.ErrorIs(t, l.RunUntil(func() bool { return false }, 20*us), ErrTimeout)
	assert.Equal(t, 20*us, l.Now())
	require.NoError(t, l.Err(), "a wait that times out leaves the loop alive")

	require.ErrorIs(t, l.Wait(t.Context(), nil), ErrTimeout)
	assert.Equal(t, time.Millisecond, l.Now())
}

func TestFailureIsReportedOnce(t *testing.T) {
	broken := errors.New("broken")
	l := New(func(_, _ time.Duration) (time.Duration, error) { return 0, broken }, 0)
	var heard []error
	l.OnFail(func(err error) { heard = append(heard, err) })
	require.ErrorIs(t, l.Run(us), broken)
	l.Stop(errors.New("stopped"))
	require.ErrorIs(t, l.Wait(t.Context(), nil), broken)
	assert.Equal(t, []error{broken}, heard)
}

func TestWaitEndsFromOtherGoroutines(t *testing.T) {
	l := New(idle, 0)
	stopped := errors.New("stopped")
	ctx, cancel := context.WithCancel(t.Context())
	wake := make(chan struct{})
	var woken, all sync.WaitGroup
	for range 4 {
		woken.Go(func() { assert.NoError(t, l.Wait(t.Context(), wake)) })
	}
	woken.Go(func() { assert.ErrorIs(t, l.Wait(ctx, nil), context.Canceled) })
	all.Go(func() { assert.ErrorIs(t, l.Wait(t.Context(), nil), stopped) })
	for range 4 {
		wake <- struct{}{}
	}
	cancel()
	woken.Wait()
	l.Stop(stopped)
	all.Wait()
}

func TestWaitAllocatesNothing(t *testing.T) {
	l := New(idle, 0)
	wake := make(chan struct{}, 1)
	timer := l.NewTimer(func() { wake <- struct{}{} })
	ctx := t.Context()
	assert.Zero(t, testing.AllocsPerRun(100, func() {
		timer.Reset(20 * us)
		if err := l.Wait(ctx, wake); err != nil {
			t.Fatal(err)
		}
	}))
}
