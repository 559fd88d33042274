package prune

import (
	"slices"
	"testing"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/config"
	"github.com/kylin-autopilot/kylin-autopilot/agent/indexopt"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// world is one of the agent's models. Index 1 has gone unread for 40 days, and index 2 is in use.
type world struct {
	state.Facts
	m      *state.Model
	usage  Usage
	budget int
}

func newWorld() *world {
	index := func(id int64, dimension string) state.Index {
		return state.Index{Index: indexopt.Index{ID: id, Origin: indexopt.Recommended, Dimensions: []string{dimension}, Measures: []string{"X"}}, Built: true}
	}
	m := &state.Model{Model: kylinapi.Model{ID: "m", Name: "M", Status: kylinapi.ModelOnline}, Indexes: []state.Index{index(1, "A"), index(2, "B")},
		Record: &state.ModelRecord{Own: true, Online: true, FirstSeen: noon.Add(-60 * plan.Day), Segments: []state.SegmentRecord{{Built: true}},
			Indexes: map[int64]state.IndexRecord{1: {Idle: noon.Add(-40 * plan.Day)}, 2: {Idle: noon}}}}
	w := &world{Facts: facts(), m: m, budget: 20}
	w.Models = []*state.Model{m}
	return w
}

func TestPruneDecides(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*world)
		want   reason.Reason // for index 1
		kind   state.Kind
	}{
		"unread":          {func(*world) {}, reason.Unread, state.Drop},
		"all unread":      {func(w *world) { w.m.Record.Indexes[2] = w.m.Record.Indexes[1] }, reason.Unread, state.Retire},
		"read in history": {func(w *world) { w.usage.Reads = map[int64][]time.Time{1: {noon}} }, reason.InUse, ""},
		"asked for again": {func(w *world) {
			w.m.Record.Indexes[1] = state.IndexRecord{Idle: noon.Add(-300 * plan.Day), Returned: true}
		}, reason.InUse, ""},
		"counters stalled": {func(w *world) { w.usage.Stalled = true }, reason.UsageStalled, ""},
		"level 1":          {func(w *world) { w.Settings.Optimize.Level = 1 }, reason.LevelTooLow, ""},
		"pinned":           {func(w *world) { w.Settings.Optimize.Pin = config.Patterns{"m:1"} }, reason.Pinned, ""},
		"base":             {func(w *world) { w.m.Indexes[0].Origin = indexopt.Base }, reason.BaseIndex, ""},
		"custom":           {func(w *world) { w.m.Indexes[0].Origin = indexopt.Custom }, reason.CustomIndex, ""},
		"locked":           {func(w *world) { w.m.Indexes[0].Locked = true }, reason.Locked, ""},
		"unbuilt":          {func(w *world) { w.m.Indexes[0].Built = false }, reason.NotBuilt, ""},
		"a job":            {func(w *world) { w.m.Jobs = []kylinapi.Job{{}} }, reason.ModelBusy, ""},
		"offline":          {func(w *world) { w.m.Record.Online = false }, reason.SwitchedOff, ""},
		"no budget":        {func(w *world) { w.budget = 0 }, reason.OverBudget, ""},
		"a person's":       {func(w *world) { w.m.Record.Own = false }, reason.NeedsTrust, ""},
		"a person's, with a cover": {func(w *world) {
			w.m.Record.Own, w.m.Indexes[1].Dimensions = false, []string{"A", "B"}
		}, reason.Unread, state.Drop},
		"a cover that lacks a segment": {func(w *world) {
			w.m.Record.Own, w.m.Indexes[1].Dimensions, w.m.Indexes[1].Lacking = false, []string{"A", "B"}, []string{"s"}
		}, reason.NeedsTrust, ""},
		"costs more": {func(w *world) {
			w.usage.Worth.Payback = workload.Payback{Hits: 1, Saved: time.Minute, RefreshTime: time.Hour}
		}, reason.CostsMore, state.Retire},
	} {
		w := newWorld()
		c.change(w)
		if got := From(w.Facts).Prune(w.m, w.usage, w.budget); got.Decisions[0].Reason != c.want || got.Action.Kind != c.kind {
			t.Errorf("%s: got %+v and %q", name, got.Decisions[0], got.Action.Kind)
		}
	}
}

func TestUndo(t *testing.T) {
	did := func(kind state.Kind, ids ...int64) []state.Change { return []state.Change{{Kind: kind, Indexes: ids}} }
	for name, c := range map[string]struct {
		changes []state.Change
		change  func(*world)
		kind    state.Kind
		drops   []int64
		refused reason.Reason // index 1
	}{
		"a new model":           {did(state.Create, 1, 2), func(*world) {}, state.Retire, []int64{1, 2}, ""},
		"it has gained more":    {did(state.Create, 1), func(*world) {}, state.Drop, []int64{1}, ""},
		"an index is pinned":    {did(state.Create, 1, 2), func(w *world) { w.Settings.Optimize.Pin = config.Patterns{"m:1"} }, state.Drop, []int64{2}, reason.Pinned},
		"a person took it over": {did(state.Create, 1), func(w *world) { w.m.Record.Own = false }, "", nil, reason.NeedsTrust},
		"an index has gone":     {did(state.Extend, 2, 3), func(*world) {}, state.Drop, []int64{2}, ""},
		"a drop":                {did(state.Drop, 1), func(*world) {}, "", nil, ""},
	} {
		w := newWorld()
		c.change(w)
		a, refused := From(w.Facts).Undo(w.m, c.changes)
		if a.Kind != c.kind || !slices.Equal(a.Indexes, c.drops) || refused[1].Reason != c.refused {
			t.Errorf("%s: got %q of %v, refused %v", name, a.Kind, a.Indexes, refused)
		}
	}
	if got := Removed(slices.Concat(did(state.Drop, 1, 2), did(state.Extend, 2))); !slices.Equal(got, []int64{1}) {
		t.Errorf("it would restore %v", got)
	}
}

func TestSlower(t *testing.T) {
	for _, c := range []struct {
		hits          int64
		before, after time.Duration
		want          bool
	}{
		{5, 2 * time.Second, 4 * time.Second, true},
		{4, 2 * time.Second, 4 * time.Second, false},
		{5, 10 * time.Second, 14 * time.Second, false},
		{5, 100 * time.Millisecond, 900 * time.Millisecond, false},
	} {
		shape := workload.Shape{Demand: workload.Demand{Runs: 1, Time: c.before, Hits: c.hits, HitTime: time.Duration(c.hits) * c.after}}
		if got := Slower([]workload.Shape{shape}); got.Exists() != c.want {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}
