package look

import (
	"testing"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/rows"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

func TestWhatCouldNotBeComparedIsTriedAgain(t *testing.T) {
	failed := rows.Compare("select 1", kylinapi.Answer{Failure: "HTTP 504"}, kylinapi.Answer{}).Why
	now := time.Date(2027, 1, 4, 6, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		why  string
		ago  time.Duration
		task state.Task
		want bool
	}{
		{failed, time.Hour, state.Run, true},
		{failed, time.Hour, state.Round, false},
		{"the answer has 10000 rows or more", plan.Week - time.Hour, state.Run, false},
		{"the answer has 10000 rows or more", plan.Week, state.Run, true},
	} {
		shape := workload.Shape{Comparison: workload.Comparison{Outcome: string(rows.NotCompared), Note: c.why, At: now.Add(-c.ago)}}
		if got := From(state.Facts{Now: now, Session: state.Session{Task: c.task}}).ToCompare(shape); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}
