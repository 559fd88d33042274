package load

import (
	"fmt"
	"testing"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/config"
	"github.com/kylin-autopilot/kylin-autopilot/agent/indexopt"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// unbuiltAddition is a person's model with four segments that take 30 minutes each, and an index of the agent's to build.
func unbuiltAddition() (state.Facts, *state.Model) {
	now := time.Date(2027, 3, 4, 12, 0, 0, 0, time.UTC)
	m := &state.Model{Model: kylinapi.Model{ID: "m", Name: "M", Status: kylinapi.ModelOnline},
		Record:  &state.ModelRecord{Online: true, Indexes: map[int64]state.IndexRecord{1: {ByAgent: true}, 2: {ByAgent: true, ToBuild: true, Requested: true}}},
		Indexes: []state.Index{{Index: indexopt.Index{ID: 1}, Built: true, Size: 1000}, {Index: indexopt.Index{ID: 2}}}}
	for i := range 4 {
		m.Segments = append(m.Segments, kylinapi.Segment{ID: fmt.Sprint(i), SourceSize: 30 << 30})
		m.Record.Segments = append(m.Record.Segments, state.SegmentRecord{ID: fmt.Sprint(i), Built: true})
	}
	return state.Facts{Now: now, Session: state.Session{Started: now, Settings: config.Defaults().Project}, Models: []*state.Model{m},
		JobCosts: []state.JobCost{{Bytes: 60 << 30, Took: time.Hour}}}, m
}

func TestAllowed(t *testing.T) {
	spent := func(d time.Duration) func(*state.Facts) {
		return func(f *state.Facts) { f.Spent = map[string]state.Spending{state.NewWork: {f.Now.Unix() / 3600: d}} }
	}
	for name, c := range map[string]struct {
		change   func(*state.Facts)
		demand   time.Duration
		hold     reason.Reason
		segments int
	}{
		"all fits":           {spent(0), 3 * time.Hour, "", 4},
		"too little demand":  {spent(0), time.Hour, reason.NotYetWorthIt, 0},
		"half fits":          {spent(4*time.Hour + 30*time.Minute), 0, "", 2},
		"nothing fits":       {spent(5*time.Hour + 45*time.Minute), 0, reason.OverBudget, 0},
		"it never fits":      {func(f *state.Facts) { f.Settings.Control.DailyBuildTime = time.Minute }, 0, reason.JobTooLong, 0},
		"no new work":        {func(f *state.Facts) { f.Settings.Control.DailyBuildTime = 0 }, 0, reason.OverBudget, 0},
		"max_source_size":    {func(f *state.Facts) { f.Settings.Pushdown.MaxSourceSize = 100 << 30 }, 0, "", 3},
		"max_storage":        {func(f *state.Facts) { f.Settings.Control.MaxStorage = 1000 }, 0, reason.MaxStorage, 0},
		"paused":             {func(f *state.Facts) { f.Halt.Reason = reason.Paused }, 0, reason.Paused, 0},
		"a person discarded": {func(f *state.Facts) { f.Vetoes = map[string]state.Veto{"m": {Job: "j", Adds: true}} }, 0, reason.JobDiscarded, 0},
		"a running job counts": {func(f *state.Facts) {
			f.OwnJobs = map[string]state.JobRecord{"j": {NewWork: true, Estimate: state.Estimate{BuildSeconds: 6 * 3600}}}
		}, 0, reason.OverBudget, 0},
	} {
		f, m := unbuiltAddition()
		c.change(&f)
		work := From(f).Allowed(m, c.demand)
		took := work.Action.Outline.BuildTime().Round(time.Minute)
		if work.Hold.Reason != c.hold || len(work.Action.Segments) != c.segments || took != time.Duration(c.segments)*30*time.Minute {
			t.Errorf("%s: got %v for %s, held by %+v", name, work.Action.Segments, took, work.Hold)
		}
	}
}

func TestAQuickBuildPaysOffSooner(t *testing.T) {
	taking := func(seconds int64) (w plan.Work) {
		w.Action.Outline.BuildSeconds = seconds
		return w
	}
	if quick, slow := Payoff(taking(600), time.Hour), Payoff(taking(7200), 5*time.Hour); quick <= slow {
		t.Errorf("the payoffs are %s and %s", quick, slow)
	}
}

func TestDiscardedByPerson(t *testing.T) {
	_, m := unbuiltAddition()
	for name, c := range map[string]struct {
		record state.JobRecord
		want   bool
	}{
		"all is still there":     {state.JobRecord{Segments: []string{"1"}, Indexes: []int64{2, 9}}, true},
		"the agent discarded it": {state.JobRecord{Discarded: state.Cause{Reason: reason.Paused}}, false},
		"its segment has gone":   {state.JobRecord{Segments: []string{"9"}}, false},
		"its indexes have gone":  {state.JobRecord{Indexes: []int64{9}}, false},
	} {
		if got := DiscardedByPerson(c.record, kylinapi.Job{Status: kylinapi.JobDiscarded}, m); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
