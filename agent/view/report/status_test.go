package report

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/statedir"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
)

func (f *fixture) lock() {
	unlock, err := statedir.Dir(f.settings.State.Dir).LockRun(f.Context())
	f.must(err)
	f.Cleanup(unlock)
}

func TestAttention(t *testing.T) {
	begin := func(f *fixture) { f.record(summary.Run{Started: now.Add(-time.Hour)}) }
	intend := func(f *fixture, ago time.Duration) {
		f.must(f.book("sales").Intend(&ledger.Entry{At: now.Add(-ago), Patience: time.Minute, Action: state.Action{Kind: state.Build}}))
	}
	old := func(r *state.ModelRecord) { r.Segments[0].Confirmed = now.Add(-4 * day) }
	for _, c := range []struct {
		name  string
		scene func(*fixture)
		want  []Kind
	}{
		{"no ledger", func(*fixture) {}, nil},
		{"all well", func(f *fixture) { f.grow(20, 2, 3); f.served(6 * time.Hour) }, nil},
		{"a project failed", func(f *fixture) { f.run(day, harvested("SALES", "no")) }, []Kind{RunFailed}},
		{"a run could not start", func(f *fixture) { f.record(summary.Run{Started: now, Ended: now, Error: "no"}) }, []Kind{RunFailed}},
		{"a later run went well", func(f *fixture) { f.run(2*day, harvested("sales", "no")); f.run(day, harvested("sales")) }, nil},
		{"another project went well later", func(f *fixture) { f.run(2*day, harvested("sales", "no")); f.run(day, harvested("finance")) }, []Kind{RunFailed}},
		{"a submit went well later", func(f *fixture) { f.run(2*day, harvested("sales", "no")); f.run(day, summary.Project{Name: "sales"}) }, []Kind{RunFailed}},
		{"stopped by a signal", func(f *fixture) { f.record(summary.Run{Started: now, Ended: now, Stopped: true}) }, nil},
		{"killed", begin, []Kind{RunKilled}},
		{"running", func(f *fixture) { begin(f); f.lock(); f.served(2 * day); intend(f, time.Hour) }, nil},
		{"running after a failure", func(f *fixture) { f.run(day, harvested("sales", "no")); begin(f); f.lock() }, []Kind{RunFailed}},
		{"overdue", func(f *fixture) { f.served(30 * time.Hour) }, []Kind{RunOverdue}},
		{"no schedule", func(f *fixture) { f.served(30 * time.Hour); f.settings.Schedule.Cron = nil }, nil},
		{"refused", func(f *fixture) {
			f.must(statedir.Dir(f.settings.State.Dir).NoteRefusal(string(f.settings.Connection.Authorization)))
		}, []Kind{LoginRefused}},
		{"Kylin is down", func(f *fixture) { f.must(statedir.Dir(f.settings.State.Dir).NoteHealth(os.ErrDeadlineExceeded, now)) }, []Kind{CheckFailing}},
		{"another password was refused", func(f *fixture) { f.must(statedir.Dir(f.settings.State.Dir).NoteRefusal("old")) }, nil},
		{"stale and online", func(f *fixture) { f.save(ownModel("M", old)) }, []Kind{StaleOnline}},
		{"stale and offline", func(f *fixture) { f.save(ownModel("M", func(r *state.ModelRecord) { old(r); r.Online = false })) }, nil},
		{"a person's old model", func(f *fixture) { f.save(ownModel("M", func(r *state.ModelRecord) { old(r); r.Own = false })) }, nil},
		{"unsettled", func(f *fixture) { intend(f, time.Hour) }, []Kind{UnsettledWrites}},
		{"a write on its way", func(f *fixture) { intend(f, time.Second) }, nil},
		{"shapes and their model need trust", func(f *fixture) {
			f.save(demand(1, sample(1), 2), verdict(1, day, reason.NeedsTrust, "", "M"), ownModel("M", func(r *state.ModelRecord) { r.Hold.Reason = reason.NeedsTrust }))
		}, []Kind{"needs_trust"}},
		{"a build failed", func(f *fixture) {
			f.save(ownModel("M", func(r *state.ModelRecord) { r.Hold.Reason = reason.BuildFailed }))
		}, []Kind{"build_failed"}},
		{"a project left with a model online", func(f *fixture) { f.must(f.book("finance").Save(ownModel("M", nil))) }, []Kind{Unattended}},
		{"a project left after stand-down", func(f *fixture) {
			f.must(f.book("finance").Save(ownModel("M", func(r *state.ModelRecord) { r.Online = false })))
		}, nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := newFixture(t)
			c.scene(f)
			r, err := Status(f.settings, now)
			f.must(err)
			var got []Kind
			for _, a := range r.Attention {
				if got = append(got, a.Kind); !slices.Contains(Kinds(), a.Kind) || a.Next == "" {
					t.Errorf("%+v is not a listed kind with a next step", a)
				}
			}
			if !slices.Equal(got, c.want) {
				t.Errorf("got %v, want %v in:\n%s", got, c.want, r.StatusText())
			}
		})
	}
}

func TestStatusText(t *testing.T) {
	f := newFixture(t)
	f.served(6 * time.Hour)
	f.run(6*time.Hour, summary.Project{Name: "sales", Harvested: true, PushdownQueries: 1200, PushdownTime: 7200, Actions: []summary.Action{
		{Kind: state.Create, State: state.Done}, {Kind: state.Refresh, State: state.Done},
		{Kind: state.Refresh, State: state.Finished}, {Kind: state.Refresh, State: state.Finished},
	}})
	f.save(ownModel("AUTOPILOT_ORDERS_1", nil),
		ownModel("AUTOPILOT_STOCK_1", func(r *state.ModelRecord) { r.Online, r.Offline.Reason = false, reason.StoodDown }),
		demand(1, sample(1), 90), verdict(1, day, reason.Accelerated, "", "AUTOPILOT_ORDERS_1"),
		demand(2, sample(2), 30), verdict(2, day, reason.Accelerated, "", "AUTOPILOT_STOCK_1"),
		demand(3, sample(3), 10), verdict(3, day, reason.NeedsTrust, "it would gain columns", "RETURNS"),
		traffic(day, workload.Day{Hits: 5000, Saved: 80 * time.Hour}),
		ledger.Jobs.Put("j1", state.JobRecord{ID: "j1", Model: ref("AUTOPILOT_STOCK_1"), Kind: state.Refresh, Status: "RUNNING", Submitted: now.Add(-time.Hour)}))
	r, err := Status(f.settings, now)
	f.must(err)
	want := strings.ReplaceAll(`1 thing needs attention. The agent has stood down.

Last run  2027-03-10 06:00 UTC (6h00m ago), succeeded after 1h00m
Next run  2027-03-11 06:00 UTC (in 18h00m)

sales
  Last run  read 1,200 pushdown queries (2h00m); created ×1, refreshed ×2
  Shapes    1 of all 3 on record hit an index
  Rows      Same rows as pushdown: 0 shapes. Hits an index, not compared: 1 shape; ~why SHAPE~ has the cause.
  Saved     an estimated 80h on 5,000 queries since 2027-03-09
  Building  AUTOPILOT_STOCK_1: refresh job j1 is RUNNING, submitted 2027-03-10 11:00 UTC (1h00m ago)

  REASON       SHAPES  PUSHDOWN TIME  EXAMPLE           MEANING
  accelerated  1       1h30m          0000000000000001  Kylin confirmed that it hits an index
  stood_down   1       30m            0000000000000002  the model went offline with ~stand-down~
  needs_trust  1       10m            0000000000000003  it would change what a person's model answers

  MODEL               STATE    DATA AGE  INDEXES  SIZE
  AUTOPILOT_ORDERS_1  online   5h00m     1        3.0 MiB
  AUTOPILOT_STOCK_1   offline  5h00m     1        3.0 MiB  the model went offline with ~stand-down~ (stood_down)

Notices
  stood_down  sales: AUTOPILOT_STOCK_1 cannot answer: the model went offline with ~stand-down~
              The next run brings it back.

Needs attention
  needs_trust  sales RETURNS: it would gain columns (1 shape, 10m of pushdown)
               Add the model to [models] trust. See ~why 0000000000000003~.
`, "~", "`")
	if got := r.StatusText(); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestWithoutScheduleTheFirstExpiryIsNamed(t *testing.T) {
	f := newFixture(t)
	f.settings.Schedule.Cron = nil
	f.save(ownModel("A", nil), ownModel("B", func(r *state.ModelRecord) { r.Segments[0].Confirmed = now.Add(-2 * day) }))
	contains(t, f.load().StatusText(), "run again by 2027-03-11 12:00 UTC")
}

func TestReadingLeavesNothingBehind(t *testing.T) {
	f := newFixture(t)
	f.settings.State.Dir = filepath.Join(f.settings.State.Dir, "state")
	contains(t, f.html(), "No run has looked at this project yet")
	if _, err := os.Stat(f.settings.State.Dir); !os.IsNotExist(err) {
		t.Errorf("the state folder was made: %v", err)
	}
}

func TestCorruptLedgerIsAnError(t *testing.T) {
	f := newFixture(t)
	f.must(os.WriteFile(filepath.Join(f.settings.State.Dir, ledger.FileName), []byte(strings.Repeat("no ledger", 100)), 0o600))
	if _, err := Status(f.settings, now); err == nil || !strings.Contains(err.Error(), "corrupt") {
		t.Errorf("got %v", err)
	}
}

func TestForeignTextCannotSteerATerminal(t *testing.T) {
	f := newFixture(t)
	f.spoil(hostile)
	for _, text := range []string{f.load().StatusText(), f.story(1), f.explain(hostile).Text(), f.search(Filter{}).Text()} {
		if contains(t, text, "<script>"); strings.Contains(text, "\x1b") || strings.Contains(text, literal) {
			t.Errorf("an escape or a literal is in %q", text)
		}
	}
}

func TestRunsHaveTheNumbersThatUndoTakes(t *testing.T) {
	f := newFixture(t)
	f.record(summary.Run{ID: 12, Started: now, Ended: now, Projects: []summary.Project{
		{Name: "sales", Harvested: true, Actions: []summary.Action{{Kind: state.Drop, State: state.Done}}}}})
	contains(t, f.load().StatusText(), "(run 12)")
	contains(t, f.html(), `data-label="Run">12<`, "dropped ×1")
}
