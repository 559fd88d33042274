package plan

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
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
func (f Facts) Triage(s workload.Shape) (Step, workload.Verdict) {
	m := f.Model(s.ModelID)
	switch s.Reason {
	case reason.Building:
		if m != nil && m.Online() {
			return Verify, s.Verdict
		}
	case reason.BuiltButNotHit:
		if s.LastHit.After(s.Decided) {
			return Verify, s.Verdict
		}
		return Leave, s.Verdict
	case reason.Rejected, reason.TableNotLoaded, reason.CrashesKylin, reason.NoIndexProposed:
		if f.Now.Before(s.Decided.Add(week)) {
			return Leave, s.Verdict
		}
	}
	if s.Last.Before(s.Verified) {
		return f.stillAccelerated(s, m)
	}
	if cause := f.unwanted(s); cause.Is() {
		return Leave, f.verdict(cause, Ref{})
	}
	switch s.Reason {
	case "", reason.OverBudget, reason.TooFewRuns, reason.TooLittleTime, reason.Accelerated, reason.IndexDropped:
		return Propose, s.Verdict
	}
	return Reconsider, s.Verdict
}

// stillAccelerated follows a shape that has not been pushed down since it was verified. Its old demand
// brings nothing back: only a new pushdown does.
func (f Facts) stillAccelerated(s workload.Shape, m *Model) (Step, workload.Verdict) {
	if m == nil {
		gone := cmp.Or(find(f.Gone, func(r *ModelRecord) bool { return r.ID == s.ModelID }), &ModelRecord{})
		if gone.Gone == reason.ModelDeleted || gone.Gone == reason.CostsMore {
			return Leave, f.verdict(Cause{Reason: gone.Gone}, gone.Ref)
		}
		return Leave, f.verdict(Cause{Reason: reason.IndexDropped}, Ref{s.ModelID, s.Model})
	}
	x := m.Index(s.Index)
	switch {
	case !m.Online():
		return Leave, f.verdict(m.Off(), m.Ref())
	case s.Reason == reason.Accelerated && (f.Excluded(m) || x != nil && x.Built),
		s.Reason == reason.IndexDropped && !s.LastHit.After(s.Decided):
		return Leave, s.Verdict
	}
	return Verify, s.Verdict
}

// unwanted applies the [pushdown] filters.
func (f Facts) unwanted(s workload.Shape) Cause {
	rules, earned := f.Settings.Pushdown, s.Submitted || s.Proven
	tooFew := func(needed int) Cause {
		return Cause{reason.TooFewRuns, fmt.Sprintf("it needs at least %d runs", needed)}
	}
	// Most shapes that never qualify end here, before their SQL is read.
	if least := min(rules.MinRuns, rules.DetailMinRuns); !earned && s.Runs < int64(least) {
		return tooFew(least)
	}
	query := sqlshape.Read(s.Sample, f.Kylin.DefaultDatabase)
	needed := rules.MinRuns
	// Kylin serves a join on an expression from a row-level copy of each side.
	if query.Detail || slices.ContainsFunc(query.Joins, func(j sqlshape.Join) bool { return j.OnExpression }) {
		needed = rules.DetailMinRuns
	}
	ban := f.banned(query.Tables, s.Submitted)
	switch {
	case !query.Select || len(query.Tables) == 0:
		return Cause{Reason: reason.NotAQuery}
	case ban.Reason == reason.ExcludedTable:
		return ban
	case !earned && s.Runs < int64(needed):
		return tooFew(needed)
	case !earned && s.Time < rules.MinTotalTime:
		return Cause{Reason: reason.TooLittleTime}
	}
	return ban
}

var missingTable = regexp.MustCompile(`(?i)(table|object) \S+ (is )?not found|can.t find table`)

// Unproposed judges a shape that is absent from a preview: Kylin rejects its SQL, or its index is defined.
func (f Facts) Unproposed(s workload.Shape, v kylinapi.Validation) workload.Verdict {
	why, rejected := v.Rejected[s.Sample]
	why, _, _ = strings.Cut(why, "while executing SQL:") // what follows repeats the query
	if why = strings.TrimSpace(why); rejected && missingTable.MatchString(why) {
		return f.verdict(Cause{reason.TableNotLoaded, why}, Ref{})
	} else if rejected {
		return f.verdict(Cause{reason.Rejected, why}, Ref{})
	}
	for _, name := range v.Fits[s.Sample] {
		if m := f.Named(name); m != nil {
			return f.Awaits(m.Ref())
		}
	}
	return f.verdict(Cause{Reason: reason.NoIndexProposed}, Ref{})
}

// Awaits is the verdict on a shape whose index is defined on a model.
func (f Facts) Awaits(m Ref) workload.Verdict { return f.verdict(Cause{Reason: reason.Building}, m) }

// Unsaved is the verdict on a shape whose index is missing after it was saved. It is tried again in a week.
func (f Facts) Unsaved() workload.Verdict {
	return f.Refuse(Cause{reason.NoIndexProposed, "Kylin previews an index, and has none after saving it"})
}

// Refuse is the verdict on a shape that is left alone for a cause that concerns no model.
func (f Facts) Refuse(c Cause) workload.Verdict { return f.verdict(c, Ref{}) }

// Unbuilt reports whether a shape may be waiting for an index that the agent has yet to build.
func (f Facts) Unbuilt(s workload.Shape) bool { return len(f.Awaited(s)) > 0 }

// Awaited lists the models whose next build a shape may be waiting for.
func (f Facts) Awaited(s workload.Shape) (models []*Model) {
	if s.Reason != reason.Building {
		return nil
	}
	tables := sqlshape.Read(s.Sample, f.Kylin.DefaultDatabase).Tables
	others := len(tables) > 1 // subqueries and unions can spread a shape over several models
	for _, m := range f.Models {
		if (m.ID == s.ModelID || others && m.Online() && slices.Contains(tables, m.Record.Graph.Fact)) && len(m.Owed()) > 0 {
			models = append(models, m)
		}
	}
	return models
}

var noIndexFits = regexp.MustCompile(`(?i)realization|index|model|support`)

// Verified judges Kylin's answer to whether a shape hits an index. A query that really ran
// can also fail for reasons that say nothing about that.
func (f Facts) Verified(s workload.Shape, answer kylinapi.Answer, ran bool) workload.Verdict {
	if len(answer.Hits) > 0 && !answer.Pushdown {
		hit := answer.Hits[0]
		v := f.verdict(Cause{Reason: reason.Accelerated}, Ref{hit.ModelID, hit.ModelName})
		v.Index = hit.Index
		return v
	}
	cause := Cause{reason.BuiltButNotHit, answer.Failure}
	switch m := f.Model(s.ModelID); {
	case m != nil && !m.Online():
		cause = m.Off()
	case ran && answer.Failure != "" && !noIndexFits.MatchString(answer.Failure):
		cause.Reason = reason.ProbeFailed
	case s.Reason != reason.Building && s.Reason != reason.BuiltButNotHit, m == nil,
		m.Record.Shrank.Truncate(time.Millisecond).After(s.Decided): // its index may have gone before it could be verified
		cause = Cause{Reason: reason.IndexDropped}
	case f.Excluded(m):
		cause = Cause{Reason: reason.ModelExcluded}
	case m.leftUnbuilt(), m.uneven():
		cause = Cause{Reason: reason.LeftUnbuilt}
	}
	return f.verdict(cause, Ref{s.ModelID, s.Model})
}
