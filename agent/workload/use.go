package workload

import (
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
)

// TableUse is how queries have used dates on a table.
type TableUse struct {
	Today    time.Time `json:"today,omitzero"`     // the last query with a clock function or its own day's date
	ClockHit time.Time `json:"clock_hit,omitzero"` // the last index hit with a clock function
	// Spellings says when each column, in upper case, was last compared with each spelling of a date.
	Spellings map[string]map[sqlshape.Spelling]time.Time `json:"spellings,omitzero"`
}

// Merge returns the later of each time. The result shares no map with either operand.
func (u TableUse) Merge(other TableUse) TableUse {
	merged := TableUse{Today: Later(u.Today, other.Today), ClockHit: Later(u.ClockHit, other.ClockHit)}
	for _, use := range []TableUse{u, other} {
		for column, spellings := range use.Spellings {
			for spelling, at := range spellings {
				merged.note(column, spelling, at)
			}
		}
	}
	return merged
}

func (u *TableUse) note(column string, spelling sqlshape.Spelling, at time.Time) {
	if u.Spellings == nil {
		u.Spellings = map[string]map[sqlshape.Spelling]time.Time{}
	}
	if u.Spellings[column] == nil {
		u.Spellings[column] = map[sqlshape.Spelling]time.Time{}
	}
	u.Spellings[column][spelling] = Later(u.Spellings[column][spelling], at)
}

// UseOf returns what a harvest would make of one pushdown at that time, which is in Kylin's zone.
func UseOf(sql, database string, at time.Time) map[string]TableUse {
	u := newUses(database)
	if glance, err := new(sqlshape.Shaper).Glance(sql, at); err == nil {
		u.add(sql, glance, at, false)
	}
	return u.byTable()
}

// maxRemembered bounds the readings that are kept, counted in their tables and comparisons.
const maxRemembered = 50_000

// uses reads each kind of query once. Further queries of that kind only move its times.
type uses struct {
	database   string
	tables     map[string]TableUse
	readings   map[queryKind]*reading
	remembered int
}

type queryKind struct {
	id    sqlshape.ID
	dates uint64
}

type reading struct {
	tables                []string
	comparisons           []sqlshape.DateComparison
	last, today, clockHit time.Time
}

func newUses(database string) uses {
	return uses{database: database, tables: map[string]TableUse{}, readings: map[queryKind]*reading{}}
}

func (u *uses) add(sql string, glance sqlshape.Glance, at time.Time, hit bool) {
	if !glance.Today && glance.Dates == 0 {
		return
	}
	if u.remembered > maxRemembered {
		u.flush()
	}
	kind := queryKind{glance.ID, glance.Dates}
	r := u.readings[kind]
	if r == nil {
		r = &reading{}
		r.tables, r.comparisons = sqlshape.Dates(sql, u.database)
		u.readings[kind] = r
		u.remembered += 1 + len(r.tables) + len(r.comparisons)
	}
	r.last = Later(r.last, at)
	if glance.Today {
		r.today = Later(r.today, at)
	}
	if glance.Clock && hit {
		r.clockHit = Later(r.clockHit, at)
	}
}

// flush moves the readings' times to their tables, and forgets the readings.
func (u *uses) flush() {
	for _, r := range u.readings {
		for _, c := range r.comparisons {
			use := u.tables[c.Table]
			use.note(c.Column, c.Spelling, r.last)
			u.tables[c.Table] = use
		}
		if r.today.IsZero() {
			continue
		}
		for _, table := range r.tables {
			use := u.tables[table]
			use.Today, use.ClockHit = Later(use.Today, r.today), Later(use.ClockHit, r.clockHit)
			u.tables[table] = use
		}
	}
	clear(u.readings)
	u.remembered = 0
}

func (u *uses) byTable() map[string]TableUse {
	u.flush()
	return u.tables
}

// Since leaves out what is older than a time.
func (u TableUse) Since(from time.Time) (recent TableUse) {
	if u.Today.After(from) {
		recent.Today, recent.ClockHit = u.Today, u.ClockHit
	}
	for column, spellings := range u.Spellings {
		for spelling, at := range spellings {
			if at.After(from) {
				recent.note(column, spelling, at)
			}
		}
	}
	return recent
}
