package sqlshape

import (
	"strings"
	"time"
)

// A Spelling is how a date literal is written. Kylin loses rows when a partition column is compared with
// a literal that is not exactly in its format.
type Spelling string

// The exact spellings are Java's patterns, as a model's partition format is. A number counts like its text.
const (
	SpellingDay          Spelling = "yyyy-MM-dd" // also DATE '…'
	SpellingCompactDay   Spelling = "yyyyMMdd"
	SpellingSlashedDay   Spelling = "yyyy/MM/dd"
	SpellingMonth        Spelling = "yyyy-MM"
	SpellingCompactMonth Spelling = "yyyyMM"
	// SpellingMidnight is TIMESTAMP '… 00:00:00'. It is harmless on a DATE column, where Kylin cuts off the time.
	SpellingMidnight  Spelling = "midnight"
	SpellingTimestamp Spelling = "timestamp" // any other TIMESTAMP '…'
	SpellingOther     Spelling = "other"     // whatever else starts like a date, such as '2026-12-1' or '2026-02-31'
)

// spellings is a set, with a bit for each of allSpellings.
type spellings uint8

const (
	asDay spellings = 1 << iota
	asCompactDay
	asSlashedDay
	asMonth
	asCompactMonth
	asMidnight
	asTimestamp
	asOther
)

var allSpellings = [...]Spelling{
	SpellingDay, SpellingCompactDay, SpellingSlashedDay, SpellingMonth, SpellingCompactMonth, SpellingMidnight, SpellingTimestamp, SpellingOther,
}

// A literal is a value without its quotes.
type literal struct {
	value string
	typed uint64 // the hash of the DATE, TIME or TIMESTAMP before it, or 0
}

var dateHash, timestampHash = hashOf("DATE"), hashOf("TIMESTAMP")

// literalAt reads the string or number at i. Doubled quotes stay, since no date has any.
func (q *lexed) literalAt(i int) literal {
	l := literal{value: q.text(i)}
	if q.kind(i) == text {
		l.value = strings.TrimSuffix(l.value[strings.IndexByte(l.value, '\'')+1:], "'")
	}
	if q.kind(i-1) == dateType {
		l.typed = q.tokens[i-1].hash
	}
	return l
}

// spelling returns one spelling, or none if the literal is no date.
func (l literal) spelling() spellings {
	switch l.typed {
	case dateHash:
		return asDay
	case timestampHash:
		if _, clock, _ := strings.Cut(strings.TrimSpace(l.value), " "); strings.Trim(clock, "0:.") == "" && !strings.Contains(l.value, "T") {
			return asMidnight
		}
		return asTimestamp
	}
	if !startsLikeDate(strings.TrimLeft(l.value, " ")) {
		return 0
	}
	for i, exact := range allSpellings[:5] {
		if isSpelled(l.value, exact) {
			return 1 << i
		}
	}
	return asOther
}

// startsLikeDate accepts 2026-1…, 1/12/2026, and digits that start with a likely year.
func startsLikeDate(s string) bool {
	digits, rest := cutDigits(s)
	second, rest := cutDigits(cutSeparator(rest))
	switch {
	case len(digits) == 4 && second != "" && s[4] != '.':
		return true
	case len(digits) >= 4:
		return digits[:2] == "19" || digits[:2] == "20" || digits[:4] == "9999"
	}
	third, _ := cutDigits(cutSeparator(rest))
	return digits != "" && len(digits) <= 2 && second != "" && len(third) == 4
}

// isSpelled reports whether s is a day or month of the calendar, in exactly that pattern.
func isSpelled(s string, pattern Spelling) bool {
	if len(s) != len(pattern) {
		return false
	}
	var year, month, day int
	for i := range len(s) {
		digit := int(s[i] - '0')
		switch letter := pattern[i]; {
		case letter == 'y' && digit <= 9:
			year = year*10 + digit
		case letter == 'M' && digit <= 9:
			month = month*10 + digit
		case letter == 'd' && digit <= 9:
			day = day*10 + digit
		case letter != s[i] || isLetter(letter):
			return false
		}
	}
	return month >= 1 && month <= 12 && (pattern[len(pattern)-1] == 'M' || day >= 1 && (day <= 28 || day <= daysIn(year, month)))
}

func daysIn(year, month int) int {
	return time.Date(year, time.Month(month+1), 0, 0, 0, 0, 0, time.UTC).Day()
}

func cutDigits(s string) (digits, rest string) {
	i := 0
	for i < len(s) && isDigit(s[i]) {
		i++
	}
	return s[:i], s[i:]
}

// cutSeparator returns what follows the separator that s starts with, or else nothing.
func cutSeparator(s string) string {
	if s != "" && (s[0] == '-' || s[0] == '/' || s[0] == '.') {
		return s[1:]
	}
	return ""
}

// toNumber is for at most 18 digits.
func toNumber(digits string) (n int64) {
	for i := range len(digits) {
		n = n*10 + int64(digits[i]-'0')
	}
	return n
}

func (q *lexed) spelledIn(s span) (all spellings) {
	for i := s.lo; i < s.hi; i++ {
		all |= q.tokens[i].spelled
	}
	return all
}
