package design

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/rows"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// Step is what a shape needs next.
type Step int

// The steps. Reconsider is Propose for a shape that was refused before, and so must not use up the
// budget ahead of those that have not been tried.
const (
	Leave Step = iota
	Propose
	Reconsider
	Verify
)

// Triage says what a shape needs, without asking Kylin. The verdict is for a shape that is left alone.
func (p Planner) Triage(s workload.Shape) (Step, workload.Verdict) {
	m := p.Model(s.ModelID)
	switch s.Reason {
	case reason.Building, reason.PartlyBuilt:
		if m != nil && m.Online() {
			return Verify, s.Verdict
		}
	case reason.Slower:
		return Leave, s.Verdict
	case reason.AnswersDiffer, reason.Approximate, reason.NotDeterministic:
		if s.Comparison.Outcome == string(rows.Different) {
			return Leave, s.Verdict
		}
	case reason.BuiltButNotHit, reason.TakenBack:
		if s.LastHit.After(s.Decided) {
			return Verify, s.Verdict
		}
		return Leave, s.Verdict
	case reason.Rejected, reason.TableNotLoaded, reason.CrashesKylin, reason.NoIndexProposed:
		if p.Now.Before(s.Decided.Add(plan.Week)) {
			return Leave, s.Verdict
		}
	}
	if s.Runs == 0 && !s.Submitted && s.Reason == "" { // it has only ever hit, and waits to be compared
		return Leave, s.Verdict
	}
	if s.Last.Before(s.Verified) {
		return p.stillAccelerated(s, m)
	}
	if cause := p.unwanted(s); cause.Exists() {
		return Leave, p.Verdict(cause, state.Ref{})
	}
	switch s.Reason {
	case "", reason.OverBudget, reason.TooFewRuns, reason.TooLittleTime, reason.Accelerated, reason.IndexDropped:
		return Propose, s.Verdict
	}
	return Reconsider, s.Verdict
}

// stillAccelerated follows a shape that has not been pushed down since it was verified. Its old demand
// brings nothing back: only a new pushdown does.
func (p Planner) stillAccelerated(s workload.Shape, m *state.Model) (Step, workload.Verdict) {
	if m == nil {
		gone := cmp.Or(state.Find(p.Gone, func(r *state.ModelRecord) bool { return r.ID == s.ModelID }), &state.ModelRecord{})
		if gone.Gone == reason.ModelDeleted || gone.Gone == reason.CostsMore {
			return Leave, p.Verdict(state.Cause{Reason: gone.Gone}, gone.Ref)
		}
		return Leave, p.Verdict(state.Cause{Reason: reason.IndexDropped}, state.Ref{ID: s.ModelID, Name: s.Model})
	}
	x := m.Index(s.Index)
	switch {
	case !m.Online():
		return Leave, p.Verdict(m.Record.Off(), m.Ref())
	case s.Reason == reason.Accelerated && (p.Excluded(m) || x != nil && x.Built),
		s.Reason == reason.IndexDropped && !s.LastHit.After(s.Decided):
		return Leave, s.Verdict
	}
	return Verify, s.Verdict
}

// unwanted applies the [pushdown] filters.
func (p Planner) unwanted(s workload.Shape) state.Cause {
	rules, earned := p.Settings.Pushdown, s.Submitted || s.Proven
	tooFew := func(needed int) state.Cause {
		return state.Because(reason.TooFewRuns, fmt.Sprintf("it needs at least %d runs", needed))
	}
	// Most shapes that never qualify end here, before their SQL is read.
	if least := min(rules.MinRuns, rules.DetailMinRuns); !earned && s.Runs < int64(least) {
		return tooFew(least)
	}
	query := sqlshape.Read(s.Sample, p.Kylin.DefaultDatabase)
	needed := rules.MinRuns
	// Kylin serves a join on an expression from a row-level copy of each side.
	if query.Detail || slices.ContainsFunc(query.Joins, func(j sqlshape.Join) bool { return j.OnExpression }) {
		needed = rules.DetailMinRuns
	}
	excluded := p.ExcludedTable(query.Tables)
	switch {
	case !query.Select || len(query.Tables) == 0:
		return state.Cause{Reason: reason.NotAQuery}
	case excluded.Exists():
		return excluded
	case !earned && s.Runs < int64(needed):
		return tooFew(needed)
	case !earned && s.Time < rules.MinTotalTime:
		return state.Cause{Reason: reason.TooLittleTime}
	}
	return KnownFault(s.Sample)
}

var missingTable = regexp.MustCompile(`(?i)(table|object) \S+ (is )?not found|can.t find table`)

// Unproposed judges a shape that is absent from a preview: Kylin rejects its SQL, or its index is defined.
func (p Planner) Unproposed(s workload.Shape, v kylinapi.Validation) workload.Verdict {
	why, rejected := v.Rejected[s.Sample]
	why, _, _ = strings.Cut(why, "while executing SQL:") // what follows repeats the query
	if why = strings.TrimSpace(why); rejected && missingTable.MatchString(why) {
		return p.Verdict(state.Because(reason.TableNotLoaded, why), state.Ref{})
	} else if rejected {
		return p.Verdict(state.Because(reason.Rejected, why), state.Ref{})
	}
	for _, name := range v.Fits[s.Sample] {
		if m := p.Named(name); m != nil {
			return p.Awaits(m.Ref())
		}
	}
	return p.Verdict(state.Cause{Reason: reason.NoIndexProposed}, state.Ref{})
}

// Awaits is the verdict on a shape whose index is defined on a model.
func (p Planner) Awaits(m state.Ref) workload.Verdict {
	return p.Verdict(state.Cause{Reason: reason.Building}, m)
}

// Unsaved is the verdict on a shape whose index is missing after it was saved. It is tried again in a week.
func (p Planner) Unsaved() workload.Verdict {
	return p.Refuse(state.Because(reason.NoIndexProposed, "Kylin previews an index, and has none after saving it"))
}

// Refuse is the verdict on a shape that is left alone for a cause that concerns no model.
func (p Planner) Refuse(c state.Cause) workload.Verdict { return p.Verdict(c, state.Ref{}) }

// Unbuilt reports whether a shape may be waiting for an index that the agent has yet to build.
func (p Planner) Unbuilt(s workload.Shape) bool { return len(p.Awaited(s)) > 0 }

// Awaited lists the models whose next build a shape may be waiting for.
func (p Planner) Awaited(s workload.Shape) (models []*state.Model) {
	if s.Reason != reason.Building {
		return nil
	}
	tables := sqlshape.Read(s.Sample, p.Kylin.DefaultDatabase).Tables
	others := len(tables) > 1 // subqueries and unions can spread a shape over several models
	for _, m := range p.Models {
		if (m.ID == s.ModelID || others && m.Online() && slices.Contains(tables, m.Record.Graph.Fact)) && len(m.ToBuild()) > 0 {
			models = append(models, m)
		}
	}
	return models
}

var noIndexFits = regexp.MustCompile(`(?i)realization|index|model|support`)

// Verified judges Kylin's answer to whether a shape hits an index. A query that really ran
// can also fail for reasons that say nothing about that.
func (p Planner) Verified(s workload.Shape, answer kylinapi.Answer, ran bool) workload.Verdict {
	if len(answer.Hits) > 0 && !answer.Pushdown {
		hit := answer.Hits[0]
		v := p.Verdict(state.Cause{Reason: reason.Accelerated}, state.Ref{ID: hit.ModelID, Name: hit.ModelName})
		v.Index = hit.Index
		if m := p.Model(hit.ModelID); m != nil && m.Own() && len(m.Record.Unbuilt()) > 0 {
			v.Detail = "it hits an index, unless it asks for " + unbuilt(m)
		}
		return v
	}
	cause := state.Because(reason.BuiltButNotHit, answer.Failure)
	switch m := p.Model(s.ModelID); {
	case m != nil && !m.Online():
		cause = m.Record.Off()
	case ran && answer.Failure != "" && !noIndexFits.MatchString(answer.Failure):
		cause.Reason = reason.ProbeFailed
	case m != nil && m.Own() && len(m.Indexes) > 0 && len(m.Record.Unbuilt()) > 0 && (s.Index == 0 || m.Index(s.Index) != nil) && !m.Record.Shrank.After(s.Decided):
		cause = state.Because(reason.PartlyBuilt, "it is pushed down when it may need "+unbuilt(m))
	case s.Reason != reason.Building && s.Reason != reason.BuiltButNotHit && s.Reason != reason.PartlyBuilt, m == nil,
		m.Record.Shrank.Truncate(time.Millisecond).After(s.Decided): // its index may have gone before it could be verified
		cause = state.Cause{Reason: reason.IndexDropped}
	case p.Excluded(m):
		cause = state.Cause{Reason: reason.ModelExcluded}
	case m.LeftUnbuilt(), m.Uneven():
		cause = state.Cause{Reason: reason.LeftUnbuilt}
	}
	return p.Verdict(cause, state.Ref{ID: s.ModelID, Name: s.Model})
}

// unbuilt names the days of a model that no index answers for.
func unbuilt(m *state.Model) string {
	var days []string
	for _, span := range m.Record.Unbuilt() {
		days = append(days, span.String())
	}
	return "these dates: " + strings.Join(days[:min(len(days), 5)], "; ")
}
