package bench

import (
	"fmt"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
)

// manyShapes has every tenth shape accelerated by one of the models, and the others left alone.
func (s *stage) manyShapes(n int, models []state.Ref) []ledger.Change {
	now, shapes := time.Now(), map[sqlshape.ID]*workload.Seen{}
	changes := []ledger.Change{ledger.Absorb(workload.Harvest{Shapes: shapes}, 1, now)}
	for i := range n {
		id, q := sqlshape.ID(s.rand.Uint64()), s.pushdown(s.shape(i%len(models)))
		shapes[id] = &workload.Seen{Sample: q.SQL, Demand: workload.Demand{Runs: 1, Time: q.Duration, First: now, Last: now}}
		verdict := workload.Verdict{Reason: reason.TooFewRuns, Detail: "it needs 2", Decided: now}
		if m := models[i/10%len(models)]; i%10 == 0 {
			verdict = workload.Verdict{Reason: reason.Accelerated, ModelID: m.ID, Model: m.Name, Index: 1, Decided: now}
		}
		changes = append(changes, ledger.SetVerdict(id, verdict, 1))
	}
	return changes
}

// yearOfRefreshes has each model refreshed every day: an entry for the write, and one for the job's end.
func yearOfRefreshes(models []state.Ref) (changes []ledger.Change) {
	for ago := 365; ago > 0; ago-- {
		at := time.Now().Add(-time.Duration(ago) * day)
		traffic := map[workload.Date]*workload.Day{workload.DateOf(at): {Pushdowns: 1000, PushdownTime: 1000 * time.Minute, Hits: 9000, Saved: 9000 * time.Minute}}
		changes = append(changes, ledger.Absorb(workload.Harvest{Days: traffic}, 1, at))
		for i, m := range models {
			at, job := at.Add(time.Duration(i)*3*time.Minute), fmt.Sprint(m.ID, "-", ago)
			refresh := state.Action{Kind: state.Refresh, Cause: state.Cause{Reason: reason.RefreshDue, Detail: "its data is 24h00m old"},
				Model: m, Segments: []string{job}, Job: job, Tag: state.TagPrefix + job}
			changes = append(changes,
				ledger.Note(ledger.Entry{At: at, Action: refresh, Outcome: state.Done}),
				ledger.Note(ledger.Entry{At: at.Add(3 * time.Minute), Action: state.Action{Kind: state.Refresh, Model: m, Job: job}, Outcome: state.Finished, Note: "took 3m"}),
				ledger.AddPayback(m.ID, at, workload.Payback{RefreshTime: 3 * time.Minute}),
				ledger.AddPayback(m.ID, at, workload.Payback{Hits: 45, Saved: 45 * time.Minute}),
				ledger.AddPayback(m.ID, at, workload.Payback{Reads: 45}))
		}
	}
	return changes
}

// acceleratedShape returns the cheapest that the first project has.
func (s *stage) acceleratedShape() (id sqlshape.ID) {
	l, err := ledger.Read(s.stateDir())
	check(s.t, err)
	defer l.Close()
	check(s.t, l.Project(projectName(0)).EachShape(func(shape workload.Shape) {
		if shape.Reason == reason.Accelerated {
			id = shape.ID
		}
	}))
	return id
}
