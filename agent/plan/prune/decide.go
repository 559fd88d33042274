package prune

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/indexopt"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// returnedGrace is how long an index that was asked for again may go unread, so that a yearly report keeps it.
const returnedGrace = 400 * plan.Day

// maxRowProbes bounds the queries that similarity runs on one model in one run.
const maxRowProbes = 100

// pruner decides on one model's indexes.
type pruner struct {
	Planner
	model  *state.Model
	usage  Usage
	frozen state.Cause // why nothing of the model may go
	finder *indexopt.Finder
	going  map[int64]bool
	covers map[int64]bool
}

func (p Planner) pruner(m *state.Model, usage Usage) *pruner {
	j := &pruner{Planner: p, model: m, usage: usage, frozen: p.Unavailable(m), going: map[int64]bool{}, covers: map[int64]bool{}}
	if !j.frozen.Exists() && len(m.Jobs) > 0 {
		j.frozen = state.Cause{Reason: reason.ModelBusy}
	}
	return j
}

// decisions takes the widest indexes first, so that a cover's own decision is known before anything relies on it.
func (j *pruner) decisions() []state.Decision {
	indexes := j.model.Indexes
	order := make([]int, len(indexes))
	for i := range order {
		order[i] = i
	}
	width := func(i int) int { return len(indexes[i].Dimensions) + len(indexes[i].Measures) }
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(width(b), width(a)) })
	flagged, decisions := j.flagged(), make([]state.Decision, len(indexes))
	for _, i := range order {
		decisions[i] = j.allow(indexes[i], j.strategy(indexes[i], flagged[indexes[i].ID]))
	}
	return decisions
}

// flagged applies Kylin's three strategies to today's facts. Of Kylin's own pending removals, which it never
// withdraws, that leaves only similarity to take over, since it rests on row counts that REST does not give.
func (j *pruner) flagged() map[int64]reason.Reason {
	flagged, options := map[int64]reason.Reason{}, j.strategies()
	if j.frozen.Exists() {
		return flagged
	}
	for _, r := range j.model.Recommended {
		if !r.Add && r.Memo.Source == "SIMILAR" && options.Level == 3 {
			flagged[r.Index] = reason.Similar
		}
	}
	var built []indexopt.Index
	for _, x := range j.model.Indexes {
		if x.Built && flagged[x.ID] == "" {
			built = append(built, x.Index)
		}
	}
	counted := indexopt.NeedRows(built, options)
	for i, x := range built {
		if _, needed := slices.BinarySearch(counted, x.ID); needed && len(x.Dimensions) > 0 {
			found, _ := j.Ask(rowsProbe(j.model, *j.model.Index(x.ID)), j.Now.Add(-plan.ResultLife))
			built[i].Rows, j.Probes = found.Rows, j.Probes[:min(len(j.Probes), maxRowProbes)]
		}
	}
	for _, v := range indexopt.Evaluate(built, options, j.Now) {
		flagged[v.ID] = reason.Reason(v.Strategy)
	}
	return flagged
}

// protected says why an index is never dropped, whoever asks.
func (j *pruner) protected(x state.Index) state.Cause {
	switch {
	case j.frozen.Exists():
		return j.frozen
	case j.Pinned(j.model, x.ID):
		return state.Cause{Reason: reason.Pinned}
	case x.Locked && j.model.Record.Indexes[x.ID].Replaced:
		return state.Cause{}
	case x.Locked:
		return state.Cause{Reason: reason.Locked}
	case x.Origin == indexopt.Base:
		return state.Cause{Reason: reason.BaseIndex}
	case x.Building:
		return state.Cause{Reason: reason.Building}
	case x.Origin != indexopt.Recommended && j.Settings.Optimize.Level < 3:
		return state.Cause{Reason: reason.CustomIndex}
	}
	return state.Cause{}
}

func (j *pruner) longStalled() bool { return j.usage.Stalled && j.Now.Sub(j.usage.Moved) > UsageLag }

// strategy says whether some strategy wants an index gone.
func (j *pruner) strategy(x state.Index, flag reason.Reason) state.Decision {
	r := j.model.Record.Indexes[x.ID]
	stays := func(why reason.Reason) state.Decision { return state.Decision{Cause: state.Cause{Reason: why}} }
	switch cause := j.protected(x); {
	case cause.Exists():
		return state.Decision{Cause: cause}
	case r.Replaced:
		return state.Decision{Cause: state.Cause{Reason: reason.Replaced}, Goes: true}
	case !x.Built || r.ToBuild:
		return stays(reason.NotBuilt)
	case (flag == reason.Included || flag == reason.Similar) && !r.Requested && j.cover(x) != 0:
		return state.Decision{Cause: state.Cause{Reason: flag}, Goes: true}
	case x.Origin != indexopt.Recommended:
		return stays(reason.CustomIndex)
	case j.Settings.Optimize.Level < 2:
		return stays(reason.LevelTooLow)
	}
	patience := j.Settings.Optimize.UnusedAfter
	if r.Returned {
		patience = max(patience, returnedGrace)
	}
	hits, lastRead := j.uncounted(x)
	due, rare := j.Clock.Latest(r.Idle).Add(patience), flag == reason.LowFrequency && !r.Returned && hits < j.LowFrequencyThreshold()
	rare = rare && j.Now.Sub(r.HitsFrom) > j.Kylin.Window()
	due = workload.Later(due, lastRead.Add(max(patience, UsageLag)))
	switch {
	case rare && !j.longStalled():
		return state.Decision{Cause: state.Because(flag, human.Count(hits, "hit")), Goes: true}
	case !rare && j.Now.Before(due):
		return state.Decision{Cause: state.Cause{Reason: reason.InUse}, Due: due}
	case j.usage.Stalled:
		return stays(reason.UsageStalled)
	}
	return state.Decision{Cause: state.Because(reason.Unread, "since "+human.Date(r.Idle)), Goes: true}
}

// uncounted adds what history shows to an index's hits in the frequency window, and finds its last read there.
func (j *pruner) uncounted(x state.Index) (hits int64, last time.Time) {
	window := j.Now.Add(-j.Kylin.Window())
	for _, at := range j.usage.Reads[x.ID] {
		if last = workload.Later(last, at); at.After(window) {
			hits++
		}
	}
	if j.usage.Since.After(window) {
		return x.Hits + hits, last // some may count twice, which errs towards keeping it
	}
	return max(x.Hits, hits), last
}

// allow lets an index go only if nothing that is needed goes with it.
func (j *pruner) allow(x state.Index, decision state.Decision) state.Decision {
	if !decision.Goes {
		if !decision.Due.IsZero() && !j.Trusted(j.model) && j.cover(x) == 0 {
			decision.Due = time.Time{} // it will only be listed
		}
		return decision
	}
	if j.covers[x.ID] {
		return state.Decision{Cause: state.Cause{Reason: reason.NeededCover}}
	}
	decision.Cover = j.cover(x)
	switch {
	case decision.Cover != 0:
		j.covers[decision.Cover] = true
	case decision.Reason == reason.Replaced:
		return state.Decision{Cause: state.Cause{Reason: reason.Locked}}
	case !j.Trusted(j.model):
		return state.Decision{Cause: j.NeedsTrust(j.model, "would lose an index that no other covers, and whose rows the source may no longer have")}
	}
	j.going[x.ID] = true
	return decision
}

// cover finds an index that is staying, and that can answer all of x's queries in all of x's segments.
func (j *pruner) cover(x state.Index) int64 {
	if j.finder == nil {
		var usable []indexopt.Index
		for _, c := range j.model.Indexes {
			if c.Built && !c.Locked {
				usable = append(usable, c.Index)
			}
		}
		j.finder = indexopt.NewFinder(usable)
	}
	for id := range j.finder.Covering(x.Index) {
		if !j.going[id] && j.model.Index(id).BuiltWherever(x) {
			return id
		}
	}
	return 0
}

// DropChosen plans to drop the indexes that an administrator names. It says why if any of them must stay.
func (p Planner) DropChosen(m *state.Model, ids []int64) (state.Action, map[int64]state.Cause) {
	j, refused := p.pruner(m, Usage{}), map[int64]state.Cause{}
	for _, id := range ids {
		j.going[id] = true
	}
	var dropped []state.Definition
	for _, id := range ids {
		if m.Index(id) == nil {
			refused[id] = cmp.Or(j.frozen, state.Cause{Reason: reason.IndexDropped})
			continue
		}
		x := *m.Index(id)
		decision := state.Decision{Cause: j.protected(x)}
		if !decision.Exists() {
			why := reason.Requested
			if x.Locked {
				why = reason.Replaced
			}
			decision = state.Decision{Cause: state.Cause{Reason: why}, Goes: true}
			if x.Built {
				decision = j.allow(x, decision)
			}
		}
		if !decision.Goes {
			refused[id] = decision.Cause
		}
		dropped = append(dropped, p.define(m, x, reason.Requested))
	}
	if len(refused) > 0 {
		return state.Action{}, refused
	}
	return dropAction(m, dropped), nil
}

// rowsProbe counts an aggregate index's rows, with a query that the index itself can answer.
func rowsProbe(m *state.Model, x state.Index) plan.Probe {
	columns := sqlshape.QuoteAll(x.Dimensions)
	sql := fmt.Sprintf("SELECT COUNT(*) FROM (SELECT %s FROM %s GROUP BY %s) AS T", columns, plan.FromClause(m.Model), columns)
	return plan.Probe{SQL: sql, Route: kylinapi.OnlyIndex, Counts: true}
}
