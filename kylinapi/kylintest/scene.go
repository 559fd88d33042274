package kylintest

import (
	"cmp"
	"maps"
	"strings"
	"time"
)

// ModelSpec describes a model that exists already. It is online and built, unless it says otherwise.
type ModelSpec struct {
	// Owner defaults to ADMIN.
	Name, Owner string
	// Fact is DATABASE.TABLE. Columns are named TABLE.COLUMN, or ALIAS.COLUMN for a join with an alias.
	Fact  string
	Joins []Join
	// Dimensions and Measures, such as "SUM(ORDERS.AMOUNT)", are added to those that the indexes use.
	Dimensions, Measures []string
	// Filter is a data filter: the model holds only some of the source's rows.
	Filter  string
	Indexes []IndexSpec
	// BaseIndexes adds the base aggregate and base table index, built.
	BaseIndexes bool
	// A model with a PartitionColumn has the given Segments. Any other has one full-load segment.
	PartitionColumn string
	Segments        []Range
	// PartitionFormat defaults to that of the fact table.
	PartitionFormat string
	// Loaded is when its data was read, by default now. The data is the source's present version.
	Loaded          time.Time
	Offline, Broken bool
	// Overrides are the model's settings. Without kylin.snapshot.manual-management-enabled=true,
	// a built model has left snapshots of its joined tables.
	Overrides map[string]string
}

// Join joins a table to the fact table, or to a table joined earlier.
type Join struct {
	// Table is DATABASE.TABLE, and Alias defaults to its last part.
	Table, Alias string
	Left         bool
	// ForeignKey and PrimaryKey are ALIAS.COLUMN, the second on this table.
	ForeignKey, PrimaryKey []string
}

// Range is the half-open range of a segment.
type Range struct{ From, To time.Time }

func (r Range) span() span { return span{r.From.UnixMilli(), r.To.UnixMilli()} }

// IndexSpec describes an index: by a query that it is to answer, or by its content.
type IndexSpec struct {
	SQL string
	// Dimensions are in stored order. An aggregate index always has COUNT(*) besides its Measures.
	Dimensions, Measures, ShardBy []string
	// Detail makes it a table index.
	Detail bool
	Origin Origin
	// Unbuilt leaves it out of every segment, and MissingFrom out of those at the given positions.
	Unbuilt     bool
	MissingFrom []int
	// Usage is its hits so far, all on the day that it was Defined (by default, when its model was loaded).
	Usage   int64
	Defined time.Time
	// Bytes is its size in each segment, by default estimated from cardinalities.
	Bytes int64
}

// AddModel sets up a model, and returns the ids of spec.Indexes.
func (p *Project) AddModel(spec ModelSpec) []int64 {
	defer p.kylin.enter().Unlock()
	m := p.newModel(spec.Name, cmp.Or(spec.Owner, "ADMIN"), p.table(spec.Fact))
	loaded := p.kylin.readingAt(p.kylin.orNow(spec.Loaded))
	m.created, m.modified, m.online, m.broken = loaded.at, loaded.at, !spec.Offline, spec.Broken
	m.filter, m.partitionColumn = spec.Filter, strings.ToUpper(spec.PartitionColumn)
	m.partitionFormat = cmp.Or(spec.PartitionFormat, m.fact.PartitionFormat, isoDay)
	maps.Copy(m.overrides, spec.Overrides)
	for _, j := range spec.Joins {
		t := p.table(j.Table)
		m.link(edge{table: t, alias: strings.ToUpper(cmp.Or(j.Alias, t.shortName())), left: j.Left, foreign: upper(j.ForeignKey), primary: upper(j.PrimaryKey)})
	}
	m.nameColumns()
	m.admit(m.layoutOf(IndexSpec{Dimensions: spec.Dimensions, Measures: spec.Measures}))
	spans := []span{allTime}
	if m.partitionColumn != "" {
		spans = collect(spec.Segments, Range.span)
		m.dimensionID(m.partitionColumn)
	}
	for _, each := range spans {
		s := m.addSegment(each)
		s.ready, s.created, s.flat = true, loaded.at, loaded
	}
	ids := collect(spec.Indexes, m.install)
	if spec.BaseIndexes {
		m.install(IndexSpec{Origin: Base})
		m.install(IndexSpec{Origin: Base, Detail: true})
	}
	m.save(m.owner)
	for _, s := range m.segments {
		if len(s.data) > 0 {
			m.snapshotLookups(loaded)
		}
	}
	return ids
}

// AddIndex sets up one more index, built at once from the data that the model holds, and returns its id.
// One whose Origin is Base needs no content.
func (p *Project) AddIndex(model string, spec IndexSpec) int64 {
	defer p.kylin.enter().Unlock()
	return p.model(model).install(spec)
}

func (m *model) install(spec IndexSpec) int64 {
	var c content
	if spec.Origin == Base {
		c = m.baseContent(spec.Detail)
	} else {
		c = m.admit(m.layoutOf(spec))
	}
	ix, _ := m.define(c, spec.Origin)
	ix.origin, ix.bytes, ix.modified = spec.Origin, cmp.Or(spec.Bytes, ix.bytes), cmp.Or(spec.Defined, m.created)
	ix.countHits(ix.modified, spec.Usage)
	m.usage += spec.Usage
	if spec.Origin == AggregateGroup {
		m.rule.groups = append(m.rule.groups, aggregateGroup{
			Includes: c.dimensions(), Measures: c.measures(), SelectRule: selectRule{Mandatory: c.dimensions()}, IndexRange: "BATCH",
		})
	}
	for i, s := range m.readySegments() {
		if !spec.Unbuilt && !containsAll(spec.MissingFrom, []int{i}) {
			s.flat.at = cmp.Or(s.flat.at, s.created)
			s.data[ix], s.lastBuilt = s.flat, later(s.lastBuilt, s.flat.at)
			m.noteRead(s, s.flat)
		}
	}
	return ix.id
}

func (m *model) layoutOf(spec IndexSpec) layout {
	if spec.SQL == "" {
		return layout{upper(spec.Dimensions), collect(upper(spec.Measures), parseMeasure), upper(spec.ShardBy), spec.Detail}
	}
	st := m.project.read(spec.SQL)
	n := find(st.needs, m.serves)
	if n == nil {
		refuse("KE-010000003", "Model %q can't answer %q. %s", m.name, spec.SQL, st.err)
	}
	return m.translate(n)
}

// parseMeasure reads FUNCTION(ALIAS.COLUMN), COUNT(DISTINCT ALIAS.COLUMN) or COUNT(*).
func parseMeasure(text string) measure {
	function, column, _ := strings.Cut(strings.TrimSuffix(text, ")"), "(")
	if column == "*" || column == "1" {
		return countAll
	}
	if column, distinct := strings.CutPrefix(column, "DISTINCT "); distinct {
		return measure{function: "COUNT_DISTINCT", column: column}
	}
	return measure{function: function, column: column}
}

func upper(names []string) []string { return collect(names, strings.ToUpper) }
