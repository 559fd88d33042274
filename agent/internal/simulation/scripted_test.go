package simulation

import (
	"testing"
	"time"
)

// These histories are too rare to leave to the dice.

func TestSwitchOffWhileTheAgentHangs(t *testing.T) {
	const second = "AUTOPILOT_RETURNS_1"
	w := playWorld(t, func(w *world) {
		w.quietScene(20*time.Hour, 5*week, clicks, returns)
		w.nextRun()
		w.odds.nextWriteHangs = true
		w.after(30*time.Second, func() { w.must(w.project.SetOnline("alice", second, false)) })
		w.standDown()
		w.nextRun()
	})
	if w.violation != "" || w.tally["fault: request hangs"] != 1 {
		t.Errorf("%s\n%s", w.violation, w.account(traceShown))
	}
}

func TestStalledUsageDropsNothing(t *testing.T) {
	w := playWorld(t, func(w *world) {
		w.quietScene(4*week, week, returns)
		w.after(4*day, func() { w.project.StallUsage(true) })
		w.runUntil(3 * week)
	})
	if w.violation != "" || w.ownModels() != 1 {
		t.Errorf("%s\n%s", w.violation, w.account(traceShown))
	}
}

func TestCostlyModelGoesAndStaysAway(t *testing.T) {
	w := playWorld(t, func(w *world) {
		w.quietScene(20*time.Hour, week, rates)
		w.runUntil(6 * week)
	})
	if made, retired := w.tally["agent: model created"], w.tally["agent: model deleted"]; w.violation != "" || made != 1 || retired != 1 {
		t.Errorf("made %d times and retired %d times, want once each; %s\n%s", made, retired, w.violation, w.account(traceShown))
	}
}

// quietScene has no faults, and people who run every report on the tables each night.
func (w *world) quietScene(refreshAfter, unusedAfter time.Duration, tables ...string) {
	w.rules = rules{daemon: true, period: 3 * day, refreshAfter: refreshAfter, staleAfter: refreshAfter + week, unusedAfter: unusedAfter,
		level: 2, maxConcurrent: 1, maxNewModels: 10, maxModels: 200, maxDrops: 20, deadline: time.Hour}
	w.install()
	w.tables = tables
	w.asked = w.candidates()
	w.after(time.Hour, w.everyNight)
}
