package schedule

import (
	"slices"
	"strings"
	"testing"
	"time"
)

const layout = "2006-01-02 15:04:05 -0700"

func parse(t *testing.T, spec, zone string) *Schedule {
	t.Helper()
	loc, err := time.LoadLocation(zone)
	if err != nil {
		t.Fatal(err)
	}
	s, err := Parse(spec, loc)
	if err != nil {
		t.Fatalf("%q: %v", spec, err)
	}
	return s
}

func TestNext(t *testing.T) {
	for name, c := range map[string]struct {
		spec, zone string
		times      []string // a start, then the runs after it
	}{
		"skipped time": {"30 2 * * *", "America/New_York", []string{
			"2026-03-07 02:30:00 -0500", "2026-03-08 03:00:00 -0400", "2026-03-09 02:30:00 -0400"}},
		"two skipped times run once": {"15,45 2 * * *", "Europe/Berlin", []string{
			"2026-03-29 00:00:00 +0100", "2026-03-29 03:00:00 +0200", "2026-03-30 02:15:00 +0200"}},
		"repeated time": {"30 1 * * *", "America/New_York", []string{
			"2026-10-31 01:30:00 -0400", "2026-11-01 01:30:00 -0400", "2026-11-02 01:30:00 -0500"}},
		"asked within the repeated hour": {"30 1 * * *", "America/New_York", []string{
			"2026-11-01 01:10:00 -0500", "2026-11-02 01:30:00 -0500"}},
		"hourly keeps its rhythm": {"0 * * * *", "America/New_York", []string{
			"2026-11-01 00:30:00 -0400", "2026-11-01 01:00:00 -0400", "2026-11-01 01:00:00 -0500", "2026-11-01 02:00:00 -0500"}},
		"skipped midnight": {"@Daily", "America/Havana", []string{
			"2026-03-07 12:00:00 -0500", "2026-03-08 01:00:00 -0400", "2026-03-09 00:00:00 -0400"}},
		"leap day": {"0 0 29 2 *", "UTC", []string{"2026-01-01 00:00:00 +0000", "2028-02-29 00:00:00 +0000"}},
		"interval": {" @every  2s", "UTC", []string{"2026-01-01 00:00:01 +0000", "2026-01-01 00:00:03 +0000"}},
	} {
		s := parse(t, c.spec, c.zone)
		at, err := time.Parse(layout, c.times[0])
		if err != nil {
			t.Fatal(err)
		}
		for _, want := range c.times[1:] {
			if at = s.Next(at.UTC()); at.Format(layout) != want {
				t.Errorf("%s: got %s, want %s", name, at.Format(layout), want)
			}
		}
	}
}

func TestATimeOfDayRunsOnEveryDayOnce(t *testing.T) {
	for _, zone := range []string{"America/New_York", "Europe/Dublin", "America/Santiago", "Australia/Lord_Howe", "Africa/Casablanca", "Pacific/Chatham"} {
		for _, spec := range []string{"0 0 * * *", "45 1 * * *", "15 2 * * *", "0 3 * * *", "30 23 * * *"} {
			s := parse(t, spec, zone)
			for _, year := range []int{2027, 2040} { // 2040 is a leap year past the end of the zone tables
				at := time.Date(year, 1, 1, 0, 0, 0, 0, s.location).Add(-time.Second)
				for n := range 370 {
					at = s.Next(at)
					if want := time.Date(year, 1, 1+n, 0, 0, 0, 0, time.UTC); at.YearDay() != want.YearDay() {
						t.Fatalf("%q in %s: got %v, want a run on %s", spec, zone, at, want.Format(time.DateOnly))
					}
				}
			}
		}
	}
}

func TestSunday(t *testing.T) {
	for field, want := range map[string][]time.Weekday{
		"7": {0}, "1,7": {0, 1}, "5-7": {0, 5, 6}, "FRI-SUN": {0, 5, 6}, "7-7": {0}, "sun-sun": {0},
		"1-7/2": {0, 1, 3, 5}, "2-7/2": {2, 4, 6}, "0-7": {0, 1, 2, 3, 4, 5, 6},
	} {
		s, saturday := parse(t, "0 0 * * "+field, "UTC"), time.Date(2026, 1, 3, 12, 0, 0, 0, time.UTC)
		var got []time.Weekday
		for at := s.Next(saturday); at.Sub(saturday) < 7*day; at = s.Next(at) {
			got = append(got, at.Weekday())
		}
		if !slices.Equal(got, want) || s.String() != "0 0 * * "+field {
			t.Errorf("%v runs on %v, want %v", s, got, want)
		}
	}
}

func TestLongestGap(t *testing.T) {
	for spec, want := range map[string]time.Duration{
		"@every 90m":   90 * time.Minute,
		"* * * * *":    time.Minute,
		"*/60 * * * *": time.Hour,
		"0 * * * *":    time.Hour,
		"0 * * * 1-5":  50 * time.Hour,
		"0 6 * * *":    25 * time.Hour,
		"0 6 * * 1-5":  73 * time.Hour,
		"0 6 * 1-11 *": 32 * day,
		"0 0 29 2 *":   1461 * day,
	} {
		if got := parse(t, spec, "Europe/Berlin").LongestGap(time.Date(2026, 1, 5, 0, 0, 0, 0, time.UTC)); got != want {
			t.Errorf("%q: got %v, want %v", spec, got, want)
		}
	}
}

var refused = map[string]string{
	"": "such as", "0 6 * *": "such as", "0 0 6 * * *": "such as", "60 6 * * *": "above maximum", "0 6 * * 8": "above maximum",
	"*/90 * * * *": "minute field can be at most 60", "0 1,2-9/25 * * *": "hour field", "0 0 */32 * *": "day field",
	"0 0 1 */13 *": "month field", "0 0 * * 1-7/8": "weekday field", "*/0 * * * *": "positive", "0 0 0 * *": "below minimum",
	"0 0 30 2 *": "never", "0 , * * *": "never", "TZ=UTC": "timezone", "CRON_TZ=UTC 0 6 * * *": "timezone",
	"@every": "whole seconds", "@every 0s": "whole seconds", "@every -1h": "whole seconds", "@every 1500ms": "whole seconds",
}

func TestParseNamesTheFault(t *testing.T) {
	for spec, want := range refused {
		if _, err := Parse(spec, time.UTC); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q in it", spec, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for spec := range refused {
		f.Add(spec)
	}
	f.Add("*/5 1-3 1,15 jan-jun 5-7/2")
	loc, err := time.LoadLocation("America/Santiago")
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, spec string) {
		now := time.Date(2026, 9, 5, 0, 0, 0, 0, time.UTC)
		if s, err := Parse(spec, loc); err == nil && !s.Next(now).After(now) {
			t.Errorf("%q is accepted, and has no next run", spec)
		}
	})
}
