package execute

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

type create struct{ unprepared }

func (create) send(ctx context.Context, w Writer, e *entry) error {
	return w.CreateModels(ctx, e.Action.Model.Name, e.Action.SQL)
}

func (create) confirm(ctx context.Context, p *Project, e *entry) (found bool, err error) {
	if err := p.Kylin.Models(ctx, ""); err != nil {
		return false, err
	}
	a := &e.Action
	for _, m := range p.Store.Facts().Models {
		if !m.Own() || m.Record.Graph.Fact != a.Fact || slices.Contains(a.Existing, m.ID) {
			continue
		}
		made, err := p.Kylin.Model(ctx, m.ID)
		if err != nil {
			return false, err
		} else if made != nil {
			e.noteAdded(made, nil)
		}
		found, a.Model = true, m.Ref()
	}
	return found, nil
}

type configure struct{}

// prepare starts from the model's settings as last read, because the write replaces all of them.
func (configure) prepare(_ context.Context, p *Live, e *entry) error {
	e.config = *p.Store.Model(e.Action.Model.ID).Config
	overrides := maps.Clone(e.Action.Settings)
	for key, value := range e.config.Overrides {
		if _, set := overrides[key]; !set {
			overrides[key] = value
		}
	}
	maps.DeleteFunc(overrides, func(_, value string) bool { return value == "" })
	e.config.Overrides, e.config.AutoMerge, e.config.Retention = overrides, new(false), &kylinapi.Retention{Number: 1, Unit: "MONTH"}
	return nil
}

func (configure) send(ctx context.Context, w Writer, e *entry) error {
	return w.SetModelConfig(ctx, e.config)
}

func (configure) confirm(ctx context.Context, p *Project, e *entry) (bool, error) {
	if e.acknowledged() {
		p.Store.SeeConfigs([]kylinapi.ModelConfig{e.config})
		return true, nil
	}
	err := p.Kylin.Configs(ctx, e.Action.Model.Name)
	m := p.Store.Model(e.Action.Model.ID)
	return m != nil && m.Config != nil && e.Action.IsSetIn(*m.Config), err
}

type takeOffline struct{}

// prepare looks once more, since the writes before this one may have been slow. A person's switch in that time
// would otherwise pass for the agent's own, and be undone by the next refresh.
func (takeOffline) prepare(ctx context.Context, p *Live, e *entry) error {
	// If the model cannot be read, it goes offline all the same.
	if m, err := p.listed(ctx, e); err == nil && (m == nil || !m.Online()) {
		if m != nil && m.Record.Offline.Exists() {
			p.Store.NoteOffline(m.ID, e.Action.Cause)
		}
		return errNeedless
	}
	p.Store.NoteOffline(e.Action.Model.ID, e.Action.Cause)
	return nil
}

func (takeOffline) send(ctx context.Context, w Writer, e *entry) error {
	return w.SetOnline(ctx, e.Action.Model.ID, false)
}

func (takeOffline) confirm(ctx context.Context, p *Project, e *entry) (bool, error) {
	m, err := p.listed(ctx, e)
	if err != nil && e.acknowledged() { // going offline needs no list
		p.Store.NoteWentOffline(e.Action.Model.ID)
		return true, nil
	} else if err != nil || m == nil || m.Online() {
		return m == nil, err
	}
	// A job may have ended just before the write. One that ended after it switched the model online, and a person switched it off.
	if e.sent || m.LastBuild.Time().Before(e.At.Add(state.ClockTolerance)) {
		p.Store.NoteOffline(m.ID, e.Action.Cause)
	}
	return true, nil
}

type bringOnline struct{ unprepared }

func (bringOnline) send(ctx context.Context, w Writer, e *entry) error {
	return w.SetOnline(ctx, e.Action.Model.ID, true)
}

func (bringOnline) confirm(ctx context.Context, p *Project, e *entry) (bool, error) {
	m, err := p.listed(ctx, e)
	return m == nil || m.Online(), err
}

type retire struct{}

func (retire) prepare(ctx context.Context, p *Live, e *entry) error {
	zip, err := p.Kylin.Backup(ctx, e.Action.Model.Name)
	if err != nil {
		return notDone{e.Action, fmt.Errorf("it cannot be backed up: %w", err)}
	}
	path, err := p.Backups.SaveBackup(p.Store.Name, e.Action.Model.Name, e.At, zip)
	if err != nil {
		return err
	}
	e.Note = "backup in " + path
	p.Store.NoteRetired(e.Action, e.At)
	return nil
}

func (retire) send(ctx context.Context, w Writer, e *entry) error {
	return w.DeleteModel(ctx, e.Action.Model.ID)
}

func (retire) confirm(ctx context.Context, p *Project, e *entry) (bool, error) {
	m, err := p.listed(ctx, e)
	if err != nil || m != nil {
		return false, err
	}
	p.Store.NoteRetired(e.Action, e.At)
	return true, nil
}

// listed reads the entry of the action's model in the list. It returns nil if the model has gone.
func (p *Project) listed(ctx context.Context, e *entry) (*state.Model, error) {
	err := p.Kylin.Models(ctx, e.Action.Model.ID)
	return p.Store.Model(e.Action.Model.ID), err
}
