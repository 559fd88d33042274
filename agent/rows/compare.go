// Package rows tells whether an index gave the rows that pushdown did. It calls two answers different only
// if they cannot both be right. Rows are people's data, so no value of theirs leaves the package.
package rows

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// Max is the limit to run a query with. An answer that reaches it is not compared.
const Max = 10_000

// An Outcome is the result of a comparison.
type Outcome string

// The outcomes.
const (
	Equal       Outcome = "equal"
	Different   Outcome = "different"
	NotCompared Outcome = "not_compared"
)

// A Verdict is an outcome with its cause.
type Verdict struct {
	Outcome Outcome
	Column  string // the first that differs; empty if the number of rows does
	Why     string // for Equal, what was left out, if anything
}

// SQL returns the query to run both ways for a sample. It drops a LIMIT that leaves the choice of rows
// open, and always has one of at most [Max]: Kylin may silently cut the answer to a query with none.
func SQL(sample string) string {
	sql := sqlshape.Runnable(sample)
	out := sqlshape.ReadOutput(sql)
	if out.SortedBy != nil && out.Limit < Max {
		return sql
	}
	return out.Unlimited + "\nLIMIT " + strconv.Itoa(Max)
}

// Compare judges two answers to sql, which must have come from the same state of the source.
func Compare(sql string, index, pushdown kylinapi.Answer) Verdict {
	if why := obstacle(index, pushdown); why != "" {
		return notCompared(why)
	}
	out := sqlshape.ReadOutput(sql)
	if verdict, differ := compareWidths(index, pushdown); differ {
		return verdict
	}
	if max(len(index.Values), len(pushdown.Values)) >= Max {
		return notCompared(fmt.Sprintf("the answer has %d rows or more", Max))
	}
	p, ok := newPair(index, pushdown, out.Rounds)
	if !ok {
		return notCompared("the answers do not have the same columns")
	}
	verdict := p.compare(p.allColumns())
	shorter := min(len(p.index), len(p.pushdown))
	switch {
	case verdict.Outcome == Equal:
		return verdict
	case sqlshape.Volatile(sql):
		return notCompared("the query reads the clock or a random number")
	case out.Arbitrary:
		return notCompared("the query has more than one right answer")
	case out.Limit == sqlshape.NoLimit && looksCut(shorter):
		return notCompared("Kylin may have cut the answer short")
	case len(p.index) != len(p.pushdown):
		return verdict
	case out.Offset || shorter >= out.Limit:
		return p.compareTop(out)
	}
	return p.compareExact(out)
}

// The ledger keeps these texts. If one is reworded, the shapes that have the old one wait a week for their next try.
const (
	failedOnIndex    = "the query failed on the index"
	failedAsPushdown = "the query failed as a pushdown"
	noIndex          = "no index answered the query"
)

// MayPass reports whether a [Verdict.Why] lies in the moment, and not in the query.
func MayPass(why string) bool {
	return why == failedOnIndex || why == failedAsPushdown || why == noIndex
}

func obstacle(index, pushdown kylinapi.Answer) string {
	switch {
	case index.Failure != "":
		return failedOnIndex
	case pushdown.Failure != "":
		return failedAsPushdown
	case index.Pushdown || len(index.Hits) == 0:
		return noIndex
	case len(pushdown.Hits) > 0:
		return "the query was not pushed down"
	}
	return ""
}

// looksCut spots the round numbers that people choose for kylin.query.max-result-rows.
func looksCut(rows int) bool { return rows > 0 && rows%500 == 0 }

func notCompared(why string) Verdict { return Verdict{Outcome: NotCompared, Why: why} }

// compareExact leaves out the approximations that the query asked for.
func (p pair) compareExact(out sqlshape.Output) Verdict {
	exact := slices.DeleteFunc(p.allColumns(), func(c int) bool { return slices.Contains(out.Estimated, c) })
	if len(exact) == 0 {
		return notCompared("the query asks only for approximations")
	}
	verdict := p.compare(exact)
	if verdict.Outcome == Equal {
		verdict.Why = "apart from the approximations that the query asks for"
	}
	return verdict
}

// compareTop is for answers of one length that a LIMIT or OFFSET has cut. Their sort keys must agree, and so
// must the rows that do not tie with one at the cut.
func (p pair) compareTop(out sqlshape.Output) Verdict {
	keys := out.SortedBy
	if keys == nil || slices.ContainsFunc(keys, func(c int) bool { return c >= len(p.columns) || slices.Contains(out.Estimated, c) }) {
		return notCompared("the query's LIMIT leaves the choice of rows open")
	}
	hasNull := func(r row) bool { return slices.ContainsFunc(keys, func(c int) bool { return r[c].null }) }
	if slices.ContainsFunc(p.index, hasNull) || slices.ContainsFunc(p.pushdown, hasNull) {
		return notCompared("the two engines may sort NULL differently")
	}
	if verdict := p.compare(keys); verdict.Outcome != Equal {
		return verdict
	}
	inner := p
	inner.index, inner.pushdown = nil, nil
	for i := range p.index {
		if !p.tiesAtCut(p.index, i, out) && !p.tiesAtCut(p.pushdown, i, out) {
			inner.index, inner.pushdown = append(inner.index, p.index[i]), append(inner.pushdown, p.pushdown[i])
		}
	}
	if len(inner.index) == 0 {
		return notCompared("all rows tie at the query's LIMIT")
	}
	verdict := inner.compareExact(out)
	if verdict.Outcome == Equal {
		verdict.Why = "apart from the rows that tie at the query's LIMIT"
	}
	return verdict
}

func (p pair) tiesAtCut(rows []row, i int, out sqlshape.Output) bool {
	return p.same(rows[i], rows[len(rows)-1], out.SortedBy) || out.Offset && p.same(rows[i], rows[0], out.SortedBy)
}
