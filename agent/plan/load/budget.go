package load

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// longJob is the estimate above which new work has to be earned by pushdown time.
const longJob = time.Hour

// Allowed is [Planner.Work] within what an administrator allows, and with an estimate for a job.
// demand is the pushdown time of the shapes that want the work, or 0 if something else asks for it.
func (p Planner) Allowed(m *state.Model, demand time.Duration) plan.Work {
	work := p.Work(m)
	if !work.Action.Exists() {
		return work
	}
	if hold := cmp.Or(p.Halted(work.Action), p.vetoed(m, work.Action)); hold.Exists() {
		return plan.Work{Hold: hold}
	}
	if !work.Due() {
		return work
	}
	whole := p.estimate(m, work.Action).BuildTime()
	if work.Action.NewWork && work.Action.Reason == reason.Demand && whole > longJob && demand > 0 && demand < whole {
		detail := fmt.Sprintf("the build should take %s, and its queries have taken %s", human.Duration(whole), human.Duration(demand))
		return plan.Work{Hold: state.Because(reason.NotYetWorthIt, detail)}
	}
	work.Action = p.shortened(m, work.Action)
	work.Action.Outline.Estimate = p.estimate(m, work.Action)
	return work
}

// Payoff is the pushdown time that waits for some work, for each hour of building.
func Payoff(work plan.Work, waiting time.Duration) time.Duration {
	return time.Duration(waiting.Seconds()/max(work.Action.Outline.BuildTime(), time.Minute).Hours()) * time.Second
}

func (p Planner) vetoed(m *state.Model, a state.Action) state.Cause {
	veto := p.Vetoes[m.ID]
	if veto.Job == "" || !a.Kind.IsJob() && a.Kind != state.Partition || veto.Adds && !a.AddsIndexes {
		return state.Cause{}
	}
	return state.Because(reason.JobDiscarded, "a person discarded job "+veto.Job)
}

func (p Planner) estimate(m *state.Model, a state.Action) state.Estimate {
	var bytes int64
	for _, s := range m.Record.Segments {
		switch {
		case !slices.Contains(a.Segments, s.ID), a.Kind == state.Merge: // a merge reads no source
		case m.Own():
			bytes += p.size(m, s)
		default:
			bytes += sourceSize(m, s.ID)
		}
	}
	if a.Kind != state.Build {
		return p.Estimate(bytes, 0)
	}
	return p.Estimate(bytes, len(a.Indexes))
}

// sourceSize is what a segment of a person's model read. If Kylin has no figure for it, it gets an even share of the model's.
func sourceSize(m *state.Model, id string) int64 {
	i := slices.IndexFunc(m.Segments, func(s kylinapi.Segment) bool { return s.ID == id })
	if i < 0 {
		return 0
	}
	return cmp.Or(max(m.Segments[i].SourceSize, 0), m.Source/int64(len(m.Segments)))
}

// timeLeft is what remains of daily_build_time once the running jobs have ended.
func (p Planner) timeLeft() time.Duration {
	left := p.Settings.Control.DailyBuildTime - p.Spent[state.NewWork].LastDay(p.Now)
	for _, job := range p.OwnJobs {
		if job.NewWork {
			left -= job.Estimate.BuildTime()
		}
	}
	return left
}

// shortened leaves the oldest segments of new work for another day, until it fits the time that is left.
func (p Planner) shortened(m *state.Model, a state.Action) state.Action {
	for left := p.timeLeft(); a.NewWork && len(a.Segments) > 1 && p.estimate(m, a).BuildTime() > left; {
		kept := a.Segments[:(len(a.Segments)+1)/2] // the newest come first
		a.Segments, a.Detail = kept, human.Count(len(kept), "segment")+", to keep within daily_build_time"
		if m.Own() {
			segments := slices.DeleteFunc(slices.Clone(m.Record.Segments), func(s state.SegmentRecord) bool { return !slices.Contains(kept, s.ID) })
			a.Days = plan.On(a.Kind, a.Cause, m, segments...).Days
		}
	}
	return a
}

// overBudget holds back new work. Keeping data fresh has no budget.
func (p Planner) overBudget(a state.Action) state.Cause {
	if !a.NewWork {
		return state.Cause{}
	}
	var needed time.Duration
	if m := p.Model(a.Model.ID); m != nil && a.Kind.IsJob() {
		needed = p.estimate(m, p.shortened(m, a)).BuildTime()
	}
	switch daily, left := p.Settings.Control.DailyBuildTime, p.timeLeft(); {
	case daily > 0 && needed > daily:
		return state.Because(reason.JobTooLong, fmt.Sprintf("one job should take %s, and daily_build_time is %s", human.Duration(needed), human.Duration(daily)))
	case left <= 0, needed > left:
		return state.Because(reason.OverBudget, "daily_build_time")
	case a.Reason != reason.Demand: // a rebuild needs no more room than there was
		return state.Cause{}
	}
	return p.storageFull()
}

func (p Planner) storageFull() state.Cause {
	var own, all int64
	for _, m := range p.Models {
		all, own = all+m.Storage, own+agentStorage(m)
	}
	switch limit, quota := p.Settings.Control.MaxStorage, p.Kylin.StorageQuota; {
	case limit > 0 && own >= limit:
		return state.Because(reason.MaxStorage, "the agent's indexes take "+human.Size(own))
	case limit == 0 && quota > 0 && all >= quota/5*4:
		return state.Because(reason.MaxStorage, fmt.Sprintf("the project's models take %s of its quota of %s", human.Size(all), human.Size(quota)))
	}
	return state.Cause{}
}

func agentStorage(m *state.Model) (bytes int64) {
	if m.Own() {
		return m.Storage
	}
	for _, x := range m.Indexes {
		if m.Record.Indexes[x.ID].ByAgent {
			bytes += x.Size
		}
	}
	return bytes
}
