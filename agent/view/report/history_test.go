package report

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
)

func TestDaysHaveNoGaps(t *testing.T) {
	f := newFixture(t)
	f.save(refresh(day, "M")...)
	f.save(traffic(200*day, workload.Day{Pushdowns: 1000}), // past [state] keep
		traffic(20*day, workload.Day{Pushdowns: 10, PushdownTime: 10 * time.Minute}),
		traffic(day, workload.Day{Pushdowns: 1, PushdownTime: time.Minute, Hits: 9, Saved: 8 * time.Minute}),
		did(day, state.Done, "", state.Action{Kind: state.Create}), did(day, state.NotDone, "", state.Action{Kind: state.Create}),
		did(day, state.Done, "", state.Action{Kind: state.Drop}), did(day, state.Done, "", state.Action{Kind: state.TakeOffline}),
		did(day, state.Done, "", state.Action{Kind: state.TakeOffline, Cause: state.Cause{Reason: reason.SourceChanged}}))
	p := f.load().Projects[0]
	if want := (Traffic{11, 660, 9, 480}); p.Traffic != want || p.Since != "2027-02-18" || len(p.Days) != 21 {
		t.Fatalf("got %+v since %s over %d days", p.Traffic, p.Since, len(p.Days))
	}
	want := Day{"2027-03-09", Traffic{1, 60, 9, 480}, 1, 1, 1, 2, p.Days[19].start}
	if p.Days[19] != want {
		t.Errorf("got %+v, want %+v", p.Days[19], want)
	}
}

func TestPayback(t *testing.T) {
	f := newFixture(t)
	theirs := func(r *state.ModelRecord) { r.Own, r.Indexes[1] = false, state.IndexRecord{Size: 9000} }
	extended := func(r *state.ModelRecord) { theirs(r); r.Indexes[2] = state.IndexRecord{Size: 500, ByAgent: true} }
	retired := func(r *state.ModelRecord) { r.Gone = reason.CostsMore }
	f.save(ownModel("NEW", nil), ownModel("OWN", nil), ownModel("THEIRS", extended), ownModel("UNTOUCHED", theirs), ownModel("RETIRED", retired), ownModel("LONG_GONE", retired))
	f.save(slices.Concat(refresh(200*day, "LONG_GONE"), refresh(2*day, "OWN"), refresh(day, "OWN"), refresh(day, "THEIRS"), refresh(day, "RETIRED"))...)
	p := f.load().Projects[0]
	var got []string
	for _, m := range p.Models {
		got = append(got, joined(" ", m.Name, m.State(), total(m.Payback.Saved), total(m.Payback.BuildTime)))
	}
	if want := []string{"OWN online 2h00m 20m", "RETIRED gone 1h00m 10m", "THEIRS online 1h00m 10m", "NEW online 0s 0s"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if p.BuildTime != 2400 || p.Storage != 6<<20+500 {
		t.Errorf("builds took %vs for %d bytes", p.BuildTime, p.Storage)
	}
}

func TestComingDropsLeaveOutWhatIsRead(t *testing.T) {
	f := newFixture(t)
	soon, later := now.Add(day), now.Add(20*day)
	f.save(ownModel("M", func(r *state.ModelRecord) {
		r.Indexes = map[int64]state.IndexRecord{1: {}, 2: {Due: later}, 3: {Due: soon}, 4: {Due: later}, 5: {Due: now.Add(34 * day)}}
	}))
	var got [][]int64
	for _, d := range f.load().Projects[0].Drops.Items {
		got = append(got, d.Indexes)
	}
	if want := [][]int64{{3}, {2, 4}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestJournalLeavesOutOldRefreshesThatWentWell(t *testing.T) {
	f := newFixture(t)
	f.save(did(9*day, state.Done, "", state.Action{Kind: state.Create}), did(8*day, state.Failed, "", state.Action{Kind: state.Refresh}))
	f.save(did(2*day, state.Done, "", state.Action{Kind: state.Withdraw, Cause: state.Cause{Reason: reason.SourceChanged}}))
	f.save(slices.Concat(refresh(2*day, "M"), refresh(time.Hour, "M"))...)
	f.must(f.book("finance").Save(did(day, state.Done, "", state.Action{Kind: state.Drop})))
	journal := f.load().Projects[0].Journal
	var got []string
	for _, e := range journal.Items {
		got = append(got, e.Verb())
	}
	if want := []string{"refreshed", "refresh failed", "created"}; !slices.Equal(got, want) || journal.More != 4 {
		t.Errorf("got %q and %d more, want %q and 4", got, journal.More, want)
	}
}

func TestLongListsAreCut(t *testing.T) {
	f := newFixture(t)
	f.grow(1100, 60, 2)
	f.save(demand(1, "select "+strings.Repeat("é, ", 50_000)+"b from t", 1e6))
	page := f.html()
	contains(t, page, "Not listed: 1,051 cheaper shapes", "Not listed: 10 later drops", "42 more", "60s <i>before", "200ms <i>after")
	if len(page) > 300<<10 {
		t.Errorf("the page has %d bytes", len(page))
	}
}

func TestNoLiteralOrMarkupGetsThrough(t *testing.T) {
	f := newFixture(t)
	f.spoil(hostile)
	text, err := json.Marshal(f.load())
	f.must(err)
	page := f.html()
	contains(t, page, "&lt;script&gt;", "customer = ?")
	if strings.Contains(page+string(text), literal) || strings.Contains(page, "<script") || strings.Contains(page, "<img") {
		t.Errorf("a literal or markup is in:\n%s\n%s", page, text)
	}
}

func TestChartStaysInItsFrame(t *testing.T) {
	for highest := time.Duration(0); highest < 500_000*time.Hour; highest = 3*highest + 70*time.Millisecond {
		s := summary.SecondsOf(highest)
		c := chartsOf([]Day{{Traffic: Traffic{Saved: s}}, {Traffic: Traffic{Saved: -s}}})[1]
		top := c.Columns[0].Bar.Top
		if len(c.Levels) < 2 || len(c.Levels) > mostTicks+1 || top < -0.01 || highest > time.Second && top > plotHeight/2 || c.Columns[1].Bar.Height != 0 {
			t.Errorf("%v: levels %v, columns %+v", highest, c.Levels, c.Columns)
		}
	}
}

func TestThePushdownChartFallsAsTheAgentSucceeds(t *testing.T) {
	c := chartsOf([]Day{{Traffic: Traffic{PushdownTime: 3600}}, {Traffic: Traffic{PushdownTime: 900, Saved: 90_000}}})[0]
	if before, after := c.Columns[0].Bar.Height, c.Columns[1].Bar.Height; before != plotHeight || after != plotHeight/4 {
		t.Errorf("the bars are %v and %v high", before, after)
	}
}
