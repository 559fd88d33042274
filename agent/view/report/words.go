package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/rows"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
)

// The phrases here are shared by the terminal and the page.

func duration(s summary.Seconds) string { return human.Duration(s.Duration()) }

// total writes a sum of query or build time. It stays in hours, so that one can be set against another at a glance.
func total(s summary.Seconds) string {
	if d := s.Duration(); d >= 48*time.Hour {
		return comma(int64(d/time.Hour)) + "h"
	}
	return duration(s)
}

// ReasonName is a reason's name, with one for a shape that no run has judged.
func ReasonName(r reason.Reason) string { return cmp.Or(string(r), "new") }

func describe(c state.Cause) string { return cmp.Or(c.Detail, c.Reason.Meaning()) }

// explained is empty if there is no cause.
func explained(c state.Cause) string {
	if !c.Exists() {
		return ""
	}
	return c.Explain()
}

func shorten(text string, characters int) string {
	for i := range text {
		if characters--; characters < 0 {
			return text[:i] + "…"
		}
	}
	return text
}

// facts are rows of a label and a text.
type facts [][]string

func (f *facts) add(label, text string) {
	if text != "" {
		*f = append(*f, []string{label, text})
	}
}

func (f *facts) addJobs(jobs []Job) {
	for _, j := range jobs {
		f.add("Job", fmt.Sprintf("%s job %s is %s, submitted at %s", j.Kind, j.ID, j.Status, human.Time(j.Submitted)))
	}
}

// joined leaves out the parts that are empty.
func joined(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

// When writes a time, and how far it is from the report's.
func (r Report) When(t time.Time) string {
	if t.After(r.At) {
		return fmt.Sprintf("%s (in %s)", human.Time(t), human.Duration(t.Sub(r.At).Round(time.Second)))
	}
	return fmt.Sprintf("%s (%s ago)", human.Time(t), human.Duration(r.At.Sub(t).Round(time.Second)))
}

// Runs tells of the last, the present and the next run, as labels and texts.
func (r Report) Runs() [][]string {
	lines := [][]string{{"Last run", "none yet"}}
	if run := r.LastRun; run != nil && run.Outcome == Killed {
		lines[0][1] = r.When(run.Started) + ", killed"
	} else if run != nil {
		lines[0][1] = fmt.Sprintf("%s, %s after %s", r.When(run.Started), run.Outcome, human.Duration(run.Ended.Sub(run.Started)))
	}
	if run := r.LastRun; run != nil && run.ID != 0 {
		lines[0][1] += fmt.Sprintf(" (run %d)", run.ID)
	}
	if !r.RunningSince.IsZero() {
		lines = append(lines, []string{"Running", "since " + r.When(r.RunningSince)})
	}
	switch {
	case r.NextRun.After(r.At):
		return append(lines, []string{"Next run", r.When(r.NextRun)})
	case !r.NextRun.IsZero():
		return append(lines, []string{"Next run", "due since " + r.When(r.NextRun)})
	case !r.RunAgainBy.IsZero():
		return append(lines, []string{"Next run", "no [schedule] cron; run again by " + r.When(r.RunAgainBy)})
	}
	return append(lines, []string{"Next run", "no [schedule] cron"})
}

func (c Change) String() string { return fmt.Sprintf("%s ×%d", c.What, c.Count) }

func (run ProjectRun) String() string {
	read := "no new pushdown queries"
	if run.Pushdowns > 0 {
		read = fmt.Sprintf("read %s (%s)", human.Count(run.Pushdowns, "pushdown query"), duration(run.PushdownTime))
	}
	var changes []string
	for _, c := range run.Changes {
		changes = append(changes, c.String())
	}
	if len(run.Errors) > 0 {
		changes = append(changes, human.Count(len(run.Errors), "error"))
	}
	return read + "; " + cmp.Or(joined(", ", changes...), "nothing changed")
}

// Subject names the project and the model that an item is about, unless its text begins with the model.
func (a Attention) Subject() string {
	if strings.HasPrefix(a.Text, a.Model+" ") {
		return a.Project
	}
	return joined(" ", a.Project, a.Model)
}

// Verb says what happened.
func (e Entry) Verb() string { return summary.Verb(e.Kind, e.State) }

// Text says why it happened, and what came of it.
func (e Entry) Text() string { return joined("; ", explained(e.Cause), e.Dates.String(), e.Note) }

// Rows says whether an index is known to answer the shape correctly. It is empty for one that has no index.
func (s Shape) Rows() string {
	switch outcome := rows.Outcome(s.Comparison.Outcome); {
	case outcome == rows.Different:
		return joined(": ", "other rows than pushdown", s.Comparison.Note)
	case s.Reason != reason.Accelerated && s.Reason != reason.PartlyBuilt:
		return ""
	case outcome == rows.Equal:
		return "same rows as pushdown, compared on " + human.Date(s.Comparison.At)
	}
	return "hits an index, not compared: " + cmp.Or(s.Comparison.Note, "its turn has not come yet")
}
