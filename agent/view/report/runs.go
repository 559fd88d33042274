package report

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/config"
	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/statedir"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
)

// recentRuns is how far back a project's last run is looked for, past runs for other projects and `submit`.
const recentRuns = 20

// Outcome is how a run ended.
type Outcome string

// The outcomes.
const (
	Succeeded Outcome = "succeeded"
	Stopped   Outcome = "stopped" // cleanly, by a signal
	Failed    Outcome = "failed"
	Killed    Outcome = "killed" // it left no record of its end
)

// Run is a run that is over.
type Run struct {
	ID      int64     `json:"run,omitzero"`
	Started time.Time `json:"started"`
	Ended   time.Time `json:"ended,omitzero"`
	Outcome Outcome   `json:"outcome"`
}

func runOf(run summary.Run) *Run {
	r := &Run{run.ID, run.Started, run.Ended, Succeeded}
	switch {
	case run.Ended.IsZero():
		r.Outcome = Killed
	case run.Failed():
		r.Outcome = Failed
	case run.Stopped:
		r.Outcome = Stopped
	}
	return r
}

// addRuns fills in the last, the present and the next run. It returns the runs that are over, newest first.
func (r *Report) addRuns(l *ledger.Ledger, settings config.Settings) ([]summary.Run, error) {
	dir := statedir.Dir(settings.State.Dir)
	busy := dir.Busy()
	runs, err := ledger.Runs[summary.Run](l, recentRuns)
	times, timesErr := ledger.Times.All(l.Project(""))
	if err = cmp.Or(err, timesErr); err != nil {
		return nil, err
	}
	// The lock is asked before and after, as a run may begin or end in between.
	if busy = busy || dir.Busy(); busy && len(runs) > 0 && runs[0].Ended.IsZero() {
		r.RunningSince, runs = runs[0].Started, runs[1:]
	}
	if dir.Refused(string(settings.Connection.Authorization)) {
		r.noteRefusedLogin()
	} else {
		r.checkHealth(dir.Failing())
	}
	r.Recent = changesOf(runs)
	// A `submit` that went well is on record too, and must not hide how the last run went.
	runs = slices.DeleteFunc(runs, func(run summary.Run) bool {
		return runOf(run).Outcome == Succeeded && !slices.ContainsFunc(run.Projects, func(p summary.Project) bool { return p.Harvested })
	})
	if len(runs) > 0 {
		r.LastRun = runOf(runs[0])
		r.checkRun(runs[0])
	}
	if cron := settings.Schedule.Cron; cron != nil {
		r.NextRun = cron.Next(cmp.Or(r.RunningSince, times[ledger.Served], r.At)).UTC()
		if !busy {
			r.checkSchedule()
		}
	}
	return runs, nil
}

// RunChanges is what one run changed, with the number that `undo` takes.
type RunChanges struct {
	Run
	Project string   `json:"project"`
	Changes []Change `json:"changes"`
}

func changesOf(runs []summary.Run) (all []RunChanges) {
	for _, run := range runs {
		for _, p := range run.Projects {
			if changes := projectRunOf(run.Started, p).Changes; run.ID != 0 && len(changes) > 0 {
				all = append(all, RunChanges{*runOf(run), p.Name, changes})
			}
		}
	}
	return all
}

// lastIn returns what the latest run that reached a project did there.
func lastIn(runs []summary.Run, project string) *ProjectRun {
	for _, run := range runs {
		for _, p := range run.Projects {
			if strings.EqualFold(p.Name, project) {
				return projectRunOf(run.Started, p)
			}
		}
	}
	return nil
}

// ProjectRun is what a run did in one project.
type ProjectRun struct {
	Started      time.Time       `json:"started"`
	Pushdowns    int64           `json:"pushdown_queries"` // newly read
	PushdownTime summary.Seconds `json:"pushdown_seconds"`
	Changes      []Change        `json:"changes"`
	Errors       []string        `json:"errors,omitzero"`
}

// Change counts the times that a run did one thing.
type Change struct {
	What  string `json:"what"`
	Count int    `json:"count"`
}

func projectRunOf(started time.Time, p summary.Project) *ProjectRun {
	run := &ProjectRun{started, p.PushdownQueries, p.PushdownTime, []Change{}, p.Errors}
	for _, a := range p.Actions {
		if a.State == state.Done && (a.Kind.IsJob() || slices.Contains(reason.Routine(), a.Reason)) {
			continue // the end of the job counts
		}
		what := summary.Verb(a.Kind, a.State)
		if i := slices.IndexFunc(run.Changes, func(c Change) bool { return c.What == what }); i >= 0 {
			run.Changes[i].Count++
		} else {
			run.Changes = append(run.Changes, Change{what, 1})
		}
	}
	return run
}
