// Package report explains the agent: where things stand, what it did and whether that was worth it, and the
// story of one query. It reads only the state folder, so it works beside a run and needs no Kylin.
// Text, JSON, the page and the metrics all show the same [Report], in which SQL has no literals.
package report

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/config"
	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/agent/statedir"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
)

// Report is what the ledger says at one moment.
type Report struct {
	At           time.Time    `json:"at"`
	Simulated    bool         `json:"simulated,omitzero"` // for the demo to set, so that its page says so
	Attention    []Attention  `json:"attention"`
	Notices      []Attention  `json:"notices"` // no faults, so they do not change the exit status
	RunningSince time.Time    `json:"running_since,omitzero"`
	LastRun      *Run         `json:"last_run"`
	Recent       []RunChanges `json:"recent_runs,omitzero"`  // that changed something, newest first
	NextRun      time.Time    `json:"next_run,omitzero"`     // by [schedule] cron; in the past if it is overdue
	RunAgainBy   time.Time    `json:"run_again_by,omitzero"` // when the first online model turns stale
	Projects     []Project    `json:"projects"`
}

// Top is the start of a list that may be long.
type Top[T any] struct {
	Items []T `json:"items"`
	More  int `json:"more"`
}

func topOf[T any](items []T, limit, total int) Top[T] {
	items = append([]T{}, items[:min(len(items), limit)]...)
	return Top[T]{items, max(total-len(items), 0)}
}

// Status reads where things stand. Its projects have no [History].
func Status(settings config.Settings, now time.Time) (Report, error) {
	return load(settings, now, func(*Project, source) error { return nil })
}

// Load reads the whole report.
func Load(settings config.Settings, now time.Time) (Report, error) {
	return load(settings, now, (*Project).addHistory)
}

// Readable reports why the ledger cannot be read, at little cost. No ledger is an empty one.
func Readable(settings config.Settings) error {
	l, err := open(settings)
	if err != nil {
		return err
	}
	_, err = ledger.Runs[summary.Run](l, 1)
	return errors.Join(err, l.Close())
}

func open(settings config.Settings) (*ledger.Ledger, error) {
	if err := statedir.Dir(settings.State.Dir).CheckOwner(); err != nil {
		return nil, err
	}
	return ledger.Read(settings.State.Dir)
}

func eachProject(settings config.Settings, projects []string, now time.Time, visit func(source) error) error {
	l, err := open(settings)
	if err != nil {
		return err
	}
	defer l.Close()
	for _, name := range projects {
		from, err := newSource(l, settings, name, now)
		if err == nil {
			err = visit(from)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Only leaves out what concerns other projects. With no name, it leaves out nothing.
func (r Report) Only(project string) Report {
	other := func(name string) bool { return project != "" && name != "" && !strings.EqualFold(name, project) }
	r.Projects = slices.DeleteFunc(r.Projects, func(p Project) bool { return other(p.Name) })
	r.Attention = slices.DeleteFunc(r.Attention, func(a Attention) bool { return other(a.Project) })
	r.Recent = slices.DeleteFunc(r.Recent, func(run RunChanges) bool { return other(run.Project) })
	r.Notices = slices.DeleteFunc(r.Notices, func(a Attention) bool { return other(a.Project) })
	return r
}

func load(settings config.Settings, now time.Time, more func(*Project, source) error) (Report, error) {
	l, err := open(settings)
	if err != nil {
		return Report{}, err
	}
	defer l.Close()
	r := Report{At: now.UTC(), Attention: []Attention{}, Notices: []Attention{}, Projects: []Project{}}
	runs, err := r.addRuns(l, settings)
	if err != nil {
		return Report{}, err
	}
	matched := entries{}
	for _, name := range settings.Connection.Projects {
		from, err := newSource(l, settings, name, now)
		if err != nil {
			return Report{}, err
		}
		p, err := r.project(from, runs)
		if err == nil {
			err = more(&p, from)
		}
		if err != nil {
			return Report{}, err
		}
		r.Projects = append(r.Projects, p)
		matched.add(from)
	}
	r.addUnmatched(matched)
	return r, r.addUnattended(l, settings)
}

// addUnattended looks for projects that have left the settings with models online. Nothing takes those offline.
func (r *Report) addUnattended(l *ledger.Ledger, settings config.Settings) error {
	known, err := l.Projects()
	if err != nil {
		return err
	}
	for _, name := range known {
		if slices.ContainsFunc(settings.Connection.Projects, func(kept string) bool { return strings.EqualFold(kept, name) }) {
			continue
		}
		from, err := newSource(l, settings, name, r.At)
		if err != nil {
			return err
		}
		r.checkUnattended(name, from.ownModels())
	}
	return nil
}
