package agent

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// listModels looks at the list of models, or at one model's entry if id is given.
func (p *project) listModels(ctx context.Context, id string) error {
	listed, err := kylinapi.Collect(p.api.Models(ctx, kylinapi.ModelFilter{ID: id, Lite: true}))
	if err != nil {
		return err
	}
	now, models := p.now(), map[string]*plan.Model{}
	for _, m := range p.known.Models {
		models[m.ID] = m
	}
	missing := maps.Clone(p.records)
	for _, entry := range listed {
		m := cmp.Or(models[entry.ID], &plan.Model{Record: p.records[entry.ID]})
		m.SeeListing(entry, p.account, now)
		models[m.ID], p.records[m.ID] = m, m.Record
		delete(missing, m.ID)
		if entry.Project != "" && entry.Project != p.result.Name {
			p.rename(entry.Project)
		}
	}
	for gone, record := range missing {
		if id == "" || id == gone {
			record.SeeMissing(now)
			delete(models, gone)
		}
	}
	p.known.Models = slices.SortedFunc(maps.Values(models), func(a, b *plan.Model) int { return cmp.Compare(a.Name, b.Name) })
	p.known.Gone = slices.DeleteFunc(slices.Collect(maps.Values(p.records)), func(r *plan.ModelRecord) bool { return r.Gone == "" || !r.Own })
	slices.SortFunc(p.known.Gone, func(a, b *plan.ModelRecord) int { return cmp.Or(b.GoneAt.Compare(a.GoneAt), cmp.Compare(a.ID, b.ID)) })
	p.assignJobs()
	return nil
}

// rememberAll returns the changes that save every model's record. A person's deleted model is forgotten.
func (p *project) rememberAll() (changes []ledger.Change) {
	for id, record := range p.records {
		if record.Gone != "" && !record.Own {
			delete(p.records, id)
			changes = append(changes, ledger.Models.Remove(id))
		} else {
			changes = append(changes, ledger.Models.Put(id, record))
		}
	}
	return changes
}

func (p *project) listJobs(ctx context.Context) error {
	unfinished, err := kylinapi.Collect(p.api.Jobs(ctx, kylinapi.Unfinished))
	if err == nil {
		p.unfinished = unfinished
		p.assignJobs()
	}
	return err
}

func (p *project) assignJobs() {
	byModel := map[string][]kylinapi.Job{}
	for _, j := range p.unfinished {
		byModel[j.ModelID] = append(byModel[j.ModelID], j)
	}
	for _, m := range p.known.Models {
		m.Jobs = byModel[m.ID]
	}
}

func (p *project) listSegments(ctx context.Context, m *plan.Model) error {
	segments, err := kylinapi.Collect(p.api.Segments(ctx, m.ID))
	if err == nil {
		m.SeeSegments(segments)
	}
	return err
}

// readIndexes reads a model's indexes. With bySegment it also finds the segments that each is missing
// from, which costs a request for each segment that lacks any.
func (p *project) readIndexes(ctx context.Context, m *plan.Model, bySegment bool) ([]plan.Index, error) {
	listed, err := kylinapi.Collect(p.api.Indexes(ctx, m.ID, ""))
	indexes, built := make([]plan.Index, len(listed)), 0
	for i, entry := range listed {
		if indexes[i] = plan.IndexOf(entry); indexes[i].Built {
			built++
		}
		bySegment = bySegment || m.Record.Indexes[entry.ID].Owed
	}
	if err != nil || !bySegment || len(m.Segments) < 2 {
		return indexes, err
	}
	short := slices.DeleteFunc(slices.Clone(m.Segments), func(s kylinapi.Segment) bool { return s.Indexes >= built })
	has := make([]map[int64]bool, len(short))
	err = inParallel(ctx, short, func(ctx context.Context, i int, segment kylinapi.Segment) error {
		listed, err := kylinapi.Collect(p.api.Indexes(ctx, m.ID, segment.ID))
		has[i] = map[int64]bool{}
		for _, entry := range listed {
			has[i][entry.ID] = plan.IndexOf(entry).Built
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	for n, segment := range short {
		for i := range indexes {
			if x := &indexes[i]; x.Built && !has[n][x.ID] {
				x.Lacking = append(x.Lacking, segment.ID)
			}
		}
	}
	return indexes, nil
}

// seeIndexes takes in a model's indexes, and returns those that are new to the ledger.
func (p *project) seeIndexes(m *plan.Model, indexes []plan.Index) ([]plan.Index, error) {
	if p.dropped == nil {
		definitions, err := ledger.Dropped.All(p.book)
		if err != nil {
			return nil, err
		}
		p.dropped = map[string]bool{}
		for _, d := range definitions {
			if d.Reason != reason.CostsMore && d.Reason != reason.Duplicate {
				p.dropped[d.Signature()] = true
			}
		}
	}
	f := p.facts()
	added, moved := m.SeeIndexes(indexes, f.Now)
	if moved {
		p.marks[ledger.UsageMoved] = f.Now
	}
	for _, x := range added {
		m.Amend(x.ID, func(r *plan.IndexRecord) { r.Returned = p.dropped[f.Define(m, x, "").Signature()] })
	}
	return added, nil
}

// look reads one model afresh and in full, as is done before anything is decided on it. It returns
// nil if the model has gone, and with the model the indexes that are new to the ledger.
func (p *project) look(ctx context.Context, id string) (*plan.Model, []plan.Index, error) {
	if err := p.listModels(ctx, id); err != nil {
		return nil, nil, err
	}
	added, err := p.lookInto(ctx, id)
	if err != nil {
		return nil, nil, err
	}
	return p.known.Model(id), added, nil
}

// lookInto is the rest of a look, at models that have just been listed.
func (p *project) lookInto(ctx context.Context, ids ...string) (added []plan.Index, err error) {
	models := slices.DeleteFunc(p.readable(), func(m *plan.Model) bool { return !slices.Contains(ids, m.ID) })
	indexes := make([][]plan.Index, len(models))
	err = inParallel(ctx, models, func(ctx context.Context, i int, m *plan.Model) (err error) {
		if err = p.listSegments(ctx, m); err == nil {
			indexes[i], err = p.readIndexes(ctx, m, true)
		}
		return err
	})
	for i := 0; err == nil && i < len(models); i++ {
		indexes[i], err = p.seeIndexes(models[i], indexes[i])
		added = append(added, indexes[i]...)
	}
	return added, err
}

// readable lists the models that may be touched.
func (p *project) readable() []*plan.Model {
	return slices.DeleteFunc(slices.Clone(p.known.Models), func(m *plan.Model) bool { return m.Broken() || p.known.Excluded(m) })
}
