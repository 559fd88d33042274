package plan

import (
	"fmt"

	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
)

// StaleSnapshot holds snapshots to the same age as the agent's own data.
func (p *Planner) StaleSnapshot(tables []string) state.Cause {
	for _, table := range tables {
		if taken, ok := p.Snapshots[table]; ok && p.Now.Sub(taken) >= p.Settings.Models.StaleAfter {
			return state.Because(reason.StaleSnapshot, fmt.Sprintf("the snapshot of %s dates from %s", table, human.Time(taken)))
		}
	}
	return state.Cause{}
}

// NeedsSnapshots reports whether the agent's models could answer through snapshots, and whether
// one that is online would go offline for a snapshot as last seen.
func (p *Planner) NeedsSnapshots() (needed, urgent bool) {
	for _, m := range p.Models {
		if m.Own() && len(m.Record.Derives) > 0 {
			needed, urgent = true, urgent || m.Online() && p.StaleSnapshot(m.Record.Derives).Exists()
		}
	}
	return needed, urgent
}

// snapshotSettings keep a model's builds from making or joining lookup snapshots.
var snapshotSettings = map[string]string{
	"kylin.snapshot.manual-management-enabled":       "true",
	"kylin.engine.persist-flat-use-snapshot-enabled": "false",
}

// NeedsSettings reports whether a model's builds would make lookup snapshots that are the agent's doing.
func NeedsSettings(m *state.Model) bool { return m.Own() && len(m.Joins) > 0 }

// AgainstSnapshots returns what it takes to give a model, which has these overrides, those against snapshots.
func AgainstSnapshots(m *state.Model, has map[string]string) (actions []state.Action) {
	for _, change := range []bool{false, true} {
		settings := map[string]string{}
		for key, want := range snapshotSettings {
			if value, ok := has[key]; value != want && ok == change {
				settings[key] = want
			}
		}
		if len(settings) > 0 {
			actions = append(actions, state.Action{Kind: state.Configure, Cause: state.Cause{Reason: reason.NoSnapshots}, Model: m.Ref(), Settings: settings, Change: change})
		}
	}
	return actions
}
