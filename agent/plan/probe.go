package plan

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// Probe is a query whose answer a plan depends on. Until it is answered, the plan assumes no obstacle.
type Probe struct {
	SQL    string // without it, the probe asks for the table's description
	Table  string // that it reads from the source
	Route  kylinapi.Route
	Counts bool // the answer is one number; otherwise only whether there is a row matters
}

// ResultLife is the longest that a plan relies on a result.
const ResultLife = Week

// Ask returns a result from since the given time, or notes that one is needed.
func (p *Planner) Ask(probe Probe, since time.Time) (state.ProbeResult, bool) {
	if result, ok := p.Results[probe.SQL]; ok && !result.At.Before(since) && !result.At.After(p.Now) { // one from the future comes of a wrong clock
		return result, true
	}
	p.need(probe)
	return state.ProbeResult{}, false
}

func (p *Planner) need(probe Probe) {
	if !slices.Contains(p.Probes, probe) {
		p.Probes = append(p.Probes, probe)
	}
}

// RepeatedKey checks the left joins of m that lead to one of the given tables. A repeated key
// inflates the totals of every query that leaves the join out.
func (p *Planner) RepeatedKey(m kylinapi.Model, tables []string) state.Cause {
	for _, j := range m.Joins {
		if !state.IsLeft(j) || !slices.Contains(tables, strings.ToUpper(j.Table)) {
			continue
		}
		if len(j.On.PrimaryKey) == 0 {
			return state.Because(reason.KeyNotUnique, "the left join of "+j.Table+" has no key")
		}
		var names, notNull []string
		for _, key := range j.On.PrimaryKey {
			_, column := sqlshape.SplitName(key)
			names, notNull = append(names, column), append(notNull, sqlshape.Quote(column)+" IS NOT NULL")
		}
		key := sqlshape.QuoteAll(names)
		table, since := strings.ToUpper(j.Table), p.Started
		if p.Task == state.Round { // the looks tell of a change, and rounds are frequent
			since = since.Add(-Day)
		}
		// A NULL key joins nothing, however often it repeats.
		sql := fmt.Sprintf("SELECT %s FROM %s WHERE %s GROUP BY %[1]s HAVING COUNT(*) > 1 LIMIT 1", key, sqlshape.Quote(table), strings.Join(notNull, " AND "))
		found, _ := p.Ask(Probe{SQL: sql, Table: table, Route: kylinapi.OnlyPushdown}, workload.Later(since, p.Sources[table].Changed))
		switch {
		case found.Failure != "":
			return state.Because(reason.ProbeFailed, "checking the key of "+j.Table+": "+found.Failure)
		case found.Rows > 0:
			return state.Because(reason.KeyNotUnique, fmt.Sprintf("%s has more than one row for a value of %s", j.Table, strings.Join(names, ", ")))
		}
	}
	return state.Cause{}
}

// CountProbe counts a table's rows.
func CountProbe(table string) Probe {
	return Probe{SQL: "SELECT COUNT(*) FROM " + sqlshape.Quote(table), Table: table, Route: kylinapi.OnlyPushdown, Counts: true}
}
