package sqlshape

import (
	"strconv"
	"strings"
)

const (
	hoursPerDay = 24
	// A bound at most this many hours before the clock is about the current day.
	recentHours = 12
)

// A moment is a time relative to the query's own.
type moment struct {
	fromClock bool // else from the start of the day
	hours     float64
}

func (q *lexed) isToday(s span, today date) bool {
	m, ok := q.moment(s, today)
	return ok && m.hours < hoursPerDay && (m.hours >= 0 || m.fromClock && m.hours >= -recentHours)
}

// momentAt reads a single token that stands for the current day or time.
func (q *lexed) momentAt(i int, today date) (moment, bool) {
	switch q.kind(i) {
	case currentDate:
		return moment{}, true
	case currentTime:
		return moment{fromClock: true}, true
	case clockFunction:
		return moment{fromClock: !q.is(i, "CURDATE")}, q.kind(i+1) == opening
	case text, number:
		s := q.text(i)
		return moment{}, len(s) >= len("20270102") && leadingDate(s[strings.IndexByte(s, '\'')+1:]) == today
	}
	return moment{}, false
}

// moment evaluates an expression that is built on the current day or time.
func (q *lexed) moment(s span, today date) (m moment, ok bool) {
	if s.lo < s.hi && q.kind(s.lo) == dateType && q.kind(s.lo+1) == text {
		s.lo++
	}
	if s.lo >= s.hi {
		return moment{}, false
	}
	end := s.lo + 1
	switch {
	case q.kind(s.lo) == opening:
		m, ok = q.moment(q.inside(s.lo), today)
		end = q.after(s.lo)
	case q.kind(end) != opening:
		m, ok = q.momentAt(s.lo, today)
	case q.kind(end+1) == closing || q.kind(s.lo) == currentTime:
		m, ok = q.momentAt(s.lo, today)
		end = q.after(end)
	default:
		m, ok = q.call(s.lo, today)
		end = q.after(end)
	}
	for ok && end < s.hi && q.kind(end).isSign() {
		term := span{end + 1, q.find(span{end + 1, s.hi}, kind.isSign)}
		if q.kind(term.hi-1) == interval { // INTERVAL -1 HOUR
			term.hi = q.find(span{term.hi + 1, s.hi}, kind.isSign)
		}
		var hours float64
		if hours, ok = q.hours(term); q.kind(end) == minus {
			hours = -hours
		}
		m.hours += hours
		end = term.hi
	}
	return m, ok && end == s.hi
}

// call evaluates the function at i, if it converts, shifts or rounds a moment to no more than a day.
func (q *lexed) call(i int, today date) (moment, bool) {
	first, rest := q.item(q.inside(i + 1))
	second, rest := q.item(rest)
	third, _ := q.item(rest)
	// AS, TO and FROM separate arguments too.
	if end := q.find(first, kind.endsOperand); end < first.hi {
		first, second = span{first.lo, end}, span{end + 1, first.hi}
	}
	subject, hours, ok := first, 0.0, true
	switch {
	case q.is(i, "CAST", "CONVERT", "DATE", "TIMESTAMP", "TO_DATE", "TO_TIMESTAMP", "UNIX_TIMESTAMP", "REPLACE", "REGEXP_REPLACE", "CONCAT"):
	case q.is(i, "DATE_FORMAT", "TO_CHAR", "FROM_UNIXTIME"):
		ok = second.lo == second.hi || strings.ContainsAny(q.text(second.lo), "dD")
	case q.is(i, "SUBSTR", "SUBSTRING", "LEFT"):
		length, _ := leadingNumber(q.text(q.inside(i+1).hi - 1))
		ok = length >= len("20270102")
	case q.is(i, "FLOOR", "TRUNC"):
		ok = second.lo == second.hi || unitHours(q.value(second.lo)) <= hoursPerDay
	case q.is(i, "DATE_TRUNC"):
		subject, ok = second, unitHours(q.value(first.lo)) <= hoursPerDay
	case q.is(i, "TIMESTAMPADD", "DATEADD"):
		hours, ok = q.amount(second)
		subject, hours = third, hours*unitHours(q.value(first.lo))
	case q.is(i, "DATE_ADD", "DATE_SUB"):
		if hours, ok = q.hours(second); q.is(i, "DATE_SUB") {
			hours = -hours
		}
	default:
		ok = false
	}
	if !ok {
		return moment{}, false
	}
	m, ok := q.moment(subject, today)
	m.hours += hours
	return m, ok
}

// hours evaluates an INTERVAL, or a number of days.
func (q *lexed) hours(s span) (float64, bool) {
	s, unit := q.bare(s), float64(hoursPerDay)
	if s.lo < s.hi && q.kind(s.lo) == interval {
		end := q.find(span{s.lo + 1, s.hi}, kind.isName)
		s, unit = span{s.lo + 1, end}, unitHours(q.value(end))
	}
	n, ok := q.amount(s)
	return n * unit, ok
}

// amount evaluates a signed number, quoted or not.
func (q *lexed) amount(s span) (float64, bool) {
	s, sign := q.bare(s), 1.0
	if s.lo < s.hi && q.kind(s.lo).isSign() {
		if q.kind(s.lo) == minus {
			sign = -1
		}
		s.lo++
	}
	if s.hi != s.lo+1 || q.kind(s.lo) != number && q.kind(s.lo) != text {
		return 0, false
	}
	n, err := strconv.ParseFloat(q.value(s.lo), 64)
	return sign * n, err == nil
}

// unitHours returns the length of a unit of time. Any unit above a day counts as a week, which is long enough.
func unitHours(unit string) float64 {
	if prefix := len("SQL_TSI_"); len(unit) > prefix && isOneOf(unit[:prefix], "SQL_TSI_") {
		unit = unit[prefix:]
	}
	switch {
	case isOneOf(unit, "SECOND", "SECONDS"):
		return 1.0 / 3600
	case isOneOf(unit, "MINUTE", "MINUTES"):
		return 1.0 / 60
	case isOneOf(unit, "HOUR", "HOURS"):
		return 1
	case isOneOf(unit, "DAY", "DAYS", "DD"):
		return hoursPerDay
	}
	return 7 * hoursPerDay
}
