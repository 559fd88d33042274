// Package sqlshape reads SQL in Calcite's dialect with one small lexer. It groups
// queries into shapes, masks their literals, splits files into statements, and finds
// the tables, joins and filters of a query. It validates nothing: that is Kylin's job.
package sqlshape

import "strings"

type token struct {
	hash       uint64 // of the text; for a name, without quotes, or else in upper case
	start, end int
	partner    int32 // for a parenthesis, the index of the other one
	kind       kind
	role       role
	spelled    spellings // for a literal or a bound parameter, once a Shaper has looked
}

// A kind groups the tokens that are read alike. The order matters: see the methods.
type kind uint8

const (
	// Words that may name a column or a function.
	name kind = iota
	dateType
	cast
	aggregate
	aggregateFilter
	over
	interval
	clockFunction

	// Other operands.
	currentDate
	currentTime
	boolean
	null
	text
	number
	parameter
	caseEnd
	closing

	opening
	dot
	plus
	minus
	star
	operator

	// Comparisons. From here on, every kind ends an operand.
	equal
	less
	greater
	unequal
	in
	between
	like

	comma
	and
	or
	not
	as
	by
	distinct
	reserved

	// From here on, every kind ends a clause or a join condition.
	joinType
	join
	on
	using
	with
	selects
	from
	where
	groupBy
	having
	orderBy
	limit
	setOperator
	into
	semicolon
	eof

	// Only the scanner's callers see these.
	comment
	priorityHint
	escapeMark
)

func (k kind) isName() bool       { return k <= clockFunction }
func (k kind) isOperand() bool    { return k <= closing }
func (k kind) isComparison() bool { return k >= equal && k <= like }
func (k kind) endsOperand() bool  { return k >= equal }
func (k kind) endsClause() bool   { return k >= joinType }

var keywords = newKeywordTable(map[kind]string{
	dateType: "DATE TIME TIMESTAMP",
	cast:     "CAST",
	aggregate: `SUM COUNT MIN MAX AVG CORR COVAR_POP COVAR_SAMP STDDEV STDDEV_POP STDDEV_SAMP VARIANCE VAR_POP VAR_SAMP
		PERCENTILE PERCENTILE_APPROX PERCENTILE_CONT PERCENTILE_DISC APPROX_PERCENTILE MEDIAN APPROX_COUNT_DISTINCT
		COUNT_DISTINCT COLLECT COLLECT_SET COLLECT_LIST LISTAGG ANY_VALUE SUM_LC BITMAP_UUID BITMAP_BUILD BITMAP_COUNT
		INTERSECT_COUNT INTERSECT_VALUE INTERSECT_BITMAP_UUID INTERSECT_COUNT_V2 INTERSECT_VALUE_V2 INTERSECT_BITMAP_UUID_V2`,
	aggregateFilter: "FILTER",
	over:            "OVER",
	interval:        "INTERVAL",
	clockFunction:   "NOW TODAY YESTERDAY CURDATE CURTIME GETDATE GETUTCDATE SYSDATETIME UNIX_TIMESTAMP",
	currentDate:     "CURRENT_DATE UTC_DATE",
	currentTime:     "CURRENT_TIMESTAMP CURRENT_TIME LOCALTIMESTAMP LOCALTIME SYSDATE SYSTIMESTAMP UTC_TIMESTAMP",
	boolean:         "TRUE FALSE",
	null:            "NULL",
	caseEnd:         "END",
	in:              "IN",
	between:         "BETWEEN",
	like:            "LIKE ILIKE RLIKE",
	and:             "AND",
	or:              "OR",
	not:             "NOT",
	as:              "AS",
	by:              "BY",
	distinct:        "DISTINCT",
	reserved: `CASE WHEN THEN ELSE IS UNKNOWN ESCAPE SIMILAR TO FOR EXISTS ALL ANY SOME ASC DESC VALUES LATERAL
		RECURSIVE BOTH LEADING TRAILING SYMMETRIC ASYMMETRIC`,
	joinType:    "LEFT RIGHT FULL INNER OUTER CROSS NATURAL",
	join:        "JOIN",
	on:          "ON",
	using:       "USING",
	with:        "WITH",
	selects:     "SELECT",
	from:        "FROM",
	where:       "WHERE",
	groupBy:     "GROUP",
	having:      "HAVING",
	orderBy:     "ORDER WINDOW",
	limit:       "LIMIT OFFSET FETCH",
	setOperator: "UNION INTERSECT EXCEPT MINUS",
	into:        "INTO",
})

// keywordTable finds a word by the hash that the scanner has already worked out,
// several times faster than a map would.
type keywordTable [1024]struct {
	hash uint64
	kind kind
}

func newKeywordTable(words map[kind]string) *keywordTable {
	var table keywordTable
	for k, list := range words {
		for word := range strings.FieldsSeq(list) {
			hash := hashOf(word)
			entry := &table[table.slot(hash)]
			entry.hash, entry.kind = hash, k
		}
	}
	return &table
}

// slot returns the entry with this hash, or an empty one, whose kind is name.
func (t *keywordTable) slot(hash uint64) int {
	i := int(hash % uint64(len(t)))
	for t[i].hash != hash && t[i].hash != 0 {
		i = (i + 1) % len(t)
	}
	return i
}

// Tokens are hashed with FNV-1a, which can fold case as the bytes go by.
const hashSeed uint64 = 14695981039346656037

func mix(hash uint64, c byte) uint64 { return (hash ^ uint64(c)) * 1099511628211 }

func hashOf(s string) uint64 {
	hash := hashSeed
	for i := range len(s) {
		hash = mix(hash, s[i])
	}
	return hash
}
