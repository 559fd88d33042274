package state

import (
	"testing"
	"time"
)

func TestAStampOfASlowClockIsNotTakenForOld(t *testing.T) {
	const slow = 1000 * time.Hour
	now := time.Date(2027, 1, 4, 6, 0, 0, 0, time.UTC)
	clock := Clock{}.Next(now.Add(-slow), slow)
	stamp := clock.Seen
	clock = clock.Next(now.Add(time.Hour), 0).Next(now.Add(2*time.Hour), 0)
	if got := clock.Latest(stamp); !got.Equal(now) {
		t.Errorf("what happened at %s is dated %s", now, got)
	}
	if got := clock.Latest(clock.Seen); !got.Equal(clock.Seen) {
		t.Errorf("a stamp of the right clock, %s, is dated %s", clock.Seen, got)
	}
}
