package plan

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/indexopt"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
)

// returnedGrace is how long an index that was asked for again may go unread, so that a yearly report keeps it.
const returnedGrace = 400 * day

// maxRowProbes bounds the queries that similarity runs on one model in one run.
const maxRowProbes = 100

// Fate says whether an index goes, and why.
type Fate struct {
	Cause
	Goes  bool
	Cover int64     // takes over its queries
	Due   time.Time // for one that stays: when it goes, unless it is read
}

// judge decides the fates of one model's indexes.
type judge struct {
	asking
	model  *Model
	usage  Usage
	frozen Cause // why nothing of the model may go
	finder *indexopt.Finder
	going  map[int64]bool
	covers map[int64]bool
}

func newJudge(f Facts, m *Model, usage Usage) *judge {
	j := &judge{asking: asking{Facts: f}, model: m, usage: usage, frozen: f.unavailable(m), going: map[int64]bool{}, covers: map[int64]bool{}}
	if !j.frozen.Is() && len(m.Jobs) > 0 {
		j.frozen = Cause{Reason: reason.ModelBusy}
	}
	return j
}

// fates judges the widest indexes first, so that a cover's own fate is known before anything relies on it.
func (j *judge) fates() []Fate {
	indexes := j.model.Indexes
	order := make([]int, len(indexes))
	for i := range order {
		order[i] = i
	}
	width := func(i int) int { return len(indexes[i].Dimensions) + len(indexes[i].Measures) }
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(width(b), width(a)) })
	flagged, fates := j.flagged(), make([]Fate, len(indexes))
	for _, i := range order {
		fates[i] = j.allow(indexes[i], j.strategy(indexes[i], flagged[indexes[i].ID]))
	}
	return fates
}

// flagged applies Kylin's three strategies to today's facts. Of Kylin's own pending removals, which it never
// withdraws, that leaves only similarity to take over, since it rests on row counts that REST does not give.
func (j *judge) flagged() map[int64]reason.Reason {
	flagged, options := map[int64]reason.Reason{}, j.strategies()
	if j.frozen.Is() {
		return flagged
	}
	for _, r := range j.model.Advice {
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
			found, _ := j.ask(rowsProbe(j.model, *j.model.Index(x.ID)), j.Now.Add(-FindingLife))
			built[i].Rows, j.probes = found.Rows, j.probes[:min(len(j.probes), maxRowProbes)]
		}
	}
	for _, v := range indexopt.Evaluate(built, options, j.Now) {
		flagged[v.ID] = reason.Reason(v.Strategy)
	}
	return flagged
}

// protected says why an index is never dropped, whoever asks.
func (j *judge) protected(x Index) Cause {
	switch {
	case j.frozen.Is():
		return j.frozen
	case j.pinned(x):
		return Cause{Reason: reason.Pinned}
	case x.Locked && j.model.Record.Indexes[x.ID].Replaced:
		return Cause{}
	case x.Locked:
		return Cause{Reason: reason.Locked}
	case x.Origin == indexopt.Base:
		return Cause{Reason: reason.BaseIndex}
	case x.Building:
		return Cause{Reason: reason.Building}
	case x.Origin != indexopt.Recommended && j.Settings.Optimize.Level < 3:
		return Cause{Reason: reason.CustomIndex}
	}
	return Cause{}
}

func (j *judge) pinned(x Index) bool {
	pin := j.Settings.Optimize.Pin
	return len(pin) > 0 && pin.Match(fmt.Sprintf("%s:%d", j.model.Name, x.ID))
}

func (j *judge) longStalled() bool { return j.usage.Stalled && j.Now.Sub(j.usage.Moved) > UsageLag }

// strategy says whether some strategy wants an index gone.
func (j *judge) strategy(x Index, flag reason.Reason) Fate {
	r := j.model.Record.Indexes[x.ID]
	stays := func(why reason.Reason) Fate { return Fate{Cause: Cause{Reason: why}} }
	switch cause := j.protected(x); {
	case cause.Is():
		return Fate{Cause: cause}
	case r.Replaced:
		return Fate{Cause: Cause{Reason: reason.Replaced}, Goes: true}
	case !x.Built || r.Owed:
		return stays(reason.NotBuilt)
	case (flag == reason.Included || flag == reason.Similar) && !r.Requested && j.cover(x) != 0:
		return Fate{Cause: Cause{Reason: flag}, Goes: true}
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
	due, rare := r.Idle.Add(patience), flag == reason.LowFrequency && !r.Returned && hits < j.LowFrequencyThreshold()
	rare = rare && j.Now.Sub(r.HitsFrom) > j.Kylin.Window()
	due = workload.Later(due, lastRead.Add(max(patience, UsageLag)))
	switch {
	case rare && !j.longStalled():
		return Fate{Cause: Cause{flag, human.Count(hits, "hit")}, Goes: true}
	case !rare && j.Now.Before(due):
		return Fate{Cause: Cause{Reason: reason.InUse}, Due: due}
	case j.usage.Stalled:
		return stays(reason.UsageStalled)
	}
	return Fate{Cause: Cause{reason.Unread, "since " + human.Date(r.Idle)}, Goes: true}
}

// uncounted adds what history shows to an index's hits in the frequency window, and finds its last read there.
func (j *judge) uncounted(x Index) (hits int64, last time.Time) {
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
func (j *judge) allow(x Index, fate Fate) Fate {
	if !fate.Goes {
		if !fate.Due.IsZero() && !j.trusted(j.model) && j.cover(x) == 0 {
			fate.Due = time.Time{} // it will only be listed
		}
		return fate
	}
	if j.covers[x.ID] {
		return Fate{Cause: Cause{Reason: reason.NeededCover}}
	}
	switch fate.Cover = j.cover(x); {
	case fate.Cover != 0:
		j.covers[fate.Cover] = true
	case fate.Reason == reason.Replaced:
		return Fate{Cause: Cause{Reason: reason.Locked}}
	case !j.trusted(j.model):
		return Fate{Cause: j.needsTrust(j.model, "would lose an index that no other covers, and whose rows the source may no longer have")}
	}
	j.going[x.ID] = true
	return fate
}

// cover finds an index that is staying, and that can answer all of x's queries in all of x's segments.
func (j *judge) cover(x Index) int64 {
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
		if !j.going[id] && j.model.Index(id).builtWherever(x) {
			return id
		}
	}
	return 0
}

// DropChosen plans to drop the indexes that an administrator names. It says why if any of them must stay.
func (f Facts) DropChosen(m *Model, ids []int64) (Action, map[int64]Cause) {
	j, refused := newJudge(f, m, Usage{}), map[int64]Cause{}
	for _, id := range ids {
		j.going[id] = true
	}
	var dropped []Definition
	for _, id := range ids {
		if m.Index(id) == nil {
			refused[id] = cmp.Or(j.frozen, Cause{Reason: reason.IndexDropped})
			continue
		}
		x := *m.Index(id)
		fate := Fate{Cause: j.protected(x)}
		if !fate.Is() {
			why := reason.Requested
			if x.Locked {
				why = reason.Replaced
			}
			fate = Fate{Cause: Cause{Reason: why}, Goes: true}
			if x.Built {
				fate = j.allow(x, fate)
			}
		}
		if !fate.Goes {
			refused[id] = fate.Cause
		}
		dropped = append(dropped, f.Define(m, x, reason.Requested))
	}
	if len(refused) > 0 {
		return Action{}, refused
	}
	return dropAction(m, dropped), nil
}
