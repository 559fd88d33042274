package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// derived lists the joined tables whose foreign key one of the indexes holds. If such a table has a
// snapshot, whoever made it, Kylin answers a query on any of its columns from that index and the snapshot.
func derived(joins []kylinapi.Join, indexes []Index) (tables []string) {
	for _, j := range joins {
		if slices.ContainsFunc(indexes, func(x Index) bool {
			return !slices.ContainsFunc(j.On.ForeignKey, func(column string) bool { return !slices.Contains(x.Dimensions, column) })
		}) {
			tables = append(tables, strings.ToUpper(j.Table))
		}
	}
	return tables
}

// derivedFor is [derived] for a new model, among the joins that it would have because of this shape.
func (n Need) derivedFor(s workload.Shape, database string) []string {
	tables := derived(n.Model.Joins, []Index{{Index: n.Adds[0].Index}})
	if len(tables) == 0 {
		return nil
	}
	named := sqlshape.Read(s.Sample, database).Tables
	return slices.DeleteFunc(tables, func(table string) bool { return !slices.Contains(named, table) })
}

// staleSnapshot holds snapshots to the same age as the agent's own data.
func (f Facts) staleSnapshot(tables []string) Cause {
	for _, table := range tables {
		if taken, ok := f.Snapshots[table]; ok && f.Now.Sub(taken) >= f.Settings.Models.StaleAfter {
			return Cause{reason.StaleSnapshot, fmt.Sprintf("the snapshot of %s dates from %s", table, human.Time(taken))}
		}
	}
	return Cause{}
}

// NeedsSnapshots reports whether the agent's models could answer through snapshots, and whether
// one that is online would go offline for a snapshot as last seen.
func (f Facts) NeedsSnapshots() (needed, urgent bool) {
	for _, m := range f.Models {
		if m.Own() && len(m.Record.Derives) > 0 {
			needed, urgent = true, urgent || m.Online() && f.staleSnapshot(m.Record.Derives).Is()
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
func (m *Model) NeedsSettings() bool { return m.Own() && len(m.Joins) > 0 }

// AgainstSnapshots returns what it takes to give a model, which has these overrides, those against snapshots.
func AgainstSnapshots(m *Model, has map[string]string) (actions []Action) {
	for _, change := range []bool{false, true} {
		settings := map[string]string{}
		for key, want := range snapshotSettings {
			if value, ok := has[key]; value != want && ok == change {
				settings[key] = want
			}
		}
		if len(settings) > 0 {
			actions = append(actions, Action{Kind: Configure, Cause: Cause{Reason: reason.NoSnapshots}, Model: m.Ref(), Settings: settings, Change: change})
		}
	}
	return actions
}
