package load

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/config"
	"github.com/kylin-autopilot/kylin-autopilot/agent/indexopt"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/source"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

var (
	ownNoon  = time.Date(2027, 3, 20, 12, 0, 0, 0, time.UTC)
	ownToday = source.DayOf(ownNoon)
)

// tiled returns the facts on one of the agent's models with 400 days of rows, all built and confirmed.
func tiled() (state.Facts, *state.Model) {
	m := &state.Model{Model: kylinapi.Model{ID: "m", Name: "M", Fact: "DW.F", Status: kylinapi.ModelOnline, Partition: kylinapi.Partition{Column: "F.DT", Format: "yyyy-MM-dd"}},
		Indexes: []state.Index{{Index: indexopt.Index{ID: 1}, Built: true}},
		Record:  &state.ModelRecord{Own: true, Online: true, Graph: state.Graph{Fact: "DW.F"}, Indexes: map[int64]state.IndexRecord{1: {WasBuilt: true}}}}
	described := state.Description{Described: ownNoon, Partition: source.Partition{Column: "DT", Format: "yyyy-MM-dd", Type: source.Text}, Oldest: ownToday - 400, Partitions: 400, RowsEach: 1000}
	f := state.Facts{Now: ownNoon, Session: state.Session{Started: ownNoon, Settings: config.Defaults().Project}, Kylin: state.Server{ZoneName: "UTC"},
		Models: []*state.Model{m}, Sources: map[string]state.Source{"DW.F": {Description: described}}}
	for _, days := range From(f).cut(m, source.Always) {
		m.Record.Segments = append(m.Record.Segments, state.SegmentRecord{ID: days.String(), Days: days, Built: true, Used: true, Held: &source.Held{}, Confirmed: ownNoon, Loaded: ownNoon.Add(-plan.Day)})
	}
	return f, m
}

func segmentOf(m *state.Model, ago source.Day) *state.SegmentRecord {
	return &m.Record.Segments[slices.IndexFunc(m.Record.Segments, func(s state.SegmentRecord) bool { return s.Days.Has(ownToday - ago) })]
}

func TestOwnWork(t *testing.T) {
	withdraw := func(m *state.Model, ago source.Day) { segmentOf(m, ago).Built = false }
	change := func(m *state.Model, agos ...source.Day) {
		m.Status, m.Record.Online, m.Record.Offline = kylinapi.ModelOffline, false, state.Cause{Reason: reason.SourceChanged}
		for _, ago := range agos {
			segmentOf(m, ago).Changes = []source.Change{{Table: "DW.F", Share: 1}}
		}
	}
	justChanged := func(m *state.Model) {
		withdraw(m, 1)
		m.Record.Watch.Fact.Parts = []source.Part{{Span: segmentOf(m, 1).Days, Changed: ownNoon.Add(-time.Minute)}}
	}
	newIndex := func(m *state.Model) {
		m.Indexes, m.Record.Indexes[2] = append(m.Indexes, state.Index{Index: indexopt.Index{ID: 2}}), state.IndexRecord{ToBuild: true}
	}
	for name, c := range map[string]struct {
		change func(*state.Facts, *state.Model)
		want   string // the action and its days, or the hold
	}{
		"nothing":                     {func(*state.Facts, *state.Model) {}, ""},
		"withdrawn, the newest first": {func(_ *state.Facts, m *state.Model) { withdraw(m, 50); withdraw(m, 2) }, "refresh [2027-03-18]"},
		"never built":                 {func(_ *state.Facts, m *state.Model) { withdraw(m, 2); segmentOf(m, 2).Used = false }, "build [2027-03-18]"},
		"unsettled, in a run":         {func(_ *state.Facts, m *state.Model) { justChanged(m) }, "refresh [2027-03-19]"},
		"unsettled, between runs":     {func(f *state.Facts, m *state.Model) { justChanged(m); f.Task = state.Round }, ""},
		"unconfirmed":                 {func(_ *state.Facts, m *state.Model) { segmentOf(m, 2).Held = nil }, "refresh [2027-03-18]"},
		"unconfirmed, between runs":   {func(f *state.Facts, m *state.Model) { segmentOf(m, 2).Held, f.Task = nil, state.Round }, ""},
		"offline, and the same again": {func(_ *state.Facts, m *state.Model) { change(m) }, "bring_online []"},
		"offline for one segment":     {func(_ *state.Facts, m *state.Model) { change(m, 2) }, "refresh [2027-03-18]"},
		"offline for two":             {func(_ *state.Facts, m *state.Model) { change(m, 2, 3) }, "withdraw [2027-03-17 to 2027-03-18]"},
		"stood down, between runs": {func(f *state.Facts, m *state.Model) {
			change(m)
			m.Record.Offline.Reason, f.Task = reason.StoodDown, state.Round
		}, "stood_down"},
		"switched off by a person":       {func(_ *state.Facts, m *state.Model) { withdraw(m, 2); m.Record.Online = false }, "switched_off"},
		"a new index, recent days first": {func(_ *state.Facts, m *state.Model) { newIndex(m) }, "build [from 2027-03-13]"},
		"a new index, between runs":      {func(f *state.Facts, m *state.Model) { newIndex(m); f.Task = state.Round }, ""},
		"backing off": {func(_ *state.Facts, m *state.Model) {
			withdraw(m, 2)
			m.Record.Failures, m.Record.FailedAt = 3, ownNoon
		}, "backing_off"},
		"the tail is near": {func(f *state.Facts, _ *state.Model) { f.Now = ownNoon.Add(12 * plan.Day) }, "take_offline []"},
		"a gap": {func(_ *state.Facts, m *state.Model) {
			change(m)
			m.Record.Segments = slices.Delete(m.Record.Segments, 1, 2)
		}, "cut_segments [2026-02-13 to 2026-03-31]"},
		"junk": {func(f *state.Facts, _ *state.Model) { s := f.Sources["DW.F"]; s.Junk = true; f.Sources["DW.F"] = s }, "partition []"},
	} {
		f, m := tiled()
		c.change(&f, m)
		work := From(f).Work(m)
		got := string(work.Hold.Reason)
		if work.Action.Exists() {
			got = fmt.Sprint(work.Action.Kind, " ", work.Action.Days)
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

// Whatever the table, its segments cover all time once, start on partitions, fit into a job, and number some dozens.
func TestCut(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		f, m := tiled()
		table := f.Sources["DW.F"]
		f.Now, m.Partition.Format = ownNoon.AddDate(0, 0, random.IntN(400)), []string{"yyyyMMdd", "yyyyMM"}[random.IntN(2)]
		by := source.Partition{Format: m.Partition.Format}
		table.Partitions, table.RowsEach = 1+random.Int64N(5000), int64(math.Pow10(random.IntN(10)))
		table.Oldest, m.Record.Reach = by.Of(f.Today()-source.Day(table.Partitions)).From, new(f.Today()-source.Day(random.IntN(3000)))
		f.Sources["DW.F"] = table
		p := From(f)
		spans, next := p.cut(m, source.Always), source.First
		for i, s := range spans {
			if s.From != next || s.From >= s.To || by.Of(s.From).From != s.From || i > 0 && p.size(m, state.SegmentRecord{Days: s}) > f.Settings.Pushdown.MaxSourceSize {
				t.Fatalf("seed %d: segment %d of %v", seed, i, spans)
			}
			next = s.To
		}
		if next != source.Last || len(spans) > 70 {
			t.Fatalf("seed %d: %d segments: %v", seed, len(spans), spans)
		}
	}
}
