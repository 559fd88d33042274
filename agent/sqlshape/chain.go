package sqlshape

import "slices"

// maxTerms is how many different terms of a chain are remembered, so that a long one takes linear time.
const maxTerms = 16

var orHash = hashOf("OR")

// A chain is the different terms of an OR so far, as places among the hashes.
type chain struct {
	terms [maxTerms]span
	count int
}

// chainEnd returns the end of the filter that starts at i if it is a chain of ORs, or else i.
func (q *lexed) chainEnd(i, hi int) int {
	if before := q.kind(i - 1); q.tokens[i].role < joining || before != opening && before != where && before != having && before != on {
		return i
	}
	s := span{i, q.find(span{i, hi}, func(k kind) bool { return k.endsClause() || k == comma || k == closing })}
	if q.termEnd(s, or) == s.hi {
		return i
	}
	return s.hi
}

// addChain adds each different term once, so that city = 'a' OR city = 'b' has one shape at any length.
func (s *Shaper) addChain(filter span) {
	var c chain
	s.addTerms(&c, filter)
	s.truncate(len(s.spelled) - 1) // the last OR
	s.chained = true
}

// addTerms looks through parentheses, which BI tools nest one deeper for each term.
func (s *Shaper) addTerms(c *chain, rest span) {
	q := &s.query
	if !q.startsQuery(rest.lo) {
		rest = q.bare(rest)
	}
	if q.termEnd(rest, or) == rest.hi {
		s.addTerm(c, rest)
		return
	}
	for rest.lo <= rest.hi {
		end := q.termEnd(rest, or)
		s.addTerms(c, span{rest.lo, end})
		rest.lo = end + 1
	}
}

func (s *Shaper) addTerm(c *chain, term span) {
	start := len(s.spelled)
	s.addSpan(term)
	s.add(orHash, 0)
	repeats := slices.ContainsFunc(c.terms[:c.count], func(earlier span) bool { return s.dropRepeat(earlier, start) })
	if !repeats {
		c.count = min(c.count+1, maxTerms)
		c.terms[c.count-1] = span{start, len(s.spelled)}
	}
}

// termEnd returns the first AND, or the first OR, that is not part of a BETWEEN or a CASE, or else s.hi.
func (q *lexed) termEnd(s span, connective kind) int {
	cases, inRange := 0, false
	for i := s.lo; i < s.hi; i = q.after(i) {
		switch k := q.kind(i); {
		case k == reserved && q.is(i, "CASE"):
			cases++
		case k == caseEnd:
			cases--
		case cases > 0:
		case k == between:
			inRange = true
		case k == and && inRange:
			inRange = false
		case k == connective:
			return i
		}
	}
	return s.hi
}
