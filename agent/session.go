package agent

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
)

// session is one use of Kylin and the ledger: a run, a command, or a check between runs.
type session struct {
	*Agent
	login
	ledger   *ledger.Ledger
	access   access
	readOnly bool  // nothing is written to Kylin, and the ledger is a scratch copy
	broken   error // the ledger cannot be used, and an empty one stands in for it
	runID    int64
	unlock   func()
}

type access int

const (
	reading access = iota
	writing
	checking // writing, between runs
)

// open takes the lock and opens the ledger. A ledger that cannot be used does not stop the session, because
// stale models must still go offline.
func (a *Agent) open(ctx context.Context, how access) (*session, error) {
	s := &session{Agent: a, access: how, readOnly: how == reading || a.DryRun, unlock: func() {}}
	var err error
	openLedger := ledger.Open
	switch {
	case s.readOnly:
		openLedger, err = ledger.Scratch, a.dir.CheckOwner()
	case how == checking:
		s.unlock, err = a.dir.LockCheck()
	default:
		s.unlock, err = a.dir.LockRun(ctx)
	}
	if err != nil {
		return nil, err
	}
	if s.ledger, err = openLedger(string(a.dir)); err == nil && how == writing {
		err = s.ledger.Check()
	}
	if err = s.degrade(err); err != nil {
		s.unlock()
		return nil, err
	}
	return s, nil
}

// degrade swaps the ledger for an empty one if err says that it has failed.
func (s *session) degrade(failure error) (err error) {
	if failure == nil {
		return nil
	}
	if s.ledger != nil {
		s.ledger.Close()
	}
	s.broken = failure
	s.ledger, err = ledger.Empty()
	return err
}

func (s *session) close() {
	s.latchIfRefused()
	s.ledger.Close()
	s.unlock()
}

// now is the time by Kylin's clock, which stamps everything that the agent compares it with.
func (s *session) now() time.Time { return s.Clock.Now().Add(s.skew).UTC() }

// act opens a session, and does the same work in each project side by side.
func (a *Agent) act(ctx context.Context, how access, names []string, work func(*project, context.Context) error) (summary.Run, error) {
	s, err := a.open(ctx, how)
	if err != nil {
		return summary.Run{}, err
	}
	defer s.close()
	return s.act(ctx, names, work)
}

func (s *session) act(ctx context.Context, names []string, work func(*project, context.Context) error) (run summary.Run, err error) {
	run = summary.Run{DryRun: s.DryRun, Started: s.Clock.Now().UTC(), Projects: []summary.Project{}}
	if s.login, err = s.Agent.login(ctx); err == nil {
		projects := make([]*project, len(names))
		for i := 0; i < len(names); i++ {
			projects[i] = s.project(names[i])
			if failure := projects[i].recall(); failure != nil && s.broken == nil {
				if err := s.degrade(failure); err != nil {
					return run, err
				}
				i = -1 // all start again, from the empty ledger
			}
		}
		var all sync.WaitGroup
		for _, p := range projects {
			all.Go(func() { p.fail(work(p, ctx)) })
		}
		all.Wait()
		for _, p := range projects {
			run.Projects = append(run.Projects, p.result)
			run.RunAgainBy = earliest(run.RunAgainBy, p.firstExpiry())
		}
	}
	if run.Stopped = ctx.Err() != nil; run.Stopped {
		err = nil
	}
	if err = errors.Join(s.broken, err); err != nil {
		run.Error = err.Error()
	}
	run.Ended = s.Clock.Now().UTC()
	return run, err
}

// earliest takes the zero time for none.
func earliest(a, b time.Time) time.Time {
	if a.IsZero() || (!b.IsZero() && b.Before(a)) {
		return b
	}
	return a
}
