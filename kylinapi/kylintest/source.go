package kylintest

import (
	"cmp"
	"slices"
	"sort"
	"strings"
	"time"
)

// Storage is how a source table is kept.
type Storage string

// The kinds of storage. A table with none has named files that Spark lists afresh for each query.
const (
	// Parquet keeps Spark's file listing until the catalog cache is cleared.
	Parquet Storage = "parquet"
	// Text is listed for each query, and reports no scanned bytes.
	Text Storage = "text"
	// View has no file names.
	View Storage = "view"
	// JDBC has none of Spark's functions, so it cannot be fingerprinted.
	JDBC Storage = "jdbc"
)

// Null stands for NULL, as the value of a partition and in [Answer.Rows].
const Null = "__HIVE_DEFAULT_PARTITION__"

// Partition is a partition of a source table, as it is now.
type Partition struct {
	// Value is empty for the one partition of an unpartitioned table.
	Value string
	Rows  int64
	Files []File
}

// File is a file of a partition.
type File struct {
	Name        string
	Rows, Bytes int64
}

// partition is one value of a table's partition column, with all that it ever held.
type partition struct {
	value   string
	id      uint64
	wall    int64 // the value as a time with no zone, in milliseconds
	odd     bool  // NULL or junk, which has no such time
	history []revision
}

// revision is a partition's data from one change to the next. It has none once it is dropped.
type revision struct {
	load int
	data *data
}

func (p *partition) at(load int) *data {
	for _, r := range slices.Backward(p.history) {
		if r.load <= load {
			return r.data
		}
	}
	return nil
}

func (p *partition) now() *data { return p.history[len(p.history)-1].data }

func (t *table) partitioned() bool { return t.calendar != nil }

// layOut gives a new table its first partitions. They share their data, so that decades of days cost little.
func (t *table) layOut() {
	if t.Partitions == (Range{}) && t.PartitionFormat == "" {
		if t.Key != "" {
			t.Storage = cmp.Or(t.Storage, Parquet)
		}
		t.odd = []*partition{{id: hash(0, t.Name), odd: true, history: []revision{{0, t.firstData(t.Rows)}}}}
		return
	}
	if !t.declares(t.PartitionColumn) {
		refuse("KE-010007003", "Table %q needs its PartitionColumn among its Columns.", t.Name)
	}
	t.Storage = cmp.Or(t.Storage, Parquet)
	t.PartitionFormat = cmp.Or(t.PartitionFormat, defaultFormat(t.column(t.PartitionColumn)))
	t.calendar = calendarOf(t.PartitionFormat)
	var starts []time.Time
	for d := t.calendar.floor(wallOf(t.Partitions.From)); d.Before(wallOf(t.Partitions.To)); d = t.calendar.next(d) {
		starts = append(starts, d)
	}
	t.partitionRows = max(t.Rows/int64(max(len(starts), 1)), 1)
	t.setRows(t.partitionRows * int64(len(starts)))
	history, block := []revision{{0, t.firstData(t.partitionRows)}}, make([]partition, len(starts))
	t.dated = make([]*partition, len(starts))
	for i, start := range starts {
		value := start.Format(t.calendar.layout)
		block[i] = partition{value: value, id: hash(0, value), wall: start.UnixMilli(), history: history}
		t.dated[i] = &block[i]
	}
}

func (t *table) setRows(rows int64) { t.Rows, t.Bytes = rows, int64(float64(rows)*t.rowBytes) }

func (t *table) partitions() []*partition { return slices.Concat(t.dated, t.odd) }

func (t *table) firstDated(wall int64) int {
	return sort.Search(len(t.dated), func(i int) bool { return t.dated[i].wall >= wall })
}

// partition finds a partition by its value, and makes room for one that has never held data.
func (t *table) partition(value string) *partition {
	if !t.partitioned() {
		if value != "" {
			refuse("KE-010007003", "Table %q has no partitions.", t.Name)
		}
		return t.odd[0]
	}
	added := &partition{value: value, id: hash(0, value), history: []revision{{}}}
	start, ok := t.calendar.parse(value)
	if !ok {
		if known := find(t.odd, func(p *partition) bool { return p.value == value }); known != nil {
			return known
		}
		added.odd, t.odd = true, append(t.odd, added)
		return added
	}
	added.wall = start.UnixMilli()
	i := t.firstDated(added.wall)
	if i == len(t.dated) || t.dated[i].wall != added.wall {
		t.dated = slices.Insert(t.dated, i, added)
	}
	return t.dated[i]
}

// PartitionOf is the value of the table's partition that holds a day, by the date that the day has in its own zone.
func (p *Project) PartitionOf(table string, day time.Time) string {
	defer p.kylin.enter().Unlock()
	if t := p.table(table); t.partitioned() {
		return wallOf(day).Format(t.calendar.layout)
	}
	return ""
}

// Partitions lists a table's partitions by date, and then those with NULL or junk.
func (p *Project) Partitions(table string) []Partition {
	defer p.kylin.enter().Unlock()
	t := p.table(table)
	return collect(keep(t.partitions(), func(part *partition) bool { return part.now() != nil }), func(part *partition) Partition {
		return Partition{part.value, part.now().rows, collect(part.now().files, func(f file) File {
			return File{strings.ToLower(t.shortName()) + "/" + part.value + "/part-" + idOf(f.name), f.rows, f.bytes}
		})}
	})
}
