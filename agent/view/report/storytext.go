package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
)

// Text is the story for a terminal.
func (s Story) Text() string {
	parts := []string{human.Line(fmt.Sprintf("Shape %s in %s", s.ID, s.Project)) + "\n  " + human.Line(s.SQL) + "\n", table("", s.facts())}
	var events [][]string
	for _, e := range s.Events {
		job := ""
		if e.Job != "" && e.Exists() { // a job's start has a reason, and its end has none
			job = "job " + e.Job
		}
		events = append(events, []string{human.Time(e.At), e.What, e.Model, joined("; ", explained(e.Cause), e.Note, job)})
	}
	if len(events) > 0 {
		parts = append(parts, table("", events))
	}
	return strings.Join(append(parts, "Next: "+human.Line(s.Next)+"\n"), "\n")
}

func (s Story) facts() (rows [][]string) {
	add := func(label, format string, args ...any) {
		rows = append(rows, []string{label, fmt.Sprintf(format, args...)})
	}
	if q := s.Query; q != nil {
		add("Query", "%s at %s: %s", q.ID, human.Time(q.At), q.outcome())
	}
	if s.OnRecord {
		add("Now", "%s", s.Cause.Explain())
		add("Demand", "%s", s.demand())
	} else {
		add("Now", "the ledger has no such shape")
	}
	if m := s.Holder; m != nil {
		add("Model", "%s", m.summary(s.Cause))
	}
	for _, j := range s.Jobs {
		add("Job", "%s job %s is %s, submitted at %s", j.Kind, j.ID, j.Status, human.Time(j.Submitted))
	}
	if s.Reason == reason.Accelerated {
		add("Proof", "at %s Kylin confirmed that index %d answers it", human.Time(s.Verified), s.Index)
	}
	if text := s.Rows(); text != "" {
		add("Rows", "%s", text)
	}
	if text := s.durations(); text != "" {
		add("Duration", "%s", text)
	}
	for _, f := range s.Findings {
		add("Finding", "%s (%s)", f.Evidence, f.Kind)
		add("", "%s", f.Next)
	}
	return rows
}

func (q Query) outcome() string {
	switch took := duration(q.Took); {
	case !q.Succeeded:
		return "failed after " + took
	case q.Model != "":
		return fmt.Sprintf("index %d of %s answered in %s", q.Index, q.Model, took)
	default:
		return fmt.Sprintf("%s answered in %s", cmp.Or(q.Engine, "Kylin"), took)
	}
}

func (s Shape) demand() (text string) {
	if s.Pushdowns > 0 {
		text = fmt.Sprintf("%s took %s, from %s to %s", human.Count(s.Pushdowns, "pushdown"), total(s.Time), human.Time(s.First), human.Time(s.Last))
	}
	if s.Submitted {
		return joined("; ", text, "an administrator submitted it")
	}
	return cmp.Or(text, "no pushdown on record")
}

func (s Shape) durations() string {
	var before, after string
	if s.Pushdowns > 0 {
		before = duration(s.Before) + " as a pushdown"
	}
	if s.Hits > 0 {
		after = fmt.Sprintf("%s from an index (mean of %s)", duration(s.After), human.Count(s.Hits, "query"))
	} else if s.Reason == reason.Accelerated {
		after = "and no run has read a hit yet"
	}
	return joined(", ", before, after)
}

// summary leaves out the model's cause if it has been told as the shape's.
func (m Model) summary(told state.Cause) string {
	text := m.Name + " is " + m.State()
	if !m.Loaded.IsZero() {
		text += ", with data " + duration(m.Age) + " old"
	}
	if m.Reason == told.Reason {
		return text
	}
	return joined("; ", text, explained(m.Cause))
}
