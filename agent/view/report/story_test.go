package report

import (
	"strings"
	"testing"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

func (f *fixture) story(id sqlshape.ID) string {
	return f.explain(id.String()).Text()
}

func (f *fixture) explain(about string) Answer {
	answer, err := Explain(f.settings, append([]string{"finance"}, f.settings.Connection.Projects...), about, now)
	f.must(err)
	return answer
}

func TestStoryOfAnAcceleratedShape(t *testing.T) {
	f := newFixture(t)
	const ago = 30 * time.Hour
	build := state.Action{Kind: state.Build, Model: ref("M"), Job: "j1"}
	start := build
	start.Reason = reason.Demand
	f.save(ownModel("M", nil), demand(1, sample(1), 3), verdict(1, 2*day, reason.TooFewRuns, "it needs 2", ""),
		did(9*day, state.Done, "", state.Action{Kind: state.Create, Model: ref("M"), Shapes: []sqlshape.ID{2}}),
		did(ago, state.Done, "", state.Action{Kind: state.Extend, Model: ref("M"), Shapes: []sqlshape.ID{1}, Cause: start.Cause}),
		verdict(1, ago, reason.Building, "", "M"),
		did(ago-time.Minute, state.Done, "", start), did(ago-11*time.Minute, state.Finished, "took 10m", build),
		verdict(1, ago-12*time.Minute, reason.Accelerated, "", "M"), hits(1, 40))
	f.save(append(refresh(day, "M"), refresh(5*time.Hour, "M")...)...)
	want := `Shape 0000000000000001 in sales
  select region, sum(amount_1) from dw.orders o join dw.stores s on o.store = s.id where customer = ? group by region

Now       Kylin confirmed that it hits an index (accelerated)
Demand    3 pushdowns took 3m, from 2027-03-08 12:00 UTC to 2027-03-08 12:00 UTC
Model     M belongs to the agent and is online
Data      last confirmed equal to the source on 2027-03-10 07:00 UTC, 5h00m ago
Proof     at 2027-03-09 06:12 UTC Kylin confirmed that index 1 answers it
Rows      hits an index, not compared: its turn has not come yet
Duration  60s as a pushdown, 200ms from an index (mean of 40 queries)

2027-03-08 12:00 UTC  decided           it needs 2 (too_few_runs)
2027-03-09 06:00 UTC  extended       M  queries were pushed down (demand)
2027-03-09 06:00 UTC  decided        M  its index is defined, and not yet built and verified (building)
2027-03-09 06:01 UTC  build started  M  queries were pushed down (demand); job j1
2027-03-09 06:11 UTC  built          M  took 10m
2027-03-09 06:12 UTC  decided        M  Kylin confirmed that it hits an index (accelerated)
2027-03-10 07:10 UTC  refreshed      M  took 10m

Next: Nothing: it hits an index.
`
	if got := f.story(1); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestStoryOfAShapeThatIsStillSlow(t *testing.T) {
	f := newFixture(t)
	f.save(demand(1, sample(1), 3), verdict(1, day, reason.Accelerated, "", "OFF"),
		ownModel("OFF", func(r *state.ModelRecord) { r.Online, r.Offline.Reason = false, reason.Stale }),
		demand(2, sample(2), 3), verdict(2, day, reason.Building, "", "FAILING"),
		ownModel("FAILING", func(r *state.ModelRecord) { r.Hold = state.Cause{Reason: reason.BackingOff, Detail: "out of memory"} }),
		demand(3, sample(3), 3), verdict(3, day, reason.Building, "", "BUSY"), ownModel("BUSY", nil),
		ledger.Jobs.Put("j1", state.JobRecord{ID: "j1", Model: ref("BUSY"), Kind: state.Build, Status: "RUNNING"}),
		demand(4, "select count(*) from dw.orders o join dw.stores s on upper(o.store) = s.id", 3), verdict(4, day, reason.NoIndexProposed, "", ""),
		ledger.Submit(5, sample(5)))
	contains(t, f.story(1), "(stale) Demand", "OFF belongs to the agent and is offline", "Next: "+reason.Stale.Next())
	contains(t, f.story(2), "out of memory (backing_off)", "Next: "+reason.BackingOff.Next())
	contains(t, f.story(3), "build job j1 is RUNNING", "Next: "+reason.Building.Next())
	contains(t, f.story(4), "DW.STORES is on an expression", "(costly_join)", "computed column")
	contains(t, f.story(5), "(new) Demand an administrator submitted it")
	if text := f.story(1); strings.Contains(text, "Proof") || strings.Contains(text, "j1") {
		t.Errorf("an offline model's shape has a proof, or another model's job:\n%s", text)
	}
}

func TestStoryOfAQuery(t *testing.T) {
	f := newFixture(t)
	f.settings.Pushdown.ExcludeUsers = []string{"etl"}
	id, err := new(sqlshape.Shaper).Shape(sample(1))
	f.must(err)
	f.save(ownModel("M", nil), demand(id, sample(1), 3), verdict(id, day, reason.Accelerated, "", "M"))
	left, err := new(sqlshape.Shaper).Shape(sample(3))
	f.must(err)
	f.save(demand(left, sample(3), 3), verdict(left, day, reason.TooLarge, "", ""))
	ago := func(d time.Duration) kylinapi.Millis { return kylinapi.Millis(now.Add(-d).UnixMilli()) }
	for want, change := range map[string]func(*kylinapi.Query){
		"Wait for the next run":            func(*kylinapi.Query) {},
		"before the history that":          func(q *kylinapi.Query) { q.Time = ago(day) },
		"The query failed":                 func(q *kylinapi.Query) { q.Succeeded = false },
		"Add RDBMS to [pushdown] engines":  func(q *kylinapi.Query) { q.Engine = "RDBMS" },
		"without a pushdown":               func(q *kylinapi.Query) { q.Engine = "CONSTANTS" },
		"exclude_users":                    func(q *kylinapi.Query) { q.User = "ETL" },
		"the agent itself":                 func(q *kylinapi.Query) { q.Text = "/* kylin-autopilot */ " + q.Text },
		"nests parentheses":                func(q *kylinapi.Query) { q.Text = "select " + strings.Repeat("(", 300) },
		"index 7 of THEIRS answered":       func(q *kylinapi.Query) { q.IndexHit, q.Hits = true, []kylinapi.Hit{{ModelName: "THEIRS", Index: 7}} },
		"raise [pushdown] max_source_size": func(q *kylinapi.Query) { q.Text = sample(3) },
		"it was not pushed down":           func(q *kylinapi.Query) { q.Text, q.IndexHit = sample(3), true },
		"ran before its index":             func(q *kylinapi.Query) { q.Text, q.Time = sample(1), ago(2*day) },
		"the next run looks at it again":   func(q *kylinapi.Query) { q.Text = sample(1) },
	} {
		q := kylinapi.Query{QueryID: "q1", Text: sample(2), Time: ago(time.Hour), Succeeded: true, Engine: "HIVE"}
		change(&q)
		story, err := StoryOf(f.settings, "sales", q, now)
		f.must(err)
		if contains(t, story.Text(), want); strings.Contains(story.Text(), literal) {
			t.Errorf("a literal is in:\n%s", story.Text())
		}
	}
}
