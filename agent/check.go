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
	if !c.expect("login", err, s.account+" at "+a.settings.Connection.URL) {
		return c.items, nil
	}
	if s.skew != 0 {
		c.add("clock", Warn, fmt.Sprintf("Kylin's clock is %s ahead of this machine's; ages go by Kylin's", human.Duration(s.skew)))
	}
	lists := make([][]Checked, len(names))
	_ = inParallel(ctx, names, func(ctx context.Context, i int, name string) error {
		p, c := s.project(name), &checklist{project: name}
		if c.expect("project", p.preflight(ctx), "ADMIN role, recommendation mode on") {
			p.checkHistory(ctx, c)
			p.checkCalls(ctx, c)
		}
		lists[i] = c.items
		return nil
	})
	return append(c.items, slices.Concat(lists...)...), context.Cause(ctx)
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
	filter := kylinapi.HistoryFilter{From: p.now().Add(-7 * 24 * time.Hour), To: p.now().Add(clockMargin),
		OnlySucceeded: true, AnsweredBy: []string{kylinapi.ByNoModel}, PageSize: sample}
	for query, err := range p.api.History(ctx, filter) {
		if err != nil {
			c.expect("history", err, "")
			return
		}
		if engines[query.Engine]++; read+1 == sample {
			break
		}
		read++
	}
	delete(engines, "CONSTANTS")
	c.add("history", OK, "readable")
	for _, engine := range slices.Sorted(maps.Keys(engines)) {
		if !slices.Contains(p.known.Settings.Pushdown.Engines, engine) {
			c.add("history", Warn, fmt.Sprintf("%s of the latest went to %s, which [pushdown] engines leaves out", human.Count(engines[engine], "query"), engine))
		}
	}
	if !p.known.Kylin.Pushdown {
		c.add("pushdown", Warn, "it is off, so no demand arises, and sizes and keys cannot be checked")
	}
}

// checkCalls tries the calls that differ between Kylin 5 and Kyligence Enterprise 4, in ways that
// change nothing. For one that needs a model, Kylin's refusal of a made-up model shows that the call exists.
func (p *project) checkCalls(ctx context.Context, c *checklist) {
	const noModel, constant = "00000000-0000-0000-0000-000000000000", "SELECT 1"
	lacking := false
	for _, call := range []struct {
		what    string
		without Grade
		cost    string
		err     error
	}{
		{"models", Fail, "nothing works", errorOf(kylinapi.Collect(p.api.Models(ctx, kylinapi.ModelFilter{Lite: true})))},
		{"jobs", Fail, "nothing can be built", errorOf(kylinapi.Collect(p.api.Jobs(ctx, kylinapi.Unfinished)))},
		{"preview", Fail, "no query can be modelled", errorOf(p.api.Preview(ctx, []string{constant}))},
		{"validation", Fail, "no query can be modelled", errorOf(p.api.Validate(ctx, []string{constant}))},
		{"recommendations", Warn, "none can be approved", unsupported(errorOf(kylinapi.Collect(p.api.Recommendations(ctx, noModel))))},
		{"model overrides", Warn, "models with joins are not built, since they would make lookup snapshots", unsupported(errorOf(p.api.ModelSettings(ctx, noModel)))},
		{"detection", Warn, "verifying runs each query once on its index", errorOf(p.api.Detect(ctx, constant))},
	} {
		switch lacking = lacking || call.err != nil; {
		case kylinapi.Unsupported(call.err):
			c.add(call.what, call.without, "this server lacks the call: "+call.cost)
		case call.err != nil:
			c.add(call.what, call.without, fmt.Sprintf("%s: %v", call.cost, call.err))
		}
	}
	if !lacking {
		c.add("calls", OK, "preview, validation, recommendations, model overrides and detection are there")
	}
	if p.known.Kylin.PackageVersion == "" {
		c.add("server", Warn, "this looks like Kyligence Enterprise 4, on which the agent has not been tried")
	}
}

func errorOf[T any](_ T, err error) error { return err }

func unsupported(err error) error {
	if kylinapi.Refused(err) && !kylinapi.Unsupported(err) {
		return nil
	}
	return err
}
