package ledger

import (
	"maps"
	"slices"

	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
)

// NoteHits keeps a sample of each shape that one of the agent's indexes has answered, until its rows have been compared.
// It counts nothing, so the same hits may be noted twice.
func NoteHits(h workload.Harvest) Change {
	return func(b *batch, project string) {
		for _, id := range slices.Sorted(maps.Keys(h.Shapes)) {
			s := h.Shapes[id]
			if !s.Hit || s.Sample == "" {
				continue
			}
			b.exec(`INSERT INTO shapes (project, id, last_hit, sample, hit_sample, user) VALUES (?1, ?2, ?3, ?4, ?4, ?5) ON CONFLICT DO UPDATE
				SET last_hit = max(last_hit, ?3), sample = iif(sample = '', ?4, sample), hit_sample = ?4, user = ?5
				WHERE compared IN ('', 'different') AND ?3 > compared_at`, project, int64(id), millis(s.LastHit), s.Sample, s.User)
		}
	}
}

// NoteComparison records how a shape's rows compared with pushdown's. With no outcome, it was only tried.
func NoteComparison(id sqlshape.ID, c workload.Comparison) Change {
	return func(b *batch, project string) {
		b.exec("UPDATE shapes SET compared = ?3, compared_at = ?4, compare_note = ?5, hit_sample = iif(?3 = '', hit_sample, '') WHERE project = ?1 AND id = ?2",
			project, int64(id), c.Outcome, millis(c.At), c.Note)
	}
}

// EachUnproven visits, the costliest first, the shapes that one of the agent's indexes may answer with rows that nobody has checked.
func (p Project) EachUnproven(visit func(workload.Shape)) error {
	return p.eachShape(`AND (hit_sample <> '' OR reason = 'accelerated' AND compared <> 'equal' OR reason IN ('answers_differ', 'approximate', 'not_deterministic'))
		ORDER BY time DESC, id`, visit)
}

// rename moves a shape of format 1 to its present id. If that has a shape already, the demand adds up.
func rename(b *batch, project string, former, id sqlshape.ID) {
	const pending = " AND EXISTS (SELECT 1 FROM former_ids WHERE project = ?1 AND former = ?2 AND id IS NULL)"
	for _, statement := range []string{
		`UPDATE shapes SET (runs, time, unserved, hits, hit_time, submitted, proven) = (SELECT shapes.runs + runs, shapes.time + time,
			shapes.unserved + unserved, shapes.hits + hits, shapes.hit_time + hit_time, shapes.submitted OR submitted, shapes.proven OR proven
			FROM shapes AS old WHERE project = ?1 AND id = ?2)
			WHERE project = ?1 AND id = ?3 AND EXISTS (SELECT 1 FROM shapes WHERE project = ?1 AND id = ?2)` + pending,
		"UPDATE decisions SET shape = ?3 WHERE project = ?1 AND shape = ?2" + pending,
		"UPDATE OR IGNORE users SET shape = ?3 WHERE project = ?1 AND shape = ?2" + pending,
		"UPDATE OR IGNORE shapes SET id = ?3 WHERE project = ?1 AND id = ?2" + pending,
		"DELETE FROM shapes WHERE project = ?1 AND id = ?2 AND id <> ?3" + pending,
		"UPDATE former_ids SET id = ?3 WHERE project = ?1 AND former = ?2 AND id IS NULL",
	} {
		b.exec(statement, project, int64(former), int64(id))
	}
}
