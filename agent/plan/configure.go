package plan

import (
	"fmt"

	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
)

// Configuration gives one of the agent's models its mark, and pins the settings that its answers depend on.
// There is no action if the model has them all, or if its settings have not been read.
func (p *Planner) Configuration(m *state.Model) state.Action {
	if !m.Own() || m.Config == nil {
		return state.Action{}
	}
	settings := p.Installation.Mark(m.Model)
	// An index that is built from a saved flat table has the old rows.
	settings["kylin.engine.persist-flattable-enabled"] = "false"
	if len(m.Joins) > 0 { // a lookup snapshot would outlive the model, and never expire
		settings["kylin.snapshot.manual-management-enabled"] = "true"
		settings["kylin.engine.persist-flat-use-snapshot-enabled"] = "false"
	}
	settings[state.PruningKey], settings[state.MarkOffline] = "", ""
	if m.Partitioned() { // both would answer for a range that is unbuilt, or empty, by other rules
		settings["kylin.query.mpp-on-the-fly-layouts-enabled"] = "false"
		settings["kylin.query.max-measure-segment-pruner-before-days"] = "-1"
	}
	if m.Partitioned() && p.Unpruned(m.Record.Graph.Fact) {
		settings[state.PruningKey] = "0"
	}
	a := state.Action{Kind: state.Configure, Cause: state.Cause{Reason: reason.OwnSettings}, Model: m.Ref(), Settings: settings}
	if a.IsSetIn(*m.Config) {
		return state.Action{}
	}
	return a
}

// MarkOffline keeps in Kylin that the agent, and no person, took a model offline.
func MarkOffline(m *state.Model) state.Action {
	mark := fmt.Sprintf("%s/%d", m.Record.Offline.Reason, int64(m.Record.OfflineBuild))
	return state.Action{Kind: state.Configure, Cause: m.Record.Offline, Model: m.Ref(), Settings: map[string]string{state.MarkOffline: mark}}
}
