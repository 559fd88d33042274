package kylintest

import (
	"cmp"
	"slices"
	"strings"
)

// Rewrite describes how a partition is written again. The zero value puts the same rows into a new file.
type Rewrite struct {
	// Columns get other values, and with AllColumns every column does.
	Columns    []string
	AllColumns bool
	// Key narrows that to one row of a table that has a Key.
	Key int64
	// AddedRows may be negative. In a table that has a Key, they come and go above the other keys.
	AddedRows int64
	// SameFiles keeps the files' names, sizes and row counts, so it cannot go with AddedRows.
	SameFiles bool
}

// change gives a partition new data, made from a copy of what it holds, as one load.
func (p *Project) change(name, value string, next func(*table, *partition, *data) *data) {
	defer p.kylin.enter().Unlock()
	t := p.table(name)
	part := t.partition(value)
	t.revise(part, next(t, part, part.now().clone()))
	p.kylin.newVersion(t)
}

// revise is a part of the load that newVersion ends.
func (t *table) revise(p *partition, d *data) {
	if added := t.rowsUpTo(d, anyKey) - t.rowsUpTo(p.now(), anyKey); added != 0 {
		t.setRows(t.Rows + added)
	}
	p.history = append(slices.Clip(p.history), revision{t.project.kylin.loads + 1, d})
}

func (t *table) salt() uint64 { return mix(uint64(t.project.kylin.loads) + 1) }

func (t *table) grow(d *data, rows int64) {
	d.rows = max(d.rows+rows, 0)
	if t.Key != "" {
		d.highest[t.Key] = d.rows - d.repeats
	} else {
		d.seed += t.salt()
	}
	t.refer(d)
}

// Append adds a file to a partition, which may be new. With 0 rows it holds as many as one of the first partitions.
// In this method and those like it, the partition is a value such as "2026-03-01", [Null] or junk, or "" for an
// unpartitioned table.
func (p *Project) Append(name, value string, rows int64) {
	p.change(name, value, func(t *table, _ *partition, d *data) *data {
		rows = cmp.Or(rows, t.partitionRows, 1)
		t.grow(d, rows)
		d.files = append(d.files, t.newFile(rows))
		return d
	})
}

// Rewrite replaces a partition's files.
func (p *Project) Rewrite(name, value string, r Rewrite) {
	p.change(name, value, func(t *table, part *partition, d *data) *data {
		if part.now() == nil || r.SameFiles && r.AddedRows != 0 || r.Key != 0 && t.Key == "" {
			refuse("KE-010007003", "Can't rewrite partition %q of %s with %+v.", value, t.Name, r)
		}
		switch {
		case len(r.Columns) > 0 && !r.AllColumns:
			d.edits = append(d.edits, edit{r.Key, upper(r.Columns), mix(t.salt())})
		case r.AllColumns || r.Key != 0:
			d.edits = append(d.edits, edit{r.Key, nil, mix(t.salt())})
		}
		if r.AddedRows != 0 {
			t.grow(d, r.AddedRows)
		}
		if !r.SameFiles {
			d.files = []file{t.newFile(d.rows)}
		}
		return d
	})
}

// Compact puts a partition's rows into one new file.
func (p *Project) Compact(table, value string) { p.Rewrite(table, value, Rewrite{}) }

// DropPartition removes a partition, or empties an unpartitioned table, as the first half of an overwrite does.
func (p *Project) DropPartition(name, value string) {
	p.change(name, value, func(*table, *partition, *data) *data { return nil })
}

// Restore brings back, in a new file, the rows that a partition held before its last change.
func (p *Project) Restore(name, value string) {
	p.change(name, value, func(t *table, part *partition, _ *data) *data {
		before := part.history[max(len(part.history)-2, 0)].data
		if before == nil {
			return nil
		}
		d := before.clone()
		d.files = []file{t.newFile(d.rows)}
		return d
	})
}

// reload changes all rows of an unpartitioned table, or of the newest partition.
func (t *table) reload(addedRows int64) {
	parts := t.odd
	if len(t.dated) > 0 {
		parts = t.dated
	}
	if len(parts) > 0 {
		part := parts[len(parts)-1]
		d := part.now().clone()
		t.grow(d, addedRows)
		d.seed, d.files = mix(d.seed+t.salt()), []file{t.newFile(d.rows)}
		t.revise(part, d)
	}
	t.project.kylin.newVersion(t)
}

// reviseAll is one load that changes every partition that exists.
func (t *table) reviseAll(next func(*data) *data) {
	for _, part := range t.partitions() {
		if part.now() != nil {
			t.revise(part, next(part.now().clone()))
		}
	}
	t.project.kylin.newVersion(t)
}

// DropTable drops a table in the source. Kylin still lists it, and its indexes answer, but whatever reads it fails.
func (p *Project) DropTable(name string) {
	defer p.kylin.enter().Unlock()
	t := p.table(name)
	t.dropped = true
	t.reviseAll(func(*data) *data { return nil })
}

// DropColumn drops a column in the source. Kylin still lists it, but whatever reads it fails.
func (p *Project) DropColumn(name, column string) {
	defer p.kylin.enter().Unlock()
	t := p.table(name)
	t.lost = append(t.lost, strings.ToUpper(column))
	t.changeColumn(strings.ToUpper(column))
}

// SetColumn adds a column, or gives one another type and so other values. Kylin's description follows at once.
// No file changes.
func (p *Project) SetColumn(name string, c Column) {
	defer p.kylin.enter().Unlock()
	t := p.table(name)
	c, t.Columns = c.withDefaults(), slices.Clone(t.Columns)
	if i := slices.IndexFunc(t.Columns, func(other Column) bool { return other.Name == c.Name }); i >= 0 {
		t.Columns[i] = c
	} else {
		t.Columns = append(t.Columns, c)
	}
	t.lost, t.modified = keep(t.lost, func(lost string) bool { return lost != c.Name }), p.kylin.now
	t.changeColumn(c.Name)
	clear(p.statements)
}

func (t *table) changeColumn(name string) {
	t.reviseAll(func(d *data) *data {
		d.edits = append(d.edits, edit{0, []string{name}, mix(t.salt())})
		return d
	})
}

// unreadable is Spark's complaint about reading these columns, if it has one.
func (t *table) unreadable(columns []string) string {
	if t.dropped {
		return "Table or view not found: " + t.Name
	}
	for _, lost := range t.lost {
		if slices.Contains(columns, lost) {
			return "Column '" + lost + "' does not exist in " + t.Name
		}
	}
	return ""
}
