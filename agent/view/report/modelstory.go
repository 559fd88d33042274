package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
)

// What the story of a model or a table lists.
const (
	storyShapes = 10
	// A terminal shows the journal of the last days, and at least some entries.
	shownDays, shownEntries = 10, 10
)

// ModelStory is all that is known of one model.
type ModelStory struct {
	Project string `json:"project"`
	Model
	Tables    []string  `json:"tables"`
	Partition string    `json:"partition_column,omitzero"`
	Ranges    []Segment `json:"segments"`
	IndexList []Index   `json:"index_list"`
	Jobs      []Job     `json:"jobs,omitzero"`
	Queries   Found     `json:"queries"`
	Journal   []Entry   `json:"journal"` // the latest, newest first
	Now       time.Time `json:"at"`
}

// modelNamed prefers a model that exists to a former one of the same name.
func (s source) modelNamed(name string) (found *state.ModelRecord) {
	for _, r := range s.byName() {
		if strings.EqualFold(r.Name, name) && (found == nil || r.Gone == "") {
			found = r
		}
	}
	return found
}

func (s source) modelStory(r *state.ModelRecord) (ModelStory, error) {
	worth, worthErr := s.ledger.Worth(s.since)
	journal, journalErr := s.ledger.Journal(r.ID, topEntries)
	queries, queriesErr := s.find(Filter{modelID: r.ID, Limit: storyShapes})
	story := ModelStory{Project: s.name, Model: s.model(r), Tables: tablesOf(r), Partition: r.Partition, Jobs: s.jobsOn(r.ID), Queries: queries, Now: s.now.UTC()}
	story.Payback, story.Ranges = paybackOf(worth[r.ID]), story.Segments
	for _, id := range slices.Sorted(maps.Keys(r.Indexes)) {
		if r.Gone == "" {
			story.IndexList = append(story.IndexList, s.index(r, id))
		}
	}
	for _, e := range journal {
		story.Journal = append(story.Journal, entryOf(e))
	}
	return story, cmp.Or(worthErr, journalErr, queriesErr)
}

// tablesOf starts with the fact table. A left join is on record only as its keys, such as DW.A.K=DW.B.K.
func tablesOf(r *state.ModelRecord) []string {
	joined := slices.Clone(r.Graph.Core)
	for _, join := range r.Graph.Left {
		if _, key, ok := strings.Cut(strings.Split(join, ",")[0], "="); ok {
			join = strings.TrimSuffix(key, "."+lastPart(key))
		}
		joined = append(joined, join)
	}
	slices.Sort(joined)
	return append([]string{r.Graph.Fact}, slices.DeleteFunc(slices.Compact(joined), named(r.Graph.Fact))...)
}

// Facts are labels and texts.
func (s ModelStory) Facts() [][]string {
	var f facts
	f.add("Now", joined("; ", s.State(), s.Notes()))
	f.add("Owner", s.Owner())
	f.add("Data", s.Freshness())
	f.add("Tables", strings.Join(s.Tables, ", "))
	if s.Partition != "" {
		f.add("Segments", fmt.Sprintf("%d of %d are built; partitioned by %s", s.Count(Built), len(s.Segments), s.Partition))
	}
	if !s.Looked.IsZero() {
		f.add("Source", fmt.Sprintf("last looked at on %s; a look is due every %s while the daemon runs", human.Time(s.Looked), duration(s.LookEvery)))
	}
	f.add("Saved", fmt.Sprintf("an estimated %s on %s", total(s.Payback.Saved), human.Count(s.Payback.Hits, "query")))
	f.add("Cost", fmt.Sprintf("the agent spent %s on builds and looks, and uses %s of storage", total(s.Payback.BuildTime), human.Size(s.Storage)))
	f.addJobs(s.Jobs)
	if s.Exists() {
		f.add("Next", s.Reason.Next())
	}
	return f
}

// Text is the story for a terminal.
func (s ModelStory) Text() string {
	parts := []string{human.Line(fmt.Sprintf("Model %s in %s", s.Name, s.Project)) + "\n", table("", s.Facts())}
	if len(s.IndexList) > 0 {
		rows := [][]string{{"INDEX", "SIZE", "LAST READ", "FUTURE", "COLUMNS"}}
		for _, x := range s.IndexList {
			rows = append(rows, []string{fmt.Sprint(x.ID), human.Size(x.Size), x.Read(), x.Future(), x.Columns})
		}
		parts = append(parts, table("", rows))
	}
	parts = append(parts, s.Queries.brief("--model "+s.Name)...)
	var rows [][]string
	for i, e := range slices.Backward(s.Journal) {
		if i < shownEntries || e.At.After(s.Now.AddDate(0, 0, -shownDays)) {
			rows = append(rows, []string{human.Time(e.At), e.Verb(), e.Text()})
		}
	}
	if len(rows) < len(s.Journal) {
		parts = append(parts, "The latest entries of its journal follow. `--json` has older ones.\n")
	}
	return joined("\n", append(parts, table("", rows))...)
}

// brief is a short list, and the flag of `queries` that lists the rest.
func (f Found) brief(flag string) []string {
	switch {
	case len(f.Shapes) == 0:
		return nil
	case f.More:
		return []string{f.text() + "`queries " + human.Line(flag) + "` lists more.\n"}
	}
	return []string{f.text()}
}
