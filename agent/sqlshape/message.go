package sqlshape

import (
	"regexp"
	"strings"
	"unicode"
)

// In bytes. The SQL is kept short because the cause comes after it.
const (
	maxMessage   = 600
	maxQuotedSQL = 200
)

var (
	// The group is empty where the SQL starts after the match.
	sqlStart = regexp.MustCompile(`(?i)\bSQL:? ?"|== SQL[^=\n]*==|"?(\bselect\s|\bwith\s+\S+\s+as\s*\()`)
	// Nothing is kept from here on: a Spark plan (whose literals have no quotes), a comment, a stack trace, the parser's list of tokens.
	messageEnd = regexp.MustCompile(`[(\[][^\n]*\w#\d|\n[ :]*\+- |(?:^|\s)--|/\*|\n\s+at |Was expecting`)
	// A word keeps its contraction, a number its fraction, and Kylin's code its digits.
	proseToken = regexp.MustCompile(`^(?:KE-\d+|\d[\w.]*\w|[\pL\pN_]+(?:'(?:t|s|re|ve|ll)\b)?|(?s:.))`)
	quotedName = regexp.MustCompile(`^(?:'[\pL_][\pL\pN_.]*'|"[\pL_][\pL\pN_.]*"(?:\."[\pL\pN_]+")*)(?:$|[^\pL\pN'"])`)
	unitAhead  = regexp.MustCompile(`^ ?(?:[KMGT]i?B|bytes|ms|seconds|minutes|times)\b`)
	// The apostrophe in "Can't" is no quote.
	contraction = regexp.MustCompile(`([a-z])'(t|s|re|ve|ll)\b`)
)

// MaskMessage returns a message of Kylin's or Spark's on one line of bounded length, with ? for the literals
// of the SQL that it quotes, and for any other quotation or number that may be a value. Where it cannot
// tell the end of a value, it drops the rest.
func MaskMessage(text string) string {
	text = text[:min(len(text), MaxLength)]
	var m message
	for text != "" && m.out.Len() <= maxMessage {
		prose, sql, rest := splitMessage(text)
		m.noteLiterals(sql)
		if !m.addProse(prose) {
			m.out.WriteString(" " + ellipsis)
			break
		}
		m.out.WriteString(" " + clip(Mask(sql), maxQuotedSQL) + " ")
		text = rest
	}
	return clip(oneLine(m.out.String()), maxMessage)
}

// splitMessage finds the first SQL in a message. The quotes around it are left out.
func splitMessage(text string) (prose, sql, rest string) {
	match := sqlStart.FindStringSubmatchIndex(text)
	if match == nil {
		return text, "", ""
	}
	start := match[1]
	if match[2] >= 0 {
		start = match[2]
	}
	prose, quoted := strings.CutSuffix(text[:start], `"`)
	s := scanner{src: text, pos: start}
	for t := (token{}); t.kind != eof; {
		s.scan(&t)
		source := text[t.start:t.end]
		switch end := closingQuote(source, t.kind); {
		case quoted && end >= 0:
			return prose, text[start : t.start+end], text[t.start+end+1:]
		case !quoted && source == ":":
			return prose, text[start:t.start], text[t.start:]
		case quoted && t.kind == comment && source[0] == '-' && strings.Contains(source, `": `):
			// The SQL may or may not end in this comment, so the rest cannot be read safely.
			return prose, text[start:t.start], ""
		}
	}
	return prose, text[start:], ""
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

type message struct {
	out      strings.Builder
	literals map[string][]string // of the SQL so far, by their first word: the cause may repeat them without quotes
}

func (m *message) noteLiterals(sql string) {
	if m.literals == nil {
		m.literals = map[string][]string{}
	}
	s := scanner{src: sql}
	for t := (token{}); t.kind != eof; {
		if s.scan(&t); t.kind != text {
			continue
		}
		literal := strings.TrimFunc(unquote(sql[t.start:t.end]), func(r rune) bool { return !isAlphanumeric(r) })
		if first := proseToken.FindString(literal); first != "" {
			m.literals[first] = append(m.literals[first], literal)
		}
	}
}

// addProse reports whether it reached the end of the text.
func (m *message) addProse(prose string) bool {
	end := messageEnd.FindStringIndex(prose)
	if end != nil {
		prose = prose[:end[0]]
	}
	previous := "" // the last word, if only blanks and colons have followed it
	for prose != "" && m.out.Len() <= maxMessage {
		piece := proseToken.FindString(prose)
		length, masked := len(piece), false
		switch {
		case piece == `'` || piece == `"`:
			if length = safeQuotation(prose, previous); length == 0 {
				length, masked = quotationsEnd(prose), true
			}
		case isDigit(piece[0]):
			masked = !isOneOf(previous, "line", "column", "pos", "position", "code", "status", "HTTP", "stage", "task", "step") &&
				!unitAhead.MatchString(prose[length:])
		}
		for _, literal := range m.literals[piece] {
			if len(literal) >= length && strings.HasPrefix(prose, literal) {
				length, masked = len(literal), true
			}
		}
		if masked {
			m.out.WriteByte('?')
		} else {
			m.out.WriteString(prose[:length])
		}
		if length == 0 {
			return false
		}
		if piece != " " && piece != ":" {
			previous = piece
		}
		prose = prose[length:]
	}
	return end == nil
}

// safeQuotation returns the length of the quotation that starts prose if it is a keyword,
// or if the word before it says that it is a name. Otherwise it returns 0.
func safeQuotation(prose, previous string) int {
	length := strings.LastIndexAny(quotedName.FindString(prose), `'"`) + 1
	if length == 0 {
		return 0
	}
	isKeyword := keywords[keywords.slot(hashOf(strings.ToUpper(prose[1:length-1])))].kind >= equal
	if previous == "Encountered" && prose[0] == '"' && isKeyword ||
		isOneOf(previous, "object", "table", "view", "column", "database", "schema", "within", "model", "named", "project", "function", "expression") {
		return length
	}
	return 0
}

// quotationsEnd returns the offset after the last quotation in prose, or 0 if one may be unclosed.
// Values are not escaped in messages, so what lies between two quotations may belong to one.
func quotationsEnd(prose string) int {
	prose = contraction.ReplaceAllString(prose, "${1}_${2}")
	end := strings.LastIndexAny(prose, `'"`) + 1
	if strings.Count(prose, `'`)%2 != 0 || strings.Count(prose, `"`)%2 != 0 || strings.IndexFunc(prose[end:], isAlphanumeric) == 0 {
		return 0
	}
	return end
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }

// clip shortens s to at most size bytes.
func clip(s string, size int) string {
	if len(s) <= size {
		return s
	}
	return strings.ToValidUTF8(s[:size-len(ellipsis)], "") + ellipsis
}
