package kylintest

import (
	"sort"
	"strings"
	"time"
)

const isoDay = "yyyy-MM-dd"

// calendar is a partition format. It works on wall times: what a clock shows, with no zone, held as UTC.
type calendar struct {
	layout  string
	monthly bool
}

var calendars = map[string]*calendar{
	isoDay: {"2006-01-02", false}, "yyyyMMdd": {"20060102", false}, "yyyy/MM/dd": {"2006/01/02", false},
	"yyyy-MM": {"2006-01", true}, "yyyyMM": {"200601", true},
}

func calendarOf(format string) *calendar {
	if calendars[format] == nil {
		refuse("KE-010043211", "The partition format %q is not valid.", format)
	}
	return calendars[format]
}

func (c Column) integer() bool { return strings.Contains(strings.ToLower(c.Type), "int") }

func (c Column) date() bool { return strings.EqualFold(c.Type, "date") }

func defaultFormat(c Column) string {
	if c.integer() {
		return "yyyyMMdd"
	}
	return isoDay
}

func wallOf(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

func (c *calendar) floor(wall time.Time) time.Time {
	year, month, d := wall.Date()
	if c.monthly {
		d = 1
	}
	return time.Date(year, month, d, 0, 0, 0, 0, time.UTC)
}

func (c *calendar) next(start time.Time) time.Time {
	if c.monthly {
		return start.AddDate(0, 1, 0)
	}
	return start.Add(day)
}

// days is how much a partition counts for in costs.
func (c *calendar) days() int {
	if c != nil && c.monthly {
		return 30
	}
	return 1
}

func (c *calendar) parse(value string) (time.Time, bool) {
	wall, err := time.Parse(c.layout, value)
	return wall, err == nil
}

func (c *calendar) print(wall int64) string { return time.UnixMilli(wall).UTC().Format(c.layout) }

// place finds where a text sorts among the values. One that is no value comes just before the next that is.
func (c *calendar) place(text string) int64 {
	if wall, ok := c.parse(text); ok {
		return wall.UnixMilli()
	}
	const firstDay, days = -719_162, 3_652_059 // the years 1 to 9999
	wall := func(n int) int64 { return int64(firstDay+n) * day.Milliseconds() }
	return wall(sort.Search(days, func(n int) bool { return c.print(wall(n)) >= text })) - 1
}

// round takes an instant back to the start of its day or month in a zone. Kylin stores a negative result as 0.
func (c *calendar) round(instant int64, zone *time.Location) int64 {
	return max(startOfDay(c.floor(wallOf(time.UnixMilli(instant).In(zone))), zone).UnixMilli(), 0)
}

// startOfDay moves forward from a midnight that daylight saving skips, as Java does. Go moves back.
func startOfDay(wall time.Time, zone *time.Location) time.Time {
	year, month, d := wall.Date()
	start := time.Date(year, month, d, 0, 0, 0, 0, zone)
	if start.Day() != d {
		return start.Add(time.Hour)
	}
	return start
}

// wall is a range of instants as the filter of a build spells it.
func (c *calendar) wall(s span, zone *time.Location) span {
	spell := func(instant int64) int64 { return c.floor(wallOf(time.UnixMilli(instant).In(zone))).UnixMilli() }
	return span{spell(s.from), spell(s.to)}
}

// today is the wall time at which the server's day began.
func (k *Kylin) today() time.Time { return calendars[isoDay].floor(wallOf(k.now.In(k.zone))) }
