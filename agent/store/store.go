// Package store joins what is known of a project to its part of the ledger, under one lock.
//
// A run, its guard and the commands of other processes all work on the same records. Whoever does holds the lock, and
// gives it up whenever it waits for something slow. Changes are saved before that, and those of others are loaded after it.
package store

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
	"github.com/kylin-autopilot/kylin-autopilot/jobs"
)

// Project is what is known of a project. Only the holder of its lock may use it.
type Project struct {
	*state.Project
	Ledger  ledger.Project
	StandIn bool        // the ledger has failed, and what is saved is thrown away
	RunID   int64       // of the run whose verdicts these are, or 0
	Paused  func() bool // reads the state folder

	lockFile   func(context.Context) (unlock func(), err error)
	unlockFile func()
	turn       chan struct{}
	version    int64 // of the ledger, when it was last loaded
}

// Open loads a project. lockFile keeps other processes out.
func Open(known *state.Project, l ledger.Project, lockFile func(context.Context) (func(), error)) (*Project, error) {
	p := &Project{Project: known, Ledger: l, Paused: func() bool { return false }, lockFile: lockFile, turn: make(chan struct{}, 1)}
	return p, p.load()
}

// Locked does work with the lock held, and saves what it changed.
func (p *Project) Locked(ctx context.Context, work func() error) error {
	err := p.lock(ctx)
	defer p.unlock()
	return errors.Join(err, work(), p.Save())
}

// Unlocked lets others work during something slow, which must not use the project. The caller holds the lock.
func (p *Project) Unlocked(ctx context.Context, slow func() error) error {
	_ = p.Save() // what is unsaved stays so, and the caller's next save reports why
	p.unlock()
	err := slow()
	return cmp.Or(p.lock(ctx), err)
}

// lock always returns with the lock held. It goes on without the file's lock, because a state folder that
// cannot be written must not keep a model from going offline.
func (p *Project) lock(ctx context.Context) error {
	p.turn <- struct{}{}
	p.unlockFile, _ = p.lockFile(ctx)
	p.SeePause(p.Paused())
	return p.load()
}

func (p *Project) unlock() {
	if p.unlockFile != nil {
		p.unlockFile()
	}
	<-p.turn
}

// Sleep waits without the lock.
func (p *Project) Sleep(ctx context.Context, clock jobs.Clock, d time.Duration) error {
	return p.Unlocked(ctx, func() error { return clock.Sleep(ctx, d) })
}

func (p *Project) load() error {
	version, err := p.Ledger.Version()
	if err != nil || version == p.version {
		return err
	}
	defer p.Reloaded()
	for _, t := range p.tables() {
		if err := t.load(p.Ledger); err != nil {
			return err
		}
	}
	p.version = version
	return nil
}

// Save writes the changed records and the given changes, all or none.
func (p *Project) Save(changes ...ledger.Change) error {
	return p.saving(changes, func(all []ledger.Change) error {
		if len(all) == 0 {
			return nil
		}
		return p.Ledger.Save(all...)
	})
}

// Intend is [Project.Save] with the intent to write to Kylin. It sets e.ID.
func (p *Project) Intend(e *ledger.Entry, changes ...ledger.Change) error {
	return p.saving(changes, func(all []ledger.Change) error { return p.Ledger.Intend(e, all...) })
}

func (p *Project) saving(changes []ledger.Change, write func([]ledger.Change) error) error {
	tables := p.tables()
	for _, t := range tables {
		changes = append(changes, t.changes()...)
	}
	if err := write(changes); err != nil {
		return err
	}
	for _, t := range tables {
		t.Saved()
	}
	return nil
}

// SetVerdicts records what has been decided on some shapes.
func (p *Project) SetVerdicts(verdicts map[sqlshape.ID]workload.Verdict) error {
	var changes []ledger.Change
	for id, v := range verdicts {
		changes = append(changes, ledger.SetVerdict(id, v, p.RunID))
	}
	return p.Save(changes...)
}

// SetVerdict records the same verdict on several shapes.
func (p *Project) SetVerdict(shapes []workload.Shape, v workload.Verdict) error {
	verdicts := map[sqlshape.ID]workload.Verdict{}
	for _, s := range shapes {
		verdicts[s.ID] = v
	}
	return p.SetVerdicts(verdicts)
}
