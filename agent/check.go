package agent

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/parallel"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// Grade is how a check came out.
type Grade string

// The grades. Only Fail keeps a run from working.
const (
	OK   Grade = "ok"
	Warn Grade = "warn"
	Fail Grade = "fail"
)

// Checked is one thing that [Agent.Check] looked at.
type Checked struct {
	Project string `json:"project,omitzero"`
	What    string `json:"check"`
	Grade   Grade  `json:"result"`
	Detail  string `json:"detail"`
}

type checklist struct {
	project string
	items   []Checked
}

func (c *checklist) add(what string, grade Grade, detail string) {
	c.items = append(c.items, Checked{c.project, what, grade, detail})
}

// expect reports whether err is nil.
func (c *checklist) expect(what string, err error, otherwise string) bool {
	if err == nil {
		c.add(what, OK, otherwise)
		return true
	}
	for line := range strings.Lines(err.Error()) {
		c.add(what, Fail, strings.TrimSpace(line))
	}
	return false
}

// Check looks at all that a run depends on, and changes nothing in Kylin. It tries the
// credentials even if they were refused before; if they work, runs use them again.
func (a *Agent) Check(ctx context.Context, projectName string) ([]Checked, error) {
	names, err := a.projects(projectName)
	if err != nil {
		return nil, err
	}
	s, err := a.open(ctx, reading)
	if err != nil {
		return nil, err
	}
	defer s.close()
	var c checklist
	a.checkSchedule(&c)
	c.expect("state", cmp.Or(s.broken, a.dir.Writable()), string(a.dir))
	if s.login, err = a.tryLogin(ctx); err == nil {
		err = a.dir.ClearRefusal(a.credentials())
	}
	if !c.expect("login", err, s.login.account+" at "+a.settings.Connection.URL) {
		return c.items, nil
	}
	if s.login.skew != 0 {
		c.add("clock", Warn, clockWarning(s.login.skew))
	}
	s.setClock()
	lists, patterns := make([][]Checked, len(names)), make([][]setting, len(names))
	_ = parallel.Each(ctx, names, func(ctx context.Context, i int, name string) error {
		c := &checklist{project: name}
		p, err := s.project(name)
		return p.store.Locked(ctx, func() error {
			if pause, paused := a.dir.Paused(name, a.Clock.Now()); paused {
				c.add("pause", Warn, pauseText(name, pause.Until))
			}
			listErr := p.kylin.Models(ctx, "") // checkCalls tells of a failure
			if c.expect("project", cmp.Or(err, p.preflight(ctx)), "ADMIN role, recommendation mode on") {
				p.checkHistory(ctx, c)
				p.checkCalls(ctx, c)
				c.expect("queries", p.kylin.TryQuery(ctx), "the account can run them")
				if p.store.Server().Settings[state.PartialJoinKey] == "true" {
					c.add("settings", Warn, state.PartialJoinKey+" is true, so the agent makes no model with an inner join")
				}
			}
			if listErr == nil {
				p.checkUnadopted(ctx, c)
				if patterns[i], err = p.patternSettings(ctx); err != nil {
					c.add("patterns", Warn, "cannot read the names that they should match: "+err.Error())
				}
			}
			lists[i] = c.items
			return nil
		})
	})
	c.items = append(c.items, slices.Concat(lists...)...)
	checkPatterns(&c, slices.Concat(patterns...))
	return c.items, context.Cause(ctx)
}

func (a *Agent) checkSchedule(c *checklist) {
	cron := a.settings.Schedule.Cron
	if cron == nil {
		c.add("schedule", Warn, "[schedule] cron is not set: --run-now works, the daemon does not")
		return
	}
	var runs []string
	var times []time.Time
	for at := a.Clock.Now(); len(runs) < 3; {
		at = cron.Next(at)
		runs, times = append(runs, at.In(a.settings.Schedule.Location).Format("Mon 2006-01-02 15:04 MST")), append(times, at)
	}
	c.expect("schedule", a.CheckSchedule(), "next runs: "+strings.Join(runs, ", "))
	for _, name := range a.settings.Connection.Projects {
		build := a.settings.For(name).Build
		if !slices.ContainsFunc(times, func(at time.Time) bool { return build.Window.Wait(at) < build.Deadline }) {
			c.add("schedule", Fail, fmt.Sprintf("nothing would be built in %s: the window %s opens after the deadline of these runs", name, build.Window))
		}
	}
}

// checkHistory samples the latest pushdowns for engines that the settings leave out.
func (p *project) checkHistory(ctx context.Context, c *checklist) {
	const sample = 1000
	engines, read := map[string]int{}, 0
	filter := kylinapi.HistoryFilter{From: p.store.Now().Add(-plan.Week), OnlySucceeded: true, AnsweredBy: []string{kylinapi.ByNoModel}, PageSize: sample}
	err := p.kylin.EachQuery(ctx, filter, func(query kylinapi.Query) bool {
		engines[query.Engine]++
		read++
		return read < sample
	})
	if err != nil {
		c.expect("history", err, "")
		return
	}
	delete(engines, "CONSTANTS")
	c.add("history", OK, "readable")
	for _, engine := range slices.Sorted(maps.Keys(engines)) {
		if !slices.Contains(p.store.Facts().Settings.Pushdown.Engines, engine) {
			c.add("history", Warn, fmt.Sprintf("%s of the latest went to %s, which [pushdown] engines leaves out", human.Count(engines[engine], "query"), engine))
		}
	}
	if !p.store.Server().Pushdown {
		c.add("pushdown", Warn, "it is off, so no demand arises, and sizes and keys cannot be checked")
	}
}

// checkCalls says what it costs if the server lacks a call.
func (p *project) checkCalls(ctx context.Context, c *checklist) {
	errs, lacking := p.kylin.Calls(ctx), false
	for _, call := range []struct {
		what    string
		without Grade
		cost    string
	}{
		{"models", Fail, "nothing works"},
		{"jobs", Fail, "nothing can be built"},
		{"preview", Fail, "no query can be modelled"},
		{"validation", Fail, "no query can be modelled"},
		{"recommendations", Warn, "none can be approved"},
		{"model overrides", Warn, "models with joins are not built, since they would make lookup snapshots"},
		{"detection", Warn, "verifying runs each query once on its index"},
	} {
		err := errs[call.what]
		lacking = lacking || err != nil
		switch {
		case kylinapi.Unsupported(err):
			c.add(call.what, call.without, "this server lacks the call: "+call.cost)
		case err != nil:
			c.add(call.what, call.without, fmt.Sprintf("%s: %v", call.cost, err))
		}
	}
	if !lacking {
		c.add("calls", OK, "preview, validation, recommendations, model overrides and detection are there")
	}
	if p.store.Server().PackageVersion == "" {
		c.add("server", Warn, "this looks like Kyligence Enterprise 4, on which the agent has not been tried")
	}
}
