package sqlshape

import (
	"regexp"
	"strings"
	"unicode/utf8"
)

var (
	// Nothing is kept from here on: a Spark plan (whose literals have no quotes), a comment, a stack trace,
	// the parser's list of tokens, a row of the source.
	messageEnd = regexp.MustCompile(`[(\[][^\n]*\w#\d|\n[ :]*\+- |(?:^|\s)--|/\*|\n\s+at |Was expecting|\{|(?i:\b(?:row|record|content)s?\b( ?[:=\[(]))`)
	// A word keeps its contraction, and a number its fraction.
	proseToken = regexp.MustCompile(`^(?:\d[\w.]*\w|[\pL\pN_]+(?:['’](?:t|s|re|ve|ll)\b)?|(?s:.))`)
	// Kylin's codes, Java's classes, settings, and YARN's ids.
	technicalTerm = regexp.MustCompile(`^(?:KE-\d+|(?:org\.apache|io\.kyligence|javax?|scala|kylin|spark|hive|yarn)\.[a-z][\w.$-]*\w|` +
		`[A-Z][A-Za-z]*(?:Exception|Error)|application_\d+_\d+)\b`)
	nameAhead  = regexp.MustCompile(`^[\pL][\pL\pN]*[_.][\pL\pN_.]*[\pL\pN]`)
	quotedName = regexp.MustCompile(`^(?:'[\pL_][\pL\pN_.]*'|"[\pL_][\pL\pN_.]*"(?:\."[\pL\pN_]+")*)(?:$|[^\pL\pN'"])`)
	unitAhead  = regexp.MustCompile(`^ ?(?:[KMGT]i?B|bytes|m?s|seconds|minutes|times)\b`)
	wordStart  = regexp.MustCompile(`([a-z])([A-Z])`) // as in ExecutorLostFailure
	// The apostrophe in "Can't" is no quote.
	contraction = regexp.MustCompile(`([a-z])'(t|s|re|ve|ll)\b`)
	// What touches a hidden word is part of the same value, or of the same row.
	hiddenRun = regexp.MustCompile(`(?:[^ \r\n()\[\]]*\x00(?:[^ \r\n()\[\]]*[^ \r\n()\[\].,:;])?)(?:,? [^ \r\n()\[\]]*\x00(?:[^ \r\n()\[\]]*[^ \r\n()\[\].,:;])?)*`)
)

const hidden = "\x00"

// maskProse reports too whether it reached the end of the text.
func (m *message) maskProse(prose string) (masked string, whole bool) {
	prose, whole = strings.ReplaceAll(prose, hidden, " "), true
	if end := messageEnd.FindStringSubmatchIndex(prose); end != nil {
		prose, whole = prose[:max(end[0], end[2])], false
	}
	var out strings.Builder
	previous := "" // the last word, if only blanks and colons have followed it
	for prose != "" && out.Len() <= 2*maxMessage {
		length, safe := m.next(prose, previous)
		piece := prose[:length]
		if safe {
			out.WriteString(piece)
		} else {
			out.WriteString(hidden)
		}
		if length == 0 {
			break
		}
		if piece != " " && piece != ":" {
			previous = piece
		}
		prose = prose[length:]
	}
	return hiddenRun.ReplaceAllString(out.String(), "?"), whole && prose == ""
}

// next measures the word, mark or quotation that starts prose. The length is 0 if its end is unclear.
func (m *message) next(prose, previous string) (length int, safe bool) {
	piece := proseToken.FindString(prose)
	for _, literal := range m.literals[strings.ToLower(piece)] {
		if len(literal) > length && len(literal) <= len(prose) && strings.EqualFold(prose[:len(literal)], literal) {
			length = len(literal)
		}
	}
	if length >= len(piece) {
		return length, false
	}
	if term := technicalTerm.FindString(prose); term != "" {
		return len(term), true
	}
	if name := nameAhead.FindString(prose); name != "" && comesBeforeName(previous) {
		return len(name), true
	}
	switch first := piece[0]; {
	case first == '\'' || first == '"':
		if length = m.safeQuotation(prose, previous); length > 0 {
			return length, true
		}
		return quotationsEnd(prose), false
	case isDigit(first):
		isPlace := len(piece) <= 4 && isOneOf(previous, "line", "column", "pos", "position", "code", "status", "HTTP", "stage", "task", "step")
		return len(piece), isPlace || unitAhead.MatchString(strings.TrimLeft(prose, "0123456789."))
	case first < utf8.RuneSelf && !isAlphanumeric(rune(first)) && first != '_', piece == ellipsis:
		return len(piece), true
	}
	return len(piece), m.isName(piece) || isCommonWord(wordStart.ReplaceAllString(piece, "${1}_${2}"))
}

func (m *message) isName(path string) bool {
	for part := range strings.SplitSeq(strings.ToUpper(path), ".") {
		if part = strings.Trim(part, `'"`); !m.shown[part] && !m.names.has(part) {
			return false
		}
	}
	return true
}

// comesBeforeName leaves out "column", since Kylin takes a value in double quotes for one.
func comesBeforeName(word string) bool {
	return isOneOf(word, "object", "table", "view", "database", "schema", "within", "model", "named", "project", "function")
}

// safeQuotation returns the length of the quotation that starts prose if it is a keyword or a name, or else 0.
func (m *message) safeQuotation(prose, previous string) int {
	length := strings.LastIndexAny(quotedName.FindString(prose), `'"`) + 1
	if length == 0 {
		return 0
	}
	isKeyword := previous == "Encountered" && prose[0] == '"' && kindOfWord(prose[1:length-1]) >= equal
	if isKeyword || comesBeforeName(previous) || m.isName(prose[:length]) {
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
