package report

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/advise"
	"github.com/kylin-autopilot/kylin-autopilot/agent/config"
	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
)

const (
	day     = 24 * time.Hour
	literal = "Jane Roe"
	// hostile stands for any name or message, in a page or on a terminal.
	hostile = "</title></style><script>document.title='run'</script><img src=x.png>\"'\x1b[2J"
)

var now = time.Date(2027, 3, 10, 12, 0, 0, 0, time.UTC)

func TestMain(m *testing.M) {
	time.Local = time.UTC
	os.Exit(m.Run())
}

// fixture is a state folder, with settings for the project sales and a run at 06:00.
type fixture struct {
	testing.TB
	settings config.Settings
	ledger   *ledger.Ledger
}

func newFixture(t testing.TB) *fixture {
	dir := t.TempDir()
	f, file := &fixture{TB: t}, filepath.Join(dir, "autopilot.ini")
	f.must(os.WriteFile(file, []byte("[connection]\nhost = http://localhost\nproject = sales\nusername = u\npassword = p\n"+
		"[schedule]\ncron = 0 6 * * *\ntimezone = UTC\n[state]\ndir = "+dir), 0o600))
	var err error
	f.settings, err = config.Load([]string{file}, func(string) string { return "" })
	f.must(err)
	return f
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) book(project string) ledger.Project {
	if f.ledger == nil {
		var err error
		f.ledger, err = ledger.Open(f.settings.State.Dir)
		f.must(err)
		f.Cleanup(func() { f.ledger.Close() })
	}
	return f.ledger.Project(project)
}

func (f *fixture) save(changes ...ledger.Change) { f.must(f.book("sales").Save(changes...)) }

// run records a run that began so long ago, and took an hour.
func (f *fixture) run(ago time.Duration, projects ...summary.Project) {
	f.record(summary.Run{Started: now.Add(-ago), Ended: now.Add(time.Hour - ago), Projects: projects})
}

func (f *fixture) record(run summary.Run) {
	_, err := f.book("").BeginRun(run.Started, run)
	f.must(err)
}

func (f *fixture) served(ago time.Duration) {
	f.must(f.book("").Save(ledger.Times.Put(ledger.Served, now.Add(-ago))))
}

func (f *fixture) load() Report {
	r, err := Load(f.settings, now)
	f.must(err)
	return r
}

func (f *fixture) html() string {
	var page strings.Builder
	f.must(f.load().WriteHTML(&page))
	return page.String()
}

func harvested(name string, errors ...string) summary.Project {
	return summary.Project{Name: name, Harvested: true, Errors: errors}
}

func ref(name string) state.Ref { return state.Ref{ID: "id-" + name, Name: name} }

// ownModel is online with data of five hours, unless it is changed.
func ownModel(name string, change func(*state.ModelRecord)) ledger.Change {
	r := &state.ModelRecord{Ref: ref(name), Own: true, Online: true, Graph: state.Graph{Fact: "DW.ORDERS"}, Segments: []state.SegmentRecord{{Built: true, Confirmed: now.Add(-5 * time.Hour)}}, Storage: 3 << 20, Indexes: map[int64]state.IndexRecord{1: {}}}
	if change != nil {
		change(r)
	}
	return ledger.Models.Put(r.ID, r)
}

func sample(id sqlshape.ID) string {
	return fmt.Sprintf("select region, sum(amount_%d) from dw.orders o join dw.stores s on o.store = s.id where customer = '%s' group by region", uint64(id), literal)
}

// demand is so many pushdowns of a minute each, two days ago.
func demand(id sqlshape.ID, sql string, runs int64) ledger.Change {
	d := workload.Demand{Runs: runs, Time: time.Duration(runs) * time.Minute, First: now.Add(-2 * day), Last: now.Add(-2 * day)}
	return absorb(workload.Harvest{Shapes: map[sqlshape.ID]*workload.Seen{id: {Demand: d, Sample: sql}}})
}

func hits(id sqlshape.ID, n int64) ledger.Change {
	return absorb(workload.Harvest{Shapes: map[sqlshape.ID]*workload.Seen{id: {Demand: workload.Demand{Hits: n, HitTime: time.Duration(n) * 200 * time.Millisecond}}}})
}

func traffic(ago time.Duration, d workload.Day) ledger.Change {
	return absorb(workload.Harvest{Days: map[workload.Date]*workload.Day{workload.DateOf(now.Add(-ago)): &d}})
}

func absorb(h workload.Harvest) ledger.Change {
	h.Cursor.From = now.Add(-7 * time.Hour)
	return ledger.Absorb(h, 1, now)
}

func verdict(id sqlshape.ID, ago time.Duration, why reason.Reason, detail, model string) ledger.Change {
	v := workload.Verdict{Reason: why, Detail: detail, Decided: now.Add(-ago)}
	if model != "" {
		v.ModelID, v.Model, v.Index = ref(model).ID, model, 1
	}
	return ledger.SetVerdict(id, v, 1)
}

func did(ago time.Duration, state state.Outcome, note string, a state.Action) ledger.Change {
	return ledger.Note(ledger.Entry{At: now.Add(-ago), Outcome: state, Note: note, Action: a})
}

// refresh is the two entries of a refresh that went well.
func refresh(ago time.Duration, model string) []ledger.Change {
	end := state.Action{Kind: state.Refresh, Model: ref(model), Job: "refresh-job"}
	start := end
	start.Reason, start.Tag, start.Segments = reason.RefreshDue, state.TagPrefix+strings.Repeat("T", 26), []string{strings.Repeat("s", 36)}
	return []ledger.Change{did(ago, state.Done, "", start), did(ago-10*time.Minute, state.Finished, "took 10m", end),
		ledger.AddPayback(ref(model).ID, now.Add(-ago), workload.Payback{Hits: 100, Saved: time.Hour, RefreshTime: 10 * time.Minute})}
}

// grow fills the project with shapes, and with models that have been refreshed each day.
func (f *fixture) grow(shapes, models, days int) {
	var changes []ledger.Change
	name := func(i int) string { return fmt.Sprintf("AUTOPILOT_FACT_%d_1", i%models) }
	for i := range models {
		changes = append(changes, ownModel(name(i), func(r *state.ModelRecord) { r.Indexes[2] = state.IndexRecord{Due: now.Add(time.Duration(i%20) * day)} }))
	}
	for i := range shapes {
		id := sqlshape.ID(i+1) * 0x9e3779b97f4a7c15
		changes = append(changes, demand(id, sample(sqlshape.ID(i)), int64(1+shapes/(i+1))))
		switch {
		case i%7 == 3:
			changes = append(changes, verdict(id, day, reason.TooLarge, "DW.EVENTS holds about 2 TiB", ""))
		case i < shapes/10:
			changes = append(changes, verdict(id, day, reason.Accelerated, "", name(i)), hits(id, 50))
		default:
			changes = append(changes, verdict(id, day, reason.TooFewRuns, "it needs 2", ""))
		}
	}
	for d := days - 1; d >= 0; d-- {
		ago := time.Duration(d)*day + 6*time.Hour
		changes = append(changes, traffic(ago, workload.Day{Pushdowns: 900, PushdownTime: time.Duration(10+d) * time.Hour, Hits: 5000, Saved: time.Duration(days-d) * 2 * time.Hour}))
		for i := range models {
			changes = append(changes, refresh(ago, name(i))...)
		}
		if d%9 == 0 {
			changes = append(changes, did(ago, state.Done, "", state.Action{Kind: state.Extend, Model: ref(name(d)), Cause: state.Cause{Reason: reason.Demand}}))
		}
	}
	f.save(changes...)
	f.run(6*time.Hour, harvested("sales"))
}

// spoil puts text into every field that comes from Kylin or from the settings.
func (f *fixture) spoil(text string) {
	f.settings.Connection.Projects = []string{text, "sales"}
	cause := state.Cause{Reason: reason.NeedsTrust, Detail: text}
	f.must(f.book(text).Save(
		ownModel(text, func(r *state.ModelRecord) { r.Hold, r.Indexes[1] = cause, state.IndexRecord{Due: now.Add(day)} }),
		demand(1, `select "`+strings.ReplaceAll(text, `"`, `""`)+`" from t where customer = '`+literal+"'", 3),
		verdict(1, day, cause.Reason, text, text),
		traffic(day, workload.Day{Pushdowns: 3, PushdownTime: 3 * time.Minute}),
		did(day, state.Failed, text, state.Action{Kind: state.Build, Model: ref(text), Job: text, Cause: cause}),
		ledger.Jobs.Put("job", state.JobRecord{ID: "job", Model: ref(text), Kind: state.Build, Submitted: now.Add(-time.Hour)}),
		ledger.Advice[advise.Finding]().Put("", []advise.Finding{{Kind: advise.CostlyJoin, Subject: text, Evidence: text, Next: text, Time: time.Hour}}),
	))
	f.run(6*time.Hour, harvested(text, text))
}

func contains(t *testing.T, text string, wants ...string) {
	t.Helper()
	squeezed := strings.Join(strings.Fields(text), " ")
	for _, want := range wants {
		if !strings.Contains(squeezed, want) {
			t.Errorf("no %q in:\n%s", want, shorten(text, 3000))
		}
	}
}
