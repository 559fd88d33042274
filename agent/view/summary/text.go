package summary

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
)

var verbs = map[state.Kind]struct{ planned, done string }{
	state.Create:       {"create", "created"},
	state.Extend:       {"extend", "extended"},
	state.Approve:      {"approve", "approved"},
	state.Configure:    {"configure", "configured"},
	state.Build:        {"build", "built"},
	state.Refresh:      {"refresh", "refreshed"},
	state.Merge:        {"merge", "merged"},
	state.Partition:    {"partition", "partitioned"},
	state.Tile:         {"cut segments", "cut segments"},
	state.Withdraw:     {"withdraw", "withdrew"},
	state.VoidCache:    {"void the cache", "voided the cache"},
	state.Resume:       {"resume", "resumed"},
	state.Discard:      {"discard", "discarded"},
	state.BringOnline:  {"bring online", "brought online"},
	state.TakeOffline:  {"take offline", "took offline"},
	state.Drop:         {"drop", "dropped"},
	state.Retire:       {"retire", "retired"},
	state.Restore:      {"restore", "restored"},
	state.Sample:       {"sample", "sampled"},
	state.CleanStorage: {"clean storage", "cleaned storage"},
}

// Text is the account in an administrator's terms.
func (r Run) Text() string {
	var b strings.Builder
	for _, p := range r.Projects {
		p.write(&b, r.DryRun)
	}
	notices := r.Notices
	for _, p := range r.Projects {
		notices = append(notices, p.Notices...)
	}
	for _, notice := range slices.Compact(notices) {
		fmt.Fprintln(&b, human.Line(notice))
	}
	switch {
	case r.DryRun && slices.ContainsFunc(r.Projects, Project.checksSource):
		b.WriteString("This was a dry run: nothing was changed, and no query was run to check sizes or keys.\n")
	case r.DryRun:
		b.WriteString("This was a dry run: nothing was changed.\n")
	case r.Stopped:
		b.WriteString("Stopped. The next run takes over any job that is still running.\n")
	}
	return b.String()
}

func (p Project) checksSource() bool {
	return slices.ContainsFunc(p.Actions, func(a Action) bool { return a.Kind == state.Create || a.Kind == state.Refresh })
}

type line struct{ verb, model, text string }

func (p Project) write(b *strings.Builder, dryRun bool) {
	lines := slices.Concat(p.changes(), p.leftAlone(dryRun))
	switch {
	case p.PushdownQueries > 0:
		fmt.Fprintf(b, "%s: read %s in %s, with %s of pushdown time\n", p.Name, human.Count(p.PushdownQueries, "pushdown query"),
			human.Count(p.Shapes, "shape"), human.Duration(p.PushdownTime.Duration()))
	case p.Harvested:
		fmt.Fprintf(b, "%s: no new pushdown queries\n", p.Name)
	case len(lines) == 0:
		fmt.Fprintf(b, "%s: nothing changed\n", p.Name)
	default:
		fmt.Fprintf(b, "%s:\n", p.Name)
	}
	verbWidth, modelWidth := 0, 0
	for _, l := range lines {
		verbWidth, modelWidth = max(verbWidth, len(l.verb)), max(modelWidth, len(l.model))
	}
	for _, l := range lines {
		if l.model != "" {
			l.text = fmt.Sprintf("%-*s  %s", modelWidth, l.model, l.text)
		}
		fmt.Fprintln(b, strings.TrimRight(human.Line(fmt.Sprintf("  %-*s  %s", verbWidth, l.verb, l.text)), " "))
	}
	all, hit := p.sum(func(Group) bool { return true }), p.sum(func(g Group) bool { return g.Reason == reason.Accelerated })
	if all.Shapes > 0 && !dryRun && (p.PushdownQueries > 0 || hit.Shapes > 0) {
		fmt.Fprintf(b, "This run looked at %s. An index now answers %d of them", human.Count(all.Shapes, "shape"), hit.Shapes)
		if all.Time > 0 {
			fmt.Fprintf(b, ", with %d%% of their pushdown time", int(100*(hit.Time/all.Time)))
		}
		b.WriteString(".\n")
		if hit.Shapes > 0 {
			b.WriteString(Compared(hit.SameRows, hit.Shapes) + "\n")
		}
	}
}

// Compared says how many of the shapes that hit an index are known to get the right rows.
func Compared(same, hits int) string {
	text := "Same rows as pushdown: " + human.Count(same, "shape") + "."
	if same < hits {
		text += " Hits an index, not compared: " + human.Count(hits-same, "shape") + "; `why SHAPE` has the cause."
	}
	return text
}

func (p Project) sum(match func(Group) bool) (total Group) {
	for _, g := range p.Groups {
		if match(g) {
			total.Shapes, total.SameRows, total.Time = total.Shapes+g.Shapes, total.SameRows+g.SameRows, total.Time+g.Time
		}
	}
	return total
}

func (g Group) size() string {
	if g.Time == 0 { // submitted, and never pushed down
		return human.Count(g.Shapes, "shape")
	}
	return human.Count(g.Shapes, "shape") + " (" + human.Duration(g.Time.Duration()) + " of pushdown)"
}

// changes has one line for each model that gained indexes, which tells of its build too, and one for each other change.
func (p Project) changes() (lines []line) {
	gained, recut := map[string]bool{}, map[string]bool{}
	for i, a := range p.Actions {
		adds := a.Kind == state.Create || a.Kind == state.Extend
		switch isJob := a.Kind.IsJob(); {
		case a.State == state.Planned && adds:
			lines = append(lines, line{"would " + verbs[a.Kind].planned, a.Model, a.Detail + "; then build and verify"})
		case a.State == state.Planned:
			lines = append(lines, line{"would " + verbs[a.Kind].planned, a.Model, a.Explain()})
		case a.State == state.Done && (a.Reason == reason.Recutting && a.Kind != state.Partition || a.Kind == state.BringOnline && recut[a.Model]):
			recut[a.Model] = true // routine, and the journal has it
		case a.State == state.Done && gained[a.Model] && (a.Kind == state.Partition || a.Kind == state.TakeOffline && builds(p.Actions[i:], a.Model)):
			recut[a.Model] = true // steps on the way to its first build
		case a.State == state.Done && adds && !gained[a.Model]:
			gained[a.Model] = true
			lines = append(lines, line{verbs[a.Kind].done, a.Model, p.progressOf(a.Model)})
		case a.State == state.Finished && (a.Kind == state.Refresh || !gained[a.Model]):
			lines = append(lines, line{verbs[a.Kind].done, a.Model, "in " + timeTaken(a.Took, a.Outline.BuildTime()) + p.causeOf(a.Job)})
		case a.State == state.Done && isJob && !p.ended(a.Job):
			lines = append(lines, line{"running", a.Model, "job " + a.Job})
		case a.State == state.Done && !adds && !isJob && a.Kind != state.Configure && a.Reason != reason.BuildFailed:
			lines = append(lines, line{verbs[a.Kind].done, a.Model, strings.TrimSuffix(a.Explain()+"; "+a.Note, "; ")})
		}
		if a.State == state.Planned {
			for _, text := range a.Outline.Lines() {
				lines = append(lines, line{text: text})
			}
		}
	}
	return lines
}

func timeTaken(took Seconds, estimate time.Duration) string {
	if estimate == 0 {
		return human.Duration(took.Duration())
	}
	return fmt.Sprintf("%s (estimated %s)", human.Duration(took.Duration()), human.Duration(estimate))
}

func builds(actions []Action, model string) bool {
	return slices.ContainsFunc(actions, func(a Action) bool { return a.Model == model && a.State == state.Finished })
}

// causeOf says why a job on some segments was submitted.
func (p Project) causeOf(job string) string {
	i := slices.IndexFunc(p.Actions, func(a Action) bool { return a.Job == job && a.State == state.Done && a.Kind.IsJob() })
	if i < 0 || p.Actions[i].Reason == reason.RefreshDue {
		return ""
	}
	return ": " + p.Actions[i].Explain()
}

func (p Project) ended(job string) bool {
	return slices.ContainsFunc(p.Actions, func(a Action) bool { return a.Job == job && a.State != state.Done })
}

func (p Project) progressOf(model string) string {
	served := p.sum(func(g Group) bool {
		return g.Model == model && (g.Reason.Served() || g.Reason == reason.BuiltButNotHit || g.Reason == reason.AnswersDiffer)
	})
	verified := p.sum(func(g Group) bool { return g.Model == model && g.Reason == reason.Accelerated })
	progress, took, estimate := "not built yet", Seconds(0), time.Duration(0)
	for _, a := range p.Actions {
		if a.Model == model && a.State == state.Finished {
			took, estimate = took+a.Took, estimate+a.Outline.BuildTime()
			progress = "built in " + timeTaken(took, estimate) + ", "
			if served.Shapes == 0 {
				return progress + "for a query that spans several models"
			}
			if verified.Shapes == 0 {
				progress += "not "
			} else if verified.Shapes < served.Shapes {
				progress += fmt.Sprint(verified.Shapes, " ")
			}
			progress += "verified"
		}
	}
	return served.size() + ", " + progress
}

func (p Project) leftAlone(dryRun bool) (lines []line) {
	var left []reason.Reason
	for _, g := range p.Groups {
		switch {
		case g.Reason.NeedsPerson():
			lines = append(lines, line{verb: "needs you", text: fmt.Sprintf("%s: %s. %s", g.size(), g.Explain(), g.Reason.Next())})
		case dryRun && g.Reason == reason.Building && !slices.ContainsFunc(p.Actions, func(a Action) bool { return a.Model == g.Model }):
			lines = append(lines, line{"would verify", g.Model, g.size() + ": an index is defined already"})
		case g.Reason == reason.PartlyBuilt:
			lines = append(lines, line{"in part", g.Model, g.size() + ": " + g.Explain()})
		case !g.Reason.Served() && !slices.Contains(left, g.Reason):
			left = append(left, g.Reason)
		}
	}
	for _, why := range left {
		same := func(g Group) bool { return g.Reason == why }
		all, costliest := p.sum(same), p.Groups[slices.IndexFunc(p.Groups, same)]
		text := all.size() + ": " + state.Cause{Reason: why}.Explain()
		if why == reason.Rejected && costliest.Detail != "" { // most often a slip, which Kylin's words point to
			text += ": " + costliest.Detail
		}
		if !dryRun { // which leaves nothing in the ledger for `why` to tell
			text += fmt.Sprintf("; see `why %s`", costliest.Costliest)
		}
		lines = append(lines, line{verb: "no index", text: text})
	}
	for _, h := range p.Holds {
		lines = append(lines, line{"not done", h.Model, strings.TrimSpace(fmt.Sprintf("%s: %s. %s", h.What, h.Explain(), h.Reason.Next()))})
	}
	if p.Oversized > 0 {
		lines = append(lines, line{verb: "skipped", text: human.Count(p.Oversized, "query") + ": too long or too deeply nested"})
	}
	if p.Dropped > 0 {
		lines = append(lines, line{verb: "skipped", text: human.Count(p.Dropped, "query") + ": there are too many shapes, so the cheapest were not kept"})
	}
	for _, err := range p.Errors {
		lines = append(lines, line{verb: "failed", text: err})
	}
	return lines
}
