package source

import (
	"slices"
	"strings"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
)

// Partition is a table's date column. The zero Partition means that the table is read as a whole.
type Partition struct {
	Column string `json:"column"`
	Format string `json:"format"` // as Kylin writes it
	Type   Type   `json:"type"`
}

// Type is the kind of a column's values.
type Type string

// The types on which Kylin prunes segments.
const (
	Date    Type = "date"
	Text    Type = "text"
	Integer Type = "integer"
)

// TypeOf reads a column's type as Kylin names it. It is empty for any other type.
func TypeOf(name string) Type {
	name, _, _ = strings.Cut(strings.ToLower(name), "(")
	return map[string]Type{"date": Date, "varchar": Text, "string": Text, "int": Integer, "integer": Integer, "bigint": Integer}[name]
}

// formats are those that sort as time does.
var formats = map[Type][]string{
	Date:    {"yyyy-MM-dd"},
	Text:    {"yyyy-MM-dd", "yyyyMMdd", "yyyy/MM/dd", "yyyy-MM", "yyyyMM"},
	Integer: {"yyyyMMdd", "yyyyMM"},
}

var layouts = map[string]string{"yyyy-MM-dd": "2006-01-02", "yyyyMMdd": "20060102", "yyyy/MM/dd": "2006/01/02", "yyyy-MM": "2006-01", "yyyyMM": "200601"}

// Detect finds the format that most of a partition column's values have, and returns their days in order.
// Any other value is junk: no segment can hold it.
func Detect(column string, of Type, values []string) (p Partition, days []Day) {
	for _, format := range formats[of] {
		candidate := Partition{column, format, of}
		var parsed []Day
		for _, value := range values {
			if day, ok := candidate.parse(value); ok {
				parsed = append(parsed, day)
			}
		}
		if len(parsed) > len(days) {
			p, days = candidate, parsed
		}
	}
	slices.Sort(days)
	return p, days
}

// Oldest returns the first day of a table's history, given its partitions in order. A stray one from more than
// a year before the rest, such as 1970-01-01, does not count, or each year in between would get a segment.
func Oldest(days []Day) Day {
	for i := len(days) / 2; i > 0; i-- {
		if days[i]-days[i-1] > 366 {
			return days[i]
		}
	}
	return days[0]
}

// Exists reports whether there is a date column.
func (p Partition) Exists() bool { return p.Column != "" }

func (p Partition) parse(value string) (Day, bool) {
	t, err := time.Parse(layouts[p.Format], value)
	return DayOf(t), err == nil && t.Format(layouts[p.Format]) == value && t.Year() >= 1970 && t.Year() < lastYear
}

func (p Partition) literal(d Day) string {
	switch text := d.date().Format(layouts[p.Format]); p.Type {
	case Date:
		return "DATE '" + text + "'"
	case Text:
		return "'" + text + "'"
	default:
		return text
	}
}

// Of returns the days of the partition that has d: that day, or its month.
func (p Partition) Of(d Day) Span {
	if strings.HasSuffix(p.Format, "MM") {
		return d.Period(Month)
	}
	return Span{d, d + 1}
}

// Takes reports whether Kylin gives all the rows when a query compares the column with a literal that is spelled so.
func (p Partition) Takes(s sqlshape.Spelling) bool {
	return string(s) == p.Format || p.Type == Date && s == sqlshape.SpellingMidnight
}
