package step

import (
	"context"
	"fmt"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/plan/prune"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// EachPruning plans what to drop from each model in turn, within one budget.
func (b Base) EachPruning(ctx context.Context, visit func(*state.Model, prune.Pruning) error) error {
	f := b.Store.Facts()
	worth, err := b.Store.Ledger.Worth(f.Now.Add(-f.Settings.Optimize.UnusedAfter))
	if err != nil {
		return err
	}
	if err := b.Kylin.RecentHits(ctx, f.Models, prune.From(f).NeedsRecentHits); err != nil {
		return err
	}
	p := pruner{Base: b, budget: f.Settings.Optimize.MaxDrops}
	for _, listed := range f.Models {
		m, pruning, err := p.plan(ctx, listed.ID, prune.Usage{Worth: worth[listed.ID]})
		if err != nil {
			return fmt.Errorf("cannot judge the indexes of %s: %w", listed.Name, err)
		} else if m == nil {
			continue
		}
		p.budget -= pruning.Drops()
		if err := visit(m, pruning); err != nil {
			return err
		}
	}
	return nil
}

type pruner struct {
	Base
	budget  int
	stalled *bool // once known
}

// plan goes by what the survey saw. Only if something is to go does it gather the costly evidence, read the model again,
// and plan again. It returns the model that the plan is for, or nil if that has gone.
func (p *pruner) plan(ctx context.Context, id string, usage prune.Usage) (*state.Model, prune.Pruning, error) {
	m, pruning, err := p.decide(ctx, id, usage)
	if err != nil || !pruning.Action.Exists() {
		return m, pruning, err
	}
	if err := p.readUsage(ctx, m, &usage); err != nil {
		return nil, pruning, err
	}
	if err := p.Kylin.Jobs(ctx); err != nil {
		return nil, pruning, err
	}
	if m, err = p.Kylin.Model(ctx, id); err != nil || m == nil {
		return nil, pruning, err
	}
	if err := p.Kylin.RecentHits(ctx, []*state.Model{m}, prune.From(p.Store.Facts()).NeedsRecentHits); err != nil {
		return nil, pruning, err
	}
	return p.decide(ctx, id, usage)
}

func (p *pruner) decide(ctx context.Context, id string, usage prune.Usage) (m *state.Model, pruning prune.Pruning, err error) {
	for range 2 { // the second time, with the answers to the probes
		m = p.Store.Model(id)
		if m == nil {
			return nil, prune.Pruning{}, nil
		}
		pruning = prune.From(p.Store.Facts()).Prune(m, usage, p.budget)
		if asked, err := p.answer(ctx, pruning.Probes); !asked {
			return m, pruning, err
		}
	}
	return m, pruning, nil
}

// readUsage reads from history what Kylin's counters may not show.
func (p *pruner) readUsage(ctx context.Context, m *state.Model, usage *prune.Usage) (err error) {
	if usage.Stalled, err = p.countersStalled(ctx); err != nil {
		return err
	}
	planner := prune.From(p.Store.Facts())
	usage.Moved, usage.Since, usage.Reads = planner.Times[state.UsageMoved], planner.UncountedSince(), map[int64][]time.Time{}
	enough := planner.LowFrequencyThreshold()
	return p.Kylin.EachHit(ctx, kylinapi.HistoryFilter{From: usage.Since, AnsweredBy: []string{m.Name}}, func(hit kylinapi.Hit, at time.Time) bool {
		if reads := usage.Reads[hit.Index]; hit.ModelID == m.ID && int64(len(reads)) <= enough {
			usage.Reads[hit.Index] = append(reads, at)
		}
		return true
	})
}

// countersStalled reports whether no usage counter has moved since the last run, though queries hit indexes.
func (p *pruner) countersStalled(ctx context.Context) (bool, error) {
	f := p.Store.Facts()
	moved := f.Times[state.UsageMoved]
	if p.stalled != nil || !moved.Before(f.Started) {
		return p.stalled != nil && *p.stalled, nil
	}
	stalled := false
	filter := kylinapi.HistoryFilter{From: moved.Add(-prune.UsageLag), AnsweredBy: []string{kylinapi.ByAnyModel}, PageSize: 200}
	err := p.Kylin.EachHit(ctx, filter, func(hit kylinapi.Hit, _ time.Time) bool {
		stalled = f.Model(hit.ModelID) != nil
		return !stalled
	})
	p.stalled = &stalled
	return stalled, err
}
