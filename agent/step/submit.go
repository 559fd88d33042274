package step

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/fault"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan/look"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
)

const (
	// maxSubmitTries bounds the tries to submit one model's job that end with no job and no refusal.
	maxSubmitTries = 3
	// maxSteps bounds the steps that lead up to one job, in case Kylin does not take one as it was meant.
	maxSteps = 30
	// slow is how long the steps before a job may take before the cluster has to be looked at again.
	slow = 5 * time.Second
)

func (s *Build) submit(ctx context.Context) (bool, error) {
	m := state.Find(s.due(), func(m *state.Model) bool { return len(m.Jobs) == 0 })
	if m == nil {
		return false, nil
	}
	return true, s.advance(ctx, m.ID, false)
}

// advance takes the steps towards a model's next job, and submits it unless it is only to mend the model.
func (s *Build) advance(ctx context.Context, id string, onlyMend bool) error {
	err := s.takeSteps(ctx, id, onlyMend)
	if err == nil || fault.Fatal(err) {
		return err
	}
	tried := s.triesOf(id)
	tried.lost++
	if fault.Refused(err) || errors.Is(err, errNoProgress) || tried.lost >= maxSubmitTries {
		s.fail(id, s.workOn(id).Action.AddsIndexes, err)
		return nil
	}
	return err
}

var errNoProgress = errors.New("the server does not show what was asked of it")

func (s *Build) takeSteps(ctx context.Context, id string, onlyMend bool) error {
	began, tried := s.Store.Now(), s.triesOf(id)
	if m, err := s.Kylin.Model(ctx, id); err != nil || m == nil {
		return err
	}
	if err := s.Guard.CheckModel(ctx, id); err != nil {
		return err
	}
	for configured := false; ; tried.steps++ {
		m, work := s.Store.Model(id), s.workOn(id)
		a := work.Action
		if !a.Exists() || len(m.Jobs) > 0 || onlyMend && !s.mends(m) {
			return nil
		}
		var err error
		switch job := fmt.Sprint(a.Kind, a.Segments, a.Indexes); {
		case tried.steps > maxSteps:
			err = fmt.Errorf("%s %s: %w", a.Kind, m.Name, errNoProgress)
		case s.didAlready(a):
			err = fmt.Errorf("%s of %s: the job ended, and its indexes are still not built: %w", a.Kind, m.Name, errNoProgress)
		case slices.ContainsFunc(work.Probes, func(p plan.Probe) bool { return p.SQL == "" }):
			_, err = s.answer(ctx, work.Probes)
		case !configured:
			err = s.configure(ctx, s.Executor, m)
			configured = true
		case tried.lookedAt != job && (a.Kind.IsJob() || a.Kind == state.BringOnline):
			if err = cmp.Or(s.Guard.Follow(ctx, id), s.Guard.Look(ctx, look.Both(look.Planner.AfterBuilds, look.Before(a)))); err == nil {
				tried.lookedAt = job
			}
		case len(work.Probes) > 0: // after the look, so that a later change spoils the job
			_, err = s.answer(ctx, work.Probes)
		case !a.Kind.IsJob():
			_, err = s.Executor.Do(ctx, a)
			configured, tried.lookedAt = a.Kind != state.Partition, ""
		case s.Store.Now().Sub(began) > slow && tried.ready != job:
			tried.ready = job
			return nil
		default:
			*tried = tries{lost: tried.lost}
			_, err = s.Executor.Do(ctx, a)
			return err
		}
		if err != nil {
			return err
		}
	}
}

// didAlready reports whether a job of this run has finished the same work.
func (s *Build) didAlready(a state.Action) bool {
	return slices.ContainsFunc(s.finished, func(j state.JobRecord) bool {
		return j.Kind == a.Kind && slices.Equal(j.Segments, a.Segments) && slices.Equal(j.Indexes, a.Indexes) && j.Model.ID == a.Model.ID
	})
}
