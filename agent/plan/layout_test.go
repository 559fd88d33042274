package plan

import (
	"testing"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/config"
	"github.com/kylin-autopilot/kylin-autopilot/agent/indexopt"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/source"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

var noon = time.Date(2027, 3, 4, 12, 0, 0, 0, time.UTC)

// world is one of the agent's models on a partitioned table, with a joined one, and nothing in its way.
type world struct {
	Planner
	model      *state.Model
	fact, shop state.Source
}

func newWorld(change func(*world)) *world {
	w := &world{model: &state.Model{Record: &state.ModelRecord{Own: true, Online: true, Segments: []state.SegmentRecord{{Built: true, Confirmed: noon}}}}}
	w.Facts = state.Facts{Now: noon, Session: state.Session{Started: noon, Settings: config.Defaults().Project}, Times: map[string]time.Time{},
		Kylin: state.Server{ZoneName: "UTC", Settings: map[string]string{}}, Snapshots: map[string]time.Time{}}
	w.model.Model = kylinapi.Model{Name: "M", Fact: "DW.F", Status: kylinapi.ModelOnline, Partition: kylinapi.Partition{Column: "F.DT"}, Joins: []kylinapi.Join{{Table: "DW.S"}}}
	w.model.Record.Graph, w.model.Record.Derives = state.GraphOf(w.model.Model), []string{"DW.S"}
	w.fact.Partition = source.Partition{Column: "DT", Format: "yyyy-MM-dd", Type: source.Text}
	change(w)
	w.Sources = map[string]state.Source{"DW.F": w.fact, "DW.S": w.shop}
	return w
}

func (w *world) timeOfDay() {
	w.fact.Use.Spellings = map[string]map[sqlshape.Spelling]time.Time{"DT": {sqlshape.SpellingTimestamp: noon}}
}

func TestUnfit(t *testing.T) {
	onDate := func(w *world) {
		w.timeOfDay()
		w.fact.Partition.Type, w.model.Record.Unpruned = source.Date, true
	}
	for name, c := range map[string]struct {
		change func(*world)
		want   reason.Reason
	}{
		"nothing":                    {func(*world) {}, ""},
		"an excluded table":          {func(w *world) { w.Settings.Pushdown.ExcludeTables = config.Patterns{"dw.s"} }, reason.ExcludedTable},
		"junk":                       {func(w *world) { w.fact.Junk = true }, reason.JunkPartition},
		"junk in a full load":        {func(w *world) { w.fact.Junk, w.model.Partition.Column = true, "" }, ""},
		"a time of day":              {(*world).timeOfDay, reason.TimeOfDayFilter},
		"one on an unpruned DATE":    {onDate, ""},
		"one on a live DATE":         {func(w *world) { onDate(w); w.fact.Busy = noon }, reason.TimeOfDayFilter},
		"a live fact table":          {func(w *world) { w.fact.Busy = noon }, ""},
		"a live full load":           {func(w *world) { w.fact.Busy, w.model.Partition.Column = noon, "" }, reason.LiveTable},
		"a live joined table":        {func(w *world) { w.shop.Busy = noon }, reason.LiveTable},
		"one that was live":          {func(w *world) { w.shop.Busy = noon.Add(-Week) }, ""},
		"one in stale_ok":            {func(w *world) { w.shop.Busy, w.Settings.Source.StaleOK = noon, config.Patterns{"DW.S"} }, ""},
		"partial joins":              {func(w *world) { w.Kylin.Settings[state.PartialJoinKey] = "true" }, reason.UnsafeSetting},
		"segments that are skipped":  {func(w *world) { w.Kylin.Settings[state.HeterogeneousKey] = "false" }, reason.UnsafeSetting},
		"version 3 storage":          {func(w *world) { w.model.StorageType = 3 }, reason.UnsafeSetting},
		"a fresh snapshot":           {func(w *world) { w.Snapshots["DW.S"] = noon.Add(-Day) }, ""},
		"an old snapshot":            {func(w *world) { w.Snapshots["DW.S"] = noon.Add(-Week) }, reason.StaleSnapshot},
		"a snapshot before a change": {func(w *world) { w.Snapshots["DW.S"], w.shop.Changed = noon.Add(-Day), noon }, reason.StaleSnapshot},
		"a person's model":           {func(w *world) { w.fact.Junk, w.model.Record.Own = true, false }, ""},
	} {
		if w := newWorld(c.change); w.Unfit(w.model).Reason != c.want {
			t.Errorf("%s: got %+v, want %q", name, w.Unfit(w.model), c.want)
		}
	}
}

func TestWrong(t *testing.T) {
	today := source.DayOf(noon)
	changed := state.SegmentRecord{Changes: []source.Change{{Table: "DW.F", Share: 0.1}}}
	for name, c := range map[string]struct {
		segment state.SegmentRecord
		change  func(*world)
		want    reason.Reason
	}{
		"a change":                  {changed, func(*world) {}, reason.SourceChanged},
		"one in stale_ok":           {changed, func(w *world) { w.Settings.Source.StaleOK = config.Patterns{"*"} }, ""},
		"one below min_change":      {changed, func(w *world) { w.Settings.Models.MinChange = 0.2 }, ""},
		"a tolerated one, too long": {changed, func(w *world) { w.Settings.Models.MinChange, w.Now = 0.2, noon.Add(3*Day) }, reason.Stale},
		"a clock in doubt":          {state.SegmentRecord{}, func(w *world) { w.Clock = state.Clock{Doubt: Week, Since: noon.Add(1)} }, reason.Stale},
		"other files":               {state.SegmentRecord{Doubtful: true}, func(*world) {}, ""},
		"that cannot be read":       {state.SegmentRecord{Doubtful: true}, func(w *world) { w.model.Record.Watch.Failing = noon }, reason.LookFailed},
		"today, when live":          {state.SegmentRecord{Days: source.Span{From: today, To: today + 1}}, func(w *world) { w.fact.Today.Seen = noon }, reason.LiveTable},
		"today, when steady":        {state.SegmentRecord{Days: source.Span{From: today, To: today + 1}}, func(w *world) { w.fact.Today.Seen, w.fact.Steady = noon, true }, ""},
		"today, unwatched":          {state.SegmentRecord{Days: source.Span{From: today, To: today + 1}}, func(w *world) { w.fact.Use.Today, w.Times[state.Unwatched] = noon, noon }, reason.LiveTable},
		"yesterday, when live":      {state.SegmentRecord{Days: source.Span{From: today - 1, To: today}}, func(w *world) { w.fact.Busy = noon }, ""},
	} {
		c.segment.Built, c.segment.Confirmed = true, noon
		if w := newWorld(c.change); w.Wrong(w.model, c.segment).Reason != c.want {
			t.Errorf("%s: got %+v, want %q", name, w.Wrong(w.model, c.segment), c.want)
		}
	}
}

func TestRefuseAddition(t *testing.T) {
	covered, uncovered := Addition{}, Addition{Index: indexopt.Index{Dimensions: []string{"F.CITY"}}}
	trust := func(pattern string, age time.Duration) func(*world) {
		return func(w *world) { w.Settings.Models.Trust, w.Now = config.Patterns{pattern}, noon.Add(age) }
	}
	for name, c := range map[string]struct {
		add    Addition
		change func(*world)
		want   reason.Reason
	}{
		"covered":                {covered, func(*world) {}, ""},
		"uncovered":              {uncovered, func(*world) {}, reason.NeedsTrust},
		"a new column":           {Addition{NewColumns: true}, func(*world) {}, reason.NeedsTrust},
		"trusted by name":        {uncovered, trust("m", Week), ""},
		"a wildcard, fresh":      {uncovered, trust("*", Day), ""},
		"a wildcard, old":        {uncovered, trust("*", Week), reason.NeedsTrust},
		"asked about today":      {uncovered, func(w *world) { trust("m", 0)(w); w.fact.Use.Today = noon }, reason.LiveTable},
		"a new column, too much": {Addition{NewColumns: true}, func(w *world) { trust("m", 0)(w); w.model.Source = 1e13 }, reason.TooLarge},
		"offline":                {covered, func(w *world) { w.model.Record.Online = false }, reason.SwitchedOff},
		"filtered":               {covered, func(w *world) { w.model.Filter = "A > 1" }, reason.ModelFiltered},
		"excluded":               {covered, func(w *world) { w.Settings.Models.Exclude = config.Patterns{"M"} }, reason.ModelExcluded},
	} {
		w := newWorld(c.change)
		w.model.Record.Own, w.model.Indexes = false, []state.Index{{Built: true}}
		if got := w.RefuseAddition(w.model, c.add, 0); got.Reason != c.want {
			t.Errorf("%s: got %+v, want %q", name, got, c.want)
		}
	}
}
