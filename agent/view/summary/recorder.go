package summary

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
)

// Recorder writes a project's account, and its log. It is safe for concurrent use.
type Recorder struct {
	Log  *slog.Logger
	Show func(progress string)

	mu      sync.Mutex
	project Project
}

// Project returns the account so far, under the project's name.
func (r *Recorder) Project(name string) Project {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.project.Name = name
	return r.project
}

func (r *Recorder) edit(change func(*Project)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change(&r.project)
}

// Progress shows what the project is busy with.
func (r *Recorder) Progress(text string) { r.Show(text) }

// Did records a write, or the end of a job.
func (r *Recorder) Did(a state.Action, outcome state.Outcome, note string, took time.Duration) {
	r.edit(func(p *Project) {
		p.Actions = append(p.Actions, Action{Kind: a.Kind, Model: a.Model.Name, Cause: a.Cause, State: outcome,
			Note: note, Shapes: len(a.Shapes), Indexes: a.Indexes, Job: a.Job, Took: SecondsOf(took), Outline: a.Outline})
	})
	attrs := []any{"model", a.Model.Name}
	for _, pair := range [][2]string{{"reason", string(a.Reason)}, {"detail", a.Detail}, {"job", a.Job}, {"note", note}} {
		if pair[1] != "" {
			attrs = append(attrs, pair[0], pair[1])
		}
	}
	if outcome != state.Planned {
		r.Log.Info(Verb(a.Kind, outcome), attrs...)
	}
}

// Fail records each of the errors once. A clean stop is no failure.
func (r *Recorder) Fail(err error) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, err := range joined.Unwrap() {
			r.Fail(err)
		}
		return
	}
	r.edit(func(p *Project) {
		if err != nil && !errors.Is(err, context.Canceled) && !slices.Contains(p.Errors, err.Error()) {
			r.Log.Error(err.Error())
			p.Errors = append(p.Errors, err.Error())
		}
	})
}

// Notice records something that people should know, and that is no failure.
func (r *Recorder) Notice(text string) {
	r.edit(func(p *Project) { p.Notices = append(p.Notices, text) })
}

// Hold records something on a model that is left alone.
func (r *Recorder) Hold(model, what string, cause state.Cause) {
	r.edit(func(p *Project) {
		if !slices.ContainsFunc(p.Holds, func(h Hold) bool { return h.Model == model && h.What == what && h.Reason == cause.Reason }) {
			p.Holds = append(p.Holds, Hold{Model: model, What: what, Cause: cause})
		}
	})
}

// Harvested records what was new in history.
func (r *Recorder) Harvested(h workload.Harvest) {
	r.edit(func(p *Project) {
		p.Harvested, p.PushdownQueries, p.PushdownTime, p.Oversized, p.Dropped = true, h.Queries, SecondsOf(h.Time), h.Oversized, h.Dropped
		for _, s := range h.Shapes {
			p.Shapes += int(min(s.Runs, 1))
		}
		r.Log.Info("read the query history", "pushdown_queries", p.PushdownQueries, "shapes", p.Shapes)
	})
}

// SumUp records where the run's shapes stand.
func (r *Recorder) SumUp(groups []ledger.Group) {
	r.edit(func(p *Project) {
		for _, g := range groups {
			p.Groups = append(p.Groups, Group{Cause: state.Because(g.Reason, g.Detail), Model: g.Model, Shapes: g.Shapes, Time: SecondsOf(g.Time), SameRows: g.Equal, Costliest: g.Costliest})
		}
	})
}

// Err joins the errors of all projects.
func (r Run) Err() (err error) {
	for _, p := range r.Projects {
		for _, text := range p.Errors {
			err = errors.Join(err, fmt.Errorf("%s: %s", p.Name, text))
		}
	}
	return err
}
