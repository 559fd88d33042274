package agent

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// patience is how long a write whose reply was lost may still take effect, unless it is known to be slow.
const patience = 10 * time.Second

// notDone is the error of a write that is known not to have happened. Other work can go on.
type notDone struct {
	action plan.Action
	cause  error
}

func (e notDone) Error() string {
	return fmt.Sprintf("%s %s: %v", strings.ReplaceAll(string(e.action.Kind), "_", " "), e.action.Model.Name, e.cause)
}

func (e notDone) Unwrap() error { return e.cause }

// carryOn records a write that did not happen, and returns any graver error.
func (p *project) carryOn(err error) error {
	if _, ok := errors.AsType[notDone](err); !ok || p.client.LoginRefused() {
		return err
	}
	p.fail(err)
	return nil
}

func (p *project) do(ctx context.Context, a plan.Action) error {
	_, err := p.doWithin(ctx, a, patience)
	return err
}

// doAll tries every action, even if one fails.
func (p *project) doAll(ctx context.Context, actions []plan.Action) (err error) {
	for _, a := range actions {
		err = errors.Join(err, p.do(ctx, a))
	}
	return err
}

// doWithin is the only way in which the agent changes Kylin. It records the intent, sends the write once,
// and then looks at what Kylin holds. It returns the action with the model or job that came of it.
func (p *project) doWithin(ctx context.Context, a plan.Action, patience time.Duration) (plan.Action, error) {
	e := ledger.Entry{At: p.now(), Patience: patience, Action: a, State: summary.Planned}
	if p.readOnly {
		p.tell(e, 0)
		return a, nil
	}
	if err := context.Cause(ctx); err != nil {
		return a, err
	}
	if a.Kind == plan.TakeOffline && p.alreadyOff(ctx, a.Model.ID) {
		return a, nil
	}
	changes, err := p.prepare(ctx, &e)
	if err != nil {
		return a, err
	}
	if err := p.book.Intend(&e, changes...); err != nil && a.Protective() {
		// Right answers outrank the journal.
		return a, errors.Join(err, p.send(ctx, &e.Action))
	} else if err != nil {
		return a, err
	}
	if len(a.SQL) > 0 { // modelling takes minutes
		p.inFlight = e.ID
		err = p.guarded(ctx, func() error { return p.send(ctx, &e.Action) })
		p.inFlight = 0
	} else {
		err = p.send(ctx, &e.Action)
	}
	err = p.settle(ctx, &e, &reply{err})
	return e.Action, err
}

// alreadyOff looks once more, since the writes before this one may have been slow. A person's switch
// in that time would otherwise pass for the agent's own, and be undone by the next refresh.
func (p *project) alreadyOff(ctx context.Context, id string) bool {
	if err := p.listModels(ctx, id); err != nil {
		return false // right answers come first
	}
	m := p.known.Model(id)
	return m == nil || !m.Online()
}

// prepare returns what must be on record before the write, in case nothing can be recorded after it.
func (p *project) prepare(ctx context.Context, e *ledger.Entry) ([]ledger.Change, error) {
	a := &e.Action
	var changes []ledger.Change
	for _, d := range a.Dropped {
		changes = append(changes, ledger.Dropped.Put(ledger.DroppedKey(d.Model.ID, d.ID), d))
	}
	m := p.known.Model(a.Model.ID)
	switch a.Kind {
	case plan.Build, plan.Refresh, plan.Sample:
		a.Tag = plan.TagPrefix + rand.Text()
	case plan.Resume:
		p.jobRecord(a.Job).Resumed = true
		changes = append(changes, ledger.Jobs.Put(a.Job, p.jobs[a.Job]))
	case plan.Discard:
		p.jobRecord(a.Job).Discarded = a.Cause
		changes = append(changes, ledger.Jobs.Put(a.Job, p.jobs[a.Job]))
	case plan.TakeOffline:
		m.Record.Offline, m.Record.OfflineBuild = a.Cause, m.LastBuild
	case plan.Retire:
		zip, err := p.api.BackupModel(ctx, m.Name)
		if err != nil {
			return nil, notDone{*a, fmt.Errorf("it cannot be backed up: %w", err)}
		}
		path, err := p.dir.SaveBackup(p.result.Name, m.Name, e.At, zip)
		if err != nil {
			return nil, err
		}
		e.Note = "backup in " + path
		m.Record.Retire(*a, e.At)
	}
	// What is new on a model after the write is told from what its record holds now.
	for _, id := range a.Models() {
		if m := p.known.Model(id); m != nil {
			changes = append(changes, remember(m)...)
		}
	}
	return changes, nil
}

func (p *project) send(ctx context.Context, a *plan.Action) (err error) {
	build := p.known.Settings.Build
	job := kylinapi.JobOptions{Priority: build.Priority, YarnQueue: build.YarnQueue, Tag: a.Tag}
	switch a.Kind {
	case plan.Create:
		return p.api.CreateModels(ctx, a.Model.Name, a.SQL)
	case plan.Extend:
		return p.api.ExtendModels(ctx, a.SQL)
	case plan.Restore:
		if d := a.Restores; d.Table {
			return p.api.AddTableIndex(ctx, a.Model.ID, d.Dimensions, d.ShardBy)
		}
		return p.api.ExtendModels(ctx, a.SQL)
	case plan.Approve:
		return p.api.ApproveAddition(ctx, a.Model.ID, a.Item)
	case plan.Configure:
		if a.Change {
			return p.api.ChangeModelSettings(ctx, a.Model.Name, a.Settings)
		}
		return p.api.AddModelSettings(ctx, a.Model.Name, a.Settings)
	case plan.Build:
		a.Job, err = p.api.BuildIndexes(ctx, a.Model.ID, a.Segments, a.Indexes, job)
		return err
	case plan.Refresh:
		a.Job, err = p.api.Refresh(ctx, a.Model.ID, a.Segments[0], a.AllIndexes, job)
		return err
	case plan.Sample:
		a.Job, err = p.api.Sample(ctx, a.Model.Name, job)
		return err
	case plan.Resume:
		return p.api.Resume(ctx, a.Job)
	case plan.Discard:
		return p.api.Discard(ctx, a.Job)
	case plan.TakeOffline, plan.BringOnline:
		return p.api.SetOnline(ctx, a.Model.ID, a.Kind == plan.BringOnline)
	case plan.Drop:
		return p.api.DeleteIndexes(ctx, a.Model.ID, a.Indexes)
	case plan.Retire:
		return p.api.DeleteModel(ctx, a.Model.ID)
	case plan.CleanStorage:
		return p.api.CleanStorage(ctx)
	}
	return fmt.Errorf("no way to %s", a.Kind)
}

// tell adds an entry to the run's account and to the log.
func (p *project) tell(e ledger.Entry, took time.Duration) {
	a := e.Action
	p.result.Actions = append(p.result.Actions, summary.Action{Kind: a.Kind, Model: a.Model.Name, Cause: a.Cause, State: e.State,
		Note: e.Note, Shapes: len(a.Shapes), Indexes: a.Indexes, Job: a.Job, Took: summary.SecondsOf(took)})
	attrs := []any{"model", a.Model.Name}
	for _, pair := range [][2]string{{"reason", string(a.Reason)}, {"detail", a.Detail}, {"job", a.Job}, {"note", e.Note}} {
		if pair[1] != "" {
			attrs = append(attrs, pair[0], pair[1])
		}
	}
	if e.State != summary.Planned {
		p.log.Info(summary.Verb(a.Kind, e.State), attrs...)
	}
}
