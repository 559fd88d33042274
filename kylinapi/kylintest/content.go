package kylintest

import (
	"maps"
	"math"
	"slices"
)

// data is what a partition holds at one time. It has no rows, only what tells one set of rows from another.
// It never changes once a revision holds it.
type data struct {
	rows    int64
	repeats int64 // the rows among those that repeat key 1
	files   []file
	seed    uint64           // stands for every column of every row
	edits   []edit           // changes that leave some rows or columns alone
	highest map[string]int64 // by column, for the key and the foreign keys
}

type file struct {
	name        uint64
	rows, bytes int64
}

// edit is a change to some columns (all, if none), in the row with a key (all, if 0).
type edit struct {
	key     int64
	columns []string
	salt    uint64
}

const anyKey = math.MaxInt64

func (t *table) firstData(rows int64) *data {
	d := &data{rows: rows, files: []file{t.newFile(rows)}, seed: hash(0, t.Name), highest: map[string]int64{}}
	if t.Key != "" {
		d.highest[t.Key] = rows
	}
	t.refer(d)
	return d
}

// refer lets new rows use every key that the tables they refer to have now.
func (t *table) refer(d *data) {
	for _, c := range t.Columns {
		if c.References != "" {
			other := t.project.table(c.References)
			d.highest[c.Name] = max(d.highest[c.Name], other.highest(other.Key, math.MaxInt))
		}
	}
}

func (t *table) newFile(rows int64) file {
	t.files++
	return file{t.files, rows, int64(float64(rows) * t.rowBytes)}
}

func (d *data) clone() *data {
	if d == nil {
		return &data{highest: map[string]int64{}}
	}
	return &data{d.rows, d.repeats, slices.Clone(d.files), d.seed, slices.Clone(d.edits), maps.Clone(d.highest)}
}

func (d *data) empty() bool { return d == nil || d.rows == 0 }

// highestIn is a column's MAX. One that is no key has the values from 1 to its cardinality.
func (t *table) highestIn(d *data, column string) int64 {
	if d.empty() {
		return 0
	}
	if n, ok := d.highest[column]; ok {
		return n
	}
	return t.column(column).Cardinality
}

func (t *table) highest(column string, load int) (n int64) {
	for _, p := range t.partitions() {
		n = max(n, t.highestIn(p.at(load), column))
	}
	return n
}

// rowsUpTo counts the rows whose key is at most upTo.
func (t *table) rowsUpTo(d *data, upTo int64) int64 {
	switch {
	case d == nil:
		return 0
	case t.Key == "":
		return d.rows
	}
	return max(min(d.rows-d.repeats, upTo), 0) + d.repeats
}

// content is the same for two sets of data exactly if these columns are, in the rows whose key is at most upTo.
// It is 0 for no rows.
func (t *table) content(d *data, columns []string, upTo int64) uint64 {
	rows := t.rowsUpTo(d, upTo)
	if rows == 0 {
		return 0
	}
	sum := d.seed + uint64(rows)
	for _, e := range d.edits {
		if e.key <= upTo && (e.columns == nil || slices.ContainsFunc(e.columns, func(c string) bool { return slices.Contains(columns, c) })) {
			sum += e.salt
		}
	}
	return sum
}

// wholeContent is the content of all partitions together.
func (t *table) wholeContent(load int, columns []string, upTo int64) (sum uint64) {
	for _, p := range t.partitions() {
		sum += p.own(t.content(p.at(load), columns, upTo))
	}
	return sum
}

// own tells a partition's content from that of another with the same data.
func (p *partition) own(content uint64) uint64 {
	if content == 0 {
		return 0
	}
	return mix(p.id + content)
}
