package sqlshape

import (
	"strings"
	"unicode"
)

const ellipsis = "…"

// Mask returns a query on one line, without comments, with ? for each literal and for each list
// of literals. Ordinals stay. An unknown name becomes ? too if a value could stand in its place: one in
// double quotes always, and a bare one once n knows any names. The text ends in an ellipsis where it
// passes a limit, or where it is unclear what is a literal.
func (n *Names) Mask(sql string) string {
	masked, _ := n.mask(sql)
	return masked
}

func (n *Names) mask(sql string) (masked string, shown map[string]bool) {
	var q lexed
	err := q.lex(sql)
	s := q.readable()
	cut := err != nil || s != q.all() || q.unclosed != "" && q.unclosed != "comment"
	shown = q.shownNames(s, n)
	var out strings.Builder
	ordinals := q.ordinals()
	for i := s.lo; i < s.hi; {
		if t, previous := q.tokens[i], q.tokens[i-1]; t.start > previous.end && previous.kind != opening && t.kind != closing && t.kind != comma {
			out.WriteByte(' ')
		}
		switch end := q.maskedEnd(i); {
		case end > i && !ordinals[i]:
			out.WriteByte('?')
			i = end
		case q.kind(i).isName() && !shown[q.nameAt(i)]:
			out.WriteByte('?')
			i++
		default:
			out.WriteString(q.text(i))
			i++
		}
	}
	if cut {
		out.WriteString(" " + ellipsis)
	}
	return oneLine(out.String()), shown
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
