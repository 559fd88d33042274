package sqlshape

import (
	"fmt"
	"strings"
)

// The limits on one query, both far above what BI tools write.
const (
	MaxLength = 1 << 20 // bytes
	MaxDepth  = 200     // nested parentheses
)

// The errors for a query past a limit.
var (
	ErrTooLong = fmt.Errorf("SQL is longer than %d bytes", MaxLength)
	ErrTooDeep = fmt.Errorf("SQL nests parentheses more than %d deep", MaxDepth)
)

// A role says what the literals at some place in a query do.
type role uint8

const (
	defining     role = iota // part of a measure or a dimension, and so of the index
	selecting                // the outermost select list: defining, but for an item that is a mere constant
	outerJoining             // an outer join's condition, all of which is part of the model
	joining                  // an inner join's condition: defining, but for a value that a column is compared with
	filtering                // only chooses rows
)

// lexed is a query's tokens, without comments. An eof token stands at each end,
// so every other token has two neighbours.
type lexed struct {
	scanner
	tokens   []token
	priority uint64 // the hash of the model-priority hint, or 0
}

// A span is a range of token indexes, without hi.
type span struct{ lo, hi int }

// lex reuses q's buffer. After an error, q holds the tokens before the limit.
func (q *lexed) lex(sql string) (err error) {
	if len(sql) > MaxLength {
		sql, err = sql[:MaxLength], ErrTooLong
	}
	q.scanner, q.priority = scanner{src: sql}, 0
	tokens := q.tokens[:0]
	tokens = append(tokens, token{kind: eof})
	// Until it is closed, an opening parenthesis has the enclosing one as its partner.
	var innermost int32
	for depth := 0; ; {
		i := len(tokens)
		tokens = append(tokens, token{})
		t, previous := &tokens[i], &tokens[i-1]
		q.scan(t)
		if t.kind == opening && depth == MaxDepth {
			t.kind, err = eof, ErrTooDeep
		}
		if t.kind >= eof {
			if t.kind == priorityHint {
				q.priority = t.hash
			}
			if tokens = tokens[:i]; t.kind == eof {
				break
			}
			continue
		}
		switch {
		case t.kind == opening:
			t.partner, innermost = innermost, int32(i)
			depth++
			if previous.kind == joinType { // LEFT(name, 3)
				previous.kind = name
			}
		case t.kind == closing && depth == 0:
			t.kind = operator
		case t.kind == closing:
			t.partner, innermost = innermost, tokens[innermost].partner
			tokens[t.partner].partner = int32(i)
			depth--
		case t.kind == from && previous.kind == distinct: // IS DISTINCT FROM
			t.kind = unequal
		case previous.kind == dot && isLetter(sql[t.start]) && t.kind != text:
			t.kind = name
		}
	}
	for tokens[len(tokens)-1].kind == semicolon {
		tokens = tokens[:len(tokens)-1]
	}
	// Closing what is left open spares every reader a check.
	for innermost != 0 {
		open := innermost
		innermost, tokens[open].partner = tokens[open].partner, int32(len(tokens))
		tokens = append(tokens, token{kind: closing, partner: open, start: len(sql), end: len(sql)})
	}
	tokens = append(tokens, token{kind: eof, start: len(sql), end: len(sql)})
	q.tokens = tokens
	q.assignRoles(q.all(), defining, true)
	return err
}

func isLetter(c byte) bool { return wordBytes[c] >= 'A' }

// assignRoles gives a role to each token of s. Clauses count only directly in a query:
// the WHERE of COUNT(*) FILTER (WHERE …) is part of a measure.
func (q *lexed) assignRoles(s span, current role, outermost bool) {
	tokens, inQuery, outerJoin := q.tokens, outermost, false
	for i := s.lo; i < s.hi; i++ {
		t := &tokens[i]
		if t.kind.endsClause() {
			switch t.kind {
			case selects:
				if inQuery, current = true, defining; outermost {
					current = selecting
				}
			case joinType:
				outerJoin = outerJoin || q.is(i, "LEFT", "RIGHT", "FULL")
			case on:
				if current = joining; outerJoin {
					current, outerJoin = outerJoining, false
				}
			case where, having, limit:
				if inQuery {
					current = filtering
				}
			case from, join, groupBy, orderBy, setOperator:
				if inQuery {
					current = defining
				}
			}
		}
		t.role = current
		if t.kind == opening {
			inner, before := current, tokens[i-1].kind
			if before == aggregate || before == aggregateFilter || current == selecting || current == joining && before.isName() {
				inner = defining
			}
			q.assignRoles(q.inside(i), inner, false)
			i = int(t.partner)
		}
	}
}

func (q *lexed) all() span { return span{1, len(q.tokens) - 1} }

// kind returns the kind of token i, or eof past the end.
func (q *lexed) kind(i int) kind {
	if i < len(q.tokens) {
		return q.tokens[i].kind
	}
	return eof
}

func (q *lexed) text(i int) string { return q.src[q.tokens[i].start:q.tokens[i].end] }

// value returns the text of token i without its quotes.
func (q *lexed) value(i int) string { return unquote(q.text(i)) }

func unquote(s string) string {
	start := strings.IndexAny(s, "'\"`")
	if start < 0 {
		return s
	}
	quote := s[start : start+1]
	return strings.ReplaceAll(strings.TrimSuffix(s[start+1:], quote), quote+quote, quote)
}

// is reports whether token i is one of the words, unquoted.
func (q *lexed) is(i int, words ...string) bool {
	return isOneOf(q.text(i), words...)
}

func isOneOf(s string, words ...string) bool {
	for _, word := range words {
		if len(s) == len(word) && strings.EqualFold(s, word) {
			return true
		}
	}
	return false
}

// inside returns what stands between the parenthesis at i and its partner.
func (q *lexed) inside(i int) span { return span{i + 1, int(q.tokens[i].partner)} }

// after returns the index after token i, or after its partner if it opens a parenthesis.
func (q *lexed) after(i int) int {
	if q.tokens[i].kind == opening {
		return int(q.tokens[i].partner) + 1
	}
	return i + 1
}

// find returns the first token of s outside parentheses that matches, or s.hi.
func (q *lexed) find(s span, matches func(kind) bool) int {
	for i := s.lo; i < s.hi; i = q.after(i) {
		if matches(q.tokens[i].kind) {
			return i
		}
	}
	return s.hi
}

// item splits the first item off a comma-separated list.
func (q *lexed) item(list span) (first, rest span) {
	end := q.find(list, func(k kind) bool { return k == comma })
	return span{list.lo, end}, span{min(end+1, list.hi), list.hi}
}

// bare strips the parentheses around s.
func (q *lexed) bare(s span) span {
	for s.lo < s.hi && q.kind(s.lo) == opening && q.after(s.lo) == s.hi {
		s = q.inside(s.lo)
	}
	return s
}

// literalEnd returns the index after the literal that starts at i, however it is spelled, or else i.
func (q *lexed) literalEnd(i int) int {
	switch q.tokens[i].kind {
	case text, number, parameter, boolean:
		return i + 1
	case null:
		if q.kind(i-1) != not && !q.is(i-1, "IS") {
			return i + 1
		}
	case plus, minus:
		if next := q.kind(i + 1); !q.kind(i-1).isOperand() && next >= text && next <= parameter {
			return i + 2
		}
	case dateType:
		if next := q.kind(i + 1); next == text || next == parameter {
			return i + 2
		}
	case cast:
		if q.kind(i+1) == opening {
			if end := q.literalEnd(i + 2); end > i+2 && q.kind(end) == as {
				return q.after(i + 1)
			}
		}
	}
	return i
}
