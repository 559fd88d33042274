package kylintest

import (
	"fmt"
	"math"
	"strconv"
	"time"
)

// resultForm picks out the statements whose rows mean something.
type resultForm int

const (
	arbitraryRows resultForm = iota
	rowCount                 // SELECT COUNT(*) FROM t
	groupCount               // SELECT COUNT(*) FROM (SELECT ... GROUP BY ...) t
	repeatedKeys             // SELECT k FROM t GROUP BY k HAVING COUNT(*) > 1
)

// statement is a SQL text, read against a project's tables.
type statement struct {
	err           string
	needs         []*need
	branches      []*branch // in their place, for a fingerprint
	labels        []string
	flaws         []flaw // by column
	clock         bool   // it reads today's date
	form          resultForm
	width, height int
	digest        uint64 // the same for texts that differ in comments, spacing, case or quoting
}

const maxCachedStatements, maxCachedBytes = 20_000, 4 << 20

// read parses and binds a SQL text, or recalls having done so.
func (p *Project) read(sql string) *statement {
	if st := p.statements[sql]; st != nil {
		return st
	}
	st := &statement{}
	if refused := attempt(func() { st.read(p, sql) }); refused != nil {
		st = &statement{err: quoteSQL(refused.message, sql)}
	}
	if p.statementBytes += len(sql); len(p.statements) >= maxCachedStatements || p.statementBytes > maxCachedBytes {
		clear(p.statements)
		p.statementBytes = len(sql)
	}
	p.statements[sql] = st
	return st
}

// quoteSQL words a failure as Kylin does, with the SQL and its literals in it.
func quoteSQL(message, sql string) string {
	return fmt.Sprintf("%s\nwhile executing SQL: \"%s\"", message, sql)
}

func (st *statement) read(p *Project, sql string) {
	tokens := lex(sql)
	s := parse(tokens)
	if isLook(tokens) {
		st.branches, st.height = p.branches(s), math.MaxInt
		if limit, ok := wholeNumber(s.limit); ok {
			st.height = int(limit)
		}
		st.width = len(st.branches[0].items)
		st.labels = make([]string, st.width)
		return
	}
	b := binder{project: p}
	b.answerApart(s, nil)
	st.needs, st.width, st.height = b.needs, len(s.items), 3
	st.flaws, st.labels = s.flaws(b.flaw), collect(s.items, selectItem.label)
	if s.aggregates() && s.groupBy == nil && !s.distinct || len(st.needs) == 0 {
		st.height = 1
	}
	for _, t := range tokens {
		st.clock = st.clock || t.kind == wordToken && clockFunctions[t.text]
		if t.text != ";" {
			st.digest = hash(st.digest, t.text)
		}
	}
	if len(st.needs) != 1 || len(s.from) != 1 {
		return
	}
	counts := len(s.items) == 1 && isCountAll(s.items[0].expr) && s.groupBy == nil && s.where == nil
	switch sub := s.from[0].sub; {
	case counts && sub == nil:
		st.form = rowCount
	case counts && sub.aggregates():
		st.form = groupCount
	case sub == nil && s.having != nil && s.having.text == ">" && len(s.having.args) == 2 &&
		isCountAll(s.having.args[0]) && s.having.args[1].text == "1":
		st.form, st.height = repeatedKeys, 1
	}
}

func (item selectItem) label() string {
	if item.alias == "" && item.expr.kind == nameNode {
		return item.expr.path[len(item.expr.path)-1]
	}
	return item.alias
}

func isCountAll(n *node) bool {
	return n.kind == aggregateNode && n.text == "COUNT" && (n.args[0].isStar() || n.args[0].kind == literalNode)
}

// rows makes up a result that depends only on the statement and on the data that answered it.
func (st *statement) rows(scans []scan, today time.Time) [][]string {
	seed := st.digest
	if st.clock {
		seed += uint64(today.Unix())
	}
	for _, s := range scans {
		if s.tally.rows == 0 && st.form == arbitraryRows {
			return [][]string{}
		}
		seed = mix(seed + s.tally.digest())
	}
	if st.form != arbitraryRows && len(scans) > 0 {
		s := scans[0]
		switch data := s.need.fact.at(s.read); {
		case st.form == rowCount && s.inflated:
			return [][]string{{strconv.FormatInt(s.tally.rows*2, 10)}}
		case st.form == rowCount:
			return [][]string{{strconv.FormatInt(s.tally.rows, 10)}}
		case st.form == groupCount:
			return [][]string{{strconv.FormatInt(s.need.groups(s.need.dimensions, s.tally.rows), 10)}}
		case !data.repeatedKeys:
			return [][]string{}
		}
	}
	rows := make([][]string, st.height)
	for i := range rows {
		rows[i] = make([]string, st.width)
		for j := range rows[i] {
			seed = mix(seed)
			rows[i][j] = strconv.FormatUint(seed%1_000_000, 10)
		}
	}
	return rows
}

// hash folds text into a running FNV-1a sum.
func hash(sum uint64, text string) uint64 {
	for i := range len(text) {
		sum = (sum ^ uint64(text[i])) * 1099511628211
	}
	return mix(sum)
}

// mix is SplitMix64's step: distinct inputs give distinct, well-scattered outputs.
func mix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
