package workload

import (
	"slices"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
)

// noteLive marks the tables that a query asks about today. Asking a joined table, such as
// a calendar, about today is asking the first table.
func (t *Tally) noteLive(sql string, at time.Time) {
	query := sqlshape.Read(sql, t.rules.Database)
	for _, table := range sqlshape.LiveTables(sql, t.rules.Database, at) {
		if slices.ContainsFunc(query.Joins, func(j sqlshape.Join) bool { return j.Table == table }) {
			t.harvest.Live[table] = t.harvest.Live[table].Merge(Live{Joined: at})
			table = query.Tables[0]
		}
		t.harvest.Live[table] = t.harvest.Live[table].Merge(Live{Direct: at})
	}
}

// Merge returns the later of each time.
func (l Live) Merge(other Live) Live {
	return Live{Direct: Later(l.Direct, other.Direct), Joined: Later(l.Joined, other.Joined)}
}
