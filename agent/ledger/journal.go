package ledger

import (
	"database/sql"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
)

// Entry is a write in the journal, or the end of a job.
type Entry struct {
	ID       int64
	At       time.Time
	Patience time.Duration // how long after At the write may still take effect unseen
	Action   state.Action
	Outcome  state.Outcome
	Note     string
}

// Intend records a write before it is sent, with the changes that must not outlive it. It sets e.ID.
func (p Project) Intend(e *Entry, changes ...Change) error {
	return p.transact(func(b *batch) {
		e.ID = appendEntry(b, p.name, *e)
		b.exec("INSERT INTO pending VALUES (?)", e.ID)
		p.apply(b, changes)
	})
}

// Conclude records how an intended write turned out.
func Conclude(e Entry) Change {
	return func(b *batch, _ string) {
		b.exec("INSERT INTO outcomes VALUES (?, ?, ?, ?, ?, ?)", e.ID, string(e.Outcome), e.Note, e.Action.Model.ID, e.Action.Model.Name, e.Action.Job)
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
func (p Project) Pending() ([]Entry, error) {
	return collect(p.Ledger, func(rows *sql.Rows) (e Entry, err error) {
		e.Outcome = state.Pending
		err = rows.Scan(&e.ID, asTime(&e.At), asDuration(&e.Patience), asJSON(&e.Action))
		return e, err
	}, "SELECT id, at, patience, action FROM pending CROSS JOIN journal ON id = entry WHERE project = ? ORDER BY id", p.name)
}

// Journal returns a model's latest entries with an outcome, newest first.
func (p Project) Journal(modelID string, limit int) ([]Entry, error) {
	return collect(p.Ledger, scanEntry, selectEntries+"outcomes CROSS JOIN journal ON id = entry WHERE project = ? AND model_id = ? ORDER BY entry DESC LIMIT ?",
		p.name, modelID, limit)
}

const selectEntries = "SELECT id, at, patience, action, state, note, model_id, model, job FROM "

func scanEntry(rows *sql.Rows) (e Entry, err error) {
	err = rows.Scan(&e.ID, asTime(&e.At), asDuration(&e.Patience), asJSON(&e.Action), (*string)(&e.Outcome), &e.Note,
		&e.Action.Model.ID, &e.Action.Model.Name, &e.Action.Job)
	return e, err
}
