// Package summary is a run's account of itself, for the terminal, for JSON and for the ledger. It holds no SQL.
package summary

import (
	"slices"
	"strings"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
)

// Run is the account of a run, or of a command that changes Kylin.
type Run struct {
	ID         int64     `json:"run,omitzero"` // for `undo`
	DryRun     bool      `json:"dry_run,omitzero"`
	Started    time.Time `json:"started"`
	Ended      time.Time `json:"ended,omitzero"`
	Stopped    bool      `json:"stopped,omitzero"`      // by a signal
	Error      string    `json:"error,omitzero"`        // one that concerns no single project
	RunAgainBy time.Time `json:"run_again_by,omitzero"` // when the first of the agent's models turns stale
	Notices    []string  `json:"notices,omitzero"`
	Projects   []Project `json:"projects"`
}

// Project is what a run saw and did in one project.
type Project struct {
	Name            string   `json:"project"`
	Harvested       bool     `json:"harvested"`
	PushdownQueries int64    `json:"pushdown_queries"` // newly read
	Shapes          int      `json:"shapes"`           // among them
	PushdownTime    Seconds  `json:"pushdown_seconds"`
	Oversized       int64    `json:"oversized_queries,omitzero"` // skipped: too long or too deeply nested
	Dropped         int64    `json:"dropped_queries,omitzero"`   // of the cheapest shapes, to bound memory
	Actions         []Action `json:"actions,omitzero"`
	Groups          []Group  `json:"shape_groups,omitzero"`
	Holds           []Hold   `json:"held,omitzero"`
	Notices         []string `json:"notices,omitzero"`
	Errors          []string `json:"errors,omitzero"`
}

// Action is a write, or the end of a job.
type Action struct {
	Kind  state.Kind `json:"kind"`
	Model string     `json:"model,omitzero"`
	state.Cause
	State   state.Outcome `json:"state"`
	Note    string        `json:"note,omitzero"`
	Shapes  int           `json:"shapes,omitzero"`
	Indexes []int64       `json:"indexes,omitzero"`
	Job     string        `json:"job,omitzero"`
	Took    Seconds       `json:"job_seconds,omitzero"`
	Outline state.Outline `json:"outline,omitzero"`
}

// Group is the shapes that the run saw or judged with the same reason and model.
type Group struct {
	state.Cause
	Model     string      `json:"model,omitzero"`
	Shapes    int         `json:"shapes"`
	Time      Seconds     `json:"pushdown_seconds"`   // over all runs
	SameRows  int         `json:"same_rows,omitzero"` // of the shapes, those that have given the same rows as pushdown
	Costliest sqlshape.ID `json:"costliest_shape"`
}

// Hold is a build, recommendation or drop that was left alone.
type Hold struct {
	Model string `json:"model"`
	What  string `json:"what"`
	state.Cause
}

// Seconds is a duration that JSON shows in seconds.
type Seconds float64

// SecondsOf converts a duration.
func SecondsOf(d time.Duration) Seconds { return Seconds(d.Round(time.Millisecond).Seconds()) }

// Duration converts s.
func (s Seconds) Duration() time.Duration { return time.Duration(float64(s) * float64(time.Second)) }

// Failed reports whether anything went wrong.
func (r Run) Failed() bool {
	return r.Error != "" || slices.ContainsFunc(r.Projects, func(p Project) bool { return len(p.Errors) > 0 })
}

// Then returns the account of a command that went on in a second session.
func (r Run) Then(next Run) Run {
	next.Started, next.Notices = r.Started, append(r.Notices, next.Notices...)
	for _, first := range r.Projects {
		i := slices.IndexFunc(next.Projects, func(p Project) bool { return strings.EqualFold(p.Name, first.Name) })
		if i < 0 {
			next.Projects = append(next.Projects, first)
			continue
		}
		p := &next.Projects[i]
		p.Actions, p.Errors = append(first.Actions, p.Actions...), append(first.Errors, p.Errors...)
	}
	return next
}
