package sqlshape

import "time"

// A date is a calendar day in digits, such as 20270102.
type date int

func dateOf(t time.Time) date {
	year, month, day := t.Date()
	return date(year*10000 + int(month)*100 + day)
}

// leadingDate reads the date that a literal starts with: 2027-01-02, 2027/1/2 or 20270102,
// with or without a time. It returns 0 if there is none.
func leadingDate(s string) date {
	n, rest := leadingNumber(s)
	switch digits := len(s) - len(rest); digits {
	case 8, 10, 12, 14: // The time may follow in digits too.
		n, _ = leadingNumber(s[:8])
		return date(n)
	case 4:
		for range 2 {
			if rest == "" || rest[0] != '-' && rest[0] != '/' && rest[0] != '.' {
				return 0
			}
			var part int
			if part, rest = leadingNumber(rest[1:]); part > 31 {
				return 0
			}
			n = n*100 + part
		}
		return date(n)
	}
	return 0
}

func leadingNumber(s string) (n int, rest string) {
	for ; s != "" && isDigit(s[0]); s = s[1:] {
		n = n*10 + int(s[0]-'0')
	}
	return n, s
}

func (q *lexed) asksToday(today date) bool {
	// Most queries never mention the day, and need no closer look.
	mentioned := false
	for i := range q.tokens {
		if k := q.tokens[i].kind; k >= clockFunction && k <= number {
			if _, mentioned = q.momentAt(i, today); mentioned {
				break
			}
		}
	}
	for i := 0; mentioned && i < len(q.tokens); i++ {
		if _, found := q.columnAskedToday(i, today); found {
			return true
		}
	}
	return false
}

// columnAskedToday returns the filtered column if token i is a comparison that asks about the current day.
func (q *lexed) columnAskedToday(i int, today date) (column span, found bool) {
	if t := &q.tokens[i]; !t.kind.isComparison() || t.role < outerJoining {
		return span{}, false
	}
	c := q.comparisonAt(i)
	switch {
	case c.operator == in && q.kind(c.right.lo) == opening:
		for item, rest := q.item(q.inside(c.right.lo)); item.lo < item.hi; item, rest = q.item(rest) {
			if q.isToday(item, today) {
				return q.firstColumn(c.left)
			}
		}
	case c.operator != less && c.operator != unequal && q.isToday(c.right, today):
		return q.firstColumn(c.left)
	case (c.operator == less || c.operator == equal) && q.isToday(c.left, today):
		return q.firstColumn(c.right)
	}
	return span{}, false
}
