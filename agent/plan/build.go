package plan

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/indexopt"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// Work is the next step on a model: an Action, a Hold that keeps a due one back, or neither.
type Work struct {
	Action Action
	Hold   Cause
	Probes []Probe
}

// Due reports whether there is a job to submit.
func (w Work) Due() bool { return w.Action.Kind.IsJob() }

// Work plans a model's next job. refreshed says that this run has loaded the model, or tried to.
func (f Facts) Work(m *Model, refreshed bool) Work {
	a := asking{Facts: f}
	owed, refresh := m.Owed(), !refreshed && f.RefreshDue(m)
	if len(owed) == 0 && !refresh {
		// No job will bring back a model that holds nothing, and Kylin adds no index to one that is offline.
		if m.Record.Offline.Is() && m.Record.Loaded.IsZero() && len(m.Jobs) == 0 && !f.cannotBuild(m).Is() {
			return Work{Action: Action{Kind: BringOnline, Cause: Cause{reason.Demand, "it holds no data"}, Model: m.Ref()}}
		}
		return Work{}
	}
	if hold := f.cannotBuild(m); hold.Is() {
		return Work{Hold: hold}
	}
	wait := f.backingOff(m)
	if wait.Is() && (!refresh || !m.Record.AdditionFails) {
		return Work{Hold: wait}
	}
	var hold Cause
	if refresh {
		hold = a.skipRefresh(m, owed)
	}
	var action Action
	switch {
	case refresh && !hold.Is() && (m.Segments[0].Indexes > 0 || !m.leftUnbuilt()):
		action = a.refresh(m, owed)
	case len(owed) == 0, wait.Is():
		return Work{Hold: cmp.Or(wait, hold), Probes: a.probes}
	case m.Record.Offline.Is() && !m.Record.Loaded.IsZero():
		return Work{Hold: m.Record.Offline} // an index build would bring its old data back online
	default:
		if hold := a.refuseOwed(m, owed); hold.Is() {
			return Work{Hold: hold}
		}
		action = f.buildOwed(m, owed)
	}
	if m.Own() || action.Kind == Refresh {
		if cause := a.repeatedKey(m.Model, tablesOf(m.Model)); cause.Reason == reason.KeyNotUnique && m.Own() && m.Online() {
			return Work{Action: Action{Kind: TakeOffline, Cause: cause, Model: m.Ref()}, Hold: cause}
		} else if cause.Is() {
			return Work{Hold: cause}
		}
	}
	return Work{Action: action, Probes: a.probes}
}

// RefreshDue reports whether a model is the agent's to refresh, and old enough or offline.
func (f Facts) RefreshDue(m *Model) bool {
	if len(m.Segments) == 0 || len(m.Indexes) == 0 || !m.Own() && !f.Settings.Models.Refresh.Match(m.Name) {
		return false
	}
	if m.Record.Loaded.IsZero() && (!m.Own() || len(m.Owed()) == 0) {
		return false
	}
	// An empty segment counts too: the data of its first build would be taken to be as old as it is.
	return m.Record.Offline.Is() || f.Now.Sub(m.Segments[len(m.Segments)-1].Created.Time()) >= f.Settings.Models.RefreshAfter
}

// cannotBuild says why no job at all may be submitted for a model.
func (f Facts) cannotBuild(m *Model) Cause {
	if cause := f.unavailable(m); cause.Is() && cause != m.Record.Offline {
		return cause
	}
	if cause := cmp.Or(f.unfit(m), f.duplicate(m)); cause.Is() {
		return cause
	}
	if i := slices.IndexFunc(m.Jobs, func(j kylinapi.Job) bool { return !j.Status.Active() }); i >= 0 {
		return Cause{reason.ModelBusy, fmt.Sprintf("job %s is %s", m.Jobs[i].ID, m.Jobs[i].Status)}
	}
	return Cause{}
}

func (f Facts) backingOff(m *Model) Cause {
	if r := m.Record; r.Failures >= 3 {
		if until := r.FailedAt.Add(min(36*time.Hour<<min(r.Failures-3, 4), 2*week)); f.Now.Before(until) {
			return Cause{reason.BackingOff, fmt.Sprintf("%d failures, next try after %s: %s", r.Failures, human.Time(until), r.Failure)}
		}
	}
	return Cause{}
}

// duplicate finds a model that was never built, and that a request which Kylin served very late made again.
func (f Facts) duplicate(m *Model) Cause {
	if !m.Own() || !m.Record.Loaded.IsZero() {
		return Cause{}
	}
	for _, other := range f.Models {
		earlier := !other.Record.Loaded.IsZero() || cmp.Or(cmp.Compare(other.Created, m.Created), cmp.Compare(other.Name, m.Name)) < 0
		if other.Own() && earlier && other.Record.Graph.contains(m.Record.Graph) && m.Record.Graph.contains(other.Record.Graph) {
			return Cause{reason.Duplicate, "of " + other.Name}
		}
	}
	return Cause{}
}

// skipRefresh says why a refresh that is due by age is left out.
func (a *asking) skipRefresh(m *Model, owed []Index) Cause {
	if m.Partitioned() {
		return Cause{Reason: reason.Partitioned}
	}
	if m.replacementUnbuilt() {
		return Cause{Reason: reason.LockedIndex}
	}
	// A count misses updates in place, so the data must be refreshed by a run that comes before stale_after.
	rules, had := a.Settings.Models, float64(m.Segments[0].SourceRows)
	nextRun := a.Now.Add(max(a.RunGap, rules.RefreshAfter) * 5 / 4)
	mixed := m.Segments[0].Status == "WARNING" // a later index build read the source again, and the count is that build's
	if rules.MinChange == 0 || had == 0 || mixed || !m.Online() || (m.Own() && len(owed) > 0) || nextRun.Sub(m.Record.Loaded) >= rules.StaleAfter {
		return Cause{}
	}
	count, known := a.ask(countProbe(m.Fact), a.Started)
	if change := math.Abs(float64(count.Rows)-had) / had; known && count.Failure == "" && change < rules.MinChange {
		return Cause{reason.LittleChange, fmt.Sprintf("by %.1f%%", 100*change)}
	}
	return Cause{}
}

// replacementUnbuilt reports whether a refresh, which leaves out locked indexes, would lose what one of them answers.
// The agent's own models must be refreshed whatever is lost.
func (m *Model) replacementUnbuilt() bool {
	return !m.Own() && slices.ContainsFunc(m.Indexes, func(x Index) bool { return x.Locked && !m.covered(x.Index) })
}

// refresh builds owed indexes in the same job where it can, which saves reading the source twice.
// After a failure it leaves them out, or one index that cannot be built would let all the others go stale.
func (a *asking) refresh(m *Model, owed []Index) Action {
	cause := Cause{reason.RefreshDue, "its data is " + human.Duration(a.Now.Sub(m.Segments[0].Created.Time())) + " old"}
	if m.Record.Loaded.IsZero() {
		cause = Cause{reason.Demand, "its first load"}
	}
	risky := m.Record.Failures > 0 && !m.Record.Loaded.IsZero()
	all := len(owed) > 0 && !risky && !m.leftUnbuilt() && !a.refuseOwed(m, owed).Is()
	return Action{Kind: Refresh, Cause: cause, Model: m.Ref(), Segments: []string{m.Segments[0].ID}, AllIndexes: all}
}

// refuseOwed applies the rules for additions again, since trust may have lapsed. Once a base
// index has been replaced, though, stopping half-way does the greater harm.
func (a *asking) refuseOwed(m *Model, owed []Index) Cause {
	if m.Own() || slices.ContainsFunc(owed, func(x Index) bool { return x.Origin == indexopt.Base }) {
		return Cause{}
	}
	for _, x := range owed {
		if cause := a.refuseAddition(m, Addition{Index: x.Index}, 0, true); cause.Is() && !m.Record.Indexes[x.ID].Requested {
			return cause
		}
	}
	return Cause{}
}

func (f Facts) buildOwed(m *Model, owed []Index) Action {
	owed = owed[:min(len(owed), kylinapi.MaxIndexIDs)]
	a := Action{Kind: Build, Cause: Cause{reason.Demand, human.Count(len(owed), "new index")}, Model: m.Ref()}
	for _, x := range owed {
		a.Indexes = append(a.Indexes, x.ID)
	}
	for _, s := range slices.Backward(m.Segments) {
		lacks := func(x Index) bool { return !x.Built || slices.Contains(x.Lacking, s.ID) }
		if len(a.Segments) < kylinapi.MaxSegments && slices.ContainsFunc(owed, lacks) {
			a.Segments = append(a.Segments, s.ID)
		}
	}
	return a
}

// Sooner orders jobs: refreshes first, the oldest data first, then by the pushdown time that waits for them.
func Sooner(a, b *Model, workA, workB Work, waiting map[string]time.Duration) int {
	refreshA, refreshB := workA.Action.Reason == reason.RefreshDue, workB.Action.Reason == reason.RefreshDue
	if refreshA && refreshB {
		return cmp.Or(first(a.Own(), b.Own()), a.Record.Loaded.Compare(b.Record.Loaded))
	}
	return cmp.Or(first(refreshA, refreshB), cmp.Compare(waiting[b.ID], waiting[a.ID]))
}
