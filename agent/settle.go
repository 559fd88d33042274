package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

var errNoEffect = errors.New("there is no sign of it in Kylin")

// reply is what came back from a write. An entry that an earlier process left pending has none.
type reply struct{ err error }

func (r *reply) succeeded() bool { return r != nil && r.err == nil }

// settlePending finds out what became of the writes whose outcome is unknown.
func (p *project) settlePending(ctx context.Context) error {
	pending, err := p.book.Pending()
	pending = slices.DeleteFunc(pending, func(e ledger.Entry) bool { return e.ID == p.inFlight })
	for i := 0; err == nil && i < len(pending); i++ {
		err = p.settle(ctx, &pending[i], nil)
		if _, ok := errors.AsType[notDone](err); ok {
			err = nil // planning will come to it again
		}
	}
	return err
}

// settle looks for a write's effect, and records the outcome. If Kylin cannot be asked, the entry stays pending.
func (p *project) settle(ctx context.Context, e *ledger.Entry, r *reply) error {
	// Kylin carries on after a client has hung up, and a second node can lag, so an effect may show late.
	until, cause := e.At.Add(e.Patience), errNoEffect
	if r != nil && r.err != nil {
		cause = r.err
	}
	switch now := p.now(); {
	case kylinapi.Refused(cause), p.readOnly:
		until = now
	case r != nil && now.Add(now.Sub(e.At)).After(until):
		until = now.Add(now.Sub(e.At))
	}
	happened, err := p.happened(ctx, e, r)
	for wait := 250 * time.Millisecond; err == nil && !happened && p.now().Before(until); wait = min(2*wait, checkDuringBuild) {
		if err = p.Clock.Sleep(ctx, min(wait, until.Sub(p.now()))); err == nil {
			happened, err = p.happened(ctx, e, r)
		}
	}
	if err != nil {
		e.State = summary.Pending
		p.tell(*e, 0)
		return fmt.Errorf("cannot tell yet whether %s %s happened: %w", e.Action.Kind, e.Action.Model.Name, err)
	}
	e.State = summary.Done
	var changes []ledger.Change
	if !happened {
		e.State, e.Note, err = summary.NotDone, cause.Error(), notDone{e.Action, cause}
		for _, id := range e.Action.Indexes {
			changes = append(changes, ledger.Dropped.Remove(ledger.DroppedKey(e.Action.Model.ID, id)))
		}
	}
	for _, id := range append(e.Action.Models(), e.Action.Model.ID) {
		if record := p.records[id]; record != nil {
			changes = append(changes, ledger.Models.Put(id, record))
		}
	}
	if job := p.jobs[e.Action.Job]; job != nil {
		changes = append(changes, ledger.Jobs.Put(job.ID, job))
	}
	p.tell(*e, 0)
	return cmp.Or(p.book.Save(append(changes, ledger.Conclude(*e))...), err)
}

// happened looks at what Kylin holds, and brings the records up to date with what the write did.
func (p *project) happened(ctx context.Context, e *ledger.Entry, r *reply) (bool, error) {
	a := &e.Action
	switch a.Kind {
	case plan.Create:
		return p.findCreated(ctx, a)
	case plan.Extend, plan.Approve, plan.Restore:
		return p.findAdded(ctx, *a, r.succeeded())
	case plan.Build, plan.Refresh, plan.Sample:
		return p.findSubmitted(ctx, e)
	case plan.TakeOffline:
		err := p.listModels(ctx, a.Model.ID)
		m := p.known.Model(a.Model.ID)
		// A job may have ended just before the write. One that ended after it switched the model online, and a person switched it off.
		if err == nil && m != nil && !m.Online() && (r != nil || m.LastBuild.Time().Before(e.At.Add(clockTolerance))) {
			m.Record.Offline, m.Record.OfflineBuild = a.Cause, m.LastBuild
		}
		return m == nil || !m.Online(), err
	case plan.BringOnline:
		err := p.listModels(ctx, a.Model.ID)
		m := p.known.Model(a.Model.ID)
		return m == nil || m.Online(), err
	case plan.Drop:
		m, _, err := p.look(ctx, a.Model.ID)
		return m == nil || m.Index(a.Indexes[0]) == nil, err
	case plan.Retire:
		err := p.listModels(ctx, a.Model.ID)
		gone := err == nil && p.known.Model(a.Model.ID) == nil
		if record := p.records[a.Model.ID]; gone && record != nil {
			record.Retire(*a, e.At)
		}
		return gone, err
	}
	if r.succeeded() {
		return true, nil
	}
	switch a.Kind {
	case plan.Configure:
		has, err := p.api.ModelSettings(ctx, a.Model.Name)
		if p.refused(err) {
			return false, nil
		}
		return a.IsSetIn(has), err
	case plan.Resume:
		job, found, err := p.api.Job(ctx, a.Job)
		return found && job.Status != kylinapi.JobFailed, err
	case plan.Discard:
		job, found, err := p.api.Job(ctx, a.Job)
		if job.Status == kylinapi.JobFinished {
			e.Note, p.nextCheck = "it had just finished", time.Time{} // and switched its model online
		}
		return !found || job.Status.Final(), err
	}
	return false, nil // a clean-up leaves no trace
}

func (p *project) findCreated(ctx context.Context, a *plan.Action) (found bool, err error) {
	if err := p.listModels(ctx, ""); err != nil {
		return false, err
	}
	for _, m := range slices.Clone(p.known.Models) {
		if m.Own() && m.Record.Graph.Fact == a.Fact && !slices.Contains(a.Existing, m.ID) {
			if _, _, err := p.look(ctx, m.ID); err != nil {
				return false, err
			}
			found, a.Model, m.Record.Submitted = true, m.Ref(), a.Submitted
		}
	}
	return found, nil
}

func (p *project) findAdded(ctx context.Context, a plan.Action, certain bool) (found bool, err error) {
	for _, id := range a.Models() {
		record := p.records[id]
		if record == nil {
			continue
		}
		before := record.Indexes
		m, added, err := p.look(ctx, id)
		if err != nil {
			return false, err
		}
		found = m != nil && m.Claim(a, added, before, certain) || found
	}
	return found, nil
}

// findSubmitted goes by the job's tag if the reply with its id was lost.
func (p *project) findSubmitted(ctx context.Context, e *ledger.Entry) (bool, error) {
	a := &e.Action
	if a.Job == "" {
		for job, err := range p.api.Jobs(ctx, kylinapi.JobFilter{}) {
			if err != nil {
				return false, err
			}
			if string(job.Tag) == a.Tag {
				a.Job = job.ID
			}
			if a.Job != "" || job.Created.Time().Before(e.At.Add(-24*time.Hour)) {
				break
			}
		}
	}
	if a.Job != "" && p.jobs[a.Job] == nil {
		p.jobs[a.Job] = &plan.JobRecord{ID: a.Job, Model: a.Model, Kind: a.Kind, Submitted: e.At, Status: kylinapi.JobPending}
	}
	return a.Job != "", nil
}
