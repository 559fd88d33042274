package ledger

import (
	"database/sql"

	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
)

// keptRuns is how many summaries are kept. What the runs did stays in the journal.
const keptRuns = 100

// BeginRun records that a run has started, and returns its number.
func (l *Ledger) BeginRun(run summary.Run) (id int64, err error) {
	err = l.transact(func(b *batch) {
		id = b.exec("INSERT INTO runs VALUES (NULL, ?, ?)", millis(run.Started), b.json(run))
		b.exec("DELETE FROM runs WHERE id <= ?", id-keptRuns)
	})
	return id, err
}

// EndRun records how a run ended.
func (l *Ledger) EndRun(id int64, run summary.Run) error {
	return l.transact(func(b *batch) { b.exec("UPDATE runs SET summary = ? WHERE id = ?", b.json(run), id) })
}

// Runs returns the latest runs, newest first. One with no end is under way, or was killed.
func (l *Ledger) Runs(limit int) ([]summary.Run, error) {
	return collect(l, func(rows *sql.Rows) (run summary.Run, err error) {
		err = rows.Scan(asJSON(&run))
		return run, err
	}, "SELECT summary FROM runs ORDER BY id DESC LIMIT ?", limit)
}
