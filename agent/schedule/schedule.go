// Package schedule turns a cron expression into run times. A time of day fires
// once a day, also on the days when daylight saving skips or repeats it.
package schedule

import (
	"time"
	_ "time/tzdata" // A minimal host has no zone files.

	"github.com/robfig/cron/v3"
)

const (
	day      = 24 * time.Hour
	allHours = 1<<24 - 1
)

// Schedule is a cron expression in a time zone.
type Schedule struct {
	text     string
	location *time.Location
	interval time.Duration      // of "@every"
	fields   *cron.SpecSchedule // nil for "@every"; works in the zone of the time that it is given
}

// String returns the expression as it was written.
func (s *Schedule) String() string { return s.text }

// Next returns the first run after the given time. A time of day that the
// clocks skip runs when they jump, and one that they repeat runs the first time.
func (s *Schedule) Next(after time.Time) time.Time {
	after = after.In(s.location)
	if s.fields == nil {
		return cron.Every(s.interval).Next(after)
	}
	if s.hourly() {
		return s.fields.Next(after)
	}
	for wall := s.fields.Next(wallClock(after)); !wall.IsZero(); wall = s.fields.Next(wall) {
		if next := firstReached(wall, s.location); next.After(after) {
			return next
		}
	}
	return time.Time{}
}

// LongestGap returns the longest wait for a run during the year that starts at from.
func (s *Schedule) LongestGap(from time.Time) time.Duration {
	if s.fields == nil {
		return s.interval
	}
	var longest time.Duration
	end := from.Add(366 * day)
	for runs, last := 0, from; runs < 2 || last.Before(end); runs++ {
		next := s.Next(last)
		if next.IsZero() {
			break
		}
		longest, last = max(longest, next.Sub(last)), next
	}
	return longest
}

// hourly tells a rhythm, which keeps going through a repeated hour, from a time of day.
func (s *Schedule) hourly() bool { return s.fields.Hour&allHours == allHours }

// wallClock returns what t's clock shows as a time in UTC, where no hour is skipped or repeated.
func wallClock(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// firstReached returns the first instant at which the clocks in loc show wall or later.
func firstReached(wall time.Time, loc *time.Location) time.Time {
	for t := wall.Add(-day).In(loc); ; {
		reached := t.Add(max(0, wall.Sub(wallClock(t))))
		// The end is not ahead if the zone lasts for ever, or on the last day of a leap year.
		_, end := t.ZoneBounds()
		if !end.After(t) || reached.Before(end) {
			return reached
		}
		t = end
	}
}
