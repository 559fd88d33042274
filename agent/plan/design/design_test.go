package design

import (
	"slices"
	"testing"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/config"
	"github.com/kylin-autopilot/kylin-autopilot/agent/indexopt"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/source"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

var noon = time.Date(2027, 3, 4, 12, 0, 0, 0, time.UTC)

// world has a person's model on DW.ORDERS with a base index, and a shape that Kylin would give a new model on DW.RETURNS.
type world struct {
	state.Facts
	m *state.Model
	Candidate
}

func newWorld() *world {
	orders := kylinapi.Model{ID: "m", Name: "M", Fact: "DW.ORDERS", Status: kylinapi.ModelOnline}
	m := &state.Model{Model: orders, Record: &state.ModelRecord{Online: true, Graph: state.GraphOf(orders)},
		Indexes: []state.Index{{Index: indexopt.Index{ID: 1, Origin: indexopt.Base, Dimensions: []string{"A"}}, Built: true}}}
	shape := workload.Shape{ID: 1, Sample: "select b, count(*) from dw.returns group by b", Demand: workload.Demand{Runs: 2, Time: time.Minute, Last: noon}}
	need := Need{Model: &kylinapi.Model{Fact: "DW.RETURNS"}, New: true, Adds: []plan.Addition{{Index: indexopt.Index{Dimensions: []string{"B"}}, NewColumns: true}}}
	f := state.Facts{Now: noon, Session: state.Session{Started: noon, Settings: config.Defaults().Project}, Models: []*state.Model{m},
		Sources: map[string]state.Source{"DW.RETURNS": {Description: state.Description{Described: noon}}, "DW.ORDERS": {Description: state.Description{Described: noon}}}}
	return &world{f, m, Candidate{shape, []Need{need}}}
}

func (w *world) reuse() { w.Needs[0].Model, w.Needs[0].New = &w.m.Model, false }

func (w *world) twin() { w.Needs[0].Model.Fact = "DW.ORDERS" }

func (w *world) offline() { w.m.Status, w.m.Record.Online = kylinapi.ModelOffline, false }

func (w *world) takeBack(dimensions ...string) {
	w.Vetoes = map[string]state.Veto{"": {Index: &state.Ban{Fact: "DW.RETURNS", Dimensions: dimensions}}}
}

func TestTriage(t *testing.T) {
	decided := func(why reason.Reason, ago time.Duration) func(*world) {
		return func(w *world) { w.Shape.Verdict = workload.Verdict{Reason: why, ModelID: "m", Decided: noon.Add(-ago)} }
	}
	for name, c := range map[string]struct {
		change func(*world)
		step   Step
		why    reason.Reason
	}{
		"new":                 {func(*world) {}, Propose, ""},
		"one run":             {func(w *world) { w.Runs = 1 }, Leave, reason.TooFewRuns},
		"one run, submitted":  {func(w *world) { w.Runs, w.Submitted = 1, true }, Propose, ""},
		"one run, once fast":  {func(w *world) { w.Runs, w.Proven = 1, true }, Propose, ""},
		"two runs of rows":    {func(w *world) { w.Sample = "select b from dw.returns" }, Leave, reason.TooFewRuns},
		"too little time":     {func(w *world) { w.Settings.Pushdown.MinTotalTime = time.Hour }, Leave, reason.TooLittleTime},
		"an excluded table":   {func(w *world) { w.Settings.Pushdown.ExcludeTables = config.Patterns{"*.RETURNS"} }, Leave, reason.ExcludedTable},
		"no table":            {func(w *world) { w.Sample = "select 1" }, Leave, reason.NotAQuery},
		"building":            {decided(reason.Building, 0), Verify, reason.Building},
		"just rejected":       {decided(reason.Rejected, plan.Day), Leave, reason.Rejected},
		"rejected a week ago": {decided(reason.Rejected, plan.Week), Reconsider, reason.Rejected},
		"built, not hit":      {decided(reason.BuiltButNotHit, plan.Week), Leave, reason.BuiltButNotHit},
		"taken back":          {decided(reason.TakenBack, plan.Week), Leave, reason.TakenBack},
		"taken back, and hit": {func(w *world) { decided(reason.TakenBack, plan.Week)(w); w.LastHit = noon }, Verify, reason.TakenBack},
		"its model has gone":  {func(w *world) { w.Verified = noon.Add(1) }, Leave, reason.IndexDropped},
	} {
		w := newWorld()
		c.change(w)
		if step, verdict := From(w.Facts).Triage(w.Shape); step != c.step || verdict.Reason != c.why {
			t.Errorf("%s: got step %d for %q", name, step, verdict.Reason)
		}
	}
}

func TestModelling(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*world)
		kind   state.Kind
		why    reason.Reason
	}{
		"a new model":         {func(*world) {}, state.Create, ""},
		"max_new_models":      {func(w *world) { w.Settings.Pushdown.MaxNewModels = 0 }, "", reason.OverBudget},
		"max_models":          {func(w *world) { w.Settings.Pushdown.MaxModels = 0 }, "", reason.MaxModels},
		"too large":           {func(w *world) { w.ScannedBytes = 1 << 50 }, "", reason.TooLarge},
		"a sketch":            {func(w *world) { w.Needs[0].Adds[0].Inexact.Reason = reason.Approximate }, "", reason.Approximate},
		"a banned index":      {func(w *world) { w.Facts.Bans = map[string][]state.Ban{"2": {{Fact: "DW.RETURNS"}}} }, "", reason.AnswersDiffer},
		"taken back":          {func(w *world) { w.takeBack("B") }, "", reason.TakenBack},
		"a wider one":         {func(w *world) { w.takeBack() }, state.Create, ""},
		"submitted again":     {func(w *world) { w.takeBack("B"); w.Submitted = true }, state.Create, ""},
		"a twin":              {(*world).twin, "", reason.SameJoins},
		"an offline twin":     {func(w *world) { w.twin(); w.offline() }, "", reason.SwitchedOff},
		"a twin in adoption":  {func(w *world) { w.twin(); w.offline(); w.Adoptions = map[string]state.Adoption{"m": {}} }, state.Create, ""},
		"a person's model":    {(*world).reuse, "", reason.NeedsTrust},
		"a trusted model":     {func(w *world) { w.reuse(); w.Settings.Models.Trust = config.Patterns{"M"} }, state.Extend, ""},
		"old, and a wildcard": {func(w *world) { w.reuse(); w.Settings.Models.Trust = config.Patterns{"*"} }, "", reason.NeedsTrust},
		"a data filter":       {func(w *world) { w.reuse(); w.m.Filter = "A > 0" }, "", reason.ModelFiltered},
		"deleted by a person": {func(w *world) {
			w.Gone = []*state.ModelRecord{{Gone: reason.ModelDeleted, Graph: state.Graph{Fact: "DW.RETURNS"}}}
		}, "", reason.ModelDeleted},
	} {
		w := newWorld()
		c.change(w)
		planned, kind := From(w.Facts).Modelling([]Candidate{w.Candidate}, 0), state.Kind("")
		for _, b := range planned.Batches {
			kind += b.Action.Kind
		}
		if kind != c.kind || planned.Refused[1].Reason != c.why {
			t.Errorf("%s: got %q, and %+v", name, kind, planned.Refused)
		}
	}
}

func TestAnOutlineShowsTheBaseIndexThatGoes(t *testing.T) {
	w := newWorld()
	w.reuse()
	w.Settings.Models.Trust = config.Patterns{"M"}
	o := From(w.Facts).Modelling([]Candidate{w.Candidate}, 0).Batches[0].Action.Outline
	if !slices.Equal(o.Replaces, []int64{1}) || !slices.Equal(o.Adds[0].Columns, []string{"B"}) || o.PushdownSeconds != 60 {
		t.Errorf("got %+v", o)
	}
}

func TestVerified(t *testing.T) {
	hit := kylinapi.Answer{Hits: []kylinapi.Hit{{ModelID: "m", Index: 1}}}
	for want, c := range map[reason.Reason]struct {
		answer kylinapi.Answer
		change func(*world)
	}{
		reason.Accelerated:    {hit, func(*world) {}},
		reason.BuiltButNotHit: {kylinapi.Answer{}, func(*world) {}},
		reason.ProbeFailed:    {kylinapi.Answer{Failure: "out of memory"}, func(*world) {}},
		reason.SwitchedOff:    {kylinapi.Answer{}, (*world).offline},
		reason.LeftUnbuilt:    {kylinapi.Answer{}, func(w *world) { w.m.Indexes[0].Built = false }},
		reason.IndexDropped:   {kylinapi.Answer{}, func(w *world) { w.m.Record.Shrank = noon.Add(time.Second) }},
		reason.PartlyBuilt: {kylinapi.Answer{}, func(w *world) {
			w.m.Record.Own, w.m.Record.Segments = true, []state.SegmentRecord{{Days: source.Always}}
		}},
	} {
		w := newWorld()
		w.Shape.Verdict = workload.Verdict{Reason: reason.Building, ModelID: "m", Decided: noon}
		c.change(w)
		if got := From(w.Facts).Verified(w.Shape, c.answer, true); got.Reason != want {
			t.Errorf("got %+v, want %q", got, want)
		}
	}
}

func TestApproval(t *testing.T) {
	for want, change := range map[reason.Reason]func(*world){
		"":                   func(*world) {},
		reason.NeedsTrust:    func(w *world) { w.Settings.Models.Trust = nil },
		reason.OverBudget:    func(w *world) { w.Settings.Optimize.MaxAdditions = 3 },
		reason.SwitchedOff:   (*world).offline,
		reason.TakenBack:     func(w *world) { w.Vetoes = map[string]state.Veto{"": {Index: &state.Ban{Fact: "DW.ORDERS"}}} },
		reason.AnswersDiffer: func(w *world) { w.Facts.Bans = map[string][]state.Ban{"2": {{Fact: "DW.ORDERS"}}} },
	} {
		w := newWorld()
		w.Settings.Models.Trust = config.Patterns{"M"}
		change(w)
		work := From(w.Facts).Approval(Recommendation{Model: w.m, Recommendation: kylinapi.Recommendation{Aggregate: true}}, 3)
		if work.Hold.Reason != want || work.Action.Exists() != (want == "") {
			t.Errorf("got %+v, want %q", work, want)
		}
	}
}
