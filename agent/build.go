package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
	"github.com/kylin-autopilot/kylin-autopilot/jobs"
)

// maxSubmitTries bounds the tries to submit one model's job that end with no job and no refusal.
const maxSubmitTries = 3

// builds is what a run has tried on each model, by id.
type builds map[string]*tries

type tries struct {
	loaded     bool     // it has had its one refresh, or its first load
	configured bool     // it has been given the overrides against snapshots
	failed     bool     // the next run tries again
	lost       int      // submissions
	built      []string // what each of its index builds began with
}

func (b builds) of(m *plan.Model) *tries {
	if b[m.ID] == nil {
		b[m.ID] = &tries{}
	}
	return b[m.ID]
}

// builder is the source of a run's builds and refreshes.
type builder struct {
	*project
	only    scope
	waiting map[string]time.Duration // pushdown time, by the model that it waits for
}

func (p *project) build(ctx context.Context, only scope) error {
	b := builder{p, only, map[string]time.Duration{}}
	err := p.book.EachModelled(func(s workload.Shape) {
		if only.has(s) && (s.Reason == reason.Building || !only.everything()) {
			b.waiting[s.ModelID] += s.Time
			for _, m := range p.known.Awaited(s) {
				if m.ID != s.ModelID {
					b.waiting[m.ID] += s.Time
				}
			}
		}
	})
	if err != nil {
		return err
	}
	if p.readOnly {
		for _, m := range b.due() {
			err = errors.Join(err, p.do(ctx, b.work(m).Action))
		}
	} else {
		err = p.sequence(ctx, b)
	}
	for _, m := range p.known.Models {
		switch work := b.work(m); {
		case work.Hold.Is():
			p.hold(m, "build", work.Hold)
		case p.builds[m.ID] != nil && p.builds[m.ID].failed:
			m.Record.Hold = plan.Cause{Reason: reason.BuildFailed, Detail: m.Record.Failure}
		case work.Due() && errors.Is(err, jobs.ErrWindowClosed):
			p.hold(m, "build", plan.Cause{Reason: reason.OutsideWindow, Detail: "builds start only within " + p.known.Settings.Build.Window.String()})
		}
	}
	return err
}

func (b builder) work(m *plan.Model) plan.Work {
	_, wanted := b.waiting[m.ID]
	tried := b.builds[m.ID]
	if !b.only.everything() && !wanted && m.ID != b.only.modelID || tried != nil && tried.failed {
		return plan.Work{}
	}
	return b.facts().Work(m, tried != nil && tried.loaded)
}

// due lists the models that have work, the most urgent first.
func (b builder) due() (models []*plan.Model) {
	work := map[string]plan.Work{}
	for _, m := range b.known.Models {
		if work[m.ID] = b.work(m); work[m.ID].Action.Kind != "" {
			models = append(models, m)
		}
	}
	slices.SortStableFunc(models, func(x, y *plan.Model) int { return plan.Sooner(x, y, work[x.ID], work[y.ID], b.waiting) })
	return models
}

func (b builder) queued() bool {
	return slices.ContainsFunc(b.known.Models, func(m *plan.Model) bool { return b.work(m).Action.Kind != "" })
}

func (b builder) submit(ctx context.Context) (bool, error) {
	due := b.due()
	i := slices.IndexFunc(due, func(m *plan.Model) bool { return len(m.Jobs) == 0 })
	if i < 0 {
		return false, nil
	}
	m := due[i]
	err := b.submitFor(ctx, m)
	if err == nil || !b.passing(err) && !b.refused(err) {
		return true, err
	}
	tried := b.builds.of(m)
	if tried.lost++; b.refused(err) || tried.lost >= maxSubmitTries {
		b.buildFailed(m, b.work(m).Action.Kind, err)
		return true, b.book.Save(remember(m)...)
	}
	return true, err
}

// submitFor looks at the model again, and takes the next step towards its job.
func (b builder) submitFor(ctx context.Context, m *plan.Model) error {
	if still, _, err := b.look(ctx, m.ID); err != nil || still == nil {
		return err
	}
	if err := b.protect(ctx, m); err != nil {
		return err
	}
	asked, err := b.answer(ctx, b.work(m).Probes)
	action := b.work(m).Action
	switch {
	case err == nil && (action.Kind == plan.TakeOffline || action.Kind == plan.BringOnline):
		return b.do(ctx, action)
	case err != nil, action.Kind == "", asked: // probes are slow, so the cluster is looked at again after them
		return err
	}
	tried, start := b.builds.of(m), fmt.Sprint(action.Segments[:min(len(action.Segments), 1)], action.Indexes[:min(len(action.Indexes), 1)])
	if action.Kind == plan.Build && slices.Contains(tried.built, start) {
		b.buildFailed(m, plan.Build, fmt.Errorf("build of %s: the job ended, and index %d is still not built", m.Name, action.Indexes[0]))
		return nil
	}
	acted := len(b.result.Actions)
	if err := b.forbidSnapshots(ctx, m); err != nil {
		return err
	}
	if len(b.result.Actions) > acted && !tried.configured { // a write can be slow too
		tried.configured = true
		return nil
	}
	first := m.Record.Loaded.IsZero() && m.Own() && !b.facts().RefreshDue(m)
	if err := b.do(ctx, action); err != nil {
		return err
	}
	tried.loaded, tried.built = tried.loaded || first || action.Kind == plan.Refresh, append(tried.built, start)
	return nil
}
