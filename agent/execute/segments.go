package execute

import (
	"context"
	"slices"
	"strings"

	"github.com/kylin-autopilot/kylin-autopilot/agent/source"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// noIndex is an id that no index has.
const noIndex = 999_999_999_999

type partition struct{}

func (partition) prepare(_ context.Context, p *Live, e *entry) error {
	p.Store.NoteMoving(e.Action.Model.ID, e.Action.Partition.Column, e.Action.Cause)
	return nil
}

func (partition) send(ctx context.Context, w Writer, e *entry) error {
	return w.SetPartition(ctx, e.Action.Model.ID, e.Action.Partition)
}

func (partition) confirm(ctx context.Context, p *Project, e *entry) (bool, error) {
	m, err := p.Kylin.Model(ctx, e.Action.Model.ID)
	if err != nil || m == nil {
		return err == nil, err
	}
	moved := strings.EqualFold(m.Partition.Column, e.Action.Partition.Column) && !m.Record.HasData()
	if moved && !m.Online() {
		p.Store.NoteOffline(m.ID, e.Action.Cause) // an earlier look may have found it still online
	}
	return moved && (!m.Partitioned() || !slices.ContainsFunc(m.Record.Segments, func(s state.SegmentRecord) bool { return s.Days == source.Always })), nil
}

// tile takes several calls. If only some of them work, the model stays offline, and the next plan fills the gaps.
type tile struct{}

func (tile) prepare(_ context.Context, p *Live, e *entry) error {
	e.zone = p.Store.Server().Zone()
	p.Store.NoteReplaced(e.Action)
	return nil
}

func (tile) send(ctx context.Context, w Writer, e *entry) (err error) {
	a := e.Action
	if len(a.Segments) > 0 {
		err = w.DeleteSegments(ctx, a.Model.ID, a.Segments)
	}
	for i := 0; err == nil && i < len(a.Days); i++ {
		start, end := max(a.Days[i].From.Start(e.zone).UnixMilli(), 0), a.Days[i].To.Start(e.zone).UnixMilli()
		if a.Days[i] == source.Always {
			start, end = 0, 0
		}
		err = w.AddSegment(ctx, a.Model.ID, kylinapi.Millis(start), kylinapi.Millis(end))
	}
	return err
}

func (tile) confirm(ctx context.Context, p *Project, e *entry) (bool, error) {
	m, err := p.Kylin.Model(ctx, e.Action.Model.ID)
	return m == nil || !slices.ContainsFunc(e.Action.Days, func(days source.Span) bool {
		return !slices.ContainsFunc(m.Record.Segments, func(s state.SegmentRecord) bool { return s.Days == days })
	}), err
}

type withdraw struct{}

// prepare names every index that the model has now, since one that is left out goes on answering.
func (withdraw) prepare(ctx context.Context, p *Live, e *entry) (err error) {
	e.Action.Indexes, err = p.Kylin.IndexIDs(ctx, e.Action.Model.ID)
	return err
}

func (withdraw) send(ctx context.Context, w Writer, e *entry) error {
	return w.DeleteSegmentIndexes(ctx, e.Action.Model.ID, e.Action.Segments, e.Action.Indexes)
}

func (withdraw) confirm(ctx context.Context, p *Project, e *entry) (bool, error) {
	m := p.Store.Model(e.Action.Model.ID)
	if m == nil {
		return true, nil
	}
	err := p.Kylin.Segments(ctx, m)
	return !slices.ContainsFunc(p.Store.Model(m.ID).Record.Segments, func(s state.SegmentRecord) bool {
		return s.Built && slices.Contains(e.Action.Segments, s.ID)
	}), err
}

// voidCache deletes an index that does not exist. That removes nothing, but Kylin then takes the model's cached answers to be old.
type voidCache struct{ unprepared }

func (voidCache) send(ctx context.Context, w Writer, e *entry) error {
	return w.DeleteSegmentIndexes(ctx, e.Action.Model.ID, e.Action.Segments, []int64{noIndex})
}

func (voidCache) confirm(_ context.Context, p *Project, e *entry) (bool, error) {
	if e.acknowledged() {
		p.Store.NoteVoided(e.Action.Model.ID)
	}
	return e.acknowledged(), nil
}
