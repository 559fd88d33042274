package plan

import (
	"fmt"
	"slices"

	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
)

// StaleSnapshot holds snapshots to the same standard as the agent's own data.
func (p *Planner) StaleSnapshot(tables []string) state.Cause {
	for _, table := range tables {
		if taken, ok := p.Snapshots[table]; ok && (p.KylinAge(taken) >= p.Settings.Models.StaleAfter || taken.Before(p.Sources[table].Changed)) {
			return state.Because(reason.StaleSnapshot, fmt.Sprintf("the snapshot of %s dates from %s", table, human.Time(taken)))
		}
	}
	return state.Cause{}
}

// NeedsSnapshots reports whether the agent's models could answer through snapshots, and whether one that is
// online may have to go offline for a snapshot: one as last seen, or one from before a change that came since.
func (p *Planner) NeedsSnapshots() (needed, urgent bool) {
	changed := func(table string) bool { return p.Sources[table].Changed.After(p.Times[state.SnapshotsRead]) }
	for _, m := range p.Models {
		if derives := m.Record.Derives; m.Own() && len(derives) > 0 {
			needed, urgent = true, urgent || m.Online() && (p.StaleSnapshot(derives).Exists() || slices.ContainsFunc(derives, changed))
		}
	}
	return needed, urgent
}
