// Package source is what the agent knows of source tables: how they are partitioned, the SQL that takes their
// fingerprints, and what those say about the rows that a segment holds. It does no I/O.
package source

import (
	"cmp"
	"slices"
	"time"
)

// Day is a date, counted from 1970-01-01.
type Day int32

// Segments can hold the days from First up to, but not including, Last, which is 9999-12-31.
const (
	First Day = 0
	Last  Day = 2932896
)

const (
	secondsPerDay = 24 * 60 * 60
	lastYear      = 9999
)

// DayOf returns t's date in t's own zone. Any date of the year 9999 is [Last], because Kylin may round it down to a month.
func DayOf(t time.Time) Day {
	year, month, day := t.Date()
	if year >= lastYear {
		return Last
	}
	return max(Day(time.Date(year, month, day, 0, 0, 0, 0, time.UTC).Unix()/secondsPerDay), First)
}

func (d Day) date() time.Time { return time.Unix(int64(d)*secondsPerDay, 0).UTC() }

// Start returns the first moment of the day in a zone.
func (d Day) Start(zone *time.Location) time.Time {
	year, month, day := d.date().Date()
	start := time.Date(year, month, day, 0, 0, 0, 0, zone)
	if start.Day() != day { // daylight saving has skipped midnight
		return start.Add(time.Hour)
	}
	return start
}

func (d Day) String() string { return d.date().Format(time.DateOnly) }

// Month, Quarter and Year are the lengths, in months, that [Day.Period] takes.
const (
	Month   = 1
	Quarter = 3
	Year    = 12
)

// Period returns the month, quarter or year that has the day.
func (d Day) Period(months time.Month) Span {
	year, month, _ := d.date().Date()
	start := time.Date(year, month-(month-1)%months, 1, 0, 0, 0, 0, time.UTC)
	return Span{DayOf(start), DayOf(start.AddDate(0, int(months), 0))}
}

// Span is the days from From up to, but not including, To.
type Span struct {
	From Day `json:"from"`
	To   Day `json:"to"`
}

// Always is the span of a full load.
var Always = Span{First, Last}

// Has reports whether the day is in the span.
func (s Span) Has(d Day) bool { return s.From <= d && d < s.To }

// Contains reports whether all of other is in the span.
func (s Span) Contains(other Span) bool { return s.From <= other.From && other.To <= s.To }

// Overlaps reports whether the spans have a day in common.
func (s Span) Overlaps(other Span) bool { return s.From < other.To && other.From < s.To }

func (s Span) String() string {
	switch {
	case s == Always:
		return "all dates"
	case s.To == s.From+1:
		return s.From.String()
	case s.From == First:
		return "before " + s.To.String()
	case s.To == Last:
		return "from " + s.From.String()
	}
	return s.From.String() + " to " + (s.To - 1).String()
}

// Spans is a set of days. [Union] makes one that is in order, and in which no two spans touch.
type Spans []Span

// Union returns the days of all these spans.
func Union(spans ...Span) (all Spans) {
	for _, s := range slices.SortedFunc(slices.Values(spans), func(a, b Span) int { return cmp.Compare(a.From, b.From) }) {
		if last := len(all) - 1; last >= 0 && s.From <= all[last].To {
			all[last].To = max(all[last].To, s.To)
		} else if s.From < s.To {
			all = append(all, s)
		}
	}
	return all
}

// Contains reports whether one of the spans contains all of s.
func (all Spans) Contains(s Span) bool {
	return slices.ContainsFunc(all, func(one Span) bool { return one.Contains(s) })
}

// Overlaps reports whether any day of s is in the set.
func (all Spans) Overlaps(s Span) bool { return slices.ContainsFunc(all, s.Overlaps) }

// CutAt returns the same days, with a new span from each of the starts.
func (all Spans) CutAt(starts []Day) (pieces Spans) {
	starts = slices.Sorted(slices.Values(starts))
	for _, s := range all {
		for _, d := range starts {
			if s.From < d && d < s.To {
				pieces, s.From = append(pieces, Span{s.From, d}), d
			}
		}
		pieces = append(pieces, s)
	}
	return pieces
}

// Missing returns the days of s that are not in the set, which must be in order.
func (all Spans) Missing(s Span) (missing Spans) {
	for _, one := range all {
		if !one.Overlaps(s) {
			continue
		}
		if s.From < one.From {
			missing = append(missing, Span{s.From, one.From})
		}
		s.From = one.To
	}
	if s.From < s.To {
		missing = append(missing, s)
	}
	return missing
}
