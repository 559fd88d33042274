package load

import (
	"cmp"
	"slices"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/source"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// manySegments is how many may wait for a rebuild before that counts as rebuilding the whole model.
const manySegments = 3

// own plans for one of the agent's models. Between runs it has only the model's record to go by, which is enough to tell that there is work.
func (p Planner) own(m *state.Model) plan.Work {
	work := p.job(m)
	if work.Action.Exists() || p.needsSegments(m) {
		var since time.Time
		if p.Sources[m.Record.Graph.Fact].Failure != "" { // it may never have been described
			since = p.Started
		}
		p.Describe(m.Record.Graph.Fact, since)
	}
	if a := p.repartition(m, work); a.Exists() {
		return plan.Work{Action: a}
	}
	if a := p.tile(m); a.Exists() && m.Online() { // cutting leaves a hole for a moment
		return plan.Work{Action: state.Action{Kind: state.TakeOffline, Cause: a.Cause, Model: m.Ref()}}
	} else if a.Exists() {
		return plan.Work{Action: a}
	}
	if m.Record.Offline.Exists() {
		return p.comeBack(m, work)
	}
	return work
}

// comeBack plans for a model that the agent took offline. A job that finishes switches it online, so no other
// wrong segment may be left by then.
func (p Planner) comeBack(m *state.Model, work plan.Work) plan.Work {
	offline := m.Record.Offline
	var wrong []state.SegmentRecord
	for _, s := range m.Record.Segments {
		if p.Wrong(m, s).Exists() || s.Built && s.Held == nil && offline.Reason != reason.Recutting {
			wrong = append(wrong, s)
		}
	}
	switch a := work.Action; {
	case len(wrong) == 0 && len(m.Record.Segments) > 0:
		return plan.Work{Action: state.Action{Kind: state.BringOnline, Cause: state.Cause{Reason: reason.Confirmed}, Model: m.Ref()}}
	case len(wrong) == 1 && a.Kind == state.Refresh && a.Segment() == wrong[0].ID:
		return work
	case !m.Partitioned(), !a.Exists() && len(wrong) == 0:
		return plan.Work{Hold: cmp.Or(work.Hold, offline)}
	}
	for _, s := range wrong {
		if due, _ := p.due(m, s); !due.Exists() && !p.Open(m, s) { // it has yet to settle, or a look may still confirm it
			return plan.Work{Hold: offline}
		}
	}
	return plan.Work{Action: plan.On(state.Withdraw, offline, m, wrong...)}
}

// job picks the most urgent job: fresh data, the newest first, comes before new indexes and older days.
func (p Planner) job(m *state.Model) plan.Work {
	if len(m.Record.Indexes) == 0 || len(m.Indexes) > 0 && len(m.Wanted()) == 0 {
		return plan.Work{}
	}
	var hold state.Cause
	for _, next := range []func(*state.Model) plan.Work{p.rebuild, p.fillRecent, p.addIndexes, p.fillHistory, p.merge} {
		work := next(m)
		if a := work.Action; a.Exists() && !p.cannotBuild(m, a).Exists() && !p.overBudget(a).Exists() {
			return work
		} else if a.Exists() {
			work.Hold = cmp.Or(p.cannotBuild(m, a), p.overBudget(a))
		}
		hold = cmp.Or(hold, work.Hold)
	}
	return plan.Work{Hold: hold}
}

func (p Planner) rebuild(m *state.Model) (work plan.Work) {
	var due []state.SegmentRecord
	var cause state.Cause
	for _, s := range slices.Backward(m.Record.Segments) {
		why, hold := p.due(m, s)
		if why.Exists() && p.size(m, s) > p.Settings.Pushdown.MaxSourceSize {
			why, hold = state.Cause{}, tooLarge(m, p.size(m, s))
		}
		if why.Exists() {
			due, cause = append(due, s), cmp.Or(cause, why)
		}
		work.Hold = cmp.Or(work.Hold, hold)
	}
	if len(due) == 0 {
		return work
	}
	// After a failure it leaves new indexes out, or one that cannot be built would let all the others go stale.
	a := p.refresh(m, due[0], cause, m.Record.Failures == 0 && p.Task == state.Run)
	a.NewWork = len(due) > manySegments && !p.recent(m, due[0])
	return plan.Work{Action: a}
}

// due says why a segment should be read from the source again, or else what holds that back.
func (p Planner) due(m *state.Model, s state.SegmentRecord) (due, hold state.Cause) {
	if s.Built && s.Held != nil && len(s.Changes) == 0 && m.Record.Watch.Failing.IsZero() && !p.Blind(m) { // as nearly all are
		return due, hold
	}
	age, rules := p.Age(s.Confirmed), p.Settings.Models
	old := state.Because(reason.RefreshDue, "its data is "+human.Duration(age)+" old")
	switch {
	case p.Open(m, s), !p.wanted(m, s), !p.settled(m, s):
	case !s.Built && s.Used:
		due = state.Because(reason.SourceChanged, s.Days.String())
	case !s.Built:
	case len(s.Changes) > 0 && p.Wrong(m, s).Exists():
		due = state.Because(reason.SourceChanged, s.Changes[0].Table+", "+s.Days.String())
	case !s.Loaded.Before(p.Started) && m.Online(): // the rest is done at most once in a run
	case len(s.Changes) > 0:
		return p.tolerated(m, s)
	case s.Held == nil && m.Record.Offline.Exists() && m.Record.Offline.Reason != reason.Recutting:
		due = old
	case p.Task == state.Round:
	case s.Held == nil && (p.Task == state.Sync || !p.Blind(m) && m.Record.Watch.Failing.IsZero()): // `sync TABLE` follows a load
		due = state.Cause{Reason: reason.Unconfirmed}
	case age >= rules.RefreshAfter && p.Blind(m), age >= rules.StaleAfter && !m.Record.Watch.Failing.IsZero():
		if len(m.ToBuild()) == 0 {
			hold = p.littleChange(m, age, func() (float64, bool) { return p.countedChange(m) })
		}
		if !hold.Exists() {
			due = old
		}
	}
	return due, hold
}

// tolerated plans for a change that the settings let the segment go on answering after.
func (p Planner) tolerated(m *state.Model, s state.SegmentRecord) (due, hold state.Cause) {
	age, largest := p.Age(s.Confirmed), slices.MaxFunc(s.Changes, func(a, b source.Change) int { return cmp.Compare(a.Share, b.Share) })
	if hold := p.littleChange(m, age, func() (float64, bool) { return largest.Share, true }); hold.Exists() {
		return state.Cause{}, hold
	}
	if p.Task == state.Round && p.Sources[largest.Table].Live(p.Now) && age < p.Settings.Models.RefreshAfter { // it would be rebuilt all day
		return state.Cause{}, state.Cause{}
	}
	return state.Because(reason.SourceChanged, largest.Table+", "+s.Days.String()), state.Cause{}
}

// settled reports whether the source has stood still for long enough. A run waits only for one that has changed during its build.
func (p Planner) settled(m *state.Model, s state.SegmentRecord) bool {
	waits := p.Task == state.Round || s.Loading.Spoiled() != "" && p.Spoiled[m.ID] > 1
	return !waits || p.Now.Sub(m.Record.Watch.Changed(s.Days)) >= p.Settings.Source.Settle
}

// refresh names no index where it can, because the new segment holds only those that are named.
func (p Planner) refresh(m *state.Model, s state.SegmentRecord, cause state.Cause, withNew bool) state.Action {
	a, wanted := plan.On(state.Refresh, cause, m, s), m.Wanted()
	old := slices.DeleteFunc(slices.Clone(wanted), func(x state.Index) bool { return m.Record.Indexes[x.ID].ToBuild && !x.Built })
	if !withNew && len(old) > 0 {
		wanted = old
	}
	switch {
	case s.Built && len(lacking(wanted, s.ID)) == 0:
	case len(wanted) == len(m.Wanted()) && !m.LeftUnbuilt():
		a.AllIndexes = true
	default:
		a.Indexes = ids(wanted)
	}
	return a
}

func (p Planner) fillRecent(m *state.Model) plan.Work {
	if p.Task != state.Run && !m.Record.Loaded() {
		return plan.Work{}
	}
	work := p.fill(m, func(s state.SegmentRecord) bool { return p.recent(m, s) })
	work.Action.NewWork = work.Action.Exists() && !m.Record.Loaded()
	return work
}

func (p Planner) fillHistory(m *state.Model) plan.Work {
	work := p.fill(m, func(s state.SegmentRecord) bool {
		return (p.Task == state.Run || m.Record.Replaced.Overlaps(s.Days)) && !p.recent(m, s)
	})
	if a := &work.Action; a.Exists() && m.Record.Replaced.Overlaps(a.Days[0]) {
		a.Reason = reason.SourceChanged
	}
	work.Action.NewWork = work.Action.Exists()
	return work
}

// fill builds, in one job, segments that no job has read the source for. Recent ones have a job of their own,
// because a change to one of them ends the job.
func (p Planner) fill(m *state.Model, chosen func(state.SegmentRecord) bool) plan.Work {
	wanted := m.Wanted()
	if had := slices.DeleteFunc(slices.Clone(wanted), func(x state.Index) bool { return !m.Record.Indexes[x.ID].WasBuilt }); len(had) > 0 && (m.Record.AdditionFails || p.Task != state.Run) {
		wanted = had
	}
	work := p.build(m, wanted, func(s state.SegmentRecord) bool {
		return !s.Built && !s.Used && chosen(s) && p.wanted(m, s) && !p.Open(m, s) && p.settled(m, s)
	})
	if a := &work.Action; a.Exists() && m.Partitioned() {
		a.Detail = source.Span{From: a.Days[0].From, To: a.Days[len(a.Days)-1].To}.String()
	}
	return work
}

// addIndexes builds new indexes in segments that hold data. That reads the source again, so it must be known to be the same.
func (p Planner) addIndexes(m *state.Model) plan.Work {
	if p.Task != state.Run {
		return plan.Work{}
	}
	missing := slices.DeleteFunc(m.Wanted(), state.Index.Whole)
	lacks := func(s state.SegmentRecord) bool { return s.Built && len(lacking(missing, s.ID)) > 0 }
	confirmed := func(s state.SegmentRecord) bool {
		return s.Held != nil && len(s.Changes) == 0 && m.Record.Watch.Failing.IsZero()
	}
	work := p.build(m, missing, func(s state.SegmentRecord) bool { return lacks(s) && confirmed(s) && p.recent(m, s) })
	if !work.Action.Exists() {
		work = p.build(m, missing, func(s state.SegmentRecord) bool { return lacks(s) && confirmed(s) })
	}
	if i := slices.IndexFunc(m.Record.Segments, lacks); i >= 0 && !work.Action.Exists() && !work.Hold.Exists() {
		if failure := m.Record.Watch.Failure; failure.Exists() && !p.Blind(m) {
			return plan.Work{Hold: failure}
		}
		work.Action = p.refresh(m, m.Record.Segments[i], state.Because(reason.Demand, human.Count(len(missing), "new index")), true)
	}
	work.Action.NewWork, work.Action.AddsIndexes = work.Action.Exists(), work.Action.Exists()
	return work
}

// build takes as many of the chosen segments, the newest first, as one job may read.
func (p Planner) build(m *state.Model, indexes []state.Index, chosen func(state.SegmentRecord) bool) (work plan.Work) {
	var segments []state.SegmentRecord
	total, limit := int64(0), p.Settings.Pushdown.MaxSourceSize
	for _, s := range slices.Backward(m.Record.Segments) {
		if !chosen(s) {
			continue
		}
		if size := p.size(m, s); size > limit {
			work.Hold = tooLarge(m, size)
		} else if total+size <= limit && len(segments) < kylinapi.MaxSegments {
			segments, total = append(segments, s), total+size
		}
	}
	if len(segments) == 0 {
		return work
	}
	a := plan.On(state.Build, state.Because(reason.Demand, human.Count(len(indexes), "new index")), m, segments...)
	a.Indexes = ids(indexes)
	return plan.Work{Action: a}
}
