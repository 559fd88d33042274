package observe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/kylin-autopilot/kylin-autopilot/agent/fault"
	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/agent/parallel"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// Models reads the list of models, or one model's entry if id is given.
func (o *Observer) Models(ctx context.Context, id string) error {
	listed, err := current(ctx, o, func() ([]kylinapi.Model, error) {
		return kylinapi.Collect(o.api().Models(ctx, kylinapi.ModelFilter{ID: id, Lite: true}))
	}, func(listed []kylinapi.Model) map[string]uint64 { return o.Store.ListVersions(listed, id) })
	if err != nil {
		return err
	}
	var configs []kylinapi.ModelConfig
	if o.Store.NeedsConfigs(listed) {
		// Without them, a new model is known only by its name, until the next run.
		if configs, err = kylinapi.Collect(o.api().ModelConfigs(ctx, "")); err != nil {
			o.Log.Warn("cannot read the marks of the models", "error", err)
		}
	}
	o.Store.SeeModels(listed, id)
	o.Store.SeeConfigs(configs)
	return nil
}

// Definitions yields models with their columns and measures, which the list leaves out: all, or the one with that id.
func (o *Observer) Definitions(ctx context.Context, id string) iter.Seq2[kylinapi.Model, error] {
	return o.api().Models(ctx, kylinapi.ModelFilter{ID: id})
}

// Configs reads the settings of the model with that name, or of all.
func (o *Observer) Configs(ctx context.Context, name string) error {
	configs, err := kylinapi.Collect(o.api().ModelConfigs(ctx, name))
	if err != nil {
		return fmt.Errorf("cannot read the settings of the models: %w", err)
	}
	o.Store.SeeConfigs(configs)
	return nil
}

// Backup returns a model's definition as a zip.
func (o *Observer) Backup(ctx context.Context, modelName string) ([]byte, error) {
	return o.api().BackupModel(ctx, modelName)
}

// Segments reads the segments of these models. It goes on past a model that cannot be read.
func (o *Observer) Segments(ctx context.Context, models ...*state.Model) error {
	segments, errs := make([][]kylinapi.Segment, len(models)), make([]error, len(models))
	_ = parallel.Each(ctx, models, func(ctx context.Context, i int, m *state.Model) error {
		segments[i], errs[i] = kylinapi.Collect(o.api().Segments(ctx, m.ID))
		return nil
	})
	for i, m := range models {
		var d details
		d, errs[i] = o.caughtUp(ctx, m, details{segments: segments[i]}, errs[i], func() (d details, err error) {
			d.segments, err = kylinapi.Collect(o.api().Segments(ctx, m.ID))
			return d, err
		})
		if errs[i] == nil {
			o.Store.SeeSegments(m.ID, d.segments)
		}
	}
	return errors.Join(errs...)
}

// Model reads one model afresh and in full, as is done before anything is decided on it. It returns nil if the model has gone.
func (o *Observer) Model(ctx context.Context, id string) (*state.Model, error) {
	if _, err := o.NewIndexes(ctx, id); err != nil {
		return nil, err
	}
	return o.Store.Model(id), nil
}

// NewIndexes is [Observer.Model], and returns the indexes that are new to the ledger.
func (o *Observer) NewIndexes(ctx context.Context, id string) ([]state.Index, error) {
	if err := o.Models(ctx, id); err != nil {
		return nil, err
	}
	if m := o.Store.Model(id); m != nil && m.Hidden && o.Store.Unsettled(state.Action{Model: m.Ref()}) { // no new index would show
		return nil, errors.New("its indexes cannot be read")
	}
	return o.Details(ctx, id)
}

// Details reads the segments and indexes of models that have just been listed. It returns the indexes that are new to the ledger.
func (o *Observer) Details(ctx context.Context, ids ...string) (added []state.Index, err error) {
	models := slices.DeleteFunc(o.Store.Facts().Readable(), func(m *state.Model) bool { return !slices.Contains(ids, m.ID) })
	read, errs := make([]details, len(models)), make([]error, len(models))
	_ = parallel.Each(ctx, models, func(ctx context.Context, i int, m *state.Model) error {
		read[i], errs[i] = o.readDetails(ctx, m, true, true)
		return nil
	})
	err = o.loadDropped()
	for i := 0; err == nil && i < len(models); i++ {
		m := models[i]
		if read[i], err = o.caughtUp(ctx, m, read[i], errs[i], func() (details, error) { return o.readDetails(ctx, m, true, true) }); err == nil {
			o.Store.SeeSegments(m.ID, read[i].segments)
			added = append(added, o.Store.SeeIndexes(m.ID, read[i].indexes, o.dropped)...)
		}
	}
	return added, err
}

// Survey reads every model that may be touched, in at most three requests each. The segments of the agent's own must
// be known. A model that cannot be read is hidden, and its error is returned by its id.
func (o *Observer) Survey(ctx context.Context) (hidden map[string]error, err error) {
	models := o.Store.Facts().Readable()
	read, errs := make([]details, len(models)), make([]error, len(models))
	err = parallel.Each(ctx, models, func(ctx context.Context, i int, m *state.Model) (err error) {
		read[i], err = o.readDetails(ctx, m, !m.Own(), false)
		if err == nil && m.Recommendations > 0 {
			read[i].recommended, err = kylinapi.Collect(o.api().Recommendations(ctx, m.ID))
		}
		if !fault.Fatal(err) {
			errs[i], err = err, nil
		}
		return err
	})
	if err = cmp.Or(err, o.loadDropped()); err != nil {
		return nil, err
	}
	hidden = map[string]error{}
	for i, m := range models {
		recommended := read[i].recommended
		read[i], errs[i] = o.caughtUp(ctx, m, read[i], errs[i], func() (details, error) { return o.readDetails(ctx, m, true, false) })
		if errs[i] == nil && o.Store.Unsettled(state.Action{Model: m.Ref()}) { // its new indexes would pass for a person's
			errs[i] = errors.New("a write to it has yet to be confirmed")
		}
		if errs[i] != nil {
			hidden[m.ID] = errs[i]
			o.Store.Hide(m.ID)
			continue
		}
		if !m.Own() {
			o.Store.SeeSegments(m.ID, read[i].segments)
		}
		o.Store.SeeIndexes(m.ID, read[i].indexes, o.dropped)
		o.Store.SeeRecommendations(m.ID, recommended)
	}
	return hidden, nil
}

type details struct {
	segments    []kylinapi.Segment
	indexes     []state.Index
	recommended []kylinapi.Recommendation
}

// readDetails reads a model's indexes, after its segments if reread is set. With bySegment, or if the agent has an index to
// build, it also finds the segments that each is missing from, which costs a request for each segment that lacks any.
func (o *Observer) readDetails(ctx context.Context, m *state.Model, reread, bySegment bool) (d details, err error) {
	d.segments = m.Segments
	if reread {
		if d.segments, err = kylinapi.Collect(o.api().Segments(ctx, m.ID)); err != nil {
			return d, err
		}
	}
	for entry, err := range o.api().Indexes(ctx, m.ID, "") {
		if err != nil {
			return d, err
		}
		d.indexes, bySegment = append(d.indexes, state.IndexOf(entry)), bySegment || m.Record.Indexes[entry.ID].ToBuild
	}
	if d.indexes == nil {
		d.indexes = []state.Index{}
	}
	if bySegment || m.Own() {
		err = o.findLacking(ctx, m, d)
	}
	return d, err
}

func (o *Observer) findLacking(ctx context.Context, m *state.Model, d details) error {
	built := len(slices.DeleteFunc(slices.Clone(d.indexes), func(x state.Index) bool { return !x.Built }))
	ready := slices.DeleteFunc(slices.Clone(d.segments), func(s kylinapi.Segment) bool { return !s.Ready() })
	if len(ready) < 2 {
		return nil
	}
	short := slices.DeleteFunc(ready, func(s kylinapi.Segment) bool { return s.Indexes >= built || m.Own() && s.Indexes == 0 })
	has := make([]map[int64]bool, len(short))
	err := parallel.Each(ctx, short, func(ctx context.Context, i int, segment kylinapi.Segment) error {
		listed, err := kylinapi.Collect(o.api().Indexes(ctx, m.ID, segment.ID))
		has[i] = map[int64]bool{}
		for _, entry := range listed {
			has[i][entry.ID] = state.IndexOf(entry).Built
		}
		return err
	})
	for n, segment := range short {
		for i, x := range d.indexes {
			if x.Built && !has[n][x.ID] {
				d.indexes[i].Lacking = append(d.indexes[i].Lacking, segment.ID)
			}
		}
	}
	return err
}

func (o *Observer) loadDropped() error {
	if o.dropped != nil {
		return nil
	}
	definitions, err := ledger.Dropped.All(o.Store.Ledger)
	if err != nil {
		return err
	}
	o.dropped = map[string]bool{}
	for _, d := range definitions {
		if d.Reason != reason.CostsMore && d.Reason != reason.Duplicate {
			o.dropped[d.Signature()] = true
		}
	}
	return nil
}

// RecentHits reads the hits in the project's frequency window. needed picks a model's aggregate or table indexes.
func (o *Observer) RecentHits(ctx context.Context, models []*state.Model, needed func(m *state.Model, tableIndexes bool) bool) error {
	hits := make([]map[int64]int64, len(models))
	err := parallel.Each(ctx, models, func(ctx context.Context, i int, m *state.Model) error {
		hits[i] = map[int64]int64{}
		for _, tableIndexes := range []bool{false, true} {
			if !needed(m, tableIndexes) {
				continue
			}
			some, err := o.api().RecentHits(ctx, m.ID, tableIndexes)
			if err != nil {
				return fmt.Errorf("cannot read the recent hits of %s: %w", m.Name, err)
			}
			maps.Copy(hits[i], some)
		}
		return nil
	})
	for i, m := range models {
		if len(hits[i]) > 0 {
			o.Store.SeeRecentHits(m.ID, hits[i])
		}
	}
	return err
}

// IndexIDs lists all of a model's indexes.
func (o *Observer) IndexIDs(ctx context.Context, modelID string) (ids []int64, err error) {
	for x, err := range o.api().Indexes(ctx, modelID, "") {
		if err != nil {
			return nil, err
		}
		ids = append(ids, x.ID)
	}
	return ids, nil
}
