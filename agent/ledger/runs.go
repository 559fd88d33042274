package ledger

import (
	"database/sql"
	"time"
)

// keptRuns is how many summaries are kept. What the runs did stays in the journal.
const keptRuns = 100

// BeginRun records that a run has started, and returns its number. Its summary is stored as JSON.
func (l *Ledger) BeginRun(started time.Time, summary any) (id int64, err error) {
	err = l.transact(func(b *batch) {
		id = b.exec("INSERT INTO runs VALUES (NULL, ?, ?)", millis(started), b.json(summary))
		b.exec("DELETE FROM runs WHERE id <= ?", id-keptRuns)
		b.exec("DELETE FROM records WHERE kind = ? AND doc ->> 'run' <= ?", string(changes), id-keptRuns)
	})
	return id, err
}

// EndRun records how a run ended.
func (l *Ledger) EndRun(id int64, summary any) error {
	return l.transact(func(b *batch) { b.exec("UPDATE runs SET summary = ? WHERE id = ?", b.json(summary), id) })
}

// Runs returns the latest runs, newest first. One with no end is under way, or was killed.
func Runs[Summary any](l *Ledger, limit int) ([]Summary, error) {
	return collect(l, func(rows *sql.Rows) (run Summary, err error) {
		err = rows.Scan(asJSON(&run))
		return run, err
	}, "SELECT summary FROM runs ORDER BY id DESC LIMIT ?", limit)
}
