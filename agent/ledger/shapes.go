package ledger

import (
	"database/sql"
	"maps"
	"slices"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
)

// MaxShapes is how many shapes a project keeps. Beyond it, the cheapest that never had an index are forgotten.
const MaxShapes = 100_000

const selectShapes = `SELECT id, runs, time, first, last, scanned_bytes, scanned_rows, hits, hit_time, last_hit, reason, detail,
	model_id, model, index_id, decided, submitted, verified, proven, unserved, sample,
	hit_sample, user, compared, compared_at, compare_note FROM shapes WHERE project = ? AND sample <> '' `

func asShapeID(id *sqlshape.ID) into[int64] {
	return func(n int64) error {
		*id = sqlshape.ID(n)
		return nil
	}
}

func scanShape(rows *sql.Rows) (s workload.Shape, err error) {
	err = rows.Scan(asShapeID(&s.ID), &s.Runs, asDuration(&s.Time), asTime(&s.First), asTime(&s.Last), &s.ScannedBytes, &s.ScannedRows,
		&s.Hits, asDuration(&s.HitTime), asTime(&s.LastHit), (*string)(&s.Reason), &s.Detail, &s.ModelID, &s.Model, &s.Index, asTime(&s.Decided),
		&s.Submitted, asTime(&s.Verified), &s.Proven, asDuration(&s.Unserved), &s.Sample,
		&s.HitSample, &s.User, &s.Comparison.Outcome, asTime(&s.Comparison.At), &s.Comparison.Note)
	return s, err
}

// EachShape visits the project's shapes, the costliest first. visit must not use the ledger.
func (p Project) EachShape(visit func(workload.Shape)) error {
	return p.eachShape("ORDER BY time DESC, id", visit)
}

// EachModelled is [Project.EachShape], in no order, for the few shapes that name a model or wait for one.
func (p Project) EachModelled(visit func(workload.Shape)) error {
	return p.eachShape("AND (model_id <> '' OR reason = 'building')", visit)
}

func (p Project) eachShape(which string, visit func(workload.Shape)) error {
	return p.each(func(rows *sql.Rows) error {
		s, err := scanShape(rows)
		if err == nil {
			visit(s)
		}
		return err
	}, selectShapes+which, p.name)
}

// Shape finds one shape, also by an id that it used to have.
func (p Project) Shape(id sqlshape.ID) (s workload.Shape, found bool, err error) {
	shapes, err := collect(p.Ledger, scanShape, selectShapes+"AND id IN (?2, (SELECT id FROM former_ids WHERE project = ?1 AND former = ?2)) ORDER BY id <> ?2", p.name, int64(id))
	if err != nil || len(shapes) == 0 {
		return s, false, err
	}
	return shapes[0], true, nil
}

// Before returns the mean pushdown duration of each shape that has been given a model, and those models' ids.
func (p Project) Before() (means map[sqlshape.ID]time.Duration, models map[string]bool, err error) {
	means, models = map[sqlshape.ID]time.Duration{}, map[string]bool{}
	return means, models, p.each(func(rows *sql.Rows) error {
		var s workload.Shape
		err := rows.Scan(asShapeID(&s.ID), &s.Runs, asDuration(&s.Time), &s.ModelID)
		means[s.ID], models[s.ModelID] = s.Before(), true
		return err
	}, "SELECT id, runs, time, model_id FROM shapes WHERE project = ? AND sample <> '' AND (proven OR reason IN (?, ?, ?))",
		p.name, string(reason.Building), string(reason.BuiltButNotHit), string(reason.PartlyBuilt))
}

// Absorb adds a harvest to the figures, and moves the cursor with it.
func Absorb(h workload.Harvest, run int64, now time.Time) Change {
	return func(b *batch, project string) {
		for _, former := range slices.Sorted(maps.Keys(h.Renamed)) {
			rename(b, project, former, h.Renamed[former])
		}
		// In order, so that the same history gives the same file, and reads in file order repeat.
		for _, id := range slices.Sorted(maps.Keys(h.Shapes)) {
			s := h.Shapes[id]
			b.exec(`INSERT INTO shapes (project, id, runs, time, unserved, first, last, scanned_bytes, scanned_rows, hits, hit_time, last_hit, run, sample, user)
				VALUES (?1, ?2, ?3, ?4, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, iif(?3, ?12, 0), ?13, ?14) ON CONFLICT DO UPDATE SET
				runs = runs + ?3, time = time + ?4, unserved = unserved + ?4, first = iif(first, first, ?5), last = max(last, ?6),
				scanned_rows = iif(?7 > scanned_bytes, ?8, scanned_rows), scanned_bytes = max(scanned_bytes, ?7),
				hits = hits + ?9, hit_time = hit_time + ?10, last_hit = max(last_hit, ?11),
				run = iif(?3, ?12, run), sample = iif(?3 OR sample = '', ?13, sample), user = iif(?3, ?14, user)`,
				project, int64(id), s.Runs, s.Time.Milliseconds(), millis(s.First), millis(s.Last), s.ScannedBytes, s.ScannedRows,
				s.Hits, s.HitTime.Milliseconds(), millis(s.LastHit), run, s.Sample, s.User)
			for _, name := range s.Users {
				b.exec("INSERT INTO users VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET last = max(last, ?4)",
					project, int64(id), name, millis(workload.Later(s.Last, s.LastHit)))
			}
		}
		NoteHits(h)(b, project)
		for date, d := range h.Days {
			b.exec(`INSERT INTO days VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO UPDATE SET
				pushdowns = pushdowns + ?3, pushdown_time = pushdown_time + ?4, hits = hits + ?5, saved = saved + ?6`,
				project, int(date), d.Pushdowns, d.PushdownTime.Milliseconds(), d.Hits, d.Saved.Milliseconds())
		}
		for id, payback := range h.Models {
			AddPayback(id, now, *payback)(b, project)
		}
		Cursors.Put("", h.Cursor)(b, project)
	}
}

// SetVerdict records a verdict. A shape that waits for a new index has its rows compared again.
func SetVerdict(id sqlshape.ID, v workload.Verdict, run int64) Change {
	return func(b *batch, project string) {
		b.exec(`UPDATE shapes SET reason = ?3, detail = ?4, model_id = ?5, model = ?6, index_id = ?7, decided = ?8, run = ?9,
			verified = iif(?10, ?8, verified), proven = proven OR ?10, unserved = iif(?10, 0, unserved),
			compared = iif(?11 AND compared <> 'different', '', compared) WHERE project = ?1 AND id = ?2`,
			project, int64(id), string(v.Reason), v.Detail, v.ModelID, v.Model, v.Index, millis(v.Decided), run,
			v.Reason == reason.Accelerated, v.Reason == reason.Building)
	}
}

// Reopen has the next run treat a shape as new, with its demand.
func Reopen(id sqlshape.ID) Change {
	return func(b *batch, project string) {
		b.exec(`UPDATE shapes SET hits = iif(reason = 'slower', 0, hits), hit_time = iif(reason = 'slower', 0, hit_time),
			reason = '', detail = '', verified = 0, compared = '', compared_at = 0, compare_note = '' WHERE project = ? AND id = ?`, project, int64(id))
	}
}

// Submit records that an administrator wants a shape accelerated.
func Submit(id sqlshape.ID, sample string) Change {
	return func(b *batch, project string) {
		b.exec("INSERT INTO shapes (project, id, submitted, sample) VALUES (?1, ?2, 1, ?3) ON CONFLICT DO UPDATE SET submitted = 1, sample = ?3",
			project, int64(id), sample)
		Reopen(id)(b, project)
	}
}

// Expire forgets the demand from before a time. Of a shape that was accelerated, it keeps the id.
func Expire(before time.Time) Change {
	return func(b *batch, project string) {
		const old = " WHERE project = ?1 AND max(last, last_hit) < ?2 AND NOT submitted AND reason NOT IN ('building', 'answers_differ', 'slower', 'taken_back') "
		b.exec("DELETE FROM shapes"+old+"AND NOT proven", project, millis(before))
		b.exec(`UPDATE shapes SET sample = '', hit_sample = '', user = '', runs = 0, time = 0, first = 0, scanned_bytes = 0, scanned_rows = 0,
			hits = 0, hit_time = 0, unserved = 0`+old+"AND sample <> ''", project, millis(before))
		b.exec(`DELETE FROM shapes WHERE rowid IN (SELECT rowid FROM shapes WHERE project = ?1 ORDER BY time DESC LIMIT -1 OFFSET ?2)
			AND NOT proven AND NOT submitted AND reason NOT IN ('answers_differ', 'taken_back')`, project, MaxShapes)
		b.exec("DELETE FROM users WHERE project = ? AND last < ?", project, millis(before))
		b.exec("DELETE FROM days WHERE project = ? AND day < ?", project, int(workload.DateOf(before)))
	}
}

// Group is the shapes with the same reason and model.
type Group struct {
	Reason         reason.Reason
	ModelID, Model string
	Shapes         int
	Runs           int64
	Equal          int // of the shapes, those that have given the same rows as pushdown
	Time           time.Duration
	Costliest      sqlshape.ID
	Detail         string // of the costliest
}

// Groups sums up, costliest first, the shapes that a run saw pushed down or judged. Run 0 means all shapes.
func (p Project) Groups(run int64) ([]Group, error) {
	return collect(p.Ledger, func(rows *sql.Rows) (g Group, err error) {
		err = rows.Scan((*string)(&g.Reason), &g.ModelID, &g.Model, &g.Shapes, &g.Runs, asDuration(&g.Time), asShapeID(&g.Costliest), &g.Detail, new(int64), &g.Equal)
		return g, err
	}, `SELECT reason, model_id, model, count(*), sum(runs), sum(time), id, detail, max(time), sum(compared = 'equal') FROM shapes
		WHERE project = ?1 AND sample <> '' AND ?2 IN (0, run) GROUP BY 1, 2, 3 ORDER BY 6 DESC, 1, 3`, p.name, run)
}
