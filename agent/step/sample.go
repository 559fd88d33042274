package step

import (
	"context"
	"slices"
	"strings"

	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// Sample has Kylin gather the statistics of some tables. It tries none twice.
type Sample struct {
	Jobs
	Tables []string // those that are left
}

// Run is the step.
func (s *Sample) Run(ctx context.Context) (err error) {
	if !s.DryRun {
		return s.sequence(ctx, s)
	}
	for err == nil && s.queued() {
		_, err = s.submit(ctx)
	}
	return err
}

// queued leaves out the tables that somebody is sampling, since Kylin would discard that job for the new one.
func (s *Sample) queued() bool {
	for _, j := range s.Store.Facts().Jobs {
		if j.Name == kylinapi.JobSampling {
			s.Tables = slices.DeleteFunc(s.Tables, func(table string) bool { return strings.EqualFold(table, j.Subject) })
		}
	}
	return len(s.Tables) > 0
}

func (s *Sample) submit(ctx context.Context) (bool, error) {
	action := state.Action{Kind: state.Sample, Model: state.Ref{Name: s.Tables[0]}, Cause: state.Because(reason.Requested, "it has no statistics")}
	s.Tables = s.Tables[1:]
	_, err := s.Executor.Do(ctx, action)
	return true, s.carryOn(err)
}

func (*Sample) meanwhile(context.Context) error { return nil }
