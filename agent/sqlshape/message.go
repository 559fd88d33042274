package sqlshape

import (
	"maps"
	"regexp"
	"strings"
	"unicode"
)

// In bytes. The SQL is kept short because the cause comes after it.
const (
	maxMessage   = 600
	maxQuotedSQL = 200
)

const maxParts = 50 // more than fit in maxMessage

// The group is empty where the message says that SQL starts after the match.
var sqlStart = regexp.MustCompile(`(?i)\bSQL:? ?"|== SQL[^=\n]*==|"?(\bselect\s|\bwith\s+\S+\s+as\s*\()`)

// MaskMessage returns a message of Kylin's or Spark's on one line of bounded length. It keeps what is known
// to be safe: common words, names, Java's classes, and the SQL that it quotes, masked. All else becomes ?.
// Where it cannot tell the end of a value, it drops the rest.
func (n *Names) MaskMessage(text string) string {
	m := message{names: n, shown: map[string]bool{}, literals: map[string][]string{}}
	// The cause can come before the SQL whose literals it repeats.
	var parts []messagePart
	for text = text[:min(len(text), MaxLength)]; text != "" && len(parts) < maxParts; {
		var p messagePart
		p, text = splitMessage(text)
		p.sql = m.learn(p)
		parts = append(parts, p)
	}
	var out strings.Builder
	for _, p := range parts {
		prose, whole := m.maskProse(p.prose)
		if out.WriteString(prose); !whole {
			out.WriteString(" " + ellipsis)
			break
		}
		if !p.announced { // it may be a value that has the word "select" in it
			p.sql, _ = m.maskProse(p.sql)
		}
		out.WriteString(" " + clip(p.sql, maxQuotedSQL) + " ")
	}
	return clip(oneLine(out.String()), maxMessage)
}

// A messagePart is some prose and the SQL after it.
type messagePart struct {
	prose, sql string
	announced  bool // the message calls it SQL
}

type message struct {
	names    *Names
	shown    map[string]bool     // the names that its SQL shows
	literals map[string][]string // of its SQL, by their first word in lower case
}

// learn notes the names and the values in a part's SQL, and returns it masked.
func (m *message) learn(p messagePart) string {
	masked, shown := m.names.mask(p.sql)
	if p.announced {
		maps.Copy(m.shown, shown)
	}
	s := scanner{src: p.sql}
	for t := (token{}); t.kind != eof; {
		s.scan(&t)
		value := unquote(p.sql[t.start:t.end])
		if t.kind != text && (t.kind != name || p.sql[t.start] != '"' || shown[strings.ToUpper(value)]) {
			continue
		}
		value = strings.TrimFunc(value, func(r rune) bool { return !isAlphanumeric(r) })
		if first := strings.ToLower(proseToken.FindString(value)); first != "" {
			m.literals[first] = append(m.literals[first], value)
		}
	}
	return masked
}

// splitMessage finds the first SQL in a message. The quotes around it are left out.
func splitMessage(text string) (p messagePart, rest string) {
	match := sqlStart.FindStringSubmatchIndex(text)
	if match == nil {
		return messagePart{prose: text}, ""
	}
	start := match[1]
	if match[2] >= 0 {
		start = match[2]
	}
	prose, quoted := strings.CutSuffix(text[:start], `"`)
	upTo := func(end int) messagePart { return messagePart{prose, text[start:end], match[2] < 0} }
	s := scanner{src: text, pos: start}
	for t := (token{}); t.kind != eof; {
		s.scan(&t)
		source := text[t.start:t.end]
		switch end := closingQuote(source, t.kind); {
		case quoted && end >= 0:
			return upTo(t.start + end), text[t.start+end+1:]
		case !quoted && source == ":":
			return upTo(t.start), text[t.start:]
		case quoted && t.kind == comment && source[0] == '-' && strings.Contains(source, `": `):
			// The SQL may or may not end in this comment, so the rest cannot be read safely.
			return upTo(t.start), ""
		}
	}
	return upTo(len(text)), ""
}

// closingQuote returns the offset in a token of the quote that ends the SQL, or -1.
// The scanner takes that quote for part of a name.
func closingQuote(source string, k kind) int {
	switch {
	case !strings.HasPrefix(source, `"`):
		return -1
	case len(source) == 1 || strings.ContainsAny(source[1:2], ":.,) \r\n"):
		return 0
	case strings.Contains(source, `"":`):
		return strings.Index(source, `"":`) + 1
	case k == text && strings.HasSuffix(source, `""`):
		return len(source) - 1
	}
	return -1
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }

// clip shortens s to at most size bytes.
func clip(s string, size int) string {
	if len(s) <= size {
		return s
	}
	return strings.ToValidUTF8(s[:size-len(ellipsis)], "") + ellipsis
}
