package report

import (
	"slices"
	"testing"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	dates "github.com/kylin-autopilot/kylin-autopilot/agent/source"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

func (f *fixture) search(filter Filter) Listing {
	list, err := Search(f.settings, f.settings.Connection.Projects, filter, now)
	f.must(err)
	return list
}

func askedBy(id sqlshape.ID, users ...string) ledger.Change {
	return absorb(workload.Harvest{Shapes: map[sqlshape.ID]*workload.Seen{id: {Users: users}}})
}

func TestSearch(t *testing.T) {
	f := newFixture(t)
	const pasted = "select city from dw.stores where id = 7"
	stores, err := new(sqlshape.Shaper).Shape(pasted)
	f.must(err)
	f.save(ownModel("M_1", nil), ownModel("MX1", func(r *state.ModelRecord) { r.Online, r.Offline.Reason = false, reason.StoodDown }),
		ledger.Names.Put("", []string{"DW.ORDERS", "DW.STORES", "REGION", "CITY"}),
		demand(1, sample(1), 9), verdict(1, day, reason.Accelerated, "", "M_1"), askedBy(1, "ann", "CORP\\bob"),
		demand(2, `select "REGION" from "DW"."ORDERS" where "CITY" = "Lyon"`, 8), verdict(2, day, reason.Accelerated, "", "MX1"), askedBy(2, "ann"),
		demand(3, "select orders from dw.orders_old where a = 'stores'", 7), demand(stores, pasted, 1))
	for _, c := range []struct {
		filter Filter
		want   []sqlshape.ID
	}{
		{Filter{}, []sqlshape.ID{1, 2, 3, stores}},
		{Filter{Skip: 1, Limit: 2}, []sqlshape.ID{2, 3}},
		{Filter{Table: "orders"}, []sqlshape.ID{1, 2}},
		{Filter{Table: "DW.Stores"}, []sqlshape.ID{1, stores}},
		{Filter{Table: "other.orders"}, nil},
		{Filter{User: "ANN"}, []sqlshape.ID{1, 2}},
		{Filter{User: "corp\\*", Table: "orders"}, []sqlshape.ID{1}},
		{Filter{User: "%' OR 1=1 --"}, nil},
		{Filter{Model: "m_1"}, []sqlshape.ID{1}},
		{Filter{Model: "M*"}, []sqlshape.ID{1, 2}},
		{Filter{Reason: "accelerated"}, []sqlshape.ID{1}},
		{Filter{Reason: "stood_down"}, []sqlshape.ID{2}},
		{Filter{Reason: "new"}, []sqlshape.ID{3, stores}},
		{Filter{Match: "dw.orders city = 'Paris'"}, []sqlshape.ID{2}},
		{Filter{Match: "SELECT city FROM dw.stores WHERE id = 99;"}, []sqlshape.ID{stores}},
		// A search must not tell which values people ask for.
		{Filter{Match: "Jane"}, nil},
		{Filter{Match: "Lyon"}, nil},
		{Filter{Match: "'Jane Roe'"}, nil},
	} {
		var got []sqlshape.ID
		found := f.search(c.filter).Projects[0]
		for _, s := range found.Shapes {
			got = append(got, s.ID)
		}
		if !slices.Equal(got, c.want) || found.More != (c.filter.Limit > 0) {
			t.Errorf("%+v: got %v, want %v; more: %v", c.filter, got, c.want, found.More)
		}
	}
	contains(t, f.search(Filter{}).Text(), `select "REGION" from "DW"."ORDERS" where "CITY" = ?`)
}

func TestSearchKeepsItsOrderOverManyShapes(t *testing.T) {
	f := newFixture(t)
	f.grow(500, 2, 1)
	shapes := f.search(Filter{Table: "orders"}).Projects[0].Shapes
	if len(shapes) != 500 || !slices.IsSortedFunc(shapes, func(a, b Shape) int { return int(b.Time - a.Time) }) {
		t.Errorf("got %d shapes, or they are out of order", len(shapes))
	}
}

// partitioned has a segment in each state, and a source that is costly to look at.
func (f *fixture) partitioned(name string) {
	today := dates.DayOf(now)
	segment := func(from, to dates.Day, built, used bool) state.SegmentRecord {
		return state.SegmentRecord{Days: dates.Span{From: from, To: to}, Built: built, Used: used, Confirmed: now.Add(-time.Hour)}
	}
	f.save(ledger.Sources.Put("DW.ORDERS", state.Source{Busy: now, Today: state.Today{Day: today}}), ownModel(name, func(r *state.ModelRecord) {
		r.Partition, r.Graph.Left = "ORDERS.DT", []string{"DW.ORDERS.STORE=DW.STORES.ID"}
		r.Watch = state.Watch{Tables: dates.Tables{Fact: dates.Table{Name: "DW.ORDERS", Looked: now.Add(-time.Minute)}}, Cost: 2 * time.Minute}
		r.Indexes[1] = state.IndexRecord{Columns: "ORDERS.REGION, COUNT_ALL", Size: 2 << 20, LastRead: now.Add(-30 * day), Due: now.Add(5 * day)}
		r.Segments = []state.SegmentRecord{segment(dates.First, today-90, false, false), segment(today-90, today-3, true, true),
			segment(today-3, today-2, false, true), segment(today-2, today, true, true), segment(today, dates.Last, false, false)}
	}))
}

func TestStoryOfAModelAndATable(t *testing.T) {
	f := newFixture(t)
	f.partitioned("M")
	f.save(demand(1, sample(1), 3), verdict(1, day, reason.Accelerated, "", "M"))
	f.save(slices.Concat(refresh(8*day, "M"), refresh(day, "M"))...)
	contains(t, f.explain("m").Text(), "Model M in sales", "not built: before 2026-12-10, 2027-03-07, from 2027-03-10", "only every 50m",
		"DW.ORDERS, DW.STORES", "2 of 5 are built", "estimated 2h00m on 200 queries", "spent 20m", "ORDERS.REGION, COUNT_ALL",
		"0000000000000001", "2027-03-02 12:10 UTC refreshed")
	var states []SegmentState
	for _, s := range f.explain("M").Models[0].Segments {
		states = append(states, s.State)
	}
	if want := []SegmentState{Unbuilt, Built, Withdrawn, Built, Live}; !slices.Equal(states, want) {
		t.Errorf("got %v, want %v", states, want)
	}
	contains(t, f.load().StatusText(), "not built: before 2026-12-10", "only every 50m")
	contains(t, f.explain("dw.orders").Text(), "Table DW.ORDERS in sales", "loaded all day", "M belongs to the agent", "0000000000000001")
	contains(t, f.explain("stores").Text(), "M belongs to the agent")
	if answer := f.explain("dw.other"); answer.Exists() {
		t.Errorf("got %+v", answer)
	}
}

func TestAnyQueryHasItsModelAndTheAgeOfTheData(t *testing.T) {
	f := newFixture(t)
	f.save(ownModel("OWN", nil), ownModel("THEIRS", func(r *state.ModelRecord) { r.Own, r.Segments[0].Confirmed = false, now.Add(-9*day) }))
	for model, want := range map[string]string{
		"OWN":    "OWN belongs to the agent and is online Data last confirmed equal to the source on 2027-03-10 07:00 UTC, 5h00m ago",
		"THEIRS": "THEIRS belongs to a person and is online Data loaded on 2027-03-01 12:00 UTC, 9d00h ago",
		"NEW":    "the age of its data is not known",
	} {
		q := kylinapi.Query{Text: sample(1), Succeeded: true, IndexHit: true, Hits: []kylinapi.Hit{{ModelID: ref(model).ID, ModelName: model}}}
		answer, err := StoryOf(f.settings, "sales", q, now)
		f.must(err)
		contains(t, answer.Text(), want)
	}
	contains(t, f.explain(sample(1)).Text(), "customer = ?", "May answer THEIRS belongs to a person and is online; loaded on 2027-03-01")
}

func TestComparedRowsAreToldFromAMereHit(t *testing.T) {
	f := newFixture(t)
	f.save(ownModel("M", nil))
	for id, c := range map[sqlshape.ID]workload.Comparison{1: {Outcome: "equal", At: now}, 2: {Outcome: "not_compared", Note: "it has too many rows"}} {
		f.save(demand(id, sample(id), 3), verdict(id, day, reason.Accelerated, "", "M"), ledger.NoteComparison(id, c))
	}
	const same, mere = "same rows as pushdown, compared on 2027-03-10", "hits an index, not compared: it has too many rows"
	contains(t, f.story(1), same)
	contains(t, f.story(2), mere)
	contains(t, f.html(), same, mere)
}
