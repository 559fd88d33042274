package source

import (
	"testing"
	"time"
)

func TestReadingTheContentOfAKnownChangeIsNoSecondChange(t *testing.T) {
	table, start := Table{Name: "DW.SALES"}, time.Date(2026, 3, 2, 6, 0, 0, 0, time.UTC)
	for minute, look := range []struct {
		content bool
		found   Fingerprint
		changed int // the minute, or 0
	}{
		{true, Fingerprint{Rows: 5, Names: 1, Content: 1}, 0},
		{false, Fingerprint{Rows: 6, Names: 2}, 1},
		{true, Fingerprint{Rows: 6, Names: 2, Content: 2}, 1},
		{true, Fingerprint{Rows: 6, Names: 2, Content: 3}, 3},
	} {
		at := start.Add(time.Duration(minute) * time.Minute)
		table = table.See(Reading{Scan: Scan{Content: look.content}, At: at, Found: map[Day]Found{First: {look.found, 1}}}, nil)
		if got := max(table.Sum(Always).Changed.Sub(start), 0); got != time.Duration(look.changed)*time.Minute {
			t.Errorf("after minute %d, the last change is at %s", minute, got)
		}
	}
}
