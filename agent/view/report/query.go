package report

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/advise"
	"github.com/kylin-autopilot/kylin-autopilot/agent/config"
	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// Query is a row of Kylin's history, without its SQL.
type Query struct {
	ID        string          `json:"id"`
	At        time.Time       `json:"at"`
	Took      summary.Seconds `json:"seconds"`
	Succeeded bool            `json:"succeeded"`
	Engine    string          `json:"engine,omitzero"`
	Model     string          `json:"model,omitzero"` // that answered it
	Index     int64           `json:"index,omitzero"`
}

// StoryOf tells of a query from a project's history: its shape's story, or why it has none.
func StoryOf(settings config.Settings, project string, q kylinapi.Query, now time.Time) (a Answer, err error) {
	err = eachProject(settings, []string{project}, now, func(from source) error {
		story, err := from.storyOfQuery(q, now.Add(-settings.API.Lookback))
		a = Answer{Notices: from.pause(), Shapes: []Story{story}}
		return err
	})
	return a, err
}

// storyOfQuery takes the time at which a first harvest would start.
func (s source) storyOfQuery(q kylinapi.Query, first time.Time) (Story, error) {
	id, oversized := new(sqlshape.Shaper).Shape(workload.Sent(q))
	story, err := s.story(id)
	cursors, cursorErr := ledger.Cursors.All(s.ledger)
	if err = cmp.Or(err, cursorErr); err != nil {
		return Story{}, err
	}
	story.Query = &Query{ID: q.QueryID, At: q.Time.Time().UTC(), Took: summary.SecondsOf(q.Duration.Duration()), Succeeded: q.Succeeded, Engine: q.Engine}
	if len(q.Hits) > 0 {
		story.Query.Model, story.Query.Index = q.Hits[0].ModelName, q.Hits[0].Index
		if record := s.records[q.Hits[0].ModelID]; record != nil {
			story.Holder = new(s.model(record))
		}
	}
	switch uncounted := s.uncounted(q, oversized); {
	case !story.OnRecord:
		story.SQL = s.names.Mask(q.SQL())
		story.Next = cmp.Or(uncounted, unread(story.Query.At, cmp.Or(cursors[""].From, first)))
		if !q.IndexHit {
			story.Findings = advise.JoinFindings(sqlshape.Read(q.SQL(), ""), nil)
		}
	case q.IndexHit && story.Verified.IsZero() && story.Query.At.After(story.Last): // a person has given it an index
		story.Next = uncounted
	case story.Reason != reason.Accelerated || q.IndexHit || !q.Succeeded:
	case story.Query.At.Before(story.Verified):
		story.Next = "Run the query again: it ran before its index was verified."
	default:
		story.Next = cmp.Or(uncounted, "It was pushed down after its shape was verified, so the next run looks at it again.")
	}
	return story, nil
}

// uncounted says why a query is not demand, or is empty if it is.
func (s source) uncounted(q kylinapi.Query, oversized error) string {
	switch rules := s.settings.Pushdown; {
	case workload.IsProbe(q):
		return "Nothing: the agent itself sent this query, as a check."
	case !q.Succeeded:
		return "The query failed, and only those that succeed are counted. Fix it, or `submit` it if it timed out."
	case q.IndexHit:
		return "Nothing: it was not pushed down. If it is slow all the same, see `advise`."
	case q.Engine == "CONSTANTS" || q.Engine == "NATIVE":
		return "Nothing: Kylin answered it without a pushdown."
	case !slices.Contains(rules.Engines, q.Engine):
		return fmt.Sprintf("Its engine is not counted. Add %s to [pushdown] engines.", q.Engine)
	case rules.ExcludeUsers.Match(q.User):
		return "Its user is in [pushdown] exclude_users. Take the user out, or `submit` the query."
	case oversized != nil:
		return fmt.Sprintf("Rewrite it, or model it by hand: its %v.", oversized)
	}
	return ""
}

// unread says what becomes of a pushdown that the ledger lacks, given where the next harvest starts.
func unread(at, next time.Time) string {
	if at.Before(next) {
		return "It is from before the history that the agent has read, or among the cheapest of too many shapes. It counts once it runs again; or `submit` it."
	}
	return "Wait for the next run, which reads it from history; or `submit` it."
}
