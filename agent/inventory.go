package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/indexopt"
	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
)

// The values of [IndexInfo.Fate].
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

// IndexInfo is an index and its fate.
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
	Fate     string          `json:"fate"`
	plan.Cause
	Date time.Time `json:"date,omitzero"` // when it goes unless it is read, or when it was dropped
}

// Inventories lists the indexes of one project or of all, as the next run would judge them. It changes nothing.
func (a *Agent) Inventories(ctx context.Context, projectName string) ([]Inventory, error) {
	var all []Inventory
	var mu sync.Mutex
	err := a.inspect(ctx, projectName, func(p *project, ctx context.Context) error {
		indexes, err := p.inventory(ctx)
		mu.Lock()
		defer mu.Unlock()
		all = append(all, Inventory{p.result.Name, indexes})
		return err
	})
	slices.SortFunc(all, func(a, b Inventory) int { return cmp.Compare(a.Project, b.Project) })
	return all, err
}

// inspect does work that changes nothing in each project, and returns all that failed.
func (a *Agent) inspect(ctx context.Context, projectName string, work func(*project, context.Context) error) error {
	names, err := a.projects(projectName)
	if err != nil {
		return err
	}
	run, err := a.command(ctx, reading, names, work)
	return cmp.Or(err, context.Cause(ctx), failures(run))
}

func failures(run summary.Run) (err error) {
	for _, p := range run.Projects {
		for _, text := range p.Errors {
			err = errors.Join(err, fmt.Errorf("%s: %s", p.Name, text))
		}
	}
	return err
}

func (p *project) inventory(ctx context.Context) (indexes []IndexInfo, err error) {
	saved, err := ledger.Dropped.All(p.book)
	if err != nil {
		return nil, err
	}
	err = p.eachPruning(ctx, func(m *plan.Model, pruning plan.Pruning) error {
		for i, fate := range pruning.Fates {
			x := m.Indexes[i]
			info := IndexInfo{Model: m.Name, ID: x.ID, Table: x.Table, Origin: x.Origin, Columns: x.Dimensions, Measures: x.Measures, ShardBy: x.ShardBy,
				Size: x.Size, Usage: x.Usage, LastRead: m.Record.Indexes[x.ID].LastRead, Fate: Stays, Cause: fate.Cause, Date: fate.Due}
			if fate.Goes {
				info.Fate = Goes
			}
			indexes = append(indexes, info)
		}
		return nil
	})
	for _, d := range slices.SortedFunc(maps.Values(saved), func(a, b plan.Definition) int {
		return cmp.Or(b.Dropped.Compare(a.Dropped), cmp.Compare(a.Model.Name, b.Model.Name), cmp.Compare(a.ID, b.ID))
	}) {
		indexes = append(indexes, IndexInfo{Model: d.Model.Name, ID: d.ID, Table: d.Table, Origin: d.Origin, Columns: d.Dimensions, Measures: d.Measures,
			ShardBy: d.ShardBy, Size: d.Size, Fate: Dropped, Cause: plan.Cause{Reason: d.Reason}, Date: d.Dropped})
	}
	return indexes, err
}
