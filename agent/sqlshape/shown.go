package sqlshape

import (
	"strings"
	"unicode"
)

// shownNames returns, in upper case, the names in s that stand somewhere that no value can.
func (q *lexed) shownNames(s span, names *Names) map[string]bool {
	shown, trusting := map[string]bool{}, names.isEmpty()
	for i := s.lo; i < s.hi; i++ {
		if !q.kind(i).isName() {
			continue
		}
		before, after := q.kind(i-1), q.kind(i+1)
		isPlaced := before == dot || after == dot || before == join || before == from && q.isClauseFrom(i-1)
		// Hive reads "…" as a string, and a quoted alias is often a value that was turned into a heading.
		isBare := q.text(i)[0] != '"'
		if isPlaced || names.has(q.value(i)) || isBare && (trusting || after == opening || q.isAlias(i) || isCommonWord(q.text(i))) {
			shown[q.nameAt(i)] = true
		}
	}
	return shown
}

// isClauseFrom tells a query's FROM from that of TRIM(… FROM …), by what starts its parentheses.
func (q *lexed) isClauseFrom(i int) bool {
	const reach = 1000 // tokens; it keeps masking linear
	for steps := 0; i > 0 && q.kind(i) != opening && q.kind(i) != selects && steps < reach; steps++ {
		if q.kind(i) == closing {
			i = int(q.tokens[i].partner)
		}
		i--
	}
	return q.kind(i) == selects
}

func (q *lexed) isAlias(i int) bool {
	before, after := q.kind(i-1), q.kind(i+1)
	return before == as || after == as && q.kind(i+2) == opening ||
		before.isOperand() && q.tokens[i].role <= selecting && (after == comma || after == closing || after.endsClause())
}

// readable returns the tokens that surely are what they seem. They end before the first thing that Kylin's
// SQL does not have, such as # or $$, since another dialect may start a comment or a string with it.
func (q *lexed) readable() span {
	s := q.all()
	broken := q.unclosed != "" && q.unclosed != "comment"
	broken = broken || q.holds(s, (*lexed).breaksQuote)
	for i := s.lo; i < s.hi; i++ {
		if q.isForeign(i) {
			// What touches it belongs to it, as in ann@example.org.
			for s.hi = i; s.hi > s.lo && q.kind(s.hi-1) <= dot && q.tokens[s.hi-1].end == q.tokens[s.hi].start; {
				s.hi--
			}
			break
		}
	}
	for i := s.lo; broken && i < s.hi; i++ {
		if q.isQuoted(i) {
			return span{s.lo, i + 1}
		}
	}
	return s
}

func (q *lexed) isQuoted(i int) bool {
	return q.kind(i) == text || q.kind(i) == name && q.text(i)[0] == '"'
}

// breaksQuote spots 'O'Brien', 'O\'Brien' and a missing quote, after which literals read as SQL.
func (q *lexed) breaksQuote(i int) bool {
	if !q.isQuoted(i) {
		return q.text(i) == `\`
	}
	next := q.kind(i + 1)
	return q.tokens[i+1].start == q.tokens[i].end && next.isName() || strings.HasSuffix(q.text(i), `\"`)
}

func (q *lexed) isForeign(i int) bool {
	switch word := q.text(i); {
	case q.kind(i) == operator:
		return !strings.ContainsAny(word, "/%|&^~!:)")
	case !q.kind(i).isName() || word[0] == '"' || word[0] == '`':
		return false
	default:
		return word[0] == '$' || strings.Contains(word, "$$") ||
			strings.ContainsFunc(word, func(r rune) bool { return r > unicode.MaxASCII && !isAlphanumeric(r) && !unicode.IsMark(r) })
	}
}
