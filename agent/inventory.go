package agent

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/indexopt"
	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan/prune"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
)

// The values of [IndexInfo.Decision].
const (
	Stays   = "stays"
	Goes    = "goes" // at the next run
	Dropped = "dropped"
)

// Inventory is a project's indexes, with those that the agent has dropped.
type Inventory struct {
	Project string
	Indexes []IndexInfo
}

// IndexInfo is an index and its d.
type IndexInfo struct {
	Model    string          `json:"model"`
	ID       int64           `json:"id"`
	Table    bool            `json:"table_index"`
	Origin   indexopt.Origin `json:"origin"`
	Columns  []string        `json:"columns"`
	Measures []string        `json:"measures,omitzero"`
	ShardBy  []string        `json:"shard_by,omitzero"`
	Size     int64           `json:"bytes"`
	Usage    int64           `json:"usage"`
	LastRead time.Time       `json:"last_read,omitzero"` // when a run saw its usage rise
	Decision string          `json:"fate"`
	state.Cause
	Date time.Time `json:"date,omitzero"` // when it goes unless it is read, or when it was dropped
}

// Inventories lists the indexes of one project or of all, as the next run would decide on them. It changes nothing.
func (a *Agent) Inventories(ctx context.Context, projectName string) ([]Inventory, error) {
	var all collected[Inventory]
	err := a.inspect(ctx, reading, projectName, func(p *project, ctx context.Context) error {
		indexes, err := p.inventory(ctx)
		all.add(Inventory{p.store.Name, indexes})
		return err
	})
	slices.SortFunc(all.items, func(a, b Inventory) int { return cmp.Compare(a.Project, b.Project) })
	return all.items, err
}

// inspect does work that has a result of its own in each project, and returns all that failed.
func (a *Agent) inspect(ctx context.Context, how access, projectName string, do work) error {
	names, err := a.projects(projectName)
	if err != nil {
		return err
	}
	run, err := a.act(ctx, how, names, ready(do))
	return cmp.Or(err, context.Cause(ctx), run.Err())
}

func (p *project) inventory(ctx context.Context) (indexes []IndexInfo, err error) {
	saved, err := ledger.Dropped.All(p.store.Ledger)
	if err != nil {
		return nil, err
	}
	err = p.base.EachPruning(ctx, func(m *state.Model, pruning prune.Pruning) error {
		for i, d := range pruning.Decisions {
			x := m.Indexes[i]
			info := IndexInfo{Model: m.Name, ID: x.ID, Table: x.Table, Origin: x.Origin, Columns: x.Dimensions, Measures: x.Measures, ShardBy: x.ShardBy,
				Size: x.Size, Usage: x.Usage, LastRead: m.Record.Indexes[x.ID].LastRead, Decision: Stays, Cause: d.Cause, Date: d.Due}
			if d.Goes {
				info.Decision = Goes
			}
			indexes = append(indexes, info)
		}
		return nil
	})
	for _, d := range slices.SortedFunc(maps.Values(saved), func(a, b state.Definition) int {
		return cmp.Or(b.Dropped.Compare(a.Dropped), cmp.Compare(a.Model.Name, b.Model.Name), cmp.Compare(a.ID, b.ID))
	}) {
		indexes = append(indexes, IndexInfo{Model: d.Model.Name, ID: d.ID, Table: d.Table, Origin: d.Origin, Columns: d.Dimensions, Measures: d.Measures,
			ShardBy: d.ShardBy, Size: d.Size, Decision: Dropped, Cause: state.Cause{Reason: d.Reason}, Date: d.Dropped})
	}
	return indexes, err
}
