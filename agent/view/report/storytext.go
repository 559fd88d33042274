package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
)

// Text is the story for a terminal.
func (s Story) Text() string {
	parts := []string{human.Line(fmt.Sprintf("Shape %s in %s", s.ID, s.Project)) + "\n  " + human.Line(s.SQL) + "\n", table("", s.Facts())}
	var events [][]string
	for _, e := range s.Events {
		events = append(events, []string{human.Time(e.At), e.What, e.Model, e.Text()})
	}
	if len(events) > 0 {
		parts = append(parts, table("", events))
	}
	return strings.Join(append(parts, "Next: "+human.Line(s.Next)+"\n"), "\n")
}

// Facts are labels and texts.
func (s Story) Facts() [][]string {
	var f facts
	if q := s.Query; q != nil {
		f.add("Query", fmt.Sprintf("%s at %s: %s", q.ID, human.Time(q.At), q.outcome()))
	}
	switch {
	case s.OnRecord && s.Reason == "" && s.Hits > 0 && s.Pushdowns == 0:
		f.add("Now", "an index answered it from the start")
	case s.OnRecord:
		f.add("Now", s.Explain())
		f.add("Demand", s.demand())
	case s.Query == nil || s.Query.Model == "":
		f.add("Now", "the agent has no record of this shape")
	case s.Holder == nil:
		f.add("Model", s.Query.Model+" has not been seen by a run, so the age of its data is not known")
	}
	f.add("Users", strings.Join(s.Users, ", "))
	if m := s.Holder; m != nil {
		f.add("Model", m.Name+" belongs to "+m.Owner()+" and is "+m.State())
		if m.Reason != s.Reason { // or it has been told as the shape's
			f.add("", m.Notes())
		}
		f.add("Data", m.Freshness())
	}
	for _, m := range s.Nearby {
		f.add("May answer", m.Summary())
	}
	f.addJobs(s.Jobs)
	if s.Reason == reason.Accelerated {
		f.add("Proof", fmt.Sprintf("at %s Kylin confirmed that index %d answers it", human.Time(s.Verified), s.Index))
	}
	f.add("Rows", s.Rows())
	f.add("Duration", s.durations())
	for _, finding := range s.Findings {
		f.add("Finding", fmt.Sprintf("%s (%s)", finding.Evidence, finding.Kind))
		f.add("", finding.Next)
	}
	return f
}

// Text says why it happened, and what came of it.
func (e Event) Text() string {
	job := ""
	if e.Job != "" && e.Exists() { // a job's start has a reason, and its end has none
		job = "job " + e.Job
	}
	return joined("; ", explained(e.Cause), e.Note, job)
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
