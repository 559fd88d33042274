package step

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/execute"
	"github.com/kylin-autopilot/kylin-autopilot/agent/guard"
	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/agent/observe"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan/design"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan/look"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/rows"
	"github.com/kylin-autopilot/kylin-autopilot/agent/source"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// Compare runs each shape that one of the agent's indexes answers both ways, once. If the rows differ, that index goes.
type Compare struct {
	Base
	Executor execute.Executor
	Guard    *guard.Guard

	tried map[sqlshape.ID]bool
}

// Run is the step.
func (s *Compare) Run(ctx context.Context) error {
	_, err := s.Some(ctx, math.MaxInt64)
	return err
}

// Some starts comparisons for as long as the limit allows, and reports whether any are left.
func (s *Compare) Some(ctx context.Context, limit time.Duration) (more bool, err error) {
	if s.DryRun {
		return false, nil
	}
	if s.tried == nil {
		s.tried = map[sqlshape.ID]bool{}
	}
	planner := look.From(s.Store.Facts())
	unusual := map[sqlshape.ID]bool{}
	var shapes []workload.Shape
	err = s.Store.Ledger.EachUnproven(func(shape workload.Shape) {
		// A shape that is known to get wrong rows is checked each time, since any new index may answer it.
		if planner.ToCompare(shape) && (!s.tried[shape.ID] || isWrong(shape)) {
			shape.Sample = cmp.Or(shape.HitSample, shape.Sample)
			shapes, unusual[shape.ID] = append(shapes, shape), look.Unusual(shape)
		}
	})
	slices.SortStableFunc(shapes, func(a, b workload.Shape) int {
		return cmp.Or(plan.First(isWrong(a), isWrong(b)), plan.First(isUntried(a), isUntried(b)), plan.First(unusual[a.ID], unusual[b.ID]))
	})
	for i := 0; err == nil && i < len(shapes); i++ {
		if s.Store.Now().Sub(planner.Now) >= limit {
			return true, nil
		}
		s.progress("comparing rows: %d of %s", i+1, human.Count(len(shapes), "shape"))
		err = s.carryOn(s.check(ctx, shapes[i]))
	}
	return false, err
}

func isWrong(s workload.Shape) bool {
	return s.Comparison.Outcome == string(rows.Different) || design.KnownFault(s.Sample).Exists()
}

// isUntried keeps a query that times out each time from using up the budget of the others.
func isUntried(s workload.Shape) bool { return s.Comparison.Outcome != string(rows.NotCompared) }

func (s *Compare) check(ctx context.Context, shape workload.Shape) error {
	known := design.KnownFault(shape.Sample)
	if shape.Comparison.Outcome == string(rows.Different) {
		known = state.Because(shape.Reason, shape.Detail)
	}
	if !known.Exists() && look.From(s.Store.Facts()).LeftToCompare() <= min(shape.Before(), time.Minute) {
		return nil
	}
	route, hits, err := s.ourHits(ctx, shape, s.Kylin.RoutesNow)
	switch {
	case err != nil:
		return err
	case len(hits) == 0 && len(route.Hits) > 0 && shape.Comparison.Outcome == "":
		return s.note(shape, rows.NotCompared, "an index of a person's answers it")
	case len(hits) == 0: // its dates may be withdrawn for now
		return s.note(shape, rows.Outcome(shape.Comparison.Outcome), shape.Comparison.Note)
	}
	if !known.Exists() {
		if known, err = s.inexact(ctx, shape, hits); err != nil {
			return err
		}
	}
	if known.Exists() {
		return s.stop(ctx, shape, known)
	}
	if shape.Reason != reason.Accelerated && !shape.Last.After(shape.LastHit) {
		if err := s.Store.SetVerdict([]workload.Shape{shape}, design.From(s.Store.Facts()).Verified(shape, route.Answer, route.Ran)); err != nil {
			return err
		}
	}
	planner := look.From(s.Store.Facts())
	if slices.ContainsFunc(hits, func(hit kylinapi.Hit) bool {
		m := planner.Model(hit.ModelID)
		return planner.AwaitsLook(m, time.Time{}) || look.HoldsNothing(m)
	}) {
		return s.note(shape, "", "")
	}
	return s.compare(ctx, shape, route.Hits)
}

// ourHits finds which of the agent's indexes answer a shape.
func (s *Compare) ourHits(ctx context.Context, shape workload.Shape, ask func(context.Context, []string) ([]observe.Route, error)) (observe.Route, []kylinapi.Hit, error) {
	routes, err := ask(ctx, []string{sqlshape.Runnable(shape.Sample)})
	if err != nil || routes[0].Pushdown {
		return observe.Route{}, nil, err
	}
	for _, hit := range routes[0].Hits {
		if m := s.Store.Model(hit.ModelID); m != nil && m.Index(hit.Index) == nil { // between runs, no indexes have been read
			_, err = s.Kylin.Model(ctx, m.ID)
		}
	}
	f := s.Store.Facts()
	return routes[0], slices.DeleteFunc(slices.Clone(routes[0].Hits), func(hit kylinapi.Hit) bool { return !f.Ours(hit.ModelID, hit.Index) }), err
}

var distinct = regexp.MustCompile(`(?i)\bdistinct\b`)

// inexact finds a fault that equal rows would not disprove: an estimate can be right by chance, and a stored clock is right for a day.
func (s *Compare) inexact(ctx context.Context, shape workload.Shape, hits []kylinapi.Hit) (state.Cause, error) {
	suspected := map[reason.Reason]bool{reason.NotDeterministic: sqlshape.Volatile(shape.Sample), reason.Approximate: distinct.MatchString(shape.Sample)}
	if !suspected[reason.NotDeterministic] && !suspected[reason.Approximate] {
		return state.Cause{}, nil
	}
	for _, hit := range hits {
		for whole, err := range s.Kylin.Definitions(ctx, hit.ModelID) {
			m := s.Store.Model(hit.ModelID)
			if err != nil || m == nil || m.Index(hit.Index) == nil {
				return state.Cause{}, err
			}
			if cause := design.InexactIndex(whole, *m.Index(hit.Index)); suspected[cause.Reason] && !design.Excused(cause, shape.Sample) {
				return cause, nil
			}
		}
	}
	return state.Cause{}, nil
}

// compare believes a difference only if a look at the content then confirms the data, and the difference shows again.
func (s *Compare) compare(ctx context.Context, shape workload.Shape, hits []kylinapi.Hit) error {
	s.tried[shape.ID] = true
	began := s.Store.Now()
	verdict, err := s.bothWays(ctx, shape)
	if err != nil || verdict.Outcome != rows.Different {
		return cmp.Or(err, s.note(shape, verdict.Outcome, verdict.Why))
	}
	for pass := range 2 { // the second look finds a load that came during the second comparison
		for _, hit := range hits {
			if err := s.Guard.Look(ctx, look.Content(hit.ModelID, pass == 0)); err != nil {
				return err
			}
			planner := look.From(s.Store.Facts())
			m := planner.Model(hit.ModelID)
			switch {
			case m == nil, !m.Record.Watch.Changed(source.Always).Before(began):
				delete(s.tried, shape.ID)
				return s.note(shape, "", "")
			case planner.AwaitsLook(m, began): // the index may be wrong, so it is soon tried again
				delete(s.tried, shape.ID)
				return s.note(shape, "", "the rows differ, but the source may have changed since the build")
			case planner.Unsure(m) != "":
				return s.note(shape, rows.NotCompared, "the rows differ, but "+planner.Unsure(m))
			}
		}
		if pass == 0 {
			verdict, err = s.bothWays(ctx, shape)
		}
		if err != nil || verdict.Outcome != rows.Different {
			return cmp.Or(err, s.note(shape, verdict.Outcome, verdict.Why))
		}
	}
	detail := fmt.Sprintf("for a query of %s, %s", cmp.Or(shape.User, "an administrator"), verdict.Why)
	if verdict.Column != "" && !strings.Contains(detail, verdict.Column) {
		detail += ", in the column " + verdict.Column
	}
	return s.stop(ctx, shape, state.Because(reason.AnswersDiffer, detail))
}

// bothWays has no outcome if no index answered after all.
func (s *Compare) bothWays(ctx context.Context, shape workload.Shape) (rows.Verdict, error) {
	sql := rows.SQL(shape.Sample)
	index, pushdown, err := s.Kylin.BothWays(ctx, sql, sqlshape.Read(sql, s.Store.Server().DefaultDatabase).Tables)
	if err != nil {
		return rows.Verdict{}, err
	}
	return rows.Compare(sql, index, pushdown), nil
}

func (s *Compare) note(shape workload.Shape, outcome rows.Outcome, why string) error {
	return s.Store.Save(ledger.NoteComparison(shape.ID, workload.Comparison{Outcome: string(outcome), At: s.Store.Now(), Note: why}))
}
