package sqlshape

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"
)

// ID identifies a shape. Ledgers store it, so a change to it needs a way back, such as [Glance.Former].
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
	chains  bool   // look for chains of ORs
	chained bool   // one was found
}

const hashSize = 8

var anyValue = hashOf("?")

// A Glance is what one pass over a query tells.
type Glance struct {
	// ID is shared by queries that differ only in spelling, comments, the values in their filters, the
	// length of IN lists and of chains of ORs, or a final LIMIT. A literal that decides which index a
	// query needs, as in SUM(price * 0.9) or GROUP BY 2, is part of the shape.
	ID     ID
	Former ID   // as [Shaper.FormerID] gives it
	Clock  bool // it holds a clock function
	Today  bool // it holds a clock function or the date of its own day, anywhere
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
	id := s.hash(found.or)
	g := Glance{ID: id, Former: id, Clock: found.clock, Today: found.clock || found.today}
	if found.date {
		g.Dates = xxhash.Sum64(s.spelled) | 1
	}
	if s.chained {
		g.Former = s.hash(false)
	}
	if s.unbound && q.bindings != "" { // as in SUM(price * ?), where the value is part of the shape
		if runnable := Runnable(sql); !strings.Contains(runnable, bindingsStart) {
			bound, err := s.Glance(runnable, at)
			bound.Former = g.Former
			return bound, err
		}
	}
	return g, nil
}

// FormerID returns the id that the first release gave a text. It told chains of ORs apart by their
// length, and did not read a prepared statement's values.
func (s *Shaper) FormerID(sql string) (ID, error) {
	if err := s.query.lex(sql); err != nil {
		return 0, err
	}
	return s.hash(false), nil
}

func (s *Shaper) hash(chains bool) ID {
	s.truncate(0)
	s.unbound, s.chains, s.chained = false, chains, false
	s.add(s.query.priority, 0)
	s.addSpan(s.query.withoutLimit())
	return ID(xxhash.Sum64(s.hashes))
}

// Shape returns a query's [Glance.ID].
func (s *Shaper) Shape(sql string) (ID, error) {
	g, err := s.Glance(sql, time.Time{})
	return g.ID, err
}

func (s *Shaper) add(hash uint64, spelled spellings) {
	s.hashes, s.spelled = binary.LittleEndian.AppendUint64(s.hashes, hash), append(s.spelled, byte(spelled))
}

func (s *Shaper) truncate(length int) {
	s.hashes, s.spelled = s.hashes[:length*hashSize], s.spelled[:length]
}

func (s *Shaper) addSpan(part span) {
	q := &s.query
	for i := part.lo; i < part.hi; {
		if s.chains {
			if end := q.chainEnd(i, part.hi); end > i {
				s.addChain(span{i, end})
				i = end
				continue
			}
		}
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

// addList leaves out each item that has the shape of the one before it. A list with a fraction is a shape
// of its own, so that its rows are compared too: on a column of integers, Kylin rounds the fraction.
func (s *Shaper) addList(list span) {
	if s.query.holdsFraction(list) {
		s.add(hashOf("."), 0)
	}
	previous := len(s.spelled)
	for list.lo < list.hi {
		var item span
		item, list = s.query.item(list)
		start := len(s.spelled)
		s.addSpan(item)
		s.add(hashOf(","), 0)
		if !s.dropRepeat(span{previous, start}, start) {
			previous = start
		}
	}
}

func (q *lexed) holdsFraction(list span) bool {
	for i := list.lo; i < list.hi; i++ {
		if q.kind(i) != number {
			continue
		}
		if _, decimals, _ := strings.Cut(q.text(i), "."); strings.Trim(decimals, "0") != "" {
			return true
		}
	}
	return false
}

// dropRepeat drops the hashes from start on if they repeat earlier ones, which take over their spellings.
func (s *Shaper) dropRepeat(earlier span, start int) bool {
	if !bytes.Equal(s.hashes[earlier.lo*hashSize:earlier.hi*hashSize], s.hashes[start*hashSize:]) {
		return false
	}
	for i, spelled := range s.spelled[start:] {
		s.spelled[earlier.lo+i] |= spelled
	}
	s.truncate(start)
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
