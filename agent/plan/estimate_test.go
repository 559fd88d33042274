package plan

import (
	"testing"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
)

func TestEstimateOfBuildTime(t *testing.T) {
	small, smaller := state.JobCost{Bytes: 2 << 20, Took: 2 * time.Minute}, state.JobCost{Bytes: 1 << 20, Took: time.Minute}
	large := state.JobCost{Bytes: 10 << 30, Took: 11 * time.Minute}
	for name, c := range map[string]struct {
		past []state.JobCost
		want time.Duration
	}{
		"no job":                        {nil, 0},
		"small jobs tell only of start": {[]state.JobCost{small, smaller}, time.Minute},
		"a large job":                   {[]state.JobCost{large}, 110 * time.Minute},
		"both":                          {[]state.JobCost{smaller, large}, 101 * time.Minute},
	} {
		planner := Planner{Facts: state.Facts{JobCosts: c.past}}
		if got := planner.Estimate(100<<30, 1).BuildTime().Round(time.Minute); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
