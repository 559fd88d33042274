package report

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
)

// StatusText is where things stand, for a terminal. The headline comes first, and its details last, where they stay in sight.
func (r Report) StatusText() string {
	parts := []string{r.Headline() + "\n", table("", r.Runs())}
	for _, p := range r.Projects {
		parts = append(parts, r.projectText(p))
	}
	return joined("\n", append(parts, itemsText("Notices", r.Notices), itemsText("Needs attention", r.Attention))...)
}

func (r Report) projectText(p Project) string {
	facts := [][]string{{"Last run", "none yet"}}
	if p.LastRun != nil {
		facts[0][1] = p.LastRun.String()
	}
	if p.Shapes() > 0 {
		facts = append(facts, []string{"Shapes", fmt.Sprintf("%s of all %s on record hit an index", comma(p.Accelerated().Shapes), comma(p.Shapes()))})
	}
	if hit := p.Accelerated(); hit.Shapes > 0 {
		facts = append(facts, []string{"Rows", summary.Compared(hit.SameRows, hit.Shapes)})
	}
	if p.Hits > 0 {
		facts = append(facts, []string{"Saved", fmt.Sprintf("an estimated %s on %s since %s", total(p.Saved), human.Count(p.Hits, "query"), p.Since)})
	}
	for _, j := range p.Jobs {
		facts = append(facts, []string{"Building", fmt.Sprintf("%s: %s job %s is %s, submitted %s", j.Model, j.Kind, j.ID, j.Status, r.When(j.Submitted))})
	}
	reasons := [][]string{{"REASON", "SHAPES", "PUSHDOWN TIME", "EXAMPLE", "MEANING"}}
	for _, s := range p.Standing {
		reasons = append(reasons, []string{ReasonName(s.Reason), comma(s.Shapes), total(s.Time), s.Costliest.String(), s.Reason.Meaning()})
	}
	models := [][]string{{"MODEL", "STATE", "DATA AGE", "INDEXES", "SIZE", ""}}
	for _, m := range p.Models {
		age := "-"
		if !m.Loaded.IsZero() {
			age = duration(m.Age)
		}
		models = append(models, []string{m.Name, m.State(), age, comma(m.Indexes), human.Size(m.Storage), m.Notes()})
	}
	parts := []string{human.Line(p.Name) + "\n" + table("  ", facts)}
	for _, rows := range [][][]string{reasons, models} {
		if len(rows) > 1 {
			parts = append(parts, table("  ", rows))
		}
	}
	return strings.Join(parts, "\n")
}

func itemsText(title string, items []Attention) string {
	if len(items) == 0 {
		return ""
	}
	var rows [][]string
	for _, a := range items {
		next := a.Next
		if a.Shape != 0 {
			next += fmt.Sprintf(" See `why %s`.", a.Shape)
		}
		rows = append(rows, []string{string(a.Kind), joined(": ", a.Subject(), a.Text)}, []string{"", next})
	}
	return title + "\n" + table("  ", rows)
}

func comma[N int | int64](n N) string { return humanize.Comma(int64(n)) }

var trailingBlanks = regexp.MustCompile(`(?m) +$`)

func table(indent string, rows [][]string) string {
	var text strings.Builder
	for line := range strings.Lines(trailingBlanks.ReplaceAllString(human.Table(rows), "")) {
		text.WriteString(indent + line)
	}
	return text.String()
}
