package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// Probe is a query whose answer a plan depends on. Until it is answered, the plan assumes no obstacle.
type Probe struct {
	SQL    string
	Route  kylinapi.Route
	Counts bool // the answer is one number; otherwise only whether there is a row matters
}

// Finding is the answer to a probe.
type Finding struct {
	Rows     int64     `json:"rows"`
	TimedOut bool      `json:"timed_out,omitzero"`
	Failure  string    `json:"failure,omitzero"`
	At       time.Time `json:"at"`
}

// FindingLife is the longest that a plan relies on a finding.
const FindingLife = week

// asking collects the probes that a plan needs.
type asking struct {
	Facts
	probes []Probe
}

// ask returns a finding made since the given time, or notes that one is needed.
func (a *asking) ask(p Probe, since time.Time) (Finding, bool) {
	if found, ok := a.Findings[p.SQL]; ok && !found.At.Before(since) {
		return found, true
	}
	if !slices.Contains(a.probes, p) {
		a.probes = append(a.probes, p)
	}
	return Finding{}, false
}

// repeatedKey checks the left joins of m that lead to one of the given tables. A repeated key
// inflates the totals of every query that leaves the join out.
func (a *asking) repeatedKey(m kylinapi.Model, tables []string) Cause {
	for _, j := range m.Joins {
		if !isLeft(j) || !slices.Contains(tables, strings.ToUpper(j.Table)) {
			continue
		}
		if len(j.On.PrimaryKey) == 0 {
			return Cause{reason.KeyNotUnique, "the left join of " + j.Table + " has no key"}
		}
		var names []string
		for _, key := range j.On.PrimaryKey {
			_, column := splitColumn(key)
			names = append(names, column)
		}
		key := quoteAll(names)
		sql := fmt.Sprintf("SELECT %s FROM %s GROUP BY %s HAVING COUNT(*) > 1 LIMIT 1", key, quote(j.Table), key)
		switch found, _ := a.ask(Probe{SQL: sql, Route: kylinapi.OnlyPushdown}, a.Started); {
		case found.Failure != "":
			return Cause{reason.ProbeFailed, "checking the key of " + j.Table + ": " + found.Failure}
		case found.Rows > 0:
			return Cause{reason.KeyNotUnique, fmt.Sprintf("%s has more than one row for a value of %s", j.Table, strings.Join(names, ", "))}
		}
	}
	return Cause{}
}

func countProbe(table string) Probe {
	return Probe{SQL: "SELECT COUNT(*) FROM " + quote(table), Route: kylinapi.OnlyPushdown, Counts: true}
}

// rowsProbe counts an aggregate index's rows, with a query that the index itself can answer.
func rowsProbe(m *Model, x Index) Probe {
	columns := quoteAll(x.Dimensions)
	sql := fmt.Sprintf("SELECT COUNT(*) FROM (SELECT %s FROM %s GROUP BY %s) AS T", columns, fromClause(m.Model), columns)
	return Probe{SQL: sql, Route: kylinapi.OnlyIndex, Counts: true}
}

// seedSQL is the least that makes Kylin create a model with m's joins.
func seedSQL(m kylinapi.Model) string { return "SELECT COUNT(*) FROM " + fromClause(m) }

func fromClause(m kylinapi.Model) string {
	_, table := splitColumn(m.Fact)
	words := []string{quote(m.Fact), quote(cmp.Or(m.FactAlias, table))}
	for _, j := range m.Joins {
		kind := "INNER JOIN"
		if isLeft(j) {
			kind = "LEFT JOIN"
		}
		var pairs []string
		for i := range min(len(j.On.ForeignKey), len(j.On.PrimaryKey)) {
			pairs = append(pairs, quote(j.On.ForeignKey[i])+" = "+quote(j.On.PrimaryKey[i]))
		}
		words = append(words, kind, quote(j.Table), quote(j.Alias), "ON", strings.Join(pairs, " AND "))
	}
	return strings.Join(words, " ")
}

var quoter = strings.NewReplacer(`"`, `""`, `.`, `"."`)

// quote writes a name with its qualifiers so that SQL can read it only as a name.
func quote(name string) string { return `"` + quoter.Replace(name) + `"` }

func quoteAll(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = quote(name)
	}
	return strings.Join(quoted, ", ")
}
