package agent

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

const (
	// harvestSlices is how many parts of the period are read side by side.
	harvestSlices = 3
	// clockMargin takes in the queries of a Kylin node whose clock runs ahead.
	clockMargin = 24 * time.Hour
	// maxNamesInURL keeps a request within what proxies commonly take.
	maxNamesInURL = 6000
)

// harvest reads what is new in history: the pushdowns, and the hits on the models that the agent cares for.
// The figures and the cursor are saved together, so each query counts once.
func (p *project) harvest(ctx context.Context) error {
	cursors, err := ledger.Cursors.All(p.book)
	if err != nil {
		return err
	}
	before, served, err := p.book.Before()
	if err != nil {
		return err
	}
	f := p.facts()
	cursor, ok := cursors[""]
	if !ok {
		cursor.From = f.Now.Add(-p.settings.API.Lookback)
	}
	tally := workload.NewTally(workload.Rules{Pushdown: f.Settings.Pushdown, Database: f.Kylin.DefaultDatabase, Zone: p.zone, Before: before}, cursor, f.Now)
	answeredBy := slices.Concat(f.Settings.Pushdown.Engines, modelFilter(f.Models, served))
	if err := p.guarded(ctx, func() error { return p.readHistory(ctx, tally, split(cursor.From, f.Now), answeredBy) }); err != nil {
		return err
	}
	return p.absorb(ctx, tally.Harvest())
}

func (p *project) readHistory(ctx context.Context, tally *workload.Tally, parts []kylinapi.HistoryFilter, answeredBy []string) error {
	var read atomic.Int64
	return inParallel(ctx, parts, func(ctx context.Context, _ int, filter kylinapi.HistoryFilter) error {
		var shaper sqlshape.Shaper
		filter.OnlySucceeded, filter.AnsweredBy = true, answeredBy
		for query, err := range p.api.History(ctx, filter) {
			if err != nil {
				return fmt.Errorf("cannot read the query history: %w", err)
			}
			if tally.Add(query, &shaper); read.Add(1)%1000 == 0 {
				p.progress("reading history: %s", human.Count(read.Load(), "query"))
			}
		}
		return nil
	})
}

func (p *project) absorb(ctx context.Context, h workload.Harvest) error {
	changes := []ledger.Change{ledger.Absorb(h, p.runID, p.now())}
	for table, live := range h.Live {
		p.known.Live[table] = p.known.Live[table].Merge(live)
		changes = append(changes, ledger.Live.Put(table, p.known.Live[table]))
	}
	if err := p.book.Save(changes...); err != nil {
		return err
	}
	r := &p.result
	r.Harvested, r.PushdownQueries, r.PushdownTime, r.Oversized, r.Dropped = true, h.Queries, summary.SecondsOf(h.Time), h.Oversized, h.Dropped
	for _, s := range h.Shapes {
		r.Shapes += int(min(s.Runs, 1))
	}
	p.log.Info("read the query history", "pushdown_queries", r.PushdownQueries, "shapes", r.Shapes)
	if len(h.Live) > 0 && !p.readOnly {
		return p.guard(ctx) // one of those tables may have a model
	}
	return nil
}

// modelFilter asks for the hits on the agent's own models, and on those that it gave a shape to.
func modelFilter(models []*plan.Model, served map[string]bool) (names []string) {
	length := 0
	for _, m := range models {
		if m.Own() || served[m.ID] {
			names, length = append(names, m.Name), length+len("&realization=")+len(m.Name)
		}
	}
	if length > maxNamesInURL {
		return []string{kylinapi.ByAnyModel}
	}
	return names
}

func split(from, now time.Time) (parts []kylinapi.HistoryFilter) {
	to, length := now.Add(clockMargin), max(now.Sub(from), 0)/harvestSlices
	for i := time.Duration(harvestSlices - 1); i >= 0; i-- {
		parts = append(parts, kylinapi.HistoryFilter{From: from.Add(i * length), To: to})
		to = from.Add(i * length)
	}
	return parts
}

// expire forgets what is older than [state] keep.
func (p *project) expire(context.Context) error {
	now, keep := p.now(), p.settings.State.Keep
	changes := []ledger.Change{ledger.Expire(now.Add(-keep)), ledger.ExpirePayback(now.Add(-max(keep, p.known.Settings.Optimize.UnusedAfter)))}
	for table, live := range p.known.Live {
		if now.Sub(workload.Later(live.Direct, live.Joined)) > keep {
			changes = append(changes, ledger.Live.Remove(table))
		}
	}
	for sql, finding := range p.known.Findings {
		if now.Sub(finding.At) > plan.FindingLife {
			changes = append(changes, ledger.Findings.Remove(sql))
		}
	}
	return p.book.Save(changes...)
}
