package ledger

import (
	"database/sql"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
)

// Days returns the figures of each day that had a pushdown or a hit, from a date on.
func (p Project) Days(from workload.Date) (map[workload.Date]workload.Day, error) {
	days := map[workload.Date]workload.Day{}
	return days, p.each(func(rows *sql.Rows) error {
		var date workload.Date
		var d workload.Day
		err := rows.Scan((*int)(&date), &d.Pushdowns, asDuration(&d.PushdownTime), &d.Hits, asDuration(&d.Saved))
		days[date] = d
		return err
	}, "SELECT day, pushdowns, pushdown_time, hits, saved FROM days WHERE project = ? AND day >= ?", p.name, int(from))
}

// Costliest returns the shapes with the most pushdown time, the costliest first.
func (p Project) Costliest(limit int) ([]workload.Shape, error) {
	return collect(p.Ledger, scanShape, selectShapes+"ORDER BY time DESC LIMIT ?", p.name, limit)
}

// Decisions returns the verdicts that a shape had before its present one, newest first. They name no model id or index.
func (p Project) Decisions(id sqlshape.ID, limit int) ([]workload.Verdict, error) {
	return collect(p.Ledger, func(rows *sql.Rows) (v workload.Verdict, err error) {
		err = rows.Scan(asTime(&v.Decided), (*string)(&v.Reason), &v.Detail, &v.Model)
		return v, err
	}, "SELECT at, reason, detail, model FROM decisions WHERE project = ? AND shape = ? ORDER BY rowid DESC LIMIT ?", p.name, int64(id), limit)
}

// Activity counts like entries of the journal in a quarter of an hour, which lies within one day in every time zone.
type Activity struct {
	At      time.Time
	Kind    state.Kind
	Outcome state.Outcome
	Entries int
}

// isRoutine is a condition on the journal. It takes the reasons as a JSON array in ?4.
const isRoutine = "action ->> 'reason' IN (SELECT value FROM json_each(?4))"

func routineReasons() string { return new(batch).json(reason.Routine()) }

// Activity sums up the journal since a time. It leaves out the models that went offline only for their refresh.
func (p Project) Activity(since time.Time) ([]Activity, error) {
	return collect(p.Ledger, func(rows *sql.Rows) (a Activity, err error) {
		err = rows.Scan(asTime(&a.At), (*string)(&a.Kind), (*string)(&a.Outcome), &a.Entries)
		return a, err
	}, `SELECT at - at % ?3, kind, state, count(*) FROM journal CROSS JOIN outcomes ON entry = id
		WHERE project = ?1 AND at >= ?2 AND NOT (kind = 'take_offline' AND state = 'done' AND ifnull(`+isRoutine+`, 0))
		GROUP BY 1, 2, 3`, p.name, millis(since), (15 * time.Minute).Milliseconds(), routineReasons())
}

// JournalLength counts the journal's entries.
func (p Project) JournalLength() (entries int, err error) {
	err = p.db.QueryRow("SELECT count(*) FROM journal WHERE project = ?", p.name).Scan(&entries)
	return entries, p.explain(err)
}

// Notable returns the latest entries, newest first, without the daily routine that would bury the rest. Of the
// refreshes and other upkeep that went well, it has only what ended since a time.
func (p Project) Notable(routineSince time.Time, limit int) ([]Entry, error) {
	return collect(p.Ledger, scanEntry, selectEntries+`journal CROSS JOIN outcomes ON entry = id
		WHERE project = ?1 AND CASE WHEN state NOT IN ('done', 'finished') THEN 1
			WHEN kind IN ('refresh', 'merge') THEN state = 'finished' AND at >= ?2
			ELSE at >= ?2 OR NOT ifnull(`+isRoutine+`, 0) END
		ORDER BY at DESC, id DESC LIMIT ?3`, p.name, millis(routineSince), limit, routineReasons())
}
