package kylintest

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"
)

// Model is a model as it really is.
type Model struct {
	ID, Name, Owner, Fact   string
	Joins                   []Join
	Filter, PartitionColumn string
	// Status is ONLINE, WARNING, OFFLINE or BROKEN. The model is Online, and answers, in the first two.
	Status               string
	Online               bool
	Dimensions, Measures []string
	Overrides            map[string]string
	Indexes              []Index
	Segments             []Segment
	// Pending is the number of recommendations that await approval.
	Pending int
}

// Index is an index as it really is.
type Index struct {
	ID     int64
	Origin Origin
	Detail bool
	// Measures are named as in REST, such as COUNT_ALL or SUM_ORDERS_AMOUNT.
	Dimensions, Measures, ShardBy []string
	// Status is NO_BUILD, BUILDING, ONLINE or LOCKED.
	Status string
	// BuiltIn lists the ids of the segments that hold it.
	BuiltIn      []string
	Usage, Bytes int64
}

// Segment is a segment as it really is.
type Segment struct {
	ID string
	// Range is zero for a full load.
	Range
	// Status is NEW, READY or WARNING.
	Status  string
	Created time.Time
	// ReadAt is when its oldest data was read from the source, and zero while it is empty.
	ReadAt time.Time
	// Indexes counts those that it holds, and SourceRows the rows of its last read.
	Indexes    int
	SourceRows int64
}

// Snapshot is a frozen copy of a lookup table.
type Snapshot struct {
	// Model is the one whose build made it.
	Table, Model string
	ReadAt       time.Time
}

// ChangeKind says what happened to a model.
type ChangeKind string

// The kinds of change.
const (
	ModelCreated    ChangeKind = "model created"
	ModelDeleted    ChangeKind = "model deleted"
	ModelBackedUp   ChangeKind = "model backed up"
	ModelConfigured ChangeKind = "model configured"
	SwitchedOnline  ChangeKind = "switched online"
	SwitchedOffline ChangeKind = "switched offline"
	IndexAdded      ChangeKind = "index added"
	IndexDropped    ChangeKind = "index dropped"

	ModelPartitioned      ChangeKind = "model partitioned"
	SegmentDeleted        ChangeKind = "segment deleted"
	SegmentIndexesDeleted ChangeKind = "segment's indexes deleted"
)

// Change is something that was done to a model.
type Change struct {
	At   time.Time
	Kind ChangeKind
	// By is the user, or empty for Kylin itself. JobID is the job that switched a model online.
	By, JobID             string
	Model, ModelID, Owner string
	// Index is the added or dropped index as it then was. Covered says whether another one,
	// neither locked nor dropped with it, could answer its queries in all its segments.
	Index   Index
	Covered bool
	// Segment is the one that was deleted, or that lost indexes.
	Segment Segment
}

func (m *model) note(c Change) {
	c.At, c.Model, c.ModelID, c.Owner = m.project.kylin.orNow(c.At), m.name, m.id, m.owner
	m.project.changes = append(m.project.changes, c)
}

// Changes lists what has been done to models, oldest first. The indexes that set the scene are left out,
// and so are the first indexes of a model made from SQL.
func (p *Project) Changes() []Change {
	defer p.kylin.enter().Unlock()
	return slices.Clone(p.changes)
}

// Dropped lists the changes that dropped an index.
func (p *Project) Dropped() []Change {
	return keep(p.Changes(), func(c Change) bool { return c.Kind == IndexDropped })
}

// Models lists the models, oldest first.
func (p *Project) Models() []Model {
	defer p.kylin.enter().Unlock()
	return collect(p.models, (*model).public)
}

// Model finds a model by name.
func (p *Project) Model(name string) (Model, bool) {
	defer p.kylin.enter().Unlock()
	if m := p.modelNamed(name); m != nil {
		return m.public(), true
	}
	return Model{}, false
}

// Jobs lists every job ever submitted, oldest first.
func (p *Project) Jobs() []Job {
	defer p.kylin.enter().Unlock()
	return collect(p.jobs, func(j *job) Job {
		public := j.Job
		public.Worked += j.running(p.kylin.now)
		return public
	})
}

// Snapshots lists the lookup snapshots by table.
func (p *Project) Snapshots() []Snapshot {
	defer p.kylin.enter().Unlock()
	return collect(keep(p.sortedTables(), func(t *table) bool { return t.snapshot != nil }), func(t *table) Snapshot {
		return Snapshot{t.Name, t.snapshotBy, t.snapshot.at}
	})
}

func (p *Project) sortedTables() []*table {
	return slices.SortedFunc(maps.Values(p.tables), func(a, b *table) int { return strings.Compare(a.Name, b.Name) })
}

func (m *model) public() Model {
	return Model{
		ID: m.id, Name: m.name, Owner: m.owner, Fact: m.fact.Name, Filter: m.filter, PartitionColumn: m.partitionColumn,
		Joins: collect(m.edges, func(e edge) Join {
			return Join{e.table.Name, e.alias, e.left, slices.Clone(e.foreign), slices.Clone(e.primary)}
		}),
		Status: m.status(), Online: m.serving(), Overrides: maps.Clone(m.overrides), Pending: len(m.pending),
		Dimensions: collect(m.dimensionIDs(), m.label), Measures: collect(m.measures, measure.name),
		Indexes: collect(m.indexes, m.publicIndex), Segments: collect(m.segments, (*segment).public),
	}
}

func (m *model) publicIndex(ix *index) Index {
	return Index{
		ID: ix.id, Origin: ix.origin, Detail: ix.detail, Status: m.indexStatus(ix, m.segments),
		Dimensions: collect(ix.dimensions(), m.label), Measures: collect(ix.measures(), m.label), ShardBy: collect(ix.shardBy, m.label),
		BuiltIn: collect(m.holders(ix), func(s *segment) string { return s.id }), Usage: ix.usage, Bytes: ix.size(m.segments),
	}
}

func (s *segment) bounds() Range {
	if s.span == allTime {
		return Range{}
	}
	return Range{time.UnixMilli(s.from).UTC(), time.UnixMilli(s.to).UTC()}
}

func (s *segment) public() Segment {
	public := Segment{ID: s.id, Range: s.bounds(), Status: s.status(), Created: s.created, Indexes: len(s.data), SourceRows: s.sourceRows}
	for _, read := range s.data {
		if !read.at.After(cmp.Or(public.ReadAt, read.at)) {
			public.ReadAt = read.at
		}
	}
	return public
}
