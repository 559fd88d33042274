package report

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/config"
	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
)

// Filter chooses shapes. An empty field chooses all.
type Filter struct {
	Table       string // with or without its database
	User, Model string // patterns
	Reason      string
	Match       string // a whole query, or words that the masked SQL must have
	Skip, Limit int    // for each project; no limit lists all

	modelID string
}

// Check refuses a reason that does not exist, since a typo would look like "no such queries".
func (f Filter) Check() error {
	if f.Reason != "" && f.Reason != ReasonName("") && !slices.Contains(reason.All(), reason.Reason(f.Reason)) {
		return fmt.Errorf("there is no reason %q; `status` lists those that are in use", f.Reason)
	}
	return nil
}

// Listing is the shapes that a filter chose.
type Listing struct {
	Notices  []Attention `json:"notices,omitzero"`
	Projects []Found     `json:"projects"`
	Filter   Filter      `json:"-"`
}

// Found is the start of a list of shapes, the costliest first.
type Found struct {
	Project string  `json:"project"`
	Shapes  []Shape `json:"shapes"`
	More    bool    `json:"more"`
}

// Search lists the shapes of some projects.
func Search(settings config.Settings, projects []string, f Filter, now time.Time) (Listing, error) {
	list := Listing{Filter: f}
	err := eachProject(settings, projects, now, func(from source) error {
		found, err := from.find(f)
		list.Projects, list.Notices = append(list.Projects, found), append(list.Notices, from.pause()...)
		return err
	})
	return list, err
}

var (
	quotedValue = regexp.MustCompile(`'[^']*'?`)
	nameInSQL   = regexp.MustCompile(`[\pL\pN_]*[\pL_][\pL\pN_]*`)
)

// Words returns the names and keywords in a piece of SQL, each once. Its numbers and quoted values are left out.
func Words(text string) (words []string) {
	const most, longest = 20, 200
	for _, word := range nameInSQL.FindAllString(quotedValue.ReplaceAllString(text, " "), -1) {
		if len(words) < most && len(word) <= longest && !slices.Contains(words, word) {
			words = append(words, word)
		}
	}
	return words
}

func (s source) find(f Filter) (Found, error) {
	found, words := Found{Project: s.name, Shapes: []Shape{}}, Words(f.Match)
	only, err := s.pasted(f.Match)
	if err != nil || len(words) == 0 && strings.TrimSpace(f.Match) != "" {
		return found, err
	}
	if only != 0 {
		words = nil
	}
	search := ledger.Search{User: f.User, Model: f.Model, ModelID: f.modelID, Words: slices.Concat(words, Words(lastPart(f.Table))), ID: only}
	if f.Reason != "" {
		search.Reasons = s.storedAs(f.Reason)
	}
	err = s.ledger.Find(search, func(w workload.Shape) bool {
		shape := s.shape(w)
		switch {
		case f.Reason != "" && f.Reason != ReasonName(shape.Reason), !hasAll(shape.SQL, words):
		case f.Table != "" && !slices.ContainsFunc(s.tablesIn(w.Sample), named(f.Table)):
		case f.Skip > 0:
			f.Skip--
		case f.Limit > 0 && len(found.Shapes) == f.Limit:
			found.More = true
		default:
			found.Shapes = append(found.Shapes, shape)
		}
		return !found.More
	})
	return found, err
}

// pasted returns the shape of a whole query if it is on record, or else 0.
func (s source) pasted(sql string) (sqlshape.ID, error) {
	if !isQuery(sql) {
		return 0, nil
	}
	id, _ := new(sqlshape.Shaper).Shape(sql) // isQuery has checked the limits
	shape, _, err := s.ledger.Shape(id)
	return shape.ID, err
}

func isQuery(text string) bool {
	return len(sqlshape.Read(strings.TrimRight(text, "; \t\r\n"), "").Tables) > 0
}

// storedAs undoes [source.present].
func (s source) storedAs(shown string) []reason.Reason {
	if shown == ReasonName("") {
		return []reason.Reason{""}
	}
	for _, r := range s.records {
		if r.Off().Reason == reason.Reason(shown) {
			return []reason.Reason{reason.Reason(shown), reason.Accelerated}
		}
	}
	return []reason.Reason{reason.Reason(shown)}
}

func hasAll(text string, words []string) bool {
	text = strings.ToLower(text)
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, strings.ToLower(word)) })
}

func (s source) tablesIn(sql string) []string { return sqlshape.Read(sql, s.database).Tables }

func lastPart(name string) string { return name[strings.LastIndex(name, ".")+1:] }

// named matches DATABASE.TABLE. A name without a database matches in every one.
func named(name string) func(table string) bool {
	return func(table string) bool {
		return strings.EqualFold(table, name) || strings.EqualFold(lastPart(table), name)
	}
}

// Text is the list for a terminal.
func (l Listing) Text() string {
	parts := noticeLines(l.Notices)
	for _, found := range l.Projects {
		text := fmt.Sprintf("%s: %s, the costliest first\n\n%s", human.Line(found.Project), human.Count(len(found.Shapes), "shape"), found.text())
		switch {
		case len(found.Shapes) == 0:
			text = human.Line(found.Project) + ": no shape on record matches. A query is on record once a run has seen it pushed down, or answered by an index of the agent's.\n"
		case found.More:
			text += "\nMore shapes match. Add a filter, or use `--limit 0`.\n"
		}
		parts = append(parts, text)
	}
	return strings.Join(parts, "\n")
}

// text has a line of figures for each shape, with the start of its SQL below.
func (f Found) text() string {
	rows := [][]string{{"SHAPE", "PUSHDOWN TIME", "PUSHDOWNS", "HITS", "REASON", "MODEL"}}
	for _, s := range f.Shapes {
		rows = append(rows, []string{s.ID.String(), total(s.Time), comma(s.Pushdowns), comma(s.Hits), ReasonName(s.Reason), s.Model})
	}
	lines := slices.Collect(strings.Lines(table("", rows)))
	for i, s := range f.Shapes {
		lines[i+1] += "  " + human.Line(shorten(s.SQL, previewSQL)) + "\n"
	}
	return strings.Join(lines, "")
}
