// Package execute is the only writer to Kylin. It records the intent, sends a write once, and then looks at what Kylin
// holds. A lost reply and a crash take that same path. Each kind of action has one type, which prepares, sends and confirms it.
package execute

import (
	"context"
	"errors"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/agent/observe"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/statedir"
	"github.com/kylin-autopilot/kylin-autopilot/agent/store"
	"github.com/kylin-autopilot/kylin-autopilot/jobs"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// Executor carries out actions. Its caller holds the project's lock.
type Executor interface {
	// Do returns the action with the model or job that came of it.
	Do(ctx context.Context, a state.Action) (state.Action, error)
	// Settle finds out what became of those chosen writes whose outcome is unknown.
	Settle(ctx context.Context, chosen func(state.Action) bool) error
}

// Reporter is told of each write.
type Reporter interface {
	Did(a state.Action, outcome state.Outcome, note string, took time.Duration)
	Fail(err error)
}

// Project is what carrying out an action needs, apart from a way to write.
type Project struct {
	Store  *store.Project
	Kylin  *observe.Observer
	Clock  jobs.Clock
	Report Reporter
}

// Writer is the calls that change a project.
type Writer interface {
	CreateModels(ctx context.Context, prefix string, sqls []string) error
	SetOnline(ctx context.Context, modelID string, online bool) error
	SetModelConfig(ctx context.Context, c kylinapi.ModelConfig) error
	SetPartition(ctx context.Context, modelID string, partition kylinapi.Partition) error
	AddSegment(ctx context.Context, modelID string, start, end kylinapi.Millis) error
	DeleteSegments(ctx context.Context, modelID string, segmentIDs []string) error
	DeleteSegmentIndexes(ctx context.Context, modelID string, segmentIDs []string, indexIDs []int64) error
	DeleteModel(ctx context.Context, modelID string) error

	ExtendModels(ctx context.Context, sqls []string) error
	ApproveAddition(ctx context.Context, modelID string, item int64) error
	AddTableIndex(ctx context.Context, modelID string, columns, shardBy []string) error
	DeleteIndexes(ctx context.Context, modelID string, ids []int64) error
	CleanStorage(ctx context.Context) error

	BuildIndexes(ctx context.Context, modelID string, segmentIDs []string, indexIDs []int64, o kylinapi.JobOptions) (string, error)
	Refresh(ctx context.Context, modelID, segmentID string, all bool, o kylinapi.JobOptions) (string, error)
	RefreshIndexes(ctx context.Context, modelID, segmentID string, indexIDs []int64, o kylinapi.JobOptions) (string, error)
	Merge(ctx context.Context, modelID string, segmentIDs []string, o kylinapi.JobOptions) (string, error)
	Sample(ctx context.Context, table string, o kylinapi.JobOptions) (string, error)
	Resume(ctx context.Context, jobID string) error
	Discard(ctx context.Context, jobID string) error
}

// kind is one way of changing Kylin.
type kind interface {
	// prepare puts on record what must be known even if nothing can be recorded after the write.
	prepare(ctx context.Context, p *Live, e *entry) error
	// send may run without the project's lock.
	send(ctx context.Context, w Writer, e *entry) error
	// confirm looks for the write's effect, and brings the records up to date with it.
	confirm(ctx context.Context, p *Project, e *entry) (happened bool, err error)
}

var kinds = map[state.Kind]kind{
	state.Create: create{}, state.Configure: configure{}, state.TakeOffline: takeOffline{}, state.BringOnline: bringOnline{}, state.Retire: retire{},
	state.Extend: extend{}, state.Approve: approve{}, state.Restore: restore{}, state.Drop: drop{}, state.CleanStorage: cleanStorage{},
	state.Partition: partition{}, state.Tile: tile{}, state.Withdraw: withdraw{}, state.VoidCache: voidCache{}, state.Merge: merge{},
	state.Build: build{}, state.Refresh: refresh{}, state.Sample: sample{}, state.Resume: resume{}, state.Discard: discard{},
}

// entry is a write on its way.
type entry struct {
	ledger.Entry
	job     kylinapi.JobOptions
	config  kylinapi.ModelConfig
	zone    *time.Location
	changes []state.Change
	sent    bool  // by this process
	reply   error // to that
}

func (e *entry) acknowledged() bool { return e.sent && e.reply == nil }

// unprepared is for the kinds that need no preparation.
type unprepared struct{}

func (unprepared) prepare(context.Context, *Live, *entry) error { return nil }

// errNeedless is what prepare returns if Kylin is as the action would leave it.
var errNeedless = errors.New("there is nothing to do")

// Live is the [Executor] that writes.
type Live struct {
	Project
	Writer  func(project string) Writer
	Backups statedir.Dir
}

// Do implements [Executor].
func (l *Live) Do(ctx context.Context, a state.Action) (state.Action, error) {
	if err := context.Cause(ctx); err != nil {
		return a, err
	}
	l.Store.SeePause(l.Store.Paused())
	if err := Withhold(l.Store.Facts().Halted(a)); err != nil {
		return a, err
	}
	a.Run = l.Store.RunID
	if l.Store.Unsettled(a) && !a.Protective() {
		return a, notDone{a, errors.New("it waits until an earlier write to the same model has been confirmed")}
	}
	k, w := kinds[a.Kind], l.Writer(l.Store.Name)
	e := &entry{Entry: ledger.Entry{At: l.Store.Now(), Patience: max(a.Patience, patience), Action: a}}
	if err := k.prepare(ctx, l, e); errors.Is(err, errNeedless) {
		return a, nil
	} else if err != nil {
		return a, err
	}
	l.Store.ExpectWrite(a)
	send := func() error { return k.send(ctx, w, e) }
	switch err := l.Store.Intend(&e.Entry, savedDefinitions(a)...); {
	case err != nil && a.Protective(): // right answers outrank the journal
		e.reply, e.sent = send(), true
		_, confirmErr := l.await(ctx, e, e.lastChance(l.Store.Now()))
		return a, errors.Join(err, e.reply, confirmErr)
	case err != nil:
		return a, err
	case len(a.SQL) > 0: // modelling takes minutes
		e.reply = l.Store.Unlocked(ctx, send)
	default:
		e.reply = send()
	}
	e.sent = true
	err := l.settle(ctx, e, e.lastChance(l.Store.Now()))
	return e.Action, err
}

// Settle implements [Executor].
func (l *Live) Settle(ctx context.Context, chosen func(state.Action) bool) error {
	return l.settlePending(ctx, chosen, func(e *entry) time.Time { return e.lastChance(l.Store.Now()) })
}

// DryRun is the [Executor] that only reports. It has no way to write.
type DryRun struct {
	Project
	Planned []state.Action
}

// Do implements [Executor].
func (d *DryRun) Do(_ context.Context, a state.Action) (state.Action, error) {
	d.Planned = append(d.Planned, a)
	d.Report.Did(a, state.Planned, "", 0)
	return a, nil
}

// Settle implements [Executor]. It looks once, and does not wait.
func (d *DryRun) Settle(ctx context.Context, chosen func(state.Action) bool) error {
	return d.settlePending(ctx, chosen, func(*entry) time.Time { return time.Time{} })
}

// Any chooses every write.
func Any(state.Action) bool { return true }

// All tries every action, even if one fails.
func All(ctx context.Context, e Executor, actions ...state.Action) error {
	var errs []error
	for _, a := range actions {
		_, err := e.Do(ctx, a)
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}
