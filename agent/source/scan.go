package source

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
)

// MaxRows is the most rows that one look may return.
const MaxRows = 100_000

// ErrMalformed means that the answer to a look confirms nothing.
var ErrMalformed = errors.New("the answer is cut short, or is not what the query asks for")

// Fingerprint sums up some rows. The fingerprints of separate rows add up.
type Fingerprint struct {
	Rows    int64   `json:"rows,omitzero"`
	Names   uint64  `json:"names,omitzero"`   // of their files
	Content uint64  `json:"content,omitzero"` // of the columns that the model uses
	Highest []int64 `json:"highest,omitzero"` // value of each key
}

func (f Fingerprint) plus(other Fingerprint) Fingerprint {
	highest := slices.Clone(other.Highest)
	for i, key := range f.Highest {
		if i < len(highest) {
			highest[i] = max(highest[i], key)
		} else {
			highest = append(highest, key)
		}
	}
	return Fingerprint{f.Rows + other.Rows, f.Names + other.Names, f.Content + other.Content, highest}
}

func (f Fingerprint) sameFiles(other Fingerprint) bool {
	return f.Rows == other.Rows && f.Names == other.Names
}

func (f Fingerprint) sameContent(other Fingerprint) bool {
	return f.Rows == other.Rows && f.Content == other.Content
}

// Scan is one table's part in a look.
type Scan struct {
	Table     string
	Partition Partition // to group by
	Days      Spans     // of a partitioned table
	Strays    bool      // also the rows that no segment can hold
	NoFiles   bool      // the table has no file names, as a view has none
	Content   bool      // read the columns, and not only the files
	Columns   []string
	Keys      []string // integer columns
	UpTo      *int64   // only the rows whose first key is not above this
}

// Reading is what a scan found.
type Reading struct {
	Scan
	At    time.Time     // when the look began
	Found map[Day]Found // a table that is read as a whole has only [First]
	Junk  bool
}

// Found is what a scan found in one partition.
type Found struct {
	Fingerprint
	Lengths uint64 // of its files, as Spark split them for this scan
}

// SQL writes one query for all the scans. Its last row shows that the answer was not cut short.
func SQL(scans []Scan) string {
	keys := mostKeys(scans)
	var selects []string
	for n, s := range scans {
		selects = append(selects, s.sql(n, keys))
	}
	last := fmt.Sprintf("SELECT %d, '', 0, 0, 0, 0", len(scans)) + strings.Repeat(", CAST(NULL AS STRING)", keys)
	return fmt.Sprintf("SELECT * FROM (%s UNION ALL %s) U ORDER BY N LIMIT %d", strings.Join(selects, " UNION ALL "), last, MaxRows)
}

func mostKeys(scans []Scan) (keys int) {
	for _, s := range scans {
		keys = max(keys, len(s.Keys))
	}
	return keys
}

// sql selects the file functions in a subquery, because Spark does not take them inside an aggregate.
func (s Scan) sql(n, keys int) string {
	partition, files, content := "''", "xxhash64(input_file_name()) AS F, input_file_block_length() AS L", "0"
	if s.Partition.Exists() {
		partition = sqlshape.Quote(s.Partition.Column)
	}
	if s.NoFiles {
		files = "xxhash64('') AS F, 0 AS L"
	}
	var hashed []string
	for _, column := range s.Columns {
		hashed = append(hashed, sqlshape.Quote(column), sqlshape.Quote(column)+" IS NULL") // the hash skips a NULL
	}
	if len(hashed) > 0 {
		content = "xxhash64(" + strings.Join(hashed, ", ") + ")"
	}
	outer := []string{fmt.Sprintf("SELECT %d AS N, CAST(P AS STRING) AS P, COUNT(*) AS R, %s AS F, SUM(L) AS L, %s AS H", n, wideSum("F"), wideSum("H"))}
	inner := []string{fmt.Sprintf("SELECT %s AS P, %s, %s AS H", partition, files, content)}
	for i := range keys {
		highest := "NULL"
		if i < len(s.Keys) {
			highest, inner = fmt.Sprintf("MAX(K%d)", i), append(inner, fmt.Sprintf("%s AS K%d", sqlshape.Quote(s.Keys[i]), i))
		}
		outer = append(outer, fmt.Sprintf("CAST(%s AS STRING) AS K%d", highest, i))
	}
	return fmt.Sprintf("%s FROM (%s FROM %s%s) T GROUP BY P", strings.Join(outer, ", "), strings.Join(inner, ", "), sqlshape.Quote(s.Table), s.where())
}

// wideSum adds up the two halves of a 64-bit column separately. A plain sum overflows, which is an error
// in Spark's ANSI mode, and a sum of decimals makes a look several times slower.
func wideSum(column string) string {
	return fmt.Sprintf("CAST(SUM(CAST((%[1]s - %[1]s %% %[2]d) / %[2]d AS BIGINT)) AS DECIMAL(19,0)) * %[2]d + SUM(%[1]s %% %[2]d)", column, int64(1)<<32)
}

func (s Scan) where() string {
	if s.UpTo != nil {
		return fmt.Sprintf(" WHERE %s IS NULL OR %[1]s <= %d", sqlshape.Quote(s.Keys[0]), *s.UpTo)
	}
	if !s.Partition.Exists() || s.Strays && s.Days.Contains(Always) {
		return ""
	}
	column, literal := sqlshape.Quote(s.Partition.Column), s.Partition.literal
	var terms []string
	if s.Strays {
		terms = []string{column + " IS NULL", column + " < " + literal(First), column + " >= " + literal(Last)}
	}
	for _, days := range s.Days {
		terms = append(terms, fmt.Sprintf("(%s >= %s AND %[1]s < %[3]s)", column, literal(days.From), literal(days.To)))
	}
	return " WHERE " + strings.Join(terms, " OR ")
}

// Parse reads the answer to [SQL].
func Parse(scans []Scan, rows [][]*string, at time.Time) ([]Reading, error) {
	readings := make([]Reading, len(scans))
	for i, s := range scans {
		readings[i] = Reading{Scan: s, At: at, Found: map[Day]Found{}}
	}
	for i, row := range rows {
		if len(row) != 6+mostKeys(scans) {
			break
		}
		var c cells
		n := int(c.number(row[0]))
		if n == len(scans) && i == len(rows)-1 && c.err == nil {
			return readings, nil
		}
		if c.err != nil || n < 0 || n >= len(scans) || readings[n].add(row) != nil {
			break
		}
	}
	return nil, ErrMalformed
}

func (r *Reading) add(row []*string) error {
	var c cells
	found := Found{Fingerprint{Rows: c.number(row[2]), Names: c.sum(row[3]), Content: c.sum(row[5])}, c.sum(row[4])}
	for _, cell := range row[6:][:len(r.Keys)] {
		highest := int64(math.MinInt64)
		if cell != nil {
			highest = c.number(cell)
		}
		found.Highest = append(found.Highest, highest)
	}
	day, ok := First, row[1] != nil
	if ok && r.Partition.Exists() {
		day, ok = r.Partition.parse(*row[1])
	}
	_, repeated := r.Found[day]
	switch {
	case c.err != nil, found.Rows <= 0, ok && repeated, !ok && !r.Partition.Exists():
		return ErrMalformed
	case ok:
		r.Found[day] = found
	default:
		r.Junk = true
	}
	return nil
}

// Nameless reports whether Spark read rows and knew no files for them.
func (r Reading) Nameless() bool {
	for _, found := range r.Found {
		if int64(found.Lengths) == -found.Rows || found.Lengths == 0 { // the length of no file is -1
			return true
		}
	}
	return false
}

// cells reads the numbers of a row, and keeps the first error.
type cells struct{ err error }

func (c *cells) big(cell *string) *big.Int {
	if cell != nil {
		if n, ok := new(big.Int).SetString(*cell, 10); ok {
			return n
		}
	}
	c.err = ErrMalformed
	return new(big.Int)
}

func (c *cells) number(cell *string) int64 {
	n := c.big(cell)
	if !n.IsInt64() {
		c.err = ErrMalformed
	}
	return n.Int64()
}

// sum keeps the low 64 bits, so that sums still add up.
func (c *cells) sum(cell *string) uint64 {
	n := c.big(cell)
	return n.And(n, new(big.Int).SetUint64(math.MaxUint64)).Uint64()
}
