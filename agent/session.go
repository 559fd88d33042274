package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/statedir"
	"github.com/kylin-autopilot/kylin-autopilot/agent/step"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
)

// session is one use of Kylin and the ledger: a run, a command, or a check between runs.
type session struct {
	agent        *Agent
	login        login
	ledger       *ledger.Ledger
	readOnly     bool  // nothing is written to Kylin, and the ledger is a scratch copy
	broken       error // the ledger cannot be used, and a copy or an empty one stands in for it
	task         state.Task
	installation state.Installation
	clock        state.Clock
	cluster      step.Cluster
	runID        int64
	unguarded    bool // it must change nothing in Kylin, and holds the lock only briefly
	emptied      bool
	unlock       func()
}

type access int

const (
	reading access = iota
	writing
	checking // writing, between runs
	beside   // writing beside whoever holds the lock, and so starting no job
	noting   // writing, but only to the ledger
)

// work is what a command does in one project, with that project's lock held.
type work func(*project, context.Context) error

// open takes the lock and opens the ledger. A ledger that cannot be used does not stop the session, because
// stale models must still go offline.
func (a *Agent) open(ctx context.Context, how access) (*session, error) {
	s := &session{agent: a, readOnly: how == reading || a.DryRun, cluster: step.NewCluster(a.settings.Connection.Projects), unguarded: how == noting, unlock: func() {}}
	var err error
	openLedger := ledger.Open
	switch {
	case s.readOnly:
		openLedger, err = ledger.Scratch, a.dir.CheckOwner()
	case how == beside:
		err = a.dir.Writable()
	case how == checking:
		s.unlock, err = a.dir.LockCheck()
	default:
		s.unlock, err = a.dir.LockRun(ctx)
	}
	if err != nil && (errors.Is(err, statedir.ErrLocked) || ctx.Err() != nil || a.dir.CheckOwner() != nil) {
		return nil, err
	} else if err != nil { // the folder cannot be written
		s.unlock, s.broken, openLedger = func() {}, err, ledger.Scratch
	}
	if s.ledger, err = openLedger(string(a.dir)); err == nil && (how == writing || how == beside) {
		err = s.ledger.Check()
	}
	if err == nil {
		err = s.identify()
	}
	if err = s.degrade(err); err != nil {
		s.unlock()
		return nil, err
	}
	if a.daemon {
		s.ledger.Memo = &a.memo
	}
	return s, nil
}

// degrade swaps the ledger for a stand-in if it has failed.
func (s *session) degrade(failure error) (err error) {
	if failure == nil {
		return nil
	}
	if s.ledger != nil {
		s.ledger.Close()
	}
	// One that cannot be written may still be read, and knows which models are the agent's.
	if s.broken == nil {
		s.ledger, err = ledger.Scratch(string(s.agent.dir))
	}
	if s.broken != nil || err != nil || s.ledger.Check() != nil {
		s.ledger, err = ledger.Empty()
	}
	if err == nil {
		err = s.identify()
	}
	s.broken = cmp.Or(s.broken, failure)
	return err
}

// identify follows each change of ledger.
func (s *session) identify() (err error) {
	s.installation.Place = s.agent.dir.Place()
	s.installation.Ledger, err = s.ledger.ID()
	return err
}

func (s *session) close() {
	s.agent.latchIfRefused()
	s.ledger.Close()
	s.unlock()
}

// now is the time that the agent stamps things with.
func (s *session) now() time.Time { return s.agent.Clock.Now().Add(s.clock.Offset).UTC() }

// setClock decides how to tell the time. If the ledger fails, it goes by this login alone.
func (s *session) setClock() {
	clocks, _ := ledger.Clocks.All(s.ledger.Project(""))
	s.clock = clocks[""].Next(s.agent.Clock.Now(), s.login.skew)
	_ = s.ledger.Project("").Save(ledger.Clocks.Put("", s.clock))
}

func clockWarning(skew time.Duration) string {
	return fmt.Sprintf("The clock of this machine and the Date in Kylin's replies differ by %s. The agent takes the more careful age of everything; set the wrong clock right.",
		human.Duration(skew.Abs()))
}

// act opens a session, and does the same work in each named project side by side.
func (a *Agent) act(ctx context.Context, how access, names []string, do work) (summary.Run, error) {
	return a.actAs(ctx, state.Run, how, names, do)
}

func (a *Agent) actAs(ctx context.Context, task state.Task, how access, names []string, do work) (summary.Run, error) {
	s, err := a.open(ctx, how)
	if err != nil {
		return summary.Run{}, notStarted{err}
	}
	defer s.close()
	s.task = task
	return s.act(ctx, names, do)
}

// recorded is [Agent.act] for work that decides on shapes, and that the ledger keeps the summary of.
func (a *Agent) recorded(ctx context.Context, names []string, do work) (summary.Run, error) {
	s, err := a.open(ctx, writing)
	if err != nil {
		return summary.Run{}, notStarted{err}
	}
	defer s.close()
	started := a.Clock.Now().UTC()
	s.runID, err = s.ledger.BeginRun(started, summary.Run{Started: started})
	if err := s.degrade(err); err != nil {
		return summary.Run{}, notStarted{err}
	}
	run, err := s.act(ctx, names, do)
	if !s.readOnly {
		run.ID = s.runID
	}
	if saveErr := s.ledger.EndRun(s.runID, run); saveErr != nil && err == nil {
		err, run.Error = saveErr, saveErr.Error()
	}
	return run, err
}

// notStarted is an error that came before any work in a project.
type notStarted struct{ error }

func (e notStarted) Unwrap() error { return e.error }

func (s *session) act(ctx context.Context, names []string, do work) (run summary.Run, err error) {
	run = summary.Run{DryRun: s.agent.DryRun, Started: s.agent.Clock.Now().UTC(), Projects: []summary.Project{}}
	var projects []*project
	if s.login, err = s.agent.login(ctx); err == nil {
		s.setClock()
		projects, err = s.projects(names)
	}
	if err != nil {
		err = notStarted{err}
	}
	if s.clock.Skew != 0 {
		run.Notices = append(run.Notices, clockWarning(s.clock.Skew))
	}
	s.sideBySide(ctx, projects, do)
	for _, p := range projects {
		if account := p.report.Project(p.store.Name); p.named || len(account.Actions) > 0 {
			run.Projects = append(run.Projects, account)
		}
		run.RunAgainBy = state.Earliest(run.RunAgainBy, p.store.Facts().FirstExpiry())
	}
	run.Stopped = ctx.Err() != nil
	if run.Stopped {
		err = nil
	}
	if err = errors.Join(s.broken, err); err != nil {
		run.Error = err.Error()
	}
	run.Ended = s.agent.Clock.Now().UTC()
	return run, err
}

// projects opens the named projects. A session that can write opens all the others too, to guard them.
func (s *session) projects(names []string) (projects []*project, err error) {
	for _, name := range s.agent.settings.Connection.Projects {
		named := slices.Contains(names, name)
		if !named && s.readOnly {
			continue
		}
		p, err := s.project(name)
		if err != nil && !s.emptied {
			s.broken, s.emptied = cmp.Or(s.broken, err), true
			if err := s.degrade(err); err != nil {
				return nil, err
			}
			return s.projects(names) // all start again, from an empty ledger
		} else if err != nil {
			return nil, err
		}
		p.named, projects = named, append(projects, p)
	}
	return projects, nil
}

// sideBySide works in the named projects, and keeps all projects under guard until the last has finished.
func (s *session) sideBySide(ctx context.Context, projects []*project, do work) {
	var working, guarding sync.WaitGroup
	done := make(chan struct{})
	for _, p := range projects {
		keepGuard := func() {
			if !s.readOnly && !s.unguarded {
				guarding.Go(func() { p.guard.Keep(ctx, done, p.guardFailed) })
			}
		}
		if !p.named {
			keepGuard()
			continue
		}
		working.Go(func() {
			p.report.Fail(p.store.Locked(ctx, func() error {
				keepGuard() // it gets the lock only after the check that all work begins with
				return do(p, ctx)
			}))
		})
	}
	working.Wait()
	close(done)
	guarding.Wait()
}
