package agent

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// prune drops what nobody needs. It comes after the builds, so that a replacement exists before its predecessor goes.
func (p *project) prune(ctx context.Context) error {
	dropped := false
	err := p.eachPruning(ctx, func(m *plan.Model, pruning plan.Pruning) error {
		for i, fate := range pruning.Fates {
			x := m.Indexes[i]
			m.NoteFate(x.ID, fate, p.now())
			if fate.Reason == reason.NeedsTrust || fate.Reason == reason.UsageStalled || fate.Reason == reason.OverBudget {
				p.hold(m, "drop", fate.Cause)
			}
		}
		if pruning.Action.Kind == "" {
			return nil
		}
		err := p.do(ctx, pruning.Action)
		dropped = dropped || err == nil
		return p.carryOn(err)
	})
	if err != nil || !dropped {
		return err
	}
	return p.afterDrops(ctx)
}

// afterDrops finds where the shapes of the dropped indexes have gone, and frees the storage if asked to.
func (p *project) afterDrops(ctx context.Context) error {
	if err := p.verify(ctx, scope{}); err != nil || !p.known.Settings.Optimize.CleanStorage {
		return err
	}
	return p.do(ctx, plan.Action{Kind: plan.CleanStorage, Cause: plan.Cause{Reason: reason.Requested, Detail: "files of dropped indexes"}})
}

// eachPruning plans for each model in turn, within one budget.
func (p *project) eachPruning(ctx context.Context, visit func(*plan.Model, plan.Pruning) error) error {
	worth, err := p.book.Worth(p.now().Add(-p.known.Settings.Optimize.UnusedAfter))
	if err != nil {
		return err
	}
	f := p.facts()
	if err := inParallel(ctx, f.Models, func(ctx context.Context, _ int, m *plan.Model) error { return p.readRecentHits(ctx, f, m) }); err != nil {
		return err
	}
	pruner := pruner{project: p, budget: p.known.Settings.Optimize.MaxDrops}
	for _, m := range slices.Clone(p.known.Models) {
		pruning, err := pruner.plan(ctx, m, plan.Usage{Worth: worth[m.ID]})
		if err != nil {
			return fmt.Errorf("cannot judge the indexes of %s: %w", m.Name, err)
		}
		if pruning.Action.Kind == plan.Retire {
			pruner.budget--
		} else {
			pruner.budget -= len(pruning.Action.Indexes)
		}
		if err := visit(m, pruning); err != nil {
			return err
		}
	}
	return nil
}

type pruner struct {
	*project
	budget  int
	stalled *bool // once known
}

// plan judges a model on what the survey saw. Only if something is to go does it gather
// the costly evidence, look again, and judge again.
func (p *pruner) plan(ctx context.Context, m *plan.Model, usage plan.Usage) (plan.Pruning, error) {
	pruning, err := p.judge(ctx, m, usage)
	if err != nil || pruning.Action.Kind == "" {
		return pruning, err
	}
	if usage.Stalled, err = p.countersStalled(ctx); err != nil {
		return pruning, err
	}
	usage.Moved, usage.Reads = p.marks[ledger.UsageMoved], map[int64][]time.Time{}
	// The counters may have stopped at any time since they were last known to run, so history has to speak for that time.
	longest := max(p.known.Settings.Optimize.UnusedAfter, p.known.Kylin.Window())
	usage.Since = workload.Later(p.marks[ledger.UsageCounted].Add(-plan.UsageLag), p.known.Started.Add(-longest))
	enough := p.known.LowFrequencyThreshold()
	err = p.eachHit(ctx, kylinapi.HistoryFilter{From: usage.Since, AnsweredBy: []string{m.Name}}, func(hit kylinapi.Hit, at time.Time) bool {
		if reads := usage.Reads[hit.Index]; hit.ModelID == m.ID && int64(len(reads)) <= enough {
			usage.Reads[hit.Index] = append(reads, at)
		}
		return true
	})
	if err == nil {
		err = p.listJobs(ctx)
	}
	if err != nil {
		return pruning, err
	}
	if m, _, err := p.look(ctx, m.ID); err != nil || m == nil {
		return plan.Pruning{}, err
	}
	if err := p.readRecentHits(ctx, p.facts(), m); err != nil {
		return plan.Pruning{}, err
	}
	return p.judge(ctx, m, usage)
}

func (p *project) readRecentHits(ctx context.Context, f plan.Facts, m *plan.Model) error {
	for _, tableIndexes := range []bool{false, true} {
		if f.NeedsRecentHits(m, tableIndexes) {
			hits, err := p.api.RecentHits(ctx, m.ID, tableIndexes)
			if err != nil {
				return fmt.Errorf("cannot read the recent hits of %s: %w", m.Name, err)
			}
			m.SeeRecentHits(hits)
		}
	}
	return nil
}

func (p *pruner) judge(ctx context.Context, m *plan.Model, usage plan.Usage) (plan.Pruning, error) {
	pruning := p.facts().Prune(m, usage, p.budget)
	asked, err := p.answer(ctx, pruning.Probes)
	if asked {
		pruning = p.facts().Prune(m, usage, p.budget)
	}
	return pruning, err
}

// countersStalled reports whether no usage counter has moved since the last run, though queries hit indexes.
func (p *pruner) countersStalled(ctx context.Context) (bool, error) {
	moved := p.marks[ledger.UsageMoved]
	if p.stalled != nil || !moved.Before(p.known.Started) {
		return p.stalled != nil && *p.stalled, nil
	}
	stalled := false
	filter := kylinapi.HistoryFilter{From: moved.Add(-plan.UsageLag), AnsweredBy: []string{kylinapi.ByAnyModel}, PageSize: 200}
	err := p.eachHit(ctx, filter, func(hit kylinapi.Hit, _ time.Time) bool {
		stalled = p.known.Model(hit.ModelID) != nil
		return !stalled
	})
	p.stalled = &stalled
	return stalled, err
}

// eachHit visits the hits of people's queries since the filter's start, newest first, for as long as visit returns true.
func (p *project) eachHit(ctx context.Context, filter kylinapi.HistoryFilter, visit func(kylinapi.Hit, time.Time) bool) error {
	filter.To, filter.OnlySucceeded = p.now().Add(clockMargin), true
	for query, err := range p.api.History(ctx, filter) {
		if err != nil {
			return err
		}
		for _, hit := range query.Hits {
			if !workload.IsProbe(query) && !visit(hit, query.Time.Time()) {
				return nil
			}
		}
	}
	return nil
}
