package state

import (
	"testing"
	"time"
)

func TestTheClockGoesByWhicheverDidNotJump(t *testing.T) {
	const jump = 240 * time.Hour
	start := time.Date(2027, 3, 4, 12, 0, 0, 0, time.UTC)
	for name, c := range map[string]struct{ local, date, doubt time.Duration }{
		"this machine, ahead": {jump, 0, jump},
		"this machine, back":  {-jump, 0, 0},
		"the Date, ahead":     {0, jump, jump},
		"the Date, back":      {0, -jump, 0},
	} {
		clock := Clock{}.Next(start, 0)
		for hours := range time.Duration(3) {
			now := start.Add((hours + 1) * time.Hour)
			clock = clock.Next(now.Add(c.local), c.date-c.local)
			f := Facts{Session: Session{Clock: clock}, Now: clock.Seen}
			if !f.Now.Equal(now) || f.Age(start).Round(time.Second) != now.Sub(start)+c.doubt || f.Age(now) != 0 {
				t.Errorf("%s: it is %s, and the start was %s ago", name, f.Now, f.Age(start))
			}
		}
		if clock = clock.Next(start.Add(5*time.Hour), 0); clock.Offset != 0 || clock.Doubt != 0 {
			t.Errorf("%s: once they agree, got %+v", name, clock)
		}
	}
}
