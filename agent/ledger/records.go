package ledger

import (
	"database/sql"
	"fmt"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
)

// Change is one change to a project's book. The changes that are passed to one call are made together, or not at all.
type Change func(b *batch, project string)

// Save makes the changes.
func (k Book) Save(changes ...Change) error {
	return k.transact(func(b *batch) { k.apply(b, changes) })
}

func (k Book) apply(b *batch, changes []Change) {
	for _, change := range changes {
		change(b, k.project)
	}
}

// Shelf holds a project's records of one type, by key.
type Shelf[T any] string

// The shelves. Their names, and the JSON of their records, are part of the ledger's format.
const (
	Models    Shelf[*plan.ModelRecord]    = "model"     // by id
	Jobs      Shelf[*plan.JobRecord]      = "job"       // by id
	Dropped   Shelf[plan.Definition]      = "dropped"   // by DroppedKey
	Findings  Shelf[plan.Finding]         = "finding"   // by SQL
	Live      Shelf[workload.Live]        = "live"      // by table
	Cursors   Shelf[workload.Cursor]      = "cursor"    // one, with an empty key
	Snapshots Shelf[map[string]time.Time] = "snapshots" // one, with an empty key
	Marks     Shelf[time.Time]            = "mark"      // by the names below
)

// Keys of [Marks].
const (
	UsageMoved   = "usage_moved"   // when a usage counter was last seen to have moved
	UsageSeen    = "usage_seen"    // when the counters were last read
	UsageCounted = "usage_counted" // Kylin is known to have been counting after this time
	Served       = "served"        // the schedule's ticks up to here have had their run; in the book with no name
)

// DroppedKey is the key of an index's saved definition.
func DroppedKey(modelID string, index int64) string { return fmt.Sprintf("%s:%d", modelID, index) }

// All returns the shelf's records.
func (s Shelf[T]) All(k Book) (map[string]T, error) {
	records := map[string]T{}
	return records, k.each(func(rows *sql.Rows) error {
		var key string
		var record T
		err := rows.Scan(&key, asJSON(&record))
		records[key] = record
		return err
	}, "SELECT key, doc FROM records WHERE project = ? AND kind = ?", k.project, string(s))
}

// Put stores a record, as it is when the change is made.
func (s Shelf[T]) Put(key string, record T) Change {
	return func(b *batch, project string) {
		b.exec("INSERT INTO records VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET doc = excluded.doc WHERE doc <> excluded.doc",
			project, string(s), key, b.json(record))
	}
}

// Remove deletes a record.
func (s Shelf[T]) Remove(key string) Change {
	return func(b *batch, project string) {
		b.exec("DELETE FROM records WHERE project = ? AND kind = ? AND key = ?", project, string(s), key)
	}
}

// Projects lists the projects that the ledger knows models of.
func (l *Ledger) Projects() ([]string, error) {
	return collect(l, scanOne[string], "SELECT DISTINCT project FROM records WHERE kind = ? ORDER BY 1", string(Models))
}
