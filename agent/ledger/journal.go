package ledger

import (
	"database/sql"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
)

// Entry is a write in the journal, or the end of a job.
type Entry struct {
	ID       int64
	At       time.Time
	Patience time.Duration // how long after At the write may still take effect unseen
	Action   plan.Action
	State    summary.State
	Note     string
}

// Intend records a write before it is sent, with the changes that must not outlive it. It sets e.ID.
func (k Book) Intend(e *Entry, changes ...Change) error {
	return k.transact(func(b *batch) {
		e.ID = appendEntry(b, k.project, *e)
		b.exec("INSERT INTO pending VALUES (?)", e.ID)
		k.apply(b, changes)
	})
}

// Conclude records how an intended write turned out.
func Conclude(e Entry) Change {
	return func(b *batch, _ string) {
		b.exec("INSERT INTO outcomes VALUES (?, ?, ?, ?, ?, ?)", e.ID, string(e.State), e.Note, e.Action.Model.ID, e.Action.Model.Name, e.Action.Job)
		b.exec("DELETE FROM pending WHERE entry = ?", e.ID)
	}
}

// Note records something that has already happened.
func Note(e Entry) Change {
	return func(b *batch, project string) {
		e.ID = appendEntry(b, project, e)
		Conclude(e)(b, project)
	}
}

func appendEntry(b *batch, project string, e Entry) int64 {
	return b.exec("INSERT INTO journal VALUES (NULL, ?, ?, ?, ?, ?)", project, millis(e.At), e.Patience.Milliseconds(), string(e.Action.Kind), b.json(e.Action))
}

// Pending returns the writes whose outcome is unknown, oldest first.
func (k Book) Pending() ([]Entry, error) {
	return collect(k.Ledger, func(rows *sql.Rows) (e Entry, err error) {
		e.State = summary.Pending
		err = rows.Scan(&e.ID, asTime(&e.At), asDuration(&e.Patience), asJSON(&e.Action))
		return e, err
	}, "SELECT id, at, patience, action FROM pending CROSS JOIN journal ON id = entry WHERE project = ? ORDER BY id", k.project)
}

// Journal returns a model's latest entries with an outcome, newest first.
func (k Book) Journal(modelID string, limit int) ([]Entry, error) {
	return collect(k.Ledger, scanEntry, selectEntries+"outcomes CROSS JOIN journal ON id = entry WHERE project = ? AND model_id = ? ORDER BY entry DESC LIMIT ?",
		k.project, modelID, limit)
}

const selectEntries = "SELECT id, at, patience, action, state, note, model_id, model, job FROM "

func scanEntry(rows *sql.Rows) (e Entry, err error) {
	err = rows.Scan(&e.ID, asTime(&e.At), asDuration(&e.Patience), asJSON(&e.Action), (*string)(&e.State), &e.Note,
		&e.Action.Model.ID, &e.Action.Model.Name, &e.Action.Job)
	return e, err
}
