package ledger

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
)

var noon = time.Date(2027, 3, 4, 12, 0, 0, 0, time.UTC)

// highID does not fit a signed integer.
const highID sqlshape.ID = 1<<63 + 5

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func opened(t *testing.T, open func(string) (*Ledger, error), dir string) Project {
	t.Helper()
	l, err := open(dir)
	check(t, err)
	t.Cleanup(func() { l.Close() })
	return l.Project("sales")
}

func seen(id sqlshape.ID, sample string, at time.Time, scanned int64) Change {
	return Absorb(workload.Harvest{Cursor: workload.Cursor{From: at}, Shapes: map[sqlshape.ID]*workload.Seen{id: {Sample: sample,
		Demand: workload.Demand{Runs: 1, Time: time.Minute, First: at, Last: at, ScannedBytes: scanned, ScannedRows: scanned / 10}}}}, 1, at)
}

func TestDemandAddsUp(t *testing.T) {
	sales, later := opened(t, Open, t.TempDir()), noon.Add(time.Hour)
	verdict := workload.Verdict{Reason: reason.Accelerated, ModelID: "m", Model: "M", Index: 1, Decided: noon}
	check(t, sales.Save(seen(highID, "old", noon, 900), SetVerdict(highID, verdict, 1), seen(highID, "new", later, 50)))
	got, _, err := sales.Project("SALES").Shape(highID)
	want := workload.Shape{ID: highID, Sample: "new", Verdict: verdict, Verified: noon, Proven: true, Unserved: time.Minute,
		Demand: workload.Demand{Runs: 2, Time: 2 * time.Minute, First: noon, Last: later, ScannedBytes: 900, ScannedRows: 90}}
	if err != nil || got != want {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestExpiryKeepsOnlyThatAShapeWasAccelerated(t *testing.T) {
	sales, later := opened(t, Open, t.TempDir()), noon.Add(time.Hour)
	check(t, sales.Save(seen(1, "a", noon, 0), seen(2, "b", noon, 0), SetVerdict(2, workload.Verdict{Reason: reason.Accelerated, Decided: noon}, 1),
		Submit(3, "c"), Expire(later)))
	var left []string
	check(t, sales.EachShape(func(s workload.Shape) { left = append(left, s.Sample) }))
	check(t, sales.Save(seen(2, "b", later, 0)))
	if back, _, _ := sales.Shape(2); fmt.Sprint(left) != "[c]" || !back.Proven || back.Runs != 1 || back.First != later {
		t.Errorf("%q are left; then %+v", left, back)
	}
}

func TestAnIntentIsPendingUntilItsOutcomeAndHoldsNoSQL(t *testing.T) {
	dir := t.TempDir()
	sales := opened(t, Open, dir)
	e := Entry{At: noon, Patience: time.Minute, Outcome: state.Pending, Action: state.Action{Kind: state.Create, Fact: "DW.F", SQL: []string{"select 'x'"}}}
	check(t, sales.Intend(&e))
	e.Action.SQL = nil
	if pending, err := opened(t, Read, dir).Pending(); err != nil || !reflect.DeepEqual(pending, []Entry{e}) {
		t.Fatalf("got %+v, %v", pending, err)
	}
	e.Outcome, e.Action.Model = state.Done, state.Ref{ID: "m", Name: "M"}
	check(t, sales.Save(Conclude(e)))
	pending, _ := sales.Pending()
	if journal, err := sales.Journal("m", 9); err != nil || len(pending) > 0 || !reflect.DeepEqual(journal, []Entry{e}) {
		t.Errorf("got %+v, %v, and %d pending", journal, err, len(pending))
	}
}

func TestAScratchCopyAndAReaderChangeNothing(t *testing.T) {
	dir := t.TempDir() + "/a ?#%b"
	check(t, os.Mkdir(dir, 0o700))
	sales := opened(t, Open, dir)
	check(t, sales.Save(seen(1, "a", noon, 0)))
	scratch := opened(t, Scratch, dir)
	check(t, scratch.Save(seen(1, "a", noon, 0)))
	inScratch, _, _ := scratch.Shape(1)
	err := opened(t, Read, dir).Save(seen(1, "a", noon, 0))
	if kept, _, _ := sales.Shape(1); inScratch.Runs != 2 || kept.Runs != 1 || err == nil {
		t.Errorf("%d runs in the copy, %d kept, %v", inScratch.Runs, kept.Runs, err)
	}
}

func TestAFullDiskLosesNothing(t *testing.T) {
	sales := opened(t, Open, t.TempDir())
	check(t, sales.Save(seen(1, "a", noon, 0)))
	_, err := sales.db.Exec("PRAGMA max_page_count = 1")
	check(t, err)
	err = sales.Save(seen(1, "a", noon.Add(time.Hour), 0), seen(2, strings.Repeat("b", 1<<20), noon.Add(time.Hour), 0))
	if _, ok := errors.AsType[*Error](err); !ok || !strings.Contains(err.Error(), "disk is full") {
		t.Fatalf("got %v", err)
	}
	cursors, _ := Cursors.All(sales)
	if kept, _, _ := sales.Shape(1); kept.Runs != 1 || cursors[""].From != noon {
		t.Errorf("the figures and the cursor should both be as before: %+v, %+v", kept, cursors)
	}
}
