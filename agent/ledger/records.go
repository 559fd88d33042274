package ledger

import (
	"database/sql"
	"fmt"
	"hash/maphash"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
)

// Change is one change to a project's part of the ledger. The changes that are passed to one call are made together, or not at all.
type Change func(b *batch, project string)

// Save makes the changes.
func (p Project) Save(changes ...Change) error {
	return p.transact(func(b *batch) { p.apply(b, changes) })
}

func (p Project) apply(b *batch, changes []Change) {
	for _, change := range changes {
		change(b, p.name)
	}
}

// Collection holds a project's records of one type, by key.
type Collection[T any] string

// The collections. Their names, and the JSON of their records, are part of the ledger's format.
const (
	Models    Collection[*state.ModelRecord]   = "model"     // by id
	Jobs      Collection[state.JobRecord]      = "job"       // by id
	Dropped   Collection[state.Definition]     = "dropped"   // by DroppedKey
	Results   Collection[state.ProbeResult]    = "finding"   // by SQL
	Sources   Collection[state.Source]         = "source"    // by table
	Versions  Collection[state.Version]        = "version"   // by model id and what was read
	Bans      Collection[[]state.Ban]          = "ban"       // by shape
	Vetoes    Collection[state.Veto]           = "veto"      // by model id or by signature
	Adoptions Collection[state.Adoption]       = "adoption"  // by model id
	JobCosts  Collection[[]state.JobCost]      = "job_costs" // one, with an empty key
	Clocks    Collection[state.Clock]          = "clock"     // one, with an empty key, under the project with no name
	Names     Collection[[]string]             = "names"     // one, with an empty key: those of the tables and their columns
	Spent     Collection[state.Spending]       = "spent"     // by what on
	Servers   Collection[state.Server]         = "server"    // one, with an empty key
	Cursors   Collection[workload.Cursor]      = "cursor"    // one, with an empty key
	Snapshots Collection[map[string]time.Time] = "snapshots" // one, with an empty key
	Times     Collection[time.Time]            = "mark"      // by name
)

// Served is the key in [Times], under the project with no name, of the time up to which the schedule's ticks have had their run.
const Served = "served"

// Advice holds the advice of the last run in which a job finished: one list, with an empty key.
// Its type belongs to those who show it.
func Advice[T any]() Collection[[]T] { return "advice" }

// DroppedKey is the key of an index's saved definition.
func DroppedKey(modelID string, index int64) string { return fmt.Sprintf("%s:%d", modelID, index) }

// All returns the collection's records.
func (c Collection[T]) All(p Project) (map[string]T, error) {
	records := map[string]T{}
	return records, p.each(func(rows *sql.Rows) error {
		var key string
		var record T
		var doc sql.RawBytes
		err := rows.Scan(&key, &doc)
		if err == nil {
			err = p.Memo.decode(key, doc, &record)
		}
		records[key] = record
		return err
	}, "SELECT key, doc FROM records WHERE project = ? AND kind = ?", p.name, string(c))
}

// Put stores a record, as it is when the change is made.
func (c Collection[T]) Put(key string, record T) Change {
	return func(b *batch, project string) {
		doc := b.json(record)
		b.memo.keep(key, maphash.String(memoSeed, doc), record)
		b.exec("INSERT INTO records VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET doc = excluded.doc WHERE doc <> excluded.doc",
			project, string(c), key, doc)
	}
}

// Remove deletes a record.
func (c Collection[T]) Remove(key string) Change {
	return func(b *batch, project string) {
		b.exec("DELETE FROM records WHERE project = ? AND kind = ? AND key = ?", project, string(c), key)
	}
}

// Projects lists the projects that the ledger knows models of.
func (l *Ledger) Projects() ([]string, error) {
	return collect(l, scanOne[string], "SELECT DISTINCT project FROM records WHERE kind = ? ORDER BY 1", string(Models))
}

// ID returns the random name that the ledger got when it was made.
func (l *Ledger) ID() (id string, err error) {
	err = l.db.QueryRow("SELECT id FROM installation").Scan(&id)
	return id, l.explain(err)
}
