package kylintest

import (
	"cmp"
	"slices"
	"sort"
	"strings"
	"time"
)

// Table is a source table that has been loaded into a project.
type Table struct {
	// Name is DATABASE.TABLE.
	Name string
	// Columns may be empty: the table then has whatever column is asked for.
	Columns []Column
	// Rows defaults to a million, and Bytes to 100 a row.
	Rows, Bytes     int64
	PartitionColumn string
	// RepeatedKeys says that a join to this table matches several rows.
	RepeatedKeys bool
	// Sampled says that Kylin has statistics for the table.
	Sampled bool
	// Storage defaults to Parquet for a table with Partitions, a PartitionFormat or a Key.
	Storage Storage
	// Partitions are the days or months that have rows at first, by their dates in their own zone. They share Rows evenly.
	// With neither these nor a PartitionFormat, the table is in one piece, and its PartitionColumn is NULL.
	Partitions Range
	// PartitionFormat is yyyy-MM-dd, yyyyMMdd, yyyy/MM/dd, yyyy-MM or yyyyMM.
	// It defaults to the first, or to the second for an integer column.
	PartitionFormat string
	// SubPartitionColumn, such as the hour, divides each partition. Each file then stands for one of its values.
	SubPartitionColumn string
	// Key is an integer column of an unpartitioned table that numbers its rows from 1.
	Key string
}

// Column is a column of a table.
type Column struct {
	Name string
	// Type defaults to varchar(4096).
	Type string
	// Cardinality is the number of distinct values, by default 100.
	Cardinality int64
	// DeterminedBy names a column of the table beside which this one adds no groups, as a city determines its country.
	DeterminedBy string
	// References names a table, added earlier, whose Key this column holds. New rows use its highest key of that moment.
	// Any other integer column has the values from 1 to its Cardinality.
	References string
}

const maxSampledRows = 20_000_000

type table struct {
	Table
	versions    []version
	sampledRows int64
	snapshot    *reading
	snapshotBy  string
	modified    time.Time

	project       *Project
	calendar      *calendar    // nil if it is not partitioned
	dated         []*partition // in order
	odd           []*partition // NULL and junk, or all of an unpartitioned table
	partitionRows int64
	rowBytes      float64
	files         uint64 // ever written
	listing       *listing
	dropped       bool
	lost          []string // columns that the source no longer has
}

// version is a table's data from one load to the next.
type version struct {
	load         int
	at           time.Time
	rows         int64
	repeatedKeys bool
}

// reading is a moment at which the source was read. Loads are numbered, because the clock may not move between them.
type reading struct {
	at   time.Time
	load int
	// joinedLag is by how many loads the joined tables were older, as their snapshots can be.
	joinedLag int
	// merged has the readings of a merged segment's parts. The fields above are then those of the oldest.
	merged *[]piece
}

func (k *Kylin) readingAt(t time.Time) reading { return reading{at: t, load: k.loads} }

// AddTable loads a table into the project.
func (p *Project) AddTable(t Table) {
	defer p.kylin.enter().Unlock()
	t.Name, t.PartitionColumn = strings.ToUpper(t.Name), strings.ToUpper(t.PartitionColumn)
	if !strings.Contains(t.Name, ".") || p.tables[t.Name] != nil {
		refuse("KE-010007003", "Table %q needs a name of its own, as DATABASE.TABLE.", t.Name)
	}
	t.Rows = cmp.Or(t.Rows, 1_000_000)
	t.Bytes = cmp.Or(t.Bytes, t.Rows*100)
	t.Columns = collect(t.Columns, Column.withDefaults)
	t.Key, t.SubPartitionColumn = strings.ToUpper(t.Key), strings.ToUpper(t.SubPartitionColumn)
	added := &table{Table: t, project: p, modified: p.kylin.now, rowBytes: float64(t.Bytes) / float64(t.Rows)}
	added.layOut()
	added.versions = []version{{0, p.kylin.now, added.Rows, t.RepeatedKeys}}
	if t.Sampled {
		added.sample(maxSampledRows)
	}
	p.tables[t.Name] = added
	clear(p.statements)
}

func (c Column) withDefaults() Column {
	return Column{strings.ToUpper(c.Name), cmp.Or(c.Type, "varchar(4096)"), cmp.Or(c.Cardinality, 100), strings.ToUpper(c.DeterminedBy), c.References}
}

// Load changes a table's data, so that what was built from it is stale. With no rows added it is an update in place.
// In a partitioned table it rewrites the newest partition.
func (p *Project) Load(table string, addedRows int64) {
	defer p.kylin.enter().Unlock()
	p.table(table).reload(addedRows)
}

// SetRepeatedKeys is a load that brings repeated keys into a table, or removes them.
func (p *Project) SetRepeatedKeys(table string, repeated bool) {
	defer p.kylin.enter().Unlock()
	t := p.table(table)
	t.RepeatedKeys = repeated
	t.reload(0)
}

// AppendRepeatedKeys adds a file that repeats a key to an unpartitioned table. Spark's old listing misses it.
func (p *Project) AppendRepeatedKeys(name string) {
	p.change(name, "", func(t *table, _ *partition, d *data) *data {
		t.RepeatedKeys = true
		d.rows, d.repeats, d.files = d.rows+1, d.repeats+1, append(d.files, t.newFile(1))
		return d
	})
}

// Table returns a table as it is now.
func (p *Project) Table(name string) Table {
	defer p.kylin.enter().Unlock()
	return p.table(name).public()
}

func (t *table) public() Table {
	public := t.Table
	public.Columns = slices.Clone(t.Columns)
	return public
}

func (k *Kylin) newVersion(t *table) {
	k.loads++
	t.versions = append(t.versions, version{k.loads, k.now, t.Rows, t.RepeatedKeys})
}

func (t *table) at(r reading) version {
	return t.versions[sort.Search(len(t.versions), func(i int) bool { return t.versions[i].load > r.load })-1]
}

func (t *table) changedSince(r reading) bool { return t.versions[len(t.versions)-1].load > r.load }

func (t *table) sample(rows int64) { t.Sampled, t.sampledRows = true, min(rows, t.Rows) }

func (p *Project) table(name string) *table {
	t := p.tables[strings.ToUpper(name)]
	if t == nil {
		refuse("KE-010007001", "Can't find table %q.", name)
	}
	return t
}

func (p *Project) resolveTable(path []string) *table {
	name := strings.Join(path, ".")
	if len(path) == 1 {
		name = p.settings.DefaultDatabase + "." + name
	}
	t := p.tables[name]
	if t == nil {
		rejectSQL("Object '%s' not found", strings.Join(path, "."))
	}
	return t
}

func (t *table) shortName() string { return columnOf(t.Name) }

func (t *table) declares(name string) bool {
	return slices.ContainsFunc(t.Columns, func(c Column) bool { return c.Name == name })
}

func (t *table) column(name string) Column {
	for _, c := range t.Columns {
		if c.Name == name {
			return c
		}
	}
	return Column{Name: name}.withDefaults()
}

// aliasOf and columnOf split ALIAS.COLUMN, or DATABASE.TABLE.
func aliasOf(column string) string {
	alias, _, _ := strings.Cut(column, ".")
	return alias
}

func columnOf(column string) string {
	_, name, _ := strings.Cut(column, ".")
	return name
}
