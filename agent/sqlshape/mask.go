package sqlshape

import (
	"strings"
	"unicode"
)

const ellipsis = "…"

// Mask returns a query on one line, without comments, with ? for each literal and for each list
// of literals. Ordinals stay. The text ends in an ellipsis where it passes a limit, or where
// broken quotes leave it unclear what is a literal.
func Mask(sql string) string {
	var q lexed
	cut := q.lex(sql) != nil
	s := q.all()
	if q.hasBrokenQuotes() {
		for i := s.lo; i < s.hi; i++ {
			if q.kind(i) == text {
				s.hi, cut = i+1, true
			}
		}
	}
	var out strings.Builder
	ordinals := q.ordinals()
	for i := s.lo; i < s.hi; {
		if t, previous := q.tokens[i], q.tokens[i-1]; t.start > previous.end && previous.kind != opening && t.kind != closing && t.kind != comma {
			out.WriteByte(' ')
		}
		if end := q.maskedEnd(i); end > i && !ordinals[i] {
			out.WriteByte('?')
			i = end
		} else {
			out.WriteString(q.text(i))
			i++
		}
	}
	if cut {
		out.WriteString(" " + ellipsis)
	}
	return oneLine(out.String())
}

// maskedEnd is like literalEnd, but takes in the literals that follow the first one in an IN list.
func (q *lexed) maskedEnd(i int) int {
	end := q.literalEnd(i)
	if end > i && q.kind(i-1) == opening && q.kind(i-2) == in {
		for q.kind(end) == comma && q.literalEnd(end+1) > end+1 {
			end = q.literalEnd(end + 1)
		}
	}
	return end
}

// hasBrokenQuotes spots 'O'Brien', 'O\'Brien' and a missing quote, after which literals read as SQL.
func (q *lexed) hasBrokenQuotes() bool {
	for i := 1; i < len(q.tokens)-1; i++ {
		t, next := q.tokens[i], q.tokens[i+1]
		if t.kind == text && next.start == t.end && next.kind.isName() || q.text(i) == `\` {
			return true
		}
	}
	return q.unclosed != "" && q.unclosed != "comment"
}

// ordinals returns the indexes of the column positions in GROUP BY and ORDER BY lists.
func (q *lexed) ordinals() map[int]bool {
	const maxDigits = 3
	found := map[int]bool{}
	for i := range q.tokens {
		if q.kind(i) != by || q.kind(i-1) != groupBy && q.kind(i-1) != orderBy {
			continue
		}
		end := q.find(span{i + 1, q.all().hi}, func(k kind) bool { return k.endsClause() || k == closing })
		for item, rest := q.item(span{i + 1, end}); item.lo < item.hi; item, rest = q.item(rest) {
			alone := item.hi == item.lo+1 || q.is(item.lo+1, "ASC", "DESC", "NULLS")
			if alone && q.kind(item.lo) == number && len(q.text(item.lo)) <= maxDigits {
				found[item.lo] = true
			}
		}
	}
	return found
}

// oneLine turns each run of white space, control characters and invisible marks into one space.
func oneLine(s string) string {
	words := strings.FieldsFunc(strings.ToValidUTF8(s, "\uFFFD"), func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	return strings.Join(words, " ")
}
