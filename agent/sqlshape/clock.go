package sqlshape

import (
	"strings"
	"time"
)

// isClock reports whether token i reads the clock.
func (q *lexed) isClock(i int) bool {
	switch q.kind(i) {
	case currentDate, currentTime:
		return true
	case clockFunction:
		return q.kind(i+1) == opening && (q.kind(i+2) == closing || !q.is(i, "UNIX_TIMESTAMP"))
	}
	return false
}

type sightings struct{ clock, today, date, or bool }

// lookForDates notes each literal's spelling in its token. It does not ask what the dates mean.
func (q *lexed) lookForDates(at time.Time) (found sightings) {
	day, bindings := calendarDayOf(at), q.bindings
	var filters [3]int64 // the latest whole numbers in filters, for year = 2027 AND month = 1 AND day = 2
	for i := range q.tokens {
		t := &q.tokens[i]
		var l literal
		switch t.kind {
		case clockFunction, currentDate, currentTime:
			found.clock = found.clock || q.isClock(i)
			continue
		case or:
			found.or = true
			continue
		case text, number:
			l = q.literalAt(i)
		case parameter:
			l, bindings = q.boundAt(i, bindings)
		default:
			continue
		}
		t.spelled = l.spelling()
		found.date = found.date || t.spelled != 0
		found.today = found.today || day.isIn(l.value)
		if digits, rest := cutDigits(l.value); rest == "" && len(digits) <= 4 && t.role == filtering {
			filters = [3]int64{filters[1], filters[2], toNumber(digits)}
			found.today = found.today || filters == [3]int64{day.year, day.month, day.day}
		}
	}
	return found
}

// boundAt gives the parameter at i the first of the values.
func (q *lexed) boundAt(i int, bindings string) (l literal, rest string) {
	b, rest, _ := nextBinding(bindings)
	switch {
	case b.value == "null":
	case q.kind(i-1) == dateType:
		l = literal{b.value, q.tokens[i-1].hash}
	default:
		l = literal{b.value, hashOf(b.sqlType)}
	}
	return l, rest
}

type calendarDay struct {
	year, month, day int64
	start            int64 // in Unix seconds
}

func calendarDayOf(t time.Time) calendarDay {
	year, month, day := t.Date()
	hour, minute, second := t.Clock()
	return calendarDay{int64(year), int64(month), int64(day), t.Unix() - int64(hour*3600+minute*60+second)}
}

// isIn finds the day anywhere in a literal: as three numbers in any usual order, with the month's
// name for one of them, or as one number.
func (d calendarDay) isIn(s string) bool {
	if len(s) < len("20270102") {
		return false
	}
	var last [3]int64
	for i := 0; i < len(s); i++ {
		var n int64
		switch {
		case isDigit(s[i]):
			digits, _ := cutDigits(s[i:])
			if d.isNumber(digits) {
				return true
			}
			n, i = toNumber(digits[:min(len(digits), 5)]), i+len(digits)-1
		case d.startsMonth(s[i:]):
			n = d.month
		default:
			continue
		}
		last = [3]int64{last[1], last[2], n}
		switch last {
		case [3]int64{d.year, d.month, d.day}, [3]int64{d.day, d.month, d.year}, [3]int64{d.month, d.day, d.year}:
			return true
		}
	}
	return false
}

func (d calendarDay) startsMonth(s string) bool {
	month := time.Month(d.month).String()[:3]
	return wordBytes[s[0]] == month[0] && len(s) >= 3 && strings.EqualFold(s[:3], month)
}

// isNumber accepts yyyyMMdd, with or without a time, and a Unix time in seconds or milliseconds.
func (d calendarDay) isNumber(digits string) bool {
	const secondsPerDay = 24 * 3600
	if len(digits) == 10 || len(digits) == 13 {
		if since := toNumber(digits[:10]) - d.start; since >= 0 && since < secondsPerDay {
			return true
		}
	}
	switch len(digits) {
	case 8, 10, 12, 14, 17:
		return toNumber(digits[:8]) == d.year*10000+d.month*100+d.day
	}
	return false
}
