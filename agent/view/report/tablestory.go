package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
)

// TableStory is the models and the queries that read one table.
type TableStory struct {
	Project string   `json:"project"`
	Name    string   `json:"table"`
	Notes   []string `json:"notes,omitzero"`
	Models  []Model  `json:"models"`
	Queries Found    `json:"queries"`
}

func (s source) tableStory(name string) (TableStory, error) {
	name = strings.ToUpper(name)
	queries, err := s.find(Filter{Table: name, Limit: storyShapes})
	story := TableStory{Project: s.name, Name: name, Models: s.modelsOn(name), Queries: queries}
	if !strings.Contains(name, ".") {
		name = strings.ToUpper(s.database) + "." + name
	}
	known := s.sources[name]
	note := func(holds bool, text string) {
		if holds {
			story.Notes = append(story.Notes, text)
		}
	}
	note(s.settings.Pushdown.ExcludeTables.Match(name), "It is in [pushdown] exclude_tables, so it gets no index.")
	note(known.Partition.Exists(), "It is partitioned by "+known.Partition.Column+".")
	note(known.Live(s.now), "It is loaded all day.")
	note(!known.Changed.IsZero(), "The agent last saw it change on "+human.Time(known.Changed)+".")
	note(s.settings.Source.StaleOK.Match(name), "It is in [source] stale_ok, so its models may answer with old data.")
	note(len(story.Models) == 0, "No model reads it.")
	return story, err
}

// modelsOn lists the models, whoever owns them, that read one of the tables.
func (s source) modelsOn(tables ...string) (models []Model) {
	for _, r := range s.byName() {
		if r.Gone == "" && slices.ContainsFunc(tables, func(name string) bool { return slices.ContainsFunc(tablesOf(r), named(name)) }) {
			models = append(models, s.model(r))
		}
	}
	return models
}

// Text is the story for a terminal.
func (s TableStory) Text() string {
	parts := []string{human.Line(fmt.Sprintf("Table %s in %s", s.Name, s.Project)) + "\n"}
	if len(s.Notes) > 0 {
		parts = append(parts, human.Line(strings.Join(s.Notes, " "))+"\n")
	}
	var f facts
	for _, m := range s.Models {
		f.add("Model", m.Summary())
	}
	return joined("\n", slices.Concat(parts, []string{table("", f)}, s.Queries.brief("--table "+s.Name))...)
}
