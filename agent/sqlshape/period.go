package sqlshape

import "time"

const oneDay = 24 * time.Hour

// A period is a range of time in UTC, without to.
type period struct{ from, to time.Time }

var (
	always = period{to: time.Date(9999, 12, 31, 0, 0, 0, 0, time.UTC)}
	never  = period{}
)

func (p period) isEmpty() bool { return !p.from.Before(p.to) }

func (p period) and(other period) period {
	if other.from.After(p.from) {
		p.from = other.from
	}
	if other.to.Before(p.to) {
		p.to = other.to
	}
	return p
}

// or covers both periods, and what lies between them.
func (p period) or(other period) period {
	switch {
	case p.isEmpty():
		return other
	case other.isEmpty():
		return p
	}
	if other.from.Before(p.from) {
		p.from = other.from
	}
	if other.to.After(p.to) {
		p.to = other.to
	}
	return p
}

// days widens the period to whole days.
func (p period) days() period {
	return period{p.from.Truncate(oneDay), p.to.Add(oneDay - 1).Truncate(oneDay)}
}

// constant reads a date literal, through casts. Anything else, arithmetic included, may be any time.
func (q *lexed) constant(s span) period {
	switch s = q.bare(s); {
	case s.lo == s.hi:
	case q.is(s.lo, "CAST", "CONVERT") && q.kind(s.lo+1) == opening && q.after(s.lo+1) == s.hi:
		return q.constant(q.operandAt(s.lo + 2))
	case q.literalEnd(s.lo) == s.hi:
		return parsePeriod(q.literalAt(s.hi - 1).value)
	}
	return always
}

// parsePeriod returns a whole month for a month, and else an instant.
func parsePeriod(s string) period {
	for _, layout := range []string{"2006-01", "200601"} {
		if t, err := time.Parse(layout, s); err == nil {
			return period{t, t.AddDate(0, 1, 0)}
		}
	}
	for _, layout := range []string{"2006-1-2", "20060102", "2006/1/2", "2006-1-2 15:04:05"} {
		if t, err := time.Parse(layout, s); err == nil {
			return period{t, t.Add(1)}
		}
	}
	return always
}
