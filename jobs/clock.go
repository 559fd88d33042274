package jobs

import (
	"context"
	"time"
)

// Clock tells the time and waits. A simulation passes one that jumps ahead.
type Clock interface {
	Now() time.Time
	// Sleep returns the context's cause if it ends first.
	Sleep(ctx context.Context, d time.Duration) error
}

// WallClock is the real [Clock].
type WallClock struct{}

// Now implements [Clock].
func (WallClock) Now() time.Time { return time.Now() }

// Sleep implements [Clock].
func (WallClock) Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}
