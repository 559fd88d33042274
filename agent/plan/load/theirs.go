package load

import (
	"fmt"
	"slices"

	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/indexopt"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// theirs plans for a person's model: the indexes that the agent added, and a refresh if [models] refresh asks for one.
func (p Planner) theirs(m *state.Model) plan.Work {
	toBuild := m.ToBuild()
	var hold state.Cause
	if p.refreshDue(m) {
		hold = p.skipRefresh(m)
		if !hold.Exists() {
			return plan.Work{Action: p.refreshTheirs(m, toBuild)}
		}
	}
	if len(toBuild) == 0 {
		return plan.Work{Hold: hold}
	}
	if hold := p.refuseToBuild(m, toBuild); hold.Exists() {
		return plan.Work{Hold: hold}
	}
	a := state.Action{Kind: state.Build, Cause: state.Because(reason.Demand, human.Count(len(toBuild), "new index")), Model: m.Ref(),
		Indexes: ids(toBuild), NewWork: true, AddsIndexes: m.Record.HasData()}
	size := int64(0)
	for _, s := range slices.Backward(m.Segments) {
		if len(lacking(toBuild, s.ID)) == 0 {
			continue
		}
		size += sourceSize(m, s.ID)
		if size > p.Settings.Pushdown.MaxSourceSize && len(a.Segments) == 0 {
			return plan.Work{Hold: tooLarge(m, size)}
		} else if size > p.Settings.Pushdown.MaxSourceSize || len(a.Segments) == kylinapi.MaxSegments {
			break
		}
		a.Segments = append(a.Segments, s.ID)
	}
	return plan.Work{Action: a}
}

func tooLarge(m *state.Model, size int64) state.Cause {
	return state.Because(reason.TooLarge, fmt.Sprintf("one segment of %s would read about %s", m.Name, human.Size(size)))
}

// refreshDue goes by when the latest segment was made, which a refresh renews. So one run refreshes a model at most once.
func (p Planner) refreshDue(m *state.Model) bool {
	if len(m.Segments) == 0 || len(m.Indexes) == 0 || !m.Record.HasData() || !p.Settings.Models.Refresh.Match(m.Name) {
		return false
	}
	made := m.Segments[len(m.Segments)-1].Created.Time()
	return p.KylinAge(made) >= p.Settings.Models.RefreshAfter && made.Before(p.Started)
}

// skipRefresh says why a refresh that is due by age is left out.
func (p Planner) skipRefresh(m *state.Model) state.Cause {
	switch {
	case m.Partitioned():
		return state.Cause{Reason: reason.Partitioned}
	case slices.ContainsFunc(m.Indexes, func(x state.Index) bool { return x.Locked && !m.Covered(x.Index) }):
		return state.Cause{Reason: reason.LockedIndex} // a refresh leaves out locked indexes
	case m.Source > p.Settings.Pushdown.MaxSourceSize:
		return tooLarge(m, m.Source)
	}
	return p.littleChange(m, p.Now.Sub(m.Record.DataTime()), func() (float64, bool) { return p.countedChange(m) })
}

// refreshTheirs builds the new indexes in the same job where it can, which saves reading the source twice.
// After a failure it leaves them out, or one index that cannot be built would let all the others go stale.
func (p Planner) refreshTheirs(m *state.Model, toBuild []state.Index) state.Action {
	a := plan.On(state.Refresh, state.Because(reason.RefreshDue, "its data is "+human.Duration(p.Now.Sub(m.Record.DataTime()))+" old"), m, m.Record.Segments...)
	a.AllIndexes = len(toBuild) > 0 && m.Record.Failures == 0 && !m.LeftUnbuilt() && !p.refuseToBuild(m, toBuild).Exists()
	return a
}

// refuseToBuild applies the rules for additions again, since trust may have lapsed. Once a base
// index has been replaced, though, stopping half-way does the greater harm.
func (p Planner) refuseToBuild(m *state.Model, toBuild []state.Index) state.Cause {
	if slices.ContainsFunc(toBuild, func(x state.Index) bool { return x.Origin == indexopt.Base }) {
		return state.Cause{}
	}
	for _, x := range toBuild {
		if cause := p.RefuseAddition(m, plan.Addition{Index: x.Index}, 0); cause.Exists() && !m.Record.Indexes[x.ID].Requested {
			return cause
		}
	}
	return state.Cause{}
}
