package report

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/config"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
)

// Answer is what `why` says about a query, a shape, a model or a table, in each project that has it.
type Answer struct {
	Notices []Attention  `json:"notices,omitzero"`
	Shapes  []Story      `json:"projects"`
	Models  []ModelStory `json:"models,omitzero"`
	Tables  []TableStory `json:"tables,omitzero"`
}

// Exists reports whether anything was found.
func (a Answer) Exists() bool { return len(a.Shapes)+len(a.Models)+len(a.Tables) > 0 }

var tableName = regexp.MustCompile(`^[\pL\pN_]+(\.[\pL\pN_]+)?$`)

// Explain tells about a shape's id, a query's SQL, a model's name or a table's name.
func Explain(settings config.Settings, projects []string, about string, now time.Time) (Answer, error) {
	a := Answer{Shapes: []Story{}}
	err := eachProject(settings, projects, now, func(from source) error {
		a.Notices = append(a.Notices, from.pause()...)
		return a.add(from, strings.TrimSpace(about))
	})
	// A project that knows nothing of a query is worth telling only if none knows more.
	for _, knows := range []func(Story) bool{func(s Story) bool { return s.OnRecord }, func(s Story) bool { return len(s.Nearby) > 0 }} {
		if slices.ContainsFunc(a.Shapes, knows) {
			a.Shapes = slices.DeleteFunc(a.Shapes, func(s Story) bool { return !knows(s) })
			break
		}
	}
	return a, err
}

func (a *Answer) add(from source, about string) error {
	if id, err := sqlshape.ParseID(about); err == nil {
		story, err := from.story(id)
		if story.OnRecord {
			a.Shapes = append(a.Shapes, story)
		}
		return err
	}
	if isQuery(about) {
		story, err := from.storyOfSQL(about)
		a.Shapes = append(a.Shapes, story)
		return err
	}
	// A model may have the name of its table, so both are told.
	var modelErr, tableErr error
	if record := from.modelNamed(about); record != nil {
		var story ModelStory
		story, modelErr = from.modelStory(record)
		a.Models = append(a.Models, story)
	}
	if tableName.MatchString(about) {
		var story TableStory
		story, tableErr = from.tableStory(about)
		if len(story.Models)+len(story.Queries.Shapes) > 0 {
			a.Tables = append(a.Tables, story)
		}
	}
	return cmp.Or(modelErr, tableErr)
}

// Text is the answer for a terminal.
func (a Answer) Text() string {
	parts := noticeLines(a.Notices)
	for _, story := range a.Shapes {
		parts = append(parts, story.Text())
	}
	for _, story := range a.Models {
		parts = append(parts, story.Text())
	}
	for _, story := range a.Tables {
		parts = append(parts, story.Text())
	}
	return strings.Join(parts, "\n")
}
