package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/config"
	"github.com/kylin-autopilot/kylin-autopilot/agent/execute"
	"github.com/kylin-autopilot/kylin-autopilot/agent/fault"
	"github.com/kylin-autopilot/kylin-autopilot/agent/guard"
	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/observe"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan/protect"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/statedir"
	"github.com/kylin-autopilot/kylin-autopilot/agent/step"
	"github.com/kylin-autopilot/kylin-autopilot/agent/store"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
	"github.com/kylin-autopilot/kylin-autopilot/jobs"
)

// project wires together the parts that work on one project in one session. Each step gets only those that it needs.
type project struct {
	store    *store.Project
	kylin    *observe.Observer
	executor execute.Executor
	guard    *guard.Guard
	report   *summary.Recorder
	base     step.Base
	jobs     step.Jobs
	settings config.Settings
	dir      statedir.Dir
	named    bool // by the command; any other is only guarded
	daemon   bool
}

func (s *session) project(name string) (*project, error) {
	a := s.agent
	settings, log := a.settings.For(name), a.Log.With("project", name)
	known := state.New(name, state.Session{Started: s.now(), RunGap: a.runGap, Settings: settings, Account: s.login.account,
		Installation: s.installation, Task: s.task, Clock: s.clock}, s.now)
	lockFile := func(ctx context.Context) (func(), error) { return a.dir.LockProject(ctx, name) }
	if s.readOnly {
		lockFile = func(context.Context) (func(), error) { return nil, nil }
	}
	stored, err := store.Open(known, s.ledger.Project(name), lockFile)
	stored.RunID, stored.StandIn = s.runID, s.broken != nil
	stored.Paused = func() bool {
		_, paused := a.dir.Paused(name, a.Clock.Now())
		return paused
	}
	a.names.Add(stored.Names.Get("")...)

	p := &project{store: stored, settings: a.settings, dir: a.dir, daemon: a.daemon}
	p.report = &summary.Recorder{Log: log, Show: func(text string) { a.Progress(name + ": " + text) }}
	p.kylin = a.observer(stored, log)
	parts := execute.Project{Store: stored, Kylin: p.kylin, Clock: a.Clock, Report: p.report}
	p.executor = &execute.DryRun{Project: parts}
	if !s.readOnly {
		p.executor = &execute.Live{Project: parts, Backups: a.dir, Writer: func(name string) execute.Writer { return a.client.Project(name) }}
	}
	p.guard = guard.New(stored, p.kylin, p.executor, log)
	p.base = step.Base{Store: stored, Kylin: p.kylin, Report: p.report, Log: log, DryRun: s.readOnly}
	p.jobs = step.Jobs{Follow: &step.Follow{Base: p.base}, Executor: p.executor, Guard: p.guard, Cluster: s.cluster, Clock: a.Clock, Deadline: a.Clock.Now().Add(settings.Build.Deadline)}
	return p, err
}

func (a *Agent) observer(s *store.Project, log *slog.Logger) *observe.Observer {
	return &observe.Observer{Server: a.client, Project: func(name string) observe.Reader { return a.client.Project(name) }, Store: s, Log: log, Clock: a.Clock, Names: a.names}
}

// guardFailed takes the errors of the guard's own checks. It tries again, so they do not fail the command.
func (p *project) guardFailed(err error) {
	if err != nil && !errors.Is(err, context.Canceled) {
		p.base.Log.Warn("cannot check the models", "error", err)
	}
}

// ready is [checked] for work that may touch any model, and so begins with a survey of all.
func ready(do work) work {
	return checked(true, func(p *project, ctx context.Context) error {
		if err := (step.Survey{Base: p.base}).Run(ctx); err != nil {
			return err
		}
		return do(p, ctx)
	})
}

// checked makes work begin with the guard and the preflight, and end at the deadline at the latest.
func checked(thorough bool, do work) work {
	return func(p *project, ctx context.Context) error {
		// The guard comes before anything else can fail, and is not cut short.
		err := p.guard.CheckWith(ctx, protect.Planner.Protect, thorough)
		switch {
		case !p.guard.Listed() && fault.Refused(err): // the preflight explains a wrong name or missing rights better
			return cmp.Or(p.preflight(ctx), err)
		case !p.guard.Listed(), p.store.StandIn:
			return err
		}
		p.report.Fail(err) // trouble with one model must not keep the others from being refreshed
		late := fmt.Errorf("%w after %s; the next run carries on", jobs.ErrDeadline, human.Duration(p.store.Facts().Settings.Build.Deadline))
		limited, cancel := context.WithTimeoutCause(ctx, p.jobs.Deadline.Sub(p.jobs.Clock.Now()), late)
		defer cancel()
		if err := p.begin(limited); err != nil {
			return err
		}
		if err = do(p, limited); errors.Is(err, jobs.ErrDeadline) {
			p.base.Log.Debug("at the deadline", "error", err)
			err = fmt.Errorf("%w%s", late, inTheWay(p.store.Facts()))
		}
		p.reportHalt()
		return errors.Join(err, p.sumUp())
	}
}

// inTheWay names the jobs of others that the agent may have been waiting for.
func inTheWay(f state.Facts) (text string) {
	for _, j := range f.Jobs {
		if j.Status.Active() && !f.OwnsJob(j) {
			text += fmt.Sprintf("; job %s of %s on %s is %s", j.ID, j.Submitter, j.Subject, j.Status)
		}
	}
	return text
}

func (p *project) begin(ctx context.Context) error {
	// An index that a lost write added must be claimed before the survey takes it for a person's.
	if err := p.executor.Settle(ctx, execute.Any); err != nil {
		return err
	}
	return p.preflight(ctx)
}

func (p *project) preflight(ctx context.Context) error {
	if err := p.kylin.Settings(ctx); err != nil {
		return err
	}
	if len(p.store.Facts().Models) > 0 {
		p.report.Fail(p.kylin.Configs(ctx, "")) // a model whose settings cannot be read is not built
	}
	return plan.Preflight(p.store.Facts())
}

// steps goes on after a step that fails: a history that cannot be read is no reason to let models go stale.
func (p *project) steps(ctx context.Context, steps ...func(context.Context) error) error {
	for _, run := range steps {
		if err := cmp.Or(context.Cause(ctx), p.executor.Settle(ctx, execute.Any)); err != nil {
			return err
		}
		if !p.base.DryRun {
			p.report.Fail(p.guard.CheckKnown(ctx))
		}
		err := run(ctx)
		if fault.Fatal(err) {
			return err
		}
		if !execute.Withheld(err).Exists() {
			p.report.Fail(err)
		}
	}
	return nil
}

func (p *project) sumUp() error {
	if p.store.RunID == 0 {
		return nil
	}
	groups, err := p.store.Ledger.Groups(p.store.RunID)
	p.report.SumUp(groups)
	return err
}

func (p *project) compare() *step.Compare {
	return &step.Compare{Base: p.base, Executor: p.executor, Guard: p.guard}
}

// compareSome checks the queries that have begun to hit the agent's indexes, for as long as other work can wait.
func (p *project) compareSome(ctx context.Context) error {
	_, err := p.compare().Some(ctx, time.Minute)
	return err
}
