package sqlshape

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strconv"
	"time"

	"github.com/cespare/xxhash/v2"
)

// ID identifies a shape. Ledgers store it, so it stays the same from release to release.
type ID uint64

// String returns 16 hexadecimal digits.
func (id ID) String() string { return fmt.Sprintf("%016x", uint64(id)) }

// MarshalText implements [encoding.TextMarshaler].
func (id ID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (id *ID) UnmarshalText(digits []byte) (err error) {
	*id, err = ParseID(string(digits))
	return err
}

// ParseID is the reverse of [ID.String].
func ParseID(s string) (ID, error) {
	n, err := strconv.ParseUint(s, 16, 64)
	if err != nil || len(s) != 16 {
		return 0, fmt.Errorf("%q is not a shape id, which has 16 hexadecimal digits", s)
	}
	return ID(n), nil
}

// A Shaper works out shapes without allocating, by reusing its buffers.
// The zero value is ready. It is not for concurrent use.
type Shaper struct {
	query   lexed
	hashes  []byte // of each token that counts towards the shape
	spelled []byte // for each hash, the spellings of the values that it stands for
	unbound bool   // a parameter is among the hashes
}

const hashSize = 8

var anyValue = hashOf("?")

// A Glance is what one pass over a query tells.
type Glance struct {
	// ID is shared by queries that differ only in spelling, comments, the values in their filters, the
	// length of IN lists, or a final LIMIT. A literal that decides which index a query needs, as in
	// SUM(price * 0.9) or GROUP BY 2, is part of the shape.
	ID    ID
	Clock bool // it holds a clock function
	Today bool // it holds a clock function or the date of its own day, anywhere
	// Dates is 0 if no literal looks like a date. Queries that share it and ID have the same [Dates].
	Dates uint64
}

// Glance looks at a query as history has it. The time is the query's own, in Kylin's zone.
func (s *Shaper) Glance(sql string, at time.Time) (Glance, error) {
	if len(sql) > MaxLength {
		return Glance{}, ErrTooLong
	}
	q := &s.query
	if err := q.lex(sql); err != nil {
		return Glance{}, err
	}
	found := q.lookForDates(at)
	s.hashes, s.spelled, s.unbound = s.hashes[:0], s.spelled[:0], false
	s.add(q.priority, 0)
	s.addSpan(q.withoutLimit())
	if s.unbound && q.bindings != "" { // as in SUM(price * ?), where the value is part of the shape
		return s.Glance(Runnable(sql), at)
	}
	g := Glance{ID: ID(xxhash.Sum64(s.hashes)), Clock: found.clock, Today: found.clock || found.today}
	if found.date {
		g.Dates = xxhash.Sum64(s.spelled) | 1
	}
	return g, nil
}

// Shape returns a query's [Glance.ID].
//
// asksToday reports a filter with equality or a lower bound at the current day: at CURRENT_DATE,
// the clock, or a literal of day, which is the query's own date. Queries of one shape can differ in it.
func (s *Shaper) Shape(sql string, day time.Time) (id ID, asksToday bool, err error) {
	g, err := s.Glance(sql, day)
	return g.ID, g.Today && s.query.asksToday(dateOf(day)), err
}

func (s *Shaper) add(hash uint64, spelled spellings) {
	s.hashes, s.spelled = binary.LittleEndian.AppendUint64(s.hashes, hash), append(s.spelled, byte(spelled))
}

func (s *Shaper) addSpan(part span) {
	q := &s.query
	for i := part.lo; i < part.hi; {
		t := &q.tokens[i]
		if t.role != defining && t.kind != name {
			if end := q.literalEnd(i); end > i && q.isFreeValue(span{i, end}) {
				s.add(anyValue, q.spelledIn(span{i, end}))
				i = end
				continue
			}
		}
		s.add(t.hash, t.spelled)
		s.unbound = s.unbound || t.kind == parameter
		i++
		if t.kind == in && t.role >= joining && q.kind(i) == opening && !q.startsQuery(i) {
			s.add(q.tokens[i].hash, 0)
			s.addList(q.inside(i))
			i = q.inside(i).hi
		}
	}
}

// addList leaves out each item that has the shape of the one before it.
func (s *Shaper) addList(list span) {
	previous := len(s.spelled)
	for list.lo < list.hi {
		var item span
		item, list = s.query.item(list)
		start := len(s.spelled)
		s.addSpan(item)
		s.add(hashOf(","), 0)
		if !s.dropRepeat(previous, start) {
			previous = start
		}
	}
}

// dropRepeat drops the hashes from start on if they repeat those from previous to start, which take over their spellings.
func (s *Shaper) dropRepeat(previous, start int) bool {
	if !bytes.Equal(s.hashes[previous*hashSize:start*hashSize], s.hashes[start*hashSize:]) {
		return false
	}
	for i, spelled := range s.spelled[start:] {
		s.spelled[previous+i] |= spelled
	}
	s.hashes, s.spelled = s.hashes[:start*hashSize], s.spelled[:start]
	return true
}

// isFreeValue reports whether the same index would do if the literal had another value.
func (q *lexed) isFreeValue(literal span) bool {
	before, after := q.kind(literal.lo-1), q.kind(literal.hi)
	switch q.tokens[literal.lo].role {
	case selecting:
		return (before == selects || before == distinct || before == comma) &&
			(after == as || after == comma || after.isName() || after.endsClause())
	case joining:
		return (before.endsOperand() || before == opening) && (after.endsOperand() || after == closing)
	default:
		return q.tokens[literal.lo].role == filtering
	}
}

// withoutLimit returns the query up to its final LIMIT, OFFSET or FETCH, which Kylin may have appended.
// A subquery's LIMIT stays: a total over the first rows of a table needs a table index.
func (q *lexed) withoutLimit() span {
	s := q.all()
	for i := s.hi - 1; i > 0; i-- {
		switch k := q.kind(i); {
		case k == limit:
			s.hi = i
		case k != number && k != parameter && k != comma && !q.is(i, "ALL", "FIRST", "NEXT", "ROW", "ROWS", "ONLY"):
			return s
		}
	}
	return s
}

// startsQuery reports whether a query starts at token i, in parentheses or not.
func (q *lexed) startsQuery(i int) bool {
	for q.kind(i) == opening {
		i++
	}
	return q.kind(i) == selects || q.kind(i) == with
}
