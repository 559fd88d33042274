package report

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/config"
	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan/look"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/statedir"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// longestPeriod bounds the figures and the chart, whatever [state] keep is.
const longestPeriod = 366 * 24 * time.Hour

// Project is where one project stands.
type Project struct {
	Name       string          `json:"project"`
	LastRun    *ProjectRun     `json:"last_run"`
	StaleAfter summary.Seconds `json:"stale_after_seconds"`
	Paused     bool            `json:"paused,omitzero"`
	Since      string          `json:"since,omitzero"` // the first day that has figures
	Traffic
	Standing []Standing `json:"reasons"` // the costliest first
	Jobs     []Job      `json:"jobs"`
	Models   []Model    `json:"models"`
	*History

	days map[workload.Date]workload.Day
}

// Traffic is what history showed over some days.
type Traffic struct {
	Pushdowns    int64           `json:"pushdown_queries"`
	PushdownTime summary.Seconds `json:"pushdown_seconds"`
	Hits         int64           `json:"hits"`                    // of shapes that used to be pushed down
	Saved        summary.Seconds `json:"estimated_saved_seconds"` // for each hit, the shape's mean pushdown less the hit's duration
}

func (t *Traffic) add(d workload.Day) {
	t.Pushdowns, t.PushdownTime = t.Pushdowns+d.Pushdowns, t.PushdownTime+summary.SecondsOf(d.PushdownTime)
	t.Hits, t.Saved = t.Hits+d.Hits, t.Saved+summary.SecondsOf(d.Saved)
}

// Standing sums up the shapes that have one reason.
type Standing struct {
	Reason    reason.Reason   `json:"reason"`
	Shapes    int             `json:"shapes"`
	SameRows  int             `json:"same_rows"` // of those, the ones that have given the same rows as pushdown
	Time      summary.Seconds `json:"pushdown_seconds"`
	Costliest sqlshape.ID     `json:"costliest_shape"` // of the model that has the most
}

// Job is a job of the agent's whose end has not been seen.
type Job struct {
	ID        string             `json:"id"`
	Kind      state.Kind         `json:"kind"`
	Model     string             `json:"model"`
	Status    kylinapi.JobStatus `json:"status"`
	Submitted time.Time          `json:"submitted"`
}

// source is a project's part of the ledger.
type source struct {
	name      string
	ledger    ledger.Project
	settings  config.Project
	records   map[string]*state.ModelRecord
	sources   map[string]state.Source
	intervals map[string]time.Duration // between looks, by model id
	database  string                   // for tables without one
	dir       statedir.Dir
	names     *sqlshape.Names
	jobs      map[string]state.JobRecord
	now       time.Time
	since     time.Time
}

func newSource(l *ledger.Ledger, settings config.Settings, name string, now time.Time) (s source, err error) {
	since := workload.DateOf(now.Add(-min(settings.State.Keep, longestPeriod))).Time() // savings are kept by whole days
	s = source{name: name, ledger: l.Project(name), settings: settings.For(name), now: now, since: since}
	var errs [5]error
	var servers map[string]state.Server
	var names map[string][]string
	s.records, errs[0] = ledger.Models.All(s.ledger)
	s.jobs, errs[1] = ledger.Jobs.All(s.ledger)
	s.sources, errs[2] = ledger.Sources.All(s.ledger)
	names, errs[3] = ledger.Names.All(s.ledger)
	servers, errs[4] = ledger.Servers.All(s.ledger)
	s.database, s.dir, s.names = servers[""].DefaultDatabase, statedir.Dir(settings.State.Dir), new(sqlshape.Names)
	s.names.Add(names[""]...)
	s.intervals = look.Intervals(slices.DeleteFunc(s.byName(), func(r *state.ModelRecord) bool { return !watched(r) }), s.settings.Source)
	return s, cmp.Or(errs[:]...)
}

func (r *Report) project(from source, runs []summary.Run) (Project, error) {
	groups, groupsErr := from.ledger.Groups(0)
	days, daysErr := from.ledger.Days(workload.DateOf(from.since))
	pending, pendingErr := from.ledger.Pending()
	if err := errors.Join(groupsErr, daysErr, pendingErr); err != nil {
		return Project{}, err
	}
	p := Project{Name: from.name, LastRun: lastIn(runs, from.name), StaleAfter: summary.SecondsOf(from.settings.Models.StaleAfter),
		Standing: from.standing(groups), Jobs: from.openJobs(), Models: from.ownModels(), days: days, Paused: from.pause() != nil}
	for _, date := range slices.Sorted(maps.Keys(days)) {
		p.Since = cmp.Or(p.Since, date.Time().Format(time.DateOnly))
		p.add(days[date])
	}
	r.checkErrors(p)
	r.checkAges(p)
	r.checkWrites(p.Name, pending)
	r.checkWaiting(from, groups)
	r.checkPlan(from)
	r.addNotices(from, p, groups)
	return p, nil
}

func (s source) standing(groups []ledger.Group) []Standing {
	all := []Standing{}
	for _, g := range groups {
		why := s.present(state.Cause{Reason: g.Reason}, g.ModelID).Reason
		i := slices.IndexFunc(all, func(s Standing) bool { return s.Reason == why })
		if i < 0 {
			i, all = len(all), append(all, Standing{Reason: why, Costliest: g.Costliest})
		}
		all[i].Shapes, all[i].Time = all[i].Shapes+g.Shapes, all[i].Time+summary.SecondsOf(g.Time)
		all[i].SameRows += g.Equal
	}
	slices.SortStableFunc(all, func(a, b Standing) int { return cmp.Compare(b.Time, a.Time) })
	return all
}

// present corrects a shape's verdict for a model that has gone offline since a run last judged it.
func (s source) present(verdict state.Cause, modelID string) state.Cause {
	if record := s.records[modelID]; record != nil && verdict.Reason == reason.Accelerated {
		return cmp.Or(record.Off(), verdict)
	}
	return verdict
}

func (s source) openJobs() []Job {
	jobs := []Job{}
	for _, j := range s.jobs {
		jobs = append(jobs, Job{j.ID, j.Kind, j.Model.Name, cmp.Or(j.Status, kylinapi.JobPending), j.Submitted})
	}
	slices.SortFunc(jobs, func(a, b Job) int { return cmp.Or(a.Submitted.Compare(b.Submitted), cmp.Compare(a.ID, b.ID)) })
	return jobs
}

func (s source) jobsOn(modelID string) []Job {
	return slices.DeleteFunc(s.openJobs(), func(j Job) bool { return s.jobs[j.ID].Model.ID != modelID })
}

// Shapes counts the shapes that the ledger keeps.
func (p Project) Shapes() (shapes int) {
	for _, s := range p.Standing {
		shapes += s.Shapes
	}
	return shapes
}

// Accelerated sums up the shapes that hit an index.
func (p Project) Accelerated() Standing {
	for _, s := range p.Standing {
		if s.Reason == reason.Accelerated {
			return s
		}
	}
	return Standing{}
}
