package config

import (
	"testing"
	"time"
)

func TestPatterns(t *testing.T) {
	p := Patterns{"Orders", "fin_*", "v?", "q[1-4]", `CORP\ann`}
	for name, want := range map[string][2]bool{
		"ORDERS": {true, true}, `corp\Ann`: {true, true},
		"FIN_2026": {true, false}, "fin_a/b": {true, false}, "fin_*": {true, false}, "V2": {true, false}, "Q4": {true, false},
		"ORDERS_2": {}, "Q5": {}, "": {},
	} {
		if got := [2]bool{p.Match(name), p.Names(name)}; got != want {
			t.Errorf("%q: Match and Names are %v, want %v", name, got, want)
		}
	}
}

func TestATableWithNoDatabaseMatchesInAll(t *testing.T) {
	p := load(t, minimal+"[pushdown]\nexclude_tables = audit, DW.LOG\n").Pushdown.ExcludeTables
	equal(t, []bool{p.Match("HR.AUDIT"), p.Match("DW.LOG"), p.Match("HR.LOG"), p.Match("HR.OLD_AUDIT")}, []bool{true, true, false, false})
}

func TestWindowWait(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	equal(t, err, nil)
	for _, c := range []struct{ window, now, wait string }{
		{"22:00-06:00", "2026-01-10 21:59:30", "30s"},
		{"22:00-06:00", "2026-01-10 22:00:00", "0s"},
		{"22:00-06:00", "2026-01-10 05:59:59", "0s"},
		{"22:00-06:00", "2026-01-10 06:00:00", "16h0m0s"},
		{"9:00 - 17:30", "2026-01-10 17:30:00", "15h30m0s"},
		{"18:00-24:00", "2026-01-10 23:59:00", "0s"},
		{"18:00-00:00", "2026-01-10 00:00:00", "18h0m0s"},
		{"00:00-24:00", "2026-01-10 12:00:00", "0s"},
		{"04:00-05:00", "2026-03-29 01:00:00", "2h0m0s"}, // 02:00 to 03:00 is skipped
		{"02:30-05:00", "2026-03-29 01:00:00", "1h0m0s"},
		{"04:00-05:00", "2026-10-25 01:00:00", "4h0m0s"}, // and here repeated
	} {
		w, err := parseWindow(c.window, berlin)
		equal(t, err, nil)
		now, err := time.ParseInLocation(time.DateTime, c.now, berlin)
		equal(t, err, nil)
		if got := w.Wait(now.UTC()).String(); got != c.wait {
			t.Errorf("%v at %s: wait %s, want %s", w, c.now, got, c.wait)
		}
	}
}
