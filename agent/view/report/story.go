package report

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/advise"
	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
)

// How far back a story goes: in verdicts, and in its model's journal, which takes years of daily refreshes.
const (
	storyDecisions = 20
	storyEntries   = 5000
)

// Story is all that is known of one shape in one project.
type Story struct {
	Project string `json:"project"`
	Query   *Query `json:"query,omitzero"` // if one was asked about
	// OnRecord is false for a query whose shape the ledger lacks. Shape then has only its id and SQL.
	OnRecord bool `json:"on_record"`
	Shape
	Holder   *Model           `json:"model_now,omitzero"`            // that answered the query, or else the shape's
	Nearby   []Model          `json:"models_on_its_tables,omitzero"` // for SQL that is not on record
	Users    []string         `json:"users,omitzero"`
	Jobs     []Job            `json:"jobs,omitzero"` // unfinished, on that model
	Events   []Event          `json:"events"`        // oldest first
	Findings []advise.Finding `json:"findings,omitzero"`
	Next     string           `json:"next"`
}

// Event is a decision on a shape, or something that was done for it.
type Event struct {
	At    time.Time `json:"at"`
	What  string    `json:"what"`
	Model string    `json:"model,omitzero"`
	state.Cause
	Note string `json:"note,omitzero"`
	Job  string `json:"job,omitzero"`
}

// storyOfSQL tells of a query's shape. Of one that is not on record, it tells which models might answer it.
func (s source) storyOfSQL(sql string) (Story, error) {
	id, _ := new(sqlshape.Shaper).Shape(sql) // one that is too long is on no record
	story, err := s.story(id)
	if !story.OnRecord {
		story.SQL, story.Nearby = s.names.Mask(sql), s.modelsOn(s.tablesIn(strings.TrimRight(sql, "; \t\r\n"))...)
		story.Findings = advise.JoinFindings(sqlshape.Read(sql, ""), nil)
		story.Next = "No run has seen it pushed down. Run it, and give its query id to `why` to see what answered. Or `submit` it."
	}
	return story, err
}

func (s source) story(id sqlshape.ID) (Story, error) {
	story := Story{Project: s.name, Shape: Shape{ID: id}, Events: []Event{}}
	shape, found, err := s.ledger.Shape(id)
	if !found {
		return story, err
	}
	story.OnRecord, story.Shape = true, s.shape(shape)
	if record := s.records[shape.ModelID]; record != nil {
		model := s.model(record)
		story.Holder = &model
		story.Jobs = s.jobsOn(record.ID)
	}
	if story.Reason != reason.Accelerated && story.Reason != reason.Building {
		story.Findings = advise.JoinFindings(sqlshape.Read(shape.Sample, ""), nil)
	}
	story.Next = story.nextStep()
	if story.Reason == reason.NeedsTrust && s.trusts(story.Model) {
		story.Next = "Wait for the next run: the model is now in [models] trust."
	}
	users, usersErr := s.ledger.Users(shape.ID)
	story.Users = users
	story.Events, err = s.events(shape)
	return story, cmp.Or(err, usersErr)
}

func (s Story) nextStep() string {
	switch {
	case s.Reason == reason.Accelerated && s.Last.After(s.Verified):
		return "It has been pushed down since it was verified, so the next run looks at it again."
	case s.Reason == reason.Building && s.Holder != nil && s.Holder.Exists() && len(s.Jobs) == 0:
		return cmp.Or(s.Holder.Reason.Next(), s.Reason.Next())
	case s.Reason == reason.Accelerated:
		return "Nothing: it hits an index."
	}
	return cmp.Or(s.Reason.Next(), "Nothing: the agent has no way to speed it up.")
}

func (s source) events(shape workload.Shape) ([]Event, error) {
	verdicts, err := s.ledger.Decisions(shape.ID, storyDecisions)
	var journal []ledger.Entry
	if err == nil && shape.ModelID != "" {
		journal, err = s.ledger.Journal(shape.ModelID, storyEntries)
	}
	events := []Event{}
	for _, e := range concerning(shape, journal) {
		events = append(events, Event{e.At, summary.Verb(e.Action.Kind, e.Outcome), e.Action.Model.Name, e.Action.Cause, e.Note, e.Action.Job})
	}
	for _, v := range slices.Backward(slices.Insert(verdicts, 0, shape.Verdict)) {
		if v.Reason != "" {
			events = append(events, Event{At: v.Decided, What: "decided", Model: v.Model, Cause: state.Cause{Reason: v.Reason, Detail: v.Detail}})
		}
	}
	slices.SortStableFunc(events, func(a, b Event) int { return a.At.Compare(b.At) })
	return events, err
}

// concerning picks from a model's journal, which is newest first, what gave the shape its index, the jobs up to the one
// that built it, and what took it away. Daily refreshes would bury those, so of the other jobs only the last is kept.
func concerning(shape workload.Shape, journal []ledger.Entry) (picked []ledger.Entry) {
	lastJob := slices.IndexFunc(journal, func(e ledger.Entry) bool { return e.Action.Kind.IsJob() })
	unbuilt := false
	for i, e := range slices.Backward(journal) {
		switch a := e.Action; {
		case slices.Contains(a.Shapes, shape.ID):
			unbuilt = e.Outcome == state.Done
		case unbuilt && a.Job != "":
			unbuilt = e.Outcome != state.Finished
		case i == lastJob, a.Kind == state.TakeOffline, a.Kind == state.Retire, a.Kind == state.Drop && slices.Contains(a.Indexes, shape.Index):
		default:
			continue
		}
		picked = append(picked, e)
	}
	return picked
}
