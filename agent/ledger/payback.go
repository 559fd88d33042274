package ledger

import (
	"database/sql"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
)

// AddPayback adds to what a model gave or cost.
func AddPayback(modelID string, at time.Time, p workload.Payback) Change {
	return func(b *batch, project string) {
		b.exec("INSERT INTO payback VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", project, modelID, millis(at),
			p.Hits, p.Saved.Milliseconds(), p.OtherHits, p.Reads, p.RefreshTime.Milliseconds(), p.BuildTime.Milliseconds())
	}
}

// ExpirePayback forgets what models gave and cost before a time.
func ExpirePayback(before time.Time) Change {
	return func(b *batch, project string) {
		b.exec("DELETE FROM payback WHERE project = ? AND at < ?", project, millis(before))
	}
}

// Worth returns each model's payback since a time, by id.
func (p Project) Worth(since time.Time) (map[string]state.Worth, error) {
	worth := map[string]state.Worth{}
	return worth, p.each(func(rows *sql.Rows) error {
		var id string
		var w state.Worth
		err := rows.Scan(&id, &w.Hits, asDuration(&w.Saved), &w.OtherHits, &w.Reads, asDuration(&w.RefreshTime), asDuration(&w.BuildTime), asDuration(&w.Before))
		worth[id] = w
		return err
	}, `SELECT model_id, sum(hits), sum(saved), sum(other_hits), sum(reads), sum(refresh_time), sum(build_time), ifnull(max(mean), 0)
		FROM payback LEFT JOIN (
			SELECT model_id, sum(time) / sum(runs) AS mean FROM shapes WHERE project = ?1 AND model_id <> '' AND runs GROUP BY 1
		) USING (model_id) WHERE project = ?1 AND at > ?2 GROUP BY 1`, p.name, millis(since))
}
