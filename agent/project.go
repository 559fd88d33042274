package agent

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// project is a session's work in one project. One goroutine uses it.
type project struct {
	*session
	api    *kylinapi.Project
	book   ledger.Book
	log    *slog.Logger
	result summary.Project

	known        plan.Facts
	records      map[string]*plan.ModelRecord // of existing and gone models
	jobs         map[string]*plan.JobRecord
	unfinished   []kylinapi.Job
	marks        map[string]time.Time
	dropped      map[string]bool // signatures, read when first needed
	listed       bool            // the guard has seen the lists of models and jobs
	sawSnapshots bool            // in this session
	inFlight     int64           // the journal entry that is being sent, which the guard must not settle
	nextCheck    time.Time

	zone     *time.Location
	sqlLimit int
	deadline time.Time                    // by this machine's clock
	budget   struct{ shapes, models int } // used so far
	suspects map[sqlshape.ID]bool         // were in a batch that Kylin failed on
	builds   builds
}

func (s *session) project(name string) *project {
	p := &project{session: s, book: s.ledger.Book(name), log: s.Log.With("project", name), suspects: map[sqlshape.ID]bool{}, builds: builds{}}
	p.known = plan.Facts{Started: s.now(), RunGap: s.runGap, Settings: s.settings.For(name), Account: s.account}
	p.deadline = s.Clock.Now().Add(p.known.Settings.Build.Deadline)
	p.rename(name)
	return p
}

// rename switches to the project's name as Kylin spells it, which writes need.
func (p *project) rename(name string) { p.api, p.result.Name = p.client.Project(name), name }

func (p *project) facts() plan.Facts {
	p.known.Now = p.now()
	return p.known
}

// recall reads what the ledger knows.
func (p *project) recall() error {
	var errs [6]error
	p.records, errs[0] = ledger.Models.All(p.book)
	p.jobs, errs[1] = ledger.Jobs.All(p.book)
	p.marks, errs[2] = ledger.Marks.All(p.book)
	p.known.Live, errs[3] = ledger.Live.All(p.book)
	p.known.Findings, errs[4] = ledger.Findings.All(p.book)
	snapshots, err := ledger.Snapshots.All(p.book)
	p.known.Snapshots, errs[5] = snapshots[""], err
	return errors.Join(errs[:]...)
}

// remember returns the changes that save the models' records.
func remember(models ...*plan.Model) (changes []ledger.Change) {
	for _, m := range models {
		changes = append(changes, ledger.Models.Put(m.ID, m.Record))
	}
	return changes
}

// fail records an error, and lets the work go on. A clean stop is no failure.
func (p *project) fail(err error) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, err := range joined.Unwrap() {
			p.fail(err)
		}
		return
	}
	if err == nil || errors.Is(err, context.Canceled) || slices.Contains(p.result.Errors, err.Error()) {
		return
	}
	p.log.Error(err.Error())
	p.result.Errors = append(p.result.Errors, err.Error())
}

func (p *project) progress(format string, args ...any) {
	p.Progress(p.result.Name + ": " + fmt.Sprintf(format, args...))
}

// hold tells of something on a model that is left alone.
func (p *project) hold(m *plan.Model, what string, cause plan.Cause) {
	same := func(h summary.Hold) bool { return h.Model == m.Name && h.What == what && h.Reason == cause.Reason }
	if !slices.ContainsFunc(p.result.Holds, same) {
		p.result.Holds = append(p.result.Holds, summary.Hold{Model: m.Name, What: what, Cause: cause})
	}
	if !m.Record.Hold.Reason.NeedsPerson() {
		m.Record.Hold = cause
	}
}

// refused reports whether Kylin turned down just this request, so that others may still work.
func (p *project) refused(err error) bool { return kylinapi.Refused(err) && !p.client.LoginRefused() }
